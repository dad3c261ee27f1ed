//! When a key has an effect.

use foveate_env::clips::Background;
use foveate_models::optimizers::Rule;

use super::choices::{Architecture, Gaze, Method, TaskKind, TdTarget};
use super::file::ConfigFile;

/// What the rest of a config must ask for, if a key of its task is to have an effect.
#[derive(Clone, Copy, Debug)]
pub(super) enum Need {
    Nothing,
    Retina,
    /// A retina with squares to pool.
    Scales,
    LearnedGazes,
    /// RAM's or DRAM's, where it has a choice between a gaze and a shift.
    GazeHead,
    HiddenUnits,
    /// No retina, where the task has a choice.
    WholeObservations,
    Spread,
    /// Labels whose symbols are judged one by one.
    Numbers,
    /// The separate layers for the patch and for the gaze.
    PatchAndGazeLayers,
    GlimpseLayer,
    Convolutions,
    Dram,
    ContextNetwork,
    /// Those of a game, or the cells of a priority map.
    DiscreteActions,
    Zoom,
    ZoomOrTurn,
    CorrelationFilter,
    SampledGazes,
    Rewards,
    /// Those of a game, or of gazes.
    Returns,
    EpisodeBuffer,
    Gymnasium,
    /// Several frames in an observation.
    Stack,
    /// A learned gaze that sees their differences.
    Motion,
    Photos,
    /// Those that clips are generated from.
    MaskedPhotos,
    DarkFrames,
    /// One of these optimizers.
    Rules(&'static [Rule]),
    /// One that Q-learning takes its targets from.
    TargetNetwork,
    Replay,
}

impl Need {
    /// Why `file` does not meet it, if it does not.
    pub(super) fn unmet(self, file: &ConfigFile) -> Option<String> {
        let ConfigFile { task, env, model, train, dqn, optimizer, .. } = file;
        let unless = |met: bool, cause: &str| (!met).then(|| cause.to_owned());
        let kind = format!("`model.kind` is {:?}", model.kind).to_lowercase();
        let is_ram = model.kind == Architecture::Ram;
        let is_dram = model.kind == Architecture::Dram;
        let is_supervised = task.tracks() && train.method == Method::Distance;
        let has_one_glimpse =
            task.classifies() && file.longest_episode() == 1 && !(is_dram && model.context > 0);
        match self {
            Self::Nothing => None,
            Self::Dram | Self::Zoom | Self::ZoomOrTurn if *task == TaskKind::Video => None,
            Self::Convolutions if *task == TaskKind::Video => {
                unless(model.encoder.is_empty(), "`model.encoder` is set")
            }
            Self::MaskedPhotos => {
                unless(*task != TaskKind::Video || !env.folder.is_empty(), "`env.folder` is not set")
            }
            Self::Retina => unless(model.kind.has_retina(), &kind),
            Self::Scales => Self::Retina.unmet(file).or(unless(model.scales > 1, "`model.scales` is 1")),
            Self::LearnedGazes => Self::Retina
                .unmet(file)
                .or(unless(train.gaze == Gaze::Learned, "`train.gaze` is not learned"))
                .or(unless(!has_one_glimpse, "`env.glimpses` is 1")),
            Self::GazeHead if task.tracks() => unless(is_ram, &kind),
            Self::GazeHead => Self::LearnedGazes.unmet(file),
            Self::HiddenUnits => unless(*task != TaskKind::Ppo || is_ram, &kind),
            Self::WholeObservations => unless(*task != TaskKind::Ppo || !is_ram, &kind),
            Self::Returns if task.counts_steps() => None,
            Self::Spread => Self::LearnedGazes
                .unmet(file)
                .or(unless(train.spread_weight > 0.0, "`train.spread_weight` is 0")),
            Self::Numbers => unless(*task == TaskKind::Svhn, "only house numbers are read digit by digit"),
            Self::PatchAndGazeLayers => unless(is_ram || is_dram && task.tracks(), &kind),
            Self::GlimpseLayer => unless(is_ram || is_dram && task.classifies(), &kind),
            Self::Convolutions => {
                unless(is_dram || model.kind == Architecture::Conv || *task == TaskKind::Dqn, &kind)
            }
            Self::Dram => unless(is_dram, &kind),
            Self::ContextNetwork => {
                unless(is_dram, &kind).or(unless(model.context > 0, "`model.context` is 0"))
            }
            Self::DiscreteActions if !task.classifies() => None,
            Self::DiscreteActions => (Self::ContextNetwork.unmet(file).or(Self::LearnedGazes.unmet(file)))
                .or(unless(model.priority_map, "`model.priority_map` is false")),
            Self::Zoom => unless(model.zoom, "`model.zoom` is false"),
            Self::ZoomOrTurn => unless(model.zoom || model.turn, "`model.zoom` and `model.turn` are false"),
            Self::CorrelationFilter => unless(model.matching > 0, "`model.matching` is 0"),
            Self::SampledGazes if is_dram && task.tracks() => None,
            Self::SampledGazes | Self::Rewards | Self::Returns => {
                Self::LearnedGazes.unmet(file).or(unless(!is_supervised, "`train.method` is distance"))
            }
            Self::EpisodeBuffer => unless(train.method == Method::Pool, "`train.method` is not pool"),
            Self::Gymnasium => unless(!env.gym.is_empty(), "`env.gym` is not set"),
            Self::Stack => unless(env.stack > 1, "`env.stack` is 1"),
            Self::Motion => (Self::LearnedGazes.unmet(file).or(Self::Stack.unmet(file)))
                .or(unless(env.difference > 0.0, "`env.difference` is 0")),
            Self::Photos => unless(
                *task != TaskKind::Track || env.background == Background::Photos,
                "`env.background` is not photos",
            ),
            Self::DarkFrames => unless(env.dark > 0, "`env.dark` is 0"),
            Self::Rules(rules) => unless(
                rules.contains(&optimizer.rule),
                &format!("`optimizer.rule` is {}", optimizer.rule.name()),
            ),
            Self::TargetNetwork => unless(dqn.backup == TdTarget::QLearning, "`dqn.backup` is sarsa")
                .or(unless(dqn.target_every > 0, "`dqn.target_every` is 0")),
            Self::Replay => unless(dqn.replay > 0, "`dqn.replay` is 0"),
        }
    }
}
