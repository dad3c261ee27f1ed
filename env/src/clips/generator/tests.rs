//! Checks that the pixels of generated clips agree with their ground truth.

use std::collections::BTreeSet;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use super::raster::WHITE;
use super::*;
use crate::clips::{Ball, World};
use crate::data::mnist::Images;
use crate::geometry::FrameShape;
use crate::rng::{Purpose, keyed_rng};

const WIDE: FrameShape = FrameShape { channels: 1, height: 47, width: 61 };

fn clips(config: SceneConfig, count: u64) -> Vec<LabelledClip> {
    let generator = ClipGenerator::new(config, Path::new(""), None).unwrap();
    (0..count).map(|i| generator.clip(Split::Test, &mut keyed_rng(0, Purpose::Test, i))).collect()
}

fn frames(clip: &LabelledClip) -> Vec<&[f32]> {
    let Frames::Pixels(pixels) = &clip.frames else { panic!("the generator draws its frames") };
    pixels.chunks(pixels.len() / clip.frame_count()).collect()
}

/// The index of the pixel under a box's centre, in a frame of the default 24×24.
fn centre_pixel(target: &RotatedBox) -> usize {
    target.centre[1] as usize * 24 + target.centre[0] as usize
}

/// The sum of a [`WIDE`] frame's pixels, and their centroid.
fn area_and_centroid(frame: &[f32]) -> (f32, Point) {
    let mut area = 0.0;
    let mut moments = [0.0; 2];
    for (index, value) in frame.iter().enumerate() {
        area += value;
        moments[0] += value * ((index % WIDE.width) as f32 + 0.5);
        moments[1] += value * ((index / WIDE.width) as f32 + 0.5);
    }
    (area, moments.map(|moment| moment / area))
}

#[test]
fn the_default_config_draws_the_frames_of_the_ball_world() {
    let gallery = Ball::new(Motion::Constant).gallery();
    for clip in clips(SceneConfig::default(), 20) {
        for (target, frame) in clip.paths[0].iter().zip(frames(&clip)) {
            assert_eq!(frame, &gallery[centre_pixel(target) * 576..][..576]);
        }
    }
}

#[test]
fn a_drawn_disc_has_the_centre_and_the_area_of_its_ground_truth() {
    let config = SceneConfig {
        shape: WIDE,
        motions: vec![Motion::Circle],
        size: 12.0,
        spin: 0.3,
        growth: 0.2,
        pulse: 0.5,
        steps: 30,
        ..SceneConfig::default()
    };
    let mut checked = 0;
    for clip in clips(config, 10) {
        for (target, frame) in clip.paths[0].iter().zip(frames(&clip)) {
            let [x, y] = target.centre;
            let is_fully_visible = (11.0..50.0).contains(&x) && (11.0..36.0).contains(&y);
            if is_fully_visible {
                let (area, centroid) = area_and_centroid(frame);
                let ellipse_area = FRAC_PI_4 * target.size[0] * target.size[1];
                assert!((centroid[0] - x).hypot(centroid[1] - y) < 0.15);
                assert!((area / ellipse_area - 1.0).abs() < 0.04);
                checked += 1;
            }
        }
    }
    assert!(checked > 100);
}

#[test]
fn rotation_is_clockwise() {
    let shape = FrameShape { channels: 1, height: 5, width: 5 };
    let mut pixels = vec![0.0; shape.values()];
    let region = RotatedBox { centre: [2.5, 2.5], size: [5.0, 5.0], angle: FRAC_PI_2 };
    let dot_on_the_right = |[x, y]: Point| (x > 0.6 && y.abs() < 0.1).then_some((WHITE, 1.0));
    Raster::new(&mut pixels, shape).draw(region, [1.0; 2], dot_on_the_right);
    assert_eq!(pixels[4 * 5 + 2], 1.0, "the dot is at the bottom");
    assert_eq!(pixels.iter().sum::<f32>(), 1.0);
}

#[test]
fn occluders_hide_the_ball_and_blackouts_hide_everything() {
    let config = SceneConfig {
        motions: vec![Motion::Bounce],
        occluders: 3,
        lit: 4,
        dark: 2,
        steps: 11,
        ..SceneConfig::default()
    };
    let mut occluded = 0;
    let mut visible = 0;
    for clip in clips(config, 100) {
        for (t, (target, frame)) in clip.paths[0].iter().zip(frames(&clip)).enumerate() {
            let is_black = frame.iter().all(|&value| value == 0.0);
            assert_eq!(is_black, [4, 5, 10, 11].contains(&t));
            let value = frame[centre_pixel(target)];
            occluded += usize::from(value == 0.25);
            visible += usize::from(value == 1.0);
        }
    }
    assert_eq!(occluded + visible, 800);
    assert!((200..400).contains(&occluded), "{occluded}");
}

#[test]
fn all_options_combine_and_are_reproducible() {
    for object in [Object::Ball, Object::Shape, Object::Blob] {
        let config = SceneConfig {
            shape: FrameShape { channels: 3, ..WIDE },
            motions: vec![Motion::Walk, Motion::Parabola],
            background: Background::Painted,
            object,
            objects: 3,
            steps: 5,
            size: 9.0,
            spin: 0.2,
            growth: 0.3,
            pulse: 0.4,
            noise: 0.1,
            clutter: 4,
            occluders: 1,
            camera: 1.0,
            ..SceneConfig::default()
        };
        let generator = ClipGenerator::new(config, Path::new(""), None).unwrap();
        let sample = |index| generator.clip(Split::Train, &mut keyed_rng(0, Purpose::Train, index));
        let clip = sample(0);
        assert!(clip == sample(0));
        assert!(clip != sample(1));
        assert_eq!(clip.paths.len(), 3);
        assert_eq!(clip.frame_count(), 6);
        assert_eq!(frames(&clip)[0].len(), 3 * 47 * 61);
        assert!(frames(&clip).concat().iter().all(|value| (0.0..=1.0).contains(value)));
    }
}

#[test]
fn digits_and_photos_stay_in_their_splits() {
    // Each photo has its own flat shade, and each split its own class of blank digits.
    let shades: Vec<u8> = (1..=10).map(|n| 20 * n).collect();
    let folder = tempfile::tempdir().unwrap();
    for &shade in &shades {
        let photo = image::GrayImage::from_pixel(9, 5, image::Luma([shade]));
        photo.save(folder.path().join(format!("{shade}.png"))).unwrap();
    }
    let blank = |labels: Vec<u8>| Images { side: 28, pixels: vec![0; 784 * labels.len()], labels };
    let digits = Mnist { train: blank([vec![1; 11], vec![2]].concat()), test: blank(vec![3]) };
    let config = SceneConfig {
        object: Object::Digit,
        background: Background::Photos,
        size: 8.0,
        steps: 1,
        ..SceneConfig::default()
    };
    let generator = ClipGenerator::new(config, folder.path(), Some(digits)).unwrap();

    let mut all_shades = Vec::new();
    for (split, class, num_photos) in [(Split::Train, 1, 8), (Split::Validation, 2, 1), (Split::Test, 3, 1)] {
        let mut split_shades = BTreeSet::new();
        for index in 0..100 {
            let clip = generator.clip(split, &mut keyed_rng(0, Purpose::Test, index));
            assert_eq!(clip.classes, [class]);
            split_shades.insert((frames(&clip)[0][0] / DIMMED_BACKGROUND * 255.0).round() as u8);
        }
        assert_eq!(split_shades.len(), num_photos);
        all_shades.extend(split_shades);
    }
    all_shades.sort_unstable();
    assert_eq!(all_shades, shades);
}
