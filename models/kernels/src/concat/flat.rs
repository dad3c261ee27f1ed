//! Many vectors as one flat buffer, so that one launch copies or steps them all.

use burn::prelude::Tensor;
use burn_cubecl::tensor::CubeTensor;

use super::gpu::join;
use crate::backend::{HostTensor, from_gpu, gpu_view};
use crate::gpu::launch::{empty, with_strides};

/// Vectors that lie in one buffer, each at an offset at which it can be bound alone.
pub(crate) struct FlatLayout {
    sizes: Vec<usize>,
    starts: Vec<usize>,
}

impl FlatLayout {
    /// In floats. No adapter asks for more.
    const ALIGNMENT: usize = 64;

    pub(crate) fn of(vectors: &[Tensor<1>]) -> Self {
        let sizes = Vec::from_iter(vectors.iter().map(|vector| vector.dims()[0]));
        let mut starts = vec![0];
        sizes
            .iter()
            .for_each(|size| starts.push(starts[starts.len() - 1] + size.next_multiple_of(Self::ALIGNMENT)));
        Self { sizes, starts }
    }

    /// The values of the whole buffer, from `vectors` on the host.
    pub(crate) fn pack(&self, vectors: Vec<Tensor<1>>) -> Vec<f32> {
        let mut whole = Vec::with_capacity(self.length());
        for (vector, &end) in vectors.into_iter().zip(&self.starts[1..]) {
            whole.extend_from_slice(&HostTensor::new(vector));
            whole.resize(end, 0.0);
        }
        whole
    }

    /// The values of each vector, from those of the `whole` buffer.
    pub(crate) fn unpack<'a>(&'a self, whole: &'a [f32]) -> impl Iterator<Item = &'a [f32]> {
        self.starts.iter().zip(&self.sizes).map(|(&start, &size)| &whole[start..][..size])
    }

    /// One buffer with all `vectors`. It is a [`copy`](Self::copy), unless they are what [`split`](Self::split) gave.
    pub(crate) fn join(&self, vectors: Vec<Tensor<1>>) -> Tensor<1> {
        let vectors = Vec::from_iter(vectors.into_iter().map(gpu_view));
        match &self.runs(&vectors)[..] {
            [(_, whole)] if whole.meta.shape()[0] == self.length() && whole.meta.strides()[0] == 1 => {
                from_gpu(whole.clone())
            }
            _ => self.copy(vectors.into_iter().map(from_gpu).collect()),
        }
    }

    /// A new buffer with all `vectors`. Its gaps are zeros, or the gaps of the buffer that they were split from.
    pub(crate) fn copy(&self, vectors: Vec<Tensor<1>>) -> Tensor<1> {
        let vectors = Vec::from_iter(vectors.into_iter().map(gpu_view));
        let whole = empty(&vectors[0], [self.length()]);
        self.copy_into(&vectors, &whole);
        from_gpu(whole)
    }

    /// Overwrites `whole`, which its other owners then see.
    pub(crate) fn copy_into(&self, vectors: &[CubeTensor], whole: &CubeTensor) {
        let as_row = |vector: CubeTensor| {
            let (size, stride) = (vector.meta.shape()[0], vector.meta.strides()[0]);
            with_strides(vector, &[1, size], &[0, stride])
        };
        let (mut starts, rows): (Vec<_>, Vec<_>) =
            self.runs(vectors).into_iter().map(|(start, run)| (start, as_row(run))).unzip();
        starts.push(self.length());
        join(&rows, &starts, &as_row(whole.clone()));
    }

    /// Views of `whole`.
    pub(crate) fn split(&self, whole: Tensor<1>) -> Vec<Tensor<1>> {
        let whole = gpu_view(whole);
        let view = |(&size, bounds): (&usize, &[usize])| {
            let mut view = with_strides(whole.clone(), &[size], &[1]);
            let after = self.length() - bounds[1];
            view.handle = view.handle.offset_start(4 * bounds[0] as u64).offset_end(4 * after as u64);
            from_gpu(view)
        };
        self.sizes.iter().zip(self.starts.windows(2)).map(view).collect()
    }

    pub(crate) fn length(&self) -> usize {
        self.starts[self.sizes.len()]
    }

    /// The `vectors` with their starts. Neighbours that already lie in this layout become one, with their gaps.
    fn runs(&self, vectors: &[CubeTensor]) -> Vec<(usize, CubeTensor)> {
        let parts = Vec::from_iter(vectors.iter().enumerate());
        let offset = |part: &CubeTensor| part.handle.offset_start.unwrap_or(0);
        let room = |index: usize| 4 * (self.starts[index + 1] - self.starts[index]) as u64;
        let fills_room = |(index, part): &(usize, &CubeTensor)| {
            part.meta.strides()[0] == 1 && part.handle.size_in_used() == room(*index)
        };
        let are_neighbours = |a: &(usize, &CubeTensor), b: &(usize, &CubeTensor)| {
            a.1.handle.memory.descriptor().id == b.1.handle.memory.descriptor().id
                && offset(b.1) == offset(a.1) + room(a.0)
                && fills_room(a)
                && fills_room(b)
        };
        let merge = |run: &[(usize, &CubeTensor)]| {
            let ((first, start), end @ (last, _)) = (&run[0], &run[run.len() - 1]);
            let mut whole = CubeTensor::clone(start);
            if fills_room(end) {
                whole = with_strides(whole, &[self.starts[last + 1] - self.starts[*first]], &[1]);
                whole.handle.offset_end = end.1.handle.offset_end;
            }
            (self.starts[*first], whole)
        };
        parts.chunk_by(are_neighbours).map(merge).collect()
    }
}
