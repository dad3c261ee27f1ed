//! A product in tiles that stay in registers.

mod bfloat16;
pub(crate) mod matrix;
pub(crate) mod multiply;
pub(crate) mod packed;
pub(crate) mod packing;
pub(crate) mod tile;
pub(crate) mod transpose;
