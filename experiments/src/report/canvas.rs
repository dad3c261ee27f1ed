//! A picture in a fixed palette, with the few shapes that an animation needs.

use foveate_env::data::video::Frame;

const GREYS: u8 = 64;
const COLOURS: [[u8; 3]; 9] = [
    [255, 196, 0],
    [64, 190, 255],
    [235, 110, 235],
    [255, 130, 70],
    [150, 150, 255],
    [120, 220, 200],
    [44, 48, 56],
    [90, 230, 110],
    [255, 90, 90],
];
pub(super) const BACKGROUND: u8 = GREYS + 6;
pub(super) const GREEN: u8 = GREYS + 7;
pub(super) const RED: u8 = GREYS + 8;

/// The first colour of a cube with five levels of red, green and blue.
const CUBE: u8 = GREYS + COLOURS.len() as u8;

/// The digits, `/` and `-` in 3×5 dots. Each octal digit is a row.
const GLYPHS: [u16; 12] = [
    0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717, 0o11244,
    0o00700,
];

pub(super) fn palette() -> Vec<u8> {
    let greys = (0..u32::from(GREYS)).flat_map(|level| [(level * 255 / u32::from(GREYS - 1)) as u8; 3]);
    let cube = (0..125_u32).flat_map(|at| [at / 25, at / 5 % 5, at % 5].map(|level| (level * 255 / 4) as u8));
    greys.chain(COLOURS.into_iter().flatten()).chain(cube).collect()
}

/// The colour of the retina's square number `scale`.
pub(super) fn scale_colour(scale: usize) -> u8 {
    GREYS + (scale % 6) as u8
}

/// `[x, y, width, height]`.
pub(super) type Area = [isize; 4];

pub(crate) struct Canvas {
    width: usize,
    pub(super) pixels: Vec<u8>,
}

impl Canvas {
    pub(super) fn new([width, height]: [usize; 2]) -> Self {
        Self { width, pixels: vec![BACKGROUND; width * height] }
    }

    pub(super) fn size(&self) -> [usize; 2] {
        [self.width, self.pixels.len() / self.width]
    }

    pub(crate) fn to_frame(&self) -> Frame {
        let palette = palette();
        let colours = self.pixels.iter().flat_map(|&index| palette.as_chunks::<3>().0[usize::from(index)]);
        let [width, height] = self.size();
        Frame::from_rgb8(width, height, colours.collect()).expect("each pixel has three bytes")
    }

    /// Fills the part of `area` that lies inside `clip`.
    fn fill(&mut self, [x, y, width, height]: Area, clip: Area, colour: u8) {
        for y in y.max(clip[1])..(y + height).min(clip[1] + clip[3]) {
            for x in x.max(clip[0])..(x + width).min(clip[0] + clip[2]) {
                self.pixels[y as usize * self.width + x as usize] = colour;
            }
        }
    }

    pub(super) fn outline(&mut self, [x, y, width, height]: Area, clip: Area, colour: u8) {
        for edge in [
            [x, y, width, 2],
            [x, y + height - 2, width, 2],
            [x, y, 2, height],
            [x + width - 2, y, 2, height],
        ] {
            self.fill(edge, clip, colour);
        }
    }

    pub(super) fn line(&mut self, from: [isize; 2], to: [isize; 2], clip: Area, colour: u8) {
        let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs());
        for step in 0..steps {
            let [x, y] = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * step / steps);
            self.fill([x - 1, y - 1, 2, 2], clip, colour);
        }
    }

    /// Stretches an image over `area`. Three channels are colours, any others are averaged, and 1 is white.
    pub(super) fn image(&mut self, area: Area, values: &[f32], [channels, height, width]: [usize; 3]) {
        let [left, top, across, down] = area.map(|value| value as usize);
        let columns = Vec::from_iter((0..across).map(|x| x * width / across));
        for y in 0..down {
            let row = &values[y * height / down * width..];
            let line = &mut self.pixels[(top + y) * self.width + left..][..across];
            for (x, (colour, &column)) in line.iter_mut().zip(&columns).enumerate() {
                let value = |channel: usize| row[channel * height * width + column].clamp(0.0, 1.0);
                *colour = if channels == 3 {
                    // Ordered dithering makes up for the cube's few levels.
                    let threshold = [[0.125, 0.625], [0.875, 0.375]][y % 2][x % 2];
                    CUBE + (0..3)
                        .fold(0, |index, channel| 5 * index + (4.0 * value(channel) + threshold) as u8)
                } else {
                    ((0..channels).map(value).sum::<f32>() / channels as f32 * f32::from(GREYS - 1) + 0.5)
                        as u8
                };
            }
        }
    }

    /// Writes digits, `/` and `-` at the full height of `area`.
    pub(super) fn write(&mut self, area: Area, text: &str, colour: u8) {
        let dot = area[3] / 5;
        for (character, place) in text.chars().zip(0..) {
            let glyph = "0123456789/-".find(character).map_or(0, |at| GLYPHS[at]);
            for bit in (0..15).filter(|bit| glyph >> (14 - bit) & 1 == 1) {
                self.fill(
                    [area[0] + (4 * place + bit % 3) * dot, area[1] + bit / 3 * dot, dot, dot],
                    area,
                    colour,
                );
            }
        }
    }
}
