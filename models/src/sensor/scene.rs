//! A retina that fills a memory of the scene, in the picture's own coordinates.
//!
//! Its periphery gives the mean of each block of the whole picture, and its fovea the pixels of one square.
//! What the fovea has seen stays in the memory until the periphery notices a change there.

use std::ops::Range;

/// A glimpse has at most one in so many of the picture's pixels, and at most so many for each channel.
const ONE_IN: usize = 4;
const MAX_PIXELS: usize = 1024;
/// The most of a glimpse that the periphery takes.
const PERIPHERY_SHARE: f32 = 0.45;
/// A block whose mean changes by more is forgotten.
const MIN_CHANGE: f32 = 0.02;
/// The shares of a change, and of a place's freshness, that are left after a step.
const TRAIL: f32 = 0.6;
const FRESHNESS: f32 = 0.8;

/// The sizes of the retina, for pictures of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SceneRetina {
    /// `[C, H, W]` of a picture.
    pub shape: [usize; 3],
    /// The side of the periphery's blocks.
    pub block: usize,
    /// The fovea's width and height.
    pub fovea: [usize; 2],
}

impl SceneRetina {
    /// The sizes that are not given follow from the picture's. Saved runs rely on that rule, so it must stay as it is.
    pub fn new(shape @ [_, height, width]: [usize; 3], block: Option<usize>, fovea: Option<usize>) -> Self {
        let budget = (height * width / ONE_IN).min(MAX_PIXELS);
        let blocks = |block: usize| height.div_ceil(block) * width.div_ceil(block);
        let is_coarse = |&block: &usize| blocks(block) <= ((PERIPHERY_SHARE * budget as f32) as usize).max(1);
        let block = block.or((1..).find(is_coarse)).expect("one block can hold the picture");
        let side = fovea.unwrap_or(budget.saturating_sub(blocks(block)).isqrt().max(1));
        Self { shape, block, fovea: [side.min(width), side.min(height)] }
    }

    /// The values of one glimpse.
    pub fn outputs(&self) -> usize {
        let [columns, rows] = self.blocks();
        self.shape[0] * (columns * rows + self.fovea[0] * self.fovea[1])
    }

    /// The planes that begin a memory: the scene, its fading changes, and how freshly the fovea has seen each pixel.
    pub fn planes(&self) -> [usize; 3] {
        let [channels, height, width] = self.shape;
        [2 * channels + 1, height, width]
    }

    /// The values of a memory. After its [planes](Self::planes) comes the last periphery.
    pub fn memory_size(&self) -> usize {
        self.planes().iter().product::<usize>() + self.shape[0] * self.blocks().iter().product::<usize>()
    }

    /// The places that the fovea can go to, row by row. Neighbours overlap by at least half.
    pub fn places(&self) -> usize {
        self.grid().iter().product()
    }

    /// The gaze at a place. It is ±1 where the fovea touches the picture's edge.
    pub fn gaze_at(&self, place: usize) -> [f32; 2] {
        let [columns, rows] = self.grid();
        [(place % columns, columns), (place / columns, rows)]
            .map(|(index, count)| (2 * index) as f32 / (count - 1).max(1) as f32 - 1.0)
    }

    /// The fovea's columns and rows.
    pub fn fovea_at(&self, gaze: [f32; 2]) -> [Range<usize>; 2] {
        [0, 1].map(|axis| {
            let start = ((gaze[axis] + 1.0) / 2.0 * self.slack(axis) as f32).round() as usize;
            start..start + self.fovea[axis]
        })
    }

    /// The periphery's columns and rows.
    pub fn blocks(&self) -> [usize; 2] {
        [self.shape[2], self.shape[1]].map(|side| side.div_ceil(self.block))
    }

