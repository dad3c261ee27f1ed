//! What a box looks like, by measures that share none of the filters' mistakes.

use std::array::from_fn;

use foveate_env::data::video::Frame;
use foveate_env::geometry::Point;
use foveate_models::networks::CellFeatures;
use serde::{Deserialize, Serialize};

/// Colours, grey levels, and the network's features of the parts and of the whole.
pub(super) const MEASURES: usize = 4;
/// The pixels that are sampled along each side of a box.
const SAMPLES: usize = 12;
/// The histogram's bins along lightness and along each of two hues.
const BINS: usize = 5;
/// The difference of two colours that spans a bin of hue.
const HUE_STEP: f32 = 22.0;
/// The places along each side of a box at which the network's features are taken.
const PARTS: usize = 3;

/// A vector of unit length for each measure.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Appearance([Vec<f32>; MEASURES]);

/// A search region, as a track sees it.
pub(super) struct View {
    pub(super) pixels: Frame,
    pub(super) features: Features,
}

pub(super) enum Features {
    Seen(CellFeatures),
    /// The network has not seen the region, so each box keeps those of an earlier one.
    AsIn(Appearance),
}

impl View {
    /// That of the box with these edges in the region.
    pub(super) fn appearance(&self, edges: [f32; 4]) -> Appearance {
        let side = self.pixels.size()[0];
        let pixels = self.pixels.as_rgb8().as_chunks::<3>().0;
        let colour = |point: Point| {
            let [x, y] = point.map(|at| (at as usize).min(side - 1));
            pixels[y * side + x].map(f32::from)
        };
        let colours = Vec::from_iter(grid(edges, SAMPLES).map(colour));
        let greys = Vec::from_iter(colours.iter().map(|colour| colour.iter().sum::<f32>()));
        let mean = greys.iter().sum::<f32>() / greys.len() as f32;
        let [parts, whole] = match &self.features {
            Features::AsIn(Appearance([_, _, learnt @ ..])) => learnt.clone(),
            Features::Seen(cells) => {
                let masks = grid(edges, PARTS).map(|point| Vec::from_iter(cells.mask_feature_at(point)));
                let whole = masks.reduce(|sum, part| sum.iter().zip(part).map(|(a, b)| a + b).collect());
                [
                    grid(edges, PARTS).flat_map(|point| cells.key_at(point)).collect(),
                    whole.unwrap_or_default(),
                ]
            }
        };
        Appearance(
            [histogram(&colours), greys.iter().map(|grey| grey - mean).collect(), parts, whole].map(unit),
        )
    }
}

impl Appearance {
    /// For each measure, half the logarithm of the cosine distance: from about −2 for the same look, to 0 for another.
    pub(super) fn distances(&self, other: &Self) -> [f32; MEASURES] {
        from_fn(|measure| (1.02 - dot(&self.0[measure], &other.0[measure])).ln() / 2.0)
    }

    /// Takes on a `share` of `other`.
    pub(super) fn blend(&mut self, other: &Self, share: f32) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            *ours =
                unit(ours.iter().zip(theirs).map(|(ours, theirs)| ours + share * (theirs - ours)).collect());
        }
    }
}

/// An object's look at the start, in the trusted frames, and when the network last saw it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Likeness {
    first: Appearance,
    pub(super) trusted: Appearance,
    pub(super) last: Appearance,
    /// The [distances](Self::distances) that trusted frames have had.
    pub(super) usual: [[f32; MEASURES]; 3],
    trusted_frames: usize,
}

impl Likeness {
    pub(super) fn new(first: Appearance) -> Self {
        Self {
            trusted: first.clone(),
            last: first.clone(),
            first,
            usual: [[-1.0; MEASURES]; 3],
            trusted_frames: 0,
        }
    }

    pub(super) fn distances(&self, appearance: &Appearance) -> [[f32; MEASURES]; 3] {
        [&self.first, &self.trusted, &self.last].map(|own| own.distances(appearance))
    }

    pub(super) fn follow(&mut self, appearance: &Appearance, is_trusted: bool) {
        if is_trusted {
            self.trusted_frames += 1;
            let share = (1.0 / self.trusted_frames as f32).max(0.05);
            let distances = self.distances(appearance);
            for (usual, distance) in self.usual.as_flattened_mut().iter_mut().zip(distances.as_flattened()) {
                *usual += share * (distance - *usual);
            }
            self.trusted.blend(appearance, share.min(0.5));
        }
        self.last = appearance.clone();
    }
}

/// The middles of `count²` equal parts of a box's inner four fifths, row by row.
fn grid([left, top, right, bottom]: [f32; 4], count: usize) -> impl Iterator<Item = Point> {
    let share = move |index: usize| 0.1 + 0.8 * (index as f32 + 0.5) / count as f32;
    (0..count * count)
        .map(move |at| [left + share(at % count) * (right - left), top + share(at / count) * (bottom - top)])
}

/// The roots of the soft counts in the upper and the lower half, so that a dot product is Bhattacharyya's coefficient.
fn histogram(colours: &[[f32; 3]]) -> Vec<f32> {
    let mut counts = vec![0.0; 2 * BINS.pow(3)];
    let middle = (BINS / 2) as f32;
    for (index, &[red, green, blue]) in colours.iter().enumerate() {
        // The sides of a box are mostly ground.
        let weight = 1.0 - (2.0 * ((index % SAMPLES) as f32 + 0.5) / SAMPLES as f32 - 1.0).powi(2);
        let lightness = ((red + green + blue) / 765.0).sqrt() * (BINS - 1) as f32;
        let hues = [red - green, blue - (red + green) / 2.0].map(|hue| middle + hue / HUE_STEP);
        let at = [lightness, hues[0], hues[1]].map(|at| at.clamp(0.0, BINS as f32 - 1.001));
        for corner in 0..8 {
            let (mut bin, mut share) = (2 * index / colours.len(), weight);
            for (axis, at) in at.into_iter().enumerate() {
                let (lower, is_upper) = (at as usize, corner >> axis & 1);
                bin = bin * BINS + lower + is_upper;
                share *= 1.0 - (at - (lower + is_upper) as f32).abs();
            }
            counts[bin] += share;
        }
    }
    counts.into_iter().map(f32::sqrt).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(vector: Vec<f32>) -> Vec<f32> {
    let scale = (dot(&vector, &vector) + 1e-6).sqrt().recip();
    vector.into_iter().map(|value| value * scale).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn histograms_tell_colours_and_which_half_has_them() {
        let halves = |upper, lower| unit(histogram(&[[upper; 72], [lower; 72]].concat()));
        let [red, blue] = [[200.0, 20.0, 20.0], [20.0, 20.0, 200.0]];
        let similarities =
            [(red, blue), (red, red), (blue, red)].map(|(a, b)| dot(&halves(red, blue), &halves(a, b)));
        assert_eq!(similarities.map(|cosine| (100.0 * cosine).round()), [100.0, 50.0, 0.0]);
    }
}
