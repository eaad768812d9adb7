//! The type of one element, as a file stores it. One model covers NumPy and HDF5.

mod display;
mod gaps;
mod matching;
mod number;
mod relayout;
mod role;
mod tag;
mod text;
mod time;
mod trailing_axes;
pub mod typestr;

use std::sync::Arc;

pub(crate) use gaps::clear_gaps;
pub use matching::Matching;
pub(crate) use matching::{EncodeDefault, match_by_position};
pub(crate) use number::Specials;
pub use number::{ByteOrder, FloatFormat, FloatType, IntType};
pub(crate) use role::Role;
pub use text::{Encoding, Padding, StringType};
pub use time::{TimeBase, TimeUnit};
pub(crate) use trailing_axes::regrouped_shape;

use crate::model::{Dims, ReferenceKind, Result, Storable, ToShape, bail, element_count, ensure, error};

/// The type of one element: its size in bytes and what those bytes mean.
///
/// It prints as NumPy spells it where it is a plain number (`<f4`), and as readable text otherwise.
///
/// ```
/// use array_core::{ByteOrder, DType};
///
/// assert_eq!(DType::of::<f32>().with_order(ByteOrder::Big).to_string(), ">f4");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct DType {
    size: usize,
    kind: Kind,
    role: Role,
}

/// What the bytes of an element mean.
///
/// ```
/// use array_core::{DType, Kind};
///
/// let dtype = DType::of::<u16>();
/// assert!(matches!(dtype.kind(), Kind::Int(int) if !int.is_signed()));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// One byte; anything but zero is true.
    Bool,
    /// An integer.
    Int(IntType),
    /// Bits without arithmetic meaning, read as an unsigned integer.
    Bitfield(IntType),
    /// A floating-point number.
    Float(FloatType),
    /// Two floats, the real part first.
    Complex(FloatType),
    /// Text of a fixed width.
    String(StringType),
    /// Text of any length, stored apart from the element.
    VarString(StringType),
    /// Bytes that only their writer understands, with HDF5's tag (empty for NumPy's void).
    Opaque(Arc<str>),
    /// An integer whose values have names.
    Enum(IntType, Arc<[Variant]>),
    /// NumPy's `datetime64`: a count of units since 1970, with `i64::MIN` for "not a time".
    DateTime(IntType, TimeUnit),
    /// NumPy's `timedelta64`.
    TimeDelta(IntType, TimeUnit),
    /// HDF5's time class, which has no defined unit and is read as an integer.
    Time(IntType),
    /// Named members: NumPy's structured type, HDF5's compound.
    Record(Arc<[Field]>),
    /// A block of a fixed shape, in C order.
    Array(Arc<DType>, Arc<[u64]>),
    /// A list of any length, stored apart from the element.
    Sequence(Arc<DType>),
    /// A pointer to something in an HDF5 file.
    Reference(ReferenceKind),
}

/// A member of a record.
///
/// ```
/// use array_core::{DType, Field, Kind};
///
/// let members = [Field::new("id", 0, DType::of::<u8>()), Field::new("value", 4, DType::of::<f32>())];
/// let aligned = DType::new(8, Kind::Record(members.into()))?;
/// assert_eq!((aligned.fields()[1].name(), aligned.fields()[1].offset()), ("value", 4));
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    name: String,
    title: Option<String>,
    offset: usize,
    dtype: DType,
    matching: Matching,
}

impl Field {
    /// A member that starts `offset` bytes into its record.
    pub fn new(name: impl Into<String>, offset: usize, dtype: DType) -> Self {
        Self { name: name.into(), title: None, offset, dtype, matching: Matching::Name }
    }

    /// Adds NumPy's second name for the member.
    #[must_use]
    pub fn with_title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// The member's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// NumPy's second name for the member.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// Where the member starts in its record, in bytes.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The member's type.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    pub(crate) fn span(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.dtype.size
    }
}

/// A named value of an enum.
///
/// ```
/// use array_core::{ByteOrder, DType, DynArray, IntType, Kind, ReadArray, Variant};
///
/// let variants = [Variant::new("idle", 0), Variant::new("running", 7)];
/// let state = DType::new(1, Kind::Enum(IntType::new(false, 8, ByteOrder::NATIVE), variants.into()))?;
/// assert_eq!(DynArray::from_bytes([1], state, vec![7])?.read_scalar::<String>()?, "running");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    name: String,
    value: i128,
}

