//! The tracker's learnt decisions: what the shipped policy makes of exits, cuts and twins, and its training.

use image::{Rgb, RgbImage, imageops};

use crate::support::{Workdir, number};
use crate::video::{FIRST, generated_video};

const CONFIG: &str = "
task = 'video-policy'
env = { videos = 'card', max_steps = 12, trackers = ['builtin'] }
train = { episodes = 8, round = 4, updates = 30, batch = 4, replay = 6, guided = 0 }
optimizer = { lr = 3e-3, warmup = 0, schedule = 'constant' }
eval = { episodes = 3, validation = 1 }
log.every = 10
";

/// Tracks the card through 60 frames, which show it at the `places` of each time, on waves of the given `rate`.
/// Returns each frame's x and status, and the reply.
fn track_card(
    places: impl Fn(i64) -> Vec<i64>,
    rate: impl Fn(i64) -> f32,
) -> (Vec<(f64, String)>, serde_json::Value) {
    let dir = generated_video("frames", 1, 1);
    let first = image::open(dir.path("frames/f0.png")).unwrap().into_rgb8();
    let card = imageops::crop_imm(&first, 30, 40, 24, 32).to_image();
    for t in 0..60 {
        let wave = |at: u32, rate: f32| (120.0 + 50.0 * (rate * at as f32).sin()) as u8;
        let ground = |x, y| Rgb([wave(x + y, rate(t)), wave(3 * y, rate(t)), wave(x, 0.03)]);
        let mut frame = RgbImage::from_fn(200, 120, ground);
        places(t).into_iter().for_each(|x| imageops::replace(&mut frame, &card, x, 40));
        frame.save(dir.path(&format!("frames/f{t}.png"))).unwrap();
    }
    let reply = dir.run(&format!("track builtin frames --box {FIRST} --csv rows.csv"));
    let row = |line: &str| {
        let cells = Vec::from_iter(line.split(','));
        assert_eq!((cells[9] == "1", cells[11]), (["hidden", "left"].contains(&cells[10]), ""), "{line}");
        (cells[3].parse().unwrap(), cells[10].to_owned())
    };
    (dir.text("rows.csv").lines().skip(1).map(row).collect(), reply)
}

#[test]
fn a_card_that_goes_out_has_left_and_its_standing_twin_is_not_taken_for_it() {
    // It is out of the frame from time 18 on.
    let (rows, reply) = track_card(|t| vec![30 - 3 * t, 75], |_| 0.05);
    assert!(rows[..10].iter().all(|(_, status)| status == "held"), "{rows:?}");
    assert!(rows[22..].iter().all(|(_, status)| status == "left"), "{rows:?}");
    let span = &reply["review"][0];
    assert!(span["id"] == 1 && span["last"] == 60 && span["reason"] == "left", "{reply}");
    assert!((11.0..=22.0).contains(&number(&span["first"])), "{reply}");
}

#[test]
fn a_card_that_stands_still_keeps_its_box() {
    let (rows, reply) = track_card(|_| vec![30], |_| 0.05);
    assert!(rows.iter().all(|(x, status)| (x - 31.0).abs() < 1.5 && status == "held"), "{rows:?}");
    assert_eq!(reply["review"], serde_json::json!([]));
}

#[test]
fn nothing_is_claimed_after_a_cut() {
    let (rows, _) =
        track_card(|t| Vec::from_iter((t < 20).then_some(30 + t)), |t| if t < 20 { 0.05 } else { 0.23 });
    assert!(rows[20..].iter().all(|(_, status)| status == "hidden" || status == "left"), "{rows:?}");
}

fn desk() -> Workdir {
    let dir = generated_video("card/img", 30, 1);
    dir.write("card/groundtruth_rect.txt", dir.text("truth"));
    dir.write("own.toml", CONFIG);
    dir
}

#[test]
fn a_policy_learns_from_the_truth_and_its_export_tracks() {
    let dir = desk();
    let eval = &dir.run("train own.toml --set train.guided=4 --set train.updates=60 --out run")["eval"];
    assert!(number(&eval["overlap"]) > 0.6, "{eval}");
    dir.run("export run --out policy.safetensors");
    dir.run("track builtin card --csv shipped.csv");
    dir.run("track builtin card --set tracker.policy=policy.safetensors --csv own.csv");
    assert_ne!(dir.text("own.csv"), dir.text("shipped.csv"));
    assert!(number(&dir.run("score own.csv truth")["mean_overlap"]) > 0.7);

    dir.run("export builtin --out network.safetensors");
    let track = "track builtin card --out boxes --set tracker.policy";
    dir.fails(&format!("{track}=network.safetensors"), 2, &["tracker.policy", "no tracker's policy"]);
    dir.fails(&format!("{track}=truth"), 2, &["tracker.policy", "truth", "`export`"]);
    dir.fails(
        "train own.toml --set env.trackers=['policy.safetensors'] --out other",
        2,
        &["env.trackers", "policy"],
    );
}

#[test]
fn ppo_resumes_exactly_and_moves_the_weights_beyond_imitation() {
    let dir = desk();
    let train = "train own.toml --set train.updates=3 --set ppo.coef";
    dir.run(&format!("{train}=1 --out whole"));
    dir.run(&format!("{train}=1 --set train.episodes=4 --out halves"));
    dir.run("resume halves --set train.episodes=8");
    assert_eq!(dir.weights("whole"), dir.weights("halves"));
    dir.run(&format!("{train}=1e-30 --out imitation"));
    assert_ne!(dir.weights("whole"), dir.weights("imitation"));
}
