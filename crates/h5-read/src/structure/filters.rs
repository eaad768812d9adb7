//! Hands a file's description of its filters to h5-filters.

use h5_filters::StoredFilter;
use h5_format::message::{FilterDescription, FilterPipeline};

/// The filters of a pipeline message, in the order in which they are applied.
pub fn stored_filters(pipeline: FilterPipeline) -> Vec<StoredFilter> {
    let convert = |filter: FilterDescription| {
        let flags = if filter.is_optional { StoredFilter::OPTIONAL } else { 0 };
        let name = String::from_utf8_lossy(&filter.name);
        StoredFilter::new(filter.id, filter.client_values).with_name(name).with_flags(flags)
    };
    pipeline.0.into_iter().map(convert).collect()
}
