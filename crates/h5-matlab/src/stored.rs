//! How one value is stored, and the ways from it to its parts.

use std::sync::{Arc, OnceLock};

use array_core::internal::{Context, bail, element_count, ensure, error};
use array_core::{DType, Decoded, DynArray, Kind, ReadArray, Reference, Result, sel};
use h5_conventions::matlab::{CANONICAL_EMPTY, CLASS, EMPTY, Instances, OBJECT_DECODE, SPARSE, Subsystem};
use h5_read::{Dataset, Group, Object, path};

use crate::{Sparse, classes};

/// The most axes that HDF5 allows, and so that an array with elements can have.
pub const MAX_RANK: u64 = 32;

#[derive(Clone, Debug)]
pub struct Stored {
    pub object: Object,
    pub class: String,
    /// In MATLAB's order, with at least two axes. That of an object is `[1, 1]`.
    pub shape: Vec<u64>,
    pub form: Form,
    origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Form {
    Numbers(Dataset, DType),
    Char(Dataset),
    /// A cell array, or one field of all elements of an array of structs.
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

/// What the values of one file share, and hand on to their parts.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    subsystem: Arc<OnceLock<Result<Subsystem>>>,
    /// Within the property of an object, no attribute marks the datasets that stand for further objects.
    is_in_property: bool,
}

impl Stored {
    /// `None` for an HDF5 object that is no value of MATLAB's.
    pub fn find(object: &Object, origin: &Origin) -> Result<Option<Self>> {
        if object.has_attr(CLASS)? {
            return Self::of(object.clone(), origin).map(Some);
        }
        match object {
            Object::Dataset(field) if is_references(field) && is_in_struct(field)? => {
                Ok(Some(Self::new(object.clone(), "cell".into(), Form::Cell(field.clone()), reversed(field), origin)))
            }
            _ => Ok(None),
        }
    }

    /// For an object that must have a class.
    pub fn of(object: Object, origin: &Origin) -> Result<Self> {
        let class = object.attr(CLASS)?.read_scalar::<String>()?;
        let (form, shape) = classify(&object, &class).context(|| place_of(&object))?;
        let class = if class == CANONICAL_EMPTY { "double".into() } else { class };
        let stored = Self::new(object, class, form, shape, origin);
        if origin.is_in_property
            && let Some(instances) = stored.instances()?
        {
            let class = stored.subsystem()?.catalog.class_name(instances.class).unwrap_or_default();
            return Ok(Self::new(stored.object, class, Form::Object, Vec::new(), origin));
        }
        Ok(stored)
    }

    fn new(object: Object, class: String, form: Form, mut shape: Vec<u64>, origin: &Origin) -> Self {
        shape.resize(shape.len().max(2), 1);
        Self { object, class, shape, form, origin: origin.clone() }
    }

    /// The file and the path, for errors. Finding the path of an item takes a search of the file.
    pub fn place(&self) -> String {
        place_of(&self.object)
    }

