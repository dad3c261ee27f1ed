//! Tensors by name: the form in which weights and optimizer state are saved.

use std::collections::BTreeMap;

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::prelude::*;

use crate::ops::{Change, Tensors, values};

/// Named tensors in host memory.
pub type StateDict = BTreeMap<String, TensorData>;

/// A [`StateDict`] that does not fit what it is loaded into.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(pub(crate) String);

pub(crate) struct NamedParameter {
    /// The dotted path of its field.
    pub(crate) name: String,
    pub(crate) shape: Shape,
    /// Its values, without autodiff.
    pub(crate) flat: Tensor<1>,
}

/// The parameters of `module`, in visiting order.
pub(crate) fn named_parameters(module: &impl Module) -> Vec<NamedParameter> {
    #[derive(Default)]
    struct Visitor {
        path: Vec<String>,
        parameters: Vec<NamedParameter>,
    }
    impl ModuleVisitor for Visitor {
        fn enter_module(&mut self, name: &str, _container: &str) {
            self.path.push(name.to_owned());
        }
        fn exit_module(&mut self, _name: &str, _container: &str) {
            self.path.pop();
        }
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            let value = param.val().without_autodiff();
            let name = self.path.join(".");
            self.parameters.push(NamedParameter { name, shape: value.shape(), flat: value.reshape([-1]) });
        }
    }
    let mut visitor = Visitor::default();
    module.visit(&mut visitor);
    visitor.parameters
}

/// The parameters of `module` as a module of flat tensors, which takes the same gradients.
pub fn flattened(module: &impl Module) -> Vec<Param<Tensor<1>>> {
    named_parameters(module).into_iter().map(|parameter| Param::from_tensor(parameter.flat)).collect()
}

/// The parameters of `module` as matrices, each of which keeps its first axis.
pub fn as_matrices(module: &impl Module) -> Vec<Param<Tensor<2>>> {
    let matrix = |NamedParameter { shape, flat, .. }| Param::from_tensor(flat.reshape([shape[0] as i32, -1]));
    named_parameters(module).into_iter().map(matrix).collect()
}

/// Replaces each parameter of `module`, flattened and without autodiff, in visiting order.
/// `change` also gets its shape.
pub(crate) fn map_parameters<M: Module>(module: M, change: impl FnMut(Shape, Tensor<1>) -> Tensor<1>) -> M {
    struct Mapper<F>(F);
    impl<F: FnMut(Shape, Tensor<1>) -> Tensor<1>> ModuleMapper for Mapper<F> {
        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            let (id, value, mapper) = param.consume();
            let shape = value.dims();
            let is_autodiff = value.is_autodiff();
            let requires_grad = value.is_require_grad();
            let value = self.0(shape.into(), value.without_autodiff().reshape([-1])).reshape(shape);
            let value = if is_autodiff { value.autodiff().set_require_grad(requires_grad) } else { value };
            Param::from_mapped_value(id, value, mapper)
        }
    }
    module.map(&mut Mapper(change))
}

/// A module as [`Tensors`]: its parameters.
#[derive(Clone)]
pub struct Parameters<M>(pub M);

impl<M: Module> Tensors for Parameters<M> {
    fn replace_each(&mut self, change: &mut Change) {
        let parameters = named_parameters(&self.0).into_iter();
        let changed = Vec::from_iter(parameters.map(|parameter| change(parameter.shape, parameter.flat)));
        if changed.iter().any(Option::is_some) {
            let mut changed = changed.into_iter();
            self.0 = map_parameters(self.0.clone(), |_, old| changed.next().flatten().unwrap_or(old));
        }
    }
}

/// Reads the weights of `module` back from the device.
pub fn save(module: &impl Module) -> StateDict {
    named_parameters(module)
        .into_iter()
        .map(|NamedParameter { name, shape, flat }| (name, TensorData::new(values(flat), shape)))
        .collect()
}

/// Gives `module` these `weights`, which must be exactly its parameters.
pub fn load<M: Module>(module: M, mut weights: StateDict) -> Result<M, LoadError> {
    let mut loaded = Vec::new();
    for NamedParameter { name, shape, flat } in named_parameters(&module) {
        let data = weights.remove(&name).ok_or_else(|| LoadError(format!("it has no tensor `{name}`")))?;
        if *data.shape() != shape {
            let saved = data.shape().to_vec();
            let needed = shape.to_vec();
            return Err(LoadError(format!("its `{name}` is {saved:?}, and the model's is {needed:?}")));
        }
        let values =
            data.try_into_vec::<f32>().map_err(|_| LoadError(format!("its `{name}` is not float32")))?;
        loaded.push(Tensor::from_data(values.as_slice(), &flat.device()));
    }
    if let Some(name) = weights.keys().next() {
        return Err(LoadError(format!("the model has no place for its tensor `{name}`")));
    }
    let mut loaded = loaded.into_iter();
    Ok(map_parameters(module, |_, _| loaded.next().expect("both walks meet the same parameters")))
}
