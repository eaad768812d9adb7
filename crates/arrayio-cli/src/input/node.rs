//! One name in a file of any format.

use anyhow::Result;
use arrayio::{AnyArray, Decoded, ErrorKind, h5, netcdf, npz};

use super::spelling::{find_by_name, has_escapes};
use crate::escape::escaped;
use crate::part::View;
use crate::references::Targets;
use crate::text;

#[derive(Clone)]
pub struct Node {
    pub path: Vec<u8>,
    pub name_start: usize,
    /// Levels below the start of a walk.
    pub depth: usize,
    pub item: Item,
    /// Why it cannot be read or, for a group, listed.
    pub fault: Option<arrayio::Error>,
    pub meaning: Option<Box<Meaning>>,
}

#[derive(Clone)]
pub enum Item {
    /// `None` is the root of an archive, or what only MATLAB takes for a group, such as a cell array.
    Group(Option<h5::Group>),
    Array(Box<View>),
    Datatype(h5::Datatype),
    /// A further name of an object. It holds the path under which a walk met the object first.
    HardLink(Vec<u8>),
    SoftLink(Vec<u8>),
    ExternalLink {
        file: Vec<u8>,
        target: Vec<u8>,
    },
    UserDefinedLink,
    /// A member of an archive that is no `.npy`.
    OtherMember(npz::Member),
    /// An object that cannot be opened. It holds its [`kind`](Node::kind), as far as that is known.
    Unreadable(&'static str),
}

/// What a convention says of a name, for listings.
#[derive(Clone)]
pub struct Meaning {
    pub outline: Option<Outline>,
    /// The attributes that are not the convention's bookkeeping.
    pub attributes: Vec<h5::Attribute>,
}

/// A shape and a type as a listing shows them.
#[derive(Clone)]
pub struct Outline {
    pub shape: String,
    pub dtype: String,
}

pub struct Attribute {
    pub name: Vec<u8>,
    pub view: View,
}

impl Attribute {
    pub fn new(owner: &h5::Node, attribute: h5::Attribute) -> Self {
        Self { name: attribute.name_bytes().into(), view: View::whole(attribute.into(), Targets::around(owner)) }
    }
}

impl Node {
    pub fn new(path: impl Into<Vec<u8>>, item: Item) -> Self {
        Self { path: path.into(), name_start: 0, depth: 0, item, fault: None, meaning: None }
    }

    pub fn of_numpy(path: impl Into<Vec<u8>>, array: arrayio::Result<impl Into<AnyArray>>) -> Self {
        match array {
            Ok(array) => Self::new(path, Item::Array(View::whole(array.into(), Targets::default()).into())),
            Err(error) => Self { fault: Some(error), ..Self::new(path, Item::Unreadable("dataset")) },
        }
    }

    pub fn of_hdf5(path: impl Into<Vec<u8>>, object: arrayio::Result<h5::Object>) -> Self {
        let (item, fault) = match object {
            Ok(h5::Object::Group(group)) => (Item::Group(Some(group)), None),
            Ok(h5::Object::Dataset(dataset)) => {
                let targets = Targets::around(&dataset);
                (Item::Array(View::whole(dataset.into(), targets).into()), None)
            }
            Ok(h5::Object::Datatype(datatype)) => (Item::Datatype(datatype.clone()), datatype.dtype().err()),
            other => (Item::Unreadable("other"), other.err()),
        };
        Self { fault, ..Self::new(path, item) }
    }

    /// The same name with other values.
    pub fn with_values(self, values: Decoded) -> Self {
        let view = match &self.item {
            Item::Array(view) => view.replaced_by(values),
            _ => View::whole(values.into(), Targets::default()),
        };
        Self { item: Item::Array(view.into()), ..self }
    }

    pub fn has_members(&self) -> bool {
        matches!(self.item, Item::Group(_))
    }

    /// Its name in its group. In an archive, that can have slashes.
    pub fn name(&self) -> &[u8] {
        &self.path[self.name_start..]
    }

    /// Its kind, as the JSON dump calls it.
    pub fn kind(&self) -> &'static str {
        match self.item {
            Item::Group(_) => "group",
            Item::Array(_) => "dataset",
            Item::Datatype(_) => "datatype",
            Item::HardLink(_) => "hard_link",
            Item::SoftLink(_) => "soft_link",
            Item::ExternalLink { .. } => "external_link",
            Item::UserDefinedLink | Item::OtherMember(_) => "other",
            Item::Unreadable(kind) => kind,
        }
    }

    /// What the name stands for, in a few words.
    pub fn description(&self) -> String {
        match &self.item {
            Item::Array(view) => format!("{}  {}", text::shape(view), view.dtype()),
            Item::Group(_) => "group".into(),
            Item::Datatype(datatype) => datatype.dtype().map_or("datatype".into(), |dtype| format!("datatype {dtype}")),
            Item::HardLink(target) => format!("same as {}", escaped(target)),
            Item::SoftLink(target) => format!("-> {}", escaped(target)),
            Item::ExternalLink { file, target } => format!("-> {}:{}", escaped(file), escaped(target)),
            Item::UserDefinedLink => "user-defined link".into(),
            Item::OtherMember(_) => "not an array".into(),
            Item::Unreadable(_) => "unreadable".into(),
        }
    }

    pub fn check(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), |error| Err(error.into()))
    }

    pub fn view(&self) -> Option<&View> {
        if let Item::Array(view) = &self.item { Some(view) } else { None }
    }

    /// The HDF5 object that it is.
    pub fn object(&self) -> Option<&h5::Node> {
        match (&self.item, self.view().map(View::stored)) {
            (Item::Group(Some(group)), _) => Some(group),
            (Item::Datatype(datatype), _) => Some(datatype),
            (_, Some(AnyArray::Dataset(dataset))) => Some(dataset),
            _ => None,
        }
    }

    /// The attribute whose name is `typed`, or is printed so.
    pub fn attribute(&self, typed: &[u8]) -> Result<Option<Attribute>> {
        let Some(object) = self.object() else { return Ok(None) };
        let found = match object.attr(typed) {
            Ok(attribute) => Some(attribute),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            Err(_) if has_escapes(typed) => find_by_name(typed, object.attrs()?, h5::Attribute::name_bytes)?,
            Err(_) if self.meaning.is_some() => {
                object.attr(netcdf::normalized_name(&String::from_utf8_lossy(typed))).ok()
            }
            Err(_) => None,
        };
        Ok(found.map(|attribute| Attribute::new(object, attribute)))
    }

    /// Lists damaged attributes too, which fail when they are read.
    pub fn attributes(&self) -> Result<Vec<Attribute>> {
        let Some(object) = self.object() else { return Ok(Vec::new()) };
        let all = self.meaning.as_ref().map_or_else(|| object.attrs(), |meaning| Ok(meaning.attributes.clone()))?;
        Ok(all.into_iter().map(|attribute| Attribute::new(object, attribute)).collect())
    }
}