    /// The mean of each block of a `picture`: `[C, rows, columns]`.
    pub fn periphery(&self, picture: &[f32]) -> Vec<f32> {
        let [_, height, width] = self.shape;
        let mut means = Vec::new();
        for band in picture.chunks(height * width).flat_map(|plane| plane.chunks(self.block * width)) {
            let mut sums = vec![0.0; width];
            band.chunks(width)
                .for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value));
            let mean = |sums: &[f32]| sums.iter().sum::<f32>() / (sums.len() * band.len() / width) as f32;
            means.extend(sums.chunks(self.block).map(mean));
        }
        means
    }

    /// Takes a glimpse of `picture` into `memory`, which is empty at the start of an episode.
    ///
    /// Returns the surprise: the summed error of what the memory held under the fovea.
    pub fn look(&self, picture: &[f32], gaze: [f32; 2], memory: &mut Vec<f32>) -> f32 {
        let [_, height, width] = self.shape;
        let (is_first, area) = (memory.is_empty(), height * width);
        memory.resize(self.memory_size(), 0.0);
        let (scene, rest) = memory.split_at_mut(picture.len());
        let (changes, rest) = rest.split_at_mut(picture.len());
        let (freshness, last_periphery) = rest.split_at_mut(area);
        changes.iter_mut().zip(&*scene).for_each(|(change, old)| *change = TRAIL * *change - old);
        freshness.iter_mut().for_each(|freshness| *freshness *= FRESHNESS);

        let periphery = self.periphery(picture);
        self.forget_changed(&periphery, last_periphery, scene, freshness);
        last_periphery.copy_from_slice(&periphery);

        let ([columns, rows], mut surprise) = (self.fovea_at(gaze), 0.0);
        for pixel in rows.flat_map(|y| columns.clone().map(move |x| y * width + x)) {
            freshness[pixel] = 1.0;
            for at in (pixel..picture.len()).step_by(area) {
                surprise += (picture[at] - std::mem::replace(&mut scene[at], picture[at])).abs();
            }
        }
        changes
            .iter_mut()
            .zip(&*scene)
            .for_each(|(change, new)| *change = if is_first { 0.0 } else { *change + new });
        surprise
    }

    /// A block that has changed becomes its mean. One that has only drifted keeps its details.
    fn forget_changed(&self, periphery: &[f32], last: &[f32], scene: &mut [f32], freshness: &mut [f32]) {
        let ([channels, height, width], [columns, rows]) = (self.shape, self.blocks());
        for block in 0..columns * rows {
            let cell = |channel: usize| channel * columns * rows + block;
            let drift = |channel: usize| periphery[cell(channel)] - last[cell(channel)];
            let largest = (0..channels).map(drift).fold(0.0, |largest, drift| drift.abs().max(largest));
            if largest == 0.0 {
                continue;
            }
            let [left, top] = [block % columns, block / columns].map(|index| index * self.block);
            for y in top..height.min(top + self.block) {
                let pixels = y * width + left..y * width + width.min(left + self.block);
                for (channel, plane) in scene.chunks_mut(height * width).enumerate() {
                    match largest > MIN_CHANGE {
                        true => plane[pixels.clone()].fill(periphery[cell(channel)]),
                        false => plane[pixels.clone()].iter_mut().for_each(|value| *value += drift(channel)),
                    }
                }
                if largest > MIN_CHANGE {
                    freshness[pixels].fill(0.0);
                }
            }
        }
    }

    /// The pixels by which the fovea can move along x or y.
    fn slack(&self, axis: usize) -> usize {
        self.shape[2 - axis] - self.fovea[axis]
    }

    fn grid(&self) -> [usize; 2] {
        [0, 1].map(|axis| (2 * self.slack(axis)).div_ceil(self.fovea[axis]) + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glimpse_keeps_to_its_share_and_the_places_cover_the_picture() {
        for (height, width) in (4..100).flat_map(|height| [(height, height), (height, 2 * height + 1)]) {
            let retina = SceneRetina::new([2, height, width], None, None);
            assert!(retina.outputs() <= 2 * (height * width / 4).min(1024), "{retina:?}");
            let mut seen = vec![false; height * width];
            for [columns, rows] in (0..retina.places()).map(|place| retina.fovea_at(retina.gaze_at(place))) {
                rows.for_each(|y| seen[y * width..][columns.clone()].fill(true));
            }
            assert!(!seen.contains(&false), "{retina:?}");
        }
        let sizes = [10, 24, 48, 84].map(|side| SceneRetina::new([1, side, side], None, None));
        assert_eq!(sizes.map(|retina| [retina.block, retina.fovea[0]]), [[4, 4], [3, 8], [3, 17], [4, 24]]);
    }

    #[test]
    fn details_stay_until_their_block_changes() {
        let (retina, mut memory) = (SceneRetina::new([1, 1, 4], Some(2), Some(2)), Vec::new());
        let mut look = |picture: [f32; 4], gaze: f32, surprise: f32, planes: [[f32; 4]; 3]| {
            assert_eq!(retina.look(&picture, [gaze, 0.0], &mut memory), surprise);
            let is_close = memory.iter().zip(planes.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-6);
            assert!(is_close, "{memory:?}");
        };
        look([1.0, 0.0, 0.0, 1.0], -1.0, 1.0, [[1.0, 0.0, 0.5, 0.5], [0.0; 4], [1.0, 1.0, 0.0, 0.0]]);
        // The left block keeps its mean, so its swap goes unnoticed.
        look(
            [0.0, 1.0, 0.0, 1.0],
            1.0,
            1.0,
            [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, -0.5, 0.5], [0.8, 0.8, 1.0, 1.0]],
        );
        look(
            [0.0, 0.5, 0.0, 1.0],
            1.0,
            0.0,
            [[0.25, 0.25, 0.0, 1.0], [-0.75, 0.25, -0.3, 0.3], [0.0, 0.0, 1.0, 1.0]],
        );
    }
}
