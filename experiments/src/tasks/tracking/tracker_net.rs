//! How a follower plays and learns. Its boxes and classes learn from labels, and its gaze by either method.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::softmax;
use foveate_env::data::argmax;
use foveate_env::geometry::RotatedBox;
use foveate_env::metrics::mot::pair_up;
use foveate_env::rng::{KeyedRng, Purpose};
use foveate_models::ops::{indices, values};
use foveate_models::policy::{TrackerNet, TrackerOutput, TrackerState};
use foveate_models::rl;
use foveate_models::sensor::{BOX_DIM, BoxTensor};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::loader::{Batch, ClipLoader};
use super::{StepFn, StepOutput, Track, TrackingContext, TrackingModel};
use crate::algorithms::episode_buffer::EpisodeBuffer;
use crate::config::{FirstGaze, Method, Settings};

impl TrackingModel for TrackerNet {
    fn new(settings: &Settings, _: usize, rng: &mut KeyedRng, device: &Device) -> Self {
        settings.follower().init(rng, device)
    }

    fn log_path(&self) {
        tracing::info!("episodes run a frame at a time, with `model.kind` dram");
    }

    fn loss(
        &self,
        TrackingContext { loader, seed, examples, rng }: TrackingContext,
        _: &mut EpisodeBuffer,
    ) -> Result<Tensor<1>> {
        let (Settings { env, model, train, .. }, device) = (&loader.settings, &loader.device);
        let batch = loader.draw(seed, Purpose::Train, examples)?;
        let (std, unit) = (model.location_std as f32, self.config().unit());
        let played = Played::new(self, &batch, Some((rng, [std, train.jitter as f32])));

        // Tracks that were given no object are held to those that they came nearest.
        let orders: Vec<Vec<usize>> = if env.objects > 1 && env.first_gaze != FirstGaze::Target {
            let boxes = |tracks: Vec<Track>| tracks.into_iter().map(|track| track.boxes).collect::<Vec<_>>();
            played
                .tracks()
                .into_iter()
                .zip(&batch.episodes)
                .map(|(tracks, episode)| pair_up(&boxes(tracks), &episode.take.paths))
                .collect()
        } else {
            vec![(0..env.objects).collect(); examples.len()]
        };
        let objects = || {
            batch
                .episodes
                .iter()
                .zip(&orders)
                .flat_map(|(episode, order)| order.iter().map(|&k| (&episode.take, k)))
        };
        let targets = |first: usize| upload(objects().flat_map(|(take, k)| &take.paths[k][first..]), device);

        let seen = TrackerOutput::gather(&played.sights, &played.rows(0));
        let mut total = self.measuring_loss(&seen, &targets(0)).mean();
        if let Some(logits) = seen.classes {
            let labels = objects().flat_map(|(take, k)| vec![take.classes[k]; take.count()]);
            total = total + rl::cross_entropy(logits, indices(labels, device).unsqueeze_dim(1));
        }
        let (rows, next) = (played.rows(1), targets(1));
        let steered = TrackerOutput::gather(&played.sights, &rows);
        if train.method == Method::Distance {
            return Ok(total + rl::distance(steered.shift, steered.here.towards(&next, unit).narrow(1, 0, 2)));
        }
        let sample = steered.shift.clone().without_autodiff() + played.noise.narrow(1, 0, 2).select(0, rows);
        let hits = steered.next.towards(&next, unit).narrow(1, 0, 2).abs().max_dim(1).lower_elem(1.0).float();
        let lengths: Vec<usize> = objects().map(|(take, _)| take.count() - 1).collect();
        let (log_p, returns) =
            (rl::log_density(sample, steered.shift, std), rl::returns(hits, &lengths, train.discount as f32));
        Ok(total + rl::reinforce(log_p, returns, steered.baseline, train.reinforce_weight as f32).mean())
    }

    fn play(&self, loader: &ClipLoader, batch: &Batch, noise: Option<&mut KeyedRng>) -> Vec<Vec<Track>> {
        Played::new(self, batch, noise.map(|rng| (rng, [loader.settings.model.location_std as f32, 0.0])))
            .tracks()
    }

    fn step_fn(&self, count: usize, device: &Device) -> StepFn<'_> {
        let mut recall = self.blank(count, 1, device);
        Box::new(move |image, poses| {
            let sight = sight_of(self, &image, poses, &mut recall);
            let glance = |((here, next), classes)| StepOutput { here, next, classes };
            download(&sight.here)
                .zip(download(&sight.next))
                .zip(probabilities(&sight, count))
                .map(glance)
                .collect()
        })
    }
}

