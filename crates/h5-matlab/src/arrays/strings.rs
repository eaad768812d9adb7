//! Arrays of `string`. Their one property is a row of `uint64`: a version, the number of axes, the shape, the length of
//! each string in MATLAB's order, and then all their UTF-16 units, four to a word.

use std::sync::OnceLock;

use array_core::internal::{Backend, bail, element_count, ensure, error, read_dyn};
use array_core::{DType, Decoded, DynArray, Limit, Limits, ReadArray, Result, sel};

use super::characters::from_utf16;
use super::properties;
use crate::stored::{MAX_RANK, Stored};

const VERSION: u64 = 1;
/// The length of `<missing>`.
const MISSING: u64 = u64::MAX;

pub fn shape(value: &Stored) -> Result<Vec<u64>> {
    shape_in(&words_of(value)?)
}

/// The first read loads all strings, since each starts where those before it end.
pub fn of(value: &Stored) -> Result<Decoded> {
    let words = words_of(value)?;
    let shape = shape_in(&words)?;
    let stored_shape: Vec<u64> = shape.iter().rev().copied().collect();
    let all = OnceLock::new();
    let limits = *words.read_limits();
    let stored = Decoded::computed(&stored_shape.clone(), DType::of::<String>(), limits, value.place(), move |plan| {
        read_dyn(all.get_or_init(|| read_all(&words, &stored_shape)).as_ref().map_err(Clone::clone)?, plan)
    });
    Ok(stored.transposed())
}

/// Many elements can stand for one long text, so the limit is checked while they are made.
pub fn collect(texts: impl Iterator<Item = Result<String>>, limits: &Limits) -> Result<DynArray> {
    let mut bytes = 0;
    let admit = |text: Result<String>| {
        let text = text?;
        bytes += text.len() as u64;
        limits.check(Limit::ReadBytes, bytes).map(|()| text)
    };
    DynArray::new(texts.map(admit).collect::<Result<Vec<_>>>()?)
}

fn words_of(value: &Stored) -> Result<Decoded> {
    properties::get(value, "any")?.ok_or_else(|| error!(Corrupt, "it has no characters"))?.elements()
}

fn shape_in(words: &Decoded) -> Result<Vec<u64>> {
    let start = words.read_slice::<u64>(sel![..2 + MAX_RANK, ..2 + MAX_RANK])?;
    let [version, rank, ref rest @ ..] = start[..] else { bail!(Corrupt, "it has no shape") };
    ensure!(version == VERSION, Unsupported, "it is of version {version}");
    ensure!((2..=rest.len() as u64).contains(&rank), Corrupt, "it has {rank} axes");
    Ok(rest[..rank as usize].into())
}

fn read_all(words: &Decoded, stored_shape: &[u64]) -> Result<DynArray> {
    let too_short = || error!(Corrupt, "it has fewer characters than its strings need");
    let words = words.read::<u64>()?;
    let count = usize::try_from(element_count(stored_shape)?).map_err(|_| too_short())?;
    let (lengths, packed) = words[2 + stored_shape.len()..].split_at_checked(count).ok_or_else(too_short)?;
    let units: Vec<u16> = packed.iter().flat_map(|word| [0, 16, 32, 48].map(|shift| (word >> shift) as u16)).collect();
    let mut rest = &units[..];
    let next = |&length: &u64| {
        let length = if length == MISSING { 0 } else { usize::try_from(length).map_err(|_| too_short())? };
        from_utf16(rest.split_off(..length).ok_or_else(too_short)?)
    };
    DynArray::new(lengths.iter().map(next).collect::<Result<Vec<_>>>()?)?.reshape(stored_shape)
}
