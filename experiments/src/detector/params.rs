//! The keys of a detector's network and of its looking.

use anyhow::Result;
use foveate_env::geometry::BBox;
use foveate_models::networks::{DetectorNetConfig, PyramidConfig};

use crate::error::{require, require_within};
use crate::keys::{Keys, Text};

/// A glimpse is at least so many times as wide as its object is long.
const MIN_CONTEXT: f64 = 1.5;
/// A glimpse has at most so many pixels, along a side, for each one of the picture.
const MAX_MAGNIFICATION: f64 = 4.0;

#[derive(Clone)]
pub(crate) struct DetectorParams {
    pub(crate) encoder: String,
    /// Without classes and pretrained maps, since the data set and the encoder know them.
    pub(crate) network: DetectorNetConfig,
    /// The root of the glance's area. At 0 it comes from the data.
    pub(crate) glance: usize,
    pub(super) extent: f64,
    pub(crate) patch: usize,
    pub(crate) span: f64,
    pub(crate) glimpses: usize,
    pub(crate) price: f32,
}

impl DetectorParams {
    pub(crate) const MAX_GLANCE: usize = 2048;

    pub(crate) fn read(keys: &mut Keys, own_layers: Vec<[usize; 3]>) -> Result<Self> {
        let cell = PyramidConfig::MAX_STRIDE;
        let patch = keys
            .network("model.patch", 96_usize, 2 * cell..=512)
            .means("The side of a glimpse, which is a multiple of 16.")?;
        require!(patch.is_multiple_of(cell), "`model.patch` must be a multiple of {cell}");
        let span = keys
            .network("model.span", 32.0, ..)
            .means("The pixels of a glimpse that its object spans, from 8 to half of `model.patch`.")?;
        require_within("model.span", span, 8.0..=patch as f64 / 2.0)?;
        // The run's record of its checksum guards the encoder, so its file may move.
        let encoder =
            keys.inference("model.encoder", String::new(), ..).reads(Text::Encoder).free_on_resume().means(
                "The frozen encoder: `timm/NAME`, a folder, a file, or `custom` for a program's own.",
            )?;
        require!(!encoder.is_empty(), "`model.encoder` is empty: give timm/NAME, a folder or a file");
        let pyramid = PyramidConfig {
            pretrained: Vec::new(),
            convolutions: own_layers,
            channels: keys.network("model.hidden_units", 48, 1..=512).means("The channels of the head.")?,
        };
        let dilations = keys
            .network("model.dilations", Vec::new(), (0..=8, 1..=8))
            .means("The dilation of each 3×3 layer of the head.")?;
        Ok(Self {
            encoder,
            network: DetectorNetConfig { pyramid, dilations, classes: 0 },
            glance: keys.inference("model.glance", 0, 0..=Self::MAX_GLANCE).means(
                "The root of the glance's area in pixels. At 0 the sizes of the training objects choose it.",
            )?,
            extent: keys.inference("model.extent", 1.0, 0.125..=8.0).free_on_resume().means(
                "How many times as wide a scene the searched pictures show as the training pictures.",
            )?,
            patch,
            span,
            glimpses: keys
                .inference("env.glimpses", 0, 0..=10_000)
                .means("The most glimpses of an image.")?,
            price: keys.inference("model.price", 0.0, 0.0..=1.0).free_on_resume().means(
                "The price of a glimpse: the least share of a picture's objects that it must promise to set right.",
            )? as f32,
        })
    }

    /// The root of the area of a search's glance, which grows with the scene.
    pub(super) fn glance_in_use(&self) -> usize {
        (self.glance as f64 * self.extent) as usize
    }

    /// The side, in the picture's pixels, of the glimpse that suits an object.
    pub(crate) fn glimpse_side(&self, object: BBox) -> f64 {
        let ([.., width, height], patch) = (object.values(), self.patch as f64);
        (object.area().sqrt() * patch / self.span)
            .max(MIN_CONTEXT * width.max(height))
            .max(patch / MAX_MAGNIFICATION)
    }
}
