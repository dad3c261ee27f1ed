//! Classifying images: from glimpses (Mnih et al. 2014; Ba et al. 2014), or from all their pixels.

mod batch;
mod config;
mod dataset;
mod device_collage;
mod drawing;
mod evaluator;
mod guide;
mod loader;
mod objective;
mod spec;
mod targets;
mod task;
mod training_batch;

use std::sync::Arc;

use super::kind::{TaskKind, presets};
pub(crate) use config::{ClassifyConfig, DatasetConfig};
pub(crate) use dataset::digit_scenes;
pub(crate) use spec::{ClassifierSpec, GazePolicy};

pub(super) const TASKS: &[TaskKind] = &[
    TaskKind {
        name: "digits",
        base: "mnist",
        presets: presets![
            "mnist",
            "mnist-translated",
            "mnist-cluttered",
            "mnist-cluttered-100",
            "mnist-pairs",
            "mnist-sums"
        ],
        read: |keys| Ok(Arc::new(ClassifyConfig::read_digits(keys)?)),
    },
    TaskKind {
        name: "svhn",
        base: "svhn-real",
        presets: presets!["svhn", "svhn-real", "svhn-conv", "svhn-full"],
        read: |keys| Ok(Arc::new(ClassifyConfig::read_svhn(keys)?)),
    },
    TaskKind {
        name: "images",
        base: "images",
        presets: presets!["images"],
        read: |keys| Ok(Arc::new(ClassifyConfig::read_images(keys)?)),
    },
];
