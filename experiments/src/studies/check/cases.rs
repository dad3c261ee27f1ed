//! A small computation for each family of network, with its loss and gradients.

use burn::module::Param;
use burn::prelude::*;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::encoder::{ConvSpec, FeatureInfo};
use foveate_models::networks::{
    ClassifierNet, CorrelationFilterConfig, DetectorNetConfig, DramConfig, EncodedViews, EpisodeBatch,
    FeedForwardConfig, GlimpsePlan, LocationSource, Obs, Policy, PyramidConfig, RamConfig, Target,
    TrackerNetConfig, VideoNetConfig, assign,
};
use foveate_models::nn::loss::{cross_entropy, distance, huber};
use foveate_models::nn::{CellKind, Mode, RnnState};
use foveate_models::ops::Kernels;
use foveate_models::ops::{RowTracer, indices, to_host, upload, upload_rows, values};
use foveate_models::rl::{discounted_returns, gaussian_log_prob, hit_reward, reinforce, td_error};
use foveate_models::sensor::{BoxTensor, Pooling, Retina};
use rand::RngExt;

use super::encoder::encoder;
use super::results::{Results, differentiate};

type Compute = Box<dyn Fn(&Device) -> Results>;

pub(super) struct Case {
    pub(super) name: &'static str,
    /// What the device under test runs.
    pub(super) kernels: Kernels,
    pub(super) compute: Compute,
}

pub(super) fn all() -> Vec<Case> {
    use LocationSource::{Given, Policy};
    let lstm = prime_sizes(CellKind::Lstm, Pooling::Max);
    let rnn = prime_sizes(CellKind::Rnn, Pooling::Mean);
    let fused = |name, compute: Compute| Case { name, kernels: Kernels::Fused, compute };
    // Where the agent chooses its gazes, rounding could flip a crop, so such cases are small.
    vec![
        fused("LSTM, odd sizes, given gazes", ram(lstm, 5, Given)),
        fused("RNN, odd sizes, given gazes", ram(rnn, 5, Given)),
        fused("LSTM, odd sizes, own gazes", ram(lstm, 5, Policy)),
        fused("RNN, odd sizes, own moves", ram(rnn.with_relative(true), 5, Policy)),
        fused("LSTM, 515 episodes", ram(lstm, 515, Given)),
        fused("RNN, 257 episodes", ram(rnn, 257, Given)),
        fused("the slides' network", ram(RamConfig::default().with_actions(3), 3, Policy)),
        Case { name: "LSTM, plain operations", kernels: Kernels::Plain, compute: ram(lstm, 5, Given) },
        fused("row programs, short rows", row_program([301, 3])),
        fused("row programs, long rows", row_program([7, 1201])),
        fused("the Q-network", feed_forward([3, 2, 45, 53], &FeedForwardConfig::ATARI, 512)),
        fused("convolutions over many pixels", feed_forward([11, 3, 67, 71], &[[5, 3, 1], [67, 4, 3]], 13)),
        fused("PPO's LSTM over sequences", sequences(lstm)),
        fused("PPO's RNN over sequences", sequences(rnn.with_glimpse_units(20).with_hidden_size(36))),
        fused("a step in a game", Box::new(game_step)),
        fused("DRAM", Box::new(dram)),
        fused("a tracker of two objects", tracker(false)),
        fused("a correlation filter", tracker(true)),
        fused("the video tracker", Box::new(video_net)),
        fused("the detector", Box::new(detector)),
        fused("an encoder, partly fine-tuned", Box::new(encoder)),
    ]
}

/// A different prime for every size, so that two swapped sizes cannot go unseen.
fn prime_sizes(cell: CellKind, pooling: Pooling) -> RamConfig {
    RamConfig::default()
        .with_retina(Retina { patch: 5, scales: 3, pooling })
        .with_channels(2)
        .with_cell(cell)
        .with_patch_units(17)
        .with_gaze_units(7)
        .with_glimpse_units(19)
        .with_hidden_size(37)
        .with_actions(11)
        .with_gaze_scale(3.0)
}

