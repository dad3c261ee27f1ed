//! A classifier's glimpses of one image, recorded to be drawn.

use foveate_env::data::{END, LabelSpace, argmax};

use super::config::DatasetConfig;
use super::spec::{ClassProbs, ClassifierSpec};
use crate::report::{EpisodeVideo, Image, VideoFrame};

impl ClassifierSpec {
    /// A network's input, with values from 0 to 1.
    pub(super) fn image(&self, input: &[f32]) -> Image {
        let is_centred = !matches!(self.config.dataset, DatasetConfig::Digits(_));
        let pixels = input.iter().map(|&value| if is_centred { 0.5 + value / 2.0 } else { value }).collect();
        Image { shape: self.config.shape, pixels }
    }

    /// A frame for each step until the label is complete. Its caption has the symbols predicted so far.
    pub(super) fn video(&self, input: &[f32], output: &ClassProbs, label: &[usize]) -> EpisodeVideo {
        let image = self.image(input);
        let predicted = self.labels.answer(&self.labels.decode(&self.slots(output)));
        let expected = self.labels.answer(label);
        let is_end = |symbol: &usize| self.labels == LabelSpace::Number && *symbol == END;

        let mut symbols = Vec::new();
        let mut frames = Vec::new();
        for (t, probabilities) in output.probabilities.iter().enumerate() {
            symbols.truncate(t / self.config.glimpses);
            if symbols.iter().any(is_end) {
                break;
            }
            symbols.push(argmax(probabilities));
            frames.push(VideoFrame {
                image: image.clone(),
                gaze: output.gazes.get(t).copied().unwrap_or_default(),
                caption: symbols.iter().filter(|symbol| !is_end(symbol)).map(usize::to_string).collect(),
                success: match self.labels.joint(0, 0) {
                    None => label.starts_with(&symbols),
                    Some(_) => expected == predicted,
                },
                tracker: None,
            });
        }
        let note = format!("answered {predicted} for {expected}");
        EpisodeVideo { shape: self.config.shape, retina: self.config.retina(), frames, note }
    }
}
