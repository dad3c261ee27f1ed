//! A config in its file format, where all tasks share flat sections.

use foveate_env::clips::{Motion, SceneConfig};
use foveate_env::data::svhn;
use foveate_env::geometry::FrameShape;
use foveate_models::optimizers::OptimizerConfig;
use serde::{Deserialize, Serialize};

use super::choices::TaskKind;
use super::sections::{
    DqnSection, EnvSection, EvalSection, Interval, ModelSection, PpoSection, TrainSection,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ConfigFile {
    pub(super) task: TaskKind,
    #[serde(default)]
    pub(super) env: EnvSection,
    pub(super) model: ModelSection,
    pub(super) train: TrainSection,
    #[serde(default)]
    pub(super) dqn: DqnSection,
    #[serde(default)]
    pub(super) ppo: PpoSection,
    pub(super) optimizer: OptimizerConfig,
    pub(super) eval: EvalSection,
    pub(super) log: Interval,
    pub(super) checkpoint: Interval,
}

impl ConfigFile {
    /// The size of the images.
    pub(super) fn frame_shape(&self) -> FrameShape {
        let channels = if self.env.colour { 3 } else { 1 };
        match self.task {
            TaskKind::Svhn => svhn::SHAPE,
            TaskKind::Track => FrameShape { channels, height: self.env.height, width: self.env.width },
            _ => FrameShape { channels, height: self.env.canvas, width: self.env.canvas },
        }
    }

    /// What the clips of a tracking task show.
    pub(super) fn scene(&self) -> SceneConfig {
        let env = &self.env;
        let mut scene = SceneConfig::default();
        scene.shape = self.frame_shape();
        scene.steps = env.max_steps;
        scene.motions = env.motion.0.clone();
        scene.object = env.object;
        scene.objects = env.objects;
        scene.background = env.background;
        scene.clutter = env.clutter;
        scene.occluders = env.occluders;
        scene.lit = env.lit;
        scene.dark = env.dark;
        scene.speed = env.speed as f32;
        scene.size = env.size as f32;
        scene.spin = env.spin as f32;
        scene.growth = env.growth as f32;
        scene.pulse = env.pulse as f32;
        scene.noise = env.noise as f32;
        scene.camera = env.camera as f32;
        scene
    }

    /// The ball's motion, if the scene is the slides' own.
    pub(super) fn plain_ball(&self) -> Option<Motion> {
        let scene = self.scene();
        let motions = [Motion::Constant, Motion::Variable, Motion::Static, Motion::Mixed];
        let motion = motions.into_iter().find(|&motion| scene.motions == [motion])?;
        let mut plain = SceneConfig::default();
        plain.motions = vec![motion];
        plain.steps = scene.steps;
        (scene == plain).then_some(motion)
    }
}
