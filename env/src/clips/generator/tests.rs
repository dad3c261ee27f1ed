use super::*;
use crate::clips::ball::Ball;
use crate::clips::world::World;
use crate::data::mnist::Images;
use crate::geometry::FrameShape;
use crate::rng::{Purpose, keyed_rng};

const WIDE: FrameShape = FrameShape { channels: 1, height: 47, width: 61 };

fn takes(script: &SceneConfig, count: u64) -> Vec<(LabelledClip, Vec<Vec<f32>>)> {
    let scene = ClipGenerator::new(script.clone(), Path::new(""), None).unwrap();
    (0..count).map(|i| with_frames(scene.take(Split::Test, &mut keyed_rng(0, Purpose::Test, i)))).collect()
}

fn with_frames(take: LabelledClip) -> (LabelledClip, Vec<Vec<f32>>) {
    let Frames::Pixels(pixels) = &take.frames else { panic!("a scene paints its frames") };
    let frames = pixels.chunks(pixels.len() / take.count()).map(<[f32]>::to_vec).collect();
    (take, frames)
}

#[test]
fn the_default_is_the_ball_game() {
    let gallery = Ball::new(Motion::Constant).gallery();
    for (take, frames) in takes(&SceneConfig::default(), 20) {
        assert!(take.paths[0].iter().zip(frames).all(|(pose, frame)| {
            frame == gallery[(pose.centre[1] as usize * 24 + pose.centre[0] as usize) * 576..][..576]
        }));
    }
}

#[test]
fn the_ink_of_a_disc_has_the_middle_and_the_area_of_its_pose() {
    let (motions, shape) = (vec![Motion::Circle], WIDE);
    let script = SceneConfig {
        shape,
        motions,
        size: 12.0,
        spin: 0.3,
        growth: 0.2,
        pulse: 0.5,
        steps: 30,
        ..SceneConfig::default()
    };
    let mut checked = 0;
    for (take, frames) in takes(&script, 10) {
        for (pose, frame) in take.paths[0].iter().zip(frames) {
            let [x, y] = pose.centre;
            if (11.0..50.0).contains(&x) && (11.0..36.0).contains(&y) {
                let moment = |weight: fn(usize) -> f32| {
                    frame.iter().enumerate().map(|(at, ink)| ink * weight(at)).sum()
                };
                let [area, across, down]: [f32; 3] = [
                    moment(|_| 1.0),
                    moment(|at| (at % 61) as f32 + 0.5),
                    moment(|at| (at / 61) as f32 + 0.5),
                ];
                assert!((across / area - x).hypot(down / area - y) < 0.15);
                assert!(
                    (area / (std::f32::consts::FRAC_PI_4 * pose.size[0] * pose.size[1]) - 1.0).abs() < 0.04
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 100);
}

#[test]
fn a_turn_is_clockwise() {
    let mut values = vec![0.0; 25];
    let pose = RotatedBox { centre: [2.5, 2.5], size: [5.0, 5.0], angle: std::f32::consts::FRAC_PI_2 };
    let right_edge = |[x, y]: [f32; 2]| (x > 0.6 && y.abs() < 0.1).then_some(([1.0; 3], 1.0));
    Raster::new(&mut values, FrameShape { channels: 1, height: 5, width: 5 })
        .stamp(pose, [1.0; 2], right_edge);
    assert_eq!((values[22], values.iter().sum()), (1.0, 1.0));
}

#[test]
fn occluders_hide_the_ball_and_dark_frames_hide_all() {
    let script = SceneConfig {
        motions: vec![Motion::Bounce],
        occluders: 3,
        lit: 4,
        dark: 2,
        steps: 11,
        ..SceneConfig::default()
    };
    let (mut hidden, mut lit) = (0, 0);
    for (take, frames) in takes(&script, 100) {
        for (t, (pose, frame)) in take.paths[0].iter().zip(frames).enumerate() {
            assert_eq!(frame.iter().all(|&value| value == 0.0), [4, 5, 10, 11].contains(&t));
            let under = frame[pose.centre[1] as usize * 24 + pose.centre[0] as usize];
            (hidden, lit) = (hidden + usize::from(under == 0.25), lit + usize::from(under == 1.0));
        }
    }
    assert!(hidden + lit == 800 && (200..400).contains(&hidden), "{hidden} and {lit}");
}

#[test]
fn all_options_combine_and_repeat_exactly() {
    for object in [Object::Ball, Object::Shape, Object::Blob] {
        let script = SceneConfig {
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
        let scene = ClipGenerator::new(script, Path::new(""), None).unwrap();
        let [first, again, other] =
            [0, 0, 1].map(|i| scene.take(Split::Train, &mut keyed_rng(0, Purpose::Train, i)));
        assert!(first == again && first != other);
        let (take, frames) = with_frames(first);
        assert_eq!((take.paths.len(), take.count(), frames[0].len()), (3, 6, 3 * 47 * 61));
        assert!(frames.concat().iter().all(|value| (0.0..=1.0).contains(value)));
    }
}

#[test]
fn digits_and_photos_stay_in_their_splits() {
    let folder = tempfile::tempdir().unwrap();
    for shade in 1..=10 {
        let photo = image::GrayImage::from_pixel(9, 5, image::Luma([20 * shade]));
        photo.save(folder.path().join(format!("{shade}.png"))).unwrap();
    }
    let blank = |labels: Vec<u8>| Images { side: 28, pixels: vec![0; 784 * labels.len()], labels };
    let digits = Mnist { train: blank([vec![1; 11], vec![2]].concat()), test: blank(vec![3]) };
    let script = SceneConfig {
        object: Object::Digit,
        background: Background::Photos,
        size: 8.0,
        steps: 1,
        ..SceneConfig::default()
    };
    let scene = ClipGenerator::new(script, folder.path(), Some(digits)).unwrap();
    let shades = [(Split::Train, 1), (Split::Validation, 2), (Split::Test, 3)].map(|(split, class)| {
        let shade = |i| {
            let (take, frames) = with_frames(scene.take(split, &mut keyed_rng(0, Purpose::Test, i)));
            assert_eq!(take.classes, [class]);
            (frames[0][0] / 0.7 * 255.0).round() as u8
        };
        (0..100).map(shade).collect::<std::collections::BTreeSet<u8>>()
    });
    let mut all: Vec<u8> = shades.iter().flatten().copied().collect();
    all.sort_unstable();
    assert_eq!((shades.map(|part| part.len()), all), ([8, 1, 1], (1..=10).map(|shade| 20 * shade).collect()));
}
