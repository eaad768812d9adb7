//! `arrayio diff`: what differs between two files, by name, shape and value.

mod report;
mod values;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::Result;

use self::report::Report;
use self::values::Tolerance;
use crate::context::Context;
use crate::input::{Input, Item, Node};
use crate::part::View;

#[derive(clap::Args)]
#[command(after_help = "Values are compared, not the way they are stored, and NaN equals NaN.
Exit status: 0 if the files agree, 1 if they differ, 2 for trouble.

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
    /// Its counterpart in B, if that is another
    #[arg(value_name = "PATH_IN_B[SLICE]")]
    path_in_b: Option<OsString>,
    #[command(flatten)]
    tolerance: Tolerance,
    /// Count other element types as a difference, even where the values agree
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
}

impl Diff {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let (a, b) = (context.open(&self.a)?, context.open(&self.b)?);
        let mut report = Report {
            context,
            out: if self.quiet { &mut io::sink() } else { out },
            tolerance: self.tolerance,
            compares_types: self.types,
            max_values: self.max_values,
        };
        let (path_a, path_b) = (self.path.as_deref(), self.path_in_b.as_deref().or(self.path.as_deref()));
        let ((start_a, slice_a), (start_b, slice_b)) = (a.find_part(path_a)?, b.find_part(path_b)?);
        let (is_array_a, is_array_b) = (start_a.view().is_some(), start_b.view().is_some());
        let both_hdf5 = a.is_hdf5() && b.is_hdf5();
        if slice_a.is_some() || slice_b.is_some() || (!both_hdf5 && (is_array_a || is_array_b)) {
            let ((node_a, view_a), (node_b, view_b)) = (a.view(start_a, slice_a)?, b.view(start_b, slice_b)?);
            let label = if node_a.path == b"/" { &node_b.path } else { &node_a.path };
            return report.arrays(label, &view_a, &view_b);
        }
        for pair in paired(list(&a, &start_a, both_hdf5), list(&b, &start_b, both_hdf5)).into_values() {
            let compared = match pair {
                (Some(a), Some(b)) => self.compare(&mut report, &a, &b, both_hdf5),
                (a, b) => report.only_in(a.is_some(), &a.or(b).map(|node| node.path).unwrap_or_default()),
            };
            context.go_on_after(compared)?;
        }
        Ok(())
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
            match pair {
                (Some(a), Some(b)) => report.arrays(&label, &a, &b)?,
                (a, _) => report.only_in(a.is_some(), &label)?,
            }
        }
        Ok(())
    }
}

/// The objects below `start`, by their path from there. Only HDF5 has groups, so they count only between two such files.
fn list(input: &Input, start: &Node, with_groups: bool) -> BTreeMap<Vec<u8>, Node> {
    let mut nodes = BTreeMap::new();
    for node in input.walk(start.clone()) {
        // Whether two equal arrays are stored once or twice is no difference of values.
        let node = input.through_hard_link(node);
        if with_groups || !matches!(node.item, Item::Group(_)) {
            let below = node.path.get(start.path.len()..).unwrap_or_default();
            nodes.insert(below.strip_prefix(b"/").unwrap_or(below).to_vec(), node);
        }
    }
    nodes
}

fn attributes(node: &Node) -> Result<BTreeMap<Vec<u8>, View>> {
    Ok(node.attributes()?.into_iter().map(|attribute| (attribute.name, attribute.view)).collect())
}

type Pair<T> = (Option<T>, Option<T>);

/// The entries of both maps, by name.
fn paired<T>(a: BTreeMap<Vec<u8>, T>, b: BTreeMap<Vec<u8>, T>) -> BTreeMap<Vec<u8>, Pair<T>> {
    let mut pairs: BTreeMap<_, _> = a.into_iter().map(|(name, value)| (name, (Some(value), None))).collect();
    for (name, value) in b {
        pairs.entry(name).or_insert((None, None)).1 = Some(value);
    }
    pairs
}
