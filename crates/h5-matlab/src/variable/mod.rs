//! A stored value that has not been read yet.

mod tree;

use std::sync::OnceLock;

use array_core::internal::{Context, bail, element_count, ensure, error};
use array_core::{DType, Decoded, DynArray, Kind, ReadArray, Reference, Result, sel};
use h5_conventions::matlab::{self, CLASS, EMPTY, FIELDS, OBJECT_DECODE, SPARSE};
use h5_read::{Attribute, Dataset, Group, Object};

use crate::{Sparse, classes};

/// The most axes that HDF5 allows, and so that an array with elements can have.
const MAX_RANK: u64 = 32;

/// A stored value: a variable, or a part of one.
#[derive(Clone, Debug)]
pub struct Variable {
    object: Object,
    class: String,
    shape: Vec<u64>,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    Numbers(Dataset, DType),
    Char(Dataset),
    Cell(Dataset),
    /// An array without elements, of any class.
    Empty,
    Sparse(Group),
    /// Its members are the fields.
    Struct(Group),
    /// Each member holds references to that field of all elements.
    Structs(Group),
    Object,
}

impl Variable {
    /// The value that an object of an HDF5 file stores. `None` if it has no `MATLAB_class`.
    ///
    /// # Errors
    /// If its attributes are malformed.
    pub fn of(object: &Object) -> Result<Option<Self>> {
        object.has_attr(CLASS)?.then(|| Self::of_any(object.clone())).transpose()
    }

    pub(crate) fn of_any(object: Object) -> Result<Self> {
        let class = object.attr(CLASS)?.read_scalar::<String>()?;
        let (form, mut shape) = classify(&object, &class).context(|| place_of(&object))?;
        shape.resize(shape.len().max(2), 1);
        let class = if class == classes::CANONICAL_EMPTY { "double".into() } else { class };
        Ok(Self { object, class, shape, form })
    }

    /// Its class, as MATLAB's `class` gives it: `double`, `char`, `cell`, `table` and so on.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// Its shape, as MATLAB's `size` gives it. For an object it is `[1, 1]`.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Its attributes, without those of MATLAB's bookkeeping. Only other programs add any.
    ///
    /// # Errors
    /// If they cannot be listed.
    pub fn attrs(&self) -> Result<Vec<Attribute>> {
        Ok(self.object.attrs()?.into_iter().filter(|attribute| !matlab::is_hidden(attribute.name())).collect())
    }

    /// Whether [`array`](Self::array) can give it. To tell, this looks at the elements of a cell array.
    ///
    /// # Errors
    /// If one of those is malformed.
    pub fn is_array(&self) -> Result<bool> {
        Ok(match &self.form {
            Form::Numbers(..) | Form::Char(_) | Form::Sparse(_) => true,
            Form::Empty => self.class == "char" || classes::dtype_of(&self.class).is_some(),
            Form::Cell(cells) => {
                for reference in cells.read::<Reference>()? {
                    let cell = self.part(&reference)?;
                    if cell.class != "char" || !(matches!(cell.shape[..], [1, _]) || cell.shape.contains(&0)) {
                        return Ok(false);
                    }
                }
                true
            }
            _ => false,
        })
    }

    /// The value as an array that can be read in parts. A sparse matrix has its zeros. Characters are strings, which the last
    /// axis spells, and so is a cell array of nothing but rows of them.
    ///
    /// # Errors
    /// For other cell arrays, structs and objects.
    pub fn array(&self) -> Result<Decoded> {
        let place = place_of(&self.object);
        ensure!(self.is_array()?, TypeMismatch, "{place}: this {} is no array of numbers or text", self.class);
        let text = DType::of::<String>();
        match &self.form {
            Form::Cell(cells) => {
                let owner = self.clone();
                Ok(self.in_matlab_order(cells)?.map(text, move |cells| {
                    let text_of =
                        |cell: &Reference| owner.part(cell)?.array()?.read::<String>().map(|rows| rows.concat());
                    DynArray::new(cells.read::<Reference>()?.iter().map(text_of).collect::<Result<Vec<_>>>()?)
                }))
            }
            Form::Sparse(group) => {
                let owner = self.clone();
                let group = group.clone();
                let matrix = OnceLock::new();
                let dtype = self.sparse_values(&group)?.dtype().clone();
                Ok(Decoded::computed(&self.shape, dtype, *self.object.file().limits(), place, move |plan| {
                    matrix.get_or_init(|| owner.read_sparse(&group)).as_ref().map_err(Clone::clone)?.read_dense(plan)
                }))
            }
            _ if self.class == "char" => Ok(self.elements()?.with_rows_joined(text, join_characters)),
            _ => self.elements(),
        }
    }

    /// The elements of an array of numbers or characters, in MATLAB's order.
    fn elements(&self) -> Result<Decoded> {
        match &self.form {
            Form::Numbers(dataset, dtype) => {
                classes::decode(self.in_matlab_order(dataset)?, dtype.clone()).context(|| place_of(&self.object))
            }
            Form::Char(dataset) => classes::decode(self.in_matlab_order(dataset)?, DType::of::<u16>()),
            _ => {
                let dtype = classes::dtype_of(&self.class).unwrap_or_else(DType::of::<u16>);
                Ok(Decoded::of(DynArray::from_bytes(&self.shape, dtype, Vec::new())?))
            }
        }
    }

