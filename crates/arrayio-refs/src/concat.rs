//! Joins the reference sets of several files along a named dimension.

use std::collections::BTreeSet;

use array_core::internal::{Context, bail, ensure, error};
use array_core::{Error, Result};
use h5_conventions::cf::MEANING;

use crate::array::{Array, Data};
use crate::chunks::Chunks;
use crate::contents::Contents;
use crate::inline::Inline;
use crate::notes::{NoteKind, Notes};

/// The most pieces into which one file's share of an array is cut.
const MAX_PIECES: u64 = 1 << 20;

/// One file's share of an array.
struct Share<'a> {
    file: &'a str,
    array: Array,
}

/// The chunks of a [`Share`], and its length along the joined axis.
struct Stretch<'a> {
    file: &'a str,
    length: u64,
    chunks: &'a Chunks,
}

/// `sets` are those of `files`, of which there is at least one.
pub fn concat(mut sets: Vec<Contents>, files: &[String], dimension: &str) -> Result<Contents> {
    check_dimension(&sets[0], dimension).context(|| &files[0])?;
    let mut joined = Contents::default();
    while let Some(path) = sets.iter().find_map(|set| set.arrays.keys().next().cloned()) {
        let shares = sets.iter_mut().zip(files).map(|(set, file)| {
            Ok(Share { file, array: set.arrays.remove(&path).ok_or_else(|| absence(set, &path, file))? })
        });
        let array = shares.collect::<Result<_>>().and_then(|shares| join(shares, dimension, &path, &mut joined.notes));
        if let Some(array) = array.context(|| format!("/{path} cannot be joined"))? {
            joined.arrays.insert(path, array);
        }
    }
    for set in sets {
        joined.notes.merge("", set.notes);
        for (path, attributes) in set.groups {
            if *joined.groups.entry(path.clone()).or_insert_with(|| attributes.clone()) != attributes {
                joined.notes.add(&path, NoteKind::Changed, OTHER_ATTRIBUTES);
            }
        }
    }
    Ok(joined)
}

const OTHER_ATTRIBUTES: &str = "its attributes differ between the files; the first file's are kept";

fn check_dimension(set: &Contents, dimension: &str) -> Result<()> {
    let names: BTreeSet<_> = set.arrays.values().flat_map(|array| &array.dimensions).map(String::as_str).collect();
    let has_it = names.contains(dimension);
    ensure!(
        has_it,
        InvalidInput,
        "no array has the dimension {dimension}; there are: {}",
        Vec::from_iter(names).join(", ")
    );
    Ok(())
}

fn absence(set: &Contents, path: &str, file: &str) -> Error {
    match set.notes.iter().find(|note| note.path()[1..] == *path) {
        Some(note) => error!(InvalidInput, "in {file} it is left out: {}", note.reason()),
        None => error!(InvalidInput, "in {file} it is missing"),
    }
}

/// Joins one array. Returns `None` for a scalar that differs between the files, such as the time when each was made.
fn join(mut shares: Vec<Share<'_>>, dimension: &str, path: &str, notes: &mut Notes) -> Result<Option<Array>> {
    let first = &shares[0].array;
    let axis = first.dimensions.iter().position(|name| name == dimension);
    for share in &shares[1..] {
        check_agreement(first, &share.array, axis)
            .context(|| format!("{} and {} differ", shares[0].file, share.file))?;
    }
    if shares.iter().any(|share| share.array.attributes != first.attributes) {
        notes.add(path, NoteKind::Changed, OTHER_ATTRIBUTES);
    }
    let Some(axis) = axis else {
        if let Some(other) = shares.iter().find(|share| share.array.digest != first.digest) {
            let reason = format!(
                "it lacks the dimension {dimension}, and has other values in {} than in {}",
                other.file, shares[0].file
            );
            ensure!(first.shape.is_empty(), InvalidInput, "{reason}");
            notes.add(path, NoteKind::Lost, reason);
            return Ok(None);
        }
        return Ok(Some(shares.swap_remove(0).array));
    };
    let length = shares.iter().try_fold(0_u64, |sum, share| sum.checked_add(share.array.shape[axis]));
    let length = length.ok_or_else(|| error!(InvalidInput, "it would be too long"))?;
    let data = match join_samples(&shares, axis) {
        // xarray reads every coordinate when it opens the set, which should not touch every file.
        Some(inline) if first.shape.len() == 1 => Data::Inline(inline),
        inline => match (join_chunks(&shares, axis), inline) {
            (Ok(chunks), _) => Data::InPlace(chunks),
            (Err(_), Some(inline)) => Data::Inline(inline),
            (Err(error), None) => return Err(error),
        },
    };
    let mut array = Array { data, sample: None, ..shares.swap_remove(0).array };
    array.shape[axis] = length;
    Ok(Some(array))
}

