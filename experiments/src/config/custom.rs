//! How a config asks for the parts of a program's own.

use foveate_models::optimizers::Rule;

use super::choices::{GameName, TaskKind};
use super::file::ConfigFile;

/// The value of a key that asks for one.
pub(crate) const CUSTOM_NAME: &str = "custom";

/// Each is named as the method of `Setup` that gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum CustomPart {
    World,
    Env,
    Dataset,
    Photos,
    Clips,
    Optimizer,
    Encoder,
}

impl ConfigFile {
    /// What it would take to use `part`, unless this config does.
    pub(super) fn unmet_need_of(&self, part: CustomPart) -> Option<&'static str> {
        let Self { task, env, model, optimizer, .. } = self;
        let (is_met, need) = match part {
            CustomPart::World => (*task == TaskKind::Custom, "the task `custom`"),
            CustomPart::Env => {
                (env.game == GameName::Custom && env.gym.is_empty(), "`env.game=custom` and no `env.gym`")
            }
            CustomPart::Dataset => {
                (*task == TaskKind::Images && env.folder.is_empty(), "the task `images` and no `env.folder`")
            }
            CustomPart::Photos => {
                (*task == TaskKind::Photos && env.folder.is_empty(), "the task `photos` and no `env.folder`")
            }
            CustomPart::Clips => {
                (*task == TaskKind::Video && env.videos.is_empty(), "the task `video` and no `env.videos`")
            }
            CustomPart::Optimizer => (optimizer.rule == Rule::Custom, "`optimizer.rule=custom`"),
            CustomPart::Encoder => (model.encoder == CUSTOM_NAME, "`model.encoder=custom`"),
        };
        (!is_met).then_some(need)
    }
}