    fn in_matlab_order(&self, dataset: &Dataset) -> Result<Decoded> {
        // MATLAB always stores two axes or more, but other programs do not.
        if dataset.shape().len() < 2 {
            return Ok(Decoded::of(dataset.read_dyn()?.reshape(&self.shape)?));
        }
        Ok(Decoded::of(dataset.clone()).transposed())
    }

    fn part(&self, reference: &Reference) -> Result<Self> {
        Self::of_any(self.object.file().dereference(reference)?)
    }

    /// The names of the fields. MATLAB leaves their list out for a struct of one field.
    fn fields(&self) -> Result<Vec<String>> {
        let object = &self.object;
        if !object.has_attr(FIELDS)? {
            let Object::Group(group) = object else { return Ok(Vec::new()) };
            return Ok(group.entries()?.map(|entry| entry.name().to_owned()).collect());
        }
        let names = object.attr(FIELDS)?.read_dyn()?;
        let name_of = |name| match name {
            array_core::Value::List(letters) => {
                letters.as_bytes().map(|name| String::from_utf8_lossy(name).into_owned())
            }
            _ => None,
        };
        let names: Option<_> = names.values().map(name_of).collect();
        names.ok_or_else(|| error!(Corrupt, "{}: {FIELDS} does not list names", place_of(object)))
    }

    /// The values of a sparse matrix. One of zeros has neither `data` nor `ir`.
    fn sparse_values(&self, group: &Group) -> Result<Decoded> {
        let dtype = classes::dtype_of(&self.class).ok_or_else(|| error!(Corrupt, "{CLASS} names no numbers"))?;
        match group.contains("data")? {
            true => classes::decode(Decoded::of(group.dataset("data")?), dtype),
            false => Ok(Decoded::of(DynArray::from_bytes([0], dtype, Vec::new())?)),
        }
    }

    fn read_sparse(&self, group: &Group) -> Result<Sparse> {
        let indices = |name| Ok::<_, array_core::Error>(group.dataset(name)?.checked().read::<u64>()?.into_vec());
        let column_starts = indices("jc")?;
        let mut row_indices = if group.contains("ir")? { indices("ir")? } else { Vec::new() };
        // There can be room for more values than there are.
        let count = column_starts.last().copied().unwrap_or(0).min(row_indices.len() as u64);
        row_indices.truncate(count as usize);
        let values = self.sparse_values(group)?.read_dyn()?;
        let stored = values.values().len() as u64;
        let values = values.reshape([stored])?.read_slice_dyn(sel![..count.min(stored)])?;
        let matrix = Sparse { rows: self.shape[0], column_starts, row_indices, values };
        matrix.fault().map_or(Ok(matrix), |fault| Err(error!(Corrupt, "{}: {fault}", place_of(&self.object))))
    }
}

fn classify(object: &Object, class: &str) -> Result<(Form, Vec<u64>)> {
    let reversed = |dataset: &Dataset| dataset.shape().iter().rev().copied().collect();
    let is_references = |dataset: &Dataset| matches!(dataset.dtype().kind(), Kind::Reference(_));
    let numbers = classes::dtype_of(class);
    if object.has_attr(OBJECT_DECODE)? || !(numbers.is_some() || ["char", "cell", "struct"].contains(&class)) {
        return Ok((Form::Object, Vec::new()));
    }
    Ok(match (object, numbers, class) {
        (Object::Dataset(dataset), ..)
            if object.has_attr(EMPTY)? && object.attr(EMPTY)?.cast().read_scalar::<bool>()? =>
        {
            ensure!(element_count(dataset.shape())? <= MAX_RANK, Corrupt, "{EMPTY} is set, but it holds no shape");
            let shape = dataset.checked().read::<u64>().context(|| EMPTY)?.into_vec();
            // A struct without fields is marked so too.
            ensure!(shape.contains(&0) || class == "struct", Corrupt, "{EMPTY} is set, but its shape is {shape:?}");
            (Form::Empty, shape)
        }
        (Object::Dataset(dataset), Some(dtype), _) => (Form::Numbers(dataset.clone(), dtype), reversed(dataset)),
        (Object::Dataset(dataset), _, "char") => (Form::Char(dataset.clone()), reversed(dataset)),
        (Object::Dataset(dataset), _, "cell") if is_references(dataset) => {
            (Form::Cell(dataset.clone()), reversed(dataset))
        }
        (Object::Group(group), Some(_), _) => {
            let columns = element_count(group.dataset("jc")?.shape())?.saturating_sub(1);
            (Form::Sparse(group.clone()), vec![object.attr(SPARSE)?.checked().read_scalar()?, columns])
        }
        (Object::Group(group), _, "struct") => match group.entries()?.next().map(|entry| entry.open()).transpose()? {
            Some(Object::Dataset(field)) if is_references(&field) && !field.has_attr(CLASS)? => {
                (Form::Structs(group.clone()), reversed(&field))
            }
            _ => (Form::Struct(group.clone()), Vec::new()),
        },
        _ => bail!(Corrupt, "{CLASS} is {class:?}, which is not what it stores"),
    })
}

fn join_characters(rows: DynArray) -> Result<DynArray> {
    let count = rows.shape()[0] as usize;
    let length = rows.shape()[1] as usize;
    let units = rows.read::<u16>()?;
    let text_of = |row: usize| {
        String::from_utf16(&units[row * length..][..length])
            .map_err(|_| error!(Corrupt, "a row of characters is no UTF-16"))
    };
    DynArray::new((0..count).map(text_of).collect::<Result<Vec<_>>>()?)
}

fn place_of(object: &Object) -> String {
    format!("{}: {}", object.file().filename(), object.path())
}
