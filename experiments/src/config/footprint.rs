//! Estimates of the memory that a config needs, in floats.

use foveate_env::data::MAX_DIGITS;
use foveate_env::games::catch::MOVES;
use foveate_models::encoder::{ConvSpec, shapes};
use foveate_models::policy::FilterGeometry;

use super::{Architecture, Settings, TaskKind};

/// A stack of convolutions: its key, its input and its layers.
type Stack<'a> = (&'static str, [usize; 3], &'a [ConvSpec]);

impl Settings {
    /// How many episodes an evaluation plays at once, within about 128 MiB.
    pub(crate) fn eval_batch(&self) -> usize {
        ((1 << 25) / self.floats_per_episode()).clamp(1, 250)
    }

    pub(super) fn longest_episode(&self) -> usize {
        match self.task {
            _ if !self.model.kind.has_retina() => 1,
            TaskKind::Track => self.script().longest() * self.env.objects,
            TaskKind::Custom => self.env.max_steps,
            TaskKind::Catch => MOVES,
            TaskKind::Dqn => 1,
            TaskKind::Svhn => self.env.glimpses * MAX_DIGITS,
            TaskKind::Digits | TaskKind::Images => self.env.glimpses * self.env.puzzle.question().slots(),
        }
    }

    /// The stacks that the model has.
    pub(super) fn convolutions(&self) -> Vec<Stack<'_>> {
        let (model, scene @ [channels, height, width]) = (&self.model, self.scene().dimensions());
        let main = |shape| ("model.convolutions", shape, &model.convolutions[..]);
        let context = |shrink| {
            let coarse = [channels, height.checked_div(shrink)?, width / shrink];
            Some(("model.context_convolutions", coarse, &model.context_convolutions[..]))
        };
        match model.kind {
            Architecture::Ram => Vec::new(),
            Architecture::Fc => vec![("model.kind", scene, &[])],
            Architecture::Conv => vec![main(scene)],
            Architecture::Dram => {
                let squares = main([model.scales * channels, model.patch, model.patch]);
                std::iter::once(squares).chain(context(model.context)).collect()
            }
        }
    }

    /// The values that enter and leave each layer of each stack.
    fn maps(&self) -> Vec<Vec<usize>> {
        let sizes = |(_, input, layers): Stack| {
            let all = std::iter::once(input).chain(shapes(input, layers).unwrap_or_default());
            all.map(|shape| shape.iter().product()).collect()
        };
        self.convolutions().into_iter().map(sizes).collect()
    }

    /// The largest of the weights whose size depends on the scene or on filters.
    pub(super) fn largest_weight(&self) -> usize {
        let model = &self.model;
        let inputs = self.maps().iter().filter_map(|stack| stack.last().copied()).max();
        let reader = if self.task == TaskKind::Track { model.patch_units } else { model.glimpse_units };
        let units = if model.kind == Architecture::Dram { reader } else { 0 }.max(model.hidden_units);
        let filters = self.convolutions().into_iter().flat_map(|(_, [mut channels, ..], layers)| {
            layers
                .iter()
                .map(move |&[count, side, _]| std::mem::replace(&mut channels, count) * count * side * side)
        });
        filters.fold(inputs.unwrap_or(0) * units, usize::max)
    }

    /// The values in the largest single buffer of an update: the scenes, or the widest layer.
    pub(crate) fn largest_buffer(&self) -> usize {
        let (model, scene) = (&self.model, self.scene());
        let layers = [
            model.retina().outputs(scene.channels) + 2,
            model.patch_units + model.gaze_units,
            model.glimpse_units + model.hidden_units,
            model.core.gates() * model.hidden_units,
        ];
        let widths =
            layers.map(|width| width * self.longest_episode()).into_iter().chain(self.maps().concat());
        (self.train.batch * widths.fold(self.pixels().max(self.windows()), usize::max))
            .max(self.largest_weight())
    }

    /// The windows of a matcher's search in one frame, which Burn's operations copy out.
    pub(super) fn windows(&self) -> usize {
        let model = &self.model;
        if model.matching == 0 {
            return 0;
        }
        let stride = FilterGeometry::new(&model.convolutions, model.span as f32).stride;
        let (places, filter) = (model.patch / stride, (model.span as usize).div_ceil(stride));
        self.env.objects * model.matching * (places * filter).pow(2)
    }

    /// The values in the pictures of one episode.
    fn pixels(&self) -> usize {
        let painted = self.task == TaskKind::Track && self.plain_ball().is_none();
        self.scene().values() * if painted { self.script().longest() + 1 } else { 1 }
    }

    /// The scene, the retina's widest crop with its indices, the activations of every step, and their gradients.
    pub(super) fn floats_per_episode(&self) -> usize {
        let (model, scene) = (&self.model, self.scene());
        let glimpse = model.retina().outputs(scene.channels)
            + 2 * (model.patch_units + model.gaze_units + model.glimpse_units)
            + 3 * self.maps().concat().iter().sum::<usize>();
        let cores = if model.kind == Architecture::Dram { 4 } else { 1 };
        self.pixels()
            + 4 * scene.channels * (model.patch << (model.scales - 1)).pow(2)
            + self.longest_episode() * (glimpse + cores * (4 + model.core.gates()) * model.hidden_units)
    }
}
