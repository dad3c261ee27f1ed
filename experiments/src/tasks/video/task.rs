//! Tracking in real videos as a task.

use std::path::PathBuf;

use anyhow::{Context, Result};
use foveate_env::clips::{LabelledCrop, SearchClips};
use foveate_env::data::video::{Frame, LabelledVideo, VideoSet};
use foveate_env::data::{DataRecord, MaskedPhotos, Split};
use foveate_env::geometry::BBox;
use foveate_env::metrics::sot::{self, SotMetrics};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::policy::{Embedding, VideoNet};
use rayon::prelude::*;

use super::agent::VideoAgent;
use super::objective::{self, CLIP_LENGTH, progressive_side};
use super::recorder::Recorder;
use super::search::update_tracks;
use super::teacher::Teacher;
use super::track::{Observation, VideoTrack};
use crate::config::{TrainerConfig, VideoConfig};
use crate::error::require;
use crate::report::EpisodeVideo;
use crate::train::{
    Backward, BatchContext, Evaluation, Experiment, Metric, SavedModel, Setup, Task, Tracer, TrainState,
    Trainer,
};

/// The clips to which the network's normalisation is fitted.
const FITTING_CLIPS: u64 = 32;
/// The frames of a video that a report shows.
const DRAWN_FRAMES: usize = 60;

pub(crate) fn build(
    config: VideoConfig,
    trainer: &TrainerConfig,
    seed: u64,
    setup: &Setup,
    record: &mut DataRecord,
) -> Result<Box<dyn Experiment>> {
    let clips = open_clips(&config, setup, record)?;
    let agent = VideoAgent::open(config, record, setup)?;
    let network = agent.config.network.clone();
    let task = VideoTask { agent, clips, seed, teacher: None, is_restored: false, setup: setup.clone() };
    Trainer::boxed(task, |rng, device| network.init(rng, device), trainer, seed, setup)
}

fn open_clips(config: &VideoConfig, setup: &Setup, record: &mut DataRecord) -> Result<SearchClips> {
    let is_set = |path: &PathBuf| !path.as_os_str().is_empty();
    let own = setup.clips.as_ref().filter(|_| !is_set(&config.videos));
    require!(
        is_set(&config.videos) || own.is_some(),
        "`env.videos` is not set: pass `--set env.videos=DIR`, with OTB, VOT, GOT-10k or LaSOT sequences in DIR"
    );
    let [photos, masks] = &config.photos;
    require!(
        is_set(photos) == is_set(masks),
        "`env.folder` and `env.masks` name photographs and their masks: set both"
    );
    let videos = match own {
        Some(source) => VideoSet::from_source(source, record)?,
        None => VideoSet::open(&config.videos, record)?,
    };
    let clips = SearchClips::new(videos, config.network.span);
    Ok(if is_set(photos) {
        clips.with_photos(MaskedPhotos::open(photos, masks, record)?, config.generated, config.spin)
    } else {
        clips
    })
}

struct VideoTask {
    agent: VideoAgent,
    clips: SearchClips,
    seed: u64,
    teacher: Option<Teacher>,
    /// Trained weights bring their own normalisation.
    is_restored: bool,
    setup: Setup,
}

impl VideoTask {
    /// Each example has its own random stream.
    fn draw(&self, examples: &[u64], progress: f64) -> Result<Vec<Vec<LabelledCrop>>> {
        let side = progressive_side(self.agent.config.first_patch, self.agent.config.patch, progress);
        let clip = |&example: &u64| {
            self.clips.clip(CLIP_LENGTH, side, &mut keyed_rng(self.seed, Purpose::Train, example))
        };
        Ok(examples.par_iter().map(clip).collect::<Result<_, _>>()?)
    }

    fn held_out(&self, split: Split) -> &[LabelledVideo] {
        let videos = self.clips.videos().videos(split);
        &videos[..videos.len().min(self.agent.config.eval.episodes(split))]
    }