/// One step without noise, of tracks that share an image.
pub(crate) fn sight_of(
    follower: &TrackerNet,
    image: &Tensor<4>,
    gazes: &[RotatedBox],
    recall: &mut TrackerState,
) -> TrackerOutput {
    let (count, device) = (gazes.len(), &image.device());
    follower.step(
        image,
        &vec![0; count],
        upload(gazes, device),
        Tensor::zeros([count, BOX_DIM], device),
        recall,
    )
}

/// A batch that has been played. An episode that ends early repeats its last frame.
struct Played<'a> {
    batch: &'a Batch,
    objects: usize,
    sights: Vec<TrackerOutput>,
    /// What was added to the gaze after each row of each sight.
    noise: Tensor<2>,
}

impl<'a> Played<'a> {
    /// `noise` has the spreads of the gaze's shift, and of its size and angle.
    fn new(follower: &TrackerNet, batch: &'a Batch, noise: Option<(&mut KeyedRng, [f32; 2])>) -> Self {
        let (episodes, objects, device) =
            (&batch.episodes, batch.episodes[0].first_boxes.len(), batch.images.device());
        let (rows, frames) = (episodes.len() * objects, batch.picks.iter().map(Vec::len).max().unwrap_or(0));
        let mut moves = vec![0.0; frames * rows * BOX_DIM];
        if let Some((rng, [std, jitter])) = noise {
            let [_, _, zoom, _, turn] = follower.config().decisions().map(|decides| decides * jitter);
            for values in moves.as_chunks_mut().0 {
                let [x, y, size, aspect, angle]: [f32; BOX_DIM] =
                    std::array::from_fn(|_| rng.sample(StandardNormal));
                *values = [
                    std * x,
                    std * y,
                    zoom * (size + aspect / 2.0),
                    zoom * (size - aspect / 2.0),
                    turn * angle,
                ];
            }
        }
        let noise: Tensor<2> = Tensor::from_data(TensorData::new(moves, [frames * rows, BOX_DIM]), &device);
        let mut gaze = upload(
            (0..objects).flat_map(|k| episodes.iter().map(move |episode| &episode.first_boxes[k])),
            &device,
        );
        let mut recall = follower.blank(episodes.len(), objects, &device);
        let step = |t: usize| {
            let picks = batch.picks.iter().map(|frames| frames[t.min(frames.len() - 1)] as usize);
            let (picks, noise) =
                (picks.cycle().take(rows).collect::<Vec<_>>(), noise.clone().narrow(0, t * rows, rows));
            let sight = follower.step(&batch.images, &picks, gaze.clone(), noise, &mut recall);
            gaze = sight.next.clone();
            sight
        };
        Self { batch, objects, sights: (0..frames).map(step).collect(), noise }
    }

    /// The rows of each episode, object and frame, but for the last `spare` frames.
    fn rows(&self, spare: usize) -> Tensor<1, Int> {
        let (episodes, objects) = (self.batch.episodes.len(), self.objects);
        let of_track = |e: usize, k: usize| {
            (0..self.batch.picks[e].len() - spare).map(move |t| (t * objects + k) * episodes + e)
        };
        indices(
            (0..episodes * objects).flat_map(|track| of_track(track / objects, track % objects)),
            &self.noise.device(),
        )
    }

    fn tracks(&self) -> Vec<Vec<Track>> {
        let rows = self.rows(0);
        let (sight, [count]) = (TrackerOutput::gather(&self.sights, &rows), rows.dims());
        let (mut gazes, mut boxes, mut classes) =
            (download(&sight.gaze), download(&sight.here), probabilities(&sight, count).into_iter());
        let mut track = |frames: usize| Track {
            gazes: gazes.by_ref().take(frames).collect(),
            boxes: boxes.by_ref().take(frames).collect(),
            class: classes.nth(frames - 1).filter(|last| !last.is_empty()).map(|last| argmax(&last)),
        };
        self.batch
            .picks
            .iter()
            .map(|frames| (0..self.objects).map(|_| track(frames.len())).collect())
            .collect()
    }
}

fn upload<'a>(poses: impl IntoIterator<Item = &'a RotatedBox>, device: &Device) -> BoxTensor {
    BoxTensor::new(&poses.into_iter().map(|&pose| pose.into()).collect::<Vec<_>>(), device)
}

fn download(poses: &BoxTensor) -> impl Iterator<Item = RotatedBox> + use<> {
    poses.values().into_iter().map(RotatedBox::from)
}

/// Those of the classes in each of the `rows`, or none if the follower names nothing.
fn probabilities(sight: &TrackerOutput, rows: usize) -> Vec<Vec<f32>> {
    let Some(logits) = sight.classes.clone() else { return vec![Vec::new(); rows] };
    let all = values(softmax(logits.without_autodiff(), 1));
    all.chunks(all.len() / rows).map(<[f32]>::to_vec).collect()
}
