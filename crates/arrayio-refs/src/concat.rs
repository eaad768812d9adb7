//! Joins the reference sets of several files along a named dimension.
//!
//! The layout of `h5-netcdf`'s joined view says whether the files fit together. What is left here is to fit their chunks
//! into Zarr's grid.

use array_core::internal::{Context, bail, ensure, error};
use array_core::{DynArray, Error, Result};
use h5_conventions::cf::{FILL_VALUE, UNITS};
use h5_netcdf::joining::{Layout, Role, Survey, check_dimension};
use serde_json::json;

use crate::array::{Array, Data, Fill};
use crate::chunks::Chunks;
use crate::contents::Contents;
use crate::inline::Inline;
use crate::notes::{NoteKind, Notes};
use crate::{attributes, types};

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
    let surveys = Vec::from_iter(sets.iter_mut().zip(files).map(|(set, file)| take_survey(set, file)));
    let surveys = Vec::from_iter(&surveys);
    check_dimension(surveys[0], dimension)?;
    let mut joined = Contents::default();
    while let Some(path) = sets.iter().find_map(|set| set.arrays.keys().next().cloned()) {
        let shares = sets.iter_mut().zip(files).map(|(set, file)| {
            Ok(Share { file, array: set.arrays.remove(&path).ok_or_else(|| absence(set, &path, file))? })
        });
        let array = shares
            .collect::<Result<_>>()
            .and_then(|shares| join(shares, &surveys, dimension, &path, &mut joined.notes));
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

fn take_survey(set: &mut Contents, file: &str) -> Survey {
    let mut survey = Survey::new(file);
    for (path, array) in &mut set.arrays {
        if let Some(share) = array.share.take() {
            survey.add(&format!("/{path}"), share);
        }
    }
    survey.finished()
}

fn absence(set: &Contents, path: &str, file: &str) -> Error {
    match set.notes.iter().find(|note| note.path()[1..] == *path) {
        Some(note) => error!(InvalidInput, "in {file} it is left out: {}", note.reason()),
        None => error!(InvalidInput, "in {file} it is missing"),
    }
}

/// Joins one array. Returns `None` for a scalar that differs between the files, such as the time when each was made.
fn join(
    mut shares: Vec<Share<'_>>,
    surveys: &[&Survey],
    dimension: &str,
    path: &str,
    notes: &mut Notes,
) -> Result<Option<Array>> {
    let layout = Layout::of(path, surveys, dimension)?;
    if let Role::Differing(difference) = &layout.role {
        notes.add(path, NoteKind::Lost, difference);
        return Ok(None);
    }
    if let Role::Joined(axis) = layout.role
        && let Err(difference) = layout.check_as_stored(path, surveys)
    {
        let times = layout.recoded_samples(path, surveys)?.ok_or(difference)?;
        notes.add(path, NoteKind::Changed, "its times are counted in common units");
        return with_times(shares.swap_remove(0).array, &times, &layout, axis).map(Some);
    }
    if shares.iter().any(|share| share.array.attributes != shares[0].array.attributes) {
        notes.add(path, NoteKind::Changed, OTHER_ATTRIBUTES);
    }
    let Role::Joined(axis) = layout.role else { return Ok(Some(shares.swap_remove(0).array)) };
    let data = match join_samples(&shares, axis) {
        // xarray reads every coordinate when it opens the set, which should not touch every file.
        Some(inline) if layout.shape.len() == 1 => Data::Inline(inline),
        inline => match (join_chunks(&shares, axis), inline) {
            (Ok(chunks), _) => Data::InPlace(chunks),
            (Err(_), Some(inline)) => Data::Inline(inline),
            (Err(error), None) => return Err(error),
        },
    };
    Ok(Some(Array { data, shape: layout.shape, sample: None, ..shares.swap_remove(0).array }))
}

/// The first file's array with the rebased `times` of all files, which go into the set.
fn with_times(mut array: Array, times: &[DynArray], layout: &Layout, axis: usize) -> Result<Array> {
    let recoding = &layout.recoding;
    array.attributes.retain(|name, _| !recoding.dropped.contains(&&**name));
    if let (Some(own), Some(units)) = (array.attributes.get_mut(UNITS), &recoding.units) {
        *own = json!(units).to_string();
    }
    if let Some(fill) = &recoding.fill {
        array.attributes.insert(FILL_VALUE.into(), attributes::to_text(fill)?);
        array.fill = Fill { value: types::fill_value(fill), means_missing: true };
    }
    let parts = times.iter().map(Inline::new).collect::<Result<Vec<_>>>()?;
    let data = Data::Inline(Inline::join(&Vec::from_iter(&parts), rows_before(axis, &layout.shape)));
    Ok(Array { data, shape: layout.shape.clone(), sample: None, ..array })
}

fn join_samples(shares: &[Share<'_>], axis: usize) -> Option<Inline> {
    let samples: Vec<_> = shares.iter().map(|share| share.array.sample.as_ref()).collect::<Option<_>>()?;
    let agree = samples.iter().all(|sample| sample.encoding == samples[0].encoding);
    agree.then(|| Inline::join(&samples, rows_before(axis, &shares[0].array.shape)))
}

fn rows_before(axis: usize, shape: &[u64]) -> usize {
    shape[..axis].iter().copied().fold(1, u64::saturating_mul).try_into().unwrap_or(usize::MAX)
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
