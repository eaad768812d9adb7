//! How a failure reaches the program: the guard around each call, the error stack, and its printing.

pub mod guard;
pub mod report;
pub mod stack;
