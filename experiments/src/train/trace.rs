//! The lines of `eval --trace`.

use serde::Serialize;

/// A line of JSON for each episode or object. The default keeps none.
#[derive(Default)]
pub struct GazeTrace(pub(crate) Option<String>);

impl GazeTrace {
    pub(crate) fn is_wanted(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn push(&mut self, line: &impl Serialize) {
        if let Some(lines) = &mut self.0 {
            *lines += &(serde_json::to_string(line).expect("a trace has only names and numbers") + "\n");
        }
    }
}
