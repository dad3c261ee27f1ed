//! Episodes side by side as a GIF: the scene with the retina's squares, and below it what the agent sees.

use anyhow::Result;
use gif::{Encoder, Frame, Repeat};
use rayon::prelude::*;

use super::canvas::{Canvas, GREEN, RED, palette, scale_colour};
use super::episode::{EpisodeVideo, Image, MAX_FRAMES, TrackerView, VideoFrame};

// In pixels.
const SCENE: isize = 240;
const GAP: isize = 12;
const CAPTION: isize = 20;
const PANEL: isize = 76;

/// A GIF in memory, written a frame at a time.
pub(crate) struct GifWriter(Encoder<Vec<u8>>);

impl GifWriter {
    pub(crate) fn new([width, height]: [usize; 2]) -> Result<Self> {
        let mut encoder = Encoder::new(Vec::new(), width as u16, height as u16, &palette())?;
        encoder.set_repeat(Repeat::Infinite)?;
        Ok(Self(encoder))
    }

    /// Shows `canvas` for `delay` hundredths of a second.
    pub(crate) fn write(&mut self, canvas: Canvas, delay: u16) -> Result<()> {
        Ok(self.0.write_lzw_pre_encoded_frame(&compressed(canvas, delay))?)
    }

    pub(crate) fn finish(self) -> Result<Vec<u8>> {
        Ok(self.0.into_inner()?)
    }
}

fn compressed(canvas: Canvas, delay: u16) -> Frame<'static> {
    let [width, height] = canvas.size();
    let mut frame =
        Frame { delay, ..Frame::from_indexed_pixels(width as u16, height as u16, canvas.pixels, None) };
    frame.make_lzw_pre_encoded();
    frame
}

pub(crate) fn encode(videos: &[EpisodeVideo]) -> Result<Vec<u8>> {
    let frames = videos.iter().map(|video| video.frames.len()).max().unwrap_or(0).min(MAX_FRAMES);
    let mut gif = GifWriter::new(canvas_size(videos))?;
    let frame = |t| {
        // Short episodes play slowly, and the end holds.
        let delay = if t + 1 == frames { 150 } else { (500 / frames as u16).clamp(12, 70) };
        compressed(draw_frame(videos, t), delay)
    };
    for frame in (0..frames).into_par_iter().map(frame).collect::<Vec<_>>() {
        gif.0.write_lzw_pre_encoded_frame(&frame)?;
    }
    gif.finish()
}

/// `[width, height]`.
pub(crate) fn canvas_size(videos: &[EpisodeVideo]) -> [usize; 2] {
    let panels = if videos.iter().any(|video| video.retina.is_some()) { PANEL + GAP } else { 0 };
    [videos.len() as isize * (SCENE + GAP) + GAP, 3 * GAP + CAPTION + SCENE + panels]
        .map(|side| side as usize)
}

/// Frame `t` of each video, or its last.
pub(crate) fn draw_frame(videos: &[EpisodeVideo], t: usize) -> Canvas {
    let mut canvas = Canvas::new(canvas_size(videos));
    for (video, column) in videos.iter().zip(0..) {
        let frame = &video.frames[t.min(video.frames.len() - 1)];
        draw(&mut canvas, GAP + column * (SCENE + GAP), video, frame);
    }
    canvas
}

/// Images side by side, numbered from `first_number`.
pub(crate) fn encode_still(images: &[Image], first_number: usize) -> Result<Vec<u8>> {
    let still = |(image, number): (&Image, usize)| {
        let frame = VideoFrame {
            image: image.clone(),
            gaze: [0.0; 2],
            caption: number.to_string(),
            success: false,
            tracker: None,
        };
        EpisodeVideo { shape: image.shape, retina: None, frames: vec![frame], note: String::new() }
    };
    encode(&Vec::from_iter(images.iter().zip(first_number..).map(still)))
}

fn draw(canvas: &mut Canvas, left: isize, video: &EpisodeVideo, frame: &VideoFrame) {
    let shape = video.shape;
    let top = 2 * GAP + CAPTION;
    let longer_side = shape.width.max(shape.height);
    let zoom = |pixels: isize| pixels * SCENE / longer_side as isize;
    let scene = [left, top, zoom(shape.width as isize), zoom(shape.height as isize)];
    canvas.write([left, GAP, SCENE, CAPTION], &frame.caption, if frame.success { GREEN } else { RED });
    canvas.image(scene, &frame.image.pixels, frame.image.shape.dimensions());

    let Some(retina) = video.retina else { return };
    let TrackerView { boxes, patches } = frame.tracker.clone().unwrap_or_else(|| TrackerView {
        boxes: Vec::new(),
        patches: retina.view(&frame.image.pixels, frame.image.shape.dimensions(), frame.gaze),
    });
    for (object, bbox) in boxes.iter().enumerate() {
        let factor = SCENE as f32 / longer_side as f32;
        let corners =
            bbox.corners().map(|[x, y]| [left + (x * factor) as isize, top + (y * factor) as isize]);
        (0..4).for_each(|side| {
            canvas.line(corners[side], corners[(side + 1) % 4], scene, scale_colour(object))
        });
    }
    let [x, y] = shape.to_pixels(frame.gaze).map(|value| (value + 0.5).floor() as isize);
    let pitch = (PANEL + 6).min((SCENE + 6) / retina.scales as isize);
    for (scale, patch) in patches.chunks(patches.len() / retina.scales).enumerate() {
        let side = (retina.patch << scale) as isize;
        if boxes.is_empty() {
            let square = [left + zoom(x - side / 2), top + zoom(y - side / 2), zoom(side), zoom(side)];
            canvas.outline(square, scene, scale_colour(scale));
        }
        let panel = [left + scale as isize * pitch, top + SCENE + GAP, pitch - 6, pitch - 6];
        let inside = [panel[0] + 2, panel[1] + 2, pitch - 10, pitch - 10];
        canvas.image(inside, patch, [shape.channels, retina.patch, retina.patch]);
        canvas.outline(panel, panel, scale_colour(scale));
    }
}
