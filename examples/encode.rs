//! Encodes images with a pretrained network, writes its features as safetensors, and times it.
//!
//!     cargo run --release --example encode -- timm/resnet18.a1_in1k images.safetensors features.safetensors
//!
//! The input's tensor `images` is `[B, 3, H, W]` float32 RGB from 0 to 1. A fourth argument names a device,
//! or is `plain` for Burn's own operations on the CPU.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use burn::prelude::*;
use burn::tensor::DType;
use foveate::Setup;
use foveate::experiments::{EncoderOptions, PretrainedEncoder};
use foveate::models::Kernels;
use foveate::models::ops::values;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [source, input, output, mode @ ..] = &arguments[..] else { bail!("pass ENCODER IMAGES FEATURES") };
    let mode = mode.first().map_or("cpu", String::as_str);
    let (kernels, device) = if mode == "plain" { (Kernels::Plain, "cpu") } else { (Kernels::Fused, mode) };
    let setup = Setup::new(device.parse().map_err(anyhow::Error::msg)?)?;
    kernels.scope(|| encode(source, input, output, setup.burn_device()))
}

fn encode(source: &str, input: &str, output: &str, device: &Device) -> Result<()> {
    let pretrained = PretrainedEncoder::open(source, &EncoderOptions::default(), device)?;
    let bytes = std::fs::read(input).with_context(|| input.to_owned())?;
    let view = SafeTensors::deserialize(&bytes)?.tensor("images")?;
    let data = TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), DType::F32);
    let images = Tensor::<4>::from_data(data, device);
    let [batch, _, height, width] = images.dims();

    let features = pretrained.forward(images.clone(), &[]);
    let maps = features.maps.into_iter().zip(pretrained.encoder.feature_info());
    let mut tensors: Vec<_> =
        maps.map(|(map, info)| (format!("stride{}", info.stride), map.into_data())).collect();
    tensors.push(("pooled".to_owned(), features.pooled.into_data()));
    let mut views = Vec::new();
    for (name, data) in &tensors {
        views.push((name, TensorView::new(Dtype::F32, data.shape().to_vec(), data.as_bytes())?));
    }
    std::fs::write(output, safetensors::serialize(views, None)?)?;

    let start = Instant::now();
    let mut passes = 0;
    while start.elapsed().as_secs_f64() < 0.5 {
        values(pretrained.forward(images.clone(), &[]).pooled);
        passes += 1;
    }
    let ms_per_image = 1e3 * start.elapsed().as_secs_f64() / (passes * batch) as f64;
    let multiply_adds = pretrained.encoder.multiply_adds(height, width);
    println!("{}", serde_json::json!({ "ms_per_image": ms_per_image, "multiply_adds": multiply_adds }));
    Ok(())
}
