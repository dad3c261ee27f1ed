use safetensors::SafeTensors;

use crate::support::{Workdir, number};

#[test]
fn the_final_reward_alone_moves_every_weight() {
    let dir = Workdir::new();
    let train =
        "train catch-ram --set eval.episodes=2000 --set eval.validation=1 --set train.entropy_weight=0";
    let eval = &dir.run(&format!("{train} --set train.episodes=64 --out early"))["eval"];
    dir.run(&format!("{train} --set train.episodes=256 --out later"));
    let [early, later] = ["early", "later"].map(|run| {
        dir.run(&format!("export {run} --out weights"));
        dir.read("weights")
    });
    let [early, later] = [&early, &later].map(|bytes| SafeTensors::deserialize(bytes).unwrap());
    assert_eq!(early.len(), 14);
    for (name, tensor) in early.iter() {
        assert_ne!(tensor.data(), later.tensor(name).unwrap().data(), "{name}");
    }
    // A paddle that ignores the ball covers 2 of the 24 columns.
    assert_eq!(eval["metric"], "catch_rate");
    assert!((number(&eval["baselines"]["still"]) - 2.0 / 24.0).abs() < 0.02, "{eval}");
}
