//! A rough estimate of the work that a config asks for.

use foveate_models::encoder::{conv_multiply_adds, conv_shapes};
use foveate_models::optimizers::Rule;

use super::choices::{Architecture, TaskKind};
use super::file::ConfigFile;
use super::footprint::ConvStack;
use crate::work::Work;

/// In launches: an update's loss, its optimizer's step, and Muon's iterations.
const PER_LOSS: usize = 30;
const PER_OPTIMIZER_STEP: usize = 5;
const PER_MUON_STEP: usize = 170;
/// Likewise a step forwards and backwards: of RAM as a classifier, of DRAM, and with a correlation filter.
const PER_RAM_STEP: usize = 3;
const PER_DRAM_STEP: usize = 45;
const PER_FILTER_STEP: usize = 120;
/// And a step of a player, a batch of photographs, and a batch of a video tracker's clips.
const PER_ACTION: usize = 10;
const PER_PHOTO_BATCH: usize = 300;
const PER_CLIP_BATCH: usize = 1000;
/// MobileNetV3-Large's multiply-adds for each pixel. It stands for every encoder, since none is open yet.
const ENCODER_PER_PIXEL: usize = 4400;
const FRAMES_PER_CLIP: usize = 4;
/// Learning from an example takes a forward pass, and two for the gradients.
const PASSES: usize = 3;

impl ConvStack<'_> {
    /// The multiply-adds for one input, and the values of the last map.
    fn work(&self) -> (usize, usize) {
        let last = conv_shapes(self.input, self.layers).and_then(|mut maps| maps.pop()).unwrap_or(self.input);
        (conv_multiply_adds(self.input, self.layers).unwrap_or_default(), last.iter().product())
    }
}

impl ConfigFile {
    pub(super) fn training_work(&self) -> Work {
        let Self { env, train, dqn, ppo, .. } = self;
        let muon = if self.optimizer.rule == Rule::Muon { PER_MUON_STEP } else { 0 };
        let step = Work { launches: (PER_OPTIMIZER_STEP + muon) as f64, ..Work::default() };
        let update = |examples| self.forward(PASSES * examples) + replayed(PER_LOSS) + step;
        let action = |games| self.forward(games) + Work { read_backs: 1.0, ..replayed(PER_ACTION) };
        let actions = action(env.copies) * (train.steps as f64 / env.copies as f64);
        let batches = train.episodes as f64 / train.batch as f64;
        match self.task {
            TaskKind::Dqn => {
                let updates = train.steps as f64 / dqn.every as f64;
                (update(train.batch) + self.forward(train.batch)) * updates + actions
            }
            TaskKind::Ppo => {
                update(train.batch) * (train.steps as f64 * ppo.epochs as f64 / train.batch as f64) + actions
            }
            TaskKind::Catch => {
                let steps = self.longest_episode();
                (update(train.batch * steps) + action(train.batch) * steps as f64) * batches
            }
            _ => (self.batch_of_episodes(PASSES) + step) * batches,
        }
    }

    /// A test of a game waits for each of its steps, so it is left at no work at all.
    pub(super) fn evaluation_work(&self) -> Work {
        match self.task {
            TaskKind::Dqn | TaskKind::Ppo | TaskKind::Catch | TaskKind::Video => Work::default(),
            _ => {
                let batch = self.batch_of_episodes(1) + Work { read_backs: 1.0, ..Work::default() };
                batch * (self.eval.episodes as f64 / self.train.batch as f64)
            }
        }
    }

    /// So many `passes` of the network over one batch.
    fn batch_of_episodes(&self, passes: usize) -> Work {
        let Self { env, model, train, .. } = self;
        let steps = self.longest_episode();
        let encoder = |pixels: usize| Work {
            multiply_adds: train.batch as f64 * pixels as f64 * ENCODER_PER_PIXEL as f64,
            ..Work::default()
        };
        let is_tracker = matches!(self.task, TaskKind::Track | TaskKind::Custom);
        let per_step = match model.kind {
            Architecture::Dram if model.matching > 0 => PER_FILTER_STEP,
            Architecture::Dram => PER_DRAM_STEP,
            // One kernel takes all steps.
            _ if is_tracker => 0,
            _ => PER_RAM_STEP,
        };
        let launches = PER_LOSS + per_step * steps;
        match self.task {
            TaskKind::Photos | TaskKind::Megapixel => {
                let pixels = env.canvas.pow(2) + env.glimpses * model.patch.pow(2);
                encoder(pixels) + Work { read_backs: 1.0, ..replayed(PER_PHOTO_BATCH) }
            }
            TaskKind::Video => {
                Work { launches: PER_CLIP_BATCH as f64, ..encoder(FRAMES_PER_CLIP * model.patch.pow(2)) }
            }
            _ if is_tracker => {
                Work { launches: launches as f64, ..self.forward(passes * train.batch * steps) }
            }
            _ => self.forward(passes * train.batch * steps) + replayed(launches),
        }
    }

