//! The list of a file's objects, with their classes and properties. foreverallama/matio documents the layout in
//! `docs/subsystem_data_format.md`.
//!
//! It consists of little-endian words of 32 bits: a version, the number of names, and the offsets of eight regions. The
//! names follow, and then the regions. Names count from 1, and entry 0 of each region is empty.

use std::collections::{BTreeSet, HashMap};

use array_core::Result;
use array_core::internal::{ensure, error};

const HEADER_BYTES: usize = 40;
/// The catalog itself and an empty cell come before the values of properties.
const FIRST_VALUE_CELL: usize = 2;

/// The kinds of a property's value: the number of a name, or that of a cell. Any other is a value itself.
const NAME: u32 = 0;
const CELL: u32 = 1;

/// The words of a property: the number of its name, the kind of its value, and the value.
type Properties = Vec<[u32; 3]>;

#[derive(Debug)]
pub struct Catalog {
    bytes: Vec<u8>,
    offsets: [usize; 8],
    cell_count: usize,
    names: Vec<String>,
    /// Each starts with the names of its namespace and of itself.
    classes: Vec<[u32; 4]>,
    /// What the `saveobj` methods of some classes have returned.
    saved: Vec<Properties>,
    objects: Vec<Entry>,
    plain: Vec<Properties>,
    /// The numbers of the objects that are another's dynamic properties.
    dynamic: Vec<Vec<[u32; 1]>>,
}

/// An object: its class, and its positions in the lists of the same names.
#[derive(Clone, Copy, Debug)]
struct Entry {
    class: u32,
    reserved: [u32; 2],
    saved: u32,
    plain: u32,
    dynamic: u32,
}

#[derive(Debug)]
pub enum Property<'a> {
    /// The position of the subsystem's cell that holds the value.
    Cell(usize),
    Text(&'a str),
    Number(u32),
}

/// A catalog from which objects were dropped.
#[derive(Debug)]
pub struct Pruned {
    pub bytes: Vec<u8>,
    /// The old positions of the cells that stay.
    pub cells: Vec<usize>,
    /// The new number of each object that stays.
    pub numbers: HashMap<u32, u32>,
}

impl Catalog {
    pub(super) fn decode(bytes: &[u8], cell_count: usize) -> Result<Self> {
        let version = words(bytes.get(..4).unwrap_or_default()).pop().unwrap_or(0);
        ensure!((2..=4).contains(&version), Unsupported, "their list is of version {version}");
        Self::parse(bytes, cell_count)
            .filter(Self::is_consistent)
            .ok_or_else(|| error!(Corrupt, "their list is malformed"))
    }

    fn parse(bytes: &[u8], cell_count: usize) -> Option<Self> {
        let offsets = <[u32; 8]>::try_from(words(bytes.get(8..HEADER_BYTES)?)).ok()?.map(|offset| offset as usize);
        let region = |index: usize| bytes.get(offsets[index]..offsets[index + 1]).map(words);
        let names = bytes.get(HEADER_BYTES..offsets[0])?.split(|&byte| byte == 0);
        let entry = |&[class, first, second, saved, plain, dynamic]: &[u32; 6]| Entry {
            class,
            reserved: [first, second],
            saved,
            plain,
            dynamic,
        };
        Some(Self {
            bytes: bytes.into(),
            offsets,
            cell_count,
            names: [&[][..]].into_iter().chain(names).map(|name| String::from_utf8_lossy(name).into()).collect(),
            classes: region(0)?.as_chunks().0.into(),
            saved: decode_lists(&region(1)?)?,
            objects: region(2)?.as_chunks().0.iter().map(entry).collect(),
            plain: decode_lists(&region(3)?)?,
            dynamic: decode_lists(&region(4)?)?,
        })
    }

    fn is_consistent(&self) -> bool {
        let is_cell = |value: u32| (value as usize) < self.cell_count.saturating_sub(FIRST_VALUE_CELL);
        self.saved.iter().chain(&self.plain).flatten().all(|&[_, kind, value]| kind != CELL || is_cell(value))
    }

    /// The number of objects. They count from 1.
    pub fn count(&self) -> usize {
        self.objects.len().saturating_sub(1)
    }

    /// The name of a class, with its namespace.
    pub fn class_name(&self, class: u32) -> Option<String> {
        let &[namespace, name, ..] = self.classes.get(class as usize)?;
        Some(if namespace == 0 {
            self.name(name).into()
        } else {
            format!("{}.{}", self.name(namespace), self.name(name))
        })
    }

    fn name(&self, number: u32) -> &str {
        self.names.get(number as usize).map_or("", String::as_str)
    }

    /// The properties of an object, apart from those that have their defaults.
    pub fn properties(&self, object: u32) -> impl Iterator<Item = (&str, Property<'_>)> {
        let lists = self.objects.get(object as usize).into_iter().flat_map(|entry| {
            self.saved.get(entry.saved as usize).into_iter().chain(self.plain.get(entry.plain as usize))
        });
        lists.flatten().map(|&[name, kind, value]| {
            let value = match kind {
                NAME => Property::Text(self.name(value)),
                CELL => Property::Cell(FIRST_VALUE_CELL + value as usize),
                _ => Property::Number(value),
            };
            (self.name(name), value)
        })
    }

