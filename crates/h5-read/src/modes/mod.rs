//! What wraps a plain read: following a file that is being written, salvaging a damaged one, and a writer's own view.

pub(crate) mod follow;
pub(crate) mod salvage;
pub(crate) mod view;
