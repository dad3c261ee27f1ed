//! The recurrent policy that makes a tracker's decisions.

use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use crate::nn::init::{HEAD_GAIN, RELU_GAIN, linear, weight_count};
use crate::ops::{self, CellKind, RnnState, RowTracer};

/// The logit of following an option that is not on offer.
const NEVER: f32 = -40.0;
/// At the start, a box is hardly pulled away from what was measured.
const PULL_BIAS: f32 = -3.0;

/// The sizes of a [`TrackingPolicy`].
#[derive(Clone, Copy, Debug)]
pub struct TrackingPolicyConfig {
    /// The most boxes that it chooses among.
    pub options: usize,
    /// The numbers that describe each of them.
    pub cues: usize,
    /// The numbers that describe the track and the frame.
    pub context: usize,
    /// The ways in which it may correct a box.
    pub pulls: usize,
    /// The ways in which it may look at the next frame.
    pub looks: usize,
    /// The numbers that only the critic is told.
    pub hints: usize,
    /// The width of its layers.
    pub hidden: usize,
}

/// It describes each option alike, pools them into an LSTM, and then judges each in the light of that memory.
#[derive(Module, Debug)]
pub struct TrackingPolicy {
    cues: Linear,
    context: Linear,
    encoder: Linear,
    core: Linear,
    option: Linear,
    memory: Linear,
    decoder: Linear,
    follow: Linear,
    on_object: Linear,
    trust: Linear,
    pulls: Linear,
    finds: Linear,
    whereabouts: Linear,
    critic: Linear,
    value: Linear,
    #[module(skip)]
    config: TrackingPolicyConfig,
}

/// What a policy sees in `N` steps, each with `K` options.
#[derive(Clone)]
pub struct PolicyInputs {
    /// `[N × K, cues]`.
    pub cues: Tensor<2>,
    /// `[N, context]`.
    pub context: Tensor<2>,
    /// `[N, K]`: 1 for each option that there is.
    pub offered: Tensor<2>,
}

/// What it makes of them. All but the pulls are logits.
pub struct PolicyHeads<T = Tensor<2>> {
    /// `[N, K]`: which option to follow.
    pub follow: T,
    /// `[N × K, 1]`: that an option is on the object.
    pub on_object: T,
    /// `[N × K, 1]`: to remember the frame, if that option is followed.
    pub trust: T,
    /// `[N × K, pulls]`: how far each correction of an option's box goes, from 0 to 1.
    pub pulls: T,
    /// `[N × K, looks]`: that each look finds the object in the next frame, if that option is followed.
    pub finds: T,
    /// `[N, 3]`: that the object is in view, is hidden, or has left.
    pub whereabouts: T,
}

impl<T> PolicyHeads<T> {
    /// Converts each head.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> PolicyHeads<U> {
        let Self { follow, on_object, trust, pulls, finds, whereabouts } = self;
        let [follow, on_object, trust, pulls, finds, whereabouts] =
            [follow, on_object, trust, pulls, finds, whereabouts].map(convert);
        PolicyHeads { follow, on_object, trust, pulls, finds, whereabouts }
    }
}

impl TrackingPolicyConfig {
    /// A policy with random weights.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> TrackingPolicy {
        let hidden = self.hidden;
        let mut layer = |inputs, outputs, gain| linear(inputs, outputs, gain, rng, device);
        TrackingPolicy {
            cues: layer(self.cues, hidden, 1.0),
            context: layer(self.context, hidden, 1.0),
            encoder: layer(hidden, hidden, RELU_GAIN),
            core: layer(3 * hidden, CellKind::Lstm.gates() * hidden, 0.5),
            option: layer(hidden, hidden, 1.0),
            memory: layer(hidden, hidden, 1.0),
            decoder: layer(hidden, hidden, RELU_GAIN),
            follow: layer(hidden, 1, HEAD_GAIN),
            on_object: layer(hidden, 1, HEAD_GAIN),
            trust: layer(hidden, 1, HEAD_GAIN),
            pulls: layer(hidden, self.pulls, HEAD_GAIN),
            finds: layer(hidden, self.looks, HEAD_GAIN),
            whereabouts: layer(hidden, 3, HEAD_GAIN),
            critic: layer(hidden + self.hints, hidden, RELU_GAIN),
            value: layer(hidden, 1, HEAD_GAIN),
            config: *self,
        }
    }
}

