//! The error of an environment that runs in another process.

/// A Gymnasium environment that cannot be created or stepped.
#[derive(Debug, thiserror::Error)]
#[error("`env.gym` {id}: {cause}")]
pub struct GymError {
    pub(super) id: String,
    pub(super) cause: String,
    /// Whether the environment could not be created or is unsupported, as opposed to failing later.
    pub refused: bool,
}
