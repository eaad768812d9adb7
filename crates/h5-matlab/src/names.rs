//! The names of variables and fields: which MATLAB allows, where they can go, and the structs that list them.

use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::{bail, ensure};
use h5_conventions::matlab::{CLASS, FIELDS, fields_of};
use h5_read::path;
use h5_write::matlab::{mark_text, replace, set_fields};
use h5_write::{Handle, Unnamed, Writer};

use crate::stored::{Form, Origin, Stored};

/// MATLAB's `namelengthmax`.
const MAX_NAME_BYTES: usize = 63;

/// What `iskeyword` lists. A field can have such a name, but a variable cannot.
const KEYWORDS: &str = "break case catch classdef continue else elseif end for function global if otherwise parfor \
    persistent return spmd switch try while";

pub fn check_name(name: &str) -> Result<()> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_valid =
        is_word && name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.len() <= MAX_NAME_BYTES;
    ensure!(
        is_valid,
        InvalidInput,
        "MATLAB does not allow the name {name:?}; it takes up to {MAX_NAME_BYTES} ASCII letters, digits and _, with a letter first"
    );
    Ok(())
}

pub fn check_path(path: &[u8]) -> Result<()> {
    let variable = String::from_utf8_lossy(path::names(path).next().unwrap_or_default());
    let is_keyword = KEYWORDS.split(' ').any(|keyword| keyword == variable);
    ensure!(!is_keyword, InvalidInput, "MATLAB does not allow the name {variable:?}, which is a keyword");
    check_name(&variable)?;
    path::names(path).skip(1).try_for_each(|name| check_name(&String::from_utf8_lossy(name)))
}

/// A normal path without the first slash, which is free and valid.
pub struct Vacancy(Vec<u8>);

/// Gives values their names.
#[derive(Debug, Default)]
pub struct Names {
    /// The structs that gain fields, by their paths, with all their fields. Listing those anew for each field would take
    /// quadratic time. Until they are listed, a struct has no list, which is valid.
    structs: BTreeMap<Vec<u8>, (Handle, Vec<String>)>,
}

impl Names {
    /// Checks that a value can get this name, and changes nothing.
    pub fn vacancy(&self, out: &mut Writer, path: &[u8]) -> Result<Vacancy> {
        check_path(path)?;
        let path = path::relative(path);
        for parent in parents(&path) {
            if self.structs.contains_key(parent) {
                continue;
            }
            if !out.contains(parent)? {
                break;
            }
            let name = String::from_utf8_lossy(parent);
            match Stored::find(&out.view(parent)?, &Origin::default())? {
                Some(Stored { form: Form::Struct(_), .. }) => {}
                Some(Stored { form: Form::Empty, class, shape, .. }) if class == "struct" && shape == [1, 1] => {
                    return Ok(Vacancy(path.clone()));
                }
                Some(Stored { class, shape, .. }) => {
                    bail!(
                        InvalidInput,
                        "{name} is a {class} of shape {shape:?}, and only a single struct takes a field"
                    )
                }
                None => bail!(InvalidInput, "{name} is no struct of MATLAB's, so it takes no field"),
            }
        }
        ensure!(!out.contains(&path)?, InvalidInput, "the variable {} exists", String::from_utf8_lossy(&path));
        Ok(Vacancy(path))
    }

    pub fn link(&mut self, out: &mut Writer, vacancy: Vacancy, value: &Handle) -> Result<()> {
        let path = self.make_structs(out, vacancy)?;
        out.hard_link(&path, value)?;
        self.added(out, &path)
    }

    /// Makes the structs above a name that are missing, and returns its path. [`added`](Self::added) is to follow.
    pub fn make_structs(&mut self, out: &mut Writer, Vacancy(path): Vacancy) -> Result<Vec<u8>> {
        for parent in parents(&path) {
            if self.structs.contains_key(parent) {
                continue;
            }
            let old = out.contains(parent)?.then(|| out.view(parent)).transpose()?;
            if let Some(group @ h5_read::Object::Group(_)) = &old {
                self.structs.insert(parent.into(), (out.handle(parent)?, fields_of(group)?));
                continue;
            }
            let group = out.group(Unnamed).create()?;
            out.set_attr(&group, CLASS, mark_text("struct")?)?;
            if old.is_some() {
                // A struct without fields is a dataset.
                replace(out, parent, &group, is_users)?;
            } else {
                out.hard_link(parent, &group)?;
                self.added(out, parent)?;
            }
            self.structs.insert(parent.into(), (group, Vec::new()));
        }
        Ok(path)
    }

    pub fn added(&mut self, out: &mut Writer, path: &[u8]) -> Result<()> {
        let (parent, name) = path::split(path);
        let Some((group, fields)) = self.structs.get_mut(parent) else { return Ok(()) };
        fields.push(String::from_utf8_lossy(name).into());
        if out.has_attr(&*group, FIELDS)? { out.remove_attr(&*group, FIELDS) } else { Ok(()) }
    }

    /// Lists the fields of the structs that have gained some.
    pub fn list_fields(&mut self, out: &mut Writer) -> Result<()> {
        std::mem::take(&mut self.structs).values().try_for_each(|(group, fields)| set_fields(out, group, fields))
    }
}

/// Whether an attribute is none of MATLAB's.
pub fn is_users(attribute: &str) -> bool {
    !h5_conventions::matlab::is_hidden(attribute)
}

/// The groups between the root and a normal path, from the top.
pub fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(at, _)| &path[..at])
}
