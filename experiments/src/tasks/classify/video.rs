//! A classifier's glimpses of one image, recorded to be drawn.

use foveate_env::data::{END, LabelSpace, argmax};

use super::spec::{ClassProbs, ClassifierSpec};
use crate::config::DatasetConfig;
use crate::report::{EpisodeVideo, Image, VideoFrame};

impl ClassifierSpec {
    /// A frame for each step until the label is complete. Its caption has the symbols predicted so far.
    pub(crate) fn video(&self, image: &[f32], output: &ClassProbs, label: Option<&[usize]>) -> EpisodeVideo {
        let is_centred = !matches!(self.config.dataset, DatasetConfig::Digits(_));
        let pixels = image.iter().map(|&value| if is_centred { 0.5 + value / 2.0 } else { value }).collect();
        let image = Image { shape: self.config.shape, pixels };
        let (predicted, _) = self.decode(output);
        let expected = label.map(|label| self.labels.answer(label));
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
                success: match label {
                    Some(label) if self.labels.joint(0, 0).is_none() => label.starts_with(&symbols),
                    _ => expected.as_ref() == Some(&predicted),
                },
                tracker: None,
            });
        }
        let note = format!("answered {predicted} for {}", expected.unwrap_or_default());
        EpisodeVideo { shape: self.config.shape, retina: self.config.retina(), frames, note }
    }
}
