//! The rules that take part in a race.

use foveate_models::optimizers::Rule;

use crate::train::Setup;

/// All of ours but the one that is `left_out`, and then any that the program has given.
pub(super) fn all_but(left_out: Rule, setup: &Setup) -> impl Iterator<Item = Rule> {
    let ours = Rule::ALL.iter().copied().filter(move |&rule| rule != left_out);
    ours.chain(setup.optimizer.is_some().then_some(Rule::Custom))
}

pub(super) fn name(rule: Rule, setup: &Setup) -> String {
    let custom = setup.optimizer.as_ref().filter(|_| rule == Rule::Custom);
    custom.map_or_else(|| rule.name(), |custom| custom.name().to_owned())
}
