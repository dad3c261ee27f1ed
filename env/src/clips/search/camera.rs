//! What a camera does to a scene: it blurs, shifts the tones, and has an edge.

use image::Rgb;
use rand::RngExt;

use super::random::Random;
use crate::data::video::Frame;
use crate::geometry::RotatedBox;
use crate::rng::KeyedRng;

pub(super) struct Camera {
    /// Its pixels for each of the search region's. A distant object has few.
    resolution: f32,
    saturation: f32,
    contrast: f32,
    black_level: f32,
}

impl Camera {
    pub(super) fn random(rng: &mut KeyedRng) -> Self {
        let contrast: f32 = rng.random_range(0.55..1.2);
        Self {
            resolution: if rng.random_bool(0.45) { rng.random_range(-1.4_f32..0.0).exp() } else { 1.0 },
            saturation: if rng.random_bool(0.08) { 0.0 } else { rng.random_range(0.4..1.2) },
            contrast,
            black_level: rng.random::<f32>() * (1.0 - contrast) * 200.0,
        }
    }

    /// `target` stays inside the picture's edge.
    pub(super) fn film(&self, scene: Frame, target: RotatedBox, rng: &mut KeyedRng) -> Frame {
        let mut frame = self.blurred(scene, rng);
        let exposure = self.contrast * rng.log_normal(0.15);
        let gains = rng.normals::<3>(0.03 * self.saturation).map(|tint| exposure * (1.0 + tint));
        let offset = self.black_level + rng.normal(6.0);
        for Rgb(pixel) in frame.0.pixels_mut() {
            let colour = pixel.map(f32::from);
            let grey = (colour[0] + colour[1] + colour[2]) / 3.0;
            *pixel =
                [0, 1, 2].map(|c| ((grey + self.saturation * (colour[c] - grey)) * gains[c] + offset) as u8);
        }
        if rng.random_bool(0.25) {
            pad_one_side(&mut frame, target, rng);
        }
        frame
    }

    fn blurred(&self, scene: Frame, rng: &mut KeyedRng) -> Frame {
        let mut resolution = [self.resolution; 2];
        if self.resolution < 1.0 {
            resolution = [self.resolution * rng.log_normal(0.2); 2];
        }
        if rng.random_bool(0.15) {
            // Motion blurs along one axis.
            resolution[rng.random_range(0..2)] = rng.random_range(0.15..0.5);
        }
        if resolution == [1.0; 2] {
            return scene;
        }
        let size = [0, 1].map(|axis| (scene.size()[axis] as f32 * resolution[axis]).ceil() as usize);
        let small = scene.resized_crop(scene.bounds(), size);
        small.resized_crop(small.bounds(), scene.size())
    }
}

fn pad_one_side(frame: &mut Frame, target: RotatedBox, rng: &mut KeyedRng) {
    let axis = rng.random_range(0..2);
    let direction = if rng.random() { 1.0 } else { -1.0 };
    let edge = target.size[axis] / 2.0 + rng.random::<f32>() * frame.size()[axis] as f32 / 3.0;
    for (x, y, pixel) in frame.0.enumerate_pixels_mut() {
        if direction * ([x, y][axis] as f32 - target.centre[axis]) > edge {
            *pixel = Frame::PADDING;
        }
    }
}
