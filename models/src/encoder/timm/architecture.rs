//! What the weights do not say of a network: its strides and its activations. Widths and depths come from them.

use super::load::Loader;
use crate::nn::state_dict::LoadError;
use crate::ops::Activation::{self, HardSigmoid, HardSwish, Identity, Relu};
use crate::ops::frozen::Layer;

/// A family of timm's models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimmArchitecture {
    /// MobileNetV3-Small (Howard et al. 2019).
    MobileNetV3Small,
    /// MobileNetV3-Large.
    MobileNetV3Large,
    /// MobileNetV4-Conv-Small (Qin et al. 2024).
    MobileNetV4ConvSmall,
    /// ResNet (He et al. 2016), of basic or bottleneck blocks.
    ResNet,
}

/// The stages, each of which halves the map, and the head.
type Network = (Vec<Vec<Layer>>, Vec<Layer>);

impl TimmArchitecture {
    /// timm's names of the supported models. Others, such as `resnet18d`, differ in more than their sizes.
    pub const NAMES: [(&str, Self); 5] = [
        ("mobilenetv3_small_100", Self::MobileNetV3Small),
        ("mobilenetv3_large_100", Self::MobileNetV3Large),
        ("mobilenetv4_conv_small", Self::MobileNetV4ConvSmall),
        ("resnet18", Self::ResNet),
        ("resnet50", Self::ResNet),
    ];

    /// The architecture of one of the [`NAMES`](Self::NAMES).
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find_map(|(known, architecture)| (known == name).then_some(architecture))
    }

    pub(super) fn build(self, loader: &mut Loader) -> Result<Network, LoadError> {
        match self {
            Self::MobileNetV3Small => mobilenet(loader, HardSwish, &[2, 2, 2, 1, 2, 1], 2),
            Self::MobileNetV3Large => mobilenet(loader, HardSwish, &[1, 2, 2, 2, 1, 2, 1], 3),
            Self::MobileNetV4ConvSmall => mobilenet(loader, Relu, &[2, 2, 2, 2, 1], 0),
            Self::ResNet => resnet(loader),
        }
    }
}

/// Each group of blocks starts with its stride. The first `relu_groups` have ReLU for the `main` activation.
fn mobilenet(
    loader: &mut Loader,
    main: Activation,
    strides: &[usize],
    relu_groups: usize,
) -> Result<Network, LoadError> {
    let mut stages = Vec::new();
    let mut stage = vec![loader.conv("conv_stem", "bn1", 2, main)?];
    for (group, &stride) in strides.iter().enumerate() {
        if stride == 2 {
            stages.push(std::mem::take(&mut stage));
        }
        let activation = if group < relu_groups { Relu } else { main };
        for (name, stride) in blocks(loader, &format!("blocks.{group}"), stride) {
            stage.extend(mobile_block(loader, &name, stride, activation)?);
        }
    }
    stages.push(stage);
    Ok((stages, vec![Layer::Mean, loader.conv("conv_head", "norm_head", 1, main)?]))
}

/// The name and the stride of each block of a group. A group has at least one.
fn blocks(loader: &Loader, group: &str, stride: usize) -> Vec<(String, usize)> {
    let later = (1..).map(|index| (format!("{group}.{index}"), 1)).take_while(|(name, _)| loader.has(name));
    std::iter::once((format!("{group}.0"), stride)).chain(later).collect()
}

