//! Turns an environment's pictures grey, and resizes them.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::F32;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};

use super::spaces::{EnvSpec, ObsDtype};
use crate::geometry::{FrameShape, RotatedBox};

/// The shares of red, green and blue in grey (ITU-R BT.601).
const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

/// What Gymnasium's `GrayscaleObservation` and `ResizeObservation` do.
#[derive(Clone, Copy, Debug)]
pub struct ObsTransform {
    input: EnvSpec,
    output: EnvSpec,
}

impl ObsTransform {
    /// With `side`, pictures become squares of that side. `grey` changes only those with three channels.
    /// Vectors stay as they are.
    pub fn new(input: EnvSpec, grey: bool, side: Option<usize>) -> Self {
        let FrameShape { channels, height, width } = input.obs_shape;
        let side = side.filter(|_| input.shows_pictures());
        let obs_shape = FrameShape {
            channels: if grey && channels == LUMA.len() { 1 } else { channels },
            height: side.unwrap_or(height),
            width: side.unwrap_or(width),
        };
        Self { input, output: EnvSpec { obs_shape, ..input } }
    }

    /// The spaces before it.
    pub fn input(&self) -> EnvSpec {
        self.input
    }

    /// The spaces after it.
    pub fn output(&self) -> EnvSpec {
        self.output
    }

    /// Where a box of a transformed picture lies in the environment's own.
    pub fn box_in_input(&self, bbox: RotatedBox) -> RotatedBox {
        let [from, to] = [self.input.obs_shape, self.output.obs_shape];
        let scale = |[x, y]: [f32; 2]| {
            [x * from.width as f32 / to.width as f32, y * from.height as f32 / to.height as f32]
        };
        RotatedBox { centre: scale(bbox.centre), size: scale(bbox.size), ..bbox }
    }

    /// Transforms one observation.
    pub fn apply(&self, observation: Vec<u8>) -> Vec<u8> {
        if self.input == self.output {
            return observation;
        }
        let [from, to] = [self.input.obs_shape, self.output.obs_shape];
        let area = from.height * from.width;
        let mut values = Vec::new();
        self.input.decode(&observation, &mut values);
        if to.channels < from.channels {
            let luma = |pixel: usize| (0..LUMA.len()).map(|c| LUMA[c] * values[c * area + pixel]).sum();
            values = (0..area).map(luma).collect();
        }
        let resized = values.chunks(area).flat_map(|plane| resize(plane, from, to));
        match self.output.obs_dtype {
            ObsDtype::U8 => resized.map(|value| (255.0 * value + 0.5) as u8).collect(),
            ObsDtype::F32 => resized.flat_map(f32::to_le_bytes).collect(),
        }
    }
}

/// Each new pixel is the mean of those that it covers, so a small object fades and never vanishes.
fn resize(plane: &[f32], from: FrameShape, to: FrameShape) -> Vec<f32> {
    let pixels: Vec<F32> = plane.iter().map(|&value| F32::new(value)).collect();
    let source = TypedImageRef::new(from.width as u32, from.height as u32, &pixels).expect("it is a plane");
    let mut target = TypedImage::<F32>::new(to.width as u32, to.height as u32);
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Box));
    Resizer::new().resize_typed(&source, &mut target, &options).expect("nothing is cropped");
    target.pixels().iter().map(|pixel| pixel.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::ActionSpace;

    fn spec(channels: usize, obs_dtype: ObsDtype) -> EnvSpec {
        EnvSpec::new(FrameShape { channels, height: 2, width: 4 }, obs_dtype, ActionSpace::Discrete(2))
    }

    #[test]
    fn grey_weighs_the_colours_and_a_resize_takes_means() {
        let red = [100, 200, 0, 0, 100, 100, 0, 0];
        let green = [0, 0, 0, 0, 0, 0, 200, 0];
        let picture = [red, green, [0; 8]].concat();
        let colour = spec(3, ObsDtype::U8);
        assert_eq!(
            ObsTransform::new(colour, true, None).apply(picture.clone()),
            [30, 60, 0, 0, 30, 30, 117, 0]
        );
        let halved = ObsTransform::new(colour, false, Some(2)).apply(picture.clone());
        assert_eq!(halved, [150, 0, 100, 0, 0, 0, 0, 100, 0, 0, 0, 0]);
        assert_eq!(ObsTransform::new(colour, false, None).apply(picture.clone()), picture);
    }

    #[test]
    fn floats_keep_their_range() {
        let picture = [-8.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 32.0].map(f32::to_le_bytes).concat();
        let mean = ObsTransform::new(spec(1, ObsDtype::F32), true, Some(1)).apply(picture);
        assert_eq!(mean, 3.0_f32.to_le_bytes());
    }
}
