//! Races on functions of two variables.

use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::Result;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::ops::backend;
use foveate_models::optimizers::{OptimizerConfig, Rule};

use super::entry::{Entry, table};
use super::rules;
use crate::error::require;
use crate::report::{Chart, Page, Series};
use crate::studies::optimize::{VectorOptimizer, options};
use crate::tasks::gaze::gaze_noise;
use crate::train::Setup;

const RATES: [f64; 8] = [3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0];
/// A surface has no data to sample, so `sgd` gets its gradient with noise of this spread.
const SGD_NOISE: f32 = 0.5;
/// Values below this are rounding error.
const FLOOR: f64 = 1e-12;

type Point = (f64, f64);

/// A function of the form u² + v². Its contours are circles in (u, v).
pub(super) struct Surface {
    pub(super) name: &'static str,
    formula: &'static str,
    value: fn(Point) -> f64,
    gradient: fn(Point) -> [f64; 2],
    /// The ways back from (u, v) to (x, y).
    branches: &'static [fn(Point) -> Point],
    /// The radii of the contours in (u, v).
    radii: &'static [f64],
    start: Point,
    window: [Range<f64>; 2],
}

pub(super) const SURFACES: [Surface; 3] = [
    Surface {
        name: "quadratic",
        formula: "0.1x² + 2y²",
        value: |(x, y)| 0.1 * x * x + 2.0 * y * y,
        gradient: |(x, y)| [0.2 * x, 4.0 * y],
        branches: &[|(u, v)| (u / 0.1_f64.sqrt(), v / 2.0_f64.sqrt())],
        radii: &[0.2, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5],
        start: (-5.0, -2.0),
        window: [-5.5..3.0, -2.5..2.5],
    },
    Surface {
        name: "rosenbrock",
        formula: "(1 − x)² + 100(y − x²)²",
        value: |(x, y)| (1.0 - x).powi(2) + 100.0 * (y - x * x).powi(2),
        gradient: |(x, y)| [2.0 * (x - 1.0) - 400.0 * x * (y - x * x), 200.0 * (y - x * x)],
        branches: &[|(u, v)| (1.0 - u, (1.0 - u).powi(2) + v / 10.0)],
        radii: &[0.3, 1.0, 2.0, 4.0, 8.0, 14.0, 22.0],
        start: (-1.2, 1.0),
        window: [-1.8..1.8, -0.6..2.0],
    },
    Surface {
        name: "saddle",
        formula: "x² + (y² − 1)², with a saddle at the origin",
        value: |(x, y)| x * x + (y * y - 1.0).powi(2),
        gradient: |(x, y)| [2.0 * x, 4.0 * y * (y * y - 1.0)],
        branches: &[|(u, v)| (u, (1.0 + v).sqrt()), |(u, v)| (u, -(1.0 + v).sqrt())],
        radii: &[0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0],
        start: (-1.5, 0.001),
        window: [-1.8..1.8, -1.6..1.6],
    },
];

