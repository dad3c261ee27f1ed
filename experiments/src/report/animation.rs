//! Episodes side by side as a GIF: the scene with the retina's squares, and below it what the agent sees.

use anyhow::Result;
use gif::{Encoder, Frame, Repeat};

use super::canvas::{Canvas, GREEN, RED, palette, ring};
use crate::train::{EpisodeVideo, VideoFrame};

const SCENE: isize = 240;
const GAP: isize = 12;
const CAPTION: isize = 20;
const PANEL: isize = 76;
const MAX_FRAMES: usize = 200;

pub(crate) fn encode(films: &[EpisodeVideo]) -> Result<Vec<u8>> {
    let below = if films.iter().any(|film| film.retina.is_some()) { PANEL + GAP } else { 0 };
    let (width, height) = (films.len() as isize * (SCENE + GAP) + GAP, 3 * GAP + CAPTION + SCENE + below);
    let frames = films.iter().map(|film| film.shots.len()).max().unwrap_or(0).min(MAX_FRAMES);
    let mut encoder = Encoder::new(Vec::new(), width as u16, height as u16, &palette())?;
    encoder.set_repeat(Repeat::Infinite)?;
    for t in 0..frames {
        let mut canvas = Canvas::new(width as usize, height as usize);
        for (film, column) in films.iter().zip(0..) {
            draw(&mut canvas, GAP + column * (SCENE + GAP), film, &film.shots[t.min(film.shots.len() - 1)]);
        }
        let mut frame = Frame::from_indexed_pixels(width as u16, height as u16, canvas.pixels, None);
        // In hundredths of a second: short episodes play slowly, and the end holds.
        frame.delay = if t + 1 == frames { 150 } else { (500 / frames as u16).clamp(12, 70) };
        encoder.write_frame(&frame)?;
    }
    Ok(encoder.into_inner()?)
}

fn draw(canvas: &mut Canvas, left: isize, film: &EpisodeVideo, shot: &VideoFrame) {
    let (EpisodeVideo { shape, retina, .. }, top) = (film, 2 * GAP + CAPTION);
    let dimensions = shape.dimensions();
    let zoom = |pixels: isize| pixels * SCENE / shape.width.max(shape.height) as isize;
    let scene = [left, top, zoom(shape.width as isize), zoom(shape.height as isize)];
    canvas.write([left, GAP, SCENE, CAPTION], &shot.caption, if shot.success { GREEN } else { RED });
    canvas.image(scene, &shot.image, dimensions);

    let Some(retina) = retina else { return };
    let [x, y] = shape.to_pixels(shot.gaze).map(|value| (value + 0.5).floor() as isize);
    let (boxes, seen) =
        shot.lens.clone().unwrap_or_else(|| (Vec::new(), retina.view(&shot.image, dimensions, shot.gaze)));
    for (object, pose) in boxes.iter().enumerate() {
        let factor = SCENE as f32 / shape.width.max(shape.height) as f32;
        let corners =
            pose.corners().map(|[x, y]| [left + (x * factor) as isize, top + (y * factor) as isize]);
        (0..4).for_each(|side| canvas.line(corners[side], corners[(side + 1) % 4], scene, ring(object)));
    }
    let pitch = (PANEL + 6).min((SCENE + 6) / retina.scales as isize);
    for (scale, square) in seen.chunks(seen.len() / retina.scales).enumerate() {
        let side = (retina.patch << scale) as isize;
        if boxes.is_empty() {
            let square = [left + zoom(x - side / 2), top + zoom(y - side / 2), zoom(side), zoom(side)];
            canvas.outline(square, scene, ring(scale));
        }
        let panel = [left + scale as isize * pitch, top + SCENE + GAP, pitch - 6, pitch - 6];
        canvas.image(
            [panel[0] + 2, panel[1] + 2, pitch - 10, pitch - 10],
            square,
            [shape.channels, retina.patch, retina.patch],
        );
        canvas.outline(panel, panel, ring(scale));
    }
}
