//! A sample clip for newcomers: koi in a pond, seen from above, which pass under lily pads.

use std::f32::consts::TAU;

use image::{Rgb, RgbImage};

use super::studio::canvas::{Canvas, Fragment};
use crate::data::video::Frame;
use crate::geometry::{BBox, Point, RotatedBox};

/// A koi's colour, that of its patches, its length, and for each axis the middle, reach, turns and phase of its path.
struct Koi([f32; 3], [f32; 3], f32, [[f32; 4]; 2]);

/// The one to follow comes first.
const KOI: [Koi; 3] = [
    Koi([240., 105., 30.], [250., 240., 225.], 84., [[320., 235., 1., -1.1], [185., 95., 2., 0.4]]),
    Koi([235., 232., 220.], [40., 40., 45.], 76., [[330., 200., 1., 1.9], [170., 120., 1., 0.2]]),
    Koi([235., 190., 60.], [200., 130., 40.], 66., [[300., 150., 1., 0.7], [190., 110., 1., 2.5]]),
];
/// The middle and the radius of each.
const PADS: [(Point, f32); 6] = [
    ([330., 178.], 27.),
    ([590., 50.], 46.),
    ([520., 28.], 26.),
    ([50., 325.], 44.),
    ([130., 345.], 28.),
    ([60., 45.], 30.),
];

/// The clip, which ends as it begins.
pub struct Pond;

impl Pond {
    /// The width and the height of its frames.
    pub const SIZE: [usize; 2] = [640, 360];
    /// Its length.
    pub const FRAMES: usize = 300;

    /// The frame with this index, and the box of each koi, also where it is covered.
    pub fn frame(index: usize) -> (Frame, [Option<BBox>; 3]) {
        let time = TAU * index as f32 / Self::FRAMES as f32;
        let mut frame = water(time);
        let boxes = KOI.each_ref().map(|koi| {
            let mut canvas = Canvas::new(frame.clone());
            canvas.draw(koi.place(time), [1.0; 2], |point| koi.shade(point, time));
            let bbox = canvas.target_box().and_then(RotatedBox::bounds);
            frame = canvas.frame;
            bbox
        });
        let mut canvas = Canvas::new(frame);
        for (centre, radius) in PADS {
            let angle = radius + 0.1 * (2.0 * time + radius).sin();
            canvas
                .draw(RotatedBox { centre, size: [2.0 * radius; 2], angle }, [1.0; 2], |at| pad(at, radius));
        }
        (canvas.frame, boxes)
    }
}

impl Koi {
    fn place(&self, time: f32) -> RotatedBox {
        let Self(.., length, path) = self;
        let [dx, dy] = path.map(|[_, reach, turns, phase]| reach * turns * (turns * time + phase).cos());
        let centre = path.map(|[middle, reach, turns, phase]| middle + reach * (turns * time + phase).sin());
        RotatedBox { centre, size: [*length, 0.6 * length], angle: dy.atan2(dx) }
    }

    /// `along` goes from −1 at the tail to 1 at the nose.
    fn shade(&self, [along, across]: Point, time: f32) -> Option<Fragment> {
        let Self(skin, patch, length, _) = self;
        let across = across - 0.07 * (1.0 - along).powi(2) * (14.0 * time + 2.5 * along).sin();
        let body =
            0.46 * (1.0 - ((along - 0.15) / 0.85).powi(2)).max(0.0).sqrt() * (0.85 + 0.35 * along.min(0.4));
        let tail = if along < -0.5 { 0.85 * (-0.5 - along) } else { 0.0 };
        let fins = if (0.1..0.5).contains(&along) { 0.4 + (0.5 - along) } else { 0.0 };
        let cover = |half_width: f32| (0.3 * length * (half_width - across.abs())).clamp(0.0, 1.0);
        let alpha = cover(body).max(0.6 * cover(tail.max(fins)));
        let is_patch = (6.0 * along + length).sin() + (4.0 * across + 3.0 * along).cos() > 0.7;
        let is_eye = (along - 0.76).hypot(0.6 * (across.abs() - 0.2)) < 0.045;
        let light = if is_eye { 0.1 } else { 1.0 - 1.3 * across.powi(2).min(0.2) };
        let colour = if is_patch { patch } else { skin }.map(|value| value * light);
        (alpha > 0.0).then_some(Fragment { colour, alpha, target: 1.0 })
    }
}

/// Two crossing waves, with bright lines where they cancel.
fn water(time: f32) -> Frame {
    let [width, height] = Pond::SIZE;
    // A wave's phase is a column's part plus a row's, so a pixel needs no sine of its own.
    let parts = |count: usize, phases: &dyn Fn(f32) -> [f32; 2]| {
        Vec::from_iter((0..count).map(|at| phases(at as f32).map(f32::sin_cos)))
    };
    let columns = parts(width, &|x| [x / 31.0, 1.4 * (x / 57.0 - time).sin()]);
    let rows = parts(height, &|y| [1.6 * (y / 43.0 + time).sin() + 2.0 * time, y / 27.0 - time]);
    Frame(RgbImage::from_fn(width as u32, height as u32, |x, y| {
        let (column, row) = (columns[x as usize], rows[y as usize]);
        let [first, second] = [0, 1].map(|wave| column[wave].0 * row[wave].1 + column[wave].1 * row[wave].0);
        let crest = (1.0 - (first + second).abs()).max(0.0).powi(3);
        let light = 0.9 + 0.06 * first - y as f32 / 2000.0 + 0.22 * crest;
        Rgb([24.0, 92.0, 108.0].map(|value| (value * light) as u8))
    }))
}

/// A disc with veins and a notch.
fn pad([x, y]: Point, radius: f32) -> Option<Fragment> {
    let (distance, angle) = (x.hypot(y), y.atan2(x));
    let alpha = (radius * (1.0 - distance).min((angle.abs() - 0.15) * distance)).clamp(0.0, 1.0);
    let light = 1.05 - 0.25 * distance + 0.15 * (7.0 * angle).cos().powi(16);
    (alpha > 0.0).then_some(Fragment {
        colour: [84.0, 160.0, 70.0].map(|value| value * light),
        alpha,
        target: 0.0,
    })
}
