//! The losses and rewards of reinforcement learning, as functions of arrays that know no network.

mod distributions;
mod gaze;
mod policy_gradient;
mod returns;
mod value_learning;

pub use distributions::ActionDistribution;
pub use gaze::{boundary_penalty, hit_reward, inhibition_of_return};
pub use policy_gradient::{
    clipped_surrogate, gaussian_log_density, gaussian_log_prob, reinforce, truncated_importance,
};
pub use returns::{discounted_returns, generalised_advantages};
pub use value_learning::td_error;
