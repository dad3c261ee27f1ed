//! The launches of one call of a function, on CubeCL's graph capture.
//!
//! A recording reads and writes buffers of its own, so that no tensor changes under its owner.

use burn::prelude::{Device, Tensor};
use burn::tensor::StreamId;
use burn_cubecl::tensor::CubeTensor;
use cubecl::bytes::Bytes;
use cubecl::client::{Client, Graph};
use cubecl::server::ServerError;

use super::flat_tensors::FlatTensors;
use crate::backend::{from_gpu, gpu_view, note_replayed, observe_launches};
use crate::concat::flat::FlatLayout;
use crate::constants::Constants;
use crate::gpu::launch::empty;
use crate::tensors::Tensors;

pub(crate) struct Recording<O> {
    graph: Graph,
    /// Only work on this stream is ordered with a replay.
    stream: StreamId,
    launches: usize,
    inputs: Inputs,
    /// The outputs as they were recorded, which each replay overwrites.
    outputs: O,
    flat_outputs: FlatTensors,
    output_layout: FlatLayout,
    /// If outputs are lent, the recording ends by gathering them here.
    gathered: Option<CubeTensor>,
    /// It comes last, so that all buffers have been dropped before it is.
    _cleanup: Cleanup,
}

impl<O: Tensors + Clone + Send + 'static> Recording<O> {
    /// `flat` holds the tensors of `example`.
    pub(crate) fn new<I: Tensors + Clone + Send>(
        example: I,
        flat: FlatTensors,
        function: impl Fn(I) -> O + Send,
        lends: bool,
        device: &Device,
    ) -> Result<Self, ServerError> {
        let like = &gpu_view(Tensor::<1>::empty([1], device));
        let client = &like.client;
        let record = move |()| {
            let _cleanup = Cleanup(client.clone());
            let mut inputs = Inputs::new(&flat, like);
            inputs.write(flat.clone());
            let mut constants = Constants::default();
            let mut run = || {
                let views = inputs.views(&flat).restore(example.clone());
                let mut outputs = constants.during(|| function(views));
                let flat = FlatTensors::of(&mut outputs);
                let layout = FlatLayout::of(&flat.on_device);
                let gathered = lends.then(|| gpu_view(layout.copy(flat.on_device.clone())));
                (outputs, flat, layout, gathered)
            };
            // A capture may not allocate. The first run makes the constants, and the second the buffers between them.
            client.graph_prepare()?;
            run();
            run();
            client.start_capture()?;
            let ((outputs, flat_outputs, output_layout, gathered), launches) = observe_launches(run);
            let (graph, stream) = (client.stop_capture()?, StreamId::current());
            Ok(Self {
                graph,
                stream,
                launches,
                inputs,
                outputs,
                flat_outputs,
                output_layout,
                gathered,
                _cleanup,
            })
        };
        // On the device's own thread, buffers are freed at the same points in every run, and no other thread interferes.
        let recorded = client.exclusive(|| client.memory_persistent_allocation((), record));
        recorded.unwrap_or_else(|error| panic!("{error}"))
    }

    /// Whether someone still holds the outputs of the last replay.
    pub(crate) fn is_lent(&self) -> bool {
        self.gathered.as_ref().is_some_and(|gathered| !gathered.can_mut())
    }

    #[allow(unsafe_code)]
    pub(crate) fn replay(&mut self, inputs: FlatTensors) -> O {
        let lent = self.gathered.clone().filter(|_| StreamId::current() == self.stream);
        self.stream.executes(|| {
            self.inputs.write(inputs);
            // SAFETY: the graph guards the memory that it names. Nobody else holds a buffer that it writes,
            // and all that touches one is on the graph's stream.
            unsafe { self.graph.replay() }.unwrap_or_else(|error| panic!("{error}"));
            note_replayed(self.launches);
            let copy = || self.output_layout.copy(self.flat_outputs.on_device.clone());
            let on_device = self.output_layout.split(lent.map_or_else(copy, from_gpu));
            let signature = self.flat_outputs.signature.clone();
            FlatTensors { signature, on_host: Vec::new(), on_device }.restore(self.outputs.clone())
        })
    }
}

/// Where a recording reads its inputs: a buffer for those from the host, and one for those from the device.
struct Inputs {
    from_host: Option<(CubeTensor, FlatLayout)>,
    from_device: Option<(CubeTensor, FlatLayout)>,
    /// The tensors that were copied last. While they are held, their memory cannot change.
    copied: Vec<CubeTensor>,
}

impl Inputs {
    fn new(flat: &FlatTensors, like: &CubeTensor) -> Self {
        let buffer = |vectors: &[Tensor<1>]| {
            let layout = FlatLayout::of(vectors);
            (!vectors.is_empty()).then(|| (empty(like, [layout.length()]), layout))
        };
        Self { from_host: buffer(&flat.on_host), from_device: buffer(&flat.on_device), copied: Vec::new() }
    }

    /// The write comes last, since it submits the launches before it, as a replay would have to.
    fn write(&mut self, flat: FlatTensors) {
        if let Some((buffer, layout)) = &self.from_device {
            let vectors = Vec::from_iter(flat.on_device.into_iter().map(gpu_view));
            let place = |vector: &CubeTensor| {
                (vector.handle.memory.descriptor().id, vector.handle.offset_start, vector.meta.strides()[0])
            };
            if !vectors.iter().map(place).eq(self.copied.iter().map(place)) {
                layout.copy_into(&vectors, buffer);
                self.copied = vectors;
            }
        }
        if let Some((buffer, layout)) = &self.from_host {
            buffer.client.write(&buffer.handle, Bytes::from_elems(layout.pack(flat.on_host)));
        }
    }

    /// Views of the buffers, in place of the tensors of `flat`.
    fn views(&self, flat: &FlatTensors) -> FlatTensors {
        let [on_host, on_device] = [&self.from_host, &self.from_device].map(|part| {
            part.as_ref().map_or(Vec::new(), |(buffer, layout)| layout.split(from_gpu(buffer.clone())))
        });
        FlatTensors { signature: flat.signature.clone(), on_host, on_device }
    }
}

/// Gives the persistent memory that is free back to the driver, which CubeCL does only when asked.
struct Cleanup(Client);

impl Drop for Cleanup {
    fn drop(&mut self) {
        // A lost device would panic again.
        if !std::thread::panicking() {
            self.0.memory_cleanup().ok();
        }
    }
}
