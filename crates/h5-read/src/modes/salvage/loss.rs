//! Names what an object has lost.

use std::fmt;

use array_core::internal::{Context, ensure, write_escaped};
use array_core::{Block, Error, Result};

use super::dataset::lost_values;
use crate::objects::{Descent, Links, Name, Node, Object};

/// A part of an object that could not be salvaged; see [`Object::losses`].
///
/// It prints as a sentence, such as `/frames: the elements [28:100, 0:512] are lost: ...`.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # let mut out = h5_write::Writer::options().metadata_block(8192).in_memory()?;
/// # out.dataset("frames").write(vec![1u8; 100_000])?;
/// # std::fs::write("cut.h5", &out.into_bytes()?[..50_000])?;
/// let frames = h5_read::File::options().salvage(true).open("cut.h5")?.get("frames")?;
/// let loss = &frames.losses()?[0];
/// assert!(loss.elements().is_some());
/// println!("lost because {}", loss.cause());
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Loss {
    path: Name,
    lost: Lost,
    cause: Error,
}

#[derive(Clone, Debug)]
pub(super) enum Lost {
    Elements(Block),
    /// What a virtual dataset takes from a source with losses.
    SomeElements(Block),
    FillValue,
    Attribute(Name),
    Attributes,
    Links,
    Continuation,
}

impl Loss {
    /// The box of a dataset's elements that is lost. `None` if this is about something else.
    pub fn elements(&self) -> Option<&Block> {
        if let Lost::Elements(block) | Lost::SomeElements(block) = &self.lost { Some(block) } else { None }
    }

    /// What is wrong with the file there.
    pub fn cause(&self) -> &Error {
        &self.cause
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_escaped(f, self.path.text())?;
        match &self.lost {
            Lost::Elements(block) => write!(f, ": the elements {} are lost", slice_of(block)),
            Lost::SomeElements(block) => write!(f, ": elements within {} are lost", slice_of(block)),
            Lost::FillValue => write!(f, ": its fill value is lost"),
            Lost::Attribute(name) => write!(f, ": the attribute {name:?} is lost"),
            Lost::Attributes => write!(f, ": attributes are lost"),
            Lost::Links => write!(f, ": members or their names are lost"),
            Lost::Continuation => write!(f, ": part of its header is lost, with any attributes or members in it"),
        }?;
        write!(f, ": {}", self.cause)
    }
}

/// A box in NumPy's syntax.
fn slice_of(block: &Block) -> String {
    let ranges = block.origin().iter().zip(block.shape()).map(|(start, length)| format!("{start}:{}", start + length));
    if block.shape().is_empty() { "[...]".into() } else { format!("[{}]", Vec::from_iter(ranges).join(", ")) }
}

impl Object {
    /// What it has lost of its elements, attributes and links, in a file that was opened with
    /// [`salvage`](crate::OpenOptions::salvage). A member that is listed but cannot be opened is not among these.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let mut out = h5_write::Writer::options().metadata_block(8192).in_memory()?;
    /// # out.dataset("frames").write(vec![1u8; 100_000])?;
    /// # std::fs::write("cut.h5", &out.into_bytes()?[..50_000])?;
    /// let file = h5_read::File::options().salvage(true).open("cut.h5")?;
    /// for loss in file.get("frames")?.losses()? {
    ///     eprintln!("{loss}");
    /// }
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file was opened without that option, or this is a dataset that cannot be read at all.
    pub fn losses(&self) -> Result<Vec<Loss>> {
        ensure!(self.is_salvaged(), InvalidInput, "{}: losses are known only with OpenOptions::salvage", self.place());
        let mut losses = Vec::from_iter(self.header().damage.clone().map(|cause| (Lost::Continuation, cause)));
        match self {
            Self::Group(group) => losses.extend(lost_links(group)?.map(|cause| (Lost::Links, cause))),
            Self::Dataset(dataset) => {
                losses.extend(lost_values(dataset, &Descent::default()).context(|| self.place())?)
            }
            Self::Datatype(_) => {}
        }
        losses.extend(lost_attributes(self)?);
        let name = |(lost, cause)| Loss { path: Name::new(self.path_bytes().into()), lost, cause };
        Ok(losses.into_iter().map(name).collect())
    }
}

fn lost_links(group: &Node) -> Result<Option<Error>> {
    let damage = group.container().damage();
    Links::intact(group.container(), group.header(), &damage)?;
    Ok(damage.cause())
}

fn lost_attributes(owner: &Node) -> Result<Vec<(Lost, Error)>> {
    let damage = owner.container().damage();
    let mut losses = Vec::new();
    let mut nameless = None;
    for attribute in owner.list_attrs(&damage)? {
        match (attribute.verify(), attribute.name_bytes()) {
            (Ok(()), _) => {}
            (Err(cause), b"") => nameless = nameless.or(Some(cause)),
            (Err(cause), name) => losses.push((Lost::Attribute(Name::new(name.into())), cause)),
        }
    }
    losses.extend(damage.cause().or(nameless).map(|cause| (Lost::Attributes, cause)));
    Ok(losses)
}
