//! Cuts, resizes and mirrors frames.

use std::borrow::Cow;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ImageView, ImageViewMut, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use image::{Rgb, RgbImage, imageops};

use super::frame::Frame;
use crate::geometry::{BBox, Point, mean_side};

/// Fills `target` with the part of `region` that lies in `source`.
pub(super) fn resize_region<P: PixelTrait>(
    source: &impl ImageView<Pixel = P>,
    region: BBox,
    target: &mut impl ImageViewMut<Pixel = P>,
    filter: FilterType,
) {
    let [x, y, across, down] = region.values();
    let [left, top] = [x, y].map(|start| start.max(0.0));
    // The margin keeps a rounded sum inside the frame.
    let extent = |start: f64, end: f64, side: u32| end.min(f64::from(side) - 1e-9) - start;
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).crop(
        left,
        top,
        extent(left, x + across, source.width()),
        extent(top, y + down, source.height()),
    );
    Resizer::new().resize_typed(source, target, &options).expect("the region meets the frame");
}

impl Frame {
    /// What a crop shows beyond its frame: ImageNet's mean colour, which an encoder takes for zero.
    pub(crate) const PADDING: Rgb<u8> = Rgb([124, 116, 104]);

    /// The part of `region` that lies in the frame, resized bilinearly and with antialiasing, as Pillow does.
    ///
    /// # Panics
    /// If the region misses the frame.
    pub fn resized_crop(&self, region: BBox, size: [usize; 2]) -> Self {
        self.filtered_crop(region, size, FilterType::Bilinear)
    }

    /// As [`resized_crop`](Self::resized_crop), but bicubic, which blurs less for a viewer.
    pub(super) fn sharp_crop(&self, region: BBox, size: [usize; 2]) -> Self {
        self.filtered_crop(region, size, FilterType::CatmullRom)
    }

    fn filtered_crop(&self, region: BBox, [width, height]: [usize; 2], filter: FilterType) -> Self {
        let mut output = RgbImage::new(width as u32, height as u32);
        let source = TypedImageRef::<U8x3>::from_buffer(self.0.width(), self.0.height(), &self.0);
        let target = TypedImage::from_buffer(width as u32, height as u32, &mut output);
        resize_region(&source.expect("it is RGB"), region, &mut target.expect("it is RGB"), filter);
        Self(output)
    }

    /// The frame at `scale` times its size, for a viewer. Enlarged pixels stay squares.
    pub fn scaled(&self, scale: f32) -> Self {
        let size = self.size().map(|side| ((side as f32 * scale).round() as usize).max(1));
        self.filtered_crop(self.bounds(), size, FilterType::Box)
    }

