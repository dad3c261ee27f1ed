//! A user's own images, and house numbers.

use foveate::{Classifier, DeviceChoice, Frame, Setup, Weights};
use image::{GrayImage, ImageBuffer, Luma, Rgb, RgbImage};
use rand::RngExt;
use serde_json::json;

use crate::support::{Workdir, assert_exit, number, reply, rng};

const SMALL: &str = "--set train.episodes=1600 --set train.batch=16 --set optimizer.warmup=0";

/// Red and blue images of many sizes, as PNG and JPEG, and a config for them.
pub fn desk_with_colours() -> Workdir {
    let dir = Workdir::new();
    dir.write("own.toml", "task = 'images'\nenv = { folder = 'My Data', canvas = 24 }");
    for (class, colour) in [("<red>", [200, 30, 30]), ("蓝", [30, 30, 200])] {
        std::fs::create_dir_all(dir.path(&format!("My Data/{class}"))).unwrap();
        for n in 0..10 {
            let name = format!("My Data/{class}/{n}.{}", ["png", "JPG"][n as usize % 2]);
            RgbImage::from_pixel(20 + 9 * n, 60 - 3 * n, Rgb(colour)).save(dir.path(&name)).unwrap();
        }
    }
    dir
}

#[test]
fn a_folder_is_learnt_and_new_images_are_labelled_without_it() {
    let dir = desk_with_colours();
    dir.write("My Data/蓝/notes.txt", "stray");
    let output = dir.command(&format!("train own.toml {SMALL} --out run")).output().unwrap();
    assert_exit(&output, 0, &["notes.txt"]);
    let eval = dir.run("eval run");
    assert_eq!((number(&eval["score"]), number(&eval["episodes"])), (0.0, 4.0));
    assert!(!dir.text("run/report.html").contains("<red>"));

    std::fs::rename(dir.path("My Data/蓝"), dir.path("My Data/green")).unwrap();
    dir.fails("eval run", 2, &["last.ckpt", "green"]);
    std::fs::remove_dir_all(dir.path("My Data")).unwrap();
    RgbImage::from_pixel(300, 200, Rgb([20, 40, 180])).save(dir.path("a.jpg")).unwrap();
    RgbImage::from_pixel(5, 7, Rgb([220, 20, 40])).save(dir.path("b.png")).unwrap();
    let predictions = &dir.run("predict run a.jpg b.png")["predictions"];
    assert_eq!([&predictions[0]["label"], &predictions[1]["label"]], ["蓝", "<red>"]);
    assert_eq!(predictions[0]["gazes"][0], json!([150.0, 100.0]));
    assert!(image::open(dir.path(predictions[1]["drawing"].as_str().unwrap())).is_ok());
    dir.fails("predict run own.toml", 2, &["own.toml", "PNG or JPEG"]);
}

#[test]
fn what_is_wrong_in_a_folder_is_named() {
    let dir = desk_with_colours();
    dir.write("My Data/蓝/cut.png", &dir.read("My Data/蓝/0.png")[..40]);
    dir.fails("train own.toml", 2, &["cut.png", "1 of 21"]);
    (0..3000).for_each(|n| dir.write(&format!("My Data/蓝/more{n}.png"), ""));
    dir.fails("train own.toml --set env.canvas=1000", 2, &["3021 images", "8.4 GiB"]);
    std::fs::create_dir(dir.path("My Data/empty")).unwrap();
    dir.fails("train own.toml", 2, &["empty", "no PNG or JPEG"]);
    dir.fails("train images", 2, &["env.folder"]);
    assert!(!dir.path("runs").exists());
}

#[test]
fn a_file_that_is_added_leaks_no_training_image_into_the_test() {
    let dir = Workdir::new();
    let mut rng = rng(0);
    let mut add = |name: usize| {
        for class in ["a", "b"] {
            std::fs::create_dir_all(dir.path(&format!("noise/{class}"))).unwrap();
            let noise = GrayImage::from_fn(12, 12, |_, _| Luma([rng.random()]));
            noise.save(dir.path(&format!("noise/{class}/{name:03}.png"))).unwrap();
        }
    };
    (1..=100).for_each(&mut add);
    let memorise = "--set model.kind=fc --set env.canvas=12 --set env.shift=0 --set env.distort=0 --set train.episodes=8000";
    dir.run(&format!("train images --set env.folder=noise {SMALL} {memorise} --out run"));
    assert!(!dir.log("eval run").contains("changed"));
    // It has learnt its images by heart, and calibration must take its certainty away.
    let mistakes = &dir.run("eval run")["mistakes"];
    assert!(number(&mistakes[7]["probability"]) < 0.9, "{mistakes}");
    add(0);
    assert!(dir.log("eval run").contains("2 images are new, and 0 are gone"));
    let error = number(&dir.run("eval run")["score"]);
    assert!((0.3..0.7).contains(&error), "{error}");
}

