//! Error stacks.

use std::ffi::c_char;
use std::mem;
use std::sync::{Arc, Mutex};

use super::callbacks::{required, until_stopped};
use super::prelude::*;
use crate::c::runtime;
use crate::errors::report::{self, HANDLER, Handler, Handler1, Handler2};
use crate::errors::stack::{self, c_text};
use crate::failure::lock;
use crate::ids::{ErrorRecord, codes};

/// `H5E_error1_t`.
#[repr(C)]
pub struct Record1 {
    major: Id,
    minor: Id,
    function: *const c_char,
    file: *const c_char,
    line: u32,
    description: *const c_char,
}

/// `H5E_error2_t`.
#[repr(C)]
pub struct Record2 {
    class: Id,
    major: Id,
    minor: Id,
    line: u32,
    function: *const c_char,
    file: *const c_char,
    description: *const c_char,
}

type Visit1 = extern "C" fn(i32, &Record1, Opaque) -> i32;
type Visit2 = extern "C" fn(u32, &Record2, Opaque) -> i32;

/// `H5E_WALK_DOWNWARD`, which starts at the outermost record.
const DOWNWARD: i32 = 1;

fn walk(stack: Id, direction: i32, visit: impl Fn(u32, &ErrorRecord) -> i32) -> Result<i32> {
    let mut records = stack::with(stack, |records| records.clone())?;
    if direction == DOWNWARD {
        records.reverse();
    }
    until_stopped(records.iter().zip(0..), |(record, depth)| Ok(visit(depth, record)))
}

fn push(stack: Id, [file, function]: [Text; 2], line: u32, [class, major, minor]: [Id; 3], text: &[u8]) -> Result<()> {
    let [file, function] = [file, function].map(|text| c_text(text.optional().unwrap_or_default()));
    stack::push(stack, ErrorRecord { class, major, minor, file, line, function, description: c_text(text) })
}

fn add_stack(records: Vec<ErrorRecord>) -> Id {
    ids::add(Item::ErrorStack(Arc::new(Mutex::new(records))))
}

fn set_handler(handler: Option<Handler>, data: Opaque) -> Result<()> {
    *lock(&HANDLER) = (handler.unwrap_or(Handler::Off), data);
    Ok(())
}

fn text_of(message: Id) -> Result<Opaque> {
    runtime::duplicate(&ids::label(message, IdKind::ERROR_MESSAGE)?.text)
}

