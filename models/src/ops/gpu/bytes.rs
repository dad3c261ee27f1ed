//! Sends bytes to the device, a quarter of what floats would be, and widens them there.

use burn::prelude::{Device, Tensor as BurnTensor};
use burn_cubecl::tensor::CubeTensor;
use cubecl::bytes::Bytes;
use cubecl::prelude::*;

use super::launch::{arg, empty, threads, units, upload};
use crate::ops::backend::{from_gpu, gpu_view, is_gpu, largest_buffer};

/// Kernels read bytes four at a time.
const WORD: usize = 4;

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
    let words = upload(&values, bytes.as_chunks::<WORD>().0);
    let [gains, offsets] = [gains, offsets].map(|numbers| numbers.into_iter().collect());
    widen::launch(&values.client, threads(count), units(), arg(&words), arg(&values), gains, offsets);
    from_gpu(values)
}

/// Equally long rows of bytes that stay on a GPU, such as the frames of a replay.
pub struct ByteRows {
    /// `[rows, words]`. Each row starts a word.
    words: CubeTensor,
    row_bytes: usize,
}

impl ByteRows {
    /// Room for so many `rows`, unless `device` is no GPU or has no buffer that large.
    pub fn new(rows: usize, row_bytes: usize, device: &Device) -> Option<Self> {
        let shape = [rows, row_bytes.div_ceil(WORD)];
        let fits = rows.saturating_mul(WORD * shape[1]) as u64 <= largest_buffer(device).min(u32::MAX.into());
        let like = || gpu_view(BurnTensor::<1>::empty([1], device));
        (is_gpu(device) && fits).then(|| Self { words: empty(&like(), shape), row_bytes })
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
        let stride = self.row_bytes.next_multiple_of(WORD);
        assert!(first + bytes.len() / stride <= self.rows(), "the rows exist");
        let rest = self.words.handle.clone().offset_start((first * stride) as u64);
        let after = rest.size_in_used() - bytes.len() as u64;
        self.words.client.write(&rest.offset_end(after), Bytes::from_bytes_vec(bytes));
    }

    /// These `rows` as `[rows, bytes]`, where each byte has become itself times `scale`.
    ///
    /// # Panics
    /// If one lies past the last.
    pub fn select(&self, rows: &[u32], scale: f32) -> BurnTensor<2> {
        assert!(rows.iter().all(|&row| (row as usize) < self.rows()), "the rows exist");
        let Self { words, row_bytes } = self;
        let values = empty(words, [rows.len(), *row_bytes]);
        let count = threads(rows.len() * row_bytes);
        let rows = upload(words, rows);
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

    fn rows(&self) -> usize {
        self.words.meta.shape()[0]
    }
}

#[cube]
fn byte(words: &[u32], at: usize) -> f32 {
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
fn widen_rows(words: &[u32], rows: &[u32], values: &mut [f32], row_bytes: usize, scale: f32) {
    let at = ABSOLUTE_POS;
    if at < values.len() {
        let stride = (row_bytes + WORD - 1) / WORD * WORD;
        values[at] = byte(words, rows[at / row_bytes] as usize * stride + at % row_bytes) * scale;
    }
}
