//! Joins the reference sets of several files along a named dimension.

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::array::{Array, Data};
use super::chunks::Chunks;
use super::inline::Inline;
use super::set::ReferenceSet;

/// Attributes of the CF conventions that say what the stored numbers mean. One array can have only one of each.
const MEANING: [&str; 13] = [
    "_FillValue",
    "_Unsigned",
    "add_offset",
    "calendar",
    "flag_masks",
    "flag_meanings",
    "flag_values",
    "missing_value",
    "scale_factor",
    "units",
    "valid_max",
    "valid_min",
    "valid_range",
];

/// The most pieces into which one file's share of an array is cut.
const MAX_PIECES: u64 = 1 << 20;

/// One file's share of an array.
struct Part<'a> {
    file: &'a str,
    array: Array,
}

/// The chunks of a [`Part`], and its length along the joined axis.
struct Share<'a> {
    file: &'a str,
    length: u64,
    chunks: &'a Chunks,
}

/// `sets` are those of `files`, of which there is at least one.
pub fn concat(mut sets: Vec<ReferenceSet>, files: &[String], dimension: &str) -> Result<ReferenceSet> {
    let has_dimension = |array: &Array| array.dimensions.iter().any(|name| name == dimension);
    ensure!(sets[0].arrays.values().any(has_dimension), "{}: {}", files[0], no_such_dimension(&sets[0], dimension));
    let mut joined = ReferenceSet::default();
    while let Some(path) = sets.iter().find_map(|set| set.arrays.keys().next().cloned()) {
        let parts = sets.iter_mut().zip(files).map(|(set, file)| {
            Ok(Part { file, array: set.arrays.remove(&path).ok_or_else(|| absence(set, &path, file))? })
        });
        let array = parts.collect::<Result<_>>().and_then(|parts| join(parts, dimension, &path, &mut joined));
        let array = array.with_context(|| format!("/{path} cannot be joined"))?;
        joined.arrays.extend(array.map(|array| (path, array)));
    }
    for set in sets {
        joined.notes.extend(set.notes);
        for (path, attributes) in set.groups {
            if *joined.groups.entry(path.clone()).or_insert_with(|| attributes.clone()) != attributes {
                joined.note(&path, OTHER_ATTRIBUTES);
            }
        }
    }
    Ok(joined)
}

const OTHER_ATTRIBUTES: &str = "its attributes differ between the files; the first file's are kept";

fn no_such_dimension(set: &ReferenceSet, dimension: &str) -> String {
    let mut names: Vec<_> = set.arrays.values().flat_map(|array| array.dimensions.clone()).collect();
    names.sort();
    names.dedup();
    format!("no array has the dimension {dimension}; there are: {}", names.join(", "))
}

fn absence(set: &ReferenceSet, path: &str, file: &str) -> anyhow::Error {
    let reason = set.notes.iter().find_map(|note| note.strip_prefix(&format!("/{path}: ")));
    anyhow!("in {file} it is {}", reason.unwrap_or("missing"))
}

/// `None` for a scalar that differs between the files, such as the time when each was made.
fn join(mut parts: Vec<Part<'_>>, dimension: &str, path: &str, joined: &mut ReferenceSet) -> Result<Option<Array>> {
    let first = &parts[0].array;
    let axis = first.dimensions.iter().position(|name| name == dimension);
    for part in &parts[1..] {
        check_agreement(first, &part.array, axis)
            .with_context(|| format!("{} and {} differ", parts[0].file, part.file))?;
    }
    if parts.iter().any(|part| part.array.attributes != first.attributes) {
        joined.note(path, OTHER_ATTRIBUTES);
    }
    let Some(axis) = axis else {
        if let Some(other) = parts.iter().find(|part| part.array.digest != first.digest) {
            let reason = format!(
                "it lacks the dimension {dimension}, and has other values in {} than in {}",
                other.file, parts[0].file
            );
            ensure!(first.shape.is_empty(), reason);
            joined.faults.push(format!("/{path} is left out: {reason}"));
            return Ok(None);
        }
        return Ok(Some(parts.swap_remove(0).array));
    };
    let length = parts.iter().try_fold(0_u64, |sum, part| sum.checked_add(part.array.shape[axis]));
    let length = length.context("it would be too long")?;
    let data = match join_samples(&parts, axis) {
        // xarray reads every coordinate when it opens the set, which should not touch every file.
        Some(inline) if first.shape.len() == 1 => Data::Inline(inline),
        inline => match (join_chunks(&parts, axis), inline) {
            (Ok(chunks), _) => Data::InPlace(chunks),
            (Err(_), Some(inline)) => Data::Inline(inline),
            (Err(error), None) => return Err(error),
        },
    };
    let mut array = Array { data, sample: None, ..parts.swap_remove(0).array };
    array.shape[axis] = length;
    Ok(Some(array))
}

