//! The tensors of a value as flat vectors, so that they travel together.

use burn::prelude::{Device, Shape, Tensor};

use crate::backend::{flex, is_cpu, tracked};
use crate::concat::flat::FlatLayout;
use crate::tensors::Tensors;
use crate::transfer::{upload, values};

#[derive(Clone, Default)]
pub(crate) struct FlatTensors {
    /// The shape of each tensor, and whether it is on the host.
    pub(crate) signature: Vec<(Shape, bool)>,
    pub(crate) on_host: Vec<Tensor<1>>,
    pub(crate) on_device: Vec<Tensor<1>>,
}

impl FlatTensors {
    pub(crate) fn of(value: &mut impl Tensors) -> Self {
        let mut flat = Self::default();
        value.replace_each(&mut |shape, vector| {
            let is_on_host = is_cpu(&vector.device());
            flat.signature.push((shape, is_on_host));
            if is_on_host { &mut flat.on_host } else { &mut flat.on_device }.push(vector);
            None
        });
        flat
    }

    pub(crate) fn is_on_host(&self) -> bool {
        self.on_device.is_empty()
    }

    /// No gradient can leave a recording, and no kernel can be given an empty buffer.
    pub(crate) fn can_be_recorded(&self) -> bool {
        !self.signature.is_empty()
            && self.signature.iter().all(|(shape, _)| shape.num_elements() > 0)
            && self.on_device.iter().all(|vector| tracked(vector).is_none())
    }

    /// Sends those that are on the host to `device`, in one write.
    pub(crate) fn upload(mut self, device: &Device) -> Self {
        if !self.on_host.is_empty() {
            let layout = FlatLayout::of(&self.on_host);
            self.on_host = layout.split(upload(layout.pack(self.on_host), [layout.length()], device));
        }
        self
    }

    /// Brings those that are on the device to the host, in one read-back.
    pub(crate) fn download(mut self) -> Self {
        let layout = FlatLayout::of(&self.on_device);
        let whole = values(layout.join(self.on_device));
        self.on_device =
            layout.unpack(&whole).map(|part| upload(part.to_vec(), [part.len()], &flex())).collect();
        self
    }

    /// `like`, with these tensors in place of its own.
    pub(crate) fn restore<T: Tensors>(self, mut like: T) -> T {
        let [mut on_host, mut on_device] = [self.on_host, self.on_device].map(Vec::into_iter);
        let mut places = self.signature.into_iter();
        like.replace_each(&mut |_, _| if places.next()?.1 { on_host.next() } else { on_device.next() });
        like
    }
}
