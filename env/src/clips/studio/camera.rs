//! What a camera does to a scene: it blurs, shifts the tones, and has an edge.

use image::Rgb;
use rand::RngExt;

use crate::data::video::Frame;
use crate::geometry::RotatedBox;
use crate::random::Random;
use crate::rng::KeyedRng;

pub(in crate::clips) struct Camera {
    /// Its pixels for each of the search region's. A distant object has few.
    resolution: f32,
    saturation: f32,
    contrast: f32,
    black_level: f32,
}

impl Camera {
    pub(in crate::clips) fn random(rng: &mut KeyedRng) -> Self {
        let contrast: f32 = rng.random_range(0.55..1.2);
        Self {
            resolution: if rng.random_bool(0.45) { rng.random_range(-1.4_f32..0.0).exp() } else { 1.0 },
            saturation: if rng.random_bool(0.08) { 0.0 } else { rng.random_range(0.4..1.2) },
            contrast,
            black_level: rng.random::<f32>() * (1.0 - contrast) * 200.0,
        }
    }

    /// `target` stays inside the picture's edge.
    pub(in crate::clips) fn film(&self, scene: Frame, target: RotatedBox, rng: &mut KeyedRng) -> Frame {
        let mut frame = self.blurred(scene, rng);
        self.expose(&mut frame, rng.log_normal(0.15), rng.normals(0.03 * self.saturation), rng.normal(6.0));
        if rng.random_bool(0.25) {
            pad_one_side(&mut frame, target, rng);
        }
        frame
    }

    /// Gives `frame` its tones, under so many times the usual `light`, with a tint and an offset of black.
    pub(in crate::clips) fn expose(&self, frame: &mut Frame, light: f32, tints: [f32; 3], offset: f32) {
        let gains = tints.map(|tint| self.contrast * light * (1.0 + tint));
        let offset = self.black_level + offset;
        for Rgb(pixel) in frame.0.pixels_mut() {
            let grey = (f32::from(pixel[0]) + f32::from(pixel[1]) + f32::from(pixel[2])) / 3.0;
            for (value, gain) in pixel.iter_mut().zip(gains) {
                *value = ((grey + self.saturation * (f32::from(*value) - grey)) * gain + offset) as u8;
            }
        }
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
        blurred(scene, resolution)
    }
}

/// `scene` with this share of its pixels along each axis.
pub(in crate::clips) fn blurred(scene: Frame, resolution: [f32; 2]) -> Frame {
    if resolution == [1.0; 2] {
        return scene;
    }
    let size = [0, 1].map(|axis| (scene.size()[axis] as f32 * resolution[axis]).ceil() as usize);
    let small = scene.resized_crop(scene.bounds(), size);
    small.resized_crop(small.bounds(), scene.size())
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
