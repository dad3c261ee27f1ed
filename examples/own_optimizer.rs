//! Trains with a rule of your own, LAMB, and races it against ours. Run it again to resume a training that was killed.
//!
//! ```sh
//! cargo run --release --example own_optimizer -- runs/lamb
//! ```

use std::path::PathBuf;

use foveate::experiments::studies::race;
use foveate::models::ops::Value;
use foveate::models::optimizers::{Hyperparameters, Norm};
use foveate::{Config, CustomOptimizer, DeviceChoice, Run, Setup, UpdateRule};

const CONFIG: &str = r#"
base = "track"
optimizer = { rule = "custom", lr = 0.02, eps = 1e-6 }
train.episodes = 4000
checkpoint.every = 20
"#;

/// Adam's step with decay, scaled to the norm of its parameter (You et al. 2020).
#[derive(Clone)]
pub struct Lamb;

impl UpdateRule for Lamb {
    fn slots(&self) -> usize {
        2
    }

    fn update<'a>(&self, step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>, norm: Norm<'_, 'a>) {
        let [theta, m, s] = values else { unreachable!() };
        *m = step.beta1 * *m + (1.0 - step.beta1) * g;
        *s = step.beta2 * *s + (1.0 - step.beta2) * g * g;
        let adam =
            step.bias_correction(step.beta1) * *m / step.denominator(step.bias_correction(step.beta2) * *s);
        let direction = adam + step.weight_decay * *theta;
        let [size, length] = [*theta, direction].map(norm);
        let trust_ratio = size.min(length).select(size / length, 1.0);
        *theta = *theta - step.lr * trust_ratio * direction;
    }
}

fn main() -> anyhow::Result<()> {
    let folder = std::env::args_os().nth(1).map_or("runs/lamb".into(), PathBuf::from);
    let setup = Setup::new(DeviceChoice::Auto)?.with_optimizer(CustomOptimizer::from_rule("lamb", Lamb));
    let run = folder.join("run");
    let result = if run.join("run.json").exists() {
        Run::open(&run)?.resume(&[], &setup)?
    } else {
        Run::train(&run, &Config::from_toml(CONFIG)?, 0, &setup)?
    };
    println!("{}", result.eval.table());
    println!("{}", race::run(Some("rosenbrock"), &[], 0, 200, &folder.join("race"), &setup)?.table());
    Ok(())
}
