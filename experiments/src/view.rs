//! A part of a picture, at the size at which the network sees it.

use std::array::from_fn;

use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, mean_side};
use foveate_env::rng::KeyedRng;
use foveate_models::networks::PyramidConfig;
use rand::RngExt;

/// A view has the zoom 0 if the whole picture's mean side would span so many of its pixels.
const UNIT_SIDE: f64 = 320.0;
/// A box that comes nearer to a glimpse's edge than this share of its side may be cut off.
const MARGIN: f64 = 1.0 / 24.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    /// In the picture's pixels. It reaches past a picture that is smaller.
    pub(crate) region: BBox,
    /// Its own width and height.
    pub(crate) size: [usize; 2],
    /// Whether it swaps left and right, and top and bottom.
    flips: [bool; 2],
    picture: [f64; 2],
}

/// Any point of `frame`, in its pixels.
pub(crate) fn random_point(frame: &Frame, rng: &mut KeyedRng) -> [f64; 2] {
    frame.size().map(|side| side as f64 * rng.random::<f64>())
}

/// A part of `frame` that keeps at least this `share` of each side.
pub(crate) fn random_crop(frame: &Frame, share: f64, rng: &mut KeyedRng) -> BBox {
    let [[left, width], [top, height]] = frame.size().map(|side| {
        let kept = side as f64 * rng.random_range(share..=1.0);
        [(side as f64 - kept) * rng.random::<f64>(), kept]
    });
    BBox::new([left, top, width, height]).unwrap_or(frame.bounds())
}

impl View {
    /// All of `frame` in about `side²` pixels, at its own aspect as nearly as whole cells allow.
    pub(crate) fn whole(frame: &Frame, side: usize) -> Self {
        Self::squeezed(frame, frame.bounds(), Self::size_for(frame.size(), side))
    }

    /// The size of the [whole](Self::whole) view of a picture with this width and height.
    pub(crate) fn size_for(picture: [usize; 2], side: usize) -> [usize; 2] {
        let cell = PyramidConfig::MAX_STRIDE;
        let cells_per_pixel = side as f64 / cell as f64 / mean_side(picture);
        picture.map(|length| cell * ((length as f64 * cells_per_pixel).round() as usize).max(1))
    }

    /// A `region` within `frame`, stretched to `size`.
    pub(crate) fn squeezed(frame: &Frame, region: BBox, size: [usize; 2]) -> Self {
        Self { region, size, flips: [false; 2], picture: frame.size().map(|length| length as f64) }
    }

    /// A square with a `side` in the frame's pixels and so many of its own `pixels`, as near to `centre` as it fits.
    pub(crate) fn square(frame: &Frame, centre: [f64; 2], side: f64, pixels: usize) -> Self {
        let [left, top] = from_fn(|axis| {
            let room = frame.size()[axis] as f64 - side;
            (centre[axis] - side / 2.0).clamp(room.min(0.0), room.max(0.0))
        });
        Self::squeezed(frame, BBox::new([left, top, side, side]).expect("a side is positive"), [pixels; 2])
    }

    pub(crate) fn mirrored(self, flips: [bool; 2]) -> Self {
        Self { flips, ..self }
    }

    pub(crate) fn cut(&self, frame: &Frame) -> Frame {
        let [left, top, width, height] = self.region.values();
        let pixels = match width <= self.picture[0] && height <= self.picture[1] {
            true => frame.resized_crop(self.region, self.size),
            false => frame.padded_crop([left as f32, top as f32], self.scale() as f32, self.size[0]),
        };
        pixels.mirrored(self.flips)
    }

    pub(crate) fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// Its pixels for each of the picture's, along a side.
    pub(crate) fn scale(&self) -> f64 {
        (self.pixels() as f64 / self.region.area()).sqrt()
    }

    /// How closely it looks, in octaves.
    pub(crate) fn zoom(&self) -> f32 {
        (self.scale() * (self.picture[0] * self.picture[1]).sqrt() / UNIT_SIDE).log2() as f32
    }

    /// The left, top, right and bottom in its own pixels of a box of the picture.
    pub(crate) fn edges_of(&self, bbox: BBox) -> [f32; 4] {
        let (edges, region) = (bbox.edges(), self.region.values());
        let share = |edge: usize| (edges[edge] - region[edge % 2]) / region[edge % 2 + 2];
        self.mirror(from_fn(|edge| (share(edge) * self.size[edge % 2] as f64) as f32))
    }

    /// The part of the picture that these edges in its own pixels enclose, if there is any.
    pub(crate) fn box_of(&self, edges: [f32; 4]) -> Option<BBox> {
        let (edges, region) = (self.mirror(edges), self.region.values());
        let share = |edge: usize| f64::from(edges[edge]) / self.size[edge % 2] as f64;
        let in_picture = |edge: usize| region[edge % 2] + share(edge) * region[edge % 2 + 2];
        BBox::from_edges(from_fn(|edge| in_picture(edge).clamp(0.0, self.picture[edge % 2])))
    }

    /// The part of the picture that each cell of an encoder's map at `stride` is centred on, row by row.
    pub(crate) fn cells(self, stride: usize) -> impl Iterator<Item = Option<BBox>> {
        let [columns, rows] = self.size.map(|side| side.div_ceil(stride));
        (0..rows * columns).map(move |cell| {
            // A padded convolution centres each output on the first of the pixels that it steps over.
            let [left, top] =
                [cell % columns, cell / columns].map(|index| (index * stride) as f32 - stride as f32 / 4.0);
            self.box_of([left, top, left + stride as f32, top + stride as f32])
        })
    }

    /// Whether a box keeps clear of each of its edges that is not also the picture's.
    pub(crate) fn shows_whole(&self, bbox: BBox) -> bool {
        let (inner, outer) = (bbox.edges(), self.region.edges());
        (0..2).all(|axis| {
            let margin = MARGIN * (outer[axis + 2] - outer[axis]);
            let [start, end] = [outer[axis], outer[axis + 2]];
            (start <= 0.0 || inner[axis] > start + margin)
                && (end >= self.picture[axis] - 1e-6 || inner[axis + 2] < end - margin)
        })
    }

    fn mirror(&self, edges: [f32; 4]) -> [f32; 4] {
        let flipped = |edge: usize| self.size[edge % 2] as f32 - edges[(edge + 2) % 4];
        from_fn(|edge| if self.flips[edge % 2] { flipped(edge) } else { edges[edge] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirrored_square_stays_in_the_picture_and_maps_boxes_both_ways() {
        let frame = Frame::from_rgb8(400, 100, vec![0; 120_000]).unwrap();
        let view = View::square(&frame, [390.0, 50.0], 64.0, 32).mirrored([true, false]);
        assert_eq!(view.region.values(), [336.0, 18.0, 64.0, 64.0]);
        let bbox = BBox::new([380.0, 28.0, 20.0, 10.0]).unwrap();
        assert_eq!(view.edges_of(bbox), [0.0, 5.0, 10.0, 10.0]);
        assert_eq!(view.box_of([-7.0, 5.0, 10.0, 10.0]), Some(bbox));
        assert!(view.shows_whole(bbox) && !view.shows_whole(BBox::new([337.0, 28.0, 20.0, 10.0]).unwrap()));
        assert_eq!(View::whole(&frame, 96).size, [192, 48]);
    }
}
