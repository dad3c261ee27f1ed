//! The camera: a policy's training, and the shipped controller in a loop with motors of the test's own.

use std::collections::VecDeque;

use foveate::{BBox, Camera, DeviceChoice, Setup, TrackId, TrackResult, Weights};
use serde_json::Value;

use crate::resume::assert_same_run;
use crate::support::{Workdir, number};
use crate::video::{FIRST, generated_video};

const SMALL: &str = "base = 'camera'
env = { copies = 4, max_steps = 25 }
model.hidden = [8]
train = { steps = 320, batch = 40 }
ppo.rollout = 20
optimizer.schedule = 'constant'
eval = { episodes = 4, validation = 2, every = 4 }
log.every = 2";

/// The offsets of an object that goes from (0.3, −0.2) on to the right, in views, while the shipped controller steers.
fn offsets(delay: usize, top_speed: f64, reports_shift: bool) -> Vec<f64> {
    let setup = Setup::new(DeviceChoice::Flex).unwrap();
    let mut camera = Camera::open("builtin".as_ref(), Weights::Last, &setup).unwrap();
    let mut commands = VecDeque::from(vec![[0.0; 2]; delay]);
    let (mut offset, mut velocity) = ([0.3, -0.2], [0.0; 2]);
    let step = |_| {
        let bbox = BBox::new([600.0 * offset[0] + 260.0, 400.0 * offset[1] + 160.0, 80.0, 80.0]).unwrap();
        let shift = [600.0 * velocity[0], 400.0 * velocity[1]].map(|pixels| -pixels as f32);
        let shift = if reports_shift { shift } else { [0.0; 2] };
        let speeds =
            camera.act(&TrackResult { shift, ..TrackResult::given(TrackId(1), bbox) }, [600, 400]).unwrap();
        commands.push_back([speeds.pan, speeds.tilt].map(f64::from));
        let command = commands.pop_front().unwrap();
        velocity = [0, 1].map(|axis| 0.7 * velocity[axis] + 0.3 * command[axis] * top_speed / 30.0);
        offset = [offset[0] + 0.005 - velocity[0], offset[1] - velocity[1]];
        offset[0].abs().max(offset[1].abs())
    };
    (0..240).map(step).collect()
}

#[test]
fn the_shipped_controller_frames_an_object_with_slow_quick_and_late_motors() {
    for (delay, top_speed) in [(0, 1.0), (0, 4.0), (5, 2.0), (9, 1.0), (9, 2.0)] {
        for reports_shift in [true, false] {
            let worst = offsets(delay, top_speed, reports_shift)[60..].iter().copied().fold(0.0, f64::max);
            assert!(worst < 0.25, "{delay} frames, {top_speed} views a second, {reports_shift}: {worst}");
        }
    }
}

#[test]
fn live_lines_have_the_boxes_of_track_and_turn_towards_the_card() {
    let dir = generated_video("frames", 35, 1);
    let output = dir.command(&format!("follow builtin frames --box {FIRST} --live")).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    dir.run(&format!("track builtin frames --box {FIRST} --out boxes"));
    assert_eq!(lines.len(), 35);
    for ((line, row), frame) in lines.iter().zip(dir.text("boxes").lines()).zip(1..) {
        let tracked: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
        assert_eq!((&line["frame"], &line["box"]), (&frame.into(), &tracked.into()));
        assert!(["pan", "tilt", "zoom"].iter().all(|axis| number(&line[axis]).abs() <= 1.0), "{line}");
    }
    // The card begins left of the middle, and ends right of it and above it.
    let (first, last) = (&lines[0], &lines[34]);
    assert!(number(&first["pan"]) < 0.0 && first["status"] == "held" && first["time"] == 0.0, "{first}");
    // It fills less of the view at first than it should.
    assert!(number(&first["zoom"]) > number(&last["zoom"]), "{first}, {last}");
    assert!(number(&last["pan"]) > 0.0 && number(&last["tilt"]) < 0.0, "{last}");

    dir.run("train tiny.toml --out ball");
    for (flags, cause) in [
        ("--box 1,1,9,9", "one object"),
        ("--out clip.mp4", "--out"),
        ("--camera ball", "no run of the task `camera`"),
    ] {
        dir.fails(&format!("follow builtin frames --box {FIRST} --live {flags}"), 2, &[cause]);
    }
}

#[test]
fn a_run_on_videos_resumes_exactly_and_closes_the_loop_beside_the_scripts() {
    let dir = generated_video("videos/card", 30, 2);
    dir.write("videos/card/groundtruth.txt", dir.read("truth"));
    dir.write("camera.toml", SMALL);
    let train = "train camera.toml --set env.videos=videos";
    let eval = &dir.run(&format!("{train} --out long"))["eval"];
    dir.run(&format!("{train} --set train.steps=160 --out short"));
    dir.run("resume short --set train.steps=320");
    assert_same_run(&dir, "short", "long");
    let baseline = |name: &str| number(&eval["baselines"][name]);
    assert!(baseline("pid").min(baseline("kalman")) > baseline("random"), "{eval}");

    let live = dir.command("follow builtin videos/card --live --camera long --end 3").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&live.stdout).matches("\"pan\":").count(), 3);

    let study = dir.run("reproduce camera --camera long");
    let rows = study["rows"].as_array().unwrap();
    let delays =
        Vec::from_iter(rows.iter().filter(|row| row["controller"] == "pid").map(|row| &row["delay"]));
    assert_eq!((rows.len(), &delays[..]), (12, &[0, 100, 200, 300].map(Value::from).each_ref()[..]));
    assert!(rows.iter().all(|row| row["frames"] == 5), "{study}");
}

#[test]
fn motors_that_cannot_be_are_refused() {
    let dir = Workdir::new();
    dir.fails("train camera --set env.delay=[0.3,0.1]", 2, &["env.delay", "lower end first"]);
    dir.fails("train camera --set env.speed=[0,1]", 2, &["env.speed"]);
    dir.fails("reproduce camera --set env.videos=", 2, &["env.videos"]);
}
