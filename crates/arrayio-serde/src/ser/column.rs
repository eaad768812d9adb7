//! Values of one form, which can become one array. A single value is a column of length one.

use std::borrow::Cow;
use std::ops::Range;

use array_core::internal::{Dims, with_capacity};
use array_core::{Array, DType, DynArray, ReadArray, Result};

use super::number::{Number, NumberType};
use crate::form::OPTION_MEMBERS;

/// The most levels of axes and records in one array. HDF5 allows 32 axes, and readers bound the depth of a type.
const MAX_LEVELS: u8 = 16;

pub type Member = (Cow<'static, str>, Column);

#[derive(Default)]
pub struct Column {
    pub len: usize,
    pub cells: Cells,
    /// The ascending positions of the values that are `None`. Their cells are zero or empty.
    missing: Vec<usize>,
    levels: u8,
}

#[derive(Default)]
pub enum Cells {
    /// No value has shown the form yet.
    #[default]
    Unknown,
    /// The bytes are in the machine's order.
    Numbers(NumberType, Vec<u8>),
    Text(Vec<String>),
    /// Structs or tuples, with a column for each member.
    Records {
        members: Vec<Member>,
        is_tuple: bool,
    },
    /// Sequences of `width` items each. They are fixed if their Rust type settles their size, as that of an array does.
    Rows {
        items: Box<Column>,
        width: usize,
        is_fixed: bool,
    },
}

impl Column {
    #[inline]
    fn single(cells: Cells, levels: u8) -> Self {
        Self { len: 1, cells, missing: Vec::new(), levels }
    }

    pub fn none() -> Self {
        Self { missing: vec![0], ..Self::single(Cells::Unknown, 0) }
    }

    #[inline]
    pub fn number(number: &Number) -> Self {
        Self::single(Cells::Numbers(number.kind, number.bytes().into()), 0)
    }

    pub fn text(text: &str) -> Self {
        Self::single(Cells::Text(vec![text.into()]), 0)
    }

    pub fn record(members: Vec<Member>, is_tuple: bool) -> Self {
        let levels = members.iter().map(|(_, member)| member.levels).max().unwrap_or(0) + 1;
        Self::single(Cells::Records { members, is_tuple }, levels)
    }

    pub fn row(items: Self, is_tuple: bool) -> Self {
        let is_fixed = is_tuple && items.len > 0 && items.is_fixed();
        let levels = items.levels + 1;
        Self::single(Cells::Rows { width: items.len, items: Box::new(items), is_fixed }, levels)
    }

    pub fn has_none(&self) -> bool {
        !self.missing.is_empty()
    }

    fn is_fixed(&self) -> bool {
        !matches!(self.cells, Cells::Rows { is_fixed: false, .. })
    }

    /// Whether it can be a member of a table's record.
    pub fn is_flat(&self) -> bool {
        self.is_fixed() && self.levels < MAX_LEVELS
    }

    /// Whether `other` has the same form, so that it can be [appended](Self::append).
    pub fn accepts(&self, other: &Self) -> bool {
        other.levels < MAX_LEVELS
            && match (&self.cells, &other.cells) {
                (Cells::Unknown, _) => self.len == 0 || other.is_fixed(),
                (_, Cells::Unknown) => self.is_fixed(),
                (Cells::Numbers(kind, _), Cells::Numbers(other_kind, _)) => kind == other_kind,
                (Cells::Text(_), Cells::Text(_)) => true,
                (Cells::Records { members, .. }, Cells::Records { members: others, .. }) => {
                    members.len() == others.len()
                        && members.iter().zip(others).all(|(own, other)| own.0 == other.0 && own.1.accepts(&other.1))
                }
                (Cells::Rows { items, width, .. }, Cells::Rows { items: others, width: other_width, .. }) => {
                    width == other_width && self.is_fixed() == other.is_fixed() && items.accepts(others)
                }
                _ => false,
            }
    }

    pub fn append(&mut self, other: Self) {
        if self.len == 0 {
            *self = other;
            return;
        }
        if let Cells::Unknown = self.cells {
            self.cells = other.slice(0..0).cells;
            self.cells.pad(self.len);
        }
        match (&mut self.cells, other.cells) {
            (cells, Cells::Unknown) => cells.pad(other.len),
            (Cells::Numbers(_, bytes), Cells::Numbers(_, others)) => bytes.extend_from_slice(&others),
            (Cells::Text(texts), Cells::Text(others)) => texts.extend(others),
            (Cells::Records { members, .. }, Cells::Records { members: others, .. }) => {
                members.iter_mut().zip(others).for_each(|(own, other)| own.1.append(other.1));
            }
            (Cells::Rows { items, .. }, Cells::Rows { items: others, .. }) => items.append(*others),
            _ => unreachable!("the column accepts the other"),
        }
        self.missing.extend(other.missing.iter().map(|position| self.len + position));
        self.len += other.len;
        self.levels = self.levels.max(other.levels);
    }

    /// Drops all cells after those of the first `len` values. None of the dropped ones may stand for a `None`.
    pub fn truncate(&mut self, len: usize) {
        self.len = len;
        match &mut self.cells {
            Cells::Unknown => {}
            Cells::Numbers(kind, bytes) => bytes.truncate(len * kind.size()),
            Cells::Text(texts) => texts.truncate(len),
            Cells::Records { members, .. } => members.iter_mut().for_each(|(_, member)| member.truncate(len)),
            Cells::Rows { items, width, .. } => items.truncate(len * *width),
        }
    }

    /// Makes room for the numbers of `count` values at once, in huge pages if they are many.
    ///
    /// Rows that are not fixed get none, since the next one may have another length.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        match &mut self.cells {
            Cells::Numbers(kind, bytes) => {
                let first = std::mem::replace(bytes, with_capacity(count.saturating_mul(kind.size()) as u64)?);
                bytes.extend_from_slice(&first);
                Ok(())
            }
            Cells::Records { members, .. } => members.iter_mut().try_for_each(|(_, member)| member.reserve(count)),
            Cells::Rows { items, width, is_fixed: true } => items.reserve(count.saturating_mul(*width)),
            _ => Ok(()),
        }
    }

    /// A copy of some of the values.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let scaled = |factor: usize| range.start * factor..range.end * factor;
        let cells = match &self.cells {
            Cells::Unknown => Cells::Unknown,
            Cells::Numbers(kind, bytes) => Cells::Numbers(*kind, bytes[scaled(kind.size())].into()),
            Cells::Text(texts) => Cells::Text(texts[range.clone()].into()),
            &Cells::Records { ref members, is_tuple } => {
                let members = members.iter().map(|(name, member)| (name.clone(), member.slice(range.clone())));
                Cells::Records { members: members.collect(), is_tuple }
            }
            &Cells::Rows { ref items, width, is_fixed } => {
                Cells::Rows { items: Box::new(items.slice(scaled(width))), width, is_fixed }
            }
        };
        let later = self.missing[self.missing.partition_point(|&position| position < range.start)..].iter();
        let missing = later.take_while(|&&position| position < range.end).map(|position| position - range.start);
        Self { len: range.len(), cells, missing: missing.collect(), levels: self.levels }
    }

    /// The values in `shape`, which holds as many, followed by the axes of their rows.
    pub fn into_array(mut self, shape: &[u64]) -> Result<DynArray> {
        if self.has_none() {
            let mut is_some = vec![true; self.len];
            self.missing.drain(..).for_each(|position| is_some[position] = false);
            let members = [DynArray::new(Array::from_shape_vec(shape, is_some)?)?, self.into_array(shape)?];
            return DynArray::from_fields(shape, OPTION_MEMBERS.into_iter().zip(members));
        }
        match self.cells {
            // NumPy, too, takes this type where no value shows one.
            Cells::Unknown => DynArray::new(Array::from_shape_vec(shape, vec![0f64; self.len])?),
            Cells::Numbers(kind, bytes) => {
                let numbers = DynArray::from_bytes(shape, kind.dtype(), bytes)?;
                match kind {
                    NumberType::I128 => without_wide_integers::<i64, i128>(&numbers),
                    NumberType::U128 => without_wide_integers::<u64, u128>(&numbers),
                    _ => Ok(numbers),
                }
            }
            Cells::Text(texts) => DynArray::new(Array::from_shape_vec(shape, texts)?),
            Cells::Records { members, .. } => {
                let members = members.into_iter().map(|(name, member)| Ok((name, member.into_array(shape)?)));
                DynArray::from_fields(shape, members.collect::<Result<Vec<_>>>()?)
            }
            Cells::Rows { items, width, .. } => {
                items.into_array(&shape.iter().copied().chain([width as u64]).collect::<Dims>())
            }
        }
    }
}

impl Cells {
    /// Adds cells for values that are `None`.
    fn pad(&mut self, count: usize) {
        let pad_column = |column: &mut Column, count| {
            column.cells.pad(count);
            column.len += count;
        };
        match self {
            Self::Unknown => {}
            Self::Numbers(kind, bytes) => bytes.resize(bytes.len() + count * kind.size(), 0),
            Self::Text(texts) => texts.resize(texts.len() + count, String::new()),
            Self::Records { members, .. } => members.iter_mut().for_each(|(_, member)| pad_column(member, count)),
            Self::Rows { items, width, .. } => pad_column(items, count * *width),
        }
    }
}

/// NumPy has no integers of 128 bits. They take 64 if all fit, and are otherwise decimal text, which Python's `int` reads.
fn without_wide_integers<Narrow, Wide>(numbers: &DynArray) -> Result<DynArray>
where
    Narrow: array_core::Element,
    Wide: array_core::Element + ToString,
{
    numbers.clone().astype_checked(&DType::of::<Narrow>()).or_else(|_| {
        let texts = numbers.read::<Wide>()?.iter().map(Wide::to_string).collect();
        DynArray::new(Array::from_shape_vec(numbers.shape(), texts)?)
    })
}