/// The names of its tensors tell the kind of a block.
fn mobile_block(
    loader: &mut Loader,
    block: &str,
    stride: usize,
    activation: Activation,
) -> Result<Vec<Layer>, LoadError> {
    let has = |loader: &Loader, part: &str| loader.has(&format!("{block}.{part}"));
    let conv = |loader: &mut Loader, name: &str, norm: &str, stride, activation| {
        loader.conv(&format!("{block}.{name}"), &format!("{block}.{norm}"), stride, activation)
    };
    if has(loader, "conv") {
        return Ok(vec![conv(loader, "conv", "bn1", stride, activation)?]);
    }
    let inputs = loader.channels;
    let mut body = Vec::new();
    if has(loader, "pw_exp") {
        // MobileNetV4's universal inverted bottleneck. Its last depthwise layer has the stride.
        let start_stride = if has(loader, "dw_mid") { 1 } else { stride };
        let parts = [
            ("dw_start", start_stride, Identity),
            ("pw_exp", 1, activation),
            ("dw_mid", stride, activation),
            ("pw_proj", 1, Identity),
        ];
        for (part, stride, activation) in parts {
            if part.starts_with("pw") || has(loader, part) {
                body.push(conv(loader, &format!("{part}.conv"), &format!("{part}.bn"), stride, activation)?);
            }
        }
    } else {
        // An inverted residual, or without its expansion a depthwise-separable convolution.
        let expands = has(loader, "conv_pwl");
        let [depthwise_norm, projection, projection_norm] =
            if expands { ["bn2", "conv_pwl", "bn3"] } else { ["bn1", "conv_pw", "bn2"] };
        if expands {
            body.push(conv(loader, "conv_pw", "bn1", 1, activation)?);
        }
        body.push(conv(loader, "conv_dw", depthwise_norm, stride, activation)?);
        if has(loader, "se") {
            let channels = loader.channels;
            let reduce = conv(loader, "se.conv_reduce", "se.bn", 1, Relu)?;
            let expand = conv(loader, "se.conv_expand", "se.bn", 1, HardSigmoid)?;
            require_channels(loader, channels, block)?;
            body.push(Layer::SqueezeExcite(vec![Layer::Mean, reduce, expand]));
        }
        body.push(conv(loader, projection, projection_norm, 1, Identity)?);
    }
    let keeps_shape = stride == 1 && loader.channels == inputs;
    Ok(if keeps_shape {
        vec![Layer::Residual { body, shortcut: Vec::new(), activation: Identity }]
    } else {
        body
    })
}

fn resnet(loader: &mut Loader) -> Result<Network, LoadError> {
    let mut stages = vec![vec![loader.conv("conv1", "bn1", 2, Relu)?]];
    for group in 1..=4 {
        let (mut stage, stride) = if group == 1 { (vec![Layer::MaxPool], 1) } else { (Vec::new(), 2) };
        for (name, stride) in blocks(loader, &format!("layer{group}"), stride) {
            stage.push(residual_block(loader, &name, stride)?);
        }
        stages.push(stage);
    }
    Ok((stages, vec![Layer::Mean]))
}

fn residual_block(loader: &mut Loader, block: &str, stride: usize) -> Result<Layer, LoadError> {
    let inputs = loader.channels;
    let mut shortcut = Vec::new();
    if stride > 1 || loader.has(&format!("{block}.downsample")) {
        let [conv, norm] = [0, 1].map(|part| format!("{block}.downsample.{part}"));
        shortcut.push(loader.conv(&conv, &norm, stride, Identity)?);
    }
    let outputs = std::mem::replace(&mut loader.channels, inputs);

    // A bottleneck has three layers. In both kinds of block, the last but one has the stride.
    let depth = if loader.has(&format!("{block}.conv3")) { 3 } else { 2 };
    let layer = |number| {
        let stride = if number == depth - 1 { stride } else { 1 };
        let activation = if number == depth { Identity } else { Relu };
        loader.conv(&format!("{block}.conv{number}"), &format!("{block}.bn{number}"), stride, activation)
    };
    let body = (1..=depth).map(layer).collect::<Result<_, _>>()?;
    require_channels(loader, outputs, block)?;
    Ok(Layer::Residual { body, shortcut, activation: Relu })
}

fn require_channels(loader: &Loader, expected: usize, block: &str) -> Result<(), LoadError> {
    match loader.channels {
        channels if channels == expected => Ok(()),
        channels => {
            Err(LoadError(format!("the branches of `{block}` have {channels} and {expected} channels")))
        }
    }
}
