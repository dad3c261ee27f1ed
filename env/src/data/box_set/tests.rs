use std::io::Cursor;

use image::{ImageFormat, Rgb, RgbImage};
use rand::RngExt;
use serde_json::json;

use super::*;
use crate::rng::{Purpose, keyed_rng};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    /// Noise of 40×20, which is no copy of another number's.
    fn image(&self, name: &str, number: u64) -> &Self {
        self.write(name, noise(number, ImageFormat::Png))
    }

    fn open(&self) -> Result<BoxSet, String> {
        BoxSet::open(self.0.path(), &mut DataRecord::default()).map_err(|error| error.to_string())
    }
}

fn noise(number: u64, format: ImageFormat) -> Vec<u8> {
    let (rng, mut bytes) = (&mut keyed_rng(0, Purpose::Test, number), Cursor::new(Vec::new()));
    RgbImage::from_fn(40, 20, |_, _| Rgb(rng.random())).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Each split's images by their stems, with each object's class and box.
fn summary(set: &BoxSet) -> [Vec<String>; 3] {
    let object = |object: &Object| format!(" {} {:?}", set.classes()[object.class], object.bbox.values());
    let image = |image: &BoxedImage| {
        listing::stem(&image.path) + &String::from_iter(image.objects.iter().map(object))
    };
    Split::ALL.map(|split| set.images(split).iter().map(image).collect())
}

/// Eleven images with a cat and a dog, and one with nothing. `rows` are the labels of the first.
fn yolo(rows: &str) -> Folder {
    let folder = Folder::new();
    folder.write("data.yaml", "path: ../datasets/pets\r\ntrain: images/train\r\nval: images/train\r\nnames:\r\n  0: dog\r\n  1: no\r\n  2: cat\r\n");
    (0..12).for_each(|number| _ = folder.image(&format!("images/train/{number}.png"), number));
    (1..11).for_each(|number| _ = folder.write(&format!("labels/train/{number}.txt"), ROWS));
    folder.write("labels/train/0.txt", rows);
    folder
}

const ROWS: &str = "0 0.25 0.5 0.25 0.5\n2 0.9 0.2 0.2 0.4\n";

#[test]
fn the_three_layouts_give_one_set() {
    let (coco, voc) = (Folder::new(), Folder::new());
    let (mut images, mut annotations) = (Vec::new(), Vec::new());
    for number in 0..12 {
        coco.image(&format!("data/{number}.png"), number);
        images.push(json!({ "id": number, "file_name": format!("C:\\pets\\{number}.png"), "width": 40, "height": 20 }));
        voc.image(&format!("JPEGImages/{number}.png"), number)
            .image(&format!("SegmentationClass/{number}.png"), 99);
    }
    for number in 0..11 {
        annotations.push(json!({ "image_id": number, "category_id": 3, "bbox": [32, 0, 8, 8], "segmentation": { "counts": "a" } }));
        annotations
            .push(json!({ "image_id": number, "category_id": 9, "segmentation": [[5, 5, 15, 9, 10, 15]] }));
        let object = |name, [left, top, right, bottom]: [i32; 4]| {
            let part = "<part><name>ear</name><bndbox><xmin>1</xmin></bndbox></part>";
            let edges =
                format!("<xmin>{left}</xmin><ymin>{top}</ymin><xmax>{right}</xmax><ymax> {bottom}.0</ymax>");
            format!("<object>{part}<name>{name}</name><bndbox>{edges}</bndbox></object>")
        };
        let objects = object("dog", [6, 6, 15, 15]) + &object("cat", [33, 0, 41, 8]);
        voc.write(
            &format!("Annotations/{number}.XML"),
            format!("\u{feff}<annotation>{objects}</annotation>"),
        );
    }
    let categories =
        [(0, "pets"), (3, "cat"), (9, "dog")].map(|(id, name)| json!({ "id": id, "name": name }));
    coco.write(
        "labels.json",
        json!({ "images": images, "annotations": annotations, "categories": categories }).to_string(),
    );

    let expected = summary(&yolo(ROWS).open().unwrap());
    assert_eq!(expected.each_ref().map(Vec::len), [8, 1, 3]);
    assert!(expected.concat().contains(&"4 cat [32.0, 0.0, 8.0, 8.0] dog [5.0, 5.0, 10.0, 10.0]".to_owned()));
    assert!(expected.concat().contains(&"11".to_owned()));
    assert_eq!(summary(&coco.open().unwrap()), expected);
    assert_eq!(summary(&voc.open().unwrap()), expected);

    voc.write("JPEGImages/3.txt", ROWS);
    assert!(voc.open().err().unwrap().contains("both YOLO's .txt files and Pascal VOC's"));
}

#[test]
fn rows_as_people_save_them_give_the_clean_boxes() {
    let expected = summary(&yolo(ROWS).open().unwrap());
    for rows in [
        "\u{feff}class x y w h\r\n\r\n0\t0.25\t0.5\t0.25\t0.5\r\n2.0  0.9 0.2 0.2 0.4 0.87",
        "0,0.25,0.5,0.25,0.5\r2, 0.9, 0.2, 0.2, 0.4",
        "0;0,25;0,5;0,25;0,5\n2 0,9 0,2 0,2 0,4",
        "2 1.0 0.2 0.4 0.4\n0 0.125 0.25 0.375 0.4 0.2 0.75\n1 0.5 0.5 0 0.1",
    ] {
        assert_eq!(summary(&yolo(rows).open().unwrap()), expected, "{rows}");
    }
}

#[test]
fn a_label_that_cannot_be_right_is_named() {
    for (row, cause) in [
        ("3 0.5 0.5 0.1 0.1", "the class 3 is not among the 3"),
        ("-1 0.5 0.5 0.1 0.1", "no whole number"),
        ("0 10 10 5 5", "outside its picture of 40×20. A row is"),
        ("0 0.5 0.5 -0.1 0.1", "negative size"),
        ("0 0.5 0.5 0.1", "4 numbers"),
        ("0 0.5 nan 0.1 0.1", "nan is no number"),
    ] {
        let error = yolo(&format!("{ROWS}{row}")).open().err().unwrap();
        assert!(error.contains("0.txt: line 3: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn given_splits_hold_and_an_unlabelled_test_is_skipped() {
    let folder = Folder::new();
    folder.write(
        "data.yaml",
        "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: [a, b, c]",
    );
    for (split, numbers) in [("train", 0..10), ("valid", 10..14)] {
        for number in numbers {
            folder
                .image(&format!("{split}/images/{number}.png"), number)
                .write(&format!("{split}/labels/{number}.txt"), ROWS);
        }
    }
    folder.image("test/images/20.png", 20);
    let set = folder.open().unwrap();
    assert_eq!(summary(&set).map(|split| split.len()), [8, 4, 2]);
    assert!(set.images(Split::Test).iter().all(|image| image.name.starts_with("train/")));
}

#[test]
fn boxes_follow_a_picture_that_exif_turns() {
    // Each quarter turn's box around the stored pixels 4 to 12 across, and 2 to 6 down.
    let turned = [[2, 4, 4, 8], [14, 4, 4, 8], [14, 28, 4, 8], [2, 28, 4, 8]];
    for (orientation, expected) in (5..=8).zip(turned) {
        let folder = Folder::new();
        let jpeg = noise(0, ImageFormat::Jpeg);
        let exif = [
            &b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..],
            &[orientation],
            &[0; 6],
        ];
        folder.write("turned.jpg", [&jpeg[..2], &exif.concat(), &jpeg[2..]].concat());
        let resolve = |stated| {
            let label = annotation::Label {
                place: "here".into(),
                class: "cat".into(),
                edges: [4.0, 2.0, 12.0, 6.0],
                is_crowd: false,
                area: None,
            };
            let image = folder.0.path().join("turned.jpg");
            let annotation = Annotation {
                source: image.clone(),
                image,
                split: None,
                unit: annotation::Unit::Pixels(Some(stated)),
                labels: vec![label],
            };
            annotation
                .resolve()
                .map(|image| image.objects[0].1.bbox.values().map(|value| value as i32))
                .map_err(|error| error.to_string())
        };
        assert_eq!(resolve([40.0, 20.0]), Ok(expected), "{orientation}");
        assert_eq!(resolve([20.0, 40.0]), Ok([4, 2, 8, 4]));
        assert!(resolve([80.0, 40.0]).unwrap_err().contains("its boxes are for 80×40 pixels"));
    }
}

#[test]
fn a_copy_leaves_the_test_unless_its_boxes_differ() {
    let folder = Folder::new();
    for number in 0..12 {
        folder.image(&format!("train/{number}.png"), number).write(&format!("train/{number}.txt"), ROWS);
    }
    for (name, number, rows) in [("copy", 0, ROWS), ("same-scene", 1, "0 0.6 0.5 0.1 0.1")] {
        folder.write(&format!("test/{name}.bmp"), noise(number, ImageFormat::Bmp));
        folder.write(&format!("test/{name}.txt"), rows);
    }
    let set = folder.open().unwrap();
    assert_eq!(
        Vec::from_iter(set.images(Split::Test).iter().map(|image| &image.name)),
        ["test/same-scene.bmp"]
    );
}

/// Thirty frames of a slow pan, each in the folder that its number gives.
fn panning_video(folder_of: impl Fn(u8) -> &'static str) -> Folder {
    let folder = Folder::new();
    for frame in 0..30 {
        let (stem, mut bytes) = (format!("{}/{frame}", folder_of(frame)), Cursor::new(Vec::new()));
        let wave = |x: u32| 128.0 + 100.0 * (x as f32 / 6.0 + f32::from(frame) / 16.0).sin();
        let image = RgbImage::from_fn(40, 20, |x, _| Rgb([wave(x) as u8; 3]));
        image.write_to(&mut bytes, ImageFormat::Png).unwrap();
        folder.write(&format!("{stem}.png"), bytes.get_ref()).write(&format!("{stem}.txt"), ROWS);
    }
    folder
}

#[test]
fn of_a_videos_held_out_stretches_only_the_frame_next_to_training_is_left_out() {
    let set = panning_video(|frame| ["train", "val", "test"][usize::from(frame / 10)]).open().unwrap();
    assert_eq!(Split::ALL.map(|split| set.images(split).len()), [10, 9, 10]);
    assert!(set.images(Split::Validation).iter().all(|image| image.name != "val/10.png"));
}

#[test]
fn a_video_of_near_copies_needs_splits_of_its_own() {
    let error = panning_video(|_| "train").open().err().unwrap();
    assert!(error.contains("near copies stay together"), "{error}");
}
