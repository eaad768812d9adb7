//! An array of any format, or a slice of it, as the subcommands show it: block by block, and with dates as dates.

use std::borrow::Borrow;

use anyhow::Result;
use arrayio::{
    AnyArray, Block, Blocks, DType, Decoded, DynArray, ErrorKind, Kind, ReadArray, Rechunked, Selection, Selector,
    Slice, Value, netcdf, npy,
};

use super::syntax::Subscript;
use crate::failure::pointing_to_raw;
use crate::references::Targets;

const BLOCK_BYTES: u64 = 32 << 20;
/// What variable-length elements point to is not known before they are read, so few are taken at a time.
const BLOCK_POINTERS: u64 = 1 << 14;

/// An array, or a slice of it, that has not been read yet.
#[derive(Clone)]
pub struct View {
    part: Part,
    /// What the subscript took.
    selection: Selection,
    targets: Targets,
    member: Option<String>,
    /// The type of the member if one is named, and otherwise that of the elements.
    dtype: DType,
    /// Whether opaque bytes with h5py's `NUMPY:` tag count as the type that the tag names.
    obeys_tags: bool,
    /// What the array was decoded from.
    stored: Option<AnyArray>,
    /// The netCDF variable that the array was decoded from.
    pub variable: Option<netcdf::Variable>,
}

#[derive(Clone)]
enum Part {
    Whole(AnyArray),
    Slice(Slice<AnyArray>),
    /// What is printed of a long slice.
    Edges(Slice<Slice<AnyArray>>),
}

/// Runs the same code on any form of [`Part`], since `ReadArray` cannot be a trait object.
macro_rules! with_part {
    ($view:expr, |$part:ident| $body:expr) => {
        match &$view.part {
            Part::Whole($part) => $body,
            Part::Slice($part) => $body,
            Part::Edges($part) => $body,
        }
    };
}

impl View {
    pub fn whole(array: AnyArray, targets: Targets) -> Self {
        let dtype = array.dtype().untagged();
        let part = Part::Whole(array);
        let selection = Selection::default();
        Self { dtype, part, selection, targets, member: None, obeys_tags: true, stored: None, variable: None }
    }

    /// A view of all of `values`, which were decoded from this view's array.
    pub fn replaced_by(&self, values: Decoded) -> Self {
        Self { stored: Some(self.stored().clone()), ..Self::whole(values.into(), self.targets.clone()) }
    }

    /// The array as it is in its file, before any decoding.
    pub fn stored(&self) -> &AnyArray {
        self.stored.as_ref().unwrap_or_else(|| self.array())
    }

    /// The same array under `subscript`.
    pub fn sliced(self, subscript: &Subscript) -> Result<Self> {
        let array = self.array().clone();
        let dtype = match &subscript.member {
            Some(name) => array.field(name)?.dtype().untagged(),
            None => array.dtype().untagged(),
        };
        let part = if subscript.selection == Selection::default() {
            Part::Whole(array)
        } else {
            Part::Slice(Slice::new(array, &subscript.selection)?)
        };
        Ok(Self { part, selection: subscript.selection.clone(), member: subscript.member.clone(), dtype, ..self })
    }

    /// Decoding makes floats of integers that could be masked. They stay integers here if none in the view is.
    pub fn with_integers_kept(self) -> Result<Self> {
        let Some(variable) = self.integer_variable() else { return Ok(self) };
        let Some(integers) = variable.integers(&self.selection).map_err(pointing_to_raw_if_undecodable)? else {
            return Ok(self);
        };
        let whole = Self { variable: self.variable.clone(), ..self.replaced_by(integers) };
        whole.sliced(&Subscript { selection: self.selection, member: None })
    }

    /// Reads a block whose integers stay integers if none of its own is masked. This saves the pass over the whole view
    /// that [`with_integers_kept`](Self::with_integers_kept) takes.
    pub fn read_keeping_integers(&self, block: &Block) -> Result<DynArray> {
        let Some(variable) = self.integer_variable() else { return self.read(block) };
        let part = self.to_slice()?.selection_in_array(block.selection())?;
        Ok(variable.read_decoded(&part).map_err(pointing_to_raw_if_undecodable)?)
    }

    /// The variable, if decoding has made floats of its integers.
    pub fn integer_variable(&self) -> Option<&netcdf::Variable> {
        let is_float = |dtype: &DType| matches!(dtype.kind(), Kind::Float(_));
        self.variable.as_ref().filter(|variable| is_float(&self.dtype) && !is_float(variable.dtype()))
    }

    /// The whole array, with opaque bytes as such whatever their tag.
    pub fn in_stored_type(&self) -> Self {
        let whole = Self::whole(self.array().clone(), self.targets.clone());
        Self { dtype: self.array().dtype().clone(), obeys_tags: false, ..whole }
    }

    /// Only the first and last `edge` positions of each axis that has more than those.
    pub fn edges(&self, edge: u64) -> Result<Self> {
        let slice = self.to_slice()?;
        let ends = |&extent: &u64| {
            if extent > 2 * edge {
                Selector::from(Vec::from_iter((0..edge).chain(extent - edge..extent)))
            } else {
                Selector::from(..)
            }
        };
        let selection: Selection = slice.shape().iter().map(ends).collect();
        Ok(Self { part: Part::Edges(Slice::new(slice, selection)?), ..self.clone() })
    }

    /// The whole elements that the subscript took, whatever member it names.
    pub fn to_slice(&self) -> Result<Slice<AnyArray>> {
        Ok(match &self.part {
            Part::Whole(array) => Slice::new(array.clone(), Selection::default())?,
            Part::Slice(slice) => slice.clone(),
            Part::Edges(edges) => edges.array().clone(),
        })
    }