#[test]
fn twelve_bits_are_learnt_as_eight_are() {
    let dir = Workdir::new();
    for (class, level) in [("dark", 60_u8), ("light", 70)] {
        for depth in ["8", "12"] {
            std::fs::create_dir_all(dir.path(&format!("{depth}/{class}"))).unwrap();
        }
        for n in 0..10 {
            let byte = |x: u32| if x == n && n > 0 { 250 } else { level / (1 + u8::from(n == 0) * 2) };
            GrayImage::from_fn(12, 12, |x, _| Luma([byte(x)]))
                .save(dir.path(&format!("8/{class}/{n}.png")))
                .unwrap();
            let wide = ImageBuffer::from_fn(12, 12, |x, _| Luma([u16::from(byte(x)) << 4]));
            wide.save(dir.path(&format!("12/{class}/{n}.png"))).unwrap();
        }
    }
    let train = |depth| {
        dir.log(&format!(
            "train images --set env.folder={depth} --set env.canvas=12 {SMALL} --out run{depth}"
        ))
    };
    assert!(!train(8).contains("4095") && train(12).contains("from 0 to 4095"));
    assert!(dir.weights("run8") == dir.weights("run12"));
    // By itself, this dark image would pass for one of ten bits.
    let [narrow, wide] = [8, 12].map(|depth| dir.run(&format!("predict run{depth} {depth}/light/0.png")));
    assert_eq!(narrow["predictions"][0]["probability"], wide["predictions"][0]["probability"]);
}

#[test]
fn a_cut_jpeg_is_named_and_costs_predict_no_other_label() {
    let dir = desk_with_colours();
    dir.run(&format!("train own.toml {SMALL} --out run"));
    let blue = RgbImage::from_fn(200, 200, |x, y| Rgb([20, (x ^ y) as u8 / 4, 180]));
    std::fs::create_dir_all(dir.path("new/deeper")).unwrap();
    for name in ["a.jpg", "b.TIFF", "c.webp", "deeper/d.bmp"] {
        blue.save(dir.path(&format!("new/{name}"))).unwrap();
    }
    let jpeg = dir.read("new/a.jpg");
    dir.write("new/a.jpg", &jpeg[..jpeg.len() - 2]);
    for folder in ["new", "My Data/蓝"] {
        dir.write(&format!("{folder}/broken.jpg"), &jpeg[..jpeg.len() / 4]);
    }
    dir.fails("train own.toml", 2, &["broken.jpg", "cut short"]);
    dir.fails("predict run new --out new/drawn", 2, &["1 of 5"]);
    let output = dir.command("predict run new --out new/drawn").output().unwrap();
    assert_exit(&output, 2, &["broken.jpg", "cut short"]);
    let labelled = reply(output, 2);
    assert_eq!(
        Vec::from_iter(labelled["predictions"].as_array().unwrap().iter().map(|one| &one["label"])),
        ["蓝"; 4]
    );
    assert_eq!(labelled["failed"][0]["file"], "new/broken.jpg");
}

#[test]
fn zeros_in_house_numbers_make_the_round_trip() {
    let dir = Workdir::new();
    let numbers: [&[u8]; 3] = [&[10], &[1, 10], &[1, 10, 10]];
    for part in ["train", "test"] {
        let rows = (0..15)
            .flat_map(|n| numbers[n % 3].iter().map(move |label| format!("{n}.png,{label},0,0,32,32\n")));
        let folder = format!("data/svhn/{part}");
        dir.write(
            &format!("{folder}/digitStruct.csv"),
            "name,label,left,top,width,height\n".to_owned() + &String::from_iter(rows),
        );
        for n in 0..15 {
            let stripes = |x, y| Luma([[x, y, x + y][n % 3] as u8 / 4 % 2 * 200]);
            GrayImage::from_fn(32, 32, stripes).save(dir.path(&format!("{folder}/{n}.png"))).unwrap();
        }
    }
    for preset in ["svhn", "svhn-conv"] {
        let plain = "--set env.shift=0 --set env.distort=0 --set train.episodes=3200";
        let eval = &dir.run(&format!("train {preset} --data data {SMALL} {plain} --out {preset}"))["eval"];
        assert_eq!(number(&eval["score"]), 0.0, "{preset}");
        let reply = dir
            .run(&format!("predict {preset} data/svhn/test/0.png data/svhn/test/1.png data/svhn/test/2.png"));
        assert_eq!([0, 1, 2].map(|at| &reply["predictions"][at]["label"]), ["0", "10", "100"]);
        let supports = [0, 1, 10].map(|symbol| &eval["class_scores"][symbol]["support"]);
        assert_eq!((supports, &eval["classes"][10]), ([&json!(20), &json!(10), &json!(15)], &json!("end")));
    }
}

