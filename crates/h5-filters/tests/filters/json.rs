//! Chunks in JSON, as `xtask/python/filters` writes them.

use array_core::IntType;
use h5_filters::{ByteOrder, ChunkInfo, Codec, DType, Kind, Pipeline, Registry, Result, StoredFilter};
use serde_json::Value;

pub fn hex(text: &Value) -> Vec<u8> {
    let digit = |digit: u8| char::from(digit).to_digit(16).unwrap() as u8;
    text.as_str().unwrap().as_bytes().chunks(2).map(|pair| digit(pair[0]) << 4 | digit(pair[1])).collect()
}

pub fn mask(case: &Value) -> u32 {
    serde_json::from_value(case["mask"].clone()).unwrap()
}

/// Ids with their client values or options.
pub fn filters(list: &Value) -> Vec<(u16, Vec<u32>)> {
    serde_json::from_value(list.clone()).unwrap()
}

pub fn filters_of(pipeline: &Pipeline) -> Vec<(u16, Vec<u32>)> {
    pipeline.filters().map(|filter| (filter.id(), filter.client_values().to_vec())).collect()
}

pub fn chunk(case: &Value) -> Result<ChunkInfo> {
    let shape: Vec<u64> = serde_json::from_value(case["shape"].clone()).unwrap();
    let (order, name) = case["dtype"].as_str().unwrap().split_at(1);
    let order = if order == ">" { ByteOrder::Big } else { ByteOrder::Little };
    let class = &name[..1];
    let size = name[1..].parse::<u32>().unwrap();
    let dtype = match (class, size) {
        ("i" | "u", _) => {
            let [precision, offset] = serde_json::from_value(case["bits"].clone()).unwrap_or([8 * size, 0]);
            DType::new(size as usize, Kind::Int(IntType::new(class == "i", precision, order).with_offset(offset)))?
        }
        ("f", 4) => DType::of::<f32>().with_order(order),
        ("f", 8) => DType::of::<f64>().with_order(order),
        _ => DType::new(size as usize, Kind::Opaque("".into()))?,
    };
    Ok(ChunkInfo::new(shape, dtype)?.with_fill_value(&case.get("fill").map(hex).unwrap_or_default()))
}

pub fn reader(case: &Value, registry: &Registry) -> Result<Pipeline> {
    let stored = filters(&case["filters"]).into_iter().map(|(id, values)| StoredFilter::new(id, values));
    Pipeline::new(stored, chunk(case)?, registry)
}

pub fn writer(case: &Value, registry: &Registry) -> Result<Pipeline> {
    let codecs: Vec<_> = filters(&case["codecs"]).into_iter().map(|(id, options)| Codec::new(id, options)).collect();
    Pipeline::for_writing(&codecs, chunk(case)?, registry)
}

/// The default back ends first, and then each other that is compiled in.
pub fn registries() -> Vec<Registry> {
    vec![
        Registry::default(),
        #[cfg(feature = "flate2")]
        Registry::default().prefer(h5_filters::Backend::Flate2),
        #[cfg(feature = "libdeflate")]
        Registry::default().prefer(h5_filters::Backend::Libdeflate),
        #[cfg(feature = "zfp-sys")]
        Registry::default().prefer(h5_filters::Backend::ZfpSys),
    ]
}
