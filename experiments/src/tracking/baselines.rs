//! Gazes that need no training. Like the agent, they see only through the retina.

use foveate_env::stream::Stream;
use foveate_env::world::FrameShape;
use foveate_models::retina::Retina;

use super::batch::{Batch, Stage};
use crate::gaze::random_gaze;

#[derive(Clone, Copy)]
pub(super) enum Baseline {
    Random,
    /// At the centre.
    Fixed,
    /// Jumps to the brightest retina cell, and stays if all is dark.
    Reflex,
}

impl Baseline {
    pub(super) const ALL: [(&str, Self); 3] =
        [("random", Self::Random), ("fixed", Self::Fixed), ("reflex", Self::Reflex)];

    /// The gaze in every frame of every clip.
    pub(super) fn play(
        self,
        stage: &Stage,
        retina: Retina,
        batch: &Batch,
        rng: &mut Stream,
    ) -> Vec<Vec<[f32; 2]>> {
        let FrameShape { channels, height, width } = stage.shape;
        let mut paths = Vec::new();
        for (clip, &first) in batch.clips.iter().zip(&batch.first_gazes) {
            let mut gazes = vec![first];
            for t in 0..clip.path.len() - 1 {
                gazes.push(match self {
                    Self::Random => random_gaze(rng),
                    Self::Fixed => [0.0, 0.0],
                    Self::Reflex => {
                        let seen = retina.view(stage.frame(clip, t), [channels, height, width], gazes[t]);
                        brightest(&seen, retina, stage.shape, gazes[t]).unwrap_or(gazes[t])
                    }
                });
            }
            paths.push(gazes);
        }
        paths
    }
}

/// The middle of the brightest cell. Of equal cells, the finest wins.
fn brightest(seen: &[f32], retina: Retina, shape: FrameShape, gaze: [f32; 2]) -> Option<[f32; 2]> {
    let (cell, _) =
        seen.iter().enumerate().rev().filter(|&(_, &value)| value > 0.0).max_by(|a, b| a.1.total_cmp(b.1))?;
    let (patch, block) = (retina.patch, 1 << (cell / (shape.channels * retina.patch.pow(2))));
    let middle = |gaze: f32, index: usize| {
        (gaze + 0.5).floor() - (patch * block / 2) as f32 + (index as f32 + 0.5) * block as f32
    };
    let [x, y] = shape.to_pixels(gaze);
    Some(
        shape
            .to_gaze([middle(x, cell % patch), middle(y, cell / patch % patch)])
            .map(|value| value.clamp(-1.0, 1.0)),
    )
}

#[cfg(test)]
mod tests {
    use foveate_models::retina::Pooling;

    use super::*;

    #[test]
    fn the_reflex_jumps_to_the_middle_of_the_finest_lit_cell() {
        let retina = Retina { patch: 6, scales: 3, pooling: Pooling::Max };
        let shape = FrameShape { channels: 1, height: 24, width: 24 };
        for ([x, y], expected) in [([13, 10], [13.5, 10.5]), ([16, 7], [17.0, 7.0]), ([1, 21], [2.0, 22.0])] {
            let mut image = [0.0; 576];
            image[y * 24 + x] = 1.0;
            let seen = retina.view(&image, [1, 24, 24], [0.0, 0.0]);
            assert_eq!(brightest(&seen, retina, shape, [0.0, 0.0]), Some(shape.to_gaze(expected)));
        }
        assert_eq!(brightest(&[0.0; 108], retina, shape, [0.0, 0.0]), None);
    }
}