impl Surface {
    pub(super) fn race(
        &self,
        rules: &[Rule],
        overrides: &[String],
        seed: u64,
        steps: u64,
        setup: &Setup,
        page: &mut Page,
    ) -> Result<Vec<Entry>> {
        let height = |&point: &Point| (self.value)(point).max(FLOOR).log10();
        let mut rows = Vec::new();
        let mut paths = Vec::new();
        let mut curves = Vec::new();
        // Without a matrix, Muon is AdamW.
        require!(rules != [Rule::Muon], "muon needs a matrix, so race it on a preset or a TOML file");
        for &rule in rules.iter().filter(|&&rule| rule != Rule::Muon) {
            let name = rules::name(rule, setup);
            let mut config = options(&rule.name(), overrides)?;
            let mut trials = Vec::new();
            for lr in RATES {
                config.lr = lr;
                trials.extend(
                    self.descend(&config, seed, steps, setup)?
                        .map(|path| (path.iter().map(height).sum::<f64>(), lr, path)),
                );
            }
            let best = trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
            let (lr, path) = best.map_or((None, Vec::new()), |(_, lr, path)| (Some(lr), path));
            let loss = path.last().copied().map(self.value);
            rows.push(Entry {
                problem: self.name.to_owned(),
                rule: name.clone(),
                lr,
                loss,
                ..Entry::default()
            });
            curves.push(Series::new(&name, (0..).map(f64::from).zip(path.iter().map(height))));
            paths.push(Series::new(&name, path));
        }
        let map = Chart {
            contours: self.contours(),
            window: Some(self.window.clone()),
            ..Chart::new(&format!("Paths: {}", self.name), ["x", "y"], paths)
        };
        page.heading(&format!("{}: {}", self.name, self.formula))
            .text(&format!(
                "{steps} steps from {:?}, at the rate with the lowest mean logarithm of the value \
                 among those that stay in the picture. \
                 gd gets the exact gradient, and sgd the same plus noise of spread {SGD_NOISE}.",
                self.start
            ))
            .chart(&map)?
            .chart(&Chart::new(&format!("Values: {}", self.name), ["step", "log10 of the value"], curves))?
            .table(&table(&rows));
        Ok(rows)
    }

    /// The path, unless it leaves the picture. Two numbers are quickest on the CPU, whatever the device.
    fn descend(
        &self,
        config: &OptimizerConfig,
        seed: u64,
        steps: u64,
        setup: &Setup,
    ) -> Result<Option<Vec<Point>>> {
        let mut optimizer = VectorOptimizer::new(
            config,
            &[self.start.0 as f32, self.start.1 as f32],
            steps,
            setup.optimizer.as_ref(),
            &backend::flex(),
        )?;
        let noise_std = if config.rule == Rule::Sgd { SGD_NOISE } else { 0.0 };
        let mut path = vec![self.start];
        for noise in gaze_noise(&mut keyed_rng(seed, Purpose::Noise, 0), steps as usize, noise_std) {
            let [dx, dy] = (self.gradient)(path[path.len() - 1]);
            let Some(position) = optimizer.step(&[dx as f32 + noise[0], dy as f32 + noise[1]]) else {
                return Ok(None);
            };
            path.push((position[0].into(), position[1].into()));
            if self.is_outside(&path[path.len() - 1]) {
                return Ok(None);
            }
        }
        Ok(Some(path))
    }

    fn is_outside(&self, (x, y): &Point) -> bool {
        !(self.window[0].contains(x) && self.window[1].contains(y))
    }

    fn contours(&self) -> Vec<Vec<Point>> {
        let mut lines = Vec::new();
        for (branch, radius) in
            self.branches.iter().flat_map(|branch| self.radii.iter().map(move |radius| (branch, radius)))
        {
            let circle = (0..=1500).map(|step| (TAU * f64::from(step) / 1500.0).sin_cos());
            let contour: Vec<Point> = circle.map(|(sin, cos)| branch((radius * cos, radius * sin))).collect();
            lines.extend(
                contour
                    .split(|point| self.is_outside(point))
                    .filter(|line| line.len() > 1)
                    .map(<[Point]>::to_vec),
            );
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_and_contours_belong_to_their_functions() {
        for surface in SURFACES {
            let f = surface.value;
            let x = 0.7;
            let y = -0.4;
            let h = 1e-6;
            let slopes =
                [f((x + h, y)) - f((x - h, y)), f((x, y + h)) - f((x, y - h))].map(|rise| rise / (2.0 * h));
            assert!((surface.gradient)((x, y)).iter().zip(slopes).all(|(a, b)| (a - b).abs() < 1e-5));
            assert!(surface.branches.iter().all(|branch| (f(branch((0.3, 0.4))) - 0.25).abs() < 1e-12));
        }
    }
}
