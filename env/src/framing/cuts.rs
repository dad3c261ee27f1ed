//! Finds where one shot of a video ends and the next begins.

use crate::data::video::{Frame, Glance};

/// A cut changes the picture by at least this share of its contrast, whatever shift is allowed for.
const MIN_CHANGE: f32 = 0.5;
/// It changes it so many times as much as the frames on both sides do. A flash or a quick pan does not.
const MIN_RATIO: f32 = 2.0;

/// It takes the frames in their order.
#[derive(Default)]
pub struct CutFinder {
    last: Option<Glance>,
    /// How much each frame differs from the one before it.
    changes: Vec<f32>,
}

impl CutFinder {
    /// Takes the next frame.
    pub fn push(&mut self, frame: &Frame) {
        let glance = Glance::of(frame);
        self.changes
            .push(self.last.as_ref().map_or(0.0, |last| glance.motion_since(last, [0.0; 2]).residual));
        self.last = Some(glance);
    }

    /// The index of each frame that begins a shot, but for the first.
    pub fn cuts(&self) -> Vec<usize> {
        let change = |index: usize| self.changes.get(index).copied().unwrap_or_default();
        let is_cut = |&index: &usize| {
            change(index) > MIN_CHANGE.max(MIN_RATIO * change(index - 1).max(change(index + 1)))
        };
        (1..self.changes.len()).filter(is_cut).collect()
    }
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;

    #[test]
    fn another_scene_is_a_cut_and_a_pan_or_a_flash_is_none() {
        let waves = |period: f32, shift: u32| {
            let grey = |x: u32, y: u32| {
                128.0 + 100.0 * ((x + shift) as f32 / period).sin() * (y as f32 / period).cos()
            };
            Frame(RgbImage::from_fn(160, 120, |x, y| Rgb([grey(x, y) as u8; 3])))
        };
        let mut finder = CutFinder::default();
        for index in 0..12 {
            finder.push(&match index {
                3 => Frame(RgbImage::from_pixel(160, 120, Rgb([255; 3]))),
                ..8 => waves(11.0, 3 * index),
                _ => waves(29.0, 0),
            });
        }
        assert_eq!(finder.cuts(), [8]);
    }
}
