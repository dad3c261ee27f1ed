//! On a GPU, an update of all parameters is one row program over their flat buffers.

use std::cell::{Cell, RefCell};

use burn::prelude::*;

use super::update::{NEGLIGIBLE, Parameter, Update};
use crate::concat::flat::FlatLayout;
use crate::linear::gpu::sum;
use crate::program::RowTracer;
use crate::program::Value;

/// Others may still hold the old buffers, so the results go to new ones. With a norm, each parameter steps alone.
pub(crate) fn apply(
    update: &Update,
    parameters: Vec<Parameter>,
    clip_state: Tensor<1>,
) -> Vec<Vec<Tensor<1>>> {
    if parameters.len() > 1 && takes_norm(update, parameters[0].values.len()) {
        return parameters
            .into_iter()
            .flat_map(|alone| apply(update, vec![alone], clip_state.clone()))
            .collect();
    }
    let gradients = Vec::from_iter(parameters.iter().map(|parameter| parameter.gradient.clone()));
    let layout = FlatLayout::of(&gradients);
    let tracer = RowTracer::default();
    let load = |vectors| tracer.vector(layout.join(vectors).unsqueeze_dim(1));
    let slot =
        |slot: usize| load(parameters.iter().map(|parameter| parameter.values[slot].clone()).collect());
    let old = Vec::from_iter((0..parameters[0].values.len()).map(slot));
    let [scale, skipped] = tracer.vectors(clip_state.unsqueeze());
    let mut new = old.clone();
    update(&mut new, load(gradients) * scale, &|value| {
        let squares = layout.split(tracer.output(value.square()).squeeze_dim(1)).remove(0);
        tracer.vector(sum(squares.unsqueeze()).unsqueeze()).sqrt()
    });

    let flushed = new.into_iter().map(|new| new.abs().less(NEGLIGIBLE).select(0.0, new));
    let stores = Vec::from_iter(old.into_iter().zip(flushed).map(|(old, new)| [skipped.select(old, new)]));
    let mut results = vec![Vec::new(); parameters.len()];
    for flat in tracer.run(&Vec::from_iter(stores.iter().map(|store| &store[..]))) {
        results
            .iter_mut()
            .zip(layout.split(flat.squeeze_dim(1)))
            .for_each(|(values, view)| values.push(view));
    }
    results
}

fn takes_norm(update: &Update, values: usize) -> bool {
    let program = RefCell::default();
    let is_taken = Cell::new(false);
    update(&mut Value::placeholders(&program, values), Value::placeholders(&program, 1)[0], &|value| {
        is_taken.set(true);
        value
    });
    is_taken.get()
}
