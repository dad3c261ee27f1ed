//! Writes text on a frame, in DejaVu Sans.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont, point};

use super::frame::Frame;
use crate::geometry::Point;

const BLACK: [u8; 3] = [0; 3];
/// The height of a line, in widths of a box's outline.
const LINE_HEIGHT: f64 = 6.0;

static FONT: LazyLock<FontRef> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::bold()).expect("it is a TrueType font"));

impl Frame {
    /// Writes a line of text on black, with its top left corner as near to `corner` as the frame allows.
    ///
    /// The font has Latin, Greek and Cyrillic. A letter that it lacks is an empty box.
    pub fn write_text(&mut self, text: &str, corner: Point, colour: [u8; 3]) {
        self.write_on(BLACK, text, corner, colour);
    }

    pub(super) fn write_on(&mut self, ground: [u8; 3], text: &str, corner: Point, colour: [u8; 3]) {
        let (font, size) = (self.font(), self.text_size(text));
        let [left, top] = [0, 1]
            .map(|axis| f64::from(corner[axis]).min(self.size()[axis] as f64 - size[axis]).max(0.0).floor());
        self.fill([left, top, size[0], size[1]], ground);
        let mut pen = point((left + self.line_width()) as f32, (top as f32 + font.ascent()).round());
        for character in text.chars() {
            let mut glyph = font.scaled_glyph(character);
            glyph.position = pen;
            pen.x += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let origin = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                self.blend([origin.x as i64 + i64::from(x), origin.y as i64 + i64::from(y)], colour, cover);
            });
        }
    }

    /// The width and the height of what [`write_text`](Self::write_text) covers.
    pub(super) fn text_size(&self, text: &str) -> [f64; 2] {
        let font = self.font();
        let width: f32 = text.chars().map(|character| font.h_advance(font.glyph_id(character))).sum();
        [f64::from(width).ceil() + 2.0 * self.line_width(), font.height().ceil().into()]
    }

    fn font(&self) -> PxScaleFont<&'static FontRef<'static>> {
        FONT.as_scaled((LINE_HEIGHT * self.line_width()) as f32)
    }
}
