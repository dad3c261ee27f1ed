//! The section `[env]`.

use foveate_env::clips::{Background, Object, SceneConfig};
use foveate_env::data::DigitTask;
use serde::{Deserialize, Serialize};

use super::motions::Motions;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EnvSection {
    pub(crate) motion: Motions,
    pub(crate) max_steps: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) speed: f64,
    pub(crate) object: Object,
    pub(crate) objects: usize,
    pub(crate) size: f64,
    pub(crate) spin: f64,
    pub(crate) growth: f64,
    pub(crate) pulse: f64,
    pub(crate) background: Background,
    pub(crate) noise: f64,
    pub(crate) occluders: usize,
    pub(crate) camera: f64,
    pub(crate) lit: usize,
    pub(crate) dark: usize,
    pub(crate) canvas: usize,
    pub(crate) clutter: usize,
    pub(crate) glimpses: usize,
    pub(crate) first_gaze: FirstGaze,
    pub(crate) shift: usize,
    pub(crate) distort: f64,
    pub(crate) puzzle: DigitTask,
    pub(crate) extra: bool,
    pub(crate) folder: String,
    pub(crate) colour: bool,
    pub(crate) game: GameName,
    pub(crate) gym: String,
    pub(crate) copies: usize,
    pub(crate) stack: usize,
    pub(crate) sticky: f64,
    pub(crate) timeout: u64,
}

/// These fill the keys of other tasks, and those that are newer than a saved run.
impl Default for EnvSection {
    fn default() -> Self {
        Self {
            motion: Motions(SceneConfig::default().motions),
            max_steps: 78,
            width: 24,
            height: 24,
            speed: 1.0,
            object: Object::Ball,
            objects: 1,
            size: 1.0,
            spin: 0.0,
            growth: 0.0,
            pulse: 0.0,
            background: Background::Black,
            noise: 0.0,
            occluders: 0,
            camera: 0.0,
            lit: 10,
            dark: 0,
            canvas: 28,
            clutter: 0,
            glimpses: 2,
            first_gaze: FirstGaze::Random,
            shift: 0,
            distort: 0.0,
            puzzle: DigitTask::Single,
            extra: false,
            folder: String::new(),
            colour: false,
            game: GameName::Catch,
            gym: String::new(),
            copies: 1,
            stack: 1,
            sticky: 0.0,
            timeout: 60,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FirstGaze {
    #[serde(alias = "center")]
    Centre,
    Random,
    /// On the object, with its box. Only for tracking.
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum GameName {
    Catch,
    Forage,
}

impl EnvSection {
    /// The game, unless it is Gymnasium's.
    pub(crate) fn own_game(&self) -> Option<GameName> {
        self.gym.is_empty().then_some(self.game)
    }
}