    /// The frame at its own aspect, and with no more than about `max_side²` pixels.
    pub fn shrunk(&self, max_side: f64) -> Cow<'_, Self> {
        let scale = max_side / mean_side(self.size());
        let size = self.size().map(|side| (side as f64 * scale).ceil() as usize);
        if scale < 1.0 { Cow::Owned(self.resized_crop(self.bounds(), size)) } else { Cow::Borrowed(self) }
    }

    /// A square of `side` pixels from `origin` on, at `scale` times the frame's size. What lies outside is padded.
    pub fn padded_crop(&self, origin: Point, scale: f32, side: usize) -> Self {
        let scale = f64::from(scale);
        let [(left, width), (top, height)] = [0, 1].map(|axis| {
            let in_crop = |at: usize| (at as f64 - f64::from(origin[axis])) * scale;
            let end = (in_crop(self.size()[axis]) as usize).min(side);
            let start = (in_crop(0).ceil() as usize).min(end);
            (start, end - start)
        });
        let [x, y, across, down] = [left, top, width, height].map(|pixels| pixels as f64 / scale);
        let mut crop = RgbImage::from_pixel(side as u32, side as u32, Self::PADDING);
        if let Some(inside) = BBox::new([f64::from(origin[0]) + x, f64::from(origin[1]) + y, across, down]) {
            imageops::replace(
                &mut crop,
                &self.resized_crop(inside, [width, height]).0,
                left as i64,
                top as i64,
            );
        }
        Self(crop)
    }

    /// Four pictures, each stretched to `size`, in two rows.
    pub(crate) fn mosaic(tiles: [Self; 4], size @ [width, height]: [usize; 2]) -> Self {
        let mut mosaic = RgbImage::new(2 * width as u32, 2 * height as u32);
        for (index, tile) in tiles.iter().enumerate() {
            let [left, top] = [index % 2 * width, index / 2 * height].map(|at| at as i64);
            imageops::replace(&mut mosaic, &tile.resized_crop(tile.bounds(), size).0, left, top);
        }
        Self(mosaic)
    }

    /// The colour at a point, interpolated bilinearly. The edge goes on beyond the frame.
    #[inline(always)]
    pub(crate) fn colour_at(&self, point: Point) -> [f32; 3] {
        let size = self.size();
        // A closure this large would not be inlined into an array's `map`.
        let neighbours = |axis: usize| {
            let at = (point[axis] - 0.5).clamp(0.0, (size[axis] as i32 - 1) as f32);
            let first = at as i32;
            (first as usize, (first as usize + 1).min(size[axis] - 1), at - first as f32)
        };
        let ((left, right, across), (top, bottom, down)) = (neighbours(0), neighbours(1));
        let pixels = self.0.as_raw().as_chunks::<3>().0;
        let mix = |a: [f32; 3], b: [f32; 3], share: f32| [0, 1, 2].map(|c| a[c] + share * (b[c] - a[c]));
        let pixel = |x: usize, y: usize| pixels[y * size[0] + x].map(f32::from);
        let above = mix(pixel(left, top), pixel(right, top), across);
        mix(above, mix(pixel(left, bottom), pixel(right, bottom), across), down)
    }

    /// The box of the whole frame.
    pub fn bounds(&self) -> BBox {
        let [width, height] = self.size().map(|side| side as f64);
        BBox::new([0.0, 0.0, width, height]).expect("a frame has pixels")
    }

    /// Swaps left and right, top and bottom, or both.
    pub fn mirrored(mut self, [horizontally, vertically]: [bool; 2]) -> Self {
        if horizontally {
            imageops::flip_horizontal_in_place(&mut self.0);
        }
        if vertically {
            imageops::flip_vertical_in_place(&mut self.0);
        }
        self
    }

    /// With its red, green and blue multiplied by these gains.
    pub fn exposed(mut self, gains: [f32; 3]) -> Self {
        let tables =
            gains.map(|gain| std::array::from_fn::<_, 256, _>(|level| (level as f32 * gain).round() as u8));
        for pixel in self.0.as_chunks_mut::<3>().0 {
            *pixel = [0, 1, 2].map(|colour| tables[colour][usize::from(pixel[colour])]);
        }
        self
    }

    /// `[3, H, W]`, from 0 to 1.
    pub fn to_planes(&self) -> Vec<f32> {
        let plane = |colour: usize| self.0.chunks_exact(3).map(move |pixel| f32::from(pixel[colour]) / 255.0);
        let mut planes = Vec::with_capacity(self.0.len());
        (0..3).for_each(|colour| planes.extend(plane(colour)));
        planes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(frame: &Frame) -> Vec<u8> {
        frame.to_planes().iter().map(|value| (255.0 * value).round() as u8).collect()
    }

    /// Red is 4x and green is 4y, so a pixel tells where it came from.
    fn ramp() -> Frame {
        Frame(RgbImage::from_fn(60, 40, |x, y| Rgb([4 * x as u8, 4 * y as u8, 7])))
    }

    #[test]
    fn a_crop_averages_the_pixels_around_each_of_its_own() {
        let crop = ramp().resized_crop(BBox::new([10.0, 20.0, 8.0, 4.0]).unwrap(), [2, 1]);
        // The centres are at the pixels 11.5 and 15.5 of the row 21.5.
        assert_eq!(bytes(&crop), [46, 62, 86, 86, 7, 7]);
    }

    #[test]
    fn a_padded_crop_keeps_its_scale_past_the_frames_edge() {
        let crop = ramp().padded_crop([52.0, -2.0], 0.5, 6);
        // The centre of its pixel (1, 2) is at the frame's pixel (54.5, 2.5).
        assert_eq!(crop.0[(1, 2)], Rgb([218, 10, 7]));
        assert_eq!([crop.0[(1, 0)], crop.0[(4, 2)]], [Frame::PADDING; 2]);
        assert!(ramp().padded_crop([-90.0, 50.0], 1.0, 4).0.pixels().all(|&pixel| pixel == Frame::PADDING));
    }

    #[test]
    fn a_colour_between_pixels_is_their_mix() {
        assert_eq!(ramp().colour_at([10.75, 3.0]), [41.0, 10.0, 7.0]);
        assert_eq!(ramp().colour_at([-9.0, 99.0]), [0.0, 156.0, 7.0]);
    }

    #[test]
    fn a_region_is_cut_to_the_frame_and_mirroring_reverses_an_axis() {
        let corner = ramp().resized_crop(BBox::new([58.0, -5.0, 9.0, 7.0]).unwrap(), [2, 2]);
        assert_eq!(bytes(&corner)[..8], [232, 236, 232, 236, 0, 0, 4, 4]);
        assert_eq!(bytes(&corner.clone().mirrored([true, false]))[..8], [236, 232, 236, 232, 0, 0, 4, 4]);
        assert_eq!(bytes(&corner.mirrored([false, true]))[..8], [232, 236, 232, 236, 4, 4, 0, 0]);
    }
}
