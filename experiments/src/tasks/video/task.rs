//! Tracking in real videos as a task.

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::clips::{LabelledCrop, SearchClips};
use foveate_env::data::video::{Frame, LabelledVideo};
use foveate_env::data::{DataRecord, Split};
use foveate_env::geometry::BBox;
use foveate_env::geometry::ViewChange;
use foveate_env::metrics::sot::{self, SotMetrics};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::{Embedding, VideoNet};
use foveate_models::ops::Kernels;
use rayon::prelude::*;

use super::config::{CLIP_LENGTH, VideoConfig};
use super::drawing::{DRAWN_FRAMES, Recorder};
use super::objective::{self, progressive_side};
use super::teacher::Distiller;
use crate::report::EpisodeVideo;
use crate::tracker::{Observation, TrackStatus, Tracking, VideoAgent};
use crate::train::TrainerConfig;
use crate::train::{
    BatchContext, Evaluation, Experiment, GazeTrace, Metric, Setup, Task, Teacher, TrainState, Trainer,
};
use crate::train::{HeldOut, TaskConfig};
use crate::work::Work;

/// The clips to which the network's normalisation is fitted.
const FITTING_CLIPS: u64 = 32;

impl TaskConfig for VideoConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let (videos, photos) = self.data.open(setup, data)?;
        let mut clips = SearchClips::new(videos, self.tracker.network.span);
        if let Some(photos) = photos {
            clips = clips.with_photos(photos, self.data.generated, self.spin);
        }
        let agent = VideoAgent::open(self.tracker.clone(), data, setup)?;
        let network = agent.config.network.clone();
        let task = VideoTask {
            config: self.clone(),
            agent,
            clips,
            seed,
            teacher: None,
            is_restored: false,
            setup: setup.clone(),
        };
        Trainer::boxed(task, |rng, device| network.init(rng, device), &self.trainer, seed, setup)
    }

    fn training_work(&self) -> Work {
        self.trainer.training_work(self.batch_work())
    }
}

struct ClipBatch {
    clips: Vec<Vec<LabelledCrop>>,
    /// For the weights of remembered frames, and the noise on their boxes.
    rng: KeyedRng,
    progress: f64,
}

struct VideoTask {
    config: VideoConfig,
    agent: VideoAgent,
    clips: SearchClips,
    seed: u64,
    teacher: Option<Distiller>,
    /// Trained weights bring their own normalisation.
    is_restored: bool,
    setup: Setup,
}

impl VideoTask {
    /// Each example has its own random stream.
    fn draw(&self, examples: &[u64], progress: f64) -> Result<Vec<Vec<LabelledCrop>>> {
        let side = progressive_side(self.config.first_patch, self.agent.config.patch, progress);
        let clip = |&example: &u64| {
            self.clips.clip(CLIP_LENGTH, side, &mut keyed_rng(self.seed, Purpose::Train, example))
        };
        Ok(examples.par_iter().map(clip).collect::<Result<_, _>>()?)
    }

    fn held_out(&self, split: Split) -> &[LabelledVideo] {
        let videos = self.clips.videos().videos(split);
        &videos[..videos.len().min(self.config.trainer.eval.episodes(split))]
    }

    fn truth<'a>(&self, video: &'a LabelledVideo) -> &'a [Option<BBox>] {
        &video.boxes()[..video.boxes().len().min(self.config.max_steps + 1)]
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
        let tracking = Tracking::new(&self.agent, network);
        let mut tracks = [tracking.start(&first, bbox)];
        observe(0, &first, Observation { bbox, score: 1.0, status: TrackStatus::Held });
        for index in 1..frames {
            self.setup.stop.check()?;
            let frame = video.frame(index)?;
            observe(index, &frame, tracking.update(&frame, ViewChange::NONE, &mut tracks)[0]);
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
        let kernels = Kernels::current();
        self.held_out(split).par_iter().with_max_len(1).map(|video| kernels.scope(|| score(video))).collect()
    }
}

fn mean(scores: &[SotMetrics], value: impl Fn(&SotMetrics) -> f64) -> f64 {
    scores.iter().map(value).sum::<f64>() / scores.len() as f64
}

impl Task for VideoTask {
    type Model = VideoNet;
    type Batch = ClipBatch;

    fn set_teacher(&mut self, teacher: Teacher) -> Result<()> {
        self.teacher = Some(Distiller::new(teacher, &self.agent, &self.setup)?);
        Ok(())
    }

    fn log_start(&self, _: &VideoNet) {
        let [train, validation] =
            [Split::Train, Split::Validation].map(|split| self.clips.videos().videos(split).len());
        tracing::info!("videos: {train} to train, and {validation} to validate");
        if let Some(name) = &self.agent.config.encoder {
            tracing::info!("the encoder is {name}");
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

    fn collect(
        &mut self,
        _: &VideoNet,
        BatchContext { examples, rng, progress, .. }: BatchContext,
    ) -> Result<ClipBatch> {
        Ok(ClipBatch { clips: self.draw(examples, progress)?, rng: rng.clone(), progress })
    }

    fn loss(&self, network: &VideoNet, ClipBatch { clips, mut rng, progress }: ClipBatch) -> Tensor<1> {
        let hint_loss = |regions: &[&Frame], student: &Embedding| {
            Some(self.teacher.as_ref()?.hint_loss(regions, student, progress))
        };
        objective::loss(&self.agent, network, &clips, self.config.jitter, hint_loss, &mut rng)
    }

    fn metric(&self) -> Metric {
        Metric::AUC
    }

    fn score(&self, network: &VideoNet, held_out: HeldOut) -> Result<f64> {
        Ok(mean(&self.scores(network, held_out.split)?, |video| video.auc))
    }

    fn evaluate(&self, network: &VideoNet, _: HeldOut, _: &mut GazeTrace) -> Result<Evaluation> {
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

    fn draw_episodes(&self, network: &VideoNet, count: usize) -> Result<Vec<EpisodeVideo>> {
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
