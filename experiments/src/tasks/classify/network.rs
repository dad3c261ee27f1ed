//! Builds and runs a classifier. Nothing here needs its data set.

use burn::prelude::*;
use burn::tensor::activation::softmax;
use foveate_env::data::LabelSpace;
use foveate_env::geometry::FrameShape;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::state_dict::{self, LoadError, StateDict};
use foveate_models::ops::{points, values};
use foveate_models::policy::{
    ClassifierNet, Dram, DramConfig, FeedForwardConfig, FullImageNet, GlimpsePlan, Ram, RamConfig,
};
use foveate_models::sensor::Retina;

use crate::algorithms::gaze::{gaze_noise, log_path, random_gaze};
use crate::config::{Architecture, FirstGaze, Gaze, Settings};

/// All that fixes a classifier but its weights.
pub(crate) struct ClassifierSpec {
    pub(crate) settings: Settings,
    pub(crate) shape: FrameShape,
    pub(crate) question: LabelSpace,
    pub(crate) device: Device,
}

/// Who chooses the gazes.
#[derive(Clone, Copy)]
pub(crate) enum GazePolicy {
    Agent,
    /// The agent, with noise of this deviation.
    Exploring(f32),
    Random,
    /// The centre.
    Fixed,
}

/// What a network made of one image.
pub(crate) struct ClassProbs {
    /// The probability of each symbol after each step.
    pub(crate) beliefs: Vec<Vec<f32>>,
    pub(crate) gazes: Vec<[f32; 2]>,
}

impl ClassifierSpec {
    pub(crate) fn new(settings: &Settings, question: LabelSpace, device: &Device) -> Self {
        Self { settings: settings.clone(), shape: settings.scene(), question, device: device.clone() }
    }

    pub(crate) fn retina(&self) -> Option<Retina> {
        self.settings.model.kind.has_retina().then(|| self.settings.model.retina())
    }

    /// The steps that a network takes over so many slots.
    pub(crate) fn steps(&self, slots: usize) -> usize {
        slots * self.retina().map_or(1, |_| self.settings.env.glimpses)
    }

    /// How the network looks when it is tested.
    pub(crate) fn looker(&self) -> GazePolicy {
        if self.settings.train.gaze == Gaze::Random { GazePolicy::Random } else { GazePolicy::Agent }
    }

    pub(crate) fn glances(
        &self,
        looker: GazePolicy,
        batch: usize,
        slots: usize,
        rng: &mut KeyedRng,
    ) -> GlimpsePlan {
        let rows = batch * self.steps(slots);
        let mut uniform = |count| (0..count).map(|_| random_gaze(rng)).collect::<Vec<_>>();
        let first = match self.settings.env.first_gaze {
            FirstGaze::Centre => vec![[0.0; 2]; batch],
            FirstGaze::Random | FirstGaze::Target => uniform(batch),
        };
        let cues = match looker {
            GazePolicy::Agent | GazePolicy::Fixed => vec![[0.0; 2]; rows],
            GazePolicy::Random => uniform(rows),
            GazePolicy::Exploring(std) => gaze_noise(rng, rows, std),
        };
        GlimpsePlan {
            first: points(&first, &self.device),
            cues: points(&cues, &self.device).reshape([batch, rows / batch, 2]),
            free: matches!(looker, GazePolicy::Agent | GazePolicy::Exploring(_)),
        }
    }

    pub(crate) fn upload(&self, pixels: Vec<f32>) -> Tensor<4> {
        let FrameShape { channels, height, width } = self.shape;
        let count = pixels.len() / self.shape.values();
        Tensor::from_data(TensorData::new(pixels, [count, channels, height, width]), &self.device)
    }

    /// One rollout for each image.
    pub(crate) fn read(
        &self,
        network: &dyn ClassifierNet,
        images: Tensor<4>,
        looker: GazePolicy,
        rng: &mut KeyedRng,
    ) -> Vec<ClassProbs> {
        let glances = self.glances(looker, images.dims()[0], self.question.slots(), rng);
        let reading = network.read(images, &glances);
        let [_, steps, symbols] = reading.logits.dims();
        let gazes = reading.path.map(|path| values(path.gazes)).unwrap_or_default();
        let mut paths = gazes.as_chunks().0.chunks(steps);
        let verdict = |beliefs: &[f32]| ClassProbs {
            beliefs: beliefs.chunks(symbols).map(<[f32]>::to_vec).collect(),
            gazes: paths.next().unwrap_or_default().to_vec(),
        };
        values(softmax(reading.logits, 2)).chunks(steps * symbols).map(verdict).collect()
    }

    /// The answer and its probability. Each slot counts as it stood after its last step.
    pub(crate) fn decide(&self, verdict: &ClassProbs) -> (String, f32) {
        let slots = verdict.beliefs.chunks(self.steps(1)).filter_map(|slot| Some(slot.last()?.as_slice()));
        self.question.decide(&slots.collect::<Vec<_>>())
    }

    /// A network with `weights`, or with fresh ones.
    pub(crate) fn network(&self, weights: Option<StateDict>) -> Result<Box<dyn ClassifierNet>, LoadError> {
        match self.settings.model.kind {
            Architecture::Ram => self.load::<Ram>(weights),
            Architecture::Dram => self.load::<Dram>(weights),
            Architecture::Fc | Architecture::Conv => self.load::<FullImageNet>(weights),
        }
    }

    fn load<N: Network>(&self, weights: Option<StateDict>) -> Result<Box<dyn ClassifierNet>, LoadError> {
        let fresh = N::init(self, &mut keyed_rng(0, Purpose::Weights, 0), &self.device);
        Ok(Box::new(weights.into_iter().try_fold(fresh, state_dict::load)?))
    }

    fn agent(&self) -> RamConfig {
        self.settings.model.agent(self.shape.channels, self.question.symbols())
    }
}

pub(crate) trait Network: ClassifierNet + Module + 'static {
    fn init(spec: &ClassifierSpec, rng: &mut KeyedRng, device: &Device) -> Self;

    fn log_path(&self) {}
}

impl Network for Ram {
    fn init(spec: &ClassifierSpec, rng: &mut KeyedRng, device: &Device) -> Self {
        spec.agent().init(rng, device)
    }

    fn log_path(&self) {
        log_path(self);
    }
}

impl Network for Dram {
    fn init(spec: &ClassifierSpec, rng: &mut KeyedRng, device: &Device) -> Self {
        let (model, shape) = (&spec.settings.model, spec.shape);
        let mut config = DramConfig::new(spec.agent(), [shape.height, shape.width]);
        (config.convolutions, config.context) = (model.convolutions.clone(), model.context);
        config.context_convolutions.clone_from(&model.context_convolutions);
        config.init(rng, device)
    }

    fn log_path(&self) {
        tracing::info!("DRAM goes a glimpse at a time");
    }
}

impl Network for FullImageNet {
    fn init(
        ClassifierSpec { settings, shape, question, .. }: &ClassifierSpec,
        rng: &mut KeyedRng,
        device: &Device,
    ) -> Self {
        let model = &settings.model;
        let (convolutions, layers) =
            if model.kind == Architecture::Fc { (&[][..], 2) } else { (&model.convolutions[..], 1) };
        let (hidden, outputs) = (vec![model.hidden_units; layers], question.slots() * question.symbols());
        let mut config = FeedForwardConfig::new(shape.dimensions(), convolutions, &hidden, outputs);
        config.kernels = model.kernels;
        Self::new(config.init(rng, device), question.symbols())
    }
}
