//! Burn's own optimizers, set up to be the same rules as ours.

use burn::optim::decay::WeightDecayConfig;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{
    AdaGradConfig, AdamConfig, AdamWConfig, AdjustLrFn, LionConfig, MuonConfig, RmsPropConfig, SgdConfig,
};

use super::config::{InvalidOption, OptimizerConfig};
use super::dyn_optimizer::{DynOptimizer, burns, burns_muon};
use super::rules::Rule;

/// Burn's rule as `Config::new()` gives it.
pub(super) fn defaults(rule: Rule) -> Result<Box<dyn DynOptimizer>, InvalidOption> {
    let momentum = MomentumConfig::new().with_nesterov(rule == Rule::Nesterov);
    Ok(match rule {
        Rule::Momentum | Rule::Nesterov => burns(SgdConfig::new().with_momentum(Some(momentum)).build()),
        Rule::RmsProp => burns(RmsPropConfig::new().build()),
        Rule::Muon => burns_muon(MuonConfig::new().build(), defaults(Rule::AdamW)?),
        // The `burn` convention is the defaults of the others.
        _ => build(&OptimizerConfig { builtin: true, ..OptimizerConfig::new(rule) })?,
    })
}

pub(super) fn build(config: &OptimizerConfig) -> Result<Box<dyn DynOptimizer>, InvalidOption> {
    let options = config.resolve()?;
    if config.rule.is_adaptive() && options.eps_root != 0.0 {
        let cause = "is not 0, but Burn's rules have no ε inside the root: \
                     with `optimizer.builtin`, use the convention `burn` or `pytorch`";
        return Err(InvalidOption::new("eps_root", cause));
    }
    let [eps, beta1, beta2, decay] =
        [options.eps, options.beta1, options.beta2, options.weight_decay].map(|x| x as f32);
    let l2 = (decay > 0.0).then(|| WeightDecayConfig::new(decay));
    // Burn's defaults would dampen the momentum by 0.1, and give RMSprop a momentum of 0.9.
    let momentum = MomentumConfig {
        momentum: options.momentum,
        dampening: 0.0,
        nesterov: config.rule != Rule::Momentum,
    };
    let rmsprop = RmsPropConfig::new().with_alpha(options.rho as f32).with_momentum(0.0);
    let adam = AdamConfig::new().with_beta_1(beta1).with_beta_2(beta2);
    let adamw =
        AdamWConfig::new().with_beta_1(beta1).with_beta_2(beta2).with_epsilon(eps).with_weight_decay(decay);
    Ok(match config.rule {
        Rule::Gd | Rule::Sgd => burns(SgdConfig::new().with_weight_decay(l2).build()),
        Rule::Momentum | Rule::Nesterov => {
            burns(SgdConfig::new().with_momentum(Some(momentum)).with_weight_decay(l2).build())
        }
        Rule::AdaGrad => burns(AdaGradConfig::new().with_epsilon(eps).with_weight_decay(l2).build()),
        Rule::RmsProp => burns(rmsprop.with_epsilon(eps).with_weight_decay(l2).build()),
        Rule::Adam | Rule::AmsGrad => burns(
            adam.with_amsgrad(config.rule == Rule::AmsGrad).with_epsilon(eps).with_weight_decay(l2).build(),
        ),
        Rule::Lion => {
            burns(LionConfig::new().with_beta_1(beta1).with_beta_2(beta2).with_weight_decay(decay).build())
        }
        Rule::AdamW => burns(adamw.build()),
        Rule::Muon => {
            let muon = MuonConfig::new().with_momentum(momentum).with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW);
            burns_muon(muon.with_weight_decay(l2).build(), burns(adamw.build()))
        }
        rule => {
            return Err(InvalidOption::new("builtin", format!("is set, but Burn has no {}", rule.name())));
        }
    })
}
