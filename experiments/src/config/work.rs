//! A rough estimate of how well a config's training would fill a GPU.

use foveate_models::encoder::{conv_multiply_adds, conv_shapes};
use foveate_models::optimizers::Rule;

use super::choices::{Architecture, TaskKind};
use super::file::ConfigFile;
use super::footprint::ConvStack;

/// In launches: an update's loss and step, Muon's iterations, and the wait for a game's actions.
const PER_UPDATE: usize = 35;
const PER_MUON_STEP: usize = 200;
const PER_READ_BACK: usize = 10;
/// Likewise a step forwards and backwards: inside RAM's kernel, of DRAM, and with a correlation filter.
const PER_RAM_STEP: usize = 3;
const PER_DRAM_STEP: usize = 45;
const PER_FILTER_STEP: usize = 120;
/// And a step of a player.
const PER_ACTION: usize = 12;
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
    /// The multiply-adds of training for each launch on a GPU. A pretrained encoder has plenty, and gives `None`.
    pub(super) fn multiply_adds_per_launch(&self) -> Option<usize> {
        let Self { env, model, train, dqn, ppo, .. } = self;
        let forward = self.multiply_adds_per_step();
        let update = PER_UPDATE + if self.optimizer.rule == Rule::Muon { PER_MUON_STEP } else { 0 };
        let action = PER_ACTION + PER_READ_BACK;
        let steps = self.longest_episode();
        let (work, launches) = match self.task {
            TaskKind::Photos | TaskKind::Megapixel | TaskKind::Video => return None,
            TaskKind::Dqn => {
                let actions = dqn.every as usize;
                ((PASSES + 1) * train.batch + actions, update + action * actions / env.copies)
            }
            TaskKind::Ppo => {
                let config = self.ppo();
                let updates = config.updates_per_rollout() as usize;
                ((PASSES * ppo.epochs + 1) * config.rollout_size(), update * updates + action * ppo.rollout)
            }
            TaskKind::Catch => ((PASSES + 1) * train.batch * steps, update + action * steps),
            TaskKind::Track | TaskKind::Custom | TaskKind::Digits | TaskKind::Svhn | TaskKind::Images => {
                let per_step = match model.kind {
                    Architecture::Dram if model.matching > 0 => PER_FILTER_STEP,
                    Architecture::Dram => PER_DRAM_STEP,
                    _ => PER_RAM_STEP,
                };
                (PASSES * train.batch * steps, update + per_step * steps)
            }
        };
        Some(forward.saturating_mul(work) / launches)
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

#[cfg(test)]
mod tests {
    use crate::config::{Config, PRESETS};

    #[test]
    fn the_estimate_matches_cases_worked_by_hand() {
        let estimate =
            |preset, changes: &[&str]| Config::load(preset, changes).unwrap().multiply_adds_per_launch();
        // 108 × 128 + 256 × 256 + 512 × 1,024 for each step, and three passes over 16 × 24 steps.
        assert_eq!(estimate("track", &["env.max_steps=24"]), Some(603_648 * 3 * 16 * 24 / (35 + 3 * 24)));
        // Maps of 13×13 and 6×6, and two steps of four games for each update.
        let pong = 13 * 13 * 32 * 108 + 6 * 6 * 32 * 288 + 6 * 6 * 32 * 256;
        assert_eq!(estimate("pong", &[]), Some(pong * (4 * 32 + 8) / (35 + 2 * 22)));
        assert_eq!(estimate("megapixel", &[]), None);
    }

    #[test]
    fn every_preset_has_some_work() {
        for preset in PRESETS {
            let work = Config::load(preset.name, &[""; 0]).unwrap().multiply_adds_per_launch();
            assert!(work.is_none_or(|work| work > 10_000), "{}: {work:?}", preset.name);
        }
    }
}
