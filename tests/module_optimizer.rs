use burn::module::Param;
use burn::prelude::*;
use foveate_models::ops::values;
use foveate_models::optimizers::{Gradient, ModuleOptimizer, OptimizerConfig, Rule};

use crate::support::{assert_close, cpus};

type Pair = Vec<Param<Tensor<1>>>;

fn pair(device: &Device) -> Pair {
    (0..2).map(|_| Param::from_tensor(Tensor::zeros([1], device))).collect()
}

fn step(optimizer: &mut ModuleOptimizer, pair: &mut Pair, gradients: [f32; 2]) -> Vec<f32> {
    let device = pair[0].val().device();
    optimizer.step(
        1.0,
        pair,
        Gradient(gradients.map(|gradient| Some(Tensor::from_data([gradient], &device))).into()),
    );
    pair.iter().flat_map(|parameter| values(parameter.val())).collect()
}

fn both_kinds(rule: Rule) -> [OptimizerConfig; 2] {
    [false, true].map(|builtin| {
        let mut config = OptimizerConfig::new(rule);
        config.builtin = builtin;
        config
    })
}

pub fn assert_clipping_is_global(device: &Device) {
    for mut config in both_kinds(Rule::Sgd) {
        config.clip = 1.0;
        let mut optimizer = ModuleOptimizer::new(&config, device).unwrap();
        assert_close(&step(&mut optimizer, &mut pair(device), [3.0, 4.0]), &[-0.6, -0.8], 1e-6);
        assert_close(&step(&mut optimizer, &mut pair(device), [0.3, 0.0]), &[-0.3, 0.0], 1e-6);
        assert_close(&step(&mut optimizer, &mut pair(device), [0.0, 0.0]), &[0.0, 0.0], 0.0);
    }
}

pub fn assert_bad_gradients_change_nothing(device: &Device) {
    for (config, bad) in
        both_kinds(Rule::AdamW).into_iter().flat_map(|config| [(config, f32::NAN), (config, f32::INFINITY)])
    {
        let mut optimizer = ModuleOptimizer::new(&config, device).unwrap();
        let mut pair = pair(device);
        let weights = step(&mut optimizer, &mut pair, [1.0, 2.0]);
        let state = optimizer.state_dict(&pair);
        assert_eq!(step(&mut optimizer, &mut pair, [1.0, bad]), weights);
        assert_eq!(step(&mut optimizer, &mut pair, [1.0, 2.0]), weights);
        assert_eq!(optimizer.check().unwrap_err().refused, 2);
        assert_eq!(optimizer.state_dict(&pair), state);
    }
}

#[test]
fn clipping_is_over_all_tensors_together() {
    cpus().iter().for_each(assert_clipping_is_global);
}

#[test]
fn a_non_finite_gradient_leaves_weights_and_state() {
    cpus().iter().for_each(assert_bad_gradients_change_nothing);
}

#[test]
fn every_state_saves_and_loads() {
    let [device, _] = &cpus();
    for config in Rule::ALL.iter().flat_map(|&rule| both_kinds(rule)) {
        let [mut unbroken, mut restored] = [(); 2].map(|()| ModuleOptimizer::new(&config, device).unwrap());
        let mut weights = pair(device);
        step(&mut unbroken, &mut weights, [1.0, -2.0]);
        step(&mut unbroken, &mut weights, [0.5, 3.0]);
        restored.load_state_dict(&weights, unbroken.state_dict(&weights)).unwrap();
        let expected = step(&mut unbroken, &mut weights.clone(), [-0.1, 0.2]);
        assert_eq!(step(&mut restored, &mut weights, [-0.1, 0.2]), expected, "{config:?}");
    }
}

#[test]
fn state_follows_its_parameter_when_the_fields_are_reordered() {
    #[derive(Module, Debug)]
    struct Before {
        a: Param<Tensor<1>>,
        b: Param<Tensor<1>>,
    }
    #[derive(Module, Debug)]
    struct After {
        b: Param<Tensor<1>>,
        a: Param<Tensor<1>>,
    }
    let [device, _] = &cpus();
    let zero = || Param::from_tensor(Tensor::zeros([1], device));
    let gradient = |values: [f32; 2]| Gradient(values.map(|x| Some(Tensor::from_data([x], device))).into());
    let mut config = OptimizerConfig::new(Rule::Momentum);
    config.momentum = Some(0.5);
    let [mut saved, mut restored] = [(); 2].map(|()| ModuleOptimizer::new(&config, device).unwrap());

    let mut before = Before { a: zero(), b: zero() };
    saved.step(1.0, &mut before, gradient([2.0, 8.0]));
    let state = saved.state_dict(&before);
    assert_eq!(Vec::from_iter(state.keys()), ["a/moment0", "a/steps", "b/moment0", "b/steps"]);

    // Without a gradient, each parameter moves by half of its own last step.
    let mut after = After { b: zero(), a: zero() };
    restored.load_state_dict(&after, state.clone()).unwrap();
    restored.step(1.0, &mut after, gradient([0.0, 0.0]));
    assert_eq!([values(after.a.val()), values(after.b.val())], [[-1.0], [-4.0]]);

    let error = restored.load_state_dict(&pair(device), state).unwrap_err();
    assert_eq!(error.to_string(), "the model has no parameter for its optimizer state `a/moment0`");
}
