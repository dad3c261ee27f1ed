use burn::prelude::*;
use foveate_env::geometry::FrameShape;
use foveate_env::metrics::is_hit;
use foveate_models::nn::loss;
use foveate_models::ops::{backend, indices, points, values};
use foveate_models::rl;

use crate::support::{assert_close, cpus, rng, uniform};

fn column(numbers: &[f32], device: &Device) -> Tensor<2> {
    Tensor::<1>::from_data(numbers, device).unsqueeze_dim(1)
}

#[test]
fn cases_worked_by_hand() {
    for device in &cpus() {
        let distance = loss::distance(
            points(&[[3.0, 4.0], [1.0, 1.0]], device),
            points(&[[0.0, 0.0], [1.0, 0.0]], device),
        );
        assert_close(&values(distance), &[3.0], 1e-6);

        let returns = rl::discounted_returns(column(&[1.0, 0.0, 4.0, 2.0, 8.0], device), &[3, 2], 0.5);
        assert_close(&values(returns), &[2.0, 2.0, 4.0, 6.0, 8.0], 1e-6);

        let [log_prob, returns, baseline] =
            [[-2.0, -1.0], [1.0, 0.0], [0.5, 2.0]].map(|rows| column(&rows, device));
        assert_close(&values(rl::reinforce(log_prob.clone(), returns, baseline, 0.1)), &[0.35, 3.8], 1e-6);
        let weights = rl::truncated_importance(log_prob, column(&[-1.0, -3.0], device));
        assert_close(&values(weights), &[(-1.0_f32).exp(), 1.0], 1e-6);

        let labels = indices([1, 0], device).unsqueeze_dim(1);
        let entropy = loss::cross_entropy(points(&[[0.0, 3.0_f32.ln()], [5.0, 5.0]], device), labels.clone());
        assert_close(&values(entropy), &[-(0.75_f32.ln() + 0.5_f32.ln()) / 2.0], 1e-6);

        // Step 0 returns to the one place seen. Step 1 is one radius from both places, and 0.5 too far out.
        let [mean, seen] = [[[0.0, 0.0], [1.0, 0.0]], [[0.0, 0.0], [1.0, 1.0]]]
            .map(|rows| points(&rows, device).unsqueeze());
        assert_close(
            &values(rl::inhibition_of_return(mean.clone(), seen, 1.0)),
            &[0.5 + (-0.5_f32).exp()],
            1e-6,
        );
        assert_close(&values(rl::boundary_penalty(mean, 0.5)), &[0.25 / 4.0], 1e-6);

        // The targets are 1 + 0.5·3 and, as that episode is done, 4. The values of the actions are 2 and 1.
        let [q_t, q_next] =
            [[[9.0, 2.0], [1.0, 9.0]], [[3.0, 1.0], [7.0, 7.0]]].map(|rows| points(&rows, device));
        let errors =
            rl::td_error(q_t, labels, column(&[1.0, 4.0], device), column(&[0.5, 0.0], device), q_next);
        assert_close(&values(errors.clone()), &[-0.5, -3.0], 1e-6);
        assert_close(&values(loss::huber(errors)), &[(0.125 + 2.5) / 2.0], 1e-6);
    }
}

#[test]
fn the_score_function_does_not_cancel_through_the_sample() {
    let device = backend::flex().autodiff();
    let mean = points(&[[0.2, -0.4]], &device).require_grad();
    let sample = mean.clone() + points(&[[0.1, -0.3]], &device);
    let gradients = rl::gaussian_log_prob(sample, mean.clone(), 0.5).sum().backward();
    assert_close(&values(mean.grad(&gradients).unwrap()), &[0.1 / 0.25, -0.3 / 0.25], 1e-6);
}

#[test]
fn near_the_border_the_estimator_is_unbiased() {
    // The reward is the clamped x, so the true slope is the chance that x is not clamped: Φ(0.5).
    let device = backend::flex().autodiff();
    let std = 0.2;
    let grid: Vec<f32> = (-600..=600).map(|step| step as f32 / 100.0).collect();
    let probabilities: Vec<f32> =
        grid.iter().map(|z| (-z * z / 2.0).exp() / std::f32::consts::TAU.sqrt() / 100.0).collect();
    let mean = points(&[[0.9, 0.0]], &device).require_grad();
    let sample = mean.clone() + points(&grid.iter().map(|z| [std * z, 0.0]).collect::<Vec<_>>(), &device);
    let reward = sample.clone().narrow(1, 0, 1).clamp(-1.0, 1.0);
    let losses = rl::reinforce(
        rl::gaussian_log_prob(sample, mean.clone(), std),
        reward.clone(),
        reward.zeros_like(),
        1.0,
    );
    let gradients = (losses * column(&probabilities, &device)).sum().backward();
    assert_close(&values(mean.grad(&gradients).unwrap()), &[-0.6915, 0.0], 1e-3);
}

