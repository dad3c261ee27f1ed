//! What stands for [`ByteRows`] in a build without a GPU.

#![allow(missing_docs)]

use burn::prelude::*;

use super::stamp::Stamp;

pub enum ByteRows {}

impl ByteRows {
    pub fn new(_: usize, _: usize, _: &Device) -> Option<Self> {
        None
    }

    pub fn write<'a>(&mut self, _: usize, _: impl IntoIterator<Item = &'a [u8]>) {}

    pub fn select(&self, _: Tensor<1>, _: f32) -> Tensor<2> {
        match *self {}
    }

    pub fn collage(&self, _: &[Stamp], _: usize, _: usize, _: f32) -> Tensor<4> {
        match *self {}
    }
}
