//! `convert --salvage`: each loss is an error after which the copy goes on.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};
use arrayio::{File, h5};

use crate::context::Context;
use crate::escape::escaped;
use crate::failure::WrongCall;
use crate::input::{Input, Item, Node};
use crate::output::is_same_file;

pub fn open(context: &Context, argument: &OsStr, output: &Path) -> Result<Input> {
    let is_original = is_same_file(argument, output);
    ensure!(!is_original, "{} is also the input, and what cannot be salvaged would be gone for good", output.display());
    let input = context.opener.salvage(argument)?;
    ensure!(input.is_hdf5(), WrongCall(format!("{}: --salvage is for HDF5 files only", input.name)));
    Ok(input)
}

pub fn report_loss(context: &Context, sentence: &[u8]) -> Result<()> {
    context.go_on_after(Err(anyhow!(escaped(sentence))))
}

/// For a copy to NumPy's formats, this names what `node` has lost, and tells whether nothing is left of it.
pub fn is_lost(context: &Context, input: &Input, node: &Node) -> Result<bool> {
    let File::Hdf5(file) = &input.file else { return Ok(false) };
    let is_object = node.object().is_some() || matches!(node.item, Item::Unreadable(_));
    if !is_object {
        return Ok(false);
    }
    let losses = file.get(&node.path).and_then(|object: h5::Object| object.losses());
    match losses.with_context(|| format!("{} is lost", escaped(&node.path))) {
        Ok(losses) => {
            losses.iter().try_for_each(|loss| report_loss(context, loss.to_string().as_bytes()))?;
            Ok(false)
        }
        Err(error) => context.go_on_after(Err(error)).map(|()| true),
    }
}