impl Variant {
    /// Names a value.
    pub fn new(name: impl Into<String>, value: i128) -> Self {
        Self { name: name.into(), value }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The stored integer.
    pub fn value(&self) -> i128 {
        self.value
    }
}

impl DType {
    /// The type with which a Rust value is written.
    ///
    /// ```
    /// use array_core::DType;
    ///
    /// assert_eq!(DType::of::<(u8, [bool; 2])>().to_string(), "{f0: |u1, f1: bool[2]}");
    /// ```
    pub fn of<T: Storable>() -> Self {
        T::dtype()
    }

    /// Text of `size` bytes, padded with NULs: NumPy's `S` (ASCII) and `U` (UTF-32, four bytes a character).
    ///
    /// ```
    /// use array_core::{DType, Encoding};
    ///
    /// assert_eq!(DType::fixed_string(8, Encoding::Ascii)?.to_string(), "|S8");
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `size` holds no whole number of UTF-32 characters.
    pub fn fixed_string(size: usize, encoding: Encoding) -> Result<Self> {
        Self::new(size, Kind::String(StringType::new(encoding, Padding::NullPadded)))
    }

    /// A record whose members follow each other without gaps.
    ///
    /// ```
    /// use array_core::DType;
    ///
    /// let point = DType::record([("id", DType::of::<u8>()), ("x", DType::of::<f64>())])?;
    /// assert_eq!(point.size(), 9);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If two members share a name.
    pub fn record<N: Into<String>>(members: impl IntoIterator<Item = (N, DType)>) -> Result<Self> {
        Self::packed(members.into_iter().map(|(name, dtype)| Field::new(name, 0, dtype)))
    }

    /// A block of `shape` elements of `base`.
    ///
    /// ```
    /// use array_core::DType;
    ///
    /// assert_eq!(DType::array(DType::of::<f32>(), [2, 3])?, DType::of::<[[f32; 3]; 2]>());
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If its size overflows.
    pub fn array(base: DType, shape: impl ToShape) -> Result<Self> {
        let shape: Dims = shape.to_shape()?;
        Ok(Self::unchecked(block_size(&base, &shape)?, Kind::Array(Arc::new(base), shape[..].into())))
    }

    /// A list of any length.
    ///
    /// ```
    /// use array_core::DType;
    ///
    /// assert_eq!(DType::sequence(DType::of::<i32>()), DType::of::<Vec<i32>>());
    /// ```
    pub fn sequence(base: DType) -> Self {
        Self::unchecked(VARIABLE_SLOT, Kind::Sequence(Arc::new(base)))
    }

    /// An HDF5 reference.
    pub fn reference(kind: ReferenceKind) -> Self {
        Self::unchecked(kind.standard_size(), Kind::Reference(kind))
    }

    /// Any type, from its size in bytes and its meaning.
    ///
    /// # Errors
    /// If the two disagree: a member outside its record, more bits than bytes, and the like.
    pub fn new(size: usize, kind: Kind) -> Result<Self> {
        match &kind {
            Kind::Bool => {
                ensure!(size == 1, InvalidInput, "a bool takes 1 byte, not {size}");
            }
            Kind::Int(int) | Kind::Bitfield(int) | Kind::Enum(int, _) | Kind::Time(int) => int.check(size)?,
            Kind::DateTime(int, _) | Kind::TimeDelta(int, _) => {
                ensure!(size == 8 && int.is_signed(), InvalidInput, "a date or duration is a signed 8-byte integer");
                int.check(size)?;
            }
            Kind::Float(float) => float.check(size)?,
            Kind::Complex(part) => {
                ensure!(size.is_multiple_of(2), InvalidInput, "a complex number cannot take {size} bytes");
                part.check(size / 2)?;
            }
            Kind::String(text) => {
                let unit = text.encoding().unit_size();
                ensure!(size.is_multiple_of(unit), InvalidInput, "UTF-32 text cannot take {size} bytes");
            }
            Kind::VarString(text) if text.encoding().unit_size() > 1 => {
                bail!(InvalidInput, "variable-length text is ASCII or UTF-8")
            }
            Kind::VarString(_) | Kind::Sequence(_) | Kind::Reference(_) => {
                ensure!(size >= 2, InvalidInput, "a pointer cannot take {size} bytes");
            }
            Kind::Opaque(_) => {}
            Kind::Record(fields) => check_fields(size, fields)?,
            Kind::Array(base, shape) => {
                ensure!(block_size(base, shape)? == size, InvalidInput, "{shape:?} of {base} is not {size} bytes");
            }
        }
        Ok(Self::unchecked(size, kind))
    }

