//! What all tasks of the attention agent need for its gazes.

use foveate_env::rng::KeyedRng;
use foveate_models::networks::Ram;
use rand::RngExt;
use rand_distr::StandardNormal;

/// Logs which code will compute the agent's episodes.
pub(crate) fn log_kernels(agent: &Ram) {
    match agent.why_step_by_step() {
        None => tracing::info!("episodes run in fused kernels"),
        Some(reason) => tracing::info!("episodes run as plain tensor operations, since {reason}"),
    }
}

/// A gaze drawn uniformly from `[-1, 1]²`.
pub(crate) fn random_gaze(rng: &mut KeyedRng) -> [f32; 2] {
    [(); 2].map(|()| rng.random_range(-1.0..1.0))
}

/// Gaussian noise for `count` gazes.
pub(crate) fn gaze_noise(rng: &mut KeyedRng, count: usize, std: f32) -> Vec<[f32; 2]> {
    (0..count).map(|_| [(); 2].map(|()| std * rng.sample::<f32, _>(StandardNormal))).collect()
}
