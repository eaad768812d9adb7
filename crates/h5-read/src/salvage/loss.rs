//! Names what an object has lost.

use std::fmt;

use array_core::internal::ensure;
use array_core::{Block, Error, Result};

use super::Damage;
use crate::group::Links;
use crate::name::Name;
use crate::{Node, Object};

/// A part of an object that could not be salvaged; see [`Object::losses`].
///
/// It prints as a sentence, such as `/frames: the elements [28:100, 0:512] are lost: ...`.
#[derive(Clone, Debug)]
pub struct Loss {
    path: Name,
    lost: Lost,
    cause: Error,
}

#[derive(Clone, Debug)]
pub(crate) enum Lost {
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
        for character in self.path.text().chars() {
            // Names from a file must not steer a terminal.
            if character.is_control() { write!(f, "{}", character.escape_debug()) } else { write!(f, "{character}") }?;
        }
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

/// In NumPy's syntax.
fn slice_of(block: &Block) -> String {
    let ranges = block.origin().iter().zip(block.shape()).map(|(start, length)| format!("{start}:{}", start + length));
    if block.shape().is_empty() { "[...]".into() } else { format!("[{}]", Vec::from_iter(ranges).join(", ")) }
}

impl Object {
    /// What it has lost of its elements, attributes and links, in a file that was opened with
    /// [`salvage`](crate::OpenOptions::salvage). A member that is listed but cannot be opened is not among these.
    ///
    /// ```no_run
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
            Self::Group(group) => losses.extend(group.lost_links()?.map(|cause| (Lost::Links, cause))),
            Self::Dataset(dataset) => losses.extend(dataset.lost_values()?),
            Self::Datatype(_) => {}
        }
        losses.extend(self.lost_attributes()?);
        let name = |(lost, cause)| Loss { path: Name::new(self.path_bytes().into()), lost, cause };
        Ok(losses.into_iter().map(name).collect())
    }
}

impl Node {
    /// Whether its file was opened with `salvage`.
    #[doc(hidden)]
    pub fn is_salvaged(&self) -> bool {
        self.store().salvage.is_some()
    }

    fn lost_links(&self) -> Result<Option<Error>> {
        let damage = Damage::of(self.store());
        Links::intact(self.container(), self.header(), &damage)?;
        Ok(damage.cause())
    }

    fn lost_attributes(&self) -> Result<Vec<(Lost, Error)>> {
        let damage = Damage::of(self.store());
        let mut losses = Vec::new();
        let mut nameless = None;
        for attribute in self.list_attrs(&damage)? {
            match (attribute.verify(), attribute.name_bytes()) {
                (Ok(()), _) => {}
                (Err(cause), b"") => nameless = nameless.or(Some(cause)),
                (Err(cause), name) => losses.push((Lost::Attribute(Name::new(name.into())), cause)),
            }
        }
        losses.extend(damage.cause().or(nameless).map(|cause| (Lost::Attributes, cause)));
        Ok(losses)
    }
}
