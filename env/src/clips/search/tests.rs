use std::path::Path;

use image::{Rgb, RgbImage};
use tempfile::TempDir;

use super::composite::Composite;
use super::filmed::Filmed;
use super::*;
use crate::data::video::{Frame, VideoSet};
use crate::data::{MaskedPhotos, Split};
use crate::geometry::{BBox, RotatedBox};
use crate::rng::{Purpose, keyed_rng};

fn save_card(file: &Path, [left, top, width, height]: [u32; 4]) {
    let is_card = |x: u32, y: u32| x.wrapping_sub(left) < width && y.wrapping_sub(top) < height;
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    RgbImage::from_fn(90, 70, |x, y| Rgb([255 * u8::from(is_card(x, y)); 3])).save(file).unwrap();
}

/// A white card on black, in a video and in a photograph that is its own mask.
fn cards() -> (TempDir, VideoSet, MaskedPhotos) {
    let dir = tempfile::tempdir().unwrap();
    let mut truth = String::new();
    for t in 0..10 {
        save_card(&dir.path().join(format!("video/{t}.png")), [5 + 4 * t, 30 - t, 12 + t, 24]);
        truth += &format!("{},{},{},24\n", 6 + 4 * t, 31 - t, 12 + t);
    }
    std::fs::write(dir.path().join("video/groundtruth.txt"), truth).unwrap();
    let photos = dir.path().join("photos");
    save_card(&photos.join("card.png"), [20, 10, 30, 50]);
    let videos = VideoSet::open(&dir.path().join("video"), &mut Default::default()).unwrap();
    (dir, videos, MaskedPhotos::open(&photos, &photos, &Default::default()).unwrap())
}

fn white_box(frame: &Frame) -> Option<RotatedBox> {
    let white = frame.0.enumerate_pixels().filter(|(_, _, pixel)| pixel.0.iter().all(|&value| value > 127));
    let corners = white.flat_map(|(x, y, _)| [[x, y], [x + 1, y + 1]]).map(|corner| corner.map(f64::from));
    BBox::around(&Vec::from_iter(corners)).map(RotatedBox::from)
}

#[test]
fn a_filmed_box_lies_on_its_object_whether_mirrored_or_not() {
    let (_dir, videos, _) = cards();
    for seed in 0..8 {
        let rng = &mut keyed_rng(seed, Purpose::Test, 0);
        let clip = Filmed::new(&videos.videos(Split::Train)[0], 2, 128, rng);
        let place = RotatedBox::square([45.0, 70.0], 40.0);
        let (canvas, bbox) = clip.frame(1, place, true, rng).unwrap();
        assert!(white_box(&canvas.frame).unwrap().iou(bbox) > 0.9 && (bbox.mean_side() - 40.0).abs() < 0.01);

        let (canvas, _) = clip.frame(1, place, false, rng).unwrap();
        assert_eq!((white_box(&canvas.frame), canvas.target_area()), (None, 0.0));
    }
}

#[test]
fn a_composited_target_has_the_place_and_the_size_that_were_asked_for() {
    let (_dir, _, photos) = cards();
    for seed in 0..20 {
        let rng = &mut keyed_rng(seed, Purpose::Test, 0);
        let mut scene = Composite::new(&photos, 128, 32.0, 0.0, rng).unwrap();
        let place = RotatedBox::square([50.0, 70.0], 32.0);
        let bbox = scene.frame(0, place, true, rng).unwrap().target_box().unwrap();
        assert!(
            bbox.distance(place) < 2.0 && (0.8..1.3).contains(&(bbox.mean_side() / 32.0)),
            "{seed}: {bbox:?}"
        );
        assert_eq!(scene.frame(1, place, false, rng).unwrap().target_area(), 0.0);
    }
}

#[test]
fn clips_repeat_under_a_seed_and_show_the_target_fully_partly_and_not_at_all() {
    let (_dir, videos, photos) = cards();
    let clips = SearchClips::new(videos, 16.0).with_photos(photos, 0.5, 1.0);
    let clip = |seed| clips.clip(4, 64, &mut keyed_rng(seed, Purpose::Train, 0)).unwrap();
    assert!(clip(3).iter().zip(clip(3)).all(|(a, b)| a.frame.0 == b.frame.0 && a.bbox == b.bbox));
    let visibilities = Vec::from_iter((0..40).flat_map(clip).map(|crop| crop.visibility));
    assert!(visibilities.iter().step_by(4).all(|&first| first == 1.0));
    for range in [0.0..=0.0, 0.2..=0.8] {
        assert!(visibilities.iter().any(|share| range.contains(share)));
    }
    assert!(visibilities.iter().all(|share| (0.0..=1.0).contains(share)));
}

#[test]
fn masks_that_are_missing_or_blank_are_named() {
    let (dir, videos, _) = cards();
    let [photos, masks] = ["photos", "masks"].map(|name| dir.path().join(name));
    save_card(&masks.join("other.png"), [0; 4]);
    let error = MaskedPhotos::open(&photos, &masks, &Default::default()).err().unwrap().to_string();
    assert!(error.contains("card.png") && error.contains("no mask"), "{error}");

    save_card(&masks.join("CARD.bmp"), [0; 4]);
    let clips = SearchClips::new(videos, 16.0).with_photos(
        MaskedPhotos::open(&photos, &masks, &Default::default()).unwrap(),
        1.0,
        0.0,
    );
    let error = clips.clip(2, 64, &mut keyed_rng(0, Purpose::Train, 0)).err().unwrap().to_string();
    assert!(error.contains("CARD.bmp") && error.contains("white object"), "{error}");
}
