//! Generated house numbers, which make up for a small training set (Jaderberg et al. 2014).

use image::GrayImage;
use image::imageops::{blur, unsharpen};
use rand::RngExt;

use super::lettering::Lettering;
use crate::geometry::Point;
use crate::rng::KeyedRng;

/// The grey level of the wall. A sample is standardised later, so only ratios of contrast matter.
const WALL: f32 = 110.0;
/// The grey level of the ink, above its ground.
const CONTRAST: f32 = 50.0;

/// A light number on a dark ground, framed as a real one is by its boxes and their `margin`.
pub(super) fn photograph(digits: &[usize], margin: f32, rng: &mut KeyedRng) -> GrayImage {
    let lettering = Lettering::random(digits, rng);
    // Half of SVHN's digits are less than 30 pixels high, and many are blurred beyond that.
    let pixel = 1.0 / rng.random_range(12.0..26.0);
    let [[left, width], [top, height]] = lettering.extent().map(|[start, end]| {
        // People draw their boxes loosely.
        let [before, after] = [(); 2].map(|()| 0.35 * rng.random::<f32>().powi(3) - 0.01);
        let length = end - start + before + after;
        [start - before - margin * length, (1.0 + 2.0 * margin) * length]
    });
    let size = [width, height].map(|side| (side / pixel).round().max(1.0) as usize);
    let origin = [left + pixel / 2.0, top + pixel / 2.0];
    let ink = lettering.coverage(origin, pixel, size);
    let shadow_origin = origin.map(|at| at + rng.random_range(-0.12..0.12));
    let shadow = lettering.coverage(shadow_origin, pixel, size);
    let shadow_level = if rng.random_bool(0.35) { rng.random_range(-1.3..0.5) } else { 0.0 };

    let wall = Edge::several(1.0, rng);
    let plaque = rng.random_bool(0.55).then(|| Plaque::random(rng));
    let light = Edge::several(0.6, rng);
    let fading = [(); 2].map(|()| rng.random_range(-0.3..0.3));
    let noise = 0.5 * rng.random::<f32>().powi(2);
    let image = GrayImage::from_fn(size[0] as u32, size[1] as u32, |column, row| {
        let point = [origin[0] + column as f32 * pixel, origin[1] + row as f32 * pixel];
        let sum = |edges: &[Edge]| edges.iter().map(|edge| edge.level(point)).sum::<f32>();
        let on_plaque = plaque.as_ref().and_then(|plaque| plaque.level(lettering.clearance(point)));
        let wall_level = || plaque.as_ref().map_or(0.3 * sum(&wall), |plaque| plaque.wall + sum(&wall));
        let at = row as usize * size[0] + column as usize;
        let ground = on_plaque.unwrap_or_else(wall_level) + shadow_level * shadow[at];
        let ink_level = 1.0 + fading[0] * point[0] + fading[1] * point[1];
        let level =
            ground + ink[at] * (ink_level - ground) + sum(&light) + noise * rng.random_range(-1.0..1.0);
        [(WALL + CONTRAST * level) as u8].into()
    });
    let radius = (0.025 + 0.115 * rng.random::<f32>().powi(2)) / pixel;
    let blurred = blur(&image, radius);
    // Cameras sharpen, which leaves a halo around each stroke.
    if rng.random() { unsharpen(&blurred, 2.0 * radius, 0) } else { blurred }
}

/// A straight change of brightness, or a stripe: a joint, a board, or the edge of a shadow.
struct Edge {
    normal: Point,
    offset: f32,
    softness: f32,
    width: f32,
    step: f32,
}

impl Edge {
    fn several(largest_step: f32, rng: &mut KeyedRng) -> Vec<Self> {
        let count = rng.random_range(0..4);
        let random = |_| {
            let tilt = 0.8 * rng.random_range(-1.0_f32..1.0).powi(3);
            Self {
                normal: if rng.random() { [1.0, tilt] } else { [tilt, 1.0] },
                offset: rng.random_range(-1.0..1.0),
                softness: 0.03 + rng.random::<f32>().powi(2),
                width: if rng.random() { rng.random_range(0.04..0.3) } else { f32::MAX },
                step: rng.random_range(-largest_step..largest_step),
            }
        };
        (0..count).map(random).collect()
    }

    fn level(&self, [x, y]: Point) -> f32 {
        let distance = self.normal[0] * x + self.normal[1] * y - self.offset;
        let ramp = |distance: f32| (distance / self.softness).clamp(0.0, 1.0);
        self.step * (ramp(distance) - ramp(distance - self.width))
    }
}

/// A plate behind the number, perhaps with a rim.
struct Plaque {
    padding: Point,
    corner_radius: f32,
    rim_width: f32,
    rim: f32,
    /// The level of the wall around it.
    wall: f32,
}

impl Plaque {
    fn random(rng: &mut KeyedRng) -> Self {
        Self {
            padding: [rng.random_range(0.06..0.45), rng.random_range(0.06..0.35)],
            corner_radius: 0.5 * rng.random::<f32>().powi(3),
            rim_width: f32::from(rng.random::<bool>()) * rng.random_range(0.04..0.15),
            rim: rng.random_range(0.3..1.1),
            wall: rng.random_range(-0.8..1.6),
        }
    }

    /// `None` off the plaque.
    fn level(&self, clearance: Point) -> Option<f32> {
        let [x, y] = [0, 1].map(|axis| (clearance[axis] - self.padding[axis] + self.corner_radius).max(0.0));
        let outside = (x * x + y * y).sqrt() - self.corner_radius;
        (outside <= self.rim_width).then_some(if outside <= 0.0 { 0.0 } else { self.rim })
    }
}
