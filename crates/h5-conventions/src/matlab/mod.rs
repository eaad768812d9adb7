//! How a MAT-file describes its values. MathWorks publishes no specification of version 7.3; this is what MATLAB's files
//! hold, and what matio reads.

mod catalog;
mod marks;
mod subsystem;

pub use catalog::{Catalog, Property, Pruned};
pub use marks::*;
pub use subsystem::{Instances, Subsystem};
