//! The calls that describe an object: attributes, dimension scales, comments and times.

use array_core::internal::{Context, ensure};
use array_core::{Result, ToArray};
use h5_format::object_header::HeaderFormat;
use h5_read::Times;

use super::{Location, ToDatatype, Writer};
use crate::engine::{Engine, SlotId, TypeChoice, late_marks, scales};

impl Writer {
    /// Sets an attribute of any size, in place of any with the same name.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.set_attr("/", "title", "Run 7")?;
    /// out.set_attr("/", "valid_range", [-5.0, 40.0])?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such object, the name is empty or holds a NUL, or HDF5 has no type for the value. Also for a
    /// missing value or a valid range that comes too late, because a lossy filter has rounded elements near it.
    pub fn set_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>, value: impl ToArray) -> Result<()> {
        self.put_attribute(&object, name.as_ref(), &value, None)
    }

    /// Like [`set_attr`](Self::set_attr), with a stated type in the file.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.set_attr_as("/", "version", 3, h5_write::DType::of::<u8>())?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`set_attr`](Self::set_attr), and if the conversion would change a value.
    pub fn set_attr_as(
        &mut self,
        object: impl Location,
        name: impl AsRef<[u8]>,
        value: impl ToArray,
        dtype: impl ToDatatype,
    ) -> Result<()> {
        self.put_attribute(&object, name.as_ref(), &value, Some(dtype.type_choice()))
    }

    /// Removes an attribute.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.set_attr("/", "draft", true)?;
    /// out.remove_attr("/", "draft")?;
    /// assert!(!out.has_attr("/", "draft")?);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such object or attribute.
    pub fn remove_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>) -> Result<()> {
        self.change_attribute(&object, name.as_ref(), |engine, id| engine.attributes().remove(id, name.as_ref()))
    }

    /// Gives an attribute another name. It keeps its place in the creation order.
    ///
    /// # Errors
    /// If there is no such object or attribute, or the new name is invalid or taken.
    pub fn rename_attr(&mut self, object: impl Location, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Result<()> {
        let old = old.as_ref();
        let new = new.as_ref();
        self.change_attribute(&object, old, |engine, id| {
            engine.prepare_attribute(new)?;
            late_marks::check_renaming(engine, id, old, new)?;
            engine.attributes().rename(id, old, new)?;
            engine.notice_attribute(id, new)
        })
    }

    /// Whether an object has an attribute of this name.
    ///
    /// # Errors
    /// If there is no such object, or its attributes are damaged.
    pub fn has_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>) -> Result<bool> {
        self.attempt(object.place(), |engine| {
            engine.prepare_attribute(name.as_ref())?;
            let found = engine.paths().find(object.place())?;
            Ok(engine.objects().find_attribute(found, name.as_ref(), engine.disk())?.is_some())
        })
    }

    /// How many attributes an object has.
    ///
    /// # Errors
    /// If there is no such object, or it is damaged.
    pub fn attr_count(&mut self, object: impl Location) -> Result<usize> {
        self.attempt(object.place(), |engine| engine.count_attributes(object.place()))
    }

    /// Makes a dataset a dimension scale: the coordinates along an axis of other datasets.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("depth").write([0.0, 10.0, 50.0])?;
    /// out.dataset("salinity").write([35.1, 35.2, 35.4])?;
    /// out.make_scale("depth", "depth")?;
    /// out.attach_scale("salinity", 0, "depth")?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such dataset, or it has scales of its own.
    pub fn make_scale(&mut self, dataset: impl Location, name: &str) -> Result<()> {
        self.attempt(dataset.place(), |engine| {
            let dataset = engine.hold(dataset.place())?;
            scales::make(engine, &dataset, name)
        })
    }

    /// Attaches `scale` to an axis of a dataset, and makes it a scale if it is none yet.
    ///
    /// # Errors
    /// If either is no dataset, there is no such axis, or a scale would have scales of its own.
    pub fn attach_scale(&mut self, dataset: impl Location, axis: usize, scale: impl Location) -> Result<()> {
        self.attempt(dataset.place(), |engine| {
            let dataset = engine.hold(dataset.place())?;
            let scale = engine.hold(scale.place())?;
            scales::attach(engine, &dataset, axis, &scale)
        })
    }

    /// Undoes [`attach_scale`](Self::attach_scale). The scale stays one.
    ///
    /// # Errors
    /// If either is no dataset, there is no such axis, or the scale is not attached to it.
    pub fn detach_scale(&mut self, dataset: impl Location, axis: usize, scale: impl Location) -> Result<()> {
        self.attempt(dataset.place(), |engine| {
            let dataset = engine.hold(dataset.place())?;
            let scale = engine.hold(scale.place())?;
            scales::detach(engine, &dataset, axis, &scale)
        })
    }

    /// Labels an axis of a dataset.
    ///
    /// # Errors
    /// If there is no such dataset or axis, or the label holds a NUL.
    pub fn set_label(&mut self, dataset: impl Location, axis: usize, label: &str) -> Result<()> {
        self.attempt(dataset.place(), |engine| {
            let dataset = engine.hold(dataset.place())?;
            scales::set_label(engine, &dataset, axis, label)
        })
    }

    /// Gives an object the comment that `H5Oset_comment` would, in place of any that it has.
    ///
    /// # Errors
    /// If there is no such object, or the text holds a NUL or has 64 KiB or more.
    pub fn set_comment(&mut self, object: impl Location, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref();
        self.attempt(object.place(), |engine| {
            let is_valid = !text.contains(&0) && text.len() < HeaderFormat::MAX_MESSAGE_SIZE;
            ensure!(is_valid, InvalidInput, "a comment cannot hold a NUL, or have 64 KiB or more");
            let id = engine.open(object.place())?;
            engine.change(id)?.comment = Some(text.into());
            Ok(())
        })
    }

    /// Gives an object the times of another. Returns whether it has room for them, which it has if it
    /// [tracks times](crate::WriteOptions::track_times).
    ///
    /// # Errors
    /// If there is no such object.
    pub fn set_times(&mut self, object: impl Location, times: Times) -> Result<bool> {
        self.attempt(object.place(), |engine| {
            let id = engine.open(object.place())?;
            Ok(engine.change(id)?.header.set_times(times.as_stored()))
        })
    }

    fn put_attribute(
        &mut self,
        at: &dyn Location,
        name: &[u8],
        value: &dyn ToArray,
        dtype: Option<TypeChoice>,
    ) -> Result<()> {
        self.change_attribute(at, name, |engine, id| {
            let value = value.to_raw()?;
            late_marks::check_value(engine, id, name, &value)?;
            engine.attributes().set(id, name, value, dtype)
        })
    }

    fn change_attribute(
        &mut self,
        at: &dyn Location,
        name: &[u8],
        change: impl FnOnce(&mut Engine, SlotId) -> Result<()>,
    ) -> Result<()> {
        self.attempt(at.place(), |engine| {
            let id = engine.open(at.place())?;
            let changed = engine.prepare_attribute(name).and_then(|()| change(engine, id));
            let changed = changed.and_then(|()| engine.notice_attribute(id, name));
            changed.context(|| format!("attribute \"{}\"", String::from_utf8_lossy(name)))
        })
    }
}
