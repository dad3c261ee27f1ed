//! Changes a folder between two loads.

use std::collections::BTreeSet;

use image::{GrayImage, Luma};
use tempfile::TempDir;

use super::*;

const SHAPE: FrameShape = FrameShape { channels: 1, height: 2, width: 2 };

/// The grey level of an image tells it from all others.
fn write(root: &TempDir, name: &str, level: u8) {
    let path = root.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    GrayImage::from_pixel(2, 2, Luma([level])).save(path).unwrap();
}

fn two_classes(prefix: &str) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    (0..100).for_each(|level| write(&root, &format!("{prefix}{}/{level}.png", level % 2), level));
    root
}

/// The grey levels in each split.
fn splits(root: &TempDir, record: &mut DataRecord) -> [BTreeSet<u8>; 3] {
    let folder = ImageFolder::load(root.path(), SHAPE, Augment::default(), record).unwrap();
    folder.splits.map(|split| split.iter().map(|(index, _)| folder.images[4 * index]).collect())
}

#[test]
fn images_keep_their_splits_when_files_are_added_converted_or_relabelled() {
    let root = two_classes("");
    let mut record = DataRecord::default();
    let before = splits(&root, &mut record);
    assert_eq!(before.each_ref().map(BTreeSet::len), [72, 8, 20]);
    assert_eq!(splits(&root, &mut record.clone()), before);

    (100..140).for_each(|level| write(&root, &format!("0/{level}.png"), level));
    for level in (1..40).step_by(2) {
        let [from, to] = [format!("1/{level}.png"), format!("0/moved{level}.png")];
        std::fs::rename(root.path().join(from), root.path().join(to)).unwrap();
    }
    for level in (0..100).step_by(2) {
        std::fs::remove_file(root.path().join(format!("0/{level}.png"))).unwrap();
        write(&root, &format!("0/{level}.bmp"), level);
    }
    let after = splits(&root, &mut record);
    assert!(before.iter().zip(&after).all(|(before, after)| before.is_subset(after)));
    assert!(after[Split::Test as usize].len() > 20);
}

#[test]
fn a_new_run_on_one_more_file_has_nearly_the_same_test() {
    let root = two_classes("");
    let [.., before] = splits(&root, &mut DataRecord::default());
    write(&root, "0/new.png", 200);
    let [.., after] = splits(&root, &mut DataRecord::default());
    assert!(before.difference(&after).count() <= 1);
}

#[test]
fn a_legacy_run_does_not_see_the_formats_that_it_skipped() {
    let root = two_classes("");
    let before = splits(&root, &mut DataRecord::legacy());
    write(&root, "0/new.bmp", 200);
    assert_eq!(splits(&root, &mut DataRecord::legacy()), before);
    assert!(splits(&root, &mut DataRecord::default()).iter().any(|split| split.contains(&200)));
}

#[test]
fn an_unlabelled_test_folder_is_skipped() {
    for prefix in ["train/", ""] {
        let root = two_classes(prefix);
        write(&root, "test/unknown.png", 200);
        assert_eq!(splits(&root, &mut DataRecord::default()).map(|split| split.len()), [72, 8, 20]);
    }
}
