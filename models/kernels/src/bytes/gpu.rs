//! Sends bytes to the device, a quarter of what floats would be, and widens them there.

use burn::prelude::{Device, Tensor as BurnTensor};
use burn_cubecl::tensor::CubeTensor;
use cubecl::bytes::Bytes;
use cubecl::prelude::*;

use crate::backend::{from_gpu, gpu_view, into_gpu, is_gpu, largest_buffer};
use crate::gpu::launch::{arg, empty, threads, units, upload_words};

/// Kernels read bytes four at a time.
const WORD: usize = 4;
/// Kernels take the index of a row as a float.
const MAX_ROWS: usize = 1 << f32::MANTISSA_DIGITS;

/// Each byte times the gain of its channel, less the offset. The `C` channels take turns.
pub(crate) fn upload_bytes<const C: usize, const D: usize>(
    mut bytes: Vec<u8>,
    gains: [f32; C],
    offsets: [f32; C],
    shape: [usize; D],
    device: &Device,
) -> BurnTensor<D> {
    let values = gpu_view(BurnTensor::<D>::empty(shape, device));
    let count = bytes.len();
    bytes.resize(count.next_multiple_of(WORD), 0);
    let words = upload_words(&values, bytes);
    let [gains, offsets] = [gains, offsets].map(|numbers| numbers.into_iter().collect());
    widen::launch(&values.client, threads(count), units(), arg(&words), arg(&values), gains, offsets);
    from_gpu(values)
}

/// Equally long rows of bytes that stay on a GPU, such as the frames of a replay.
pub struct ByteRows {
    /// `[rows, words]`. Each row starts a word.
    pub(crate) words: CubeTensor,
    pub(crate) row_bytes: usize,
}

impl ByteRows {
    /// Room for so many `rows`, unless `device` is no GPU or has no buffer that large.
    pub fn new(rows: usize, row_bytes: usize, device: &Device) -> Option<Self> {
        let shape = [rows, row_bytes.div_ceil(WORD)];
        let fits = rows.saturating_mul(WORD * shape[1]) as u64 <= largest_buffer(device).min(u32::MAX.into());
        let like = || gpu_view(BurnTensor::<1>::empty([1], device));
        (is_gpu(device) && fits && rows <= MAX_ROWS).then(|| Self { words: empty(&like(), shape), row_bytes })
    }

    /// Replaces the rows from `first` on. It takes no launch.
    ///
    /// # Panics
    /// If a row has another length, or lies past the last.
    pub fn write<'a>(&mut self, first: usize, rows: impl IntoIterator<Item = &'a [u8]>) {
        let mut bytes = Vec::new();
        for row in rows {
            assert_eq!(row.len(), self.row_bytes, "the rows are equally long");
            bytes.extend_from_slice(row);
            bytes.resize(bytes.len().next_multiple_of(WORD), 0);
        }
        let stride = self.stride();
        assert!(first + bytes.len() / stride <= self.rows(), "the rows exist");
        let rest = self.words.handle.clone().offset_start((first * stride) as u64);
        let after = rest.size_in_used() - bytes.len() as u64;
        self.words.client.write(&rest.offset_end(after), Bytes::from_bytes_vec(bytes));
    }

    /// The rows with these `indices` as `[rows, bytes]`, where each byte has become itself times `scale`.
    pub fn select(&self, indices: BurnTensor<1>, scale: f32) -> BurnTensor<2> {
        let Self { words, row_bytes } = self;
        let [rows] = indices.dims();
        let values = empty(words, [rows, *row_bytes]);
        let count = threads(rows * row_bytes);
        let rows = into_gpu(indices);
        widen_rows::launch(
            &words.client,
            count,
            units(),
            arg(words),
            arg(&rows),
            arg(&values),
            *row_bytes,
            scale,
        );
        from_gpu(values)
    }

    /// The bytes from the start of one row to the next.
    pub(crate) fn stride(&self) -> usize {
        self.row_bytes.next_multiple_of(WORD)
    }

    pub(crate) fn rows(&self) -> usize {
        self.words.meta.shape()[0]
    }
}

#[cube]
pub(crate) fn byte(words: &[u32], at: usize) -> f32 {
    f32::cast_from((words[at / WORD] >> u32::cast_from(at % WORD * 8)) & 0xff)
}

#[cube(launch)]
fn widen(words: &[u32], values: &mut [f32], gains: &Sequence<f32>, offsets: &Sequence<f32>) {
    let at = ABSOLUTE_POS;
    if at < values.len() {
        #[unroll]
        for channel in 0..gains.len() {
            if at % gains.len() == channel {
                values[at] = byte(words, at) * gains[channel] - offsets[channel];
            }
        }
    }
}

#[cube(launch)]
fn widen_rows(words: &[u32], rows: &[f32], values: &mut [f32], row_bytes: usize, scale: f32) {
    let at = ABSOLUTE_POS;
    if at < values.len() {
        let stride = (row_bytes + WORD - 1) / WORD * WORD;
        values[at] = byte(words, usize::cast_from(rows[at / row_bytes]) * stride + at % row_bytes) * scale;
    }
}
