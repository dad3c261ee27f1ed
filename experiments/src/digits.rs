//! Classifying digits from a few glimpses (Mnih et al. 2014).

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::softmax;
use foveate_env::mnist::{Images, MIRRORS, Mnist};
use foveate_env::scenes::Layout;
use foveate_env::stream::{Purpose, Stream, stream};
use foveate_env::world::FrameShape;
use foveate_models::agent::{Agent, AgentConfig};
use foveate_models::episodes::{Episodes, Steering, indices, points, values};
use foveate_models::loss;

use crate::config::{FirstGaze, Reward, Settings};
use crate::error::{bad_input, require};
use crate::evaluation::Evaluation;
use crate::experiment::{Film, Shot, Tracer};
use crate::setup::Setup;
use crate::trainer::{Task, gaze_noise, gaze_paths, random_gaze};

const CLASSES: usize = 10;

pub(crate) struct Digits {
    data: Mnist,
    settings: Settings,
    seed: u64,
    device: Device,
}

/// Who chooses the gazes after the first.
#[derive(Clone, Copy)]
enum Looker {
    Agent,
    Random,
    /// The centre.
    Fixed,
}

impl Digits {
    pub(crate) fn mnist(settings: &Settings, seed: u64, setup: &Setup) -> Result<Self> {
        let folder = match &setup.data {
            Some(folder) => folder.join("mnist"),
            None => {
                let home = std::env::home_dir()
                    .ok_or_else(|| bad_input!("there is no home folder: pass `--data`"))?;
                let folder = home.join(".cache/foveate/mnist");
                Mnist::download(&folder, &MIRRORS)
                    .map_err(|error| bad_input!("{error}; `--data` can point at a copy"))?;
                folder
            }
        };
        Self::new(Mnist::load(&folder)?, settings, seed, &setup.device)
    }

    pub(crate) fn new(data: Mnist, settings: &Settings, seed: u64, device: &Device) -> Result<Self> {
        require!(settings.env.canvas >= data.train.side, "`env.canvas` is smaller than the images");
        let (train, test, eval) = (data.train.labels.len(), data.test.labels.len(), &settings.eval);
        require!(
            eval.episodes <= test,
            "`eval.episodes` is {}, but there are {test} test digits",
            eval.episodes
        );
        require!(
            eval.validation + settings.train.examples.max(1) <= train,
            "`eval.validation` and `train.examples` need more than the {train} training digits"
        );
        Ok(Self { data, settings: settings.clone(), seed, device: device.clone() })
    }

    fn validation(&self) -> Range<usize> {
        self.data.train.labels.len() - self.settings.eval.validation..self.data.train.labels.len()
    }

    /// Scenes of the chosen images, ready to be played.
    fn episodes(
        &self,
        images: &Images,
        chosen: &[usize],
        shift: usize,
        steering: Steering,
        rng: &mut Stream,
    ) -> Episodes {
        let (side, glimpses) = (self.settings.env.canvas, self.settings.env.glimpses);
        let mut layout = Layout::new(side);
        (layout.shift, layout.clutter) = (shift, self.settings.env.clutter);
        let mut pixels = vec![0.0; chosen.len() * side * side];
        for (canvas, &index) in pixels.chunks_mut(side * side).zip(chosen) {
            layout.paint(images, index, rng, canvas);
        }
        let first =
            |_| if self.settings.env.first_gaze == FirstGaze::Random { random_gaze(rng) } else { [0.0, 0.0] };
        Episodes {
            images: Tensor::from_data(TensorData::new(pixels, [chosen.len(), 1, side, side]), &self.device),
            picks: (0..chosen.len() * glimpses).map(|row| (row / glimpses) as u32).collect(),
            lengths: vec![glimpses; chosen.len()],
            first_gaze: points(&chosen.iter().map(first).collect::<Vec<_>>(), &self.device),
            steering,
        }
    }

    /// The logits after each episode's last glimpse.
    fn verdict(&self, agent: &Agent, states: Tensor<2>) -> Tensor<2> {
        let (rows, glimpses) = (states.dims()[0], self.settings.env.glimpses);
        agent.logits(states).select(0, indices((glimpses - 1..rows).step_by(glimpses), &self.device))
    }

    /// `[rows, n]` as `[episodes, glimpses − 1, n]`: the gaze chosen after the last glimpse is never taken.
    fn taken(&self, rows: Tensor<2>) -> Tensor<3> {
        let ([count, width], glimpses) = (rows.dims(), self.settings.env.glimpses);
        rows.reshape([count / glimpses, glimpses, width]).narrow(1, 0, glimpses - 1)
    }

    fn steering(&self, looker: Looker, images: usize, rng: &mut Stream) -> Steering {
        let rows = images * self.settings.env.glimpses;
        match looker {
            Looker::Agent => Steering::Free(Tensor::zeros([rows, 2], &self.device)),
            Looker::Fixed => Steering::Given(Tensor::zeros([rows, 2], &self.device)),
            Looker::Random => Steering::Given(points(
                &(0..rows).map(|_| random_gaze(rng)).collect::<Vec<_>>(),
                &self.device,
            )),
        }
    }

