//! A program's own optimizer, as a rule and as one of Burn's kind.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::module::Param;
use burn::optim::{AdafactorConfig, LambConfig, Optimizer, RecordState, StateSink, StateSource};
use burn::prelude::*;
use foveate::{Config, CustomOptimizer, DeviceChoice, LogRow, Run, Setup, Weights, is_bad_input};
use foveate_experiments::studies::{compare, race};
use foveate_models::ops::{backend, values};
use foveate_models::optimizers::{Convention, Gradient, ModuleOptimizer, OptimizerConfig, Rule};

use crate::own_optimizer::Lamb;
use crate::support::{TINY, Workdir, assert_close, cpus, rng, uniform};

/// It keeps a scalar of each type, and fails unless they come back as it left them.
#[derive(Clone)]
struct Fussy;

#[derive(Clone, Debug, PartialEq)]
struct Scalars(i64, u64, f64, bool);

const SCALARS: Scalars = Scalars(-3, u64::MAX, 0.1, true);

impl RecordState for Scalars {
    fn state_flatten(&self, prefix: &str, sink: &mut StateSink) {
        for (name, scalar) in
            [("a", self.0.into()), ("b", self.1.into()), ("c", self.2.into()), ("d", self.3.into())]
        {
            sink.push_scalar(prefix, name, scalar);
        }
    }

    fn state_unflatten(prefix: &str, source: &mut StateSource, _: &Device) -> Option<Self> {
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| source.take_scalar(prefix, name));
        Some(Self(a?.try_into().ok()?, b?.try_into().ok()?, c?.try_into().ok()?, d?.try_into().ok()?))
    }
}

impl Optimizer for Fussy {
    type State<const D: usize> = Scalars;

    fn step<const D: usize>(
        &self,
        lr: f64,
        theta: Tensor<D>,
        g: Tensor<D>,
        state: Option<Scalars>,
    ) -> (Tensor<D>, Option<Scalars>) {
        assert!(lr < 1.0, "that is too fast");
        let factor = state.map_or(0.5, |state| f64::from(state == SCALARS));
        (theta - g * lr * factor, Some(SCALARS))
    }

    fn to_device<const D: usize>(state: Scalars, _: &Device) -> Scalars {
        state
    }
}

fn setup(optimizer: CustomOptimizer) -> Setup {
    Setup::new(DeviceChoice::Flex).unwrap().with_optimizer(optimizer)
}

fn lamb() -> CustomOptimizer {
    CustomOptimizer::from_rule("lamb", Lamb)
}

fn burns_lamb() -> CustomOptimizer {
    CustomOptimizer::from_burn("burn's lamb", LambConfig::new().with_epsilon(1e-5).build())
}

fn tiny() -> Config {
    Config::from_toml(TINY).unwrap().with(&["optimizer.rule=custom"]).unwrap()
}

/// Each tensor has a norm of its own. One is all zeros, and one is larger than a thread's share.
pub fn assert_lamb_agrees_with_burn(device: &Device) {
    let mut config = OptimizerConfig::new(Rule::Custom);
    config.convention = Some(Convention::Burn);
    config.clip = 5.0;
    let shapes = [[3, 5], [1, 7], [301, 233]];
    let [ours, burns] = [lamb(), burns_lamb()].map(|custom| {
        let rng = &mut rng(0);
        let start = |(shape, scale)| Param::from_tensor(uniform::<2>(shape, rng, device) * scale);
        let mut module = Vec::from_iter(shapes.into_iter().zip([3.0, 0.0, 0.1]).map(start));
        let mut optimizer = ModuleOptimizer::with_custom(&config, Some(&custom), device).unwrap();
        for _ in 0..5 {
            let gradient = shapes.map(|[rows, columns]| Some(uniform([rows * columns], rng, device)));
            optimizer.step(0.1, &mut module, Gradient(gradient.into()));
        }
        Vec::from_iter(module.iter().flat_map(|parameter| values(parameter.val())))
    });
    assert_close(&ours, &burns, 1e-5);
}

