//! `arrayio info`: all that a file says about itself or about one object.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;

use anyhow::Result;
use arrayio::{AnyArray, File, h5, npy};
use console::Alignment::Left;
use console::style;
use indicatif::BinaryBytes;

use super::ls::attribute_cells;
use crate::context::Context;
use crate::escape::{escaped, tuple};
use crate::input::{Item, Node, Outline, Reach, Rules};
use crate::part::View;
use crate::storage::{Storage, ratio};
use crate::text::table::Table;
use crate::text::{self, inline};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio info run.h5
  arrayio info run.h5 climate/field")]
pub struct Info {
    /// An .npy, .npz or HDF5 file
    file: OsString,
    /// The object to describe [default: the file and its root]
    path: Option<OsString>,
    #[command(flatten)]
    rules: Rules,
}

impl Info {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let input = context.open(&self.file)?.decoded(self.rules.into(), Reach::Names)?;
        let node = input.find(self.path.as_deref())?;
        let mut facts = Facts(Table::new(out, &[Left, Left]));
        if node.path == b"/" {
            facts.add("file", escaped(&input.name))?;
            context.go_on_after(facts.file(&input.file))?;
        } else {
            facts.add("path", escaped(&node.path))?;
        }
        context.go_on_after(facts.node(&node))?;
        for attribute in context.attributes_of(&node) {
            facts.0.push(attribute_cells(context, &attribute)?.into())?;
        }
        Ok(facts.0.flush()?)
    }
}

struct Facts<'a>(Table<'a>);

impl Facts<'_> {
    fn add(&mut self, name: &str, value: impl Display) -> Result<()> {
        Ok(self.0.push(vec![style(name).bold().to_string(), value.to_string()])?)
    }

    fn add_any(&mut self, name: &str, value: Option<impl Display>) -> Result<()> {
        value.map_or(Ok(()), |value| self.add(name, value))
    }

    fn file(&mut self, file: &File) -> Result<()> {
        match file {
            File::Hdf5(file) => self.hdf5_file(file),
            File::Npz(archive) => {
                let total = |size_of: fn(&_) -> u64| {
                    archive.members().map(|member| size_of(&member)).fold(0, u64::saturating_add)
                };
                self.add("format", ".npz")?;
                self.add("members", archive.members().len())?;
                self.add("size", size(total(arrayio::npz::Member::size)))?;
                self.add("stored", size(total(arrayio::npz::Member::stored_size)))
            }
            _ => Ok(()),
        }
    }

    fn hdf5_file(&mut self, file: &h5::File) -> Result<()> {
        let version = file.superblock_version();
        let since = ["1.0", "1.6", "1.8", "1.10"].get(usize::from(version)).unwrap_or(&"?");
        self.add("format", format!("HDF5, superblock {version} (since libhdf5 {since})"))?;
        self.add("size", size(file.size()))?;
        self.add_any("user block", (file.user_block_size() > 0).then(|| size(file.user_block_size())))?;
        self.add_any("state", file.is_marked_open().then_some("marked as open for writing"))?;
        let sections = file.free_space()?;
        let free = sections.iter().map(|section| section.end - section.start).fold(0, u64::saturating_add);
        match sections.len() {
            0 => self.add("free space", "none recorded"),
            count => self.add("free space", format!("{} in {}", size(free), text::counted(count as u64, "section"))),
        }
    }

    fn node(&mut self, node: &Node) -> Result<()> {
        let outline = node.meaning.as_ref().and_then(|meaning| meaning.outline.as_ref());
        if let Some(Outline { shape, dtype }) = outline {
            self.add("shape", shape)?;
            self.add("type", dtype)?;
        }
        match &node.item {
            Item::Array(view) => self.array(view, outline.is_some()),
            Item::Group(None) => Ok(()),
            Item::Group(Some(group)) => {
                let order = if group.tracks_link_order() { ", with their creation order" } else { "" };
                self.add("group", format!("{}{order}", text::counted(group.entries()?.len() as u64, "link")))
            }
            _ => {
                self.add("kind", node.description())?;
                node.check()
            }
        }
    }

    /// An array with an outline has the shape and the type that its convention gives it, which are listed already.
    fn array(&mut self, view: &View, has_outline: bool) -> Result<()> {
        match view.array() {
            AnyArray::Npy(file) => self.npy_header(file.header())?,
            AnyArray::Npz(array) => self.npy_header(array.header())?,
            _ => {}
        }
        if !has_outline {
            self.add("shape", text::shape(view))?;
            self.add("type", view.dtype())?;
        }
        self.add("size", size(view.bytes()))?;
        let Storage { layout, filters } = Storage::of(view.array())?;
        self.add("layout", if layout.is_empty() { "contiguous" } else { &layout })?;
        if !filters.is_empty() {
            self.add("filters", filters.join(", "))?;
            self.add_any("ratio", ratio(view.array())?)?;
        }
        match view.array() {
            AnyArray::Dataset(dataset) => self.dataset(dataset, view),
            AnyArray::Npz(array) => self.add("stored", size(array.member().stored_size())),
            _ => Ok(()),
        }
    }

    fn npy_header(&mut self, header: &npy::Header) -> Result<()> {
        let (major, minor) = header.version();
        self.add("format", format!(".npy {major}.{minor}, with a header of {}", size(header.data_offset())))
    }

    fn dataset(&mut self, dataset: &h5::Dataset, view: &View) -> Result<()> {
        self.add("stored", size(dataset.storage_size()?))?;
        let max_shape = dataset.max_shape();
        if !view.is_null() && max_shape.iter().zip(view.shape()).any(|(max, &extent)| *max != Some(extent)) {
            self.add(
                "max shape",
                tuple(max_shape.iter().map(|max| max.map_or("unlimited".into(), |max| max.to_string()))),
            )?;
        }
        if let Some(fill) = dataset.fill_value()?
            && let Some(value) = fill.values().next()
        {
            self.add("fill value", inline(&value, view.dtype(), view.targets())?)?;
        }
        let committed = dataset.committed_type()?;
        self.add_any(
            "shared type",
            committed.map(|datatype| escaped(datatype.path_bytes())).filter(|path| !path.is_empty()),
        )
    }
}

fn size(bytes: u64) -> String {
    if bytes < 1024 { text::counted(bytes, "byte") } else { format!("{} ({bytes} bytes)", BinaryBytes(bytes)) }
}
