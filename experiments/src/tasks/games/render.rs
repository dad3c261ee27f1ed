//! Pictures of a game's steps.

use anyhow::Result;
use foveate_env::data::video::Frame;
use foveate_env::games::EnvSpec;
use foveate_env::geometry::FrameShape;

use super::envs::GameEnvs;
use super::player::Player;
use crate::report::{EpisodeVideo, Image, TrackerView, VideoFrame};

const BAR_CHART_SIDE: usize = 64;
const FIGURE_SIDE: usize = 320;

/// The newest step of an instance, as a video of one frame.
///
/// A gaze is drawn on the observation, since the environment's own picture may have another geometry.
pub(crate) fn draw_step(envs: &mut GameEnvs, player: &dyn Player, instance: usize) -> Result<EpisodeVideo> {
    let sight = player.glimpse(instance, &envs.episodes[instance]);
    let rendered = if sight.is_none() { envs.render(instance)? } else { None };
    let episode = &envs.episodes[instance];
    let (shape, pixels) = match rendered {
        Some((shape, bytes)) => (shape, bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect()),
        None => render_observation(envs.spec(), episode.observation()),
    };
    let score = episode.total_reward;
    // Adding 0 takes the sign off a rounded −0.
    let shown = score.round() + 0.0;
    let (retina, patches) = sight.map(|glimpse| glimpse.panels(shape, &pixels)).unzip();
    let frame = VideoFrame {
        image: Image::subsampled(shape, &pixels),
        gaze: sight.map_or([0.0; 2], |glimpse| glimpse.gaze),
        caption: format!("{shown}"),
        success: score > 0.0,
        tracker: sight
            .zip(patches)
            .map(|(glimpse, patches)| TrackerView { boxes: glimpse.boxes(shape), patches }),
    };
    Ok(EpisodeVideo {
        shape,
        retina,
        frames: vec![frame],
        note: format!("earned {shown} in {} steps", episode.length),
    })
}

/// An observation, enlarged for a figure.
pub(super) fn picture_of(spec: EnvSpec, observation: &[u8]) -> Frame {
    let (FrameShape { channels, height, width }, values) = render_observation(spec, observation);
    let zoom = FIGURE_SIDE.div_ceil(height.max(width));
    let pixel = |at: usize| {
        let source = at / (zoom * width) / zoom * width + at % (zoom * width) / zoom;
        [0, 1, 2].map(|colour| (255.0 * values[colour % channels * height * width + source]) as u8)
    };
    let bytes = (0..zoom * zoom * height * width).flat_map(pixel).collect();
    Frame::from_rgb8(zoom * width, zoom * height, bytes).expect("each pixel has three bytes")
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
