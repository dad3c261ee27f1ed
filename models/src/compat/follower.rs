//! The first form of [`TrackerNet`].

use burn::prelude::*;

use crate::nn::Mode;
use crate::policy::{TrackerNet, TrackerNetConfig, TrackerOutput, TrackerState};
use crate::sensor::{AffineSensor, BOX_DIM, BoxTensor};

#[deprecated = "use `policy::TrackerNet`"]
pub type Follower = TrackerNet;
#[deprecated = "use `policy::TrackerNetConfig`"]
pub type FollowerConfig = TrackerNetConfig;
#[deprecated = "use `policy::TrackerState`"]
pub type Recall = TrackerState;

#[deprecated = "use `policy::TrackerOutput`"]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sight {
    pub gaze: BoxTensor,
    pub anchor: BoxTensor,
    pub measure: Tensor<2>,
    pub here: BoxTensor,
    pub shift: Tensor<2>,
    pub next: BoxTensor,
    pub baseline: Tensor<2>,
    pub classes: Option<Tensor<2>>,
    pub confidence: Option<Tensor<2>>,
    response_logits: Option<Tensor<2>>,
}

impl Sight {
    pub fn gather(sights: &[Self], rows: &Tensor<1, Int>) -> Self {
        let outputs: Vec<_> = sights.iter().cloned().map(Self::into_output).collect();
        Self::from_output(TrackerOutput::join(&outputs, |field| field.select(0, rows.clone())))
    }

    fn from_output(output: TrackerOutput) -> Self {
        Self {
            gaze: output.gaze,
            anchor: output.anchor,
            measure: output.box_delta,
            here: output.boxes,
            shift: output.gaze_shift,
            next: output.next_gaze,
            baseline: output.baseline,
            classes: output.class_logits,
            confidence: output.confidence,
            response_logits: output.response_logits,
        }
    }

    fn into_output(self) -> TrackerOutput {
        TrackerOutput {
            gaze: self.gaze,
            anchor: self.anchor,
            box_delta: self.measure,
            boxes: self.here,
            gaze_shift: self.shift,
            next_gaze: self.next,
            baseline: self.baseline,
            class_logits: self.classes,
            confidence: self.confidence,
            response_logits: self.response_logits,
        }
    }
}

impl TrackerNetConfig {
    #[deprecated = "use `sensor`"]
    pub fn lens(&self) -> AffineSensor {
        self.sensor()
    }

    #[deprecated = "use `delta_mask`"]
    pub fn decisions(&self) -> [f32; BOX_DIM] {
        self.delta_mask()
    }
}

impl TrackerNet {
    #[deprecated = "use `initial_state`"]
    pub fn blank(&self, episodes: usize, objects: usize, device: &Device) -> TrackerState {
        self.initial_state(episodes, objects, device)
    }

    #[deprecated = "use `forward`, which is told its mode"]
    pub fn step(
        &self,
        images: &Tensor<4>,
        picks: &[usize],
        gaze: BoxTensor,
        noise: Tensor<2>,
        recall: &mut TrackerState,
    ) -> Sight {
        let learns = self.measure.weight.val().is_autodiff() || images.is_autodiff();
        let mode = if learns { Mode::Train } else { Mode::Eval };
        Sight::from_output(self.forward(images, picks, gaze, noise, recall, mode))
    }

    #[deprecated = "use `localization_loss`"]
    pub fn measuring_loss(&self, sight: &Sight, targets: &BoxTensor) -> Tensor<2> {
        self.localization_loss(&sight.clone().into_output(), targets)
    }
}
