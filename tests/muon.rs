//! Muon's step for matrices. What it does to vectors is tested with the other rules.

use burn::module::Param;
use burn::prelude::*;
use foveate_models::ops::values;
use foveate_models::optimizers::{Convention, Gradient, ModuleOptimizer, OptimizerConfig, Rule};

use crate::support::{assert_close, cpus, rng, uniform};

fn muon(builtin: bool, device: &Device) -> ModuleOptimizer {
    let mut config = OptimizerConfig::new(Rule::Muon);
    config.builtin = builtin;
    config.convention = Some(Convention::Burn);
    config.weight_decay = Some(0.1);
    config.clip = 5.0;
    ModuleOptimizer::new(&config, device).unwrap()
}

#[test]
fn a_diagonal_gradient_gives_the_step_of_the_scalar_iteration() {
    let [device, _] = &cpus();
    let singular_values = Vec::from_iter((1..=16).map(|index| f64::from(index * index) / 256.0));
    let norm = singular_values.iter().map(|value| value * value).sum::<f64>().sqrt();
    let iterated =
        |value: f64| (0..5).fold(value / norm, |s, _| 3.4445 * s - 4.775 * s.powi(3) + 2.0315 * s.powi(5));
    // 25 rows and 16 columns, so the step is 0.2 · √25 times the orthogonal matrix.
    let diagonal = |value: &dyn Fn(f64) -> f64| {
        Vec::from_iter(
            (0..400).map(|at| if at / 16 == at % 16 { value(singular_values[at % 16]) as f32 } else { 0.0 }),
        )
    };
    let mut weight = Param::from_tensor(Tensor::<2>::zeros([25, 16], device));
    let gradient = Tensor::from_data(diagonal(&|value| value).as_slice(), device);
    muon(false, device).step(1.0, &mut weight, Gradient(vec![Some(gradient)]));
    assert_close(&values(weight.val()), &diagonal(&|value| -iterated(value)), 1e-4);
}

/// A wide filter bank, a tall one, and a head that is left to AdamW.
const SHAPES: [[usize; 3]; 3] = [[16, 7, 3], [40, 17, 1], [30, 2, 1]];

pub fn assert_muon_agrees_with_burn(device: &Device) {
    let walk = |builtin| {
        let rng = &mut rng(3);
        let mut weights = Vec::from(SHAPES.map(|shape| Param::from_tensor(uniform(shape, rng, device))));
        let mut optimizer = muon(builtin, device);
        for _ in 0..20 {
            let gradient = SHAPES.map(|shape| Some(uniform(shape, rng, device).reshape([-1])));
            optimizer.step(0.01, &mut weights, Gradient(gradient.into()));
            let state = optimizer.state_dict(&weights);
            optimizer = muon(builtin, device);
            optimizer.load_state_dict(&weights, state).unwrap();
        }

        let before = (
            Vec::from_iter(weights.iter().map(|weight| values(weight.val()))),
            optimizer.state_dict(&weights),
        );
        let gradient = SHAPES.map(|shape| Some(Tensor::<3>::full(shape, f32::NAN, device).reshape([-1])));
        optimizer.step(0.01, &mut weights, Gradient(gradient.into()));
        assert_eq!(optimizer.check().unwrap_err().refused, 1);
        assert_eq!(optimizer.state_dict(&weights), before.1);
        assert!(weights.iter().zip(&before.0).all(|(weight, before)| values(weight.val()) == *before));
        before.0.concat()
    };
    assert_close(&walk(false), &walk(true), 1e-5);
}

#[test]
fn it_agrees_with_burn_through_checkpoints_and_skips_a_bad_gradient() {
    cpus().iter().for_each(assert_muon_agrees_with_burn);
}
