//! What a command prints.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

/// A result, in both forms.
pub struct Reply {
    pub json: Value,
    pub text: String,
    /// Why the exit status is not 0 although there is a result.
    pub failure: Option<anyhow::Error>,
}

impl Reply {
    pub fn in_form(&self, is_json: bool) -> String {
        if is_json { format!("{}\n", self.json) } else { self.text.clone() }
    }
}

pub fn reply(json: impl Serialize, text: impl ToString) -> Result<Reply> {
    Ok(Reply { json: serde_json::to_value(json)?, text: text.to_string(), failure: None })
}
