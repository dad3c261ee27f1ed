//! The pictures of the games of looking: strokes in a grid of cells. All strokes look alike once they are blurred.

use super::spaces::{ActionSpace, EnvSpec, ObsDtype};
use crate::geometry::FrameShape;

/// The cells along a side of the picture, and the pixels along a side of a cell.
pub(super) const CELLS: usize = 8;
const CELL: usize = 3;
const SIDE: usize = CELLS * CELL;

/// Each game has three actions, of which the first is to wait.
pub(super) const SPEC: EnvSpec = EnvSpec {
    obs_shape: FrameShape { channels: 1, height: SIDE, width: SIDE },
    obs_dtype: ObsDtype::U8,
    action_space: ActionSpace::Discrete(3),
};

/// Three pixels through the middle of a cell.
#[derive(Clone, Copy)]
pub(super) enum Stroke {
    Flat,
    Upright,
    Falling,
    Rising,
}

/// The observation with a stroke in each of some cells, which count row by row.
pub(super) fn draw(strokes: impl IntoIterator<Item = (usize, Stroke)>) -> Vec<u8> {
    let mut picture = vec![0; SIDE * SIDE];
    for (cell, stroke) in strokes {
        for along in 0..CELL {
            let [x, y] = match stroke {
                Stroke::Flat => [along, 1],
                Stroke::Upright => [1, along],
                Stroke::Falling => [along, along],
                Stroke::Rising => [along, CELL - 1 - along],
            };
            picture[(cell / CELLS * CELL + y) * SIDE + cell % CELLS * CELL + x] = 255;
        }
    }
    picture
}
