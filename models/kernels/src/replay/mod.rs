//! Records the launches of a function once and then replays them, as CUDA graphs do.

#[cfg(feature = "wgpu")]
mod flat_tensors;
#[cfg(feature = "wgpu")]
mod recording;
#[cfg(feature = "wgpu")]
mod recordings;

use burn::prelude::*;

use crate::tensors::Tensors;
#[cfg(feature = "wgpu")]
use recordings::Recordings;

/// A function is recorded once it has been called so often with the same shapes. That costs three more calls.
pub const CALLS_BEFORE_RECORDING: usize = 8;

/// Runs one function of tensors again and again. On a GPU it soon replays a recording, which costs the host far less.
///
/// The result must depend on nothing but the tensors of the inputs: any other number is recorded as a constant.
///
/// ```
/// use foveate_kernels::{Replay, backend, upload, values};
///
/// let replay = Replay::new(&backend::flex());
/// let doubled = replay.call(upload(vec![1.0, 2.0], [2], &backend::flex()), |x| x * 2.0);
/// assert_eq!(values(doubled), [2.0, 4.0]);
/// ```
pub struct Replay<O> {
    #[cfg(feature = "wgpu")]
    recordings: Option<Recordings<O>>,
    output: std::marker::PhantomData<fn() -> O>,
}

impl<O: Tensors + Clone + Send + 'static> Replay<O> {
    /// For a function that computes on `device`.
    pub fn new(device: &Device) -> Self {
        Self::with_lending(device, false)
    }

    /// One whose results are the recording's own memory, which saves a launch. Only the calling thread may use them.
    ///
    /// While such a result is alive, calls are not replayed.
    pub fn lending(device: &Device) -> Self {
        Self::with_lending(device, true)
    }

    #[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
    fn with_lending(device: &Device, lends: bool) -> Self {
        Self {
            #[cfg(feature = "wgpu")]
            recordings: crate::backend::is_gpu(device)
                .then(|| Recordings::new(device, CALLS_BEFORE_RECORDING, lends)),
            output: std::marker::PhantomData,
        }
    }

    /// `function(inputs)`, where every call gives the same `function`.
    ///
    /// Inputs may be on the device's [host](crate::backend::host_of). They are sent in one write.
    pub fn call<I: Tensors + Clone + Send>(&self, inputs: I, function: impl Fn(I) -> O + Send) -> O {
        #[cfg(feature = "wgpu")]
        if let Some(recordings) = &self.recordings {
            // A recording is made on another thread.
            let kernels = crate::choice::Kernels::current();
            return recordings.call(inputs, move |inputs| kernels.scope(|| function(inputs)));
        }
        function(inputs)
    }
}

/// Moves the tensors of `value` to the CPU, in one read-back.
pub fn to_host<T: Tensors>(#[cfg_attr(not(feature = "wgpu"), allow(unused_mut))] mut value: T) -> T {
    #[cfg(feature = "wgpu")]
    {
        let flat = flat_tensors::FlatTensors::of(&mut value);
        if !flat.is_on_host() {
            return flat.download().restore(value);
        }
    }
    value
}