    fn truth<'a>(&self, video: &'a LabelledVideo) -> &'a [Option<BBox>] {
        &video.boxes()[..video.boxes().len().min(self.agent.config.max_steps + 1)]
    }

    /// Tracks through the first `frames` of a video. The tracker gets its first box, and no other.
    fn play(
        &self,
        network: &VideoNet,
        video: &LabelledVideo,
        frames: usize,
        mut observe: impl FnMut(usize, &Frame, Observation),
    ) -> Result<()> {
        let first = video.frame(0)?;
        let bbox = video.boxes()[0].context("a video begins with a box")?.into();
        let mut track = VideoTrack::new(&self.agent, network, &first, bbox);
        observe(0, &first, Observation { bbox, score: 1.0, lost: false });
        for index in 1..frames {
            self.setup.stop.check()?;
            let frame = video.frame(index)?;
            observe(index, &frame, update_tracks(&self.agent, network, &frame, vec![&mut track]).remove(0));
        }
        Ok(())
    }

    fn scores(&self, network: &VideoNet, split: Split) -> Result<Vec<SotMetrics>> {
        let score = |video: &LabelledVideo| {
            let truth = self.truth(video);
            let mut boxes = Vec::new();
            self.play(network, video, truth.len(), |_, _, seen| boxes.push(seen.bbox.bounds()))?;
            sot::score(&boxes, truth).context("a video begins with a box")
        };
        self.held_out(split).par_iter().with_max_len(1).map(score).collect()
    }
}

fn mean(scores: &[SotMetrics], value: impl Fn(&SotMetrics) -> f64) -> f64 {
    scores.iter().map(value).sum::<f64>() / scores.len() as f64
}

impl Task for VideoTask {
    type Model = VideoNet;

    fn set_teacher(&mut self, teacher: SavedModel) -> Result<()> {
        self.teacher = Some(Teacher::new(teacher, &self.agent, &self.setup)?);
        Ok(())
    }

    fn log_start(&self, _: &VideoNet) {
        let [train, validation] =
            [Split::Train, Split::Validation].map(|split| self.clips.videos().videos(split).len());
        tracing::info!("videos: {train} to train, and {validation} to validate");
        if let Some((name, pretrained)) =
            self.agent.config.encoder.as_ref().zip(self.agent.pretrained.as_ref())
        {
            tracing::info!("the encoder is {name}, with {}", pretrained.record);
        }
    }

    fn initialise(&self, network: &mut VideoNet) -> Result<()> {
        if self.is_restored {
            return Ok(());
        }
        if let Some(teacher) = &self.teacher {
            teacher.initialise(network)?;
        }
        if self.agent.pretrained.is_some() {
            let clips = self.draw(&Vec::from_iter(0..FITTING_CLIPS), 0.0)?;
            let images = self.agent.upload(&Vec::from_iter(clips.iter().map(|clip| &clip[1].frame)));
            network.fit_to_maps(self.agent.pretrained_maps(images));
        }
        Ok(())
    }

    fn backward(
        &mut self,
        network: &VideoNet,
        BatchContext { examples, rng, progress, .. }: BatchContext,
    ) -> Result<Backward> {
        let hint_loss = |regions: &[&Frame], student: &Embedding| {
            Some(self.teacher.as_ref()?.hint_loss(regions, student, progress))
        };
        let loss = objective::loss(&self.agent, network, &self.draw(examples, progress)?, hint_loss, rng);
        Ok(Backward::of(loss, network))
    }

    fn metric(&self) -> Metric {
        Metric::AUC
    }

    fn validate(&self, network: &VideoNet) -> Result<f64> {
        Ok(mean(&self.scores(network, Split::Validation)?, |video| video.auc))
    }

    fn evaluate(&self, network: &VideoNet, _: u64, _: &mut Tracer) -> Result<Evaluation> {
        let scores = self.scores(network, Split::Test)?;
        let mut evaluation = Evaluation::new(self.metric(), mean(&scores, |video| video.auc), scores.len());
        evaluation.details.insert("precision".to_owned(), mean(&scores, |video| video.precision));
        let never_moving = |video| {
            let truth = self.truth(video);
            sot::score(&vec![truth[0]; truth.len()], truth)
        };
        let stay = Vec::from_iter(self.held_out(Split::Test).iter().filter_map(never_moving));
        evaluation.baselines.insert("fixed".to_owned(), mean(&stay, |video| video.auc));
        evaluation.multiply_adds = Some(self.agent.multiply_adds(network));
        evaluation.encoder = self.agent.pretrained.as_ref().map(|pretrained| pretrained.record.clone());
        evaluation.warnings.extend(self.clips.videos().caveats());
        Ok(evaluation)
    }

    fn videos(&self, network: &VideoNet, count: usize) -> Result<Vec<EpisodeVideo>> {
        let record = |video: &LabelledVideo| {
            let truth = self.truth(video);
            let mut recorder = Recorder::default();
            self.play(network, video, truth.len().min(DRAWN_FRAMES), |index, frame, seen| {
                recorder.add(&self.agent.config, frame, &seen, truth[index]);
            })?;
            Ok(recorder.finish(video.name()))
        };
        self.held_out(Split::Test).iter().take(count).map(record).collect()
    }

    fn restore(&mut self, _: &mut TrainState) -> Result<()> {
        self.is_restored = true;
        Ok(())
    }
}