    pub fn member(&self) -> Option<&str> {
        self.member.as_deref()
    }

    /// The array that this is a part of.
    pub fn array(&self) -> &AnyArray {
        match &self.part {
            Part::Whole(array) => array,
            Part::Slice(slice) => slice.array(),
            Part::Edges(edges) => edges.array().array(),
        }
    }

    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    pub fn shape(&self) -> &[u64] {
        with_part!(self, |part| part.shape())
    }

    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    pub fn is_null(&self) -> bool {
        self.array().is_null()
    }

    /// The number of elements, saturating.
    pub fn count(&self) -> u64 {
        self.shape().iter().copied().fold(1, u64::saturating_mul)
    }

    /// The bytes that the elements take in memory, saturating.
    pub fn bytes(&self) -> u64 {
        self.count().saturating_mul(self.dtype.size() as u64)
    }

    /// How many of the view's [`bytes`](Self::bytes) are those of `block`.
    pub fn bytes_in(&self, block: &Block) -> u64 {
        block.shape().iter().product::<u64>() * self.dtype.size() as u64
    }

    /// Where position `at` of the view's `axis` lies in the array.
    pub fn position(&self, axis: usize, at: u64) -> u64 {
        let in_array = match &self.part {
            Part::Whole(_) => None,
            Part::Slice(slice) => slice.position(axis, at),
            Part::Edges(edges) => edges.position(axis, at).and_then(|at| edges.array().position(axis, at)),
        };
        in_array.unwrap_or(at)
    }

    /// Where the `index`th element of the box at `origin` lies in the array, on the axes that the view has.
    pub fn coordinates(&self, origin: &[u64], shape: &[u64], mut index: u64) -> Vec<u64> {
        let mut coordinates = vec![0; shape.len()];
        for axis in (0..shape.len()).rev() {
            coordinates[axis] = self.position(axis, origin[axis] + index % shape[axis]);
            index /= shape[axis];
        }
        coordinates
    }

    /// Fails if no value could be read, as for an unknown type or a damaged attribute, even where there is none to read.
    pub fn check(&self) -> Result<()> {
        if !self.shape().is_empty() {
            self.read_slice(self.shape().iter().map(|_| 0..0).collect::<Selection>())?;
        } else if let AnyArray::Attribute(attribute) = self.array() {
            attribute.stored_type()?;
        }
        Ok(())
    }

    pub fn read(&self, block: &Block) -> Result<DynArray> {
        self.read_slice(block.selection())
    }

    pub fn read_slice(&self, selection: impl Borrow<Selection>) -> Result<DynArray> {
        let values = with_part!(self, |part| match &self.member {
            Some(name) => part.field(name)?.read_slice_dyn(selection),
            None => part.read_slice_dyn(selection),
        });
        let values = if self.stored.is_some() { values.map_err(pointing_to_raw_if_undecodable)? } else { values? };
        Ok(self.with_tags_obeyed(values))
    }

    /// Visits all elements in C order, with one block in memory at a time.
    pub fn for_each_value(&self, mut visit: impl FnMut(Value<'_>) -> Result<()>) -> Result<()> {
        self.blocks().up_to(u64::MAX).try_for_each(|block| self.read(&block)?.values().try_for_each(&mut visit))
    }

    /// How many elements are read at a time.
    pub fn block_length(&self) -> u64 {
        let length = (BLOCK_BYTES / self.dtype.size().max(1) as u64).max(1);
        if self.dtype.has_pointers() { length.min(BLOCK_POINTERS) } else { length }
    }

    /// Blocks that hold each element once, in the order that is cheapest to read.
    pub fn blocks(&self) -> Blocks {
        // The library measures whole elements, also where only one member of them is read.
        let bytes = self.block_length().saturating_mul(self.array().dtype().size() as u64);
        with_part!(self, |part| part.blocks(bytes))
    }

    /// Visits all elements in C order, in blocks of about half of `memory`. Where the chunks lie across that order, they
    /// first go to a temporary file, and `while_copying` is called now and then.
    pub fn for_each_block(
        &self,
        memory: Option<u64>,
        mut while_copying: impl FnMut() -> Result<()>,
        mut visit: impl FnMut(&DynArray) -> Result<()>,
    ) -> Result<()> {
        let blocks = match memory {
            Some(bytes) if !self.array().dtype().has_pointers() => {
                with_part!(self, |part| part.blocks(bytes / 2)).in_c_order()
            }
            _ => self.blocks().up_to(u64::MAX),
        };
        let progress = |_| while_copying().map_err(|error| arrayio::Error::new(ErrorKind::Io, error));
        let mut rechunked = with_part!(self, |part| match &self.member {
            Some(name) => Rechunked::if_needed(&part.field(name)?, &blocks, progress)?,
            None => Rechunked::if_needed(part, &blocks, progress)?,
        });
        blocks.into_iter().try_for_each(|block| match &mut rechunked {
            Some(rechunked) => visit(&self.with_tags_obeyed(rechunked.read(&block)?)),
            None => visit(&self.read(&block)?),
        })
    }

    fn with_tags_obeyed(&self, values: DynArray) -> DynArray {
        if self.obeys_tags { values.untagged() } else { values }
    }

    /// The type in which NumPy holds the values. Strings of any length are read to find their width.
    pub fn numpy_type(&self) -> Result<DType> {
        Ok(match &self.member {
            Some(name) => npy::dtype_for(&self.array().field(name)?)?,
            None => npy::dtype_for(self.array())?,
        })
    }
}

/// Decoding reports a value that it cannot give a meaning as a mismatch of types.
fn pointing_to_raw_if_undecodable(error: arrayio::Error) -> arrayio::Error {
    if error.kind() == ErrorKind::TypeMismatch { pointing_to_raw(error) } else { error }
}
