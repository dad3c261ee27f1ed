use image::{Rgb, RgbImage};

use super::*;
use crate::data::video::VideoSet;
use crate::data::{MaskedPhotos, Split};
use crate::geometry::{BBox, RotatedBox};
use crate::rng::{Purpose, keyed_rng};

const LENGTH: usize = 60;

/// A white card that crosses a black video, and one in a photograph that is its own mask.
fn cards(dir: &std::path::Path) -> (VideoSet, MaskedPhotos) {
    let save = |file: &str, left: u32| {
        let is_card = |x: u32, y: u32| x.wrapping_sub(left) < 20 && y.wrapping_sub(60) < 30;
        std::fs::create_dir_all(dir.join(file).parent().unwrap()).unwrap();
        RgbImage::from_fn(400, 150, |x, y| Rgb([255 * u8::from(is_card(x, y)); 3]))
            .save(dir.join(file))
            .unwrap();
    };
    (0..25).for_each(|t| save(&format!("video/{t}.png"), 15 * t));
    let truth = String::from_iter((0..25).map(|t| format!("{},61,20,30\n", 15 * t + 1)));
    std::fs::write(dir.join("video/groundtruth.txt"), truth).unwrap();
    save("photos/card.png", 50);
    let photos = dir.join("photos");
    let videos = VideoSet::open(&dir.join("video"), &mut Default::default()).unwrap();
    (videos, MaskedPhotos::open(&photos, &photos, &Default::default()).unwrap())
}

#[test]
fn a_filmed_truth_lies_on_its_card_until_that_leaves_the_view() {
    let dir = tempfile::tempdir().unwrap();
    let episodes = Episodes::new(cards(dir.path()).0, None, 0.0, 0.0);
    let mut counts = [0; 3];
    for seed in 0..4 {
        let episode = episodes.episode(Split::Train, LENGTH, &mut keyed_rng(seed, Purpose::Test, 0)).unwrap();
        for (frame, truth) in (0..LENGTH).step_by(3).map(|time| episode.frame(time).unwrap()) {
            let ground = frame.0[(0, 0)][1];
            let bright =
                frame.0.enumerate_pixels().filter(|(_, _, pixel)| pixel[1] > ground.saturating_add(50));
            let corners = bright.flat_map(|(x, y, _)| [[x, y], [x + 1, y + 1]]).map(|at| at.map(f64::from));
            let card = BBox::around(&Vec::from_iter(corners)).map(RotatedBox::from);
            match truth.bbox {
                Some(bbox) => assert!(card.unwrap().iou(bbox) > 0.7, "{card:?} and {bbox:?}"),
                None => assert!(card.is_none_or(|card| card.size[0] < 0.25 * card.size[1])),
            }
            counts[truth.whereabouts as usize] += 1;
        }
    }
    assert!(counts[0] > 0 && counts[1] == 0 && counts[2] > 0, "{counts:?}");
}

#[test]
fn generated_targets_start_in_view_hide_leave_and_return_and_a_frame_is_the_same_each_time() {
    let dir = tempfile::tempdir().unwrap();
    let (videos, photos) = cards(dir.path());
    let episodes = Episodes::new(videos, Some(photos), 1.0, 0.4);
    let mut stories = String::new();
    for seed in 0..30 {
        let episode = episodes.episode(Split::Train, 128, &mut keyed_rng(seed, Purpose::Test, 0)).unwrap();
        let letter = |time| ['v', 'h', 'l'][episode.frame(time).unwrap().1.whereabouts as usize];
        stories.extend(['|'].into_iter().chain((0..128).step_by(4).map(letter)));
        assert!(episode.frame(0).unwrap().0.as_rgb8() == episode.first.0.as_rgb8());
    }
    assert_eq!(stories.matches("|v").count(), 30);
    assert!(["vh", "hv", "vl", "lv"].iter().all(|event| stories.contains(event)), "{stories}");
}
