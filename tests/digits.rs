use crate::support::{Workdir, number, reply};

const CONFIG: &str = "task = 'digits'
model = { patch_units = 16, gaze_units = 4, glimpse_units = 16, hidden_units = 16 }
train = { episodes = 3200, batch = 16 }
optimizer.lr = 0.01
eval = { episodes = 50, validation = 20 }
env = { shift = 0, distort = 0, glimpses = 3 }";

/// Made-up data in which class `k` is a bar in one of eight rows near the centre.
pub fn desk_with_bars() -> Workdir {
    let labels = Vec::from_iter((0..100).map(|index| index % 8));
    let dir = desk_with_digits(&labels, |label, at| 255 * u8::from(at / 28 == 10 + usize::from(label)));
    dir.write("bars.toml", CONFIG);
    dir
}

/// MNIST's files, with the same images for training and the test.
pub fn desk_with_digits(labels: &[u8], pixel: fn(u8, usize) -> u8) -> Workdir {
    let dir = Workdir::new();
    let count = labels.len() as u32;
    let pixels = labels.iter().flat_map(|&label| (0..784).map(move |at| pixel(label, at)));
    let images = Vec::from_iter([0x803, count, 28, 28].into_iter().flat_map(u32::to_be_bytes).chain(pixels));
    let labels = [[0x801, count].map(u32::to_be_bytes).as_flattened(), labels].concat();
    for part in ["train", "t10k"] {
        dir.write(&format!("data/mnist/{part}-images-idx3-ubyte"), &images);
        dir.write(&format!("data/mnist/{part}-labels-idx1-ubyte"), &labels);
    }
    dir
}

#[test]
fn made_up_digits_are_learnt_with_one_rollout() {
    let dir = desk_with_bars();
    let eval = &dir.run("train bars.toml --data data --out run")["eval"];
    assert_eq!((&eval["metric"], number(&eval["score"])), (&"error_rate".into(), 0.0));
    assert_eq!((number(&eval["episodes"]), number(&eval["rollouts"])), (50.0, 1.0));
    dir.fails("eval run --data data --set eval.episodes=101", 2, &["eval.episodes", "100"]);
}

#[test]
fn every_digit_preset_trains_and_draws_new_scenes_for_a_new_seed() {
    let dir = desk_with_bars();
    for preset in ["mnist-translated", "mnist-cluttered", "mnist-cluttered-100", "mnist-pairs", "mnist-sums"]
    {
        let small = "--set train.episodes=256 --set eval.episodes=100 --set eval.validation=10";
        let reply = dir.run(&format!("train {preset} --data data --out {preset} {small}"));
        assert_eq!(dir.run(&format!("eval {preset}")), reply["eval"]);
        assert_ne!(dir.run(&format!("eval {preset} --seed 1")), reply["eval"]);
    }
}

#[test]
fn the_papers_table_counts_parameters_and_multiply_adds() {
    let dir = desk_with_bars();
    let small = "--set train.episodes=256 --set eval.episodes=10 --set eval.validation=10";
    let rows = &dir.run(&format!("reproduce digits --only mnist.fc --seeds 1 --data data {small}"))["rows"];
    let weights = 784 * 256 + 256 * 256 + 256 * 10;
    assert_eq!([&rows[0]["multiply_adds"], &rows[0]["parameters"]], [weights, weights + 256 + 256 + 10]);
    assert!((number(&rows[0]["paper"]) - 0.0169).abs() < 1e-9);
    dir.fails("reproduce dram --only cifar", 2, &["cifar", "mnist-sums.dram"]);
}

#[test]
fn bad_data_ends_with_status_2_and_leaves_no_run() {
    let dir = desk_with_bars();
    let name = "data/mnist/t10k-images-idx3-ubyte";
    dir.write(name, &dir.read(name)[..5000]);
    dir.fails("train bars.toml --data data --out run", 2, &[name, "truncated"]);
    dir.fails("train bars.toml --data elsewhere --out run", 2, &["elsewhere/mnist", "no such file"]);
    assert!(!dir.path("run").exists());
}

#[test]
#[ignore = "needs MNIST in FOVEATE_DATA"]
fn on_real_mnist_the_learnt_gaze_beats_a_random_and_a_fixed_one() {
    let dir = Workdir::new();
    let data = std::env::var_os("FOVEATE_DATA").expect("set FOVEATE_DATA");
    let output = dir.command("train mnist --set train.episodes=220000").env("FOVEATE_DATA", data).output();
    let eval = &reply(output.unwrap(), 0)["eval"];
    let error = number(&eval["score"]);
    assert!(error < 0.06 && eval["episodes"] == 10_000, "{eval}");
    assert!(
        error < number(&eval["baselines"]["random"]) && error < number(&eval["baselines"]["fixed"]),
        "{eval}"
    );
}

#[test]
fn one_glimpse_is_enough_where_it_sees_the_class() {
    let dir = desk_with_bars();
    let dram = "--set model.kind=dram --set model.convolutions=[] --set model.context_convolutions=[]";
    for (run, options) in [("ram", ""), ("dram", dram), ("context", &format!("{dram} --set model.context=4"))]
    {
        let one = "--set env.glimpses=1 --set env.first_gaze=centre --set train.spread_weight=0.1";
        let eval = &dir.run(&format!("train bars.toml --data data {one} {options} --out {run}"))["eval"];
        assert!(number(&eval["score"]) < 0.3, "{run}: {eval}");
    }
    image::GrayImage::new(28, 28).save(dir.path("blank.png")).unwrap();
    assert_eq!(
        dir.run("predict ram blank.png")["predictions"][0]["gazes"],
        serde_json::json!([[14.0, 14.0]])
    );
}
