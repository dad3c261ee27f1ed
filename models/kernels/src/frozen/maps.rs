//! The layers on each kind of map: a tensor, which is the reference, and the maps of the kernels.

use burn::prelude::*;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use rayon::prelude::*;

use super::cpu::feature_map::FeatureMap;
#[cfg(feature = "wgpu")]
use super::gpu::feature_map::FeatureMaps;
use super::layers::{Conv, Map};
use crate::activation::Activation;

/// `[B, C, H, W]`, in Burn's operations.
impl Map for Tensor<4> {
    fn conv(&self, conv @ Conv { shape, activation, .. }: &Conv) -> Self {
        let (weight, bias) = conv.tensors();
        let groups = if shape.is_depthwise { shape.inputs } else { 1 };
        let options = ConvOptions::new([shape.stride; 2], [shape.kernel / 2; 2], [1; 2], groups);
        activation.forward(conv2d(self.clone(), weight, Some(bias), options))
    }

    fn max_pool(&self) -> Self {
        max_pool2d(self.clone(), MaxPoolOptions::new([3; 2]).with_stride([2; 2]).with_padding([1; 2]))
    }

    fn mean(&self) -> Self {
        self.clone().mean_dim(3).mean_dim(2)
    }

    fn gated(self, gate: &Self) -> Self {
        self * gate.clone()
    }

    fn add(self, other: &Self, activation: Activation) -> Self {
        activation.forward(self + other.clone())
    }
}

impl Map for FeatureMap {
    fn conv(&self, conv: &Conv) -> Self {
        conv.packed().forward(self, conv.activation)
    }

    fn conv_pair(&self, first: &Conv, second: &Conv) -> Self {
        second.packed().forward_after((first.packed(), first.activation), self, second.activation)
    }

    fn max_pool(&self) -> Self {
        FeatureMap::max_pool(self)
    }

    fn mean(&self) -> Self {
        FeatureMap::mean(self)
    }

    fn gated(self, gate: &Self) -> Self {
        FeatureMap::gated(self, gate)
    }

    fn add(self, other: &Self, activation: Activation) -> Self {
        FeatureMap::add(self, other, activation)
    }
}

/// The maps of several images, which take each layer together, while its weights are in the cache.
impl Map for Vec<FeatureMap> {
    fn conv(&self, conv: &Conv) -> Self {
        if conv.shape.is_pointwise() && self[0].height * self[0].width == 1 {
            return FeatureMap::stack(self.clone()).conv(conv).unstack(self.len());
        }
        self.par_iter().map(|map| map.conv(conv)).collect()
    }

    fn conv_pair(&self, first: &Conv, second: &Conv) -> Self {
        self.par_iter().map(|map| map.conv_pair(first, second)).collect()
    }

    fn max_pool(&self) -> Self {
        self.par_iter().map(FeatureMap::max_pool).collect()
    }

    fn mean(&self) -> Self {
        self.par_iter().map(FeatureMap::mean).collect()
    }

    fn gated(self, gates: &Self) -> Self {
        self.into_par_iter().zip(gates).map(|(map, gate)| map.gated(gate)).collect()
    }

    fn add(self, others: &Self, activation: Activation) -> Self {
        self.into_par_iter().zip(others).map(|(map, other)| map.add(other, activation)).collect()
    }
}

#[cfg(feature = "wgpu")]
impl Map for FeatureMaps {
    fn conv(&self, conv: &Conv) -> Self {
        FeatureMaps::conv(self, conv.shape, conv.tensors(), None, conv.activation)
    }

    fn max_pool(&self) -> Self {
        FeatureMaps::max_pool(self)
    }

    fn mean(&self) -> Self {
        FeatureMaps::mean(self)
    }

    fn gated(self, gate: &Self) -> Self {
        FeatureMaps::gated(self, gate)
    }

    fn add(self, other: &Self, activation: Activation) -> Self {
        FeatureMaps::add(self, other, activation)
    }

    fn conv_add(&self, conv: &Conv, other: &Self, activation: Activation) -> Self {
        FeatureMaps::conv(self, conv.shape, conv.tensors(), Some(other), activation)
    }
}
