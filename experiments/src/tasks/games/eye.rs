//! The retinas that a player can have, and what each covers of a picture.

use foveate_env::geometry::{BBox, FrameShape, RotatedBox};
use foveate_models::sensor::{Pooling, Retina, SceneRetina};

/// The side of the panels in which a scene retina's glimpse is drawn.
const PANEL_SIDE: usize = 72;

#[derive(Clone, Copy)]
pub(crate) enum Eye {
    /// Nested squares, which a network reads as they are.
    Squares {
        retina: Retina,
        spatiotopic: bool,
    },
    Scene(SceneRetina),
}

/// Where a player looks in one step.
#[derive(Clone, Copy)]
pub(crate) struct Glimpse {
    pub(crate) eye: Eye,
    pub(crate) gaze: [f32; 2],
}

impl Glimpse {
    /// The parts of a picture that it takes in, the sharpest first.
    pub(crate) fn boxes(self, shape: FrameShape) -> Vec<RotatedBox> {
        match self.eye {
            Eye::Squares { retina, spatiotopic } => {
                let square = |(scale, corner): (usize, [usize; 2])| {
                    let side = retina.patch << scale;
                    let centre = match spatiotopic {
                        true => corner.map(|at| (at + side / 2) as f32),
                        false => shape.to_pixels(self.gaze).map(|at| (at + 0.5).floor()),
                    };
                    RotatedBox::square(centre.map(|at| at + (side % 2) as f32 / 2.0), side as f32)
                };
                retina
                    .aligned_corners(shape.dimensions(), self.gaze)
                    .into_iter()
                    .enumerate()
                    .map(square)
                    .collect()
            }
            Eye::Scene(retina) => {
                let [columns, rows] = retina.fovea_at(self.gaze);
                let edges =
                    [[columns.start, rows.start, columns.end, rows.end], [0, 0, shape.width, shape.height]];
                edges
                    .iter()
                    .filter_map(|edges| BBox::from_edges(edges.map(|at| at as f64)))
                    .map(Into::into)
                    .collect()
            }
        }
    }

    /// What each of its boxes shows of `pixels`, and a retina with squares of their number and size.
    pub(super) fn panels(self, shape: FrameShape, pixels: &[f32]) -> (Retina, Vec<f32>) {
        match self.eye {
            Eye::Squares { retina, .. } => {
                let panel = |(scale, bbox): (usize, RotatedBox)| {
                    let gaze = shape.to_gaze(bbox.centre.map(f32::floor));
                    let mut patches =
                        Retina { scales: scale + 1, ..retina }.view(pixels, shape.dimensions(), gaze);
                    patches.split_off(scale * patches.len() / (scale + 1))
                };
                (retina, self.boxes(shape).into_iter().enumerate().flat_map(panel).collect())
            }
            Eye::Scene(retina) => {
                // The drawn picture may have fewer channels than the observation.
                let retina = SceneRetina { shape: shape.dimensions(), ..retina };
                let ([columns, rows], [across, down]) = (retina.fovea_at(self.gaze), retina.blocks());
                let lines = pixels.chunks(shape.height * shape.width).flat_map(|plane| {
                    plane
                        .chunks(shape.width)
                        .take(rows.end)
                        .skip(rows.start)
                        .flat_map(|row| &row[columns.clone()])
                });
                let mut panels = stretched(&Vec::from_iter(lines.copied()), retina.fovea);
                panels.extend(stretched(&retina.periphery(pixels), [across, down]));
                (Retina { patch: PANEL_SIDE, scales: 2, pooling: Pooling::Mean }, panels)
            }
        }
    }
}

/// Planes of `[width, height]` as panels.
fn stretched(planes: &[f32], [width, height]: [usize; 2]) -> Vec<f32> {
    let source =
        |at: usize| at / PANEL_SIDE * height / PANEL_SIDE * width + at % PANEL_SIDE * width / PANEL_SIDE;
    planes
        .chunks(width * height)
        .flat_map(|plane| (0..PANEL_SIDE.pow(2)).map(|at| plane[source(at)]))
        .collect()
}
