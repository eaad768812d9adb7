//! Where MATLAB keeps its objects. A variable holds only their numbers. `#subsystem#/MCOS` is a cell array, whose first
//! cell is a [`Catalog`] of the objects, and whose other cells hold the values of their properties.

use array_core::internal::{Context, element_count, error};
use array_core::{ByteOrder, DType, ReadArray, Reference, Result, sel};
use h5_read::{Dataset, Group, Object};

use super::catalog::Catalog;
use super::marks::SUBSYSTEM;

/// The first word of a dataset that holds the numbers of objects.
const INSTANCES_TAG: u32 = 0xDD00_0000;

#[derive(Debug)]
pub struct Subsystem {
    /// The dataset of `cells`.
    pub list: Dataset,
    pub cells: Vec<Reference>,
    pub catalog: Catalog,
}

impl Subsystem {
    /// `workspace` is the group that holds the variables. That is the root, unless a whole file was copied into a group.
    pub fn of(workspace: &Group) -> Result<Self> {
        let read = || {
            let list = workspace.dataset(format!(".{SUBSYSTEM}/MCOS"))?;
            let cells = list.read::<Reference>()?.into_vec();
            let first = cells.first().ok_or_else(|| error!(Corrupt, "it has no cells"))?;
            let bytes = list.file().dereference(first)?.into_dataset()?.read::<u8>()?;
            Catalog::decode(&bytes, cells.len()).map(|catalog| Self { list, cells, catalog })
        };
        read().context(|| format!("the objects in {SUBSYSTEM}"))
    }

    /// Opens a cell that the catalog names.
    pub fn cell(&self, position: usize) -> Result<Object> {
        self.list.file().dereference(&self.cells[position])
    }
}

/// What a variable or a property holds in place of an array of objects.
#[derive(Clone, Debug)]
pub struct Instances {
    /// A `string` or a `table` is one object whatever its size, so this is `[1, 1]` for those.
    pub shape: Vec<u32>,
    /// The objects' numbers in the catalog. 0 is no object.
    pub numbers: Vec<u32>,
    pub class: u32,
}

impl Instances {
    /// `None` if the dataset holds anything else.
    pub fn in_dataset(dataset: &Dataset) -> Result<Option<Self>> {
        let is_words = dataset.dtype().with_order(ByteOrder::NATIVE) == DType::of::<u32>();
        let is_column = matches!(dataset.shape(), [1, length] if *length >= 3);
        if !is_words || !is_column || dataset.read_slice::<u32>(sel![0, 0])?[..] != [INSTANCES_TAG] {
            return Ok(None);
        }
        Ok(Self::decode(&dataset.read::<u32>()?))
    }

    fn decode(words: &[u32]) -> Option<Self> {
        let [INSTANCES_TAG, rank, rest @ .., class] = words else { return None };
        let (shape, numbers) = rest.split_at_checked(*rank as usize)?;
        let count = element_count(&shape.iter().copied().map(u64::from).collect::<Vec<_>>()).ok()?;
        (count == numbers.len() as u64).then(|| Self { shape: shape.into(), numbers: numbers.into(), class: *class })
    }

    pub fn encode(&self) -> Vec<u32> {
        [&[INSTANCES_TAG, self.shape.len() as u32][..], &self.shape, &self.numbers, &[self.class]].concat()
    }
}
