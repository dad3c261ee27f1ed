//! Draws boxes and lines on a frame.

use image::Rgb;
use image::imageops::{FilterType, resize};

use super::frame::Frame;
use crate::geometry::BBox;

const GREEN: [u8; 3] = [40, 255, 80];
const BLACK: [u8; 3] = [0; 3];
const RED: [u8; 3] = [255, 20, 20];
/// The picture shows through the strongest tint.
const MAX_TINT: f32 = 0.55;
/// The longer side of a frame with a grid is at least this, so that the lines can be close.
const MIN_GRID_SIDE: usize = 900;

impl Frame {
    /// Draws the outline of a box in green.
    pub fn outline(&mut self, bbox: BBox) {
        self.outline_in(bbox, GREEN);
    }

    /// Draws the outline of a box in an RGB `colour`.
    pub fn outline_in(&mut self, bbox: BBox, colour: [u8; 3]) {
        let [left, top, width, height] = bbox.values();
        let thickness = self.line_width();
        self.fill([left, top, width, thickness], colour);
        self.fill([left, top + height - thickness, width, thickness], colour);
        self.fill([left, top, thickness, height], colour);
        self.fill([left + width - thickness, top, thickness, height], colour);
    }

    /// Tints the frame red with a soft spot on each box, whose strength goes from 0 to 1.
    pub fn tint(&mut self, spots: impl IntoIterator<Item = (BBox, f32)>) {
        let [width, height] = self.size();
        let mut heat = vec![0.0_f32; width * height];
        for (bbox, strength) in spots {
            let [columns, rows] = [0, 1].map(|axis| {
                let (centre, side) = (bbox.centre()[axis], bbox.values()[axis + 2]);
                let end = ((centre + 2.0 * side) as usize).min([width, height][axis]);
                let bell = |at: usize| (-((at as f64 + 0.5 - centre) / side).powi(2)).exp() as f32;
                Vec::from_iter(((centre - 2.0 * side) as usize..end).map(|at| (at, bell(at))))
            });
            for &(y, down) in &rows {
                for &(x, across) in &columns {
                    heat[y * width + x] = heat[y * width + x].max(strength * down * across);
                }
            }
        }
        self.tint_by(heat);
    }

    /// Tints each pixel red by the number of `boxes` that cover it, as a share of the highest.
    pub fn tint_by_cover(&mut self, boxes: impl IntoIterator<Item = BBox>) {
        let [width, height] = self.size();
        let mut counts = vec![0.0_f32; width * height];
        for bbox in boxes.into_iter().filter_map(|bbox| bbox.within(self.bounds())) {
            let [left, top, right, bottom] = bbox.edges().map(|edge| edge.round() as usize);
            for row in counts.chunks_mut(width).take(bottom).skip(top) {
                row[left..right].iter_mut().for_each(|count| *count += 1.0);
            }
        }
        let highest = counts.iter().copied().fold(1.0, f32::max);
        self.tint_by(counts.iter().map(|count| count / highest).collect());
    }

    /// Each pixel's `heat` goes from 0 to 1.
    fn tint_by(&mut self, heat: Vec<f32>) {
        let [width, _] = self.size();
        for (at, heat) in heat.into_iter().enumerate().filter(|&(_, heat)| heat > 0.0) {
            self.blend([at % width, at / width].map(|at| at as i64), RED, MAX_TINT * heat);
        }
    }

    /// Draws the outline of a box, with `text` above it.
    pub fn label(&mut self, bbox: BBox, text: &str, colour: [u8; 3]) {
        let [left, top, ..] = bbox.values();
        let [_, text_height] = self.text_size(text);
        self.outline_in(bbox, colour);
        self.write_on(colour, text, [left as f32, (top - text_height) as f32], BLACK);
    }

    /// Draws a smooth line between two points, in an RGB `colour`.
    pub fn line(&mut self, from: [f64; 2], to: [f64; 2], colour: [u8; 3]) {
        let (radius, step) = (0.4 * self.line_width(), [to[0] - from[0], to[1] - from[1]]);
        let length_squared = (step[0] * step[0] + step[1] * step[1]).max(f64::MIN_POSITIVE);
        let [columns, rows] = [0, 1].map(|axis| {
            let end = (from[axis].max(to[axis]) + radius + 1.0).min(self.size()[axis] as f64);
            (from[axis].min(to[axis]) - radius - 1.0).max(0.0) as i64..end as i64
        });
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let [across, down] = [x as f64 + 0.5 - from[0], y as f64 + 0.5 - from[1]];
            let share = ((across * step[0] + down * step[1]) / length_squared).clamp(0.0, 1.0);
            let distance = (across - share * step[0]).hypot(down - share * step[1]);
            self.blend([x, y], colour, (radius + 0.5 - distance) as f32);
        }
    }

    /// The frame under lines at round coordinates, which count from 1. A small one is enlarged.
    pub fn with_grid(&self) -> Self {
        let [width, height] = self.size();
        let zoom = MIN_GRID_SIDE.div_ceil(width.max(height));
        let [zoomed_width, zoomed_height] = [width, height].map(|side| (side * zoom) as u32);
        let mut drawing = Self(resize(&self.0, zoomed_width, zoomed_height, FilterType::Nearest));
        let label_width = 1.5 * drawing.text_size("0000")[0];
        let mut round_numbers = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
        let step = round_numbers.find(|step| (step * zoom) as f64 >= label_width).expect("they are endless");
        let line_width = drawing.line_width() - 1.0;
        // A dot at each tenth of a cell lets a small box be read.
        let tenth = step.div_ceil(10);
        let ticks = |side: usize| (tenth..=side).step_by(tenth).map(|at| ((at - 1) * zoom) as f64);
        for y in ticks(height) {
            ticks(width).for_each(|x| drawing.fill([x, y, line_width, line_width], GREEN));
        }
        for (axis, side) in self.size().into_iter().enumerate() {
            for coordinate in (step..=side).step_by(step) {
                let mut line = [0.0, 0.0, zoomed_width.into(), zoomed_height.into()];
                line[axis] = ((coordinate - 1) * zoom) as f64;
                line[axis + 2] = line_width;
                drawing.fill(line, GREEN);
                drawing.write_text(&coordinate.to_string(), [line[0] as f32, line[1] as f32], GREEN);
            }
        }
        drawing
    }

    /// Two pixels, and one more for every 400 rows.
    pub(super) fn line_width(&self) -> f64 {
        f64::from(self.0.height() / 400 + 2)
    }

    /// Gives a pixel a `share` of a colour, unless it lies outside.
    pub(super) fn blend(&mut self, [x, y]: [i64; 2], colour: [u8; 3], share: f32) {
        let Some(Rgb(pixel)) = self.0.get_pixel_mut_checked(x as u32, y as u32) else { return };
        for (value, goal) in pixel.iter_mut().zip(colour) {
            let step = share.clamp(0.0, 1.0) * (f32::from(goal) - f32::from(*value));
            *value = (f32::from(*value) + step).round() as u8;
        }
    }

    pub(super) fn fill(&mut self, [left, top, width, height]: [f64; 4], colour: [u8; 3]) {
        let right = ((left + width) as u32).min(self.0.width());
        let bottom = ((top + height) as u32).min(self.0.height());
        for y in top as u32..bottom {
            for x in left as u32..right {
                self.0.put_pixel(x, y, Rgb(colour));
            }
        }
    }
}
