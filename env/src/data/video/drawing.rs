//! Draws boxes and text on a frame.

use font8x8::{BASIC_FONTS, GREEK_FONTS, HIRAGANA_FONTS, LATIN_FONTS, UnicodeFonts};
use image::Rgb;

use super::frame::Frame;
use crate::geometry::{BBox, Point};

const GREEN: [u8; 3] = [40, 255, 80];
const BLACK: [u8; 3] = [0; 3];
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
