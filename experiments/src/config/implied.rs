//! Keys that others imply, so that an option of the task `track` works wherever it is set.

use foveate_env::clips::{Background, Object};

use super::choices::{Architecture, TaskKind};
use super::file::ConfigFile;

impl ConfigFile {
    /// The key for whose sake `model.kind` ram must become dram, if there is one.
    pub(super) fn key_that_needs_dram(&self) -> Option<&'static str> {
        let Self { task, env, model, .. } = self;
        let options = [
            ("model.zoom", model.zoom),
            ("model.turn", model.turn),
            ("model.classify", model.classify),
            ("model.matching", model.matching > 0),
            ("model.convolutions", !model.convolutions.is_empty()),
            ("env.objects", env.objects > 1),
        ];
        let (key, _) = options.into_iter().find(|&(_, is_set)| is_set)?;
        (*task == TaskKind::Track && model.kind == Architecture::Ram).then_some(key)
    }

    pub(super) fn with_implied_keys(mut self) -> Self {
        if self.key_that_needs_dram().is_some() {
            self.model.kind = Architecture::Dram;
        }
        let Self { task: TaskKind::Track, env, model, .. } = &mut self else { return self };
        if env.object != Object::Ball && env.size == 1.0 {
            env.size = (env.width.min(env.height) / 3).clamp(2, 20) as f64;
        }
        if model.kind == Architecture::Dram && model.span == 0.0 {
            model.span = env.size;
        }
        if env.background == Background::Black && !env.folder.is_empty() {
            env.background = Background::Photos;
        }
        self
    }
}
