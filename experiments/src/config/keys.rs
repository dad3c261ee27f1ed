//! The table of keys: which tasks have each, when it has an effect, and when it may change.

use foveate_models::optimizers::Rule;

use super::choices::TaskKind::{
    self, Catch, Custom, Digits, Dqn, Images, Megapixel, Photos, Ppo, Svhn, Track, Video,
};
use super::file::ConfigFile;
use super::needs::Need;

const ALL: &[TaskKind] = &[Track, Custom, Digits, Svhn, Images, Photos, Megapixel, Catch, Dqn, Ppo, Video];
const ALL_BUT_DQN: &[TaskKind] = &[Track, Custom, Digits, Svhn, Images, Photos, Megapixel, Catch, Ppo, Video];
const COUNTING_EPISODES: &[TaskKind] =
    &[Track, Custom, Digits, Svhn, Images, Photos, Megapixel, Catch, Video];
const COUNTING_STEPS: &[TaskKind] = &[Dqn, Ppo];
const WITH_GAZE_POLICY: &[TaskKind] = &[Track, Custom, Digits, Svhn, Images, Photos, Megapixel, Catch, Ppo];
const RECURRENT: &[TaskKind] = &[Track, Custom, Digits, Svhn, Images, Catch, Ppo];
const TRACKING: &[TaskKind] = &[Track, Custom];
const CLASSIFYING: &[TaskKind] = &[Digits, Svhn, Images];
const PRETRAINED: &[TaskKind] = &[Photos, Megapixel];
const ALL_CLASSIFYING: &[TaskKind] = &[Digits, Svhn, Images, Photos, Megapixel];
/// A custom rule may read any option.
const WITH_MOMENTUM: &[Rule] = &[Rule::Momentum, Rule::Nesterov, Rule::Muon, Rule::Custom];
const WITH_BETAS: &[Rule] = &[Rule::Adam, Rule::AdamW, Rule::Muon, Rule::AmsGrad, Rule::Lion, Rule::Custom];
const ADAPTIVE: &[Rule] =
    &[Rule::AdaGrad, Rule::RmsProp, Rule::Adam, Rule::AdamW, Rule::Muon, Rule::AmsGrad, Rule::Custom];

/// The one key that is a table. Each of its entries is set as a key of its own, whose name keeps its letter case.
pub(super) const KWARGS: &str = "env.kwargs";