#[test]
fn a_rule_takes_the_norm_of_each_tensor() {
    cpus().iter().for_each(assert_lamb_agrees_with_burn);
}

#[test]
fn any_optimizer_resumes_bit_for_bit() {
    // Adafactor's state has another form for a matrix than for a vector.
    let adafactor = CustomOptimizer::from_burn("adafactor", AdafactorConfig::new().build());
    for optimizer in [lamb(), adafactor, CustomOptimizer::from_burn("fussy", Fussy)] {
        let (dir, name, setup) = (Workdir::new(), optimizer.name(), setup(optimizer));
        Run::train(&dir.path("unbroken"), &tiny(), 0, &setup).unwrap();
        let stop =
            |row: &LogRow| if row.update == 8 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let stopped =
            Run::train(&dir.path("broken"), &tiny(), 0, &setup.clone().with_callback(stop)).unwrap();
        assert_eq!(stopped.updates, 8);
        assert_ne!(dir.weights("broken"), dir.weights("unbroken"), "{name}");
        Run::open(&dir.path("broken")).unwrap().resume(&[], &setup).unwrap();
        assert_eq!(dir.weights("broken"), dir.weights("unbroken"), "{name}");
        assert_eq!(dir.text("broken/metrics.jsonl"), dir.text("unbroken/metrics.jsonl"), "{name}");
    }
}

#[test]
fn a_run_evaluates_without_its_optimizer_and_resumes_with_no_other() {
    let dir = Workdir::new();
    dir.fails("train tiny.toml --set optimizer.rule=custom --out run", 2, &["Setup::with_optimizer"]);
    assert!(!dir.path("run").exists());
    let result = Run::train(&dir.path("run"), &tiny(), 0, &setup(lamb())).unwrap();
    assert_eq!(dir.run("eval run")["score"], result.eval.score);
    dir.fails("resume run --set train.episodes=160", 2, &["Setup::with_optimizer"]);
    for other in
        [CustomOptimizer::from_rule("adam", Rule::Adam), CustomOptimizer::from_rule("lamb", Rule::Lion)]
    {
        let error = Run::open(&dir.path("run")).unwrap().resume(&[], &setup(other)).unwrap_err();
        assert!(is_bad_input(&error) && error.to_string().contains("another rule"), "{error}");
    }
    assert!(
        Run::open(&dir.path("run")).unwrap().evaluate(Weights::Best, &[], None, None, &setup(lamb())).is_ok()
    );
}

#[test]
fn compare_and_race_take_it() {
    let dir = Workdir::new();
    let tiny = dir.path("tiny.toml");
    let config = compare::config("adam", tiny.to_str(), &[]).unwrap();
    let compare = |optimizer| compare::run(&config, 0, 1, 10, &dir.path("out"), &setup(optimizer)).unwrap();
    let same = compare(CustomOptimizer::from_rule("my adam", Rule::Adam));
    assert!(same.pass && same.rows[0].optimizer == "my adam", "{same}");
    let other = compare(burns_lamb());
    assert!(!other.pass && other.rows[0].loss != other.rows[1].loss, "{other}");

    for problem in ["quadratic", tiny.to_str().unwrap()] {
        let rows = race::run(Some(problem), &[], 0, 4, &dir.path("out"), &setup(lamb())).unwrap().rows;
        assert!(rows.iter().any(|row| row.rule == "lamb" && row.loss.is_some()), "{rows:?}");
    }
}

#[test]
fn its_panic_unwinds() {
    let device = backend::flex();
    let fussy = CustomOptimizer::from_burn("fussy", Fussy);
    let mut optimizer =
        ModuleOptimizer::with_custom(&OptimizerConfig::new(Rule::Custom), Some(&fussy), &device).unwrap();
    let ones = Tensor::<1>::ones([2], &device);
    let step = || optimizer.step(2.0, &mut Param::from_tensor(ones.clone()), Gradient(vec![Some(ones)]));
    assert_eq!(catch_unwind(AssertUnwindSafe(step)).unwrap_err().downcast_ref(), Some(&"that is too fast"));
}