#[test]
fn the_report_names_a_mislabelled_image_and_scores_each_class() {
    let dir = Workdir::new();
    let [red, blue] = [[200, 30, 30], [30, 30, 200]];
    // Their sizes differ, so that none is a copy.
    let mut sides = 9..;
    let mut save = |colour, name: &str| {
        let side = sides.next().unwrap();
        RgbImage::from_pixel(side, side, Rgb(colour)).save(dir.path(name)).unwrap();
    };
    for (folder, colour, count) in
        [("train/red", red, 9), ("train/<b>", blue, 9), ("test/red", red, 3), ("test/<b>", blue, 1)]
    {
        std::fs::create_dir_all(dir.path(&format!("data/{folder}"))).unwrap();
        (0..count).for_each(|n| save(colour, &format!("data/{folder}/{n}.png")));
    }
    save(red, "data/test/<b>/odd.png");
    let log = dir.log(&format!("train images --set env.folder=data --set env.canvas=12 {SMALL} --out run"));
    assert!(log.contains("no better than a random gaze") && !log.contains("commonest"), "{log}");

    let eval = dir.run("eval run");
    assert_eq!((&eval["classes"], &eval["confusion"]), (&json!(["<b>", "red"]), &json!([[1, 1], [0, 3]])));
    assert_eq!(
        eval["class_scores"][1],
        json!({ "support": 3, "recall": 1.0, "precision": 0.75, "f1": 6.0 / 7.0 })
    );
    assert_eq!(
        [number(&eval["balanced_accuracy"]), number(&eval["macs_per_image"])],
        [0.75, number(&eval["multiply_adds"])]
    );
    assert_eq!(
        (&eval["mistakes"][0]["name"], &eval["mistakes"][0]["answer"]),
        (&json!("test/<b>/odd.png"), &json!("red"))
    );
    let report = dir.text("run/report.html");
    assert!(report.contains("odd.png") && report.contains("random gaze:") && !report.contains("<b>"));
    let saved = foveate::Run::open(&dir.path("run")).unwrap().outcome().unwrap().unwrap();
    assert_eq!(serde_json::to_value(saved.eval).unwrap(), eval);
}

#[test]
fn predict_writes_a_table_and_draws_on_the_original() {
    let dir = desk_with_colours();
    dir.run(&format!("train own.toml {SMALL} --out run"));
    let photo = RgbImage::from_pixel(720, 480, Rgb([20, 40, 180]));
    photo.save(dir.path("=a,b.png")).unwrap();
    let prediction = &dir.run("predict run =a,b.png --csv labels.csv --no-drawings")["predictions"][0];
    assert!(prediction["drawing"].is_null() && !dir.path("runs").exists());
    let [red, blue] = ["<red>", "蓝"].map(|class| number(&prediction["probabilities"][class]));
    assert!((red + blue - 1.0).abs() < 1e-6 && blue == number(&prediction["probability"]));
    let rows =
        format!("file,label,probability,p_<red>,p_蓝\n\"'=a,b.png\",蓝,{blue:.6},{red:.6},{blue:.6}\n");
    assert_eq!(dir.text("labels.csv"), rows);
    dir.fails("predict run =a,b.png --csv ./=a,b.png", 2, &["would be lost"]);

    // The first glimpse has half the canvas's side, about the centre.
    assert_eq!(prediction["glimpses"][0], json!([181.0, 61.0, 360.0, 360.0]));
    dir.run("predict run =a,b.png --out drawn");
    let drawing = image::open(dir.path("drawn/1-=a,b-glimpses.png")).unwrap().into_rgb8();
    assert_eq!(drawing.dimensions(), photo.dimensions());
    assert!(drawing[(360, 61)] != photo[(360, 61)] && drawing.pixels().any(|pixel| pixel.0 == [255; 3]));

    let setup = Setup::new(DeviceChoice::Flex).unwrap();
    let classifier = Classifier::open(&dir.path("run"), Weights::Last, &setup).unwrap();
    let frame = Frame::from_rgb8(720, 480, photo.into_raw()).unwrap();
    let in_memory = &classifier.classify(&[frame]).unwrap()[0];
    assert_eq!((in_memory.label.as_str(), in_memory.probability), ("蓝", blue as f32));
    assert!(
        [(0, 0, 0), (2, 2, 13), (usize::MAX, 2, 6)].iter().all(|&(w, h, n)| Frame::from_rgb8(
            w,
            h,
            vec![0; n]
        )
        .is_err())
    );
}

#[test]
fn a_sweep_says_when_its_seeds_met_different_data() {
    let dir = desk_with_colours();
    let log = |seeds| dir.log(&format!("sweep own.toml --set train.episodes=1 --seeds {seeds} --out sweep"));
    assert!(!log(2).contains("may not compare"));
    std::fs::remove_file(dir.path("My Data/蓝/0.png")).unwrap();
    assert!(log(3).contains("may not compare") && dir.text("sweep/report.html").contains("may not compare"));
}
