//! Types as libhdf5 shows them to a program: their classes, and their layouts in its memory.

use crate::model::{DType, Field, Kind, ReferenceKind, Result, ensure};

/// HDF5's classes of types, with the numbers that the file format and libhdf5 have for them.
///
/// ```
/// use array_core::DType;
/// use array_core::foreign::TypeClass;
///
/// assert_eq!(TypeClass::of(&DType::of::<String>()), TypeClass::String);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are HDF5's")]
#[non_exhaustive]
pub enum TypeClass {
    Integer = 0,
    Float = 1,
    Time = 2,
    String = 3,
    Bitfield = 4,
    Opaque = 5,
    Compound = 6,
    Reference = 7,
    Enum = 8,
    Sequence = 9,
    Array = 10,
    Complex = 11,
}

impl TypeClass {
    /// The class that has this number in libhdf5, if any.
    pub fn from_number(number: i32) -> Option<Self> {
        use TypeClass::*;
        let all = [Integer, Float, Time, String, Bitfield, Opaque, Compound, Reference, Enum, Sequence, Array, Complex];
        all.into_iter().find(|&class| class as i32 == number)
    }

    /// The class that libhdf5 reports for `dtype`.
    pub fn of(dtype: &DType) -> Self {
        match dtype.kind() {
            Kind::Int(_) => Self::Integer,
            Kind::Float(_) => Self::Float,
            Kind::Time(_) => Self::Time,
            Kind::String(_) | Kind::VarString(_) => Self::String,
            Kind::Bitfield(_) => Self::Bitfield,
            Kind::Opaque(_) | Kind::DateTime(..) | Kind::TimeDelta(..) => Self::Opaque,
            Kind::Record(_) => Self::Compound,
            Kind::Reference(_) => Self::Reference,
            Kind::Bool | Kind::Enum(..) => Self::Enum,
            Kind::Sequence(_) => Self::Sequence,
            Kind::Array(..) => Self::Array,
            Kind::Complex(_) => Self::Complex,
        }
    }
}

/// The size of libhdf5's `H5R_ref_t`.
const ANY_REFERENCE_IN_MEMORY: usize = 64;

impl DType {
    /// The same type with pointers as C has them: `char *`, `hvl_t` and libhdf5's references. The members of a record
    /// move by as much as those before them grow or shrink.
    ///
    /// # Errors
    /// If its size overflows.
    pub fn in_c_memory(&self) -> Result<Self> {
        self.with_pointer_sizes(&|kind| match kind {
            Kind::Reference(ReferenceKind::Any) => ANY_REFERENCE_IN_MEMORY,
            Kind::Reference(kind) => kind.standard_size(),
            Kind::Sequence(_) => 2 * size_of::<usize>(),
            _ => size_of::<usize>(),
        })
    }

    /// The reverse of [`in_c_memory`](Self::in_c_memory), for a file with 8-byte addresses.
    ///
    /// # Errors
    /// If its size overflows.
    pub fn in_hdf5_file(&self) -> Result<Self> {
        self.with_pointer_sizes(&|kind| match kind {
            Kind::Reference(kind) => kind.standard_size(),
            _ => Self::of::<String>().size(),
        })
    }

    fn with_pointer_sizes(&self, size_of: &dyn Fn(&Kind) -> usize) -> Result<Self> {
        match self.kind() {
            _ if !self.has_pointers() => Ok(self.clone()),
            Kind::Array(base, shape) => Self::array(base.with_pointer_sizes(size_of)?, &shape[..]),
            Kind::Sequence(base) => {
                Self::new(size_of(self.kind()), Kind::Sequence(base.with_pointer_sizes(size_of)?.into()))
            }
            Kind::Record(fields) => {
                let mut fields = fields.to_vec();
                let mut by_offset: Vec<&mut Field> = fields.iter_mut().collect();
                by_offset.sort_by_key(|field| field.offset());
                let mut growth = 0;
                for field in by_offset {
                    let dtype = field.dtype().with_pointer_sizes(size_of)?;
                    let offset = field.offset().saturating_add_signed(growth);
                    growth += dtype.size() as isize - field.dtype().size() as isize;
                    *field = Field::new(field.name(), offset, dtype);
                }
                ensure!(self.size().checked_add_signed(growth).is_some(), Limit, "a record is too large");
                Self::new(self.size().saturating_add_signed(growth), Kind::Record(fields.into()))
            }
            kind => Self::new(size_of(kind), kind.clone()),
        }
    }
}
