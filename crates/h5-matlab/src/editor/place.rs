//! Where a name that is to be changed lies.

use array_core::Result;
use array_core::internal::{bail, ensure};
use h5_conventions::matlab::is_hidden_group;
use h5_write::Writer;

use crate::names::parents;
use crate::stored::{Form, Origin, Stored};

/// A name that is no part of MATLAB's bookkeeping.
pub struct Place<'a> {
    path: &'a [u8],
    /// The struct, or array of them, of which it is a field.
    pub owner: Option<Stored>,
}

impl<'a> Place<'a> {
    /// `path` is normal, and lacks the first slash.
    pub fn of(out: &mut Writer, path: &'a [u8]) -> Result<Self> {
        ensure!(!is_hidden_group(path), InvalidInput, "it is MATLAB's bookkeeping");
        let mut owner = None;
        for parent in parents(path) {
            if !out.contains(parent)? {
                break;
            }
            owner = Stored::find(&out.view(parent)?, &Origin::default())?;
            match &owner {
                None | Some(Stored { form: Form::Struct(_) | Form::Structs(_), .. }) => {}
                Some(Stored { form: Form::Cell(_), .. }) => {
                    bail!(Unsupported, "an item cannot be changed apart from its cell")
                }
                Some(Stored { class, .. }) => bail!(InvalidInput, "it is a part of how MATLAB stores a {class}"),
            }
        }
        Ok(Self { path, owner })
    }

    /// `None` if it is no value of MATLAB's.
    pub fn value(&self, out: &mut Writer) -> Result<Option<Stored>> {
        Stored::find(&out.view(self.path)?, &Origin::default())
    }
}