    /// Every looker meets the same scenes, which `scenes` draws.
    fn error_rate(
        &self,
        agent: &Agent,
        images: &Images,
        range: Range<usize>,
        looker: Looker,
        mut scenes: Stream,
    ) -> f64 {
        let (all, mut errors) = (range.collect::<Vec<_>>(), 0);
        let mut gazes = stream(self.seed, Purpose::Baseline, 0);
        for chosen in all.chunks(self.settings.eval_batch()) {
            let steering = self.steering(looker, chosen.len(), &mut gazes);
            let states = agent.unroll(&self.episodes(images, chosen, 0, steering, &mut scenes));
            let verdicts = chosen.iter().zip(guesses(self.verdict(agent, states)));
            errors += verdicts.filter(|&(&index, guess)| images.labels[index] != guess).count();
        }
        errors as f64 / all.len() as f64
    }
}

fn guesses(logits: Tensor<2>) -> Vec<u8> {
    values(logits.argmax(1).float()).into_iter().map(|class| class as u8).collect()
}

impl Task for Digits {
    fn agent(&self) -> AgentConfig {
        self.settings.model.agent(1, CLASSES)
    }

    fn examples(&self) -> Option<usize> {
        Some(if self.settings.train.examples > 0 {
            self.settings.train.examples
        } else {
            self.validation().start
        })
    }

    /// Cross-entropy for the classifier, and REINFORCE for the gazes.
    fn loss(&mut self, agent: &Agent, examples: &[u64], rng: &mut Stream) -> Result<Tensor<1>> {
        let (batch, glimpses, std) =
            (examples.len(), self.settings.env.glimpses, self.settings.model.location_std as f32);
        let chosen: Vec<usize> = examples.iter().map(|&example| example as usize).collect();
        let labels = chosen.iter().map(|&index| usize::from(self.data.train.labels[index]));
        let labels = indices(labels, &self.device).reshape([batch, 1]);
        let noise = points(&gaze_noise(rng, batch * glimpses, std), &self.device);
        let episodes = self.episodes(
            &self.data.train,
            &chosen,
            self.settings.env.shift,
            Steering::Free(noise.clone()),
            rng,
        );

        let (states, train) = (agent.unroll(&episodes), &self.settings.train);
        let logits = self.verdict(agent, states.clone());
        let judged = logits.clone().without_autodiff();
        let reward = match train.reward {
            Reward::Correct => judged.argmax(1).equal(labels.clone()).float(),
            Reward::Probability => softmax(judged, 1).gather(1, labels.clone()),
        };
        let returns = reward.repeat_dim(1, glimpses).reshape([batch * glimpses, 1]);
        let mean = agent.mean_gaze(states.clone());
        let sample = mean.clone().without_autodiff() + noise;
        let log_p = loss::log_density(sample.clone(), mean.clone(), std);
        let gaze_loss =
            loss::reinforce(log_p, returns, agent.baseline(states), train.reinforce_weight as f32);
        let mut total = loss::cross_entropy(logits, labels) + self.taken(gaze_loss).mean();
        if train.spread_weight > 0.0 {
            let seen = vec![episodes.first_gaze.unsqueeze_dim(1), self.taken(sample.clamp(-1.0, 1.0))];
            let seen = Tensor::cat(seen, 1).narrow(1, 0, glimpses - 1);
            let radius = self.settings.model.patch as f32 / self.settings.env.canvas as f32;
            let crowding = loss::crowding(self.taken(mean), seen, radius, train.spread_reach as f32);
            total = total + crowding * train.spread_weight as f32;
        }
        Ok(total)
    }

    fn metric(&self) -> &'static str {
        "error_rate"
    }

    fn validate(&self, agent: &Agent) -> Result<f64> {
        let rng = stream(self.seed, Purpose::Validation, 0);
        Ok(self.error_rate(agent, &self.data.train, self.validation(), Looker::Agent, rng))
    }

    fn evaluate(&self, agent: &Agent, seed: u64, _: &mut Tracer) -> Result<Evaluation> {
        let episodes = self.settings.eval.episodes;
        let error = |looker| {
            self.error_rate(agent, &self.data.test, 0..episodes, looker, stream(seed, Purpose::Test, 0))
        };
        let baselines =
            [("random".to_owned(), error(Looker::Random)), ("fixed".to_owned(), error(Looker::Fixed))].into();
        Ok(Evaluation {
            score: error(Looker::Agent),
            metric: self.metric().to_owned(),
            episodes,
            rollouts: 1,
            baselines,
            details: BTreeMap::new(),
        })
    }

    fn films(&self, agent: &Agent, count: usize) -> Result<Vec<Film>> {
        let (test, mut rng) = (&self.data.test, stream(self.seed, Purpose::Test, 0));
        let chosen: Vec<usize> = (0..count.min(test.labels.len())).collect();
        let steering = self.steering(Looker::Agent, chosen.len(), &mut rng);
        let episodes = self.episodes(test, &chosen, 0, steering, &mut rng);
        let states = agent.unroll(&episodes);
        let paths = gaze_paths(
            values(episodes.first_gaze).as_chunks().0,
            &episodes.lengths,
            agent.mean_gaze(states.clone()),
        );
        let (guesses, images) = (guesses(agent.logits(states)), values(episodes.images));
        let side = self.settings.env.canvas;
        let shape = FrameShape { channels: 1, height: side, width: side };
        let film = |index: usize| {
            let shot = |(&guess, &gaze): (&u8, &[f32; 2])| Shot {
                image: images[index * shape.values()..][..shape.values()].to_vec(),
                gaze,
                caption: guess.to_string(),
                success: guess == test.labels[index],
            };
            let guesses = guesses.chunks(self.settings.env.glimpses).nth(index).unwrap_or_default();
            Film {
                shape,
                retina: self.settings.model.retina(),
                shots: guesses.iter().zip(&paths[index]).map(shot).collect(),
            }
        };
        Ok(chosen.into_iter().map(film).collect())
    }
}
