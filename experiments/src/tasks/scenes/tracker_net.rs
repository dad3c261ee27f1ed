//! How a [`TrackerNet`] tracks and learns. Its boxes and classes learn from labels, and its gaze by either method.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::softmax;
use foveate_env::clips::LabelledClip;
use foveate_env::data::argmax;
use foveate_env::geometry::RotatedBox;
use foveate_env::metrics::mot::match_tracks;
use foveate_env::rng::{KeyedRng, Purpose};
use foveate_models::networks::{TrackerNet, TrackerOutput, TrackerState};
use foveate_models::nn::Mode;
use foveate_models::nn::loss::{cross_entropy, distance};
use foveate_models::ops::{indices, mean, upload, values};
use foveate_models::rl::{discounted_returns, gaussian_log_prob, reinforce};
use foveate_models::sensor::{BOX_DIM, BoxTensor};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::config::{Method, TrackConfig};
use super::loader::{Batch, ClipLoader};
use super::model::{StepFn, StepOutput, TrackingContext, TrackingModel};
use super::track::Track;
use crate::tasks::agent::FirstGaze;

impl TrackingModel for TrackerNet {
    /// The clips, and what is added to each gaze.
    type Batch = (Batch, Tensor<2>);

    fn multiply_adds(&self) -> usize {
        self.multiply_adds_per_step()
    }

    fn log_start(&self) {
        tracing::info!("episodes run a frame at a time, with `model.kind` dram");
    }

    fn collect(
        &self,
        TrackingContext { loader, seed, examples, rng, .. }: TrackingContext,
    ) -> Result<Self::Batch> {
        let TrackConfig { location_std, jitter, .. } = loader.config;
        let batch = loader.load(seed, Purpose::Train, examples)?;
        let noise = draw_noise(self, &batch, Some(GazeNoise { rng, location_std, jitter }));
        Ok((batch, noise))
    }

    fn loss(&self, ClipLoader { config, device, .. }: &ClipLoader, (batch, noise): Self::Batch) -> Tensor<1> {
        let rollout = Rollout::new(self, &batch, noise, Mode::Train);
        let objects = rollout.objects(config);
        let true_boxes = |first: usize| {
            upload_boxes(objects.iter().flat_map(|(clip, k)| &clip.paths[*k][first..]), device)
        };

        // The box and the class, in every frame.
        let output = TrackerOutput::gather(&rollout.outputs, &rollout.rows(0));
        let mut supervised_loss = mean(self.localization_loss(&output, &true_boxes(0)));
        if let Some(logits) = output.class_logits {
            let labels = objects.iter().flat_map(|(clip, k)| vec![clip.classes[*k]; clip.frame_count()]);
            supervised_loss =
                supervised_loss + cross_entropy(logits, indices(labels, device).unsqueeze_dim(1));
        }

        // The gaze, in every frame that has a next one.
        let rows = rollout.rows(1);
        let next_boxes = true_boxes(1);
        let output = TrackerOutput::gather(&rollout.outputs, &rows);
        let unit = self.config().unit();
        if config.method == Method::Distance {
            let gaze_loss = distance(output.gaze_shift, output.boxes.shifts_to(&next_boxes, unit));
            return supervised_loss + gaze_loss;
        }
        let samples = output.gaze_shift.clone().without_autodiff()
            + rollout.noise.narrow(1, 0, 2).select(0, indices(rows, device));
        let rewards = output.next_gaze.shifts_to(&next_boxes, unit).abs().max_dim(1).lower_elem(1.0).float();
        let lengths: Vec<usize> = objects.iter().map(|(clip, _)| clip.frame_count() - 1).collect();
        let log_prob = gaussian_log_prob(samples, output.gaze_shift, config.location_std);
        let returns = discounted_returns(rewards, &lengths, config.discount);
        let gaze_loss = mean(reinforce(log_prob, returns, output.baseline, config.pg_coef));
        supervised_loss + gaze_loss
    }

    fn play(&self, loader: &ClipLoader, batch: &Batch, rng: Option<&mut KeyedRng>) -> Vec<Vec<Track>> {
        let noise = rng.map(|rng| GazeNoise { rng, location_std: loader.config.location_std, jitter: 0.0 });
        Rollout::new(self, batch, draw_noise(self, batch, noise), Mode::Eval).tracks()
    }

    fn step_fn(self, count: usize, device: &Device) -> StepFn {
        let mut state = self.initial_state(count, 1, device);
        Box::new(move |image, gazes| {
            let output = forward_frame(&self, &image, gazes, &mut state);
            let tracks = download_boxes(&output.boxes).zip(download_boxes(&output.next_gaze));
            let step = |((bbox, next_gaze), class_probs)| StepOutput { bbox, next_gaze, class_probs };
            tracks.zip(class_probs(&output, count)).map(step).collect()
        })
    }
}

/// One step without noise, of tracks that share an image.
pub(crate) fn forward_frame(
    network: &TrackerNet,
    image: &Tensor<4>,
    gazes: &[RotatedBox],
    state: &mut TrackerState,
) -> TrackerOutput {
    let device = &image.device();
    let noise = Tensor::zeros([gazes.len(), BOX_DIM], device);
    network.forward(image, &vec![0; gazes.len()], upload_boxes(gazes, device), noise, state, Mode::Eval)
}

struct GazeNoise<'a> {
    rng: &'a mut KeyedRng,
    /// The standard deviation of the shift.
    location_std: f32,
    /// The standard deviation of the log size and of the angle, where the network estimates them.
    jitter: f32,
}

