//! Played steps as columns of numbers, which can be joined, sampled and saved.

use anyhow::{Context, Result};
use foveate_models::nn::state_dict::StateDict;

/// Equally long sequences of steps, one after another.
pub(crate) trait Columns: Default {
    /// The names are those of a checkpoint's tensors.
    fn fields(&mut self) -> Vec<(&'static str, &mut Vec<f32>)>;

    fn concat(parts: Vec<Self>) -> Self {
        let mut whole = Self::default();
        for mut part in parts {
            whole
                .fields()
                .into_iter()
                .zip(part.fields())
                .for_each(|((_, whole), (_, part))| whole.append(part));
        }
        whole
    }

    /// Cuts it into `count` equal parts, and keeps the `chosen` ones.
    fn select(&mut self, chosen: &[usize], count: usize) -> Self {
        let mut selection = Self::default();
        for ((_, selection), (_, all)) in selection.fields().into_iter().zip(self.fields()) {
            let size = all.len() / count;
            selection.reserve(chosen.len() * size);
            chosen.iter().for_each(|part| selection.extend_from_slice(&all[part * size..][..size]));
        }
        selection
    }

    fn save(mut self) -> StateDict {
        self.fields().into_iter().map(|(name, values)| (name.to_owned(), values.as_slice().into())).collect()
    }

    fn restore(mut saved: StateDict) -> Result<Self> {
        let mut rollout = Self::default();
        for (name, values) in rollout.fields() {
            *values =
                saved.remove(name).with_context(|| format!("its rollout has no `{name}`"))?.iter().collect();
        }
        Ok(rollout)
    }
}
