//! The square of a frame in which an object is looked for.

use foveate_env::data::video::Frame;
use foveate_env::geometry::{Point, RotatedBox};

#[derive(Clone, Copy)]
pub(crate) struct SearchRegion {
    origin: Point,
    /// Its pixels for each of the frame's.
    scale: f32,
    side: usize,
}

impl SearchRegion {
    /// `side` pixels around `bbox`, of which the box spans `span`. So its cost depends on no size in the frame.
    pub(crate) fn around(bbox: RotatedBox, span: f32, side: usize) -> Self {
        let scale = span / bbox.mean_side();
        Self { origin: bbox.centre.map(|at| at - side as f32 / 2.0 / scale), scale, side }
    }

    pub(crate) fn crop(self, frame: &Frame) -> Frame {
        frame.padded_crop(self.origin, self.scale, self.side)
    }

    pub(crate) fn edges_in_region(self, bbox: RotatedBox) -> [f32; 4] {
        edges(self.box_in_region(bbox))
    }

    pub(super) fn box_in_region(self, bbox: RotatedBox) -> RotatedBox {
        bbox.transformed(self.origin, self.scale)
    }

    pub(crate) fn point_in_frame(self, point: Point) -> Point {
        [0, 1].map(|axis| self.origin[axis] + point[axis] / self.scale)
    }

    /// It is at least a pixel of the region wide and high.
    pub(crate) fn box_in_frame(self, edges: [f32; 4]) -> RotatedBox {
        let RotatedBox { centre, size, angle } = box_of(edges);
        RotatedBox { centre: self.point_in_frame(centre), size: size.map(|side| side / self.scale), angle }
    }

    pub(super) fn side(self) -> usize {
        self.side
    }

    /// How far a point of the frame lies inside it, in the frame's pixels. It is negative outside.
    pub(crate) fn margin(self, point: Point) -> f32 {
        let half = self.side as f32 / self.scale / 2.0;
        let [x, y] = [0, 1].map(|axis| (point[axis] - self.origin[axis] - half).abs());
        half - x.max(y)
    }
}

/// The upright box with this left, top, right and bottom. It is at least a pixel wide and high.
pub(super) fn box_of([left, top, right, bottom]: [f32; 4]) -> RotatedBox {
    let size = [right - left, bottom - top].map(|side| side.max(1.0));
    RotatedBox { centre: [(left + right) / 2.0, (top + bottom) / 2.0], size, angle: 0.0 }
}

/// The left, top, right and bottom of an upright box.
pub(crate) fn edges(RotatedBox { centre: [x, y], size: [width, height], .. }: RotatedBox) -> [f32; 4] {
    [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
}

/// A point of the R2 low-discrepancy sequence, which covers the unit square evenly from its first few on.
pub(crate) fn spread_point(index: usize) -> Point {
    [0.754_877_666, 0.569_840_291].map(|step: f64| (index as f64 * step).fract() as f32)
}