impl GazeNoise<'_> {
    fn sample(&mut self, delta_mask: [f32; BOX_DIM]) -> [f32; BOX_DIM] {
        let [_, _, size_std, _, angle_std] = delta_mask.map(|is_estimated| is_estimated * self.jitter);
        let [x, y, size, aspect, angle]: [f32; BOX_DIM] =
            std::array::from_fn(|_| self.rng.sample(StandardNormal));
        [
            self.location_std * x,
            self.location_std * y,
            size_std * (size + aspect / 2.0),
            size_std * (size - aspect / 2.0),
            angle_std * angle,
        ]
    }
}

/// A box delta for each frame, object and episode: `[T × B, 5]`. It is 0 without `noise`.
fn draw_noise(
    network: &TrackerNet,
    Batch { episodes, images, image_indices }: &Batch,
    noise: Option<GazeNoise>,
) -> Tensor<2> {
    let frames = image_indices.iter().map(Vec::len).max().unwrap_or(0);
    let rows = frames * episodes.len() * episodes[0].first_boxes.len();
    let mut deltas = vec![[0.0; BOX_DIM]; rows];
    if let Some(mut noise) = noise {
        deltas.fill_with(|| noise.sample(network.config().delta_mask()));
    }
    upload(deltas.into_flattened(), [rows, BOX_DIM], &images.device())
}

/// A batch that has been played. An episode that ends early repeats its last frame.
struct Rollout<'a> {
    batch: &'a Batch,
    objects: usize,
    /// One for each frame.
    outputs: Vec<TrackerOutput>,
    /// What was added to the gaze after each row of each output: `[T × B, 5]`.
    noise: Tensor<2>,
}

impl<'a> Rollout<'a> {
    fn new(network: &TrackerNet, batch: &'a Batch, noise: Tensor<2>, mode: Mode) -> Self {
        let Batch { episodes, images, image_indices } = batch;
        let device = images.device();
        let objects = episodes[0].first_boxes.len();
        let rows = episodes.len() * objects;
        let frames = image_indices.iter().map(Vec::len).max().unwrap_or(0);

        let first_boxes =
            (0..objects).flat_map(|k| episodes.iter().map(move |episode| &episode.first_boxes[k]));
        let mut gaze = upload_boxes(first_boxes, &device);
        let mut state = network.initial_state(episodes.len(), objects, &device);
        let mut outputs = Vec::new();
        for t in 0..frames {
            let frame_of_episode =
                image_indices.iter().map(|frames| frames[t.min(frames.len() - 1)] as usize);
            let frame_of_row: Vec<usize> = frame_of_episode.cycle().take(rows).collect();
            let noise = noise.clone().narrow(0, t * rows, rows);
            let output = network.forward(images, &frame_of_row, gaze, noise, &mut state, mode);
            gaze = output.next_gaze.clone();
            outputs.push(output);
        }
        Self { batch, objects, outputs, noise }
    }

    /// The clip and the object of each track, by episode.
    fn objects(&self, config: &TrackConfig) -> Vec<(&'a LabelledClip, usize)> {
        let clips = self.batch.episodes.iter().map(|episode| &episode.clip);
        if self.objects == 1 || config.first_gaze == FirstGaze::Target {
            return clips.flat_map(|clip| (0..self.objects).map(move |k| (clip, k))).collect();
        }
        // Tracks that were given no object are held to those that they came nearest.
        let assign = |(clip, tracks): (&'a LabelledClip, Vec<Track>)| {
            let boxes: Vec<_> = tracks.into_iter().map(|track| track.boxes).collect();
            match_tracks(&boxes, &clip.paths).into_iter().map(move |k| (clip, k))
        };
        clips.zip(self.tracks()).flat_map(assign).collect()
    }

    /// The rows of each episode, object and frame, but for the last `omitted` frames.
    fn rows(&self, omitted: usize) -> Vec<usize> {
        let episodes = self.batch.episodes.len();
        let mut rows = Vec::new();
        for (e, frames) in self.batch.image_indices.iter().enumerate() {
            for k in 0..self.objects {
                rows.extend((0..frames.len() - omitted).map(|t| (t * self.objects + k) * episodes + e));
            }
        }
        rows
    }

    fn tracks(&self) -> Vec<Vec<Track>> {
        let rows = self.rows(0);
        let output = TrackerOutput::gather(&self.outputs, &rows);
        let mut gazes = download_boxes(&output.gaze);
        let mut boxes = download_boxes(&output.boxes);
        let mut class_probs = class_probs(&output, rows.len()).into_iter();
        let mut track = |frames: usize| Track {
            gazes: gazes.by_ref().take(frames).collect(),
            boxes: boxes.by_ref().take(frames).collect(),
            class: class_probs.nth(frames - 1).filter(|last| !last.is_empty()).map(|last| argmax(&last)),
        };
        let episodes = self.batch.image_indices.iter();
        episodes.map(|frames| (0..self.objects).map(|_| track(frames.len())).collect()).collect()
    }
}

fn upload_boxes<'a>(boxes: impl IntoIterator<Item = &'a RotatedBox>, device: &Device) -> BoxTensor {
    BoxTensor::new(&boxes.into_iter().map(|&bbox| bbox.into()).collect::<Vec<_>>(), device)
}

fn download_boxes(boxes: &BoxTensor) -> impl Iterator<Item = RotatedBox> + use<> {
    boxes.values().into_iter().map(RotatedBox::from)
}

/// The class probabilities of each of the `rows`. They are empty if the network classifies nothing.
fn class_probs(output: &TrackerOutput, rows: usize) -> Vec<Vec<f32>> {
    let Some(logits) = output.class_logits.clone() else { return vec![Vec::new(); rows] };
    let all = values(softmax(logits.without_autodiff(), 1));
    all.chunks(all.len() / rows).map(<[f32]>::to_vec).collect()
}
