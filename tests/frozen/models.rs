use burn::module::Param;
use burn::prelude::*;
use foveate::env::stream::{Purpose, Stream, stream};
use foveate::models::agent::{Agent, AgentConfig};
use foveate::models::cell::{Core, Memory};
use foveate::models::convolution::{Filters, shapes};
use foveate::models::dram::{Dram, DramConfig};
use foveate::models::episodes::{Episodes, Steering, indices, points, values};
use foveate::models::feedforward::{FeedForward, FeedForwardConfig};
use foveate::models::follower::{Follower, FollowerConfig, Recall, Sight};
use foveate::models::glimpse::GlimpseNet;
use foveate::models::lens::Lens;
use foveate::models::matcher::{Layout, MatcherConfig};
use foveate::models::optim::{
    Convention, Gradient, InvalidOption, Learner, NonFinite, OptimizerConfig, Rule, RuleOptimizer, RuleState,
    Schedule,
};
use foveate::models::poses::{POSE, Poses};
use foveate::models::reader::{Glances, Path, Reader, Reading, WholeImage};
use foveate::models::record::{self, Mismatch, Record};
use foveate::models::retina::{Pooling, Retina};
use foveate::models::{Kernels, backend, loss};

fn rng() -> Stream {
    stream(0, Purpose::Weights, 0)
}

fn small() -> AgentConfig {
    let mut agent = AgentConfig::default();
    (agent.retina, agent.core) = (Retina { patch: 14, scales: 1, pooling: Pooling::Mean }, Core::Lstm);
    (agent.patch_units, agent.gaze_units, agent.glimpse_units, agent.hidden_units) = (3, 2, 4, 5);
    (agent.actions, agent.kernels) = (6, Kernels::Fused);
    agent
}

fn images(device: &Device) -> Tensor<4> {
    let pixels = (0..512).map(|at| (at * at % 17) as f32 / 17.0).collect();
    Tensor::from_data(TensorData::new(pixels, [2, 1, 16, 16]), device)
}

#[test]
fn an_agent_unrolls_as_it_steps() {
    let device = backend::flex();
    let agent: Agent = small().init(&mut rng(), &device);
    let gazes = points(&[[0.1, 0.2], [-0.3, 0.4]], &device);
    let episodes = Episodes {
        images: images(&device),
        picks: vec![0, 1],
        lengths: vec![1, 1],
        first_gaze: gazes.clone(),
        steering: Steering::Given(gazes.clone()),
    };
    assert!(
        matches!(episodes.steering, Steering::Free(_) | Steering::Given(_)) && episodes.starts() == [0, 1, 2]
    );
    let states: Tensor<2> = agent.unroll(&episodes);
    let Memory { hidden, cell: _ } = agent.step(&episodes.images, gazes, Memory::blank(2, 5, &device));
    assert!(values((states.clone() - hidden).abs().max())[0] < 1e-5);
    let heads = [Agent::mean_gaze, Agent::baseline, Agent::value, Agent::logits];
    assert_eq!(heads.map(|head| head(&agent, states.clone()).dims()[1]), [2, 1, 1, 6]);
    assert_eq!((agent.why_plain(), *agent.config(), Core::Rnn.gates()), (None, small(), 1));
    let _: fn(&GlimpseNet, Tensor<2>, Tensor<2>) -> Tensor<2> = GlimpseNet::forward;
}

#[test]
fn readers_read() {
    let (device, layers): (Device, [Filters; 1]) = (backend::ndarray(), [[2, 4, 4]]);
    assert_eq!(shapes([1, 16, 16], &layers), Some(vec![[2, 4, 4]]));
    let network: FeedForward =
        FeedForwardConfig::new([1, 16, 16], &layers, &[3], 18).init(&mut rng(), &device);
    let dram: Dram = DramConfig::new(small(), [16, 16]).init(&mut rng(), &device);
    let readers: [&dyn Reader; 3] = [&small().init(&mut rng(), &device), &dram, &WholeImage::new(network, 6)];
    let glances = Glances {
        first: Tensor::zeros([2, 2], &device),
        cues: Tensor::ones([2, 3, 2], &device),
        free: false,
    };
    for (reader, has_retina) in readers.into_iter().zip([true, true, false]) {
        let Reading { logits, path } = reader.read(images(&device), &glances);
        assert!(logits.dims() == [2, 3, 6] && reader.cost(3) > 0 && path.is_some() == has_retina);
        if let Some(Path { gazes, means, baselines }) = path {
            assert_eq!((means.dims(), baselines.dims()), ([2, 2, 2], [2, 2, 1]));
            assert_eq!(values(gazes)[..6], [0.0, 0.0, 1.0, 1.0, 1.0, 1.0]);
        }
    }
}

