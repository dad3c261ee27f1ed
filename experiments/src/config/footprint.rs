//! Estimates of the memory that a config needs, in floats.

use foveate_env::data::MAX_DIGITS;
use foveate_env::games::catch::MOVES;
use foveate_models::encoder::{ConvSpec, conv_shapes};
use foveate_models::policy::FilterGeometry;

use super::choices::{Architecture, TaskKind};
use super::file::ConfigFile;

/// What a pretrained encoder holds for each pixel of its input: its widest map, all its maps, and a tuned stage's graph.
const WIDEST_MAP: usize = 16;
const ALL_MAPS: usize = 32;
const TUNED_STAGE: usize = 64;

/// A stack of convolutions in a model.
pub(super) struct ConvStack<'a> {
    pub(super) key: &'static str,
    pub(super) input: [usize; 3],
    pub(super) layers: &'a [ConvSpec],
}

impl ConvStack<'_> {
    /// The values of its input, and of each layer's output.
    fn map_sizes(&self) -> Vec<usize> {
        let outputs = conv_shapes(self.input, self.layers).unwrap_or_default();
        std::iter::once(self.input).chain(outputs).map(|shape| shape.iter().product()).collect()
    }

    fn largest_weight(&self) -> usize {
        let in_channels = std::iter::once(self.input[0]).chain(self.layers.iter().map(|layer| layer[0]));
        let sizes = in_channels
            .zip(self.layers)
            .map(|(channels, [filters, kernel, _])| channels * filters * kernel * kernel);
        sizes.max().unwrap_or(0)
    }
}

impl ConfigFile {
    /// How many episodes an evaluation plays at once, within about 128 MiB.
    pub(super) fn eval_batch(&self) -> usize {
        match self.task.has_encoder() {
            // Whole images are loaded, as in training.
            true => self.train.batch,
            false => ((1 << 25) / self.floats_per_episode()).clamp(1, 250),
        }
    }

    pub(super) fn longest_episode(&self) -> usize {
        match self.task {
            _ if !self.model.kind.has_retina() => 1,
            TaskKind::Track => self.scene().longest() * self.env.objects,
            TaskKind::Custom => self.env.max_steps,
            TaskKind::Catch => MOVES,
            TaskKind::Dqn | TaskKind::Ppo | TaskKind::Video => 1,
            TaskKind::Photos | TaskKind::Megapixel => self.env.glimpses,
            TaskKind::Svhn => self.env.glimpses * MAX_DIGITS,
            TaskKind::Digits | TaskKind::Images => self.env.glimpses * self.env.puzzle.labels().slots(),
        }
    }

    pub(super) fn conv_stacks(&self) -> Vec<ConvStack<'_>> {
        let model = &self.model;
        let image @ [channels, height, width] = self.frame_shape().dimensions();
        let main = |input| ConvStack { key: "model.convolutions", input, layers: &model.convolutions };
        match model.kind {
            // A game's shape is known only once it is open.
            _ if self.task.counts_steps() => Vec::new(),
            Architecture::Ram => Vec::new(),
            Architecture::Fc => vec![ConvStack { key: "model.kind", input: image, layers: &[] }],
            Architecture::Conv => vec![main(image)],
            Architecture::Dram => {
                let context = (model.context > 0).then(|| ConvStack {
                    key: "model.context_convolutions",
                    input: [channels, height / model.context, width / model.context],
                    layers: &model.context_convolutions,
                });
                let glimpse = main([model.scales * channels, model.patch, model.patch]);
                std::iter::once(glimpse).chain(context).collect()
            }
        }
    }

    fn map_sizes(&self) -> Vec<usize> {
        self.conv_stacks().iter().flat_map(ConvStack::map_sizes).collect()
    }

    /// The largest of the weights whose size depends on the image or on filters.
    pub(super) fn largest_weight(&self) -> usize {
        let model = &self.model;
        let stacks = self.conv_stacks();
        let features = stacks.iter().filter_map(|stack| stack.map_sizes().pop()).max().unwrap_or(0);
        let units = match model.kind {
            Architecture::Dram if self.task == TaskKind::Track => model.patch_units.max(model.hidden_units),
            Architecture::Dram => model.glimpse_units.max(model.hidden_units),
            _ => model.hidden_units,
        };
        stacks.iter().map(ConvStack::largest_weight).fold(features * units, usize::max)
    }

    /// The values in the largest single buffer of an update: the images, or the widest layer.
    pub(super) fn largest_buffer(&self) -> usize {
        let model = &self.model;
        if self.task == TaskKind::Video {
            return self.train.batch * model.patch.pow(2) * WIDEST_MAP;
        }
        if self.task.has_encoder() {
            return self.train.batch * self.encoded_pixels() * WIDEST_MAP;
        }
        let widths = [
            model.retina().outputs(self.frame_shape().channels) + 2,
            model.patch_units + model.gaze_units,
            model.glimpse_units + model.hidden_units,
            model.core.gates() * model.hidden_units,
        ];
        let activations =
            widths.map(|width| width * self.longest_episode()).into_iter().chain(self.map_sizes());
        let per_episode = activations.fold(self.pixels().max(self.filter_windows()), usize::max);
        (self.train.batch * per_episode).max(self.largest_weight())
    }

    /// The windows of a correlation filter's search in one frame, which Burn's operations copy out.
    pub(super) fn filter_windows(&self) -> usize {
        let model = &self.model;
        if model.matching == 0 {
            return 0;
        }
        let stride = FilterGeometry::new(&model.convolutions, model.span as f32).stride;
        let positions = model.patch / stride;
        let filter = (model.span as usize).div_ceil(stride);
        self.env.objects * model.matching * (positions * filter).pow(2)
    }

    /// Those of a photograph's glance and all its glimpses.
    fn encoded_pixels(&self) -> usize {
        self.env.canvas.pow(2) + self.env.glimpses * self.model.patch.pow(2)
    }

    /// The values in the images of one episode.
    fn pixels(&self) -> usize {
        let is_generated = self.task == TaskKind::Track && self.plain_ball().is_none();
        self.frame_shape().values() * if is_generated { self.scene().longest() + 1 } else { 1 }
    }

    /// The images, the retina's widest crop with its indices, the activations of every step, and their gradients.
    pub(super) fn floats_per_episode(&self) -> usize {
        let model = &self.model;
        if self.task == TaskKind::Video {
            let widths = model.hidden_units
                + model.matching
                + model.convolutions.iter().map(|layer| layer[0]).sum::<usize>();
            let attention = model.patch.pow(4) / 1024;
            return 4 * (model.patch.pow(2) * (ALL_MAPS + widths / 4) + attention);
        }
        if self.task.has_encoder() {
            let actions = self.env.canvas.div_ceil(model.gaze_stride).pow(2) * model.glimpse_sizes.len();
            let policy = 4 * actions * (self.env.glimpses + model.gaze_units);
            return self.encoded_pixels() * (ALL_MAPS + TUNED_STAGE * model.tuned_stages) + policy;
        }
        let channels = self.frame_shape().channels;
        let widest_crop = 4 * channels * (model.patch << (model.scales - 1)).pow(2);
        let glimpse = model.retina().outputs(channels)
            + 2 * (model.patch_units + model.gaze_units + model.glimpse_units)
            + 3 * self.map_sizes().iter().sum::<usize>();
        let core_copies = if model.kind == Architecture::Dram { 4 } else { 1 };
        let core = core_copies * (4 + model.core.gates()) * model.hidden_units;
        self.pixels() + widest_crop + self.longest_episode() * (glimpse + core)
    }
}
