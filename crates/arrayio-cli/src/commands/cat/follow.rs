//! `arrayio cat --follow`: the rows of an array, and then those that a writer adds.

use std::ffi::OsStr;
use std::io::Write;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use arrayio::{AnyArray, ReadArray, Selection, sel};

use super::csv::write_csv;
use super::sheet::CsvStyle;
use crate::context::Context;
use crate::escape::escaped;
use crate::failure::WrongCall;
use crate::input::{Decoding, Reach, as_url};
use crate::part::{Subscript, View};
use crate::text;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Ends only with an error, such as a closed pipe.
pub fn follow(
    context: &Context,
    out: &mut dyn Write,
    file: &OsStr,
    path: Option<&OsStr>,
    decoding: Decoding,
    mut csv: Option<CsvStyle>,
) -> Result<()> {
    ensure!(as_url(file).is_none(), WrongCall("--follow needs a local file".into()));
    let open = || context.open(file)?.decoded(decoding, Reach::Text);
    let input = open()?;
    let (node, subscript) = input.find_part(path)?;
    let is_whole = subscript.as_ref().is_none_or(|subscript| subscript.selection == Selection::default());
    ensure!(is_whole, WrongCall("--follow takes a member's name, but no slice".into()));
    let (node, view) = input.view(node, subscript)?;
    let name = escaped(&node.path);
    let mut array = view.stored().clone();
    let is_decoded = matches!(view.array(), AnyArray::Decoded(_));
    let is_matlab = node.meaning.is_some() && view.variable.is_none();
    ensure!(!is_matlab, "{}: {name} has MATLAB's order of axes; --raw follows its stored rows", input.name);
    ensure!(can_grow(&array), "{}: {name} cannot get more rows, so there is nothing to follow", input.name);
    context.note_caveats(&view);
    let mut printed = 0;
    loop {
        let rows = array.shape().first().copied().unwrap_or(0);
        if rows < printed {
            context.note(&format!("{name} has shrunk to {}", text::counted(rows, "row")));
        } else if rows > printed {
            let new = Subscript { selection: sel![printed..rows], member: view.member().map(String::from) };
            let new = if is_decoded {
                let input = open()?;
                input.view(input.find_part(path)?.0, Some(new))?.1
            } else {
                View::whole(array.clone(), view.targets().clone()).sliced(&new)?
            };
            match &mut csv {
                Some(style) => {
                    write_csv(context, out, &node.path, &new, *style)?;
                    style.has_headings = false;
                }
                None => text::print_rows(out, &new)?,
            }
            out.flush()?;
        }
        printed = rows;
        thread::sleep(POLL_INTERVAL);
        array = match array {
            AnyArray::Dataset(dataset) => dataset.refresh()?.into(),
            _ => context.open(file)?.file.array("/")?,
        };
    }
}

fn can_grow(array: &AnyArray) -> bool {
    match (array, array.shape().first()) {
        (AnyArray::Dataset(dataset), Some(&rows)) => {
            !dataset.is_null() && dataset.max_shape()[0].is_none_or(|most| rows < most)
        }
        (AnyArray::Npy(_), Some(_)) => true,
        _ => false,
    }
}
