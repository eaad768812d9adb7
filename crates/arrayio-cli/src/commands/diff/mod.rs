//! `arrayio diff`: what differs between two files, by name, shape and value.

mod pairs;
mod report;
mod values;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};

use anyhow::Result;

use self::pairs::{Pair, TreePath, paired};
use self::report::Report;
use self::values::Tolerance;
use crate::context::Context;
use crate::input::{Decoding, Input, Item, Node};
use crate::part::View;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if the files agree, 1 if they differ, 2 for trouble.

Examples:
  arrayio diff old.h5 new.h5
  arrayio diff field.npy lossy.h5 --atol 0.01
  arrayio diff run.h5 run.h5 'field[0]' 'field[1]' --rtol 1e-6")]
pub struct Diff {
    /// An .npy, .npz or HDF5 file
    a: OsString,
    /// Another, of any of these formats
    b: OsString,
    /// Compare only this group, array or slice
    #[arg(value_name = "PATH[SLICE]")]
    path: Option<OsString>,
    /// Its counterpart in B, if that has another path
    #[arg(value_name = "PATH_IN_B[SLICE]")]
    path_in_b: Option<OsString>,
    #[command(flatten)]
    tolerance: Tolerance,
    /// Count different element types as a difference, even where the values agree
    #[arg(long)]
    types: bool,
    /// Leave attributes out
    #[arg(long)]
    no_attrs: bool,
    /// List this many differing values of each array
    #[arg(long, value_name = "N", default_value_t = 5)]
    max_values: u64,
    /// Print nothing: the exit status tells
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    decoding: Decoding,
}

impl Diff {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let path_a = self.path.as_deref();
        let path_b = self.path_in_b.as_deref().or(self.path.as_deref());
        let a = self.open(context, &self.a, path_a)?;
        let b = self.open(context, &self.b, path_b)?;
        let mut report = Report {
            context,
            out: if self.quiet { &mut io::sink() } else { out },
            tolerance: self.tolerance,
            compares_types: self.types,
            max_values: self.max_values,
        };
        let (start_a, slice_a) = a.find_part(path_a)?;
        let (start_b, slice_b) = b.find_part(path_b)?;
        let is_array_a = start_a.view().is_some();
        let is_array_b = start_b.view().is_some();
        let both_hdf5 = a.is_hdf5() && b.is_hdf5();
        if slice_a.is_some() || slice_b.is_some() || (!both_hdf5 && (is_array_a || is_array_b)) {
            let (node_a, view_a) = a.unread_view(start_a, slice_a)?;
            let (node_b, view_b) = b.unread_view(start_b, slice_b)?;
            let label = if node_a.path == b"/" { &node_b.path } else { &node_a.path };
            return report.arrays(label, &view_a, &view_b);
        }
        for (_, pair) in paired(list(&a, start_a, both_hdf5), list(&b, start_b, both_hdf5)) {
            let compared = match pair {
                Pair::Both(a, b) => self.compare(&mut report, &a, &b, both_hdf5),
                Pair::OnlyA(a) => report.only_in("A", &a.path).and_then(|()| a.check()),
                Pair::OnlyB(b) => report.only_in("B", &b.path).and_then(|()| b.check()),
            };
            context.go_on_after(compared)?;
        }
        Ok(())
    }

    fn open(&self, context: &Context, file: &OsStr, part: Option<&OsStr>) -> Result<Input> {
        context.decode(context.open_whole(file, part)?, self.decoding)
    }

    fn compare(&self, report: &mut Report<'_>, a: &Node, b: &Node, both_hdf5: bool) -> Result<()> {
        a.check().and(b.check())?;
        match (a.view(), b.view()) {
            (Some(view_a), Some(view_b)) => report.arrays(&a.path, view_a, view_b)?,
            _ => report.objects(a, b)?,
        }
        if self.no_attrs || !both_hdf5 {
            return Ok(());
        }
        for (name, pair) in paired(attributes(a)?, attributes(b)?) {
            let label = [&a.path[..], b"@", &name].concat();
            let compared = match pair {
                // The shape of a damaged attribute means nothing, so its fault comes first.
                Pair::Both(a, b) => a.check().and(b.check()).and_then(|()| report.arrays(&label, &a, &b)),
                Pair::OnlyA(_) => report.only_in("A", &label),
                Pair::OnlyB(_) => report.only_in("B", &label),
            };
            report.context.go_on_after(compared)?;
        }
        Ok(())
    }
}

/// The objects below `start`, in the order of their paths from there. Only HDF5 has groups, so sound ones count only
/// between two such files.
fn list(input: &Input, start: Node, with_groups: bool) -> Box<dyn Iterator<Item = (TreePath, Node)> + '_> {
    let start_len = start.path.len();
    let nodes = input.walk(start).filter_map(move |node| {
        // Whether two equal arrays are stored once or twice is no difference of values.
        let node = input.through_hard_link(node);
        let counts = with_groups || !matches!(node.item, Item::Group(_)) || node.fault.is_some();
        let below = node.path.get(start_len..).unwrap_or_default();
        let path = TreePath(below.strip_prefix(b"/").unwrap_or(below).into());
        counts.then_some((path, node))
    });
    if input.walks_in_order() {
        return Box::new(nodes);
    }
    // An archive's members come in the order of their whole names, slashes included, and decoding can rename.
    Box::new(nodes.collect::<BTreeMap<_, _>>().into_iter())
}

fn attributes(node: &Node) -> Result<Vec<(Vec<u8>, View)>> {
    let mut all: Vec<_> = node.attributes()?.into_iter().map(|attribute| (attribute.name, attribute.view)).collect();
    all.sort_by(|(a, _), (b, _)| a.cmp(b));
    Ok(all)
}
