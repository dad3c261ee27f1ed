//! Encoders with made-up weights. `scripts/against_timm.py` holds those with real ones against timm.

use burn::prelude::*;
use foveate_experiments::{EncoderOptions, PretrainedEncoder, is_bad_input};
use foveate_models::encoder::{Encoder, Features, TimmArchitecture, TimmEncoder};
use foveate_models::nn::state_dict::StateDict;
use foveate_models::ops::Kernels;
use foveate_models::ops::{backend, values};
use rand::RngExt;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::support::{Workdir, assert_close, cpus, rng, uniform};

/// Random weights under timm's names.
#[derive(Default)]
struct Weights(StateDict);

impl Weights {
    fn add(&mut self, name: String, shape: &[usize], range: std::ops::Range<f32>) {
        let mut rng = rng(self.0.len() as u64);
        let values: Vec<f32> = (0..shape.iter().product()).map(|_| rng.random_range(range.clone())).collect();
        self.0.insert(name, TensorData::new(values, shape.to_vec()));
    }

    /// Without a `norm`, it has a bias.
    fn conv(&mut self, prefix: &str, name: &str, norm: &str, [outputs, inputs, kernel]: [usize; 3]) {
        let bound = (3.0 / (inputs * kernel * kernel) as f32).sqrt();
        self.add(format!("{prefix}{name}.weight"), &[outputs, inputs, kernel, kernel], -bound..bound);
        if norm.is_empty() {
            return self.add(format!("{prefix}{name}.bias"), &[outputs], -0.5..0.5);
        }
        for (statistic, range) in [
            ("weight", 0.5..1.5),
            ("bias", -0.5..0.5),
            ("running_mean", -0.5..0.5),
            ("running_var", 0.5..1.5),
        ] {
            self.add(format!("{prefix}{norm}.{statistic}"), &[outputs], range);
        }
    }
}

/// 91 expanded channels take every block size of the depthwise kernel.
fn small_mobilenet() -> StateDict {
    mobilenet(5, 91)
}

fn mobilenet(narrow: usize, expanded: usize) -> StateDict {
    let mut weights = Weights::default();
    weights.conv("", "conv_stem", "bn1", [narrow, 3, 3]);
    for group in 0..5 {
        let block = &format!("blocks.{group}.0.");
        weights.conv(block, "conv_pw", "bn1", [expanded, narrow, 1]);
        weights.conv(block, "conv_dw", "bn2", [expanded, 1, 3 + 2 * (group % 2)]);
        weights.conv(block, "se.conv_reduce", "", [4, expanded, 1]);
        weights.conv(block, "se.conv_expand", "", [expanded, 4, 1]);
        weights.conv(block, "conv_pwl", "bn3", [narrow, expanded, 1]);
    }
    weights.conv("blocks.5.0.", "conv", "bn1", [9, narrow, 1]);
    weights.conv("", "conv_head", "", [7, 9, 1]);
    weights.0
}

fn small_resnet() -> StateDict {
    let mut weights = Weights::default();
    weights.conv("", "conv1", "bn1", [4, 3, 7]);
    for group in 1..=4 {
        let block = &format!("layer{group}.0.");
        weights.conv(block, "conv1", "bn1", [6, 4, 3]);
        weights.conv(block, "conv2", "bn2", [4, 6, 3]);
        if group > 1 {
            weights.conv(block, "downsample.0", "downsample.1", [4, 4, 1]);
        }
    }
    weights.0
}

fn flat(Features { maps, pooled, .. }: Features) -> Vec<f32> {
    maps.into_iter().flat_map(values).chain(values(pooled)).collect()
}

/// Holds the encoders on `device` against Burn's operations on the CPU.
pub fn assert_encoders_match(device: &Device) {
    let networks =
        [(TimmArchitecture::MobileNetV3Small, small_mobilenet()), (TimmArchitecture::ResNet, small_resnet())];
    for (architecture, weights) in networks {
        for shape in [[2, 3, 75, 97], [1, 3, 9, 8], [9, 3, 40, 33]] {
            let encode = |kernels: Kernels, device: &Device| {
                kernels.scope(|| {
                    let encoder = TimmEncoder::load(architecture, weights.clone(), 0, device).unwrap();
                    flat(encoder.forward(uniform(shape, &mut rng(0), device)))
                })
            };
            assert_close(&encode(Kernels::Fused, device), &encode(Kernels::Plain, &backend::flex()), 1e-4);
        }

        let images = |device: &Device| uniform([2, 3, 37, 41], &mut rng(0), device);
        let tune = |kernels: Kernels, device: &Device| {
            kernels.scope(|| {
                let encoder = TimmEncoder::load(architecture, weights.clone(), 5, device).unwrap();
                let deltas = encoder.initial_deltas(&device.clone().autodiff());
                let features = encoder.forward_tuned(images(device), &deltas);
                let gradients = features.pooled.clone().square().sum().backward();
                let gradients = deltas.iter().flat_map(|delta| values(delta.grad(&gradients).unwrap()));
                (Vec::from_iter(gradients), flat(features))
            })
        };
        let (gradients, features) = tune(Kernels::Fused, device);
        let (plain_gradients, plain_features) = tune(Kernels::Plain, &backend::flex());
        assert_close(&features, &plain_features, 1e-4);
        assert_close(&gradients, &plain_gradients, 1e-4);
        let frozen = TimmEncoder::load(architecture, weights.clone(), 0, device).unwrap();
        assert_close(&features, &flat(frozen.forward(images(device))), 1e-4);
    }
}

