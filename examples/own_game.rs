//! Trains PPO in a game of your own, where a boat must be steered to a buoy. Then the policy plays it from memory.
//!
//! ```sh
//! cargo run --release --example own_game -- runs/boat
//! ```

use std::path::PathBuf;

use foveate::env::geometry::FrameShape;
use foveate::env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate::{
    Action, ActionSpace, Config, Controller, DeviceChoice, Env, EnvSpec, ObsDtype, Run, Setup, StepType,
    TimeStep, Weights,
};
use rand::RngExt;

const CONFIG: &str = r#"
task = "ppo"
env = { game = "custom", max_steps = 100 }
train.steps = 100000
"#;
const MOORING_DISTANCE: f32 = 0.1;

/// The buoy is at the origin.
#[derive(Clone, Default)]
struct Boat {
    position: [f32; 2],
    velocity: [f32; 2],
}

impl Boat {
    fn observation(&self) -> Vec<u8> {
        [self.position, self.velocity].as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect()
    }
}

impl Env for Boat {
    fn spec(&self) -> EnvSpec {
        let vector = FrameShape { channels: 1, height: 1, width: 4 };
        EnvSpec::new(vector, ObsDtype::F32, ActionSpace::Continuous { dim: 2 })
    }

    fn reset(&mut self, mut rng: KeyedRng) -> TimeStep {
        *self = Self { position: [(); 2].map(|()| rng.random_range(-1.0..1.0)), velocity: [0.0; 2] };
        TimeStep::new(self.observation(), 0.0, StepType::First)
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        let Action::Continuous(thrust) = action else { panic!("the boat's actions are continuous") };
        self.velocity = [0, 1].map(|axis| 0.9 * self.velocity[axis] + 0.02 * thrust[axis]);
        self.position = [0, 1].map(|axis| self.position[axis] + self.velocity[axis]);
        let distance = self.position[0].hypot(self.position[1]);
        let step_type = if distance < MOORING_DISTANCE { StepType::Terminal } else { StepType::Middle };
        TimeStep::new(self.observation(), -distance, step_type)
    }
}

fn main() -> anyhow::Result<()> {
    let folder = std::env::args_os().nth(1).map_or("runs/boat".into(), PathBuf::from);
    let setup = Setup::new(DeviceChoice::Auto)?.with_env(Boat::default());
    let result = Run::train(&folder, &Config::from_toml(CONFIG)?, 0, &setup)?;
    println!("{}", result.eval.table());

    let mut controller = Controller::open(&folder, Weights::Last, &setup)?;
    let mut boat = Boat::default();
    let mut step = boat.reset(keyed_rng(1, Purpose::Test, 0));
    for count in 1..=100 {
        step = boat.step(&controller.act(&[step])?[0]);
        if step.step_type.is_last() {
            println!("Moored after {count} steps.");
            return Ok(());
        }
    }
    anyhow::bail!("the boat missed the buoy")
}
