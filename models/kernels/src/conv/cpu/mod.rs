//! What a convolution needs beside a linear layer's product.

pub(crate) mod depthwise;
pub(crate) mod depthwise_layer;
pub(crate) mod padding;
