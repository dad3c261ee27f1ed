//! The update of DQN (Mnih et al. 2015).

use anyhow::Result;
use burn::prelude::*;
use foveate_env::stream::Stream;
use foveate_models::Kernels;
use foveate_models::episodes::indices;
use foveate_models::feedforward::{FeedForward, FeedForwardConfig};
use foveate_models::loss;
use foveate_models::optim::{Gradient, Learner, OptimizerConfig};

/// One step of experience. Observations are stacked byte frames.
pub(crate) struct Transition<'a> {
    pub(crate) o_t: &'a [u8],
    pub(crate) a_t: usize,
    pub(crate) r_t: f32,
    /// 0 where the episode terminated.
    pub(crate) discount_t: f32,
    pub(crate) o_next: &'a [u8],
}

/// An online network that learns towards a target network.
pub(crate) struct Dqn {
    online: FeedForward,
    target: FeedForward,
    learner: Learner,
    shape: [usize; 3],
    device: Device,
}

impl Dqn {
    pub(crate) fn new(
        (shape, actions): ([usize; 3], usize),
        kernels: Kernels,
        optimizer: &OptimizerConfig,
        rng: &mut Stream,
        device: &Device,
    ) -> Result<Self> {
        let mut config = FeedForwardConfig::new(shape, &FeedForwardConfig::ATARI, &[512], actions);
        config.kernels = kernels;
        let online = config.init(rng, &device.clone().autodiff());
        Ok(Self {
            target: online.valid(),
            online,
            learner: Learner::new(optimizer, device)?,
            shape,
            device: device.clone(),
        })
    }

    /// One step of Q-learning on `batch`. Returns the loss.
    pub(crate) fn update(&mut self, lr: f64, batch: &[Transition]) -> Tensor<1> {
        let column = |values: Vec<f32>| {
            Tensor::<2>::from_data(TensorData::new(values, [batch.len(), 1]), &self.device)
        };
        let loss = loss::q_learning(
            self.online.forward(self.frames(batch.iter().map(|step| step.o_t))),
            indices(batch.iter().map(|step| step.a_t), &self.device).unsqueeze_dim(1),
            column(batch.iter().map(|step| step.r_t).collect()),
            column(batch.iter().map(|step| step.discount_t).collect()),
            self.target.forward(self.frames(batch.iter().map(|step| step.o_next))),
        );
        let gradient = Gradient::of(loss.clone(), &self.online);
        self.learner.step(lr, &mut self.online, gradient);
        loss.without_autodiff()
    }

    fn frames<'a>(&self, observations: impl ExactSizeIterator<Item = &'a [u8]>) -> Tensor<4> {
        let ([channels, height, width], batch) = (self.shape, observations.len());
        let mut pixels = Vec::with_capacity(batch * channels * height * width);
        for bytes in observations {
            pixels.extend(bytes.iter().map(|&byte| f32::from(byte) * (1.0 / 255.0)));
        }
        Tensor::from_data(TensorData::new(pixels, [batch, channels, height, width]), &self.device)
    }
}