fn uniform<const D: usize>(shape: [usize; D], rng: &mut KeyedRng, device: &Device) -> Tensor<D> {
    upload((0..shape.iter().product()).map(|_| rng.random_range(-1.0..1.0)).collect(), shape, device)
}

/// On a ragged batch: the distance loss, then REINFORCE with cross-entropy.
fn ram(config: RamConfig, batch: usize, source: fn(Tensor<2>) -> LocationSource) -> Compute {
    Box::new(move |device| {
        let rng = &mut keyed_rng(0, Purpose::Test, 0);
        let agent = config.init(rng, device);
        let lengths: Vec<usize> = (0..batch).map(|episode| 1 + (3 + 2 * episode) % 5).collect();
        let rows = lengths.iter().sum();
        let locations = uniform([rows, 2], rng, device) * 1.1;
        let targets = uniform([rows, 2], rng, device);
        let episodes = EpisodeBatch {
            images: uniform([7, config.channels, 13, 23], rng, device),
            image_indices: (0..rows).map(|_| rng.random_range(0..7)).collect(),
            first_gaze: uniform([batch, 2], rng, device),
            locations: source(locations.clone()),
            lengths,
        };
        let distance_loss = distance(agent.mean_gaze(agent.forward(&episodes)), targets.clone());
        let supervised = differentiate(distance_loss, &agent);

        let hidden = agent.forward(&episodes);
        let log_prob = gaussian_log_prob(locations.clone(), agent.mean_gaze(hidden.clone()), 0.3);
        let rewards = hit_reward(locations, (targets + 1.0) * 6.0, 9, [23, 13]);
        let returns = discounted_returns(rewards, &episodes.lengths, 0.5);
        let labels = indices((0..rows).map(|row| row % config.actions), device).unsqueeze_dim(1);
        let gaze_loss = reinforce(log_prob, returns, agent.baseline(hidden.clone()), 0.7).mean();
        let class_loss = cross_entropy(agent.logits(hidden), labels);
        [supervised, differentiate(gaze_loss + class_loss, &agent)].concat()
    })
}

/// Every instruction, on `[rows, width]` vectors, a scalar for each row, and one for all.
fn row_program([rows, width]: [usize; 2]) -> Compute {
    Box::new(move |device| {
        let rng = &mut keyed_rng(0, Purpose::Test, 0);
        let shapes = [[rows, 2 * width], [rows, 2], [1, 1]];
        let inputs = shapes.map(|shape| Param::from_tensor(uniform(shape, rng, device))).to_vec();
        let tracer = RowTracer::default();
        let [a, b] = tracer.vectors(inputs[0].val());
        let [c, d] = tracer.vectors(inputs[1].val());
        let shared = tracer.vector(inputs[2].val());
        let vector = (a * c).sin() * b.sigmoid() + (b - shared).tanh().max(d) / (a.cos() + 2.0);
        let scalar = (vector.square().sum() + 1.0).sqrt() * d.abs() + b.log_softmax().gather(a.argmax());
        let [vectors, scalars] = tracer.outputs([&[vector, b.softmax()], &[scalar, (c * 3.0).floor() * d]]);
        // The first input also gets a gradient from elsewhere.
        differentiate(vectors.square().mean() + scalars.square().mean() + inputs[0].val().mean(), &inputs)
    })
}

/// Q-learning on a batch of images of this `shape`.
fn feed_forward(shape: [usize; 4], convolutions: &'static [ConvSpec], hidden: usize) -> Compute {
    Box::new(move |device| {
        let rng = &mut keyed_rng(0, Purpose::Test, 0);
        let [batch, image @ ..] = shape;
        let config = FeedForwardConfig::new(image, convolutions, &[hidden], 5);
        let network = config.init(rng, device);
        let q_t = network.forward(uniform(shape, rng, device));
        let r_t = uniform([batch, 1], rng, device);
        let discount_t = uniform([batch, 1], rng, device);
        let q_next = uniform([batch, 5], rng, device);
        let a_t = indices((0..batch).map(|row| (4 + 3 * row) % 5), device).unsqueeze_dim(1);
        differentiate(huber(td_error(q_t, a_t, r_t, discount_t, q_next)), &network)
    })
}

