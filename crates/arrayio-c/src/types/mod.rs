//! Datatypes as a program sees them: laid out for its memory, and spelled out as HDF5 stores them.

mod comparing;
pub mod members;
mod native;
pub mod numbers;
pub mod predefined;

use std::sync::{Arc, OnceLock};

use arrayio::h5::StoredType;
use arrayio::{DType, Kind, Result};
pub use comparing::{are_equal, contains};
pub use native::native;

#[derive(Clone)]
pub struct Type {
    pub dtype: DType,
    pub is_locked: bool,
    /// The precision of a float, while its fields have yet to be set to match.
    pub stated_precision: Option<u32>,
    stored: OnceLock<StoredType>,
}

impl Type {
    pub fn new(dtype: DType) -> Self {
        Self { dtype, is_locked: false, stated_precision: None, stored: OnceLock::new() }
    }

    pub fn locked(dtype: DType) -> Self {
        Self { is_locked: true, ..Self::new(dtype) }
    }

    /// How a file stores it.
    pub fn stored(&self) -> Result<&StoredType> {
        if let Some(stored) = self.stored.get() {
            return Ok(stored);
        }
        let stored = StoredType::from_literal(&self.dtype.in_hdf5_file()?)?;
        Ok(self.stored.get_or_init(|| stored))
    }
}

/// The type of a dataset's or an attribute's elements.
#[derive(Clone)]
pub struct ElementType {
    pub stored: StoredType,
    /// What conversions take the stored bytes for.
    pub in_file: DType,
    pub in_memory: Arc<Type>,
}

impl ElementType {
    pub fn new(stored: &StoredType) -> Result<Self> {
        let in_file = stored.literal()?;
        let in_memory = Arc::new(Type::new(in_file.in_c_memory()?));
        Ok(Self { stored: stored.clone(), in_file, in_memory })
    }

    /// What the reader and the writer take the same bytes for.
    pub fn in_engine(&self) -> Result<&DType> {
        self.stored.dtype()
    }
}

/// The type that an enum, an array, a sequence or a complex number is made of.
pub fn base_of(dtype: &DType) -> Option<DType> {
    match dtype.kind() {
        Kind::Enum(..) => Some(dtype.enum_base()),
        Kind::Array(base, _) | Kind::Sequence(base) => Some(DType::clone(base)),
        Kind::Complex(part) => DType::new(dtype.size() / 2, Kind::Float(*part)).ok(),
        _ => None,
    }
}

/// The type within all of [`base_of`]. libhdf5 asks that one for byte order, precision and the like.
pub fn innermost(dtype: &DType) -> DType {
    base_of(dtype).map_or_else(|| dtype.clone(), |base| innermost(&base))
}

/// Changes the [`innermost`] type.
pub fn map_innermost(dtype: &DType, change: &dyn Fn(&DType) -> Result<DType>) -> Result<DType> {
    let Some(base) = base_of(dtype) else { return change(dtype) };
    let base = map_innermost(&base, change)?;
    match (dtype.kind(), base.kind()) {
        (Kind::Array(_, shape), _) => DType::array(base, &shape[..]),
        (Kind::Enum(_, variants), Kind::Int(int)) => DType::new(base.size(), Kind::Enum(*int, variants.clone())),
        (Kind::Complex(_), Kind::Float(part)) => DType::new(2 * base.size(), Kind::Complex(*part)),
        _ => DType::new(dtype.size(), Kind::Sequence(base.into())),
    }
}
