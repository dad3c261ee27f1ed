//! Estimates of the memory and the arithmetic that an agent's episodes need. Memory counts in floats.

use anyhow::Result;
use foveate_models::encoder::{ConvSpec, conv_multiply_adds, conv_shapes};
use foveate_models::networks::RamConfig;

use super::agent::Architecture;
use crate::error::require;
use crate::train::TrainerConfig;
use crate::work::Work;

/// The most memory that a batch's activations, or a buffer, may need.
const MAX_GIB: f64 = 4.0;
/// Learning from an example takes a forward pass, and two for the gradients.
pub(super) const PASSES: usize = 3;
/// The launches of a loss and its gradient.
pub(super) const LOSS_LAUNCHES: usize = 30;
/// The launches of a step of DRAM, forwards and backwards.
pub(super) const DRAM_STEP_LAUNCHES: usize = 45;

/// What a pretrained encoder holds for each pixel of its input: in its widest map, and in all its maps.
pub(super) const ENCODER_WIDEST_MAP: usize = 16;
pub(super) const ENCODER_ALL_MAPS: usize = 32;
/// MobileNetV3-Large's multiply-adds for each pixel. It stands for every encoder, since none is open yet.
pub(super) const ENCODER_PER_PIXEL: usize = 4400;

/// Refuses so many floats, and blames `keys`.
pub(super) fn require_memory(keys: &str, floats: usize) -> Result<()> {
    let gib = floats as f64 * 4.0 / f64::from(1 << 30);
    require!(gib <= MAX_GIB, "{keys} would need {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
    Ok(())
}

/// The convolutions of one key, with the shape of their input.
#[derive(Clone)]
pub(super) struct ConvStack {
    pub(super) key: &'static str,
    pub(super) input: [usize; 3],
    pub(super) layers: Vec<ConvSpec>,
}

impl ConvStack {
    /// The values of its input, and of each layer's output.
    fn map_sizes(&self) -> Vec<usize> {
        let outputs = conv_shapes(self.input, &self.layers).unwrap_or_default();
        std::iter::once(self.input).chain(outputs).map(|shape| shape.iter().product()).collect()
    }

    fn outputs(&self) -> usize {
        self.map_sizes().pop().expect("it has an input")
    }

    fn largest_weight(&self) -> usize {
        let inputs = std::iter::once(self.input[0]).chain(self.layers.iter().map(|layer| layer[0]));
        let sizes =
            inputs.zip(&self.layers).map(|(inputs, [filters, kernel, _])| inputs * filters * kernel * kernel);
        sizes.max().unwrap_or(0)
    }

    /// The multiply-adds for one input, with fully connected layers of these `widths` after the convolutions.
    pub(super) fn multiply_adds(&self, widths: &[usize]) -> usize {
        let widths = [&[self.outputs()], widths].concat();
        let dense: usize = widths.windows(2).map(|pair| pair[0] * pair[1]).sum();
        conv_multiply_adds(self.input, &self.layers).unwrap_or_default() + dense
    }
}

/// An agent, with the size of its episodes.
#[derive(Clone)]
pub(super) struct Footprint {
    pub(super) kind: Architecture,
    pub(super) agent: RamConfig,
    /// The first reads the retina or the whole image. RAM has none.
    pub(super) stacks: Vec<ConvStack>,
    /// The width of the layer that follows the convolutions.
    pub(super) width: usize,
    pub(super) steps: usize,
    /// The values in the images of one episode.
    pub(super) pixels: usize,
}

impl Footprint {
    /// Refuses what does not fit, and tells `trainer` the sizes that follow.
    pub(super) fn check(&self, trainer: &mut TrainerConfig) -> Result<()> {
        for ConvStack { key, input: input @ [_, height, width], layers } in &self.stacks {
            require!(
                conv_shapes(*input, layers).is_some(),
                "`{key}` do not fit their input of {height}×{width}"
            );
        }
        let features = self.stacks.iter().map(ConvStack::outputs).max().unwrap_or(0);
        let dense = features * self.width.max(self.agent.hidden_units);
        let weight = self.stacks.iter().map(ConvStack::largest_weight).fold(dense, usize::max);
        require_memory("the widest layer of `model`, with its gradient and optimizer,", 4 * weight)?;
        require_memory("`train.batch` with this model", trainer.batch * self.floats_per_episode())?;

        trainer.largest_buffer = weight.max(trainer.batch * self.widest_layer());
        // An evaluation stays within about 128 MiB.
        trainer.eval.batch = ((1 << 25) / self.floats_per_episode()).clamp(1, 250);
        Ok(())
    }

    /// The arithmetic of so many `passes` over one episode.
    pub(super) fn arithmetic(&self, passes: usize) -> Work {
        let RamConfig {
            retina, channels, patch_units, gaze_units, glimpse_units, hidden_units, core, ..
        } = self.agent;
        let gates = core.gates() * hidden_units;
        let per_step = match self.kind {
            Architecture::Ram => {
                let glimpse =
                    retina.outputs(channels) * patch_units + (patch_units + gaze_units) * glimpse_units;
                glimpse + (glimpse_units + hidden_units) * gates
            }
            Architecture::Dram => {
                self.stacks[0].multiply_adds(&[patch_units]) + (glimpse_units + 3 * hidden_units) * gates
            }
            Architecture::Conv | Architecture::Fc => self.stacks[0].multiply_adds(&[hidden_units]),
        };
        Work::arithmetic(per_step) * (passes * self.steps) as f64
    }

    fn map_sizes(&self) -> impl Iterator<Item = usize> {
        self.stacks.iter().flat_map(ConvStack::map_sizes)
    }

    /// The values of one episode in its largest tensor.
    fn widest_layer(&self) -> usize {
        let RamConfig {
            retina, channels, patch_units, gaze_units, glimpse_units, hidden_units, core, ..
        } = self.agent;
        let widths = [
            retina.outputs(channels) + 2,
            patch_units + gaze_units,
            glimpse_units + hidden_units,
            core.gates() * hidden_units,
        ];
        widths
            .map(|width| width * self.steps)
            .into_iter()
            .chain(self.map_sizes())
            .fold(self.pixels, usize::max)
    }

    /// The images, the retina's widest crop with its indices, the activations of every step, and their gradients.
    fn floats_per_episode(&self) -> usize {
        let RamConfig {
            retina, channels, patch_units, gaze_units, glimpse_units, hidden_units, core, ..
        } = self.agent;
        let widest_crop = 4 * channels * (retina.patch << (retina.scales - 1)).pow(2);
        let glimpse = retina.outputs(channels)
            + 2 * (patch_units + gaze_units + glimpse_units)
            + 3 * self.map_sizes().sum::<usize>();
        let core_copies = if self.kind == Architecture::Dram { 4 } else { 1 };
        self.pixels + widest_crop + self.steps * (glimpse + core_copies * (4 + core.gates()) * hidden_units)
    }
}
