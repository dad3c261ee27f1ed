//! Puts a data set's scenes to a classifier.

use std::collections::BTreeMap;

use foveate_env::data::{Dataset, END, LabelSpace, Split, argmax};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::policy::ClassifierNet;
use rayon::prelude::*;

use super::network::{ClassProbs, ClassifierSpec, GazePolicy};
use crate::config::TaskKind;
use crate::train::{EpisodeVideo, VideoFrame};

pub(crate) struct Evaluator {
    pub(crate) spec: ClassifierSpec,
    pub(crate) data: Box<dyn Dataset>,
    pub(crate) seed: u64,
}

impl Evaluator {
    /// The examples of an evaluation.
    pub(crate) fn count(&self, split: Split) -> usize {
        let eval = &self.spec.settings.eval;
        self.data.count(split).min(if split == Split::Test { eval.episodes } else { eval.validation })
    }

    /// The pixels of these examples, and the symbols of their answers. A scene is the same in any batch.
    pub(crate) fn scenes(&self, split: Split, examples: &[usize], seed: u64) -> (Vec<f32>, Vec<Vec<usize>>) {
        let (data, size) = (self.data.as_ref(), self.spec.shape.values());
        let purpose = [Purpose::Train, Purpose::Validation, Purpose::Test][split as usize];
        let mut pixels = vec![0.0; examples.len() * size];
        let paint = |(scene, &example)| {
            data.paint(split, example, &mut keyed_rng(seed, purpose, example as u64), scene)
        };
        let truths = pixels.par_chunks_mut(size).zip(examples).with_min_len(8).map(paint).collect();
        (pixels, truths)
    }

    /// The scenes of an evaluation with their right answers, a batch at a time.
    fn batches(&self, split: Split, seed: u64) -> impl Iterator<Item = (Vec<f32>, Vec<String>)> {
        let (count, batch) = (self.count(split), self.spec.settings.eval_batch());
        (0..count).step_by(batch).map(move |first| {
            let (pixels, truths) = self.scenes(split, &Vec::from_iter(first..count.min(first + batch)), seed);
            (pixels, truths.iter().map(|truth| self.spec.question.answer(truth)).collect())
        })
    }

    pub(crate) fn error_rate(
        &self,
        network: &dyn ClassifierNet,
        split: Split,
        seed: u64,
        looker: GazePolicy,
    ) -> f64 {
        let (spec, mut gazes, mut errors) = (&self.spec, keyed_rng(seed, Purpose::Baseline, 0), 0);
        for (pixels, answers) in self.batches(split, seed) {
            let verdicts = spec.read(network, spec.upload(pixels), looker, &mut gazes);
            errors += verdicts
                .iter()
                .zip(answers)
                .filter(|(verdict, right)| spec.decide(verdict).0 != *right)
                .count();
        }
        errors as f64 / self.count(split) as f64
    }

    /// The test error of always giving the validation images' commonest answer.
    pub(crate) fn majority_error(&self, seed: u64) -> f64 {
        let answers = |split| self.batches(split, seed).flat_map(|(_, answers)| answers);
        let mut counts = BTreeMap::new();
        answers(Split::Validation).for_each(|answer| *counts.entry(answer).or_insert(0) += 1);
        let commonest = counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default().0;
        answers(Split::Test).filter(|answer| *answer != commonest).count() as f64
            / self.count(Split::Test) as f64
    }

    pub(crate) fn films(
        &self,
        network: &dyn ClassifierNet,
        count: usize,
        rng: &mut KeyedRng,
    ) -> Vec<EpisodeVideo> {
        let (spec, examples) = (&self.spec, Vec::from_iter(0..count.min(self.data.count(Split::Test))));
        let (pixels, truths) = self.scenes(Split::Test, &examples, self.seed);
        let verdicts = spec.read(network, spec.upload(pixels.clone()), spec.looker(), rng);
        let scenes = pixels.chunks(spec.shape.values()).zip(verdicts).zip(truths);
        scenes.map(|((scene, verdict), truth)| spec.film(scene, &verdict, Some(&truth))).collect()
    }
}

impl ClassifierSpec {
    /// A shot for each step until the answer is complete. Its caption has the symbols read so far.
    pub(crate) fn film(&self, scene: &[f32], verdict: &ClassProbs, truth: Option<&[usize]>) -> EpisodeVideo {
        let centred = self.settings.task != TaskKind::Digits;
        let image: Vec<f32> =
            scene.iter().map(|&value| if centred { 0.5 + value / 2.0 } else { value }).collect();
        let (answer, right) = (self.decide(verdict).0, truth.map(|truth| self.question.answer(truth)));
        let (mut symbols, mut shots) = (Vec::new(), Vec::new());
        let is_end = |symbol: &usize| self.question == LabelSpace::Number && *symbol == END;
        for (t, beliefs) in verdict.beliefs.iter().enumerate() {
            symbols.truncate(t / self.steps(1));
            if symbols.iter().any(is_end) {
                break;
            }
            symbols.push(argmax(beliefs));
            let caption = symbols.iter().filter(|symbol| !is_end(symbol)).map(usize::to_string).collect();
            let success = match truth {
                Some(truth) if self.question.joint(0, 0).is_none() => truth.starts_with(&symbols),
                _ => right.as_ref() == Some(&answer),
            };
            let gaze = verdict.gazes.get(t).copied().unwrap_or_default();
            shots.push(VideoFrame { image: image.clone(), gaze, caption, success, lens: None });
        }
        let note = format!("answered {answer} for {}", right.unwrap_or_default());
        EpisodeVideo { shape: self.shape, retina: self.retina(), shots, note }
    }
}
