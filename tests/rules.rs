//! Every rule against three witnesses: Burn, a reference in f64, and PyTorch or optax.

use burn::module::Param;
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use foveate::{CustomOptimizer, DeviceChoice, Setup};
use foveate_experiments::studies::optimize;
use foveate_models::ops::{backend, values};
use foveate_models::optimizers::{
    Convention, Gradient, ModuleOptimizer, OptimizerConfig, Rule, RuleOptimizer,
};
use rand::RngExt;
use serde_json::Value;

use crate::own_optimizer::Lamb;
use crate::support::{assert_close, cpus, fixture, number, rng, uniform};

const START: [f64; 13] = [0.5, -1.0, 0.25, 0.75, -0.5, 1.0, -0.25, 0.125, -0.75, 0.5, 1.0, -1.0, 0.25];

type Path = Vec<Vec<f64>>;

/// Parameter 0 always gets 0. The others get sizes from 1e-8 to 1e3, and 0 one time in ten.
fn gradients(steps: usize) -> Path {
    let mut rng = rng(5);
    let mut gradient = |index: i32| match index == 0 || rng.random_bool(0.1) {
        true => 0.0,
        false => f64::from(10_f32.powi(index - 9) * rng.random_range(-1.0..1.0)),
    };
    (0..steps).map(|_| (0..13).map(&mut gradient).collect()).collect()
}

fn options(rule: Rule, convention: Convention, decay: f64, builtin: bool) -> OptimizerConfig {
    let mut config = OptimizerConfig::new(rule);
    config.convention = Some(convention);
    config.weight_decay = Some(decay);
    config.builtin = builtin;
    config
}

fn walk(mut optimizer: ModuleOptimizer, gradients: &Path, device: &Device) -> Path {
    let mut theta = Param::from_tensor(Tensor::<1>::from_data(START, &device.clone().autodiff()));
    let step = |gradient: &Vec<f64>| {
        optimizer.step(
            1e-3,
            &mut theta,
            Gradient(vec![Some(Tensor::from_data(gradient.as_slice(), device))]),
        );
        values(theta.val()).into_iter().map(f64::from).collect()
    };
    gradients.iter().map(step).collect()
}

fn descend(config: OptimizerConfig, gradients: &Path, device: &Device) -> Path {
    walk(ModuleOptimizer::new(&config, device).unwrap(), gradients, device)
}

/// The chapter's equations, one number at a time. Adam's first step has the number `first`.
fn reference(rule: Rule, convention: Convention, decay: f64, first: i32, gradients: &Path) -> Path {
    let lr = 1e-3;
    // These parameters are a vector.
    let rule = if rule == Rule::Muon { Rule::AdamW } else { rule };
    let textbook = convention == Convention::Textbook;
    let (rho, beta2): (f64, f64) = if textbook { (0.9, 0.99) } else { (0.99, 0.999) };
    let root = |s: f64| if textbook { (s + 1e-8).sqrt() } else { s.sqrt() + 1e-5 };
    let mut state = START.map(|theta| (theta, 0.0, 0.0, 0.0));
    let step = |(gradient, t): (&Vec<f64>, i32)| {
        for ((theta, m, s, largest), &g) in state.iter_mut().zip(gradient) {
            let g = if matches!(rule, Rule::AdamW | Rule::Lion) { g } else { g + decay * *theta };
            match rule {
                Rule::Gd | Rule::Sgd => *theta -= lr * g,
                Rule::Momentum | Rule::Nesterov => {
                    *m = 0.9 * *m - lr * g;
                    *theta += if rule == Rule::Momentum { *m } else { 0.9 * *m - lr * g };
                }
                Rule::AdaGrad | Rule::RmsProp => {
                    *s = if rule == Rule::AdaGrad { *s + g * g } else { rho * *s + (1.0 - rho) * g * g };
                    *theta -= lr * g / root(*s);
                }
                Rule::Lion => {
                    let mixed = 0.9 * *m + 0.1 * g;
                    *theta -= lr * (decay * *theta + f64::from(mixed > 0.0) - f64::from(mixed < 0.0));
                    *m = 0.99 * *m + 0.01 * g;
                }
                Rule::Adam | Rule::AdamW | Rule::AmsGrad => {
                    *theta *= if rule == Rule::AdamW { 1.0 - lr * decay } else { 1.0 };
                    *m = 0.9 * *m + 0.1 * g;
                    *s = beta2 * *s + (1.0 - beta2) * g * g;
                    *largest = if rule == Rule::AmsGrad { f64::max(*largest, *s) } else { *s };
                    *theta -= lr * *m / (1.0 - 0.9_f64.powi(t)) / root(*largest / (1.0 - beta2.powi(t)));
                }
                _ => panic!("{rule:?} has no reference"),
            }
        }
        state.iter().map(|&(theta, ..)| theta).collect()
    };
    gradients.iter().zip(first..).map(step).collect()
}

/// The largest difference at any step, as a share of the largest parameter so far.
fn gap(ours: &Path, theirs: &Path) -> f64 {
    let mut largest = 0.0;
    let at_step = |(ours, theirs): (&Vec<f64>, &Vec<f64>)| {
        assert!(ours.iter().chain(theirs).all(|value| value.is_finite()));
        largest = theirs.iter().map(|value| value.abs()).fold(largest, f64::max);
        ours.iter().zip(theirs).map(|(a, b)| (a - b).abs() / largest).fold(0.0, f64::max)
    };
    ours.iter().zip(theirs).map(at_step).fold(0.0, f64::max)
}

