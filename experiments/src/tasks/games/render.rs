//! Pictures of a game's steps.

use anyhow::Result;
use foveate_env::games::EnvSpec;
use foveate_env::geometry::{FrameShape, RotatedBox};
use foveate_models::sensor::Retina;

use super::config::RetinaConfig;
use super::envs::GameEnvs;
use super::player::Player;
use crate::report::{EpisodeVideo, Image, TrackerView, VideoFrame};

const BAR_CHART_SIDE: usize = 64;

/// The newest step of an instance, as a video of one frame.
///
/// A gaze is drawn on the observation, since the environment's own picture may have another geometry.
pub(crate) fn draw_step(envs: &mut GameEnvs, player: &dyn Player, instance: usize) -> Result<EpisodeVideo> {
    let sight = player.gaze(instance, &envs.episodes[instance]);
    let rendered = if sight.is_none() { envs.render(instance)? } else { None };
    let episode = &envs.episodes[instance];
    let (shape, pixels) = match rendered {
        Some((shape, bytes)) => (shape, bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect()),
        None => render_observation(envs.spec(), episode.observation()),
    };
    let score = episode.total_reward;
    // Adding 0 takes the sign off a rounded −0.
    let shown = score.round() + 0.0;
    let frame = VideoFrame {
        image: Image::subsampled(shape, &pixels),
        gaze: sight.map_or([0.0; 2], |(_, gaze)| gaze),
        caption: format!("{shown}"),
        success: score > 0.0,
        tracker: sight.map(|(retina, gaze)| glimpse(retina, shape, &pixels, gaze)),
    };
    Ok(EpisodeVideo {
        shape,
        retina: sight.map(|(config, _)| config.retina),
        frames: vec![frame],
        note: format!("earned {shown} in {} steps", episode.length),
    })
}

/// The retina's squares, and what each shows.
fn glimpse(
    RetinaConfig { retina, spatiotopic }: RetinaConfig,
    shape: FrameShape,
    pixels: &[f32],
    gaze: [f32; 2],
) -> TrackerView {
    let dimensions = shape.dimensions();
    let mut view = TrackerView { boxes: Vec::new(), patches: Vec::new() };
    for (scale, corner) in retina.aligned_corners(dimensions, gaze).into_iter().enumerate() {
        let side = retina.patch << scale;
        let centre = match spatiotopic {
            true => corner.map(|at| (at + side / 2) as f32),
            false => shape.to_pixels(gaze).map(|at| (at + 0.5).floor()),
        };
        view.boxes.push(RotatedBox::square(centre.map(|at| at + (side % 2) as f32 / 2.0), side as f32));
        let patches = Retina { scales: scale + 1, ..retina }.view(pixels, dimensions, shape.to_gaze(centre));
        view.patches.extend(&patches[scale * patches.len() / (scale + 1)..]);
    }
    view
}

/// A picture as it is, one with other channels than colours in grey, or a bar for each value of a vector.
fn render_observation(spec: EnvSpec, observation: &[u8]) -> (FrameShape, Vec<f32>) {
    let mut values = Vec::new();
    spec.decode(observation, &mut values);
    match spec.obs_shape.channels {
        _ if !spec.shows_pictures() => bar_chart(&values),
        1 | 3 => (spec.obs_shape, values),
        _ => shaded_channels(spec.obs_shape, &values),
    }
}

/// Each channel has a grey of its own, and the brightest shows.
fn shaded_channels(shape: FrameShape, values: &[f32]) -> (FrameShape, Vec<f32>) {
    let area = shape.height * shape.width;
    let shade = |channel: usize| 1.0 - 0.7 * channel as f32 / shape.channels as f32;
    let pixel = |at: usize| (0..shape.channels).map(|c| shade(c) * values[c * area + at]).fold(0.0, f32::max);
    (FrameShape { channels: 1, ..shape }, (0..area).map(pixel).collect())
}

fn bar_chart(values: &[f32]) -> (FrameShape, Vec<f32>) {
    let side = BAR_CHART_SIDE;
    let pixel = |at: usize| {
        let level = 1.0 - (2 * (at / side) + 1) as f32 / side as f32;
        let value = values[at % side * values.len() / side].tanh();
        f32::from(level * value >= 0.0 && level.abs() <= value.abs() + 1.0 / side as f32)
    };
    (FrameShape { channels: 1, height: side, width: side }, (0..side * side).map(pixel).collect())
}
