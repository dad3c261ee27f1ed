//! The videos and photographs that both the network and the policy learn from.

use std::path::PathBuf;

use anyhow::Result;
use foveate_env::data::video::VideoSet;
use foveate_env::data::{DataRecord, MaskedPhotos};

use crate::error::{bad_input, require};
use crate::keys::{Keys, Text};
use crate::train::{CustomPart, Setup, TrainerConfig};

#[derive(Clone)]
pub(super) struct DataConfig {
    videos: Option<PathBuf>,
    pub(super) photos: Option<PathBuf>,
    masks: Option<PathBuf>,
    pub(super) generated: f64,
}

impl DataConfig {
    pub(super) fn read(keys: &mut Keys, trainer: &mut TrainerConfig) -> Result<Self> {
        let config = Self {
            videos: keys
                .key("env.videos", String::new(), ..)
                .reads(Text::Path)
                .path_means("The folder of labelled videos.")?,
            photos: keys
                .key("env.folder", String::new(), ..)
                .reads(Text::Path)
                .path_means("A folder of photographs, from which clips are generated.")?,
            masks: keys
                .key("env.masks", String::new(), ..)
                .reads(Text::Path)
                .path_means("The folder of those photographs' masks.")?,
            generated: keys
                .key("env.generated", 0.0, 0.0..=1.0)
                .means("The share of the clips that are generated.")?,
        };
        keys.unused_if(config.photos.is_none(), "`env.folder` is not set", "env.generated");
        trainer.parts.extend(config.videos.is_none().then_some(CustomPart::Clips));
        Ok(config)
    }

    pub(super) fn open(
        &self,
        setup: &Setup,
        record: &mut DataRecord,
    ) -> Result<(VideoSet, Option<MaskedPhotos>)> {
        require!(
            self.photos.is_some() == self.masks.is_some(),
            "`env.folder` and `env.masks` name photographs and their masks: set both"
        );
        let videos = match (&self.videos, &setup.clips) {
            (Some(folder), _) => VideoSet::open(folder, record)?,
            (None, Some(own)) => VideoSet::from_source(own, record)?,
            (None, None) => {
                return Err(bad_input!(
                    "`env.videos` is not set: pass `--set env.videos=DIR`, with OTB, VOT, GOT-10k or LaSOT sequences in DIR"
                ));
            }
        };
        let folders = self.photos.as_ref().zip(self.masks.as_ref());
        Ok((videos, folders.map(|(photos, masks)| MaskedPhotos::open(photos, masks, record)).transpose()?))
    }
}