pub fn assert_parity(steps: usize, device: &Device) {
    let gradients = gradients(steps);
    for (&rule, decay) in Rule::ALL.iter().flat_map(|rule| [(rule, 0.0), (rule, 0.01)]) {
        let ours = |convention| descend(options(rule, convention, decay, false), &gradients, device);
        let from_burn = gap(
            &ours(Convention::Burn),
            &descend(options(rule, Convention::Burn, decay, true), &gradients, device),
        );
        // Burn's Lion rounds 1 − ηλ, in the same direction at every step.
        let limit = if rule == Rule::Lion && decay > 0.0 { 2e-5 } else { 1e-5 };
        assert!(from_burn <= limit, "{rule:?} with decay {decay} is {from_burn:e} from Burn's");
        for convention in [Convention::Burn, Convention::Textbook] {
            let from_f64 = gap(&ours(convention), &reference(rule, convention, decay, 1, &gradients));
            assert!(
                from_f64 <= 1e-4,
                "{rule:?} ({convention:?}) with decay {decay} is {from_f64:e} from f64"
            );
        }
    }
}

#[test]
fn every_rule_agrees_with_burn_and_f64_over_1000_steps() {
    cpus().iter().for_each(|device| assert_parity(1000, device));
}

#[test]
fn a_moved_epsilon_a_late_count_and_default_dampening_all_fail() {
    let device = &backend::flex();
    let gradients = &gradients(1000);
    let ours = |rule| options(rule, Convention::Burn, 0.0, false);
    for rule in Rule::ALL.iter().copied().filter(|rule| rule.is_adaptive()) {
        let mut moved = ours(rule);
        moved.eps = Some(0.0);
        moved.eps_root = Some(1e-5);
        let burn = descend(options(rule, Convention::Burn, 0.0, true), gradients, device);
        assert!(gap(&descend(moved, gradients, device), &burn) > 1e-3, "{rule:?}");
    }
    let late = reference(Rule::Adam, Convention::Burn, 0.0, 2, gradients);
    assert!(gap(&descend(ours(Rule::Adam), gradients, device), &late) > 2e-4);
    let dampened =
        walk(ModuleOptimizer::burn_defaults(&ours(Rule::Momentum), device).unwrap(), gradients, device);
    assert!(gap(&descend(ours(Rule::Momentum), gradients, device), &dampened) > 1e-3);
}

pub fn assert_rules_agree_with_peers(device: DeviceChoice) {
    let file = fixture("peer-optimizers.json");
    let recorded: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    let setup = Setup::new(device).unwrap().with_optimizer(CustomOptimizer::from_rule("lamb", Lamb));
    let runs = recorded["runs"].as_array().unwrap();
    assert_eq!(runs.len(), 22);
    for run in runs {
        let rule = run["rule"].as_str().unwrap().replace("lamb", "custom");
        let options =
            run["options"].as_object().unwrap().iter().map(|(key, value)| format!("optimizer.{key}={value}"));
        let options = Vec::from_iter(options.chain(["optimizer.convention=pytorch".to_owned()]));
        let path = optimize::run(&rule, &options, &file, &setup).unwrap();
        // A shader compiler may regroup AdamW's decay and step, which then round otherwise.
        let limit = if rule == "adamw" && matches!(device, DeviceChoice::Wgpu(_)) { 1e-5 } else { 1e-6 };
        for (&ours, theirs) in path[99].iter().zip(run["result"].as_array().unwrap().iter().map(number)) {
            let gap = (f64::from(ours) - theirs).abs();
            // Without a denominator, the largest gradients throw their parameter far out.
            let limit = if theirs.abs() < 3.0 { limit } else { limit * theirs.abs() };
            assert!(gap <= limit, "{ours} against {theirs} in {run}");
        }
    }
}

#[test]
fn every_rule_and_lamb_agree_with_pytorch_or_optax_over_100_steps() {
    [DeviceChoice::Flex, DeviceChoice::NdArray].into_iter().for_each(assert_rules_agree_with_peers);
}

#[test]
fn stored_nesterov_is_the_literal_form_one_look_ahead() {
    let device = backend::flex();
    let slope = |x: f64| x.powi(3) - 1.0;
    let mut optimizer = ModuleOptimizer::new(&OptimizerConfig::new(Rule::Nesterov), &device).unwrap();
    let mut phi = Param::from_tensor(Tensor::<1>::from_data([2.0], &device));
    let mut theta = 2.0;
    let mut m = 0.0;
    for _ in 0..100 {
        m = 0.9 * m - 0.01 * slope(theta + 0.9 * m);
        theta += m;
        let gradient = Tensor::from_data([slope(values(phi.val())[0].into())], &device);
        optimizer.step(0.01, &mut phi, Gradient(vec![Some(gradient)]));
        assert_close(&values(phi.val()), &[(theta + 0.9 * m) as f32], 1e-5);
    }
}

#[test]
fn our_adam_drops_into_burns_own_training_loop_and_records() {
    let device = backend::flex().autodiff();
    let _turn = crate::support::burns_generator();
    let model = burn::nn::LinearConfig::new(3, 2).init(&device);
    let input = uniform([4, 3], &mut rng(6), &device);
    let _ = model.forward(Tensor::<2>::ones([1, 3], &device));
    let train = |build: &dyn Fn() -> burn::optim::ModuleOptimizer| {
        let mut model = model.clone();
        let mut optimizer = build();
        for _ in 0..5 {
            let gradients =
                GradientsParams::from_grads(model.forward(input.clone()).square().sum().backward(), &model);
            model = optimizer.step(0.1, model, gradients);
            optimizer = build().from_bytes(optimizer.into_bytes().unwrap()).unwrap();
        }
        values(model.weight.val())
    };
    let ours = RuleOptimizer::new(&options(Rule::Adam, Convention::Burn, 0.0, false)).unwrap();
    assert_close(&train(&|| ours.clone().into()), &train(&|| AdamConfig::new().init()), 1e-5);
}
