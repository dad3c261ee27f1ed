//! Pictures of observations, for environments that render none.

use foveate_env::games::EnvSpec;
use foveate_env::geometry::FrameShape;

const MAX_SIDE: usize = 240;
const BAR_CHART_SIDE: usize = 64;

/// A grey image, or a bar for each value of a vector.
pub(super) fn render_observation(spec: EnvSpec, observation: &[u8]) -> (FrameShape, Vec<f32>) {
    let mut values = Vec::new();
    spec.decode(observation, &mut values);
    if spec.obs_shape.height > 1 { brightest_channel(spec.obs_shape, &values) } else { bar_chart(&values) }
}

fn brightest_channel(FrameShape { height, width, .. }: FrameShape, values: &[f32]) -> (FrameShape, Vec<f32>) {
    let stride = height.max(width).div_ceil(MAX_SIDE);
    let shape = FrameShape { channels: 1, height: height.div_ceil(stride), width: width.div_ceil(stride) };
    let pixel = |at: usize| {
        let source = stride * (at / shape.width * width + at % shape.width);
        values[source..].iter().step_by(height * width).fold(0.0, |a, &b| b.max(a))
    };
    (shape, (0..shape.values()).map(pixel).collect())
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
