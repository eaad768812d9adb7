//! The JSON in which xtask and the reference libraries exchange values and selections.

mod compare;
pub mod selection;
pub mod spelling;

pub use compare::same;
