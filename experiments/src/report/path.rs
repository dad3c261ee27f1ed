//! All glimpses of one image, as a PNG file.

use std::io::Cursor;

use anyhow::Result;
use image::{ImageFormat, Rgb, RgbImage};

use super::canvas::{Canvas, GREEN, palette, ring};
use crate::train::EpisodeVideo;

const SIDE: isize = 480;

/// Draws the inner square of each glimpse with its number, and joins their centres. The last one is green.
pub(crate) fn glimpse_path(EpisodeVideo { shape, retina, shots, .. }: &EpisodeVideo) -> Result<Vec<u8>> {
    let (mut canvas, whole) = (Canvas::new(SIDE as usize, SIDE as usize), [0, 0, SIDE, SIDE]);
    canvas.image(whole, &shots[0].image, shape.dimensions());
    if let Some(retina) = retina {
        let centres = shots.iter().map(|shot| shot.gaze.map(|at| ((at + 1.0) * SIDE as f32 / 2.0) as isize));
        let (centres, side) =
            (centres.collect::<Vec<_>>(), retina.patch as isize * SIDE / shape.width as isize);
        for ends in centres.windows(2) {
            canvas.line(ends[0], ends[1], whole, ring(1));
        }
        for (&[x, y], number) in centres.iter().zip(1..) {
            let colour = if number == centres.len() { GREEN } else { ring(0) };
            canvas.outline([x - side / 2, y - side / 2, side, side], whole, colour);
            let [left, top] = [x, y].map(|at| (at - side / 2 + 5).clamp(0, SIDE - 36));
            canvas.write([left, top, 36, 15], &number.to_string(), colour);
        }
    }
    let (palette, mut bytes) = (palette(), Cursor::new(Vec::new()));
    let colour =
        |x, y| Rgb(palette.as_chunks().0[usize::from(canvas.pixels[(y * SIDE as u32 + x) as usize])]);
    RgbImage::from_fn(SIDE as u32, SIDE as u32, colour).write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}
