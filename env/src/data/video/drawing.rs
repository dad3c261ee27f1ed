//! Draws boxes and text on a frame.

use font8x8::{BASIC_FONTS, GREEK_FONTS, HIRAGANA_FONTS, LATIN_FONTS, UnicodeFonts};
use image::Rgb;
use image::imageops::{FilterType, resize};

use super::frame::Frame;
use crate::geometry::{BBox, Point};

const GREEN: [u8; 3] = [40, 255, 80];
const BLACK: [u8; 3] = [0; 3];
const RED: [f32; 3] = [255.0, 20.0, 20.0];
/// The picture shows through the strongest tint.
const MAX_TINT: f32 = 0.55;
/// The longer side of a frame with a grid is at least this, so that the lines can be close.
const MIN_GRID_SIDE: usize = 900;
/// The side of a letter, in dots.
const GLYPH_DOTS: u32 = 8;
/// An empty box, for a letter that the font lacks.
const MISSING_GLYPH: [u8; 8] = [0x7e, 0x42, 0x42, 0x42, 0x42, 0x42, 0x7e, 0];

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
        for (Rgb(pixel), heat) in self.0.pixels_mut().zip(heat) {
            for (value, red) in pixel.iter_mut().zip(RED) {
                *value = (f32::from(*value) + MAX_TINT * heat * (red - f32::from(*value))).round() as u8;
            }
        }
    }

    /// Draws the outline of a box, with `text` above it.
    pub fn label(&mut self, bbox: BBox, text: &str, colour: [u8; 3]) {
        let [left, top, ..] = bbox.values();
        let text_height = f64::from(GLYPH_DOTS + 1) * self.line_width();
        self.write_text(text, [left as f32, (top - text_height) as f32], colour);
        self.outline_in(bbox, colour);
    }

    /// The frame under lines at round coordinates, which count from 1. A small one is enlarged.
    pub fn with_grid(&self) -> Self {
        let [width, height] = self.size();
        let zoom = MIN_GRID_SIDE.div_ceil(width.max(height));
        let [zoomed_width, zoomed_height] = [width, height].map(|side| (side * zoom) as u32);
        let mut drawing = Self(resize(&self.0, zoomed_width, zoomed_height, FilterType::Nearest));
        let label_width = 5 * GLYPH_DOTS as usize * drawing.line_width() as usize;
        let mut round_numbers = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
        let step = round_numbers.find(|step| step * zoom >= label_width).expect("they are endless");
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

    /// Writes a line of text on black, with its top left corner as near to `corner` as the frame allows.
    ///
    /// The font has Latin, Greek and hiragana. Any other letter is an empty box.
    pub fn write_text(&mut self, text: &str, corner: Point, colour: [u8; 3]) {
        let dot = self.line_width();
        let letter = f64::from(GLYPH_DOTS) * dot;
        let size = [text.chars().count() as f64 * letter + dot, letter + dot];
        let [left, top] = [0, 1]
            .map(|axis| f64::from(corner[axis]).min(self.size()[axis] as f64 - size[axis]).max(0.0).floor());
        self.fill([left, top, size[0], size[1]], BLACK);
        for (character, place) in text.chars().zip(0..) {
            for (bits, row) in glyph(character).into_iter().zip(1..) {
                for column in (0..GLYPH_DOTS).filter(|column| bits >> column & 1 == 1) {
                    let x = left + f64::from(place * GLYPH_DOTS + column + 1) * dot;
                    self.fill([x, top + f64::from(row) * dot, dot, dot], colour);
                }
            }
        }
    }

    /// Two pixels, and one more for every 400 rows.
    fn line_width(&self) -> f64 {
        f64::from(self.0.height() / 400 + 2)
    }

    fn fill(&mut self, [left, top, width, height]: [f64; 4], colour: [u8; 3]) {
        let right = ((left + width) as u32).min(self.0.width());
        let bottom = ((top + height) as u32).min(self.0.height());
        for y in top as u32..bottom {
            for x in left as u32..right {
                self.0.put_pixel(x, y, Rgb(colour));
            }
        }
    }
}

/// A byte for each row, with the leftmost dot in its lowest bit.
fn glyph(character: char) -> [u8; 8] {
    let fonts: [&dyn UnicodeFonts; 4] = [&BASIC_FONTS, &LATIN_FONTS, &GREEK_FONTS, &HIRAGANA_FONTS];
    fonts.iter().find_map(|font| font.get(character)).unwrap_or(MISSING_GLYPH)
}
