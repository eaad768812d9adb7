//! The editor's calls for attributes.

use std::borrow::Cow;

use array_core::internal::{Context, ensure};
use array_core::{DType, DynArray, Encoding, Kind, Padding, ReadArray, Result, StringType, ToArray, Value};
use h5_conventions::netcdf::names::normalized;

use super::{Convention, Editor, by_convention, pytables};
use crate::h5;

/// An attribute as the file spells it.
struct Target {
    object: Vec<u8>,
    name: Vec<u8>,
    old: Option<h5::Attribute>,
}

impl Target {
    fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }
}

impl Editor<'_> {
    /// The type to which [`set_attr`](Self::set_attr) converts values: the one that CF prescribes, or else the one that the
    /// attribute has. That of any text is `String`'s. With `None`, the values keep their own.
    ///
    /// # Errors
    /// If there is no such object, or its attributes are damaged.
    pub fn attr_type(&mut self, object: impl AsRef<[u8]>, name: impl AsRef<[u8]>) -> Result<Option<DType>> {
        let target = self.find_attr(object.as_ref(), name.as_ref())?;
        let prescribed = match self.convention()? {
            Convention::Raw => return Ok(None),
            Convention::Other => h5_netcdf::Editor::new(self.out)?.attr_type(&target.object, &target.text())?,
            _ => None,
        };
        let own =
            |old: h5::Attribute| if old.dtype().is_text() { DType::of::<String>() } else { old.dtype().untagged() };
        Ok(prescribed.or(target.old.map(own)))
    }

    /// Makes or replaces an attribute, in the type that [`attr_type`](Self::attr_type) gives. Text stays of fixed or of
    /// variable length, since netCDF and MATLAB tell those apart.
    ///
    /// # Errors
    /// If there is no such object, a value does not fit the type, or the convention does not allow the attribute.
    pub fn set_attr(&mut self, object: impl AsRef<[u8]>, name: impl AsRef<[u8]>, values: impl ToArray) -> Result<()> {
        let values = DynArray::new(values)?;
        let dtype = self.attr_type(&object, &name)?.unwrap_or_else(|| values.dtype().clone());
        let target = self.find_attr(object.as_ref(), name.as_ref())?;
        let mut values = self.converted(&target, values, &dtype)?;
        if let Some(old) = &target.old {
            if let Some(dtype) = type_of_new_text(&values, old)? {
                values = values.astype_checked(&dtype)?;
            }
            // Programs that store one value as a list expect it so.
            if !self.is_raw && values.shape().is_empty() && old.shape().iter().all(|&extent| extent == 1) {
                values = values.reshape(old.shape())?;
            }
        }
        let values = self.as_stored(&target, values)?;
        self.out.set_attr(&target.object, &target.name, values)
    }

    /// Like [`set_attr`](Self::set_attr), but the attribute gets this type.
    ///
    /// # Errors
    /// As for [`set_attr`](Self::set_attr), and if CF prescribes another type.
    pub fn set_attr_as(
        &mut self,
        object: impl AsRef<[u8]>,
        name: impl AsRef<[u8]>,
        values: impl ToArray,
        dtype: &DType,
    ) -> Result<()> {
        let target = self.find_attr(object.as_ref(), name.as_ref())?;
        let values = self.converted(&target, DynArray::new(values)?, dtype)?;
        let values = self.as_stored(&target, values)?;
        let stored = values.dtype();
        let place = self.out.filename();
        ensure!(
            dtype.is_text() || stored == dtype,
            Unsupported,
            "{place}: {} has to be {stored}, not {dtype}",
            target.text()
        );
        self.out.set_attr(&target.object, &target.name, values)
    }

    /// Removes an attribute.
    ///
    /// # Errors
    /// If there is no such object or attribute, or the convention needs it.
    pub fn remove_attr(&mut self, object: impl AsRef<[u8]>, name: impl AsRef<[u8]>) -> Result<()> {
        let target = self.find_attr(object.as_ref(), name.as_ref())?;
        self.check_attr_can_go(&target)?;
        self.out.remove_attr(target.object, target.name)
    }

    /// Gives an attribute another name, and the type that CF prescribes for that.
    ///
    /// # Errors
    /// If there is no such object or attribute, the new name is taken, or the convention does not allow the change.
    pub fn rename_attr(
        &mut self,
        object: impl AsRef<[u8]>,
        old: impl AsRef<[u8]>,
        new: impl AsRef<[u8]>,
    ) -> Result<()> {
        let from = self.find_attr(object.as_ref(), old.as_ref())?;
        let to = self.find_attr(object.as_ref(), new.as_ref())?;
        self.check_attr_can_go(&from)?;
        let mut retyped = None;
        if let (Some(attribute), None, false) = (&from.old, &to.old, self.is_raw) {
            let values = attribute.read_dyn()?;
            match self.attr_type(&to.object, &to.name)?.filter(|dtype| !dtype.is_text()) {
                Some(dtype) => {
                    let values = self.converted(&to, values, &dtype)?;
                    retyped = Some(self.as_stored(&to, values)?);
                }
                None => drop(self.as_stored(&to, values)?),
            }
        }
        self.out.rename_attr(&from.object, from.name, &to.name)?;
        retyped.map_or(Ok(()), |values| self.out.set_attr(to.object, to.name, values))
    }

    fn find_attr(&mut self, object: &[u8], name: &[u8]) -> Result<Target> {
        let mut target = Target { object: object.into(), name: name.into(), old: None };
        if self.convention()? == Convention::Other {
            let netcdf = h5_netcdf::Editor::new(self.out)?;
            target.object = netcdf.stored_path(object);
            if let (true, Ok(text)) = (netcdf.is_netcdf(object), str::from_utf8(name))
                && !self.out.has_attr(&target.object, name)?
            {
                target.name = normalized(text).into();
            }
        }
        if self.out.has_attr(&target.object, &target.name)? {
            target.old = Some(self.out.view(&target.object)?.attr(&target.name)?);
        }
        Ok(target)
    }

    fn converted(&self, target: &Target, values: DynArray, dtype: &DType) -> Result<DynArray> {
        let converted =
            if self.casts(values.dtype(), dtype) { values.astype(dtype) } else { values.astype_checked(dtype) };
        let place =
            || format!("{}: {}@{}", self.out.filename(), String::from_utf8_lossy(&target.object), target.text());
        converted.context(place)
    }

    fn as_stored(&mut self, target: &Target, values: DynArray) -> Result<DynArray> {
        match self.convention()? {
            Convention::Other => {
                by_convention(h5_netcdf::Editor::new(self.out)?.stored_attr(&target.object, &target.text(), values))
            }
            _ => self.check_attr_can_go(target).map(|()| values),
        }
    }

    fn check_attr_can_go(&mut self, target: &Target) -> Result<()> {
        by_convention(match self.convention()? {
            Convention::Raw => Ok(()),
            Convention::Matlab => h5_matlab::Editor::new(self.out).check_attr(&target.object, &target.name),
            Convention::Pytables => pytables::check_attr(&*self.out.view(&target.object)?, &target.text()),
            Convention::Other => h5_netcdf::Editor::new(self.out)?.check_attr_can_go(&target.object, &target.text()),
        })
    }
}

/// The type of text that replaces text.
fn type_of_new_text(values: &DynArray, old: &h5::Attribute) -> Result<Option<DType>> {
    let old_text = match old.dtype().kind() {
        Kind::VarString(_) if values.dtype().is_text() => return Ok(Some(DType::of::<String>())),
        Kind::String(old_text) if values.dtype().is_text() => old_text,
        _ => return Ok(None),
    };
    let is_ascii = values.values().all(|value| matches!(value, Value::String(text) if text.is_ascii()));
    let encoding = if is_ascii { old_text.encoding() } else { Encoding::Utf8 };
    // libhdf5's own conventions need room for a terminator, but netCDF would take that for a character.
    let old_length = old.read_dyn().map_or(0, |old| longest_text(&old));
    let has_terminator = old_text.padding() == Padding::NullTerminated && (1..old.dtype().size()).contains(&old_length);
    let size = (longest_text(values) + usize::from(has_terminator)).max(1);
    DType::new(size, Kind::String(StringType::new(encoding, old_text.padding()))).map(Some)
}

fn longest_text(values: &DynArray) -> usize {
    values.values().map(|value| if let Value::String(text) = value { text.len() } else { 0 }).max().unwrap_or(0)
}