    /// The arithmetic of so many `steps`.
    fn forward(&self, steps: usize) -> Work {
        Work { multiply_adds: steps as f64 * self.multiply_adds_per_step() as f64, ..Work::default() }
    }

    fn multiply_adds_per_step(&self) -> usize {
        let model = &self.model;
        let (convolutions, features) = match self.conv_stacks().first() {
            Some(stack) => stack.work(),
            None => {
                let side = if self.env.resize > 0 { self.env.resize } else { self.likely_side() };
                let input = [self.env.stack, side, side];
                ConvStack { key: "model.convolutions", input, layers: &model.convolutions }.work()
            }
        };
        let core = model.core.gates() * model.hidden_units;
        // DQN has no key `model.kind`.
        match if self.task == TaskKind::Dqn { Architecture::Conv } else { model.kind } {
            Architecture::Ram => {
                let retina = model.retina().outputs(self.frame_shape().channels) * model.patch_units;
                let mix = (model.patch_units + model.gaze_units) * model.glimpse_units;
                retina + mix + (model.glimpse_units + model.hidden_units) * core
            }
            Architecture::Dram => {
                convolutions
                    + features * model.patch_units
                    + (model.glimpse_units + 3 * model.hidden_units) * core
            }
            Architecture::Conv | Architecture::Fc => {
                let hidden = if self.task.counts_steps() { &model.hidden[..] } else { &[model.hidden_units] };
                let widths = [&[features], hidden].concat();
                convolutions + widths.windows(2).map(|pair| pair[0] * pair[1]).sum::<usize>()
            }
        }
    }

    /// A game's shape is known only once it is open. This side would leave a last map of 7×7, as in DQN.
    fn likely_side(&self) -> usize {
        self.model.convolutions.iter().rev().fold(7, |side, [_, kernel, stride]| (side - 1) * stride + kernel)
    }
}

fn replayed(launches: usize) -> Work {
    Work { replayed_launches: launches as f64, ..Work::default() }
}

#[cfg(test)]
mod tests {
    use crate::config::{Config, PRESETS};
    use crate::work::Work;

    fn training(preset: &str, changes: &[&str]) -> Work {
        Config::load(preset, changes).unwrap().training_work()
    }

    #[test]
    fn the_estimate_matches_cases_worked_by_hand() {
        // 108 × 128 + 256 × 256 + 512 × 1,024 for each step, and three passes over 16 × 24 steps.
        let update = Work { multiply_adds: 603_648.0 * 3.0 * 16.0 * 24.0, launches: 35.0, ..Work::default() };
        assert_eq!(training("track", &["env.max_steps=24", "train.episodes=160"]), update * 10.0);
        // Maps of 13×13 and 6×6, and two steps of four games for each update.
        let pong = f64::from(13 * 13 * 32 * 108 + 6 * 6 * 32 * 288 + 6 * 6 * 32 * 256);
        let update = Work {
            multiply_adds: pong * (4.0 * 32.0 + 8.0),
            launches: 5.0,
            replayed_launches: 50.0,
            read_backs: 2.0,
        };
        assert_eq!(training("pong", &["train.steps=800000"]), update * 100_000.0);
    }

    #[test]
    fn a_gpu_pays_only_for_long_jobs_with_large_products() {
        let pays = |work: Work, cores| work.seconds_on_gpu() < work.seconds_on_cpu(cores);
        assert!(pays(training("mnist", &[]), 2) && pays(training("megapixel", &[]), 64));
        assert!(!pays(training("mnist", &["train.episodes=1280"]), 2));
        assert!(!pays(training("catch-dqn", &[]), 2));
        assert!(!pays(Config::load("mnist", &[""; 0]).unwrap().evaluation_work(), 2));
    }

    #[test]
    fn every_preset_has_some_work() {
        for preset in PRESETS {
            let work = training(preset.name, &[]);
            assert!(
                work.multiply_adds > 1e6 && work.seconds_on_gpu().is_finite(),
                "{}: {work:?}",
                preset.name
            );
        }
    }
}
