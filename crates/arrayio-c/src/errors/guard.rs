//! The one way from C into the library. No panic gets past it, and each failure lands on the error stack.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use arrayio::Error;

use super::{report, stack};
use crate::c::{Id, Returned};
use crate::failure::{error, take_late};

/// Exports functions whose bodies return a `Result`. [`Returned`] says what C gets for it.
macro_rules! export {
    ($($(#[$attribute:meta])* fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty $body:block)*) => {$(
        $(#[$attribute])*
        #[allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($argument: $type),*) -> <$result as $crate::c::Returned>::C {
            $crate::errors::guard::call(stringify!($name), move || -> $result { $body })
        }
    )*};
}
pub(crate) use export;

#[inline]
pub fn call<R: Returned>(function: &'static str, body: impl FnOnce() -> R) -> R::C {
    enter(function);
    let result = panic::catch_unwind(AssertUnwindSafe(|| body().into_c())).unwrap_or_else(|cause| Err(bug(&*cause)));
    match (result, take_late()) {
        (Ok(value), None) => value,
        (Err(error), _) | (_, Some(error)) => {
            fail(function, &error);
            R::FAILURE
        }
    }
}

/// A call forgets the errors of the one before. The functions for errors do not, nor those that macros call.
fn enter(function: &str) {
    if !matches!(function.as_bytes()[2], b'E' | b'a'..=b'z') {
        _ = stack::with(Id::DEFAULT, Vec::clear);
    }
}

fn bug(cause: &(dyn Any + Send)) -> Error {
    let message = cause.downcast_ref::<String>().map(String::as_str).or_else(|| cause.downcast_ref::<&str>().copied());
    error!(Unsupported, "arrayio has a bug: {}", message.unwrap_or("it has panicked"))
}

#[cold]
fn fail(function: &str, error: &Error) {
    thread_local! {
        static IS_REPORTING: Cell<bool> = const { Cell::new(false) };
    }
    _ = stack::push(Id::DEFAULT, stack::record_of(function, error));
    // A handler whose own calls fail is not run again for those.
    if !IS_REPORTING.replace(true) {
        report::run_handler();
        IS_REPORTING.set(false);
    }
}