/// Every key, in the order of the file's sections.
pub(super) const KEYS: &[Key] = &[
    key("env.motion", &[Track]),
    key("env.max_steps", &[Track, Custom, Dqn, Ppo, Video]),
    key("env.width", &[Track]).in_inference(),
    key("env.height", &[Track]).in_inference(),
    key("env.speed", &[Track]),
    key("env.object", &[Track]).in_inference(),
    key("env.objects", &[Track]).in_inference(),
    key("env.size", &[Track]).in_inference(),
    key("env.spin", &[Track, Video]).needs(Need::MaskedPhotos),
    key("env.growth", &[Track]),
    key("env.pulse", &[Track]),
    key("env.background", &[Track]),
    key("env.noise", &[Track]),
    key("env.occluders", &[Track]),
    key("env.camera", &[Track]),
    key("env.lit", &[Track]).needs(Need::DarkFrames),
    key("env.dark", &[Track]),
    key("env.canvas", &[Digits, Images, Photos, Megapixel]),
    key("env.clutter", &[Track, Digits]),
    key("env.glimpses", ALL_CLASSIFYING).needs(Need::Retina).in_inference(),
    key("env.first_gaze", &[Track, Digits, Svhn, Images]).needs(Need::Retina),
    key("env.shift", CLASSIFYING).training_only(),
    key("env.distort", CLASSIFYING).training_only(),
    key("env.crop", PRETRAINED).training_only(),
    key("env.mirror", PRETRAINED).training_only(),
    key("env.puzzle", &[Digits]),
    key("env.extra", &[Svhn]),
    key("env.generated", &[Svhn, Video]).needs(Need::MaskedPhotos).training_only(),
    key("env.folder", &[Track, Images, Photos, Video]).reads(Text::Path).needs(Need::Photos),
    key("env.masks", &[Video]).reads(Text::Path).training_only(),
    key("env.videos", &[Video]).reads(Text::Path),
    key("env.colour", &[Track, Images]).in_inference(),
    key("env.game", COUNTING_STEPS),
    key("env.gym", COUNTING_STEPS).reads(Text::Name),
    key(KWARGS, COUNTING_STEPS).reads(Text::Argument).needs(Need::Gymnasium),
    key("env.copies", COUNTING_STEPS).training_only(),
    key("env.workers", COUNTING_STEPS).needs(Need::Gymnasium).free_on_resume(),
    key("env.grey", COUNTING_STEPS),
    key("env.resize", COUNTING_STEPS),
    key("env.stack", COUNTING_STEPS),
    key("env.difference", COUNTING_STEPS).needs(Need::Stack).fixes_weights(),
    key("env.sticky", COUNTING_STEPS).needs(Need::Gymnasium),
    key("env.timeout", COUNTING_STEPS).needs(Need::Gymnasium).free_on_resume(),
    key("model.kind", &[Track, Digits, Svhn, Images, Ppo]).fixes_weights(),
    key("model.patch", ALL_BUT_DQN).needs(Need::Retina).fixes_weights(),
    key("model.scales", RECURRENT).needs(Need::Retina).fixes_weights(),
    key("model.pooling", RECURRENT).needs(Need::Scales).in_inference(),
    key("model.spatiotopic", &[Ppo]).needs(Need::Retina).fixes_weights(),
    key("model.patch_units", RECURRENT).needs(Need::PatchAndGazeLayers).fixes_weights(),
    key("model.gaze_units", WITH_GAZE_POLICY).needs(Need::PatchAndGazeLayers).fixes_weights(),
    key("model.glimpse_units", RECURRENT).needs(Need::GlimpseLayer).fixes_weights(),
    key("model.core", RECURRENT).needs(Need::Retina).fixes_weights(),
    key("model.hidden_units", &[Track, Custom, Digits, Svhn, Images, Catch, Ppo, Video])
        .needs(Need::HiddenUnits)
        .fixes_weights(),
    key("model.patch_gain", RECURRENT).needs(Need::Retina).fixes_weights(),
    key("model.gaze_scale", WITH_GAZE_POLICY).needs(Need::Retina).fixes_weights(),
    key("model.location_std", RECURRENT).needs(Need::SampledGazes),
    key("model.relative", &[Track, Custom, Digits, Svhn, Images, Ppo]).needs(Need::GazeHead).fixes_weights(),
    key("model.convolutions", &[Track, Digits, Svhn, Images, Dqn, Ppo, Video])
        .needs(Need::Convolutions)
        .fixes_weights(),
    key("model.context", CLASSIFYING).needs(Need::Dram).fixes_weights(),
    key("model.context_convolutions", CLASSIFYING).needs(Need::ContextNetwork).fixes_weights(),
    key("model.priority_map", CLASSIFYING).needs(Need::ContextNetwork).fixes_weights(),
    key("model.span", &[Track, Video]).needs(Need::Dram).fixes_weights(),
    key("model.zoom", &[Track]).fixes_weights(),
    key("model.zoom_rate", &[Track, Video]).needs(Need::Zoom).in_inference(),
    key("model.aspect_rate", &[Track, Video]).needs(Need::Zoom).in_inference(),
    key("model.turn", &[Track]).fixes_weights(),
    key("model.classify", &[Track]).fixes_weights(),
    key("model.matching", &[Track, Video]).fixes_weights(),
    key("model.memory", &[Track, Video]).needs(Need::CorrelationFilter).in_inference(),
    key("model.reach", &[Track, Video]).needs(Need::CorrelationFilter).in_inference(),
    // The run's record of its checksum guards the encoder.
    key("model.encoder", &[Photos, Megapixel, Video]).reads(Text::Encoder).free_on_resume().in_inference(),
    key("model.tuned_stages", PRETRAINED).fixes_weights(),
    key("model.glimpse_sizes", PRETRAINED).fixes_weights(),
    key("model.gaze_stride", PRETRAINED).fixes_weights(),
    key("model.saliency_weight", PRETRAINED).fixes_weights(),
    key("model.evidence", PRETRAINED).fixes_weights(),
    key("model.confidence", &[Photos, Megapixel, Video]).free_on_resume().in_inference(),
    key("model.hidden", &[Photos, Megapixel, Dqn, Ppo]).needs(Need::WholeObservations).fixes_weights(),
    key("model.recurrent", &[Ppo]).needs(Need::WholeObservations).fixes_weights(),
    key("model.kernels", ALL).free_on_resume().in_inference(),
    key("train.method", TRACKING),
    key("train.episodes", COUNTING_EPISODES).free_on_resume().training_only(),
    key("train.steps", COUNTING_STEPS).free_on_resume().training_only(),
    key("train.batch", ALL).training_only(),
    key("train.examples", &[Track, Custom, Digits, Svhn, Images, Catch]).training_only(),
    key("train.discount", &[Track, Custom, Digits, Svhn, Images, Dqn, Ppo])
        .needs(Need::Returns)
        .training_only(),
    key("train.reward", CLASSIFYING).needs(Need::LearnedGazes).training_only(),
    key("train.reinforce_weight", WITH_GAZE_POLICY).needs(Need::Rewards).training_only(),
    key("train.spread_weight", CLASSIFYING).needs(Need::LearnedGazes).training_only(),
    key("train.spread_reach", CLASSIFYING).needs(Need::Spread).training_only(),
    key("train.guide_weight", &[Digits, Svhn]).needs(Need::LearnedGazes).training_only(),
    key("train.pool", TRACKING).needs(Need::EpisodeBuffer).training_only(),
    key("train.gaze", &[Digits, Svhn, Images, Photos, Megapixel, Catch, Ppo]).needs(Need::Retina),
    key("train.early_weight", ALL_CLASSIFYING).needs(Need::Retina).training_only(),
    key("train.stop_at_error", CLASSIFYING).needs(Need::Numbers).training_only(),
    key("train.std_decay", &[Digits, Svhn, Images, Catch, Ppo]).needs(Need::LearnedGazes).training_only(),
    key("train.lambda", &[Catch, Ppo]).training_only(),
    key("train.entropy_weight", &[Digits, Svhn, Images, Catch, Ppo])
        .needs(Need::DiscreteActions)
        .training_only(),
    key("train.motion_weight", &[Ppo]).needs(Need::Motion).training_only(),
    key("train.jitter", &[Track, Video]).needs(Need::ZoomOrTurn).training_only(),
    key("train.balance", PRETRAINED).training_only(),
    key("train.dropout", PRETRAINED).training_only(),
    key("train.patience", ALL).free_on_resume().training_only(),
    key("train.init", &[Track, Custom, Video]).reads(Text::Weights).training_only(),
    key("train.teacher", &[Video]).reads(Text::Weights).training_only(),
    key("train.first_patch", &[Video]).training_only(),
    key("dqn.backup", &[Dqn]),
    key("dqn.n_step", &[Dqn]).training_only(),
    key("dqn.double", &[Dqn]).needs(Need::TargetNetwork).training_only(),
    key("dqn.loss", &[Dqn]).training_only(),
    key("dqn.replay", &[Dqn]).training_only(),
    key("dqn.start", &[Dqn]).needs(Need::Replay).training_only(),
    key("dqn.every", &[Dqn]).training_only(),
    key("dqn.target_every", &[Dqn]).training_only(),
    key("dqn.clip_reward", &[Dqn]).training_only(),
    key("dqn.explore", &[Dqn]),
    key("dqn.explore_from", &[Dqn]).training_only(),
    key("dqn.explore_to", &[Dqn]),
    key("dqn.explore_steps", &[Dqn]).training_only(),
    key("dqn.explore_test", &[Dqn]),
    key("ppo.rollout", &[Ppo]).training_only(),
    key("ppo.epochs", &[Ppo]).training_only(),
    key("ppo.clip", &[Ppo]).training_only(),
    key("ppo.value_weight", &[Ppo]).training_only(),
    key("ppo.normalise_observations", &[Ppo]).fixes_weights(),
    key("ppo.normalise_returns", &[Ppo]).training_only(),
    key("ppo.normalise_advantages", &[Ppo]).training_only(),
    key("optimizer.rule", ALL).training_only(),
    key("optimizer.builtin", ALL).training_only(),
    key("optimizer.convention", ALL).training_only(),
    key("optimizer.lr", ALL).free_on_resume().training_only(),
    key("optimizer.schedule", ALL).free_on_resume().training_only(),
    key("optimizer.warmup", ALL).free_on_resume().training_only(),
    key("optimizer.clip", ALL).free_on_resume().training_only(),
    key("optimizer.momentum", ALL).needs(Need::Rules(WITH_MOMENTUM)).training_only(),
    key("optimizer.rho", ALL).needs(Need::Rules(&[Rule::RmsProp, Rule::Custom])).training_only(),
    key("optimizer.beta1", ALL).needs(Need::Rules(WITH_BETAS)).training_only(),
    key("optimizer.beta2", ALL).needs(Need::Rules(WITH_BETAS)).training_only(),
    key("optimizer.eps", ALL).needs(Need::Rules(ADAPTIVE)).training_only(),
    key("optimizer.eps_root", ALL).needs(Need::Rules(ADAPTIVE)).training_only(),
    key("optimizer.weight_decay", ALL).training_only(),
    key("eval.episodes", ALL).free_on_resume(),
    key("eval.validation", ALL),
    key("eval.every", ALL).free_on_resume().training_only(),
    key("log.every", ALL).free_on_resume().training_only(),
    key("checkpoint.every", ALL).free_on_resume().training_only(),
    key("task", ALL).fixes_weights(),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Key {
    pub(super) name: &'static str,
    pub(super) tasks: &'static [TaskKind],
    pub(super) need: Need,
    pub(super) text: Text,
    /// The most demanding use of a checkpoint for which it may still change.
    free_for: LoadMode,
    /// The narrowest use of a config that still reads it.
    read_in: Usage,
}

/// What a config is used for. Each use reads fewer keys than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    /// Training with each optimizer in turn.
    AllRules,
    Training,
    Evaluation,
    /// `track` and `detect`, on a user's own frames.
    Inference,
}