    pub fn has_no_elements(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The item of a cell array.
    pub fn item(&self, reference: &Reference) -> Result<Self> {
        Self::of(self.object.file().dereference(reference)?, &self.origin)
    }

    /// The items of a cell array, in C order of its shape. Any other value has none.
    pub fn items(&self) -> Result<impl Iterator<Item = Result<Self>> + use<>> {
        let references = match &self.form {
            Form::Cell(cells) => self.in_matlab_order(cells)?.read::<Reference>()?.into_vec(),
            _ => Vec::new(),
        };
        let owner = self.clone();
        Ok(references.into_iter().map(move |reference| owner.item(&reference)))
    }

    /// A field of a struct. That of an array of structs is a cell array.
    pub fn field(&self, name: &str) -> Result<Self> {
        match &self.form {
            Form::Struct(group) => Self::of(group.get(name)?, &self.origin),
            Form::Structs(group) => {
                let field = group.dataset(name)?;
                let shape = reversed(&field);
                let cells =
                    Self::new(Object::Dataset(field.clone()), "cell".into(), Form::Cell(field), shape, &self.origin);
                ensure!(cells.shape == self.shape, Corrupt, "{}: its shape is not its struct's", cells.place());
                Ok(cells)
            }
            _ => bail!(NotFound, "{}: this {} has no field {name}", self.place(), self.class),
        }
    }

    /// The numbers of the objects that it stands for.
    pub fn instances(&self) -> Result<Option<Instances>> {
        if let Object::Dataset(dataset) = &self.object { Instances::in_dataset(dataset) } else { Ok(None) }
    }

    pub fn subsystem(&self) -> Result<&Subsystem> {
        self.origin.subsystem.get_or_init(|| Subsystem::of(&self.object.file())).as_ref().map_err(Clone::clone)
    }

    /// The value in a cell of the subsystem.
    pub fn property_in(&self, cell: usize) -> Result<Self> {
        Self::of(self.subsystem()?.cell(cell)?, &Origin { is_in_property: true, ..self.origin.clone() })
    }

    /// The elements of an array of numbers, or the codes of its characters, in MATLAB's order.
    pub fn elements(&self) -> Result<Decoded> {
        match &self.form {
            Form::Numbers(dataset, dtype) => {
                classes::decode(self.in_matlab_order(dataset)?, dtype.clone()).context(|| self.place())
            }
            Form::Char(dataset) => {
                // hdf5storage writes whole code points if some do not fit 16 bits.
                let dtype = if dataset.dtype().size() == 4 { DType::of::<u32>() } else { DType::of::<u16>() };
                classes::decode(self.in_matlab_order(dataset)?, dtype)
            }
            Form::Empty if self.has_no_elements() => {
                let dtype = classes::dtype_of(&self.class).unwrap_or_else(DType::of::<u16>);
                Ok(Decoded::of(DynArray::from_bytes(&self.shape, dtype, Vec::new())?))
            }
            _ => bail!(Corrupt, "{}: it is a {}, where numbers belong", self.place(), self.class),
        }
    }

    pub fn in_matlab_order(&self, dataset: &Dataset) -> Result<Decoded> {
        // MATLAB always stores two axes or more, but other programs do not.
        if dataset.shape().len() < 2 {
            return Ok(Decoded::of(dataset.read_dyn()?.reshape(&self.shape)?));
        }
        Ok(Decoded::of(dataset.clone()).transposed())
    }

    /// The values of a sparse matrix. One of zeros has neither `data` nor `ir`.
    pub fn sparse_values(&self, group: &Group) -> Result<Decoded> {
        let dtype = classes::dtype_of(&self.class).ok_or_else(|| error!(Corrupt, "{CLASS} names no numbers"))?;
        match group.contains("data")? {
            true => classes::decode(Decoded::of(group.dataset("data")?), dtype),
            false => Ok(Decoded::of(DynArray::from_bytes([0], dtype, Vec::new())?)),
        }
    }

    pub fn read_sparse(&self, group: &Group) -> Result<Sparse> {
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
        matrix.fault().map_or(Ok(matrix), |fault| Err(error!(Corrupt, "{}: {fault}", self.place())))
    }
}

fn classify(object: &Object, class: &str) -> Result<(Form, Vec<u64>)> {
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

fn reversed(dataset: &Dataset) -> Vec<u64> {
    dataset.shape().iter().rev().copied().collect()
}

fn is_references(dataset: &Dataset) -> bool {
    matches!(dataset.dtype().kind(), Kind::Reference(_))
}

fn is_in_struct(dataset: &Dataset) -> Result<bool> {
    let parent = dataset.file().get(path::join(b"/", path::split(dataset.path_bytes()).0))?;
    Ok(parent.has_attr(CLASS)? && parent.attr(CLASS)?.read_scalar::<String>()? == "struct")
}

fn place_of(object: &Object) -> String {
    format!("{}: {}", object.file().filename(), object.path())
}
