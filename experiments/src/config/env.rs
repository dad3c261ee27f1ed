//! The section `[env]`.

use foveate_env::ball::Motion;
use foveate_env::scenes::Puzzle;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Env {
    pub(crate) motion: Motion,
    pub(crate) max_steps: usize,
    pub(crate) canvas: usize,
    pub(crate) clutter: usize,
    pub(crate) glimpses: usize,
    pub(crate) first_gaze: FirstGaze,
    pub(crate) shift: usize,
    pub(crate) distort: f64,
    pub(crate) puzzle: Puzzle,
    pub(crate) extra: bool,
    pub(crate) folder: String,
    pub(crate) colour: bool,
    pub(crate) game: Game,
    pub(crate) gym: String,
    pub(crate) copies: usize,
    pub(crate) stack: usize,
    pub(crate) sticky: f64,
    pub(crate) timeout: u64,
}

/// These fill the keys of other tasks, which are never read.
impl Default for Env {
    fn default() -> Self {
        Self {
            motion: Motion::Constant,
            max_steps: 78,
            canvas: 28,
            clutter: 0,
            glimpses: 2,
            first_gaze: FirstGaze::Random,
            shift: 0,
            distort: 0.0,
            puzzle: Puzzle::Single,
            extra: false,
            folder: String::new(),
            colour: false,
            game: Game::Catch,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Game {
    Catch,
    Forage,
}

impl Env {
    /// The game, unless it is Gymnasium's.
    pub(crate) fn own_game(&self) -> Option<Game> {
        self.gym.is_empty().then_some(self.game)
    }
}
