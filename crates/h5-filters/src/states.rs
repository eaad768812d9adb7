//! What filters keep on one thread.

use std::any::Any;

use crate::workers::Workers;

#[derive(Default)]
#[allow(missing_debug_implementations, reason = "it cannot be named outside the crate")]
pub struct States {
    /// The values of [`Call::state`](crate::filter::Call::state), at most one of each type.
    values: Vec<Box<dyn Any + Send>>,
    pub(crate) workers: Workers,
}

impl States {
    pub(crate) fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        if !self.values.iter().any(|state| state.is::<T>()) {
            self.values.push(Box::new(T::default()));
        }
        self.values.iter_mut().find_map(|state| state.downcast_mut()).expect("the state was just added")
    }
}
