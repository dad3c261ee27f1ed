//! Decides which calls of a [`Replay`](crate::Replay) are recorded, and keeps their recordings.

use std::collections::HashMap;
use std::sync::Mutex;

use burn::prelude::{Device, Shape};

use super::flat_tensors::FlatTensors;
use super::recording::Recording;
use crate::constants::Constants;
use crate::tensors::Tensors;

/// Each recording holds the memory of a whole call.
const MAX_RECORDINGS: usize = 6;
/// A call with more numbers in its inputs and outputs keeps the GPU busy for longer than the host.
const MAX_NUMBERS: usize = 1 << 24;

/// The shape of each input, and whether it is on the host.
type Signature = Vec<(Shape, bool)>;

pub(crate) struct Recordings<O> {
    device: Device,
    calls_before_recording: usize,
    lends: bool,
    state: Mutex<State<O>>,
}

struct State<O> {
    /// How often the function has run unrecorded.
    calls: HashMap<Signature, usize>,
    /// The one that was used longest ago comes first.
    recordings: Vec<(Signature, Recording<O>)>,
}

impl<O: Tensors + Clone + Send + 'static> Recordings<O> {
    pub(crate) fn new(device: &Device, calls_before_recording: usize, lends: bool) -> Self {
        let state = Mutex::new(State { calls: HashMap::new(), recordings: Vec::new() });
        Self { device: device.clone().without_autodiff(), calls_before_recording, lends, state }
    }

    pub(crate) fn call<I: Tensors + Clone + Send>(
        &self,
        mut inputs: I,
        function: impl Fn(I) -> O + Send,
    ) -> O {
        let flat = FlatTensors::of(&mut inputs);
        // A thread that finds another one at work launches its own kernels.
        let mut state =
            self.state.try_lock().ok().filter(|_| flat.can_be_recorded() && !Constants::are_active());
        let Some(State { calls, recordings }) = state.as_deref_mut() else {
            return function(flat.upload(&self.device).restore(inputs));
        };
        if let Some(index) = recordings.iter().position(|(signature, _)| *signature == flat.signature) {
            recordings[index..].rotate_left(1);
            let (_, recording) = recordings.last_mut().expect("it has just been found");
            if !recording.is_lent() {
                return recording.replay(flat);
            }
        }

        // Restored inputs are contiguous, as a recording's are, so both give the same bits.
        let mut outputs = function(flat.clone().upload(&self.device).restore(inputs.clone()));
        let count = calls.entry(flat.signature.clone()).or_default();
        *count += 1;
        if *count == self.calls_before_recording && fits(&flat, &FlatTensors::of(&mut outputs)) {
            if recordings.len() == MAX_RECORDINGS {
                calls.remove(&recordings.remove(0).0);
            }
            let signature = flat.signature.clone();
            match Recording::new(inputs, flat, function, self.lends, &self.device) {
                Ok(recording) => recordings.push((signature, recording)),
                Err(error) => tracing::debug!("launches cannot be recorded: {error}"),
            }
        }
        outputs
    }
}

fn fits(inputs: &FlatTensors, outputs: &FlatTensors) -> bool {
    let shapes = inputs.signature.iter().chain(&outputs.signature);
    outputs.can_be_recorded() && shapes.map(|(shape, _)| shape.num_elements()).sum::<usize>() <= MAX_NUMBERS
}
