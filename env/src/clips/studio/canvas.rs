//! A picture while it is drawn, which knows how much of the target still shows.

use image::Rgb;

use crate::clips::scan::for_each_pixel;
use crate::data::video::Frame;
use crate::geometry::{BBox, Point, RotatedBox};

/// What a layer has at one pixel.
pub(in crate::clips) struct Fragment {
    /// From 0 to 255.
    pub(in crate::clips) colour: [f32; 3],
    pub(in crate::clips) alpha: f32,
    /// The share of that colour which is the target's.
    pub(in crate::clips) target: f32,
}

impl Fragment {
    pub(in crate::clips) fn opaque(colour: [f32; 3]) -> Self {
        Self { colour, alpha: 1.0, target: 0.0 }
    }
}

pub(in crate::clips) struct Canvas {
    pub(in crate::clips) frame: Frame,
    /// The target's share of each pixel.
    mask: Vec<f32>,
}

impl Canvas {
    /// A `frame` without the target.
    pub(in crate::clips) fn new(frame: Frame) -> Self {
        Self { mask: vec![0.0; frame.size().iter().product()], frame }
    }

    /// Blends in what `shader` gives at each point in box coordinates, up to `±extent`.
    #[inline(always)]
    pub(in crate::clips) fn draw(
        &mut self,
        region: RotatedBox,
        extent: [f32; 2],
        shader: impl Fn(Point) -> Option<Fragment>,
    ) {
        let size = self.frame.size();
        for_each_pixel(region, extent, size, |[x, y], in_box| {
            let Some(Fragment { colour, alpha, target }) = shader(in_box) else { return };
            let Rgb(pixel) = &mut self.frame.0[(x as u32, y as u32)];
            *pixel = [0, 1, 2].map(|c| (f32::from(pixel[c]) * (1.0 - alpha) + colour[c] * alpha + 0.5) as u8);
            let share = &mut self.mask[y * size[0] + x];
            *share += alpha * (target - *share);
        });
    }

    /// Takes all of an upright box for the target.
    pub(in crate::clips) fn mark(&mut self, bbox: RotatedBox) {
        let size = self.frame.size();
        for_each_pixel(bbox, [1.0; 2], size, |[x, y], _| self.mask[y * size[0] + x] = 1.0);
    }

    /// The pixels of the target that show.
    pub(in crate::clips) fn target_area(&self) -> f32 {
        self.mask.iter().sum()
    }

    /// The box around them.
    pub(in crate::clips) fn target_box(&self) -> Option<RotatedBox> {
        let width = self.frame.size()[0];
        let pixels = (0..self.mask.len()).filter(|&pixel| self.mask[pixel] > 0.5);
        let corners = pixels.flat_map(|pixel| [0, 1].map(|far| [pixel % width + far, pixel / width + far]));
        BBox::around(&Vec::from_iter(corners.map(|corner| corner.map(|at| at as f64)))).map(RotatedBox::from)
    }
}
