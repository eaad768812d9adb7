//! MATLAB's values in memory.

use array_core::{Array, DynArray, Result, ToArray};

use crate::Sparse;

/// A MATLAB value in memory.
///
/// Shapes and indices are in MATLAB's order, and count from 0: `a(2, 3)` is `a[[1, 2]]`. HDF5 tools show the axes in
/// reverse. As in all of arrayio, elements lie in C order. A value that was read has at least two axes, and a scalar or
/// a vector is written as a row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// Numbers, real or complex, or `logical` as `bool`. Complex integers are records of `real` and `imag`.
    ///
    /// What is read can also be the [`array`](crate::Variable::array) of a `string`, a `categorical`, a `datetime`, a
    /// `duration` or a `table`. Those cannot be written.
    Array(DynArray),
    /// UTF-16 code units. [`text`](Self::text) and [`to_text`](Self::to_text) convert a row of them.
    Char(Array<u16>),
    /// A sparse matrix.
    Sparse(Sparse),
    /// A cell array.
    Cell(Array<Value>),
    /// A struct, or an array of them.
    Struct(Struct),
    /// What only MATLAB can interpret, such as a `containers.Map` or a function handle. It cannot be written.
    Object {
        /// The name of its class.
        class: String,
    },
}

impl Value {
    /// Numbers or `bool`s.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn array(data: impl ToArray) -> Result<Self> {
        DynArray::new(data).map(Self::Array)
    }

    /// A row of characters.
    pub fn text(text: &str) -> Self {
        Self::Char(text.encode_utf16().collect::<Vec<_>>().into())
    }

    /// The text of one row of characters. `None` for any other value, and for code units that are no Unicode.
    pub fn to_text(&self) -> Option<String> {
        match self {
            Self::Char(units) if units.is_empty() || matches!(units.shape(), [] | [_] | [1, _]) => {
                String::from_utf16(units).ok()
            }
            _ => None,
        }
    }
}

/// An array of structs. A single struct is such an array of shape `[1, 1]`.
#[derive(Clone, Debug)]
pub struct Struct {
    /// The names of the fields, in their order.
    pub fields: Vec<String>,
    /// Each has one value for each field.
    pub elements: Array<Vec<Value>>,
}

impl Struct {
    /// One struct.
    pub fn new(fields: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Self {
        let (fields, values): (_, Vec<_>) = fields.into_iter().map(|(name, value)| (name.into(), value)).unzip();
        Self { fields, elements: vec![values].into() }
    }

    /// A field of the first element.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.elements.first()?.get(self.fields.iter().position(|name| name == field)?)
    }
}

/// Texts as rows of characters, which run along a new second axis. Spaces make them equally long, as in MATLAB's `char`.
pub(crate) fn padded_rows(texts: &Array<String>) -> Result<Array<u16>> {
    let rows: Vec<Vec<u16>> = texts.iter().map(|text| text.encode_utf16().collect()).collect();
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let (first, further) = texts.shape().split_at(1);
    let pages = further.iter().product::<u64>().max(1) as usize;
    let units = rows.chunks(pages).flat_map(|pages| {
        (0..width).flat_map(move |at| pages.iter().map(move |row| row.get(at).copied().unwrap_or(b' '.into())))
    });
    Array::from_shape_vec([first, &[width as u64], further].concat(), units.collect())
}