/// Three sequences of seven steps, in which episodes start here and there.
fn sequences(config: RamConfig) -> Compute {
    Box::new(move |device| {
        let rng = &mut keyed_rng(0, Purpose::Test, 0);
        let agent = config.init(rng, device);
        let starts = (0..21).map(|row| f32::from([0, 4, 5, 13, 17].contains(&row))).collect();
        let starts = upload(starts, [21, 1], &device.clone().without_autodiff());
        let glimpses = uniform([21, config.retina.outputs(config.channels)], rng, device);
        let obs = Obs::new(glimpses, uniform([21, 2], rng, device));
        let [hidden, cell] = [(); 2].map(|()| uniform([3, config.hidden_units], rng, device));
        let heads = Policy::unroll(&agent, obs, starts, Some(RnnState { hidden, cell }));
        let outputs = [heads.action.parameters(), heads.value].into_iter().chain(heads.location);
        differentiate(Tensor::cat(outputs.collect(), 1).sub_scalar(0.5).square().mean(), &agent)
    })
}

/// Acting has no gradient, and so kernels of its own.
fn game_step(device: &Device) -> Results {
    let (rng, device) = (&mut keyed_rng(0, Purpose::Test, 0), &device.clone().without_autodiff());
    let config = prime_sizes(CellKind::Lstm, Pooling::Max).with_continuous(true);
    let obs = Obs::new(
        uniform([21, config.retina.outputs(config.channels)], rng, device),
        uniform([21, 2], rng, device),
    );
    let [hidden, cell] = [(); 2].map(|()| uniform([21, config.hidden_units], rng, device));
    let (heads, state) =
        to_host(Policy::step(&config.init(rng, device), obs, Some(RnnState { hidden, cell })));
    let state = state.into_iter().flat_map(|state| [state.hidden, state.cell]);
    [heads.action.parameters(), heads.value]
        .into_iter()
        .chain(heads.location)
        .chain(state)
        .map(values)
        .collect()
}

fn dram(device: &Device) -> Results {
    let rng = &mut keyed_rng(0, Purpose::Test, 0);
    let sizes = prime_sizes(CellKind::Lstm, Pooling::Mean).with_relative(true);
    let mut config = DramConfig::new(sizes, [13, 23]);
    config.convolutions = vec![[3, 2, 1], [7, 2, 2]];
    config.context = 2;
    config.context_convolutions = vec![[5, 3, 2]];
    let dram = config.init(rng, device);
    let plan = GlimpsePlan {
        first_gaze: uniform([3, 2], rng, device),
        locations: LocationSource::Policy(uniform([3, 4, 2], rng, device)),
        map_noise: None,
    };
    let output = dram.classify(uniform([3, 2, 13, 23], rng, device), &plan);
    let heads =
        output.trace.into_iter().flat_map(|trace| [trace.means, trace.baselines]).chain([output.logits]);
    differentiate(Tensor::cat(heads.collect(), 2).sub_scalar(0.5).square().mean(), &dram)
}

