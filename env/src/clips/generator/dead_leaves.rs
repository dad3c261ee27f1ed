//! Procedural images from the dead leaves model (Matheron 1975; Lee, Mumford and Huang 2001).
//!
//! Random shapes of all sizes that occlude each other have edge statistics like those of photographs.

use std::array::from_fn;
use std::f32::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::raster::{Colour, Raster};
use crate::geometry::{FrameShape, RotatedBox};
use crate::rng::KeyedRng;

/// Leaf `n` is up to this many pixels over `√n` wide, so later leaves are smaller.
const FIRST_LEAF_SIZE: f32 = 200.0;
/// In natural images, colours differ far more in brightness than in hue.
pub(super) const MAX_CHROMA_STD: f32 = 0.15;

/// What the leaves of one image have in common.
struct Style {
    chroma_std: f32,
    rectangle_probability: f64,
    upright_probability: f64,
    max_log_stretch: f32,
}

/// A random image, as `[3, side, side]`.
pub(super) fn generate(side: usize, rng: &mut KeyedRng) -> Vec<f32> {
    let shape = FrameShape { channels: 3, height: side, width: side };
    let mut pixels = vec![0.5; shape.values()];
    let mut raster = Raster::new(&mut pixels, shape);
    // Log-uniform, from 33 to about 1,100.
    let num_leaves = rng.random_range(3.5..7.0_f32).exp() as usize;
    let style = Style {
        chroma_std: MAX_CHROMA_STD * rng.random::<f32>(),
        rectangle_probability: rng.random(),
        upright_probability: rng.random(),
        max_log_stretch: rng.random_range(0.3..2.0),
    };
    for n in 1..=num_leaves {
        draw_leaf(&mut raster, FIRST_LEAF_SIZE / (n as f32).sqrt(), &style, rng);
    }
    pixels
}

fn draw_leaf(raster: &mut Raster, max_size: f32, style: &Style, rng: &mut KeyedRng) {
    let size = max_size * rng.random_range(0.3..1.0_f32);
    let stretch = (style.max_log_stretch * rng.random_range(-1.0..1.0_f32)).exp();
    let region = RotatedBox {
        centre: from_fn(|_| rng.random_range(0.0..raster.shape.width as f32)),
        size: [size * stretch, size / stretch],
        angle: if rng.random_bool(style.upright_probability) { 0.0 } else { rng.random_range(0.0..TAU) },
    };
    let brightness = rng.random();
    let colour = random_colour(brightness, style.chroma_std, rng);
    let is_rectangle = rng.random_bool(style.rectangle_probability);
    let shading_gradient: f32 = rng.random_range(-0.2..0.2);
    let opacity = rng.random_range(0.3..1.5_f32).min(1.0);
    let shorter_radius = region.size[0].min(region.size[1]) / 2.0;
    let edge_sharpness = shorter_radius * rng.random_range(-2.0..0.5_f32).exp();

    raster.draw(region, [1.0; 2], |[x, y]| {
        let norm = if is_rectangle { x.abs().max(y.abs()) } else { (x * x + y * y).sqrt() };
        let depth = 1.0 - norm;
        (depth > 0.0).then(|| {
            let shaded = from_fn(|channel| colour[channel] + shading_gradient * x);
            let alpha = opacity * (depth * edge_sharpness).min(1.0);
            (shaded, alpha)
        })
    });
}

/// A grey with Gaussian noise on each channel.
pub(super) fn random_colour(brightness: f32, chroma_std: f32, rng: &mut KeyedRng) -> Colour {
    from_fn(|_| brightness + chroma_std * rng.sample::<f32, _>(StandardNormal))
}