fn check_agreement(first: &Array, other: &Array, axis: Option<usize>) -> Result<()> {
    let ours = &first.dimensions;
    let theirs = &other.dimensions;
    ensure!(ours == theirs, "the dimensions are {ours:?} and {theirs:?}");
    let mut lengths = first.shape.iter().zip(&other.shape).enumerate();
    let fits = lengths.all(|(index, (ours, theirs))| ours == theirs || Some(index) == axis);
    ensure!(fits, "the shapes are {:?} and {:?}", first.shape, other.shape);
    for name in MEANING {
        let [ours, theirs] = [first, other].map(|array| array.attributes.get(name).map_or("absent", String::as_str));
        ensure!(ours == theirs, "the attribute {name} is {ours} and {theirs}");
    }
    Ok(())
}

fn join_samples(parts: &[Part<'_>], axis: usize) -> Option<Inline> {
    let samples: Vec<_> = parts.iter().map(|part| part.array.sample.as_ref()).collect::<Option<_>>()?;
    let rows = parts[0].array.shape[..axis].iter().copied().fold(1, u64::saturating_mul);
    let agree = samples.iter().all(|sample| sample.encoding == samples[0].encoding);
    agree.then(|| Inline::join(&samples, rows.try_into().unwrap_or(usize::MAX)))
}

fn join_chunks(parts: &[Part<'_>], axis: usize) -> Result<Chunks> {
    let mut shares = Vec::new();
    for Part { file, array } in parts {
        let Data::InPlace(chunks) = &array.data else { bail!("in {file} Zarr cannot read it in place") };
        let fills_alike = array.fill.value == parts[0].array.fill.value || !array.has_gaps();
        ensure!(fills_alike, "in {file} it has another fill value");
        shares.push(Share { file, length: array.shape[axis], chunks });
    }
    let step = common_step(&shares, axis);
    let mut joined = Chunks { stored: Vec::new(), ..shares[0].chunks.clone() };
    joined.shape[axis] = step;
    let mut start = 0;
    for Share { file, length, chunks } in shares.into_iter().filter(|share| share.length > 0) {
        let mut chunks = chunks.clone();
        if chunks.divisible_axis() == Some(axis) && chunks.shape[axis] != step {
            ensure!(
                length / step <= MAX_PIECES,
                "the files' lengths share no factor above {step}, so it has too many chunks"
            );
            chunks.divide(axis, step, length);
        }
        ensure!(chunks.encoding == joined.encoding, "in {file} it has another type, order or filters");
        ensure!(chunks.shape == joined.shape, "in {file} it has chunks of {:?}, not {:?}", chunks.shape, joined.shape);
        ensure!(
            start % step == 0,
            "{file} starts at {start}, inside a chunk of length {step}, and Zarr's cannot be uneven"
        );
        chunks.stored.iter_mut().for_each(|chunk| chunk.origin[axis] += start);
        joined.stored.append(&mut chunks.stored);
        start += length;
    }
    Ok(joined)
}

/// The length of the joined array's chunks. Those that can be cut are, until each file starts with a chunk of its own.
fn common_step(shares: &[Share<'_>], axis: usize) -> u64 {
    fn gcd(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { gcd(b, a % b) }
    }

    let first = shares[0].chunks;
    if first.divisible_axis() != Some(axis) {
        return first.shape[axis];
    }
    let lengths = shares[..shares.len() - 1].iter().map(|share| share.length);
    let chunk_lengths = shares.iter().filter(|share| share.length > 0).map(|share| share.chunks.shape[axis]);
    lengths.chain(chunk_lengths).fold(0, gcd).max(1)
}