/// How a key's value is read from text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Text {
    /// A number, a list, or else a word in any letter case.
    Value,
    /// A name that keeps its letter case.
    Name,
    /// Any value of TOML, or else a word that keeps its letter case.
    Argument,
    Path,
    /// A path, `builtin` or `pretrained`.
    Weights,
    /// A path, `timm/NAME` or `custom`.
    Encoder,
}

/// What a checkpoint is read for. Each use allows fewer keys to change than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LoadMode {
    /// To use it under its own config.
    AsSaved,
    /// To run its weights, perhaps in another environment.
    Evaluate,
    Resume,
}

impl LoadMode {
    pub(crate) fn may_change(self, name: &str) -> bool {
        Key::named(name).is_some_and(|key| self <= key.free_for)
    }
}

/// The NAME of `env.kwargs.NAME`.
fn argument_name(key: &str) -> Option<&str> {
    let (table, name) = key.split_at_checked(KWARGS.len())?;
    name.strip_prefix('.').filter(|_| table.eq_ignore_ascii_case(KWARGS))
}

/// A key as it is stored: in lower case, but for an argument's name.
pub(super) fn canonical(key: &str) -> String {
    argument_name(key).map_or_else(|| key.to_lowercase(), |name| format!("{KWARGS}.{name}"))
}

