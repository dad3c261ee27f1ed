//! What goes wrong with an environment in another process.

/// A Gymnasium environment that cannot be played.
#[derive(Debug, thiserror::Error)]
#[error("`env.gym` {id}: {cause}")]
#[non_exhaustive]
pub struct GymError {
    pub(super) id: String,
    pub(super) cause: String,
    /// Whether it was refused from the start, and did not fail in play.
    pub refused: bool,
}
