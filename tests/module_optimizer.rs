use burn::module::Param;
use burn::prelude::*;
use foveate::models::ops::values;
use foveate::models::optimizers::{Gradient, ModuleOptimizer, OptimizerConfig, Rule};

use crate::support::{assert_close, cpus};

type Pair = Vec<Param<Tensor<1>>>;

fn pair(device: &Device) -> Pair {
    (0..2).map(|_| Param::from_tensor(Tensor::zeros([1], device))).collect()
}

fn step(learner: &mut ModuleOptimizer, pair: &mut Pair, gradients: [f32; 2]) -> Vec<f32> {
    let device = pair[0].val().device();
    learner.step(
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
        let mut learner = ModuleOptimizer::new(&config, device).unwrap();
        assert_close(&step(&mut learner, &mut pair(device), [3.0, 4.0]), &[-0.6, -0.8], 1e-6);
        assert_close(&step(&mut learner, &mut pair(device), [0.3, 0.0]), &[-0.3, 0.0], 1e-6);
        assert_close(&step(&mut learner, &mut pair(device), [0.0, 0.0]), &[0.0, 0.0], 0.0);
    }
}

pub fn assert_bad_gradients_change_nothing(device: &Device) {
    for (config, bad) in
        both_kinds(Rule::AdamW).into_iter().flat_map(|config| [(config, f32::NAN), (config, f32::INFINITY)])
    {
        let (mut learner, mut pair) = (ModuleOptimizer::new(&config, device).unwrap(), pair(device));
        let (weights, state) = (step(&mut learner, &mut pair, [1.0, 2.0]), learner.save());
        assert_eq!(step(&mut learner, &mut pair, [1.0, bad]), weights);
        assert_eq!(step(&mut learner, &mut pair, [1.0, 2.0]), weights);
        assert_eq!(learner.check().unwrap_err().refused, 2);
        assert_eq!(learner.save(), state);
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
        restored.load(unbroken.save()).unwrap();
        let expected = step(&mut unbroken, &mut weights.clone(), [-0.1, 0.2]);
        assert_eq!(step(&mut restored, &mut weights, [-0.1, 0.2]), expected, "{config:?}");
    }
}
