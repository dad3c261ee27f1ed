//! Writes an episode of a game as a GIF or a video.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::data::signature::SIGNATURE;
use foveate_env::data::video::VideoWriter;
use foveate_env::rng::Purpose;
use serde::Serialize;

use super::controller::{game_of, load_player};
use crate::files;
use crate::keys::Usage;
use crate::outputs::Inputs;
use crate::report::EpisodeVideo;
use crate::report::animation::{GifWriter, canvas_size, draw_frame};
use crate::run::{Run, SavedModel, Weights, require_same_network};
use crate::tasks::games::{GameEnvs, Player, draw_step, play};
use crate::train::Setup;

/// An Atari game's own pace, at four frames a step.
const STEPS_PER_SECOND: u16 = 15;
/// An episode is cut after so many steps.
const MAX_STEPS: usize = 10_000;

/// An episode that was played into a file.
#[derive(Clone, Debug, Serialize)]
pub struct PlayedEpisode {
    /// The GIF or the video.
    pub file: PathBuf,
    /// The sum of its rewards.
    #[serde(rename = "return")]
    pub total_reward: f64,
    /// Its actions. The file has one more frame.
    pub steps: usize,
}

impl Run {
    /// Plays the first test episode of `seed`, which defaults to the run's own, and draws the gaze on it.
    ///
    /// Any `file` but a `.gif` needs ffmpeg. The `overrides` may change the environment.
    pub fn play(
        &self,
        weights: Weights,
        overrides: &[String],
        seed: Option<u64>,
        file: &Path,
        setup: &Setup,
    ) -> Result<PlayedEpisode> {
        let config = self.config().with(overrides)?;
        let game = game_of(self, &config)?;
        Inputs { force: setup.force, ..self.as_input() }.require_replaceable(file)?;
        let SavedModel { config: saved, weights, mut data, .. } = self.model(weights)?;
        require_same_network(&saved, &config, &self.path().display().to_string())?;
        config.log_notices(Usage::Evaluation);
        let env = game.env().for_rendering(MAX_STEPS);
        let mut envs = GameEnvs::of_run(&env, setup, seed.unwrap_or(self.seed()), Purpose::Test, &mut data)?;
        let mut player = load_player(game, envs.spec(), weights, setup)?;

        let mut writer = None;
        let draw = |envs: &mut GameEnvs, player: &dyn Player, instance, _: &_| {
            let step = draw_step(envs, player, instance)?;
            match &mut writer {
                Some(writer) => writer,
                None => writer.insert(Writer::create(file, &step)?),
            }
            .write(step)
        };
        config.trainer().kernels.scope(|| play(&mut envs, player.as_mut(), 1, &setup.stop, draw))?;
        writer.map_or(Ok(()), |writer| writer.finish(file))?;
        let episode = &envs.episodes[0];
        Ok(PlayedEpisode { file: file.to_owned(), total_reward: episode.total_reward, steps: episode.length })
    }
}

enum Writer {
    Gif(GifWriter),
    Video(VideoWriter),
}

impl Writer {
    fn create(file: &Path, first: &EpisodeVideo) -> Result<Self> {
        let size = canvas_size(std::slice::from_ref(first));
        Ok(match file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gif")) {
            true => Self::Gif(GifWriter::new(size)?),
            false => {
                Self::Video(VideoWriter::create(files::with_folder(file)?, size, STEPS_PER_SECOND.into())?)
            }
        })
    }

    fn write(&mut self, step: EpisodeVideo) -> Result<()> {
        let canvas = draw_frame(&[step], 0);
        match self {
            Self::Gif(gif) => gif.write(canvas, 100_u16.div_ceil(STEPS_PER_SECOND)),
            Self::Video(video) => Ok(video.write(&canvas.to_frame())?),
        }
    }

    fn finish(self, file: &Path) -> Result<()> {
        match self {
            Self::Gif(gif) => files::write_parts(file, &[&gif.finish()?, SIGNATURE.as_bytes()]),
            Self::Video(mut video) => Ok(video.finish()?),
        }
    }
}
