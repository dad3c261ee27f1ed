//! Trains a network and a loss of your own, written in plain Burn: a GRU that learns where to look.
//!
//! Each episode is a row of cells, of which the agent sees one at a time. The first cell says which other one
//! holds the answer, so the agent must read it, look there, and report what it saw.
//!
//! ```sh
//! cargo run --release --example own_task -- runs/pointer [DEVICE]
//! ```

use anyhow::Result;
use burn::nn::gru::{Gru, GruConfig};
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use foveate::{BatchContext, Config, HeldOut, Metric, Run, Setup, Task};
use rand::{Rng, RngExt};

const CELLS: usize = 4;
const HIDDEN: usize = 32;

#[derive(Module, Debug)]
pub(crate) struct Agent {
    core: Gru,
    gaze: Linear,
    answer: Linear,
}

impl Agent {
    pub(crate) fn new(device: &Device) -> Self {
        let head = || LinearConfig::new(HIDDEN, CELLS).init(device);
        Self { core: GruConfig::new(CELLS, HIDDEN, true).init(device), gaze: head(), answer: head() }
    }

    /// Gives the log probabilities of the gaze that it took `[B, 1]`, and of each answer `[B, CELLS]`.
    fn play(&self, episodes: &Episodes, exploration: f32) -> (Tensor<2>, Tensor<2>) {
        let look = |place, state| {
            let symbol: Tensor<3> = episodes.cells.clone().gather(1, place).one_hot(CELLS).float();
            self.core.forward(symbol, state).squeeze_dim::<2>(1)
        };
        let state = look(episodes.answers.zeros_like(), None);
        let gazes = log_softmax(self.gaze.forward(state.clone()), 1);
        let place = (gazes.clone().detach() + episodes.gumbel_noise.clone() * exploration).argmax(1);
        let state = look(place.clone(), Some(state));
        (gazes.gather(1, place), log_softmax(self.answer.forward(state), 1))
    }
}

pub(crate) struct Episodes {
    cells: Tensor<2, Int>,
    answers: Tensor<2, Int>,
    /// Added to log probabilities, it makes their largest a sample.
    gumbel_noise: Tensor<2>,
}

impl Episodes {
    fn draw(count: usize, rng: &mut impl Rng, device: &Device) -> Self {
        let symbols = Vec::from_iter((0..count * CELLS).map(|_| rng.random_range(1..CELLS as i32)));
        let noise = Vec::from_iter((0..count * CELLS).map(|_| -(-rng.random_range(1e-9..1f32).ln()).ln()));
        let cells = Tensor::<2, Int>::from_data(TensorData::new(symbols, [count, CELLS]), device);
        let answers = cells.clone().gather(1, cells.clone().narrow(1, 0, 1));
        Self {
            cells,
            answers,
            gumbel_noise: Tensor::from_data(TensorData::new(noise, [count, CELLS]), device),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Pointer;

impl Task for Pointer {
    type Model = Agent;
    type Batch = Episodes;

    fn collect(&mut self, _: &Agent, context: BatchContext) -> Result<Episodes> {
        Ok(Episodes::draw(context.examples.len(), context.rng, context.device))
    }

    /// Cross-entropy for the answer, and REINFORCE for the gaze, whose reward is the answer's likelihood.
    fn loss(&self, agent: &Agent, episodes: Episodes) -> Tensor<1> {
        let (gaze, answers) = agent.play(&episodes, 1.0);
        let likelihood = answers.gather(1, episodes.answers);
        let reward = likelihood.clone().detach();
        let advantage = reward.clone() - reward.mean().unsqueeze();
        -(likelihood + gaze * advantage).mean()
    }

    fn metric(&self) -> Metric {
        Metric::ERROR_RATE
    }

    fn score(&self, agent: &Agent, held_out: HeldOut) -> Result<f64> {
        let episodes = Episodes::draw(held_out.episodes, &mut held_out.rng(), held_out.device);
        let (_, answers) = agent.play(&episodes, 0.0);
        Ok(answers.argmax(1).not_equal(episodes.answers).float().mean().into_scalar::<f32>().into())
    }
}

fn main() -> Result<()> {
    let argument = |index, default: &str| std::env::args().nth(index).unwrap_or(default.into());
    let setup =
        Setup::new(argument(2, "auto").parse().map_err(anyhow::Error::msg)?)?.with_task(Pointer, Agent::new);
    let config = Config::load("own", &["train.episodes=25600", "optimizer.lr=0.01"])?;
    let result = Run::train(argument(1, "runs/pointer").as_ref(), &config, 0, &setup)?;
    println!("{}", result.eval.table());
    anyhow::ensure!(result.eval.score < 0.05, "it has not learnt");
    Ok(())
}