impl TrackingPolicy {
    /// The memory of `batch` tracks before their first step.
    pub fn initial_state(&self, batch: usize, device: &Device) -> RnnState {
        RnnState::zeros(batch, self.config.hidden, device)
    }

    /// One step of each track.
    pub fn step(&self, inputs: PolicyInputs, state: RnnState) -> (PolicyHeads, RnnState) {
        let (options, pooled) = self.encode(inputs.cues, inputs.context);
        let state = CellKind::Lstm.step(&self.core, [pooled], state);
        (self.heads(options, state.hidden.clone(), inputs.offered), state)
    }

    /// Whole episodes of one length, each with consecutive rows. It also gives the critic's `[N, 1]` values.
    ///
    /// The critic reads `[N, hints]` truths that the policy never sees, and teaches it nothing but through PPO.
    pub fn unroll(
        &self,
        inputs: PolicyInputs,
        hints: Tensor<2>,
        episodes: usize,
    ) -> (PolicyHeads, Tensor<2>) {
        let device = hints.device();
        let starts = Tensor::zeros([hints.dims()[0], 1], &device);
        let (options, pooled) = self.encode(inputs.cues, inputs.context);
        let hidden = CellKind::Lstm.unroll(&self.core, pooled, starts, self.initial_state(episodes, &device));
        let value = ops::linear(
            &self.value,
            ops::linear_joined(&self.critic, vec![hidden.clone().detach(), hints], true),
        );
        (self.heads(options, hidden, inputs.offered), value)
    }

    /// The multiply-adds of one step.
    pub fn multiply_adds(&self) -> usize {
        let heads = [&self.follow, &self.on_object, &self.trust, &self.pulls, &self.finds];
        let per_option =
            weight_count([&self.cues, &self.encoder, &self.option, &self.decoder].into_iter().chain(heads));
        self.config.options * per_option
            + weight_count([&self.context, &self.core, &self.memory, &self.whereabouts])
    }

    /// Each option's `[N × K, hidden]`, and `[N, 2 × hidden]`: the first option's beside the maximum of the others.
    fn encode(&self, cues: Tensor<2>, context: Tensor<2>) -> (Tensor<2>, Tensor<2>) {
        let mixed = self.relu_with(ops::linear(&self.cues, cues), ops::linear(&self.context, context));
        let options = ops::linear_relu(&self.encoder, mixed);
        let tracer = RowTracer::default();
        let each = tracer.chunks(self.by_step(options.clone()), self.config.hidden);
        let most = each[2..].iter().fold(each[1], |most, &other| most.max(other));
        (options, tracer.matrix(&[each[0], most]))
    }

    fn heads(&self, options: Tensor<2>, hidden: Tensor<2>, offered: Tensor<2>) -> PolicyHeads {
        let mixed =
            self.relu_with(ops::linear(&self.option, options), ops::linear(&self.memory, hidden.clone()));
        let judged = ops::linear_relu(&self.decoder, mixed);
        let head = |layer| ops::linear(layer, judged.clone());
        let [by_step, by_option] = [(); 2].map(|()| RowTracer::default());
        let follow = by_step.vector(offered).select(by_step.vector(self.by_step(head(&self.follow))), NEVER);
        PolicyHeads {
            follow: by_step.output(follow),
            on_object: head(&self.on_object),
            trust: head(&self.trust),
            pulls: by_option.output((by_option.vector(head(&self.pulls)) + PULL_BIAS).sigmoid()),
            finds: head(&self.finds),
            whereabouts: ops::linear(&self.whereabouts, hidden),
        }
    }

    /// `relu(options + shared)`, where a step's options all get its row of `shared`.
    fn relu_with(&self, options: Tensor<2>, shared: Tensor<2>) -> Tensor<2> {
        let (tracer, shape) = (RowTracer::default(), options.dims());
        let shared = tracer.vector(shared);
        let each = tracer.chunks(self.by_step(options), self.config.hidden);
        tracer.matrix(&Vec::from_iter(each.into_iter().map(|own| (own + shared).max(0.0)))).reshape(shape)
    }

    /// From `[N × K, n]` to `[N, K × n]`.
    fn by_step(&self, options: Tensor<2>) -> Tensor<2> {
        let [rows, columns] = options.dims();
        options.reshape([rows / self.config.options, columns * self.config.options])
    }
}
