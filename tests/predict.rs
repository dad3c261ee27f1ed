//! `predict` on folders as users have them, and with outputs that fail.

use image::{ImageFormat, Rgb, RgbImage};

use crate::images::desk_with_colours;
use crate::support::{Workdir, assert_exit, reply, signal, until};

fn trained() -> Workdir {
    let dir = desk_with_colours();
    dir.run("train own.toml --set train.episodes=16 --set train.batch=8 --out run");
    std::fs::create_dir(dir.path("new")).unwrap();
    dir
}

fn red() -> RgbImage {
    RgbImage::from_pixel(20, 20, Rgb([200, 30, 30]))
}

#[test]
#[cfg(target_os = "linux")]
fn every_picture_of_a_folder_is_labelled_or_named() {
    use std::os::unix::ffi::OsStrExt;

    let dir = trained();
    let new = dir.path("new");
    for name in ["a.gif", "b.ppm", "c.tga", "d.qoi"] {
        red().save(new.join(name)).unwrap();
    }
    for name in [&b"e.JFIF"[..], b"no extension", b"\xe9t\xe9.jpg"] {
        red().save_with_format(new.join(std::ffi::OsStr::from_bytes(name)), ImageFormat::Jpeg).unwrap();
    }
    std::os::unix::fs::symlink(dir.path("My Data/蓝"), new.join("linked")).unwrap();
    std::os::unix::fs::symlink(&new, new.join("loop")).unwrap();
    dir.write("new/phone.HEIC", "\0\0\0\x18ftypheic");
    dir.write("new/notes.txt", "no picture");

    let labelled = reply(dir.command("predict run new --no-drawings --csv labels.csv").output().unwrap(), 2);
    assert_eq!(labelled["predictions"].as_array().unwrap().len(), 17);
    assert_eq!(dir.text("labels.csv").lines().count(), 18);
    let [failed] = &labelled["failed"].as_array().unwrap()[..] else { panic!("{labelled}") };
    assert!(failed["file"] == "new/phone.HEIC" && failed["cause"].as_str().unwrap().contains("converts"));
}

#[test]
fn no_label_is_lost_to_a_typo_or_a_drawing() {
    let dir = trained();
    dir.write("labels.csv", "yesterday");
    dir.fails("predict run typo --csv labels.csv", 2, &["typo"]);
    assert_eq!(dir.text("labels.csv"), "yesterday");

    ["a", "b"].iter().for_each(|name| red().save(dir.path(&format!("new/{name}.png"))).unwrap());
    dir.write("drawn/1-a-glimpses.png.partial/in the way", "");
    let output = dir.command("predict run new --out drawn --csv -").output().unwrap();
    assert_exit(&output, 1, &["not every image is drawn"]);
    assert_eq!(String::from_utf8(output.stdout).unwrap().lines().count(), 3);
}

#[test]
#[cfg(unix)]
fn a_stopped_prediction_keeps_its_rows() {
    let dir = trained();
    (0..3000).for_each(|number| red().save(dir.path(&format!("new/{number}.png"))).unwrap());
    let child = dir.start("predict run new --csv labels.csv");
    until(|| dir.path("labels.csv").exists());
    signal(&child, "TERM");
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    assert!((33..3000).contains(&dir.text("labels.csv").lines().count()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_classs_name_is_utf8_and_sends_the_terminal_no_escape() {
    use std::os::unix::ffi::OsStrExt;

    let dir = desk_with_colours();
    let train = "train own.toml --set train.episodes=16 --set train.batch=8 --out run";
    let latin = dir.path("My Data").join(std::ffi::OsStr::from_bytes(b"M\xfchle"));
    std::fs::rename(dir.path("My Data/蓝"), &latin).unwrap();
    dir.fails(train, 2, &["hle", "UTF-8"]);

    std::fs::rename(latin, dir.path("My Data/\x1b[2J")).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_foveate"));
    let output = command.current_dir(dir.path("")).args(train.split(' ')).output().unwrap();
    assert!(output.status.success() && ![output.stdout, output.stderr].concat().contains(&0x1b));
}
