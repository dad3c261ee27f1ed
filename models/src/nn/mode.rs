//! Training or evaluation.

/// What a forward pass is for. It is passed in, so that a rollout and its replay compute the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Its outputs feed a loss.
    Train,
    /// Its outputs are scored or used.
    Eval,
}