#[test]
fn the_reward_on_the_device_is_the_hit_that_is_scored() {
    let device = backend::flex();
    let rng = &mut rng(4);
    let shape = FrameShape { channels: 1, height: 10, width: 14 };
    for patch in [5, 6] {
        let gaze = uniform([2000, 2], rng, &device);
        let target = (uniform([2000, 2], rng, &device) + 1.0) * 5.0;
        let gazes = values(gaze.clone());
        let targets = values(target.clone());
        let pairs = targets.as_chunks().0.iter().zip(gazes.as_chunks().0);
        let expected: Vec<f32> =
            pairs.map(|(&target, &gaze)| is_hit(target, shape.to_pixels(gaze), patch).into()).collect();
        assert!(expected.iter().sum::<f32>() > 100.0);
        assert_eq!(values(rl::hit_reward(gaze, target, patch, [14, 10])), expected);
    }
}

#[test]
fn advantages_stop_at_an_end_and_bootstrap_at_a_cut() {
    // The errors are 1 + 0.5·4 − 2 = 1, then 0 − 4 at the end, then 2 + 0.5·8 − 1 = 5.
    let advantages =
        rl::generalised_advantages(&[1.0, 0.0, 2.0], &[0.5, 0.0, 0.5], &[2.0, 4.0, 1.0, 8.0], 0.5);
    assert_eq!(advantages, [0.0, -4.0, 5.0]);
}

#[test]
fn clipping_takes_the_gradient_only_from_a_ratio_that_has_gained_enough() {
    let device = backend::flex().autodiff();
    let ratios = [1.5_f32, 0.5, 1.5, 0.5, 1.1, 1.0];
    let log_prob = column(&ratios.map(f32::ln), &device).require_grad();
    let advantages = column(&[2.0, 2.0, -2.0, -2.0, 2.0, 2.0], &device);
    let losses = rl::clipped_surrogate(log_prob.clone(), column(&[0.0; 6], &device), advantages, 0.2);
    assert_close(&values(losses.clone()), &[-2.4, -1.0, 3.0, 1.6, -2.2, -2.0], 1e-6);
    let gradient = log_prob.grad(&losses.sum().backward()).unwrap();
    assert_close(&values(gradient), &[0.0, -1.0, 3.0, 0.0, -2.2, -2.0], 1e-6);
}

#[test]
fn distributions_of_actions_have_their_textbook_densities_and_entropies() {
    for device in &cpus() {
        let categorical =
            rl::ActionDistribution::new(points(&[[0.0, 3.0_f32.ln()], [7.0, 7.0]], device), None);
        assert_close(
            &values(categorical.log_prob(column(&[1.0, 0.0], device))),
            &[0.75_f32.ln(), 0.5_f32.ln()],
            1e-6,
        );
        assert_close(&values(categorical.entropy()), &[0.562_335, 2.0_f32.ln()], 1e-6);
        let even = rl::ActionDistribution::new(points(&[[0.0; 2]; 2], device), None);
        assert_close(&values(categorical.distance(&even)), &[0.5, 0.0], 1e-6);

        // One and two standard deviations off, of 1 and 2: −ln 2π − ln 2 − ½ − 2.
        let log_std = burn::module::Param::from_tensor(Tensor::from_data([0.0, 2.0_f32.ln()], device));
        let gaussian = rl::ActionDistribution::new(points(&[[1.0, 0.0]], device), Some(&log_std));
        assert_close(&values(gaussian.log_prob(points(&[[0.0, 4.0]], device))), &[-5.031_024], 1e-5);
        assert_close(&values(gaussian.entropy()), &[3.531_024], 1e-5);
        let moved = rl::ActionDistribution::new(points(&[[0.5, 2.0]], device), Some(&log_std));
        assert_close(&values(gaussian.distance(&moved)), &[2.5], 1e-6);
    }
}
