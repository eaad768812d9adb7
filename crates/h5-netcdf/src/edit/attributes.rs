//! The attributes that netCDF can hold, and the types that CF gives to some (CF Conventions, appendix A).

use array_core::internal::{bail, ensure};
use array_core::{ByteOrder, DType, DynArray, IntType, Kind, ReadArray, Result, Value, sel};
use h5_conventions::cf::{self, ADD_OFFSET, FILL_VALUE, SCALE_FACTOR, VALID_RANGE};
use h5_conventions::netcdf::{self, CLASSIC_MODEL, default_fill};
use h5_read::{Dataset, Object};

use super::Editor;
use crate::cf::mask::Mask;
use crate::cf::numbers::{Number, Numbers};
use crate::write::attributes::{as_list, text};
use crate::{names, types};

impl Editor<'_> {
    /// The type in which the values of an attribute are given, if CF says. That of any text is `String`'s.
    ///
    /// # Errors
    /// If there is no such object, or its attributes are damaged.
    pub fn attr_type(&self, path: &[u8], name: &str) -> Result<Option<DType>> {
        if cf::TEXTS.contains(&name) && self.is_netcdf(path) {
            return Ok(Some(DType::of::<String>()));
        }
        let Object::Dataset(dataset) = self.file.get(self.stored_path(path))? else { return Ok(None) };
        if !matches!(dataset.dtype().kind(), Kind::Int(_) | Kind::Float(_) | Kind::Enum(..)) {
            return Ok(None);
        }
        if has_variables_type(name) {
            return meant_type(&dataset).map(Some);
        }
        if ![SCALE_FACTOR, ADD_OFFSET].contains(&name) {
            return Ok(None);
        }
        // The two factors have one type, which is that of the unpacked values.
        let stated = [name, SCALE_FACTOR, ADD_OFFSET].into_iter().filter_map(|name| dataset.attr(name).ok());
        let mut candidates = stated.map(|attribute| attribute.dtype().clone()).chain([dataset.dtype().clone()]);
        Ok(Some(candidates.find(|dtype| matches!(dtype.kind(), Kind::Float(_))).unwrap_or(DType::of::<f64>())))
    }

    /// The values as they are to be stored in the attribute `name`, which is in NFC if the object is netCDF's.
    ///
    /// # Errors
    /// If netCDF cannot hold the attribute, or would then misread the variable.
    pub fn stored_attr(&self, path: &[u8], name: &str, values: DynArray) -> Result<DynArray> {
        let store = || {
            let object = self.file.get(self.stored_path(path))?;
            let values = match &object {
                Object::Dataset(dataset) => self.by_cf(path, dataset, name, values)?,
                _ => values,
            };
            if !self.is_netcdf(path) {
                return Ok(values);
            }
            check_is_users(name)?;
            names::check(name)?;
            let has_attributes = match &object {
                Object::Dataset(dataset) => !netcdf::is_bare_scale(dataset),
                other => matches!(other, Object::Group(_)),
            };
            ensure!(has_attributes, Unsupported, "netCDF's dimensions and types have no attributes");
            self.as_netcdf_stores(values, object.attr(name).ok().as_ref().map(ReadArray::dtype))
        };
        self.checked(path, store())
    }

    /// # Errors
    /// If netCDF needs the attribute, so that it may be neither removed nor renamed.
    pub fn check_attr_can_go(&self, path: &[u8], name: &str) -> Result<()> {
        if !self.is_netcdf(path) {
            return Ok(());
        }
        let check = || {
            check_is_users(name)?;
            let is_fill = name == FILL_VALUE && self.variable_at(path)?.is_some();
            ensure!(!is_fill, Unsupported, "without {FILL_VALUE}, what was never written would read as numbers");
            Ok(())
        };
        self.checked(path, check())
    }

    fn by_cf(&self, path: &[u8], dataset: &Dataset, name: &str, values: DynArray) -> Result<DynArray> {
        let is_about_numbers = default_fill(dataset.dtype())?.is_some();
        let is_netcdfs_fill = name == FILL_VALUE && self.is_netcdf(path);
        if !(is_netcdfs_fill || is_about_numbers && cf::PACKING.contains(&name) && name != cf::UNSIGNED) {
            return Ok(values);
        }
        let count = if name == VALID_RANGE { 2 } else { 1 };
        let is_counted = name == cf::MISSING_VALUE || values.values().len() == count;
        ensure!(is_counted, InvalidInput, "{name} has {}", if count == 1 { "one value" } else { "two values" });
        let is_numbers = matches!(values.dtype().kind(), Kind::Int(_) | Kind::Float(_) | Kind::Enum(..));
        ensure!(is_numbers || !is_about_numbers, InvalidInput, "{name} is a number");
        if !has_variables_type(name) {
            return Ok(values);
        }
        let meant = meant_type(dataset)?;
        let is_of_type = values.dtype().with_order(ByteOrder::NATIVE) == meant.with_order(ByteOrder::NATIVE);
        ensure!(is_of_type || !is_about_numbers, InvalidInput, "{name} has its variable's type, which is {meant}");
        let mut values = values.astype_checked(&meant)?;
        if cf::VALID_BOUNDS.contains(&name) {
            self.check_is_in_stored_units(path, name, &values)?;
        }
        if meant != *dataset.dtype() {
            values = DynArray::from_bytes(values.shape().to_vec(), dataset.dtype().clone(), values.into_bytes()?)?;
        }
        if name == FILL_VALUE && (self.is_netcdf(path) || dataset.has_attr(FILL_VALUE)?) {
            // The elements that are missing hold the old value, and so will those that the variable gains.
            let old = if dataset.has_attr(FILL_VALUE)? {
                dataset.attr(FILL_VALUE)?.read_dyn()?.astype(dataset.dtype()).ok()
            } else {
                netcdf::padding_of(dataset).ok()
            };
            ensure!(
                old.is_none_or(|old| is_same_value(&old, &values)),
                Unsupported,
                "{FILL_VALUE} is fixed once a variable exists; missing_value can mark further values"
            );
        }
        Ok(values)
    }

    /// The bounds of a packed variable count stored numbers. Ones that leave no value valid were meant as unpacked ones.
    fn check_is_in_stored_units(&self, path: &[u8], name: &str, bounds: &DynArray) -> Result<()> {
        let Some(variable) = self.variable_at(path)? else { return Ok(()) };
        let Ok(Some(mut numbers)) = Numbers::of(&variable) else { return Ok(()) };
        if !numbers.is_scaled() {
            return Ok(());
        }
        numbers.scale = None;
        numbers.offset = None;
        numbers.unusable.clear();
        let mask = Mask::of_attribute(name, bounds.values().filter_map(Number::of).collect());
        let stored = variable.padded()?;
        let keeps_any = numbers.any(&stored, &sel![], |number| number.is_some_and(|number| !mask.covers(number)))?;
        ensure!(
            keeps_any || !numbers.any(&stored, &sel![], |number| number.is_some())?,
            Unsupported,
            "{name} would mask all values; it counts stored numbers, to which scale_factor and add_offset are not applied"
        );
        Ok(())
    }

    fn as_netcdf_stores(&self, values: DynArray, old: Option<&DType>) -> Result<DynArray> {
        ensure!(values.shape().len() <= 1, InvalidInput, "an attribute of netCDF has one axis");
        let is_string = old.is_some_and(|old| matches!(old.kind(), Kind::VarString(_)));
        if let (Some(Value::String(only)), 1) = (values.values().next(), values.values().len())
            && !is_string
        {
            return text(&only);
        }
        let mut values = if values.dtype().is_text() { values.astype_checked(&DType::of::<String>())? } else { values };
        // A type that is in the file already has its name there, if it needs one.
        if old != Some(values.dtype()) {
            if types::is_user_defined(values.dtype()) && !self.has_named_type(values.dtype()) {
                bail!(Unsupported, "netCDF has no type for {}, and the file defines none", values.dtype());
            }
            types::stored(values.dtype())?;
        }
        if self.file.has_attr(CLASSIC_MODEL)? && !types::is_in_classic_model(values.dtype()) {
            let is_integer = matches!(values.dtype().kind(), Kind::Int(_));
            ensure!(is_integer, Unsupported, "netCDF's classic model has no {}", values.dtype());
            values = values.astype_checked(&DType::of::<i32>())?;
        }
        as_list(values)
    }

    fn has_named_type(&self, dtype: &DType) -> bool {
        self.lookup.model().model().types.iter().any(|named| named.dtype().is_ok_and(|named| named == dtype))
    }
}

fn has_variables_type(name: &str) -> bool {
    cf::MARKS.contains(&name) || cf::VALID_BOUNDS.contains(&name) || cf::FLAGS.contains(&name)
}

/// The dataset's type, or with `_Unsigned` the unsigned one of its size.
fn meant_type(dataset: &Dataset) -> Result<DType> {
    match *dataset.dtype().kind() {
        Kind::Int(int) if crate::cf::is_unsigned(dataset)? => {
            DType::new(dataset.dtype().size(), Kind::Int(IntType::new(false, int.precision(), int.order())))
        }
        _ => Ok(dataset.dtype().clone()),
    }
}

fn is_same_value(a: &DynArray, b: &DynArray) -> bool {
    match (a.values().next(), b.values().next()) {
        (Some(Value::Float(a)), Some(Value::Float(b))) => a == b || (a.is_nan() && b.is_nan()),
        (Some(Value::String(a)), Some(Value::String(b))) => a == b,
        _ => a.as_bytes().is_some() && a.as_bytes() == b.as_bytes(),
    }
}

fn check_is_users(name: &str) -> Result<()> {
    ensure!(!netcdf::is_hidden(name), Unsupported, "the attribute {name} is netCDF's bookkeeping");
    Ok(())
}