/// Two objects, over two frames.
fn tracker(with_filter: bool) -> Compute {
    Box::new(move |device| {
        let rng = &mut keyed_rng(0, Purpose::Test, 0);
        let mut config = TrackerNetConfig::new(prime_sizes(CellKind::Lstm, Pooling::Mean), 3.0);
        config.zoom = Some([0.7, 0.4]);
        config.turn = true;
        if with_filter {
            // Rectified features would leave the fit so ill-conditioned that it magnifies rounding.
            config.agent.retina = Retina { patch: 11, scales: 1, pooling: Pooling::Mean };
            config.matcher = Some(CorrelationFilterConfig::new(6));
        } else {
            config.convolutions = vec![[7, 2, 1]];
        }
        let network = config.init(rng, device);
        let images = uniform([1, 2, 13, 23], rng, device);
        let targets = BoxTensor::new(&[[3.3, 4.1, 4.0, 3.0, 0.3], [20.6, 11.2, 2.5, 3.5, -0.2]], device);
        let mut gaze = targets.clone();
        let mut state = network.initial_state(1, 2, device);
        let frame_loss = |_| {
            let noise = uniform([2, 5], rng, device) * 0.1;
            let output = network.forward(&images, &[0, 0], gaze.clone(), noise, &mut state, Mode::Train);
            gaze = output.next_gaze.clone();
            let localization_loss = network.localization_loss(&output, &targets).mean();
            let heads = [output.gaze_shift, output.baseline].into_iter().chain(output.class_logits);
            localization_loss + Tensor::cat(heads.collect(), 1).sub_scalar(0.5).square().mean()
        };
        differentiate(Tensor::cat((0..2).map(frame_loss).collect(), 0).sum(), &network)
    })
}

/// Two objects: a first frame, and one that is searched.
fn video_net(device: &Device) -> Results {
    let rng = &mut keyed_rng(0, Purpose::Test, 0);
    let convolutions = vec![[5, 4, 4], [7, 3, 2], [7, 3, 1], [3, 3, 2]];
    let config =
        VideoNetConfig { span: 16.0, pretrained: Vec::new(), convolutions, channels: 11, embedding: 19 };
    let network = config.init(rng, device);
    let [first, later] = [(); 2].map(|()| network.embed(uniform([2, 48, 48, 3], rng, device), Vec::new()));
    let first_boxes = [[17.0, 14.5, 31.0, 33.5], [13.3, 18.0, 34.7, 30.0]];
    let filters = network.fit_filters(&[(&first.sample(&first_boxes), vec![1.0; 2])]);
    let prediction = network.predict(&later, &network.template(&first, &first_boxes), filters, &[-0.3, 0.5]);
    differentiate(prediction.loss(&[[5.2, 9.1, 20.3, 27.7], [21.6, 25.4, 44.9, 39.2]], &[1.0, 0.6]), &network)
}

/// The loss on two square views, and the cells of a wide one.
fn detector(device: &Device) -> Results {
    let rng = &mut keyed_rng(0, Purpose::Test, 0);
    let pretrained = [(5, 4), (7, 8), (13, 16)].map(|(channels, stride)| FeatureInfo { channels, stride });
    let pyramid =
        PyramidConfig { pretrained: pretrained.into(), convolutions: vec![[3, 4, 4]], channels: 11 };
    let network = DetectorNetConfig { pyramid, dilations: vec![2], classes: 2 }.init(rng, device);
    let plain = &device.clone().without_autodiff();
    let mut views = |[batch, height, width]: [usize; 3]| {
        let mut map =
            |channels, stride| uniform([batch, height / stride, width / stride, channels], rng, plain);
        let maps = pretrained.iter().map(|info| map(info.channels, info.stride)).collect();
        EncodedViews { images: map(3, 1), maps, zooms: map(1, 8) }
    };
    let objects = [([5.2, 9.1, 20.3, 27.7], 0), ([21.6, 25.4, 44.9, 39.2], 1)];
    let targets = objects.map(|(edges, class)| assign(&[Target { edges, class: Some(class) }], 48)).concat();
    let targets = upload_rows(targets.concat(), targets.len(), plain);
    let mut results = differentiate(network.forward(views([2, 48, 48])).loss(targets), &network);
    let cells = network.valid().forward(views([1, 32, 80])).cells(0.0).concat();
    results.push(cells.iter().flat_map(|cell| cell.edges).collect());
    results.push(cells.into_iter().flat_map(|cell| cell.scores).collect());
    results
}