const fn key(name: &'static str, tasks: &'static [TaskKind]) -> Key {
    Key {
        name,
        tasks,
        need: Need::Nothing,
        text: Text::Value,
        free_for: LoadMode::Evaluate,
        read_in: Usage::Evaluation,
    }
}

impl Key {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        let name = if argument_name(name).is_some() { KWARGS } else { name };
        KEYS.iter().find(|key| key.name == name)
    }

    /// Why it has no effect on this use of `file`, if it has none.
    pub(super) fn why_unused(&self, file: &ConfigFile, usage: Usage) -> Option<String> {
        match usage {
            Usage::AllRules if matches!(self.need, Need::Rules(_)) => None,
            _ if usage <= self.read_in => self.need.unmet(file),
            _ if self.read_in == Usage::Training => Some("only training reads it".to_owned()),
            _ => Some("only training and `eval` read it".to_owned()),
        }
    }

    const fn training_only(self) -> Self {
        Self { read_in: Usage::Training, ..self }
    }

    const fn in_inference(self) -> Self {
        Self { read_in: Usage::Inference, ..self }
    }

    const fn needs(self, need: Need) -> Self {
        Self { need, ..self }
    }

    const fn reads(self, text: Text) -> Self {
        Self { text, ..self }
    }

    /// The shapes or the meaning of the weights depend on it.
    const fn fixes_weights(self) -> Self {
        Self { free_for: LoadMode::AsSaved, read_in: Usage::Inference, ..self }
    }

    /// It leaves the meaning of all a checkpoint's tensors alone.
    const fn free_on_resume(self) -> Self {
        Self { free_for: LoadMode::Resume, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::layers;

    #[test]
    fn the_table_has_exactly_the_keys_of_the_file() {
        // TOML leaves out the options that are unset, and JSON does not.
        let file = serde_json::to_value(layers::parse("task = 'track'", None).unwrap().0).unwrap();
        let sections =
            file.as_object().unwrap().iter().filter_map(|(name, keys)| Some((name, keys.as_object()?)));
        let names =
            sections.flat_map(|(section, keys)| keys.keys().map(move |key| format!("{section}.{key}")));
        let names: Vec<String> = names.chain(["task".to_owned()]).collect();
        assert_eq!(names, KEYS.iter().map(|key| key.name).collect::<Vec<_>>());
    }
}
