//! The keys of the camera game, and the paths that its episodes take.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use foveate_env::camera::{CameraConfig, CameraGame, MotorRanges, Script, Subjects};
use foveate_env::data::video::VideoSet;
use foveate_env::data::{DataRecord, Split};

use crate::error::require;
use crate::keys::{Keys, Text};

#[derive(Clone)]
pub(crate) struct CameraSource {
    pub(crate) config: CameraConfig,
    folder: Option<PathBuf>,
    /// The videos of the folder, once they are open.
    videos: Option<Arc<VideoSet>>,
    generated: f64,
}

impl CameraSource {
    /// An episode has at most so many `steps`.
    pub(super) fn read(keys: &mut Keys, steps: usize) -> Result<Self> {
        let mut ends = |name, least: f64, meaning| {
            let ends: Vec<f64> = keys.key(name, vec![1.0; 2], (2..=2, least..=20.0)).means(meaning)?;
            require!(ends[0] <= ends[1], "`{name}` must have its lower end first");
            Ok([ends[0] as f32, ends[1] as f32])
        };
        let motors = MotorRanges {
            delay: ends(
                "env.delay",
                0.0,
                "The least and the most seconds from a command to its first effect.",
            )?,
            speed: ends(
                "env.speed",
                0.01,
                "The range of the top speeds of pan and tilt, in views a second.",
            )?,
            inertia: ends("env.inertia", 0.001, "The range of the motors' time constant, in seconds.")?,
        };
        let mut share = |name, meaning| keys.key(name, 0.0, 0.0..=1.0).means(meaning);
        let zooming = share("env.zooming", "The share of the episodes in which the lens can zoom.")?;
        let told = share("env.told", "The share in which the tracker is told of the head's motion.")?;
        let generated = share("env.generated", "The share in which the object's path is generated.")?;
        let folder = keys
            .key("env.videos", String::new(), ..)
            .reads(Text::Path)
            .path_means("A folder of labelled videos, whose objects' paths are followed.")?;
        keys.unused_if(folder.is_none(), "`env.videos` is not set", "env.generated");
        let jerk_price = keys
            .key("env.jerk_price", 0.0, 0.0..=1e4)
            .means("What a jerk of one view a frame³ costs. A framed object earns 1.")?
            as f32;
        let config = CameraConfig { motors, zooming, told, jerk_price, steps };
        Ok(Self { config, folder, videos: None, generated })
    }

    /// Opens and keeps the videos of `env.videos`, each in the split that `record` gives it. A new record is filled in.
    pub(crate) fn open_videos(&mut self, record: &mut DataRecord) -> Result<Option<Arc<VideoSet>>> {
        if let Some(folder) = &self.folder {
            self.videos = Some(VideoSet::open(folder, record)?.into());
        }
        Ok(self.videos.clone())
    }

    pub(super) fn game(&self, split: Split) -> Result<CameraGame> {
        let videos = self.videos.as_ref().map_or(&[][..], |videos| videos.videos(split));
        Ok(CameraGame::new(self.config, Subjects::new(videos, self.generated)?))
    }

    /// Each script, tuned on so many training `episodes`.
    pub(crate) fn scripts(&self, episodes: usize) -> Result<[Script; 2]> {
        let game = self.game(Split::Train)?;
        Ok(Script::all().map(|script| script.tuned(&game, episodes)))
    }
}