    /// The bytes that one element takes. Variable-length data counts with the size of its pointer.
    pub fn size(&self) -> usize {
        self.size
    }

    /// What the bytes mean.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// A record's members; empty for any other type.
    pub fn fields(&self) -> &[Field] {
        match &self.kind {
            Kind::Record(fields) => fields,
            _ => &[],
        }
    }

    /// Whether this is a string of fixed or of variable length.
    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::String(_) | Kind::VarString(_))
    }

    /// Whether this is a full-precision integer of 1, 2, 4 or 8 bytes, or an IEEE float of 2, 4 or 8 bytes.
    pub fn is_plain_number(&self) -> bool {
        match self.kind {
            Kind::Int(int) => matches!(self.size, 1 | 2 | 4 | 8) && int.fills(self.size),
            Kind::Float(float) => {
                float.order() != ByteOrder::Vax && FloatFormat::ieee(self.size) == Some(float.format())
            }
            _ => false,
        }
    }

    /// Whether elements point to data outside themselves: variable-length values or references, at any depth.
    pub fn has_pointers(&self) -> bool {
        match &self.kind {
            Kind::VarString(_) | Kind::Sequence(_) | Kind::Reference(_) => true,
            Kind::Record(fields) => fields.iter().any(|field| field.dtype.has_pointers()),
            Kind::Array(base, _) => base.has_pointers(),
            _ => false,
        }
    }

    /// Whether this type passes the test, or any within it: a member, or the item of an array or a sequence.
    pub fn contains(&self, is_sought: impl Fn(&Self) -> bool + Copy) -> bool {
        is_sought(self)
            || match &self.kind {
                Kind::Array(base, _) | Kind::Sequence(base) => base.contains(is_sought),
                _ => self.fields().iter().any(|field| field.dtype.contains(is_sought)),
            }
    }

    /// Makes a type without the checks of [`Self::new`], where it is evident that they would pass.
    pub(crate) const fn unchecked(size: usize, kind: Kind) -> Self {
        Self { size, kind, role: Role::PLAIN }
    }

    pub(crate) fn packed(fields: impl IntoIterator<Item = Field>) -> Result<Self> {
        let mut size = 0usize;
        let place = |field: Field| {
            let offset = size;
            size = size.checked_add(field.dtype.size).ok_or_else(|| error!(InvalidInput, "a record is too large"))?;
            Ok(Field { offset, ..field })
        };
        let fields = fields.into_iter().map(place).collect::<Result<_>>()?;
        Self::new(size, Kind::Record(fields))
    }

    pub(crate) fn field(&self, name: &str) -> Result<&Field> {
        let found = self.fields().iter().find(|field| field.name == name);
        found.ok_or_else(|| error!(NotFound, "{self} has no member {name:?}"))
    }
}

/// The size that HDF5 gives a variable-length element, so that types made in memory need no new layout to be written.
pub(crate) const VARIABLE_SLOT: usize = 16;

fn block_size(base: &DType, shape: &[u64]) -> Result<usize> {
    let size = element_count(shape).ok().and_then(|count| count.checked_mul(base.size as u64));
    size.and_then(|size| size.try_into().ok()).ok_or_else(|| error!(InvalidInput, "{shape:?} of {base} is too large"))
}

fn check_fields(size: usize, fields: &[Field]) -> Result<()> {
    for Field { name, offset, dtype, .. } in fields {
        let fits = offset.checked_add(dtype.size).is_some_and(|end| end <= size);
        ensure!(fits, InvalidInput, "member {name:?} lies outside its record of {size} bytes");
    }
    let mut sorted: Vec<&Field> = fields.iter().collect();
    sorted.sort_unstable_by_key(|field| &field.name);
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0].name == pair[1].name) {
        bail!(InvalidInput, "two members are named {:?}", pair[0].name);
    }
    sorted.retain(|field| field.dtype.size > 0);
    sorted.sort_unstable_by_key(|field| field.offset);
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0].span().end > pair[1].offset) {
        bail!(InvalidInput, "members {:?} and {:?} overlap", pair[0].name, pair[1].name);
    }
    Ok(())
}
