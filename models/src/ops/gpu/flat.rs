//! Many vectors as one flat buffer, so that one launch steps all parameters.

use burn::prelude::Tensor;
use burn_cubecl::tensor::CubeTensor;

use super::concat::join;
use super::launch::{empty, with_strides};
use crate::ops::backend::{from_gpu, gpu_view};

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

    /// [`copy`](Self::copy), unless they are what [`split`](Self::split) gave.
    pub(crate) fn join(&self, vectors: Vec<Tensor<1>>) -> Tensor<1> {
        let parts = Vec::from_iter(vectors.iter().cloned().map(gpu_view));
        let length = self.starts[parts.len()];
        let first = &parts[0].handle;
        let offset = |part: &CubeTensor| part.handle.offset_start.unwrap_or(0);
        let is_in_place = |(part, &start): (&CubeTensor, &usize)| {
            part.handle.memory.descriptor().id == first.memory.descriptor().id
                && offset(part) == offset(&parts[0]) + 4 * start as u64
                && part.meta.strides()[0] == 1
        };
        let room = first.size().checked_sub(offset(&parts[0]) + 4 * length as u64);
        let Some(room) = room.filter(|_| parts.iter().zip(&self.starts).all(is_in_place)) else {
            return self.copy(vectors);
        };
        let mut whole = with_strides(parts[0].clone(), &[length], &[1]);
        whole.handle.offset_end = Some(room);
        from_gpu(whole)
    }

    /// A new buffer with all `vectors`, and zeros in the gaps.
    pub(crate) fn copy(&self, vectors: Vec<Tensor<1>>) -> Tensor<1> {
        let parts = Vec::from_iter(vectors.into_iter().map(gpu_view));
        let as_row = |vector: &CubeTensor| {
            with_strides(vector.clone(), &[1, vector.meta.shape()[0]], &[0, vector.meta.strides()[0]])
        };
        let whole = empty(&parts[0], [self.starts[parts.len()]]);
        join(&Vec::from_iter(parts.iter().map(as_row)), &self.starts, &as_row(&whole));
        from_gpu(whole)
    }

    /// Views of `whole`.
    pub(crate) fn split(&self, whole: Tensor<1>) -> Vec<Tensor<1>> {
        let whole = gpu_view(whole);
        let length = self.starts[self.sizes.len()];
        let view = |(&size, bounds): (&usize, &[usize])| {
            let mut view = with_strides(whole.clone(), &[size], &[1]);
            view.handle =
                view.handle.offset_start(4 * bounds[0] as u64).offset_end(4 * (length - bounds[1]) as u64);
            from_gpu(view)
        };
        self.sizes.iter().zip(self.starts.windows(2)).map(view).collect()
    }
}
