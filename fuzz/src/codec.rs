//! One target for each codec that is written here. The input describes a chunk, and ends with its stored bytes.

use h5_filters::{ByteOrder, ChunkInfo, Codec, DType, Kind, Pipeline, Registry, Result, Scratch, StoredFilter};
use h5_format::{Decoder, Encoder, Sizes};
use h5_read::Limit;

use crate::fixtures::Case;
use crate::survey::limits;
use crate::{Target, blocks, fixtures};

/// The ids of the filters that a target chooses from.
pub struct Filters(&'static [u16]);

impl Filters {
    pub fn named(name: &str) -> Option<Self> {
        Some(Self(match name {
            "standard" => &[1, 2, 3, 32022],
            "szip" => &[4],
            "nbit" => &[5],
            "scale-offset" => &[6],
            "lzf" => &[32000],
            "lzo" => &[305],
            "vbz" => &[32020],
            "blosc" => &[32001, 32026, 3],
            "lz4-bitshuffle" => &[32004, 32008, 3],
            "zfp" => &[32013],
            _ => return None,
        }))
    }

    /// The input for a chunk, if that uses only this target's filters.
    fn encode(&self, case: &Case) -> Option<Vec<u8>> {
        let mut input = Vec::new();
        let e = &mut Encoder::new(&mut input, Sizes::STANDARD);
        e.bytes(&case.dtype.as_bytes()[..2]).u8(case.dtype[2..].parse().ok()?).u8(case.shape.len() as u8);
        case.shape.iter().for_each(|&extent| _ = e.u16(extent));
        e.u8(case.filters.len() as u8);
        for (id, values) in &case.filters {
            e.u8(self.0.iter().position(|own| own == id)? as u8).u8(values.len() as u8);
            values.iter().for_each(|&value| _ = e.u32(value));
        }
        e.bytes(&case.stored);
        Some(input)
    }

    fn decode(&self, d: &mut Decoder) -> Result<Pipeline> {
        let order = if d.u8()? == b'>' { ByteOrder::Big } else { ByteOrder::Little };
        let dtype = match (d.u8()?, d.u8()?) {
            (b'i' | b'u', 4) => DType::of::<i32>(),
            (b'i' | b'u', 8) => DType::of::<i64>(),
            (b'f', 4) => DType::of::<f32>(),
            (b'f', 8) => DType::of::<f64>(),
            (_, size) => DType::new(size.max(1).into(), Kind::Opaque("".into()))?,
        };
        let shape = list(d, |d| Ok(d.u16()?.max(1)))?;
        let chunk = ChunkInfo::new(shape, dtype.with_order(order))?;
        limits().check(Limit::ChunkBytes, chunk.byte_len() as u64)?;
        let filters =
            list(d, |d| Ok(StoredFilter::new(self.0[usize::from(d.u8()?) % self.0.len()], list(d, Decoder::u32)?)))?;
        Pipeline::new(filters, chunk, &Registry::default())
    }
}

fn list<'a, T>(d: &mut Decoder<'a>, item: impl FnMut(&mut Decoder<'a>) -> Result<T>) -> Result<Vec<T>> {
    let count = d.u8()?;
    d.repeat(count.into(), item)
}

impl Target for Filters {
    fn seeds(&self) -> Vec<Vec<u8>> {
        fixtures::chunks().chain(blocks::small_cases()).filter_map(|case| self.encode(&case)).collect()
    }

    fn run(&self, input: &[u8]) {
        let d = &mut Decoder::new(input, Sizes::STANDARD);
        let scratch = &mut Scratch::default();
        let Ok(pipeline) = self.decode(d) else { return };
        let chunk = pipeline.decode(d.rest(), 0, scratch).map(Vec::from).ok();
        _ = blocks::check_parts(&pipeline, d.rest(), chunk.as_deref(), scratch);
        let Some(chunk) = chunk else { return };
        // A decoder that left bytes unwritten would give out what its buffer held before.
        let mut again = vec![0xa5; chunk.len()];
        pipeline.decode_into(d.rest(), 0, &mut again, scratch).unwrap();
        assert!(again == chunk, "the result depends on the buffer");
        // An edit encodes from the stored client values. Narrow pixels and numbers lose nothing, since they were decoded.
        if let Ok((stored, mask)) = pipeline.encode(&chunk, scratch).map(|(bytes, mask)| (bytes.to_vec(), mask)) {
            let back = pipeline.decode(&stored, mask, scratch).unwrap();
            assert!(back == chunk || pipeline.may_be_lossy(), "a chunk changes when it is edited");
        }
        check_rewritten(&pipeline, &chunk, scratch);
    }
}

/// `convert` writes with the filters that a file names.
fn check_rewritten(read: &Pipeline, chunk: &[u8], scratch: &mut Scratch) {
    let codecs: Vec<_> = read.filters().map(Codec::from).collect();
    let Ok(pipeline) = Pipeline::for_writing(&codecs, read.chunk().clone(), &Registry::default()) else { return };
    let Ok((stored, mask)) = pipeline.encode(chunk, scratch).map(|(bytes, mask)| (bytes.to_vec(), mask)) else {
        return;
    };
    let back = pipeline.decode(&stored, mask, scratch).unwrap();
    assert!(back == chunk || pipeline.may_be_lossy(), "a chunk changes when it is written and read");
}