    /// The positions of the cells that hold an object's properties.
    pub fn cells_of(&self, object: u32) -> impl Iterator<Item = usize> {
        self.properties(object)
            .filter_map(|(_, value)| if let Property::Cell(cell) = value { Some(cell) } else { None })
    }

    /// The positions of the cells that belong to no object, such as those with the defaults of the classes.
    pub fn common_cells(&self) -> BTreeSet<usize> {
        let owned: BTreeSet<_> = (1..=self.count() as u32).flat_map(|object| self.cells_of(object)).collect();
        (0..self.cell_count).filter(|cell| !owned.contains(cell)).collect()
    }

    /// The objects that are the dynamic properties of one.
    pub fn dynamic_properties(&self, object: u32) -> &[u32] {
        let list = self.objects.get(object as usize).and_then(|entry| self.dynamic.get(entry.dynamic as usize));
        list.map_or(&[], |list| list.as_flattened())
    }

    /// Whether objects can be dropped. The last regions have no known meaning, and could name objects.
    pub fn can_be_pruned(&self) -> bool {
        self.bytes[self.offsets[5]..].iter().all(|&byte| byte == 0)
    }

    /// The catalog with only these objects, numbered without gaps as MATLAB numbers them. Names and classes stay.
    pub fn pruned(&self, objects: &BTreeSet<u32>) -> Pruned {
        let kept: BTreeSet<u32> = [0].iter().chain(objects).copied().collect();
        let entries: Vec<Entry> =
            kept.iter().filter_map(|&object| self.objects.get(object as usize).copied()).collect();
        let mut cells = self.common_cells();
        cells.extend(objects.iter().flat_map(|&object| self.cells_of(object)));
        let cell_numbers = ranks(cells.iter().filter_map(|cell| Some(cell.checked_sub(FIRST_VALUE_CELL)? as u32)));
        let numbers = ranks(kept);
        let [saved, plain, dynamic] =
            [|entry: &Entry| entry.saved, |entry: &Entry| entry.plain, |entry: &Entry| entry.dynamic]
                .map(|position| ranks(entries.iter().map(position).chain([0])));
        let property =
            |[name, kind, value]: [u32; 3]| [name, kind, if kind == CELL { cell_numbers[&value] } else { value }];
        let entry = |entry: &Entry| {
            let [first, second] = entry.reserved;
            [entry.class, first, second, saved[&entry.saved], plain[&entry.plain], dynamic[&entry.dynamic]]
        };
        let regions = [
            encode_lists(&self.saved, &saved, property),
            entries.iter().flat_map(entry).collect(),
            encode_lists(&self.plain, &plain, property),
            encode_lists(&self.dynamic, &dynamic, |[object]| [numbers.get(&object).copied().unwrap_or(0)]),
        ];
        Pruned { bytes: self.with_regions(&regions), cells: cells.into_iter().collect(), numbers }
    }

    /// The bytes of the catalog, with these in place of its second to fifth region.
    fn with_regions(&self, regions: &[Vec<u32>; 4]) -> Vec<u8> {
        let mut bytes = self.bytes[..self.offsets[1]].to_vec();
        let mut offsets = self.offsets[..2].to_vec();
        for region in regions {
            bytes.extend(region.iter().flat_map(|word| word.to_le_bytes()));
            offsets.push(bytes.len());
        }
        // Versions without the last regions have 0 for their offsets.
        let moved = |old: &usize| old.checked_sub(self.offsets[5]).map_or(0, |distance| bytes.len() + distance);
        offsets.extend(self.offsets[6..].iter().map(moved));
        bytes.extend(&self.bytes[self.offsets[5]..]);
        bytes.splice(8..HEADER_BYTES, offsets.into_iter().flat_map(|offset| (offset as u32).to_le_bytes()));
        bytes
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The position of each number among the sorted and distinct ones.
fn ranks(numbers: impl IntoIterator<Item = u32>) -> HashMap<u32, u32> {
    BTreeSet::from_iter(numbers).into_iter().zip(0..).collect()
}

/// Each list is a count and as many items, padded to an even number of words.
fn decode_lists<const WIDTH: usize>(mut words: &[u32]) -> Option<Vec<Vec<[u32; WIDTH]>>> {
    let mut lists = Vec::new();
    while let Some((&count, rest)) = words.split_first() {
        let length = (count as usize).checked_mul(WIDTH)?;
        lists.push(rest.get(..length)?.as_chunks().0.into());
        words = rest.get(length | 1..).unwrap_or_default();
    }
    Some(lists)
}

/// Encodes the lists whose positions are in `kept`.
fn encode_lists<const WIDTH: usize>(
    lists: &[Vec<[u32; WIDTH]>],
    kept: &HashMap<u32, u32>,
    renumber: impl Fn([u32; WIDTH]) -> [u32; WIDTH],
) -> Vec<u32> {
    let mut words = Vec::new();
    for (list, _) in lists.iter().zip(0..).filter(|(_, position)| kept.contains_key(position)) {
        words.push(list.len() as u32);
        words.extend(list.iter().copied().flat_map(&renumber));
        words.resize(words.len().next_multiple_of(2), 0);
    }
    words
}