#[test]
fn a_follower_follows_and_learns() {
    let device = backend::flex().autodiff();
    let (mut config, mut matcher) = (FollowerConfig::new(small(), 4.0), MatcherConfig::new(2));
    (matcher.rates, matcher.reach) = (vec![0.0, 0.1], 2.0);
    (config.convolutions, config.zoom, config.matcher) = (vec![[2, 2, 2]], Some([1.0; 2]), Some(matcher));
    let Layout { stride, close, .. } = Layout::new(&config.convolutions, config.span);
    assert_eq!((stride, close, config.unit(), config.decisions()), (2, 8, 0.75, [1.0, 1.0, 1.0, 1.0, 0.0]));
    let (follower, lens): (Follower, Lens) = (config.init(&mut rng(), &device), config.lens());
    let pose = Poses::new(&[[8.0, 8.0, 4.0, 4.0, 0.0]], &device);
    assert_eq!(lens.forward(&images(&device), &[1], &pose).dims(), [1, 1, 14, 14]);

    let mut recall: Recall = follower.blank(1, 1, &device);
    let mut step = |t| {
        follower.step(&images(&device), &[t], pose.clone(), Tensor::zeros([1, POSE], &device), &mut recall)
    };
    let sight = Sight::gather(&[step(0), step(1)], &indices([1], &device));
    let Sight { gaze, anchor, measure, here, shift, next, baseline, classes, confidence, .. } = sight.clone();
    let widths = [measure, shift, baseline, classes.unwrap(), confidence.unwrap()].map(|part| part.dims()[1]);
    assert_eq!((widths, gaze.values()), ([5, 2, 1, 6, 1], pose.values()));
    assert_eq!(anchor.moved(here.towards(&next, 1.0), 1.0).values().len(), 1);
    let Gradient(parts) = Gradient::of(follower.measuring_loss(&sight, &pose).mean(), &follower);
    assert!(parts[0].is_some());
}

#[test]
fn a_learner_steps_saves_and_loads() -> Result<(), InvalidOption> {
    let device = backend::flex();
    let mut config = OptimizerConfig::new(Rule::Momentum);
    (config.convention, config.schedule, config.momentum) =
        (Some(Convention::Textbook), Schedule::Constant, Some(0.5));
    config.validate()?;
    let mut theta = Param::from_tensor(Tensor::<1>::zeros([1], &device));
    let mut state = Record::new();
    for _ in 0..2 {
        let mut learner = Learner::new(&config, &device)?;
        learner.load(state).unwrap();
        learner.step(1.0, &mut theta, Gradient(vec![Some(Tensor::ones([1], &device))]));
        learner.check().map_err(|NonFinite { refused, .. }| refused).unwrap();
        state = learner.save();
    }
    assert_eq!((values(theta.val()), state.keys().next().unwrap().as_str()), (vec![-2.5], "0.moment0"));
    Learner::burn_defaults(&config, &device)?;
    let _: Option<RuleState> =
        burn::optim::Optimizer::step(&RuleOptimizer::new(&config)?, 1.0, theta.val(), theta.val(), None).1;

    let agent = small().init(&mut rng(), &device);
    let weights: Record = record::save(&agent);
    assert!(weights.contains_key("glimpse.patch.weight") && record::flattened(&agent).len() == weights.len());
    let _: Mismatch = record::load(record::load(agent, weights).unwrap(), Record::new()).unwrap_err();
    Ok(())
}

#[test]
fn losses_keep_their_signatures() {
    type Rows = Tensor<2>;
    let _: fn(Rows, Rows, f32) -> Rows = loss::log_density;
    let _: fn(Rows, Rows, Rows, f32) -> Rows = loss::reinforce;
    let _: fn(Tensor<3>, Tensor<3>, f32) -> Tensor<1> = loss::crowding;
    let _: fn(Tensor<3>, f32) -> Tensor<1> = loss::straying;
    let _: fn(Rows, Rows) -> Rows = loss::truncated_importance;
    let _: fn(Rows, Tensor<2, Int>) -> Tensor<1> = loss::cross_entropy;
    let _: fn(Rows, Tensor<2, Int>, Rows, Rows, Rows) -> Rows = loss::q_learning;
    let _: fn(Rows) -> Tensor<1> = loss::huber;
    let _: fn(Rows, Rows, usize, [usize; 2]) -> Rows = loss::hits;
    let _: fn(Rows, &[usize], f32) -> Rows = loss::returns;
    let _: fn(Rows, Rows, f32) -> Rows = loss::lambda_returns;
    let device = backend::flex();
    assert_eq!(values(loss::distance(points(&[[3.0, 4.0]], &device), points(&[[0.0; 2]], &device))), [5.0]);
    assert!(backend::is_cpu(&device) && backend::largest_buffer(&device) > 0);
    assert_eq!(backend::count_launches(&device, || 7), (7, None));
}
