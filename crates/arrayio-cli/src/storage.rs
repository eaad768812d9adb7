//! How an array is stored, in the same terms for all formats.

use std::ops::ControlFlow;

use anyhow::Result;
use arrayio::h5::{Layout, StoredFilter};
use arrayio::npz::Compression;
use arrayio::{AnyArray, ReadArray};

use crate::escape::{escaped, tuple};

/// A ratio comes from no more chunks than this, so that it takes no time whatever the size.
const SAMPLED_CHUNKS: u64 = 2000;

pub struct Storage {
    /// Empty for plain contiguous data.
    pub layout: String,
    pub filters: Vec<String>,
}

impl Storage {
    pub fn of(array: &AnyArray) -> Result<Self> {
        let order = |is_fortran| if is_fortran { "Fortran order" } else { "" }.to_owned();
        Ok(match array {
            AnyArray::Npy(file) => Self { layout: order(file.header().fortran_order()), filters: Vec::new() },
            AnyArray::Npz(array) => {
                let filters = (array.member().compression() != Compression::Stored).then(|| "deflate".into());
                Self { layout: order(array.header().fortran_order()), filters: filters.into_iter().collect() }
            }
            AnyArray::Dataset(dataset) => {
                let layout = match (dataset.layout()?, dataset.chunk_shape()) {
                    (_, Some(chunk)) => format!("chunks {}", tuple(chunk)),
                    (Layout::Contiguous, _) => String::new(),
                    (other, _) => format!("{other:?}").to_lowercase(),
                };
                Self { layout, filters: dataset.filters()?.iter().map(filter_name).collect() }
            }
            _ => Self { layout: String::new(), filters: Vec::new() },
        })
    }
}

/// The usual name of a filter, with its level if that is its only setting.
fn filter_name(filter: &StoredFilter) -> String {
    // A file's own name for a filter is often a whole sentence.
    let usual = StoredFilter::new(filter.id(), []);
    match (usual.name(), filter.client_values()) {
        (name @ ("deflate" | "zstd" | "bzip2"), [level]) => format!("{name} {}", level.cast_signed()),
        ("", _) => escaped(filter.to_string()),
        (name, _) => name.into(),
    }
}

/// How many times smaller filters have made what is stored, with `~` if that is judged by the first chunks.
pub fn ratio(array: &AnyArray) -> Result<Option<String>> {
    let mut plain = 0.0;
    let mut stored = 0.0;
    let mut count = 0;
    match array {
        AnyArray::Npz(array) => {
            plain = array.member().size() as f64;
            stored = array.member().stored_size() as f64;
        }
        AnyArray::Dataset(dataset) => dataset.for_each_chunk(|chunk| {
            let axes = chunk.origin().iter().zip(dataset.chunk_shape().unwrap_or_default()).zip(dataset.shape());
            let inside = axes.map(|((&start, &length), extent)| length.min(extent.saturating_sub(start)) as f64);
            plain += inside.product::<f64>() * dataset.dtype().size() as f64;
            stored += (chunk.byte_range().end - chunk.byte_range().start) as f64;
            count += 1;
            if count > SAMPLED_CHUNKS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?,
        _ => {}
    }
    Ok((stored > 0.0).then(|| format!("{}{:.2}x", if count > SAMPLED_CHUNKS { "~" } else { "" }, plain / stored)))
}