export!(
    fn H5Eregister_class(name: Text, _library: Text, _version: Text) -> Result<Id> {
        Ok(ids::add(Item::label(IdKind::ERROR_CLASS, name.name()?, false)))
    }

    fn H5Eunregister_class(class: Id) -> Result<()> {
        ids::close(class, IdKind::ERROR_CLASS)
    }

    fn H5Eget_class_name(class: Id, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(&ids::label(class, IdKind::ERROR_CLASS)?.text, room))
    }

    fn H5Ecreate_msg(class: Id, sort: i32, text: Text) -> Result<Id> {
        ids::label(class, IdKind::ERROR_CLASS)?;
        Ok(ids::add(Item::label(IdKind::ERROR_MESSAGE, text.name()?, sort == 0)))
    }

    fn H5Eclose_msg(message: Id) -> Result<()> {
        ids::close(message, IdKind::ERROR_MESSAGE)
    }

    fn H5Eget_msg(message: Id, sort: Out<i32>, text: Out<u8>, room: usize) -> Result<isize> {
        let message = ids::label(message, IdKind::ERROR_MESSAGE)?;
        sort.set((!message.is_major).into());
        Ok(text.set_text(&message.text, room))
    }

    fn H5Eget_major(message: Id) -> Result<Opaque> {
        text_of(message)
    }

    fn H5Eget_minor(message: Id) -> Result<Opaque> {
        text_of(message)
    }

    fn H5Ecreate_stack() -> Result<Id> {
        Ok(add_stack(Vec::new()))
    }

    fn H5Eget_current_stack() -> Result<Id> {
        stack::with(Id::DEFAULT, mem::take).map(add_stack)
    }

    fn H5Eset_current_stack(stack: Id) -> Result<()> {
        let records = stack::with(stack, |records| records.clone())?;
        stack::with(Id::DEFAULT, |current| *current = records)?;
        if stack == Id::DEFAULT { Ok(()) } else { ids::close(stack, IdKind::ERROR_STACK) }
    }

    fn H5Eappend_stack(target: Id, source: Id, closes_source: bool) -> Result<()> {
        stack::with(source, |records| records.clone())?
            .into_iter()
            .try_for_each(|record| stack::push(target, record))?;
        if closes_source { ids::close(source, IdKind::ERROR_STACK) } else { Ok(()) }
    }

    fn H5Eclose_stack(stack: Id) -> Result<()> {
        if stack == Id::DEFAULT { Ok(()) } else { ids::close(stack, IdKind::ERROR_STACK) }
    }

    fn H5Eget_num(stack: Id) -> Result<isize> {
        stack::with(stack, |records| records.len() as isize)
    }

    fn H5Eclear1() -> Result<()> {
        stack::with(Id::DEFAULT, Vec::clear)
    }

    fn H5Eclear2(stack: Id) -> Result<()> {
        stack::with(stack, Vec::clear)
    }

    fn H5Epop(stack: Id, count: usize) -> Result<()> {
        stack::with(stack, |records| records.truncate(records.len().saturating_sub(count)))
    }

    fn H5Epush1(file: Text, function: Text, line: u32, major: Id, minor: Id, text: Text) -> Result<()> {
        push(
            Id::DEFAULT,
            [file, function],
            line,
            [codes::H5E_ERR_CLS_g, major, minor],
            text.optional().unwrap_or_default(),
        )
    }

    /// The arguments after `format` stand for C's `...`, as [`runtime::format`] explains.
    fn H5Epush2(
        stack: Id,
        file: Text,
        function: Text,
        line: u32,
        class: Id,
        major: Id,
        minor: Id,
        format: Text,
        w0: usize,
        w1: usize,
        w2: usize,
        w3: usize,
        w4: usize,
        w5: usize,
        w6: usize,
        w7: usize,
        f0: f64,
        f1: f64,
        f2: f64,
        f3: f64,
        f4: f64,
        f5: f64,
        f6: f64,
        f7: f64,
    ) -> Result<()> {
        let text = runtime::format(&format, [w0, w1, w2, w3, w4, w5, w6, w7], [f0, f1, f2, f3, f4, f5, f6, f7]);
        push(stack, [file, function], line, [class, major, minor], &text)
    }

    fn H5Eprint1(stream: Opaque) -> Result<()> {
        report::print(Id::DEFAULT, stream)
    }

    fn H5Eprint2(stack: Id, stream: Opaque) -> Result<()> {
        report::print(stack, stream)
    }

    fn H5Ewalk1(direction: i32, visit: Option<Visit1>, data: Opaque) -> Result<i32> {
        let visit = required(visit)?;
        walk(Id::DEFAULT, direction, |depth, record| {
            let ErrorRecord { major, minor, line, .. } = *record;
            let [function, file, description] =
                [&record.function, &record.file, &record.description].map(|text| text.as_ptr());
            visit(depth as i32, &Record1 { major, minor, function, file, line, description }, data)
        })
    }

    fn H5Ewalk2(stack: Id, direction: i32, visit: Option<Visit2>, data: Opaque) -> Result<i32> {
        let visit = required(visit)?;
        walk(stack, direction, |depth, record| {
            let ErrorRecord { class, major, minor, line, .. } = *record;
            let [function, file, description] =
                [&record.function, &record.file, &record.description].map(|text| text.as_ptr());
            visit(depth, &Record2 { class, major, minor, line, function, file, description }, data)
        })
    }

    fn H5Eset_auto1(handler: Option<Handler1>, data: Opaque) -> Result<()> {
        set_handler(handler.map(Handler::Old), data)
    }

    /// Only the default stack is ever reported by itself.
    fn H5Eset_auto2(stack: Id, handler: Option<Handler2>, data: Opaque) -> Result<()> {
        if stack == Id::DEFAULT { set_handler(handler.map(Handler::New), data) } else { stack::with(stack, |_| ()) }
    }

    fn H5Eget_auto1(handler: Out<Option<Handler1>>, data: Out<Opaque>) -> Result<()> {
        let (current, own_data) = *lock(&HANDLER);
        handler.set(match current {
            Handler::Print => Some(H5Eprint1),
            Handler::Off => None,
            Handler::Old(current) => Some(current),
            Handler::New(_) => return Err(error!(InvalidInput, "the handler was set with H5Eset_auto2")),
        });
        data.set(own_data);
        Ok(())
    }

    fn H5Eget_auto2(_stack: Id, handler: Out<Option<Handler2>>, data: Out<Opaque>) -> Result<()> {
        let (current, own_data) = *lock(&HANDLER);
        handler.set(match current {
            Handler::Print => Some(H5Eprint2),
            Handler::Off => None,
            Handler::New(current) => Some(current),
            Handler::Old(_) => return Err(error!(InvalidInput, "the handler was set with H5Eset_auto1")),
        });
        data.set(own_data);
        Ok(())
    }

    fn H5Eauto_is_v2(_stack: Id, answer: Out<u32>) -> Result<()> {
        answer.set((!matches!(lock(&HANDLER).0, Handler::Old(_))).into());
        Ok(())
    }
);
