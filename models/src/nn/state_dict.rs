//! Tensors by name: the form in which weights and optimizer state are saved.

use std::collections::BTreeMap;

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::prelude::*;

/// Named tensors in host memory.
pub type StateDict = BTreeMap<String, TensorData>;

/// A record that does not fit what it is loaded into.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(pub(crate) String);

/// The parameters of `module` with their dotted paths, in visiting order.
pub(crate) fn parameters(module: &impl Module) -> Vec<(String, Shape, Tensor<1>)> {
    #[derive(Default)]
    struct Lister {
        path: Vec<String>,
        found: Vec<(String, Shape, Tensor<1>)>,
    }
    impl ModuleVisitor for Lister {
        fn enter_module(&mut self, name: &str, _container: &str) {
            self.path.push(name.to_owned());
        }
        fn exit_module(&mut self, _name: &str, _container: &str) {
            self.path.pop();
        }
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            let value = param.val().without_autodiff();
            self.found.push((self.path.join("."), value.shape(), value.reshape([-1])));
        }
    }
    let mut lister = Lister::default();
    module.visit(&mut lister);
    lister.found
}

/// The parameters of `module` as a module of flat tensors, which takes the same gradients.
pub fn flattened(module: &impl Module) -> Vec<Param<Tensor<1>>> {
    parameters(module).into_iter().map(|(_, _, flat)| Param::from_tensor(flat)).collect()
}

/// Replaces each parameter of `module`, flattened and without autodiff, in visiting order.
pub(crate) fn map_parameters<M: Module>(module: M, change: impl FnMut(Tensor<1>) -> Tensor<1>) -> M {
    struct Mapper<F>(F);
    impl<F: FnMut(Tensor<1>) -> Tensor<1>> ModuleMapper for Mapper<F> {
        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            let (id, value, mapper) = param.consume();
            let (shape, autodiff, learns) = (value.dims(), value.is_autodiff(), value.is_require_grad());
            let value = self.0(value.without_autodiff().reshape([-1])).reshape(shape);
            let value = if autodiff { value.autodiff().set_require_grad(learns) } else { value };
            Param::from_mapped_value(id, value, mapper)
        }
    }
    module.map(&mut Mapper(change))
}

/// Reads the weights of `module` back from the device.
pub fn save(module: &impl Module) -> StateDict {
    parameters(module)
        .into_iter()
        .map(|(name, shape, flat)| (name, TensorData::new(crate::ops::values(flat), shape)))
        .collect()
}

/// Gives `module` the weights in `record`, which must hold exactly its parameters.
pub fn load<M: Module>(module: M, mut record: StateDict) -> Result<M, LoadError> {
    let mut loaded = Vec::new();
    for (name, shape, flat) in parameters(&module) {
        let data = record.remove(&name).ok_or_else(|| LoadError(format!("it has no tensor `{name}`")))?;
        if *data.shape() != shape {
            let (saved, needed) = (data.shape().to_vec(), shape.to_vec());
            return Err(LoadError(format!("its `{name}` is {saved:?}, and the model's is {needed:?}")));
        }
        let values =
            data.try_into_vec::<f32>().map_err(|_| LoadError(format!("its `{name}` is not float32")))?;
        loaded.push(Tensor::from_data(values.as_slice(), &flat.device()));
    }
    if let Some(name) = record.keys().next() {
        return Err(LoadError(format!("the model has no place for its tensor `{name}`")));
    }
    let mut loaded = loaded.into_iter();
    Ok(map_parameters(module, |_| loaded.next().expect("both walks meet the same parameters")))
}
