use foveate_env::clips::{Clip, Frames, World};
use foveate_env::geometry::FrameShape;
use foveate_env::rng::KeyedRng;
use foveate_experiments::device::DeviceChoice;
use foveate_experiments::{Config, Run, Setup};
use safetensors::SafeTensors;

use crate::support::{TINY, Workdir, number};

const SMALL: &str = "model = { patch_units = 32, gaze_units = 16, glimpse_units = 32, hidden_units = 32 }
optimizer.lr = 0.01
eval.episodes = 200";

#[test]
fn every_method_learns_to_beat_a_random_and_a_fixed_gaze() {
    for (method, episodes, least) in
        [("distance", 3000, 0.85), ("reinforce", 10_000, 0.5), ("pool", 10_000, 0.5)]
    {
        let dir = Workdir::new();
        dir.write("small.toml", SMALL);
        let eval = &dir
            .run(&format!("train small.toml --set train.method={method} --set train.episodes={episodes}"))["eval"];
        assert!(number(&eval["score"]) > least, "{method}: {eval}");
        assert!(number(&eval["baselines"]["random"]) < 0.1 && number(&eval["baselines"]["fixed"]) < 0.1);
    }
}

#[test]
fn reinforce_moves_every_parameter() {
    let dir = Workdir::new();
    let [still, moved] = ["0", "0.01"].map(|lr| {
        dir.run(&format!("train tiny.toml --set train.method=reinforce --set optimizer.lr={lr} --out {lr}"));
        dir.run(&format!("export {lr} --out weights"));
        dir.read("weights")
    });
    let [still, moved] = [&still, &moved].map(|bytes| SafeTensors::deserialize(bytes).unwrap());
    assert_eq!(still.len(), 12);
    for (name, tensor) in still.iter() {
        assert_ne!(tensor.data(), moved.tensor(name).unwrap().data(), "{name}");
    }
}

#[test]
fn the_trace_gives_the_score_and_the_baselines_their_published_values() {
    let dir = Workdir::new();
    dir.run("train tiny.toml --out run");
    for (motion, random, fixed) in
        [("constant", 0.055, 0.064), ("variable", 0.054, 0.057), ("static", 0.932, 0.061)]
    {
        let eval =
            dir.run(&format!("eval run --set env.motion={motion} --set eval.episodes=2000 --trace trace"));
        let mut frames = 0;
        let mut hits = 0;
        let mut found = 0;
        for episode in dir.lines("trace") {
            let length = episode["ball"].as_array().unwrap().len();
            assert_eq!(episode["gaze"].as_array().unwrap().len(), length);
            let offset = |t: usize, axis: usize| {
                number(&episode["ball"][t][axis]).floor() - number(&episode["gaze"][t][axis]).round()
            };
            let count =
                (1..length).filter(|&t| (0..2).all(|axis| (-3.0..=2.0).contains(&offset(t, axis)))).count();
            frames = frames + length - 1;
            hits += count;
            found += count.min(1);
        }
        let expected = if motion == "static" { found as f64 / 2000.0 } else { hits as f64 / frames as f64 };
        assert!((number(&eval["score"]) - expected).abs() < 1e-4, "{motion}");
        assert!((number(&eval["baselines"]["random"]) - random).abs() < 0.02, "{eval}");
        assert!((number(&eval["baselines"]["fixed"]) - fixed).abs() < 0.02, "{eval}");
    }
}

#[test]
fn gd_in_parts_is_one_step_on_the_whole_set() {
    let dir = Workdir::new();
    let losses = ["gd --set train.batch=5", "sgd --set train.batch=12"].map(|rule| {
        let run = dir.run(&format!(
            "train tiny.toml --set env.max_steps=9 --set train.examples=12 --set optimizer.lr=0.1 --set optimizer.rule={rule}"
        ));
        number(&dir.lines(&format!("{}/metrics.jsonl", run["run"].as_str().unwrap()))[1]["loss"])
    });
    assert!((losses[0] - losses[1]).abs() < 1e-5, "{losses:?}");
}

/// A dot in the corner of a wide frame. Its clips have `frames` pictures for three points.
struct Corner {
    frames: usize,
}

impl World for Corner {
    fn shape(&self) -> FrameShape {
        FrameShape { channels: 2, height: 10, width: 30 }
    }

    fn clip(&self, _: &mut KeyedRng) -> Clip {
        let pixels = (0..600 * self.frames).map(|at| f32::from(at % 600 == 87)).collect();
        Clip { path: vec![[27.5, 2.5]; 3], frames: Frames::Pixels(pixels) }
    }
}

#[test]
fn a_world_of_ones_own_trains_and_a_broken_one_is_refused() {
    let dir = Workdir::new();
    let config = Config::from_toml(&format!("task = 'custom'\noptimizer.lr = 0.03\n{TINY}")).unwrap();
    let config = config.with(&["train.episodes=400"]).unwrap();
    let train = |run, frames| {
        Run::train(&dir.path(run), &config, 0, &Setup::new(DeviceChoice::Flex)?.with_world(Corner { frames }))
    };
    let eval = train("good", 3).unwrap().eval;
    assert_eq!((eval.score, eval.baselines["fixed"]), (1.0, 0.0));
    assert!(train("bad", 2).unwrap_err().to_string().contains("one frame"));
    dir.fails("eval good", 2, &["custom"]);
}
