//! What short clips and long episodes are composited with: cutouts of photographs, a canvas and a camera.

pub(super) mod camera;
pub(super) mod canvas;
pub(super) mod cutout;
