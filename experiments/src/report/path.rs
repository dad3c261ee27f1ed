//! All glimpses of one image, as a PNG file.

use std::io::Cursor;

use anyhow::Result;
use image::{ImageFormat, Rgb, RgbImage};

use super::canvas::{Canvas, GREEN, palette, scale_colour};
use super::episode::EpisodeVideo;

const SIDE: isize = 480;

/// Draws the inner square of each glimpse with its number, and joins their centres. The last one is green.
pub(crate) fn glimpse_path(EpisodeVideo { shape, retina, frames, .. }: &EpisodeVideo) -> Result<Vec<u8>> {
    let mut canvas = Canvas::new(SIDE as usize, SIDE as usize);
    let whole = [0, 0, SIDE, SIDE];
    canvas.image(whole, &frames[0].image.pixels, shape.dimensions());
    if let Some(retina) = retina {
        let centres =
            frames.iter().map(|frame| frame.gaze.map(|at| ((at + 1.0) * SIDE as f32 / 2.0) as isize));
        let centres = centres.collect::<Vec<_>>();
        let side = retina.patch as isize * SIDE / shape.width as isize;
        for ends in centres.windows(2) {
            canvas.line(ends[0], ends[1], whole, scale_colour(1));
        }
        for (&[x, y], number) in centres.iter().zip(1..) {
            let colour = if number == centres.len() { GREEN } else { scale_colour(0) };
            canvas.outline([x - side / 2, y - side / 2, side, side], whole, colour);
            let [left, top] = [x, y].map(|at| (at - side / 2 + 5).clamp(0, SIDE - 36));
            canvas.write([left, top, 36, 15], &number.to_string(), colour);
        }
    }
    let palette = palette();
    let mut bytes = Cursor::new(Vec::new());
    let colour =
        |x, y| Rgb(palette.as_chunks().0[usize::from(canvas.pixels[(y * SIDE as u32 + x) as usize])]);
    RgbImage::from_fn(SIDE as u32, SIDE as u32, colour).write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}
