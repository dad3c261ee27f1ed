//! Joins matrices in one launch, where Burn takes one for each.

use burn::prelude::Tensor as BurnTensor;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::backend::{MAX_INPUTS, Slots, attach_all, erase_gpu, gpu_view, tracked, unerase_gpu};
use crate::gpu::launch::{empty, max_bindings, threads, units, with_strides};
use crate::gpu::source_cache::launch_cached;
use crate::product::gpu::matrix::Maps as HostMaps;
use crate::product::gpu::matrix_access::{Maps, element};

/// More would make a kernel slow to compile.
const MAX_PARTS: usize = 24;

/// A matrix that has the columns `start..end` of the whole.
#[derive(CubeLaunch, CubeType)]
struct Part {
    values: Maps,
    start: usize,
    end: usize,
}

/// As `Tensor::cat`.
pub(crate) fn cat(parts: Vec<BurnTensor<2>>, dim: usize) -> BurnTensor<2> {
    let parents = Vec::from_iter(parts.iter().map(tracked));
    if parents.iter().flatten().count() > MAX_INPUTS {
        return cat(
            parts
                .chunks(MAX_INPUTS)
                .map(|parts| if let [alone] = parts { alone.clone() } else { cat(parts.to_vec(), dim) })
                .collect(),
            dim,
        );
    }
    let shapes = Vec::from_iter(parts.iter().map(BurnTensor::dims));
    let mut shape = shapes[0];
    assert!(
        shapes.iter().all(|other| other[1 - dim] == shape[1 - dim]),
        "{shapes:?} do not join along {dim}"
    );
    let mut starts = vec![0];
    shapes.iter().for_each(|part| starts.push(starts[starts.len() - 1] + part[dim]));
    shape[dim] = starts[shapes.len()];

    // The kernels join columns.
    let upright = move |matrix: &CubeTensor| {
        let (shape, strides) = (matrix.meta.shape(), matrix.meta.strides());
        with_strides(matrix.clone(), &[shape[1 - dim], shape[dim]], &[strides[1 - dim], strides[dim]])
    };
    let parts = Vec::from_iter(parts.into_iter().map(|part| upright(&gpu_view(part))));
    let whole = empty(&parts[0], shape);
    join(&parts, &starts, &upright(&whole));

    let wanted = Vec::from_iter((0..parents.len()).filter(|&part| parents[part].is_some()));
    let pullback = move |mut upstream: Slots, addends: Slots| {
        let upstream = upright(&unerase_gpu(upstream.remove(0).expect("the only output has a gradient")));
        let mut gradients = vec![None; addends.len()];
        for wanted in wanted.chunks((max_bindings(&upstream) - 1) / 2) {
            let [mut targets, mut sums] = [SequenceArg::new(), SequenceArg::new()];
            for &index in wanted {
                let arg = |matrix: &CubeTensor| part(&upright(matrix), starts[index]);
                let gradient = empty(&upstream, shapes[index]);
                targets.push(arg(&gradient));
                addends[index].iter().for_each(|addend| sums.push(arg(&unerase_gpu(addend.clone()))));
                gradients[index] = Some(erase_gpu(gradient));
            }
            let [rows, columns] = [shape[1 - dim], shape[dim]];
            let whole = HostMaps::new(&upstream).arg();
            split_columns::launch(
                &upstream.client,
                threads(rows * columns),
                units(),
                whole,
                sums,
                targets,
                rows,
                columns,
            );
        }
        gradients
    };
    let whole = erase_gpu(whole);
    BurnTensor::from_dispatch(
        attach_all(parents, vec![Some(whole.clone())], pullback).remove(0).unwrap_or(whole),
    )
}

fn part(matrix: &CubeTensor, start: usize) -> PartLaunch {
    PartLaunch::new(HostMaps::new(matrix).arg(), start, start + matrix.meta.shape()[1])
}

/// Writes each part from its start on, and zeros up to the next start.
pub(crate) fn join(parts: &[CubeTensor], starts: &[usize], whole: &CubeTensor) {
    let rows = whole.meta.shape()[0];
    let per_launch = (max_bindings(whole) - 1).min(MAX_PARTS);
    for (parts, first) in parts.chunks(per_launch).zip((0..).step_by(per_launch)) {
        let columns = starts[first + parts.len()] - starts[first];
        let parts = parts.iter().zip(&starts[first..]).map(|(matrix, &start)| part(matrix, start));
        launch_cached!(
            join_columns::JoinColumns, &whole.client, threads(rows * columns), units();
            parts.collect() => Sequence<Part>,
            HostMaps::new(whole).arg() => Maps,
            rows => usize,
            columns => usize
        );
    }
}

#[cube(launch)]
fn join_columns(parts: &Sequence<Part>, whole: &mut Maps, rows: usize, columns: usize) {
    let row = ABSOLUTE_POS / columns;
    let column = parts.index(0usize).start + ABSOLUTE_POS % columns;
    if row < rows {
        let at = row * whole.image + column * whole.channel;
        whole.values[at] = find(parts, row, column);
    }
}

/// Each of the `parts` gets its columns of `whole`, plus those that the `addends` have.
#[cube(launch)]
fn split_columns(
    whole: &Maps,
    addends: &Sequence<Part>,
    parts: &mut Sequence<Part>,
    rows: usize,
    columns: usize,
) {
    let row = ABSOLUTE_POS / columns;
    let column = ABSOLUTE_POS % columns;
    if row < rows {
        let value = element(whole, row, column) + find(addends, row, column);
        #[unroll]
        for index in 0..parts.len() {
            let part = parts.index_mut(index);
            if part.start <= column && column < part.end {
                let at = row * part.values.image + (column - part.start) * part.values.channel;
                part.values.values[at] = value;
            }
        }
    }
}

/// The number at a place of the whole, or 0 if no part has it.
#[cube]
fn find(parts: &Sequence<Part>, row: usize, column: usize) -> f32 {
    let mut value = 0.0f32;
    #[unroll]
    for index in 0..parts.len() {
        let part = parts.index(index);
        if part.start <= column && column < part.end {
            value = element(&part.values, row, column - part.start);
        }
    }
    value
}