#[test]
fn our_kernels_match_burns_operations() {
    cpus().iter().for_each(assert_encoders_match);
}

#[test]
fn an_encoder_in_bfloat16_keeps_two_digits() {
    let device = backend::flex();
    let encode = |kernels: Kernels| {
        kernels.scope(|| {
            let encoder =
                TimmEncoder::load(TimmArchitecture::MobileNetV3Small, mobilenet(6, 300), 0, &device);
            flat(encoder.unwrap().forward(uniform([3, 3, 75, 97], &mut rng(0), &device)))
        })
    };
    assert_close(&encode(Kernels::Bfloat16), &encode(Kernels::Plain), 2e-2);
}

#[test]
fn batch_norm_is_folded_as_worked_by_hand() {
    let mut weights = small_resnet();
    weights.insert("conv1.weight".into(), TensorData::new(vec![1.0_f32; 12], [4, 3, 1, 1]));
    for (statistic, value) in
        [("weight", 3.0_f32), ("bias", 0.5), ("running_mean", 2.0), ("running_var", 4.0)]
    {
        weights.insert(format!("bn1.{statistic}"), TensorData::from([value; 4]));
    }
    let device = backend::flex();
    let encoder = TimmEncoder::load(TimmArchitecture::ResNet, weights, 0, &device).unwrap();
    let first_map = encoder.forward(Tensor::full([1, 3, 2, 2], 2.0, &device)).maps.remove(0);
    // 3 × (6 − 2) / 2 + ½.
    assert_close(&values(first_map), &[6.5; 4], 1e-4);
    // On one pixel: the stem, four blocks, and three shortcuts.
    assert_eq!(encoder.multiply_adds(2, 2), 12 + 4 * (2 * 6 * 4 * 9) + 3 * 16);
    let info = encoder.feature_info();
    assert_eq!((info.len(), info[4].channels, info[4].stride), (5, 4, 32));
}

#[test]
fn weights_load_from_a_folder_or_a_file_and_others_are_refused() {
    let dir = Workdir::new();
    let device = backend::flex();
    let write = |file: &str, weights: &StateDict| {
        let view =
            |(name, data): (_, &'_ TensorData)| (name, data.shape().to_vec(), data.as_bytes().to_vec());
        let tensors: Vec<(&String, _, _)> = weights.iter().map(view).collect();
        let views = tensors
            .iter()
            .map(|(name, shape, bytes)| (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap()));
        dir.write(file, safetensors::serialize(views, None).unwrap());
    };
    let open = |source: &str| {
        PretrainedEncoder::open(dir.path(source).to_str().unwrap(), &EncoderOptions::default(), &device)
    };
    write("resnet18.mine.safetensors", &small_resnet());
    write("folder/model.safetensors", &small_resnet());
    dir.write("folder/config.json", r#"{"architecture": "resnet18", "pretrained_cfg": {"mean": [1, 1, 1]}}"#);
    let [file, folder] = ["resnet18.mine.safetensors", "folder"].map(|source| open(source).unwrap());
    assert!(file.record == folder.record && folder.record.revision.is_none());
    let [zeros, ones] = [0.0, 1.0].map(|value| Tensor::full([1, 3, 8, 8], value, &device));
    assert_eq!(flat(folder.forward(ones, &[])), flat(file.encoder.forward(zeros)));

    dir.write("folder/config.json", r#"{"architecture": "resnet18", "model_args": {"output_stride": 8}}"#);
    assert!(open("folder").err().unwrap().to_string().contains("model_args.output_stride"));

    let changed = |name: &str, data: Option<TensorData>| {
        let mut weights = small_resnet();
        weights.remove(name);
        weights.extend(data.map(|data| (name.to_owned(), data)));
        weights
    };
    let pair = || Some(TensorData::from([1.0_f32; 2]));
    for (file, weights, cause) in [
        ("resnet18d.safetensors", small_resnet(), "none of"),
        ("mobilenetv3_large_100.miil_in21k.safetensors", small_mobilenet(), "config.json"),
        ("resnet18.safetensors", small_mobilenet(), "lacks the tensor `conv1.weight`"),
        ("resnet18.safetensors", changed("layer3.0.bn2.running_var", None), "layer3.0.bn2.running_var"),
        ("resnet18.safetensors", changed("bn1.bias", pair()), "for 4 channels"),
        ("resnet18.safetensors", changed("layer1.0.se.weight", pair()), "no tensor `layer1.0.se.weight`"),
    ] {
        write(file, &weights);
        let error = open(file).err().unwrap();
        let message = format!("{error:#}");
        assert!(is_bad_input(&error) && message.contains(file) && message.contains(cause), "{message}");
    }
}
