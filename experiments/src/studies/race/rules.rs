//! The rules that take part in a race.

use anyhow::Result;
use foveate_models::optimizers::Rule;

use crate::error::bad_input;
use crate::train::Setup;

/// Those with these `names`. Without any, all of ours and then any that the program has given.
pub(super) fn named(names: &[String], setup: &Setup) -> Result<Vec<Rule>> {
    let mut rules =
        Vec::from_iter(Rule::ALL.iter().copied().chain(setup.optimizer.is_some().then_some(Rule::Custom)));
    let is_called = |rule: Rule, given: &String| given.trim().eq_ignore_ascii_case(&name(rule, setup));
    if let Some(unknown) = names.iter().find(|given| !rules.iter().any(|&rule| is_called(rule, given))) {
        let known = Vec::from_iter(rules.iter().map(|&rule| name(rule, setup))).join(", ");
        return Err(bad_input!("`--rules`: {unknown:?} is none of {known}"));
    }
    rules.retain(|&rule| names.is_empty() || names.iter().any(|given| is_called(rule, given)));
    Ok(rules)
}

pub(super) fn name(rule: Rule, setup: &Setup) -> String {
    let custom = setup.optimizer.as_ref().filter(|_| rule == Rule::Custom);
    custom.map_or_else(|| rule.name(), |custom| custom.name().to_owned())
}