fn check_agreement(first: &Array, other: &Array, axis: Option<usize>) -> Result<()> {
    let ours = &first.dimensions;
    let theirs = &other.dimensions;
    ensure!(ours == theirs, InvalidInput, "the dimensions are {ours:?} and {theirs:?}");
    let mut lengths = first.shape.iter().zip(&other.shape).enumerate();
    let fits = lengths.all(|(index, (ours, theirs))| ours == theirs || Some(index) == axis);
    ensure!(fits, InvalidInput, "the shapes are {:?} and {:?}", first.shape, other.shape);
    for name in MEANING {
        let [ours, theirs] = [first, other].map(|array| array.attributes.get(name).map_or("absent", String::as_str));
        ensure!(ours == theirs, InvalidInput, "the attribute {name} is {ours} and {theirs}");
    }
    Ok(())
}

fn join_samples(shares: &[Share<'_>], axis: usize) -> Option<Inline> {
    let samples: Vec<_> = shares.iter().map(|share| share.array.sample.as_ref()).collect::<Option<_>>()?;
    let rows = shares[0].array.shape[..axis].iter().copied().fold(1, u64::saturating_mul);
    let agree = samples.iter().all(|sample| sample.encoding == samples[0].encoding);
    agree.then(|| Inline::join(&samples, rows.try_into().unwrap_or(usize::MAX)))
}

fn join_chunks(shares: &[Share<'_>], axis: usize) -> Result<Chunks> {
    let mut stretches = Vec::new();
    for Share { file, array } in shares {
        let Data::InPlace(chunks) = &array.data else { bail!(InvalidInput, "in {file} Zarr cannot read it in place") };
        let fills_alike = array.fill.value == shares[0].array.fill.value || !array.has_gaps();
        ensure!(fills_alike, InvalidInput, "in {file} it has another fill value");
        stretches.push(Stretch { file, length: array.shape[axis], chunks });
    }
    let step = common_step(&stretches, axis);
    let mut joined = Chunks { stored: Vec::new(), ..stretches[0].chunks.clone() };
    joined.shape[axis] = step;
    let mut start = 0;
    for Stretch { file, length, chunks } in stretches.into_iter().filter(|stretch| stretch.length > 0) {
        let mut chunks = chunks.clone();
        if chunks.divisible_axis() == Some(axis) && chunks.shape[axis] != step {
            ensure!(
                length / step <= MAX_PIECES,
                InvalidInput,
                "the files' lengths share no factor above {step}, so it has too many chunks"
            );
            chunks.divide(axis, step, length);
        }
        ensure!(chunks.encoding == joined.encoding, InvalidInput, "in {file} it has another type, order or filters");
        ensure!(
            chunks.shape == joined.shape,
            InvalidInput,
            "in {file} it has chunks of {:?}, not {:?}",
            chunks.shape,
            joined.shape
        );
        ensure!(
            start % step == 0,
            InvalidInput,
            "{file} starts at {start}, inside a chunk of length {step}, and Zarr's cannot be uneven"
        );
        chunks.stored.iter_mut().for_each(|chunk| chunk.origin[axis] += start);
        joined.stored.append(&mut chunks.stored);
        start += length;
    }
    Ok(joined)
}

/// The length of the joined array's chunks. Those that can be cut are, until each file starts with a chunk of its own.
fn common_step(stretches: &[Stretch<'_>], axis: usize) -> u64 {
    fn gcd(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { gcd(b, a % b) }
    }

    let first = stretches[0].chunks;
    if first.divisible_axis() != Some(axis) {
        return first.shape[axis];
    }
    let lengths = stretches[..stretches.len() - 1].iter().map(|stretch| stretch.length);
    let chunk_lengths = stretches.iter().filter(|stretch| stretch.length > 0).map(|stretch| stretch.chunks.shape[axis]);
    lengths.chain(chunk_lengths).fold(0, gcd).max(1)
}
