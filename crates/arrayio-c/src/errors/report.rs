//! What happens by itself after a call has failed. By default the stack is printed.

use std::fmt::Write;
use std::sync::Mutex;

use arrayio::Result;

use super::stack;
use crate::c::{Id, IdKind, Opaque, runtime};
use crate::failure::lock;
use crate::ids;

pub type Handler1 = extern "C" fn(Opaque) -> i32;
pub type Handler2 = extern "C" fn(Id, Opaque) -> i32;

#[derive(Clone, Copy)]
pub enum Handler {
    Print,
    Off,
    Old(Handler1),
    New(Handler2),
}

/// The handler and its argument. It holds for all threads, since netCDF turns printing off only once.
pub static HANDLER: Mutex<(Handler, Opaque)> = Mutex::new((Handler::Print, Opaque::NULL));

pub fn run_handler() {
    let (handler, data) = *lock(&HANDLER);
    match handler {
        Handler::Print => _ = print(Id::DEFAULT, data),
        Handler::Off => {}
        Handler::Old(handler) => _ = handler(data),
        Handler::New(handler) => _ = handler(Id::DEFAULT, data),
    }
}

pub fn print(stack: Id, stream: Opaque) -> Result<()> {
    let text_of = |id, kind| ids::label(id, kind).map(|label| String::from_utf8_lossy(&label.text).into_owned());
    let mut text = String::new();
    for (depth, record) in stack::with(stack, |records| records.clone())?.iter().rev().enumerate() {
        if depth == 0 {
            let class = text_of(record.class, IdKind::ERROR_CLASS).unwrap_or_default();
            _ = writeln!(text, "{class}-DIAG: an error on arrayio {}:", env!("CARGO_PKG_VERSION"));
        }
        let [function, description] = [&record.function, &record.description].map(|text| text.to_string_lossy());
        let [major, minor] =
            [record.major, record.minor].map(|id| text_of(id, IdKind::ERROR_MESSAGE).unwrap_or_default());
        _ = writeln!(text, "  #{depth:03}: {function}(): {description}\n    major: {major}\n    minor: {minor}");
    }
    runtime::print(stream, &text);
    Ok(())
}
