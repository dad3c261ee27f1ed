//! No picture is both trained and tested on.

use image::imageops::FilterType::{Nearest, Triangle};
use image::{DynamicImage, Rgb, RgbImage};
use rand::RngExt;

use crate::support::{Workdir, number, rng};

const TRAIN: &str = "train images --set env.folder=set --set model.kind=fc --set env.canvas=12 --set env.shift=0 \
                     --set env.distort=0 --set train.episodes=8000 --set train.batch=32 --set optimizer.warmup=0";

fn picture(number: u64) -> DynamicImage {
    let rng = &mut rng(number);
    DynamicImage::from(RgbImage::from_fn(6, 6, |_, _| Rgb(rng.random()))).resize_exact(48, 48, Nearest)
}

fn save(dir: &Workdir, name: &str, picture: &DynamicImage) {
    dir.write(name, "");
    picture.save(dir.path(name)).unwrap();
}

#[test]
fn random_labels_stay_at_chance_although_each_picture_has_three_copies() {
    let dir = Workdir::new();
    for number in 0..200 {
        let (name, original) = (format!("set/{}/{number}", number % 2), picture(number));
        for copy in [".png", " (1).png", " again.jpg"] {
            save(&dir, &format!("{name}{copy}"), &original);
        }
        save(&dir, &format!("{name} small.jpg"), &original.resize(36, 36, Triangle));
    }
    let eval = &dir.run(&format!("{TRAIN} --out run"))["eval"];
    assert!(eval["episodes"] == 160 && number(&eval["score"]) > 0.3, "{eval}");
    assert_eq!(&dir.run("eval run"), eval);
}

#[test]
fn a_users_test_that_repeats_training_images_is_scored_without_them() {
    let dir = Workdir::new();
    for number in 0..40 {
        save(&dir, &format!("set/train/{}/nested/{number}.png", number % 2), &picture(number));
        // The first ten are training images, and one of them has the other class.
        let class = (number + u64::from(number == 0)) % 2;
        save(
            &dir,
            &format!("set/test/{class}/{number}.jpg"),
            &picture(if number < 10 { number } else { 100 + number }),
        );
    }
    let log = dir.log(&format!("{TRAIN} --set train.episodes=64 --out run"));
    assert!(log.contains("0.jpg are one picture, under two classes"), "{log}");
    let eval = dir.run("eval run");
    assert!(
        eval["episodes"] == 30 && eval["warnings"].to_string().contains("10 held-out images are copies"),
        "{eval}"
    );
}

#[test]
fn many_classes_have_a_sparse_confusion_matrix_and_an_untested_one_is_named() {
    let dir = Workdir::new();
    (0..901).for_each(|number| save(&dir, &format!("set/c{}/{number}.png", number / 3), &picture(number)));
    assert!(dir.log(&format!("{TRAIN} --set train.episodes=32 --out run")).contains("such as \"c300\""));
    let eval = dir.run("eval run");
    let counts = eval["sparse_confusion"].as_array().unwrap().iter().map(|cell| number(&cell[2]));
    assert_eq!((counts.sum::<f64>(), eval["confusion"].to_string()), (300.0, "[]".to_owned()));
}
