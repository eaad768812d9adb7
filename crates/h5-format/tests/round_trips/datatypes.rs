//! Element types, nested in each other.

use array_core::{
    ByteOrder, DType, Encoding, Field, FloatFormat, FloatType, IntType, Kind, Limits, Padding, StringType, Variant,
};
use h5_format::Decoder;
use h5_format::message::Datatype;

use crate::random::{Random, cases};

fn dtype(r: &mut Random, depth: u8) -> DType {
    let order = r.choice([ByteOrder::Little, ByteOrder::Big]).unwrap();
    let size = 1 << r.u8(..4);
    let int = IntType::new(r.bool(), 8 * size as u32, order);
    let padding = r.choice([Padding::NullPadded, Padding::NullTerminated, Padding::SpacePadded]).unwrap();
    let text = StringType::new(r.choice([Encoding::Ascii, Encoding::Utf8]).unwrap(), padding);
    let (float_size, format) = r.choice([(2, FloatFormat::F16), (4, FloatFormat::F32), (8, FloatFormat::F64)]).unwrap();
    let made = match r.u8(..if depth < 3 { 10 } else { 6 }) {
        0 => DType::new(size, Kind::Int(int)),
        1 => DType::new(size, Kind::Int(IntType::new(r.bool(), r.u32(1..=5), order).with_offset(r.u32(..=3)))),
        2 => DType::new(float_size, Kind::Float(FloatType::new(format, order))),
        3 => DType::new(r.usize(1..70_000), Kind::String(text)),
        4 => DType::new(r.usize(1..20), Kind::Opaque("t".repeat(r.usize(..20)).into())),
        5 => DType::new(size, Kind::Enum(int, [Variant::new("OFF", 0), Variant::new("BRIGHT", 100)].into())),
        6 | 7 => DType::array(dtype(r, 3), r.many(1..=3, |r| r.u64(1..4))),
        _ => record(r, depth),
    };
    made.unwrap()
}

/// Members with gaps between them.
fn record(r: &mut Random, depth: u8) -> array_core::Result<DType> {
    let mut size = 0;
    let fields = r.many(1..=4, |r| {
        let field = Field::new(format!("{size}{}", "x".repeat(r.usize(..10))), size, dtype(r, depth + 1));
        size += field.dtype().size() + r.usize(..3);
        field
    });
    DType::new(size, Kind::Record(fields.into()))
}

#[test]
fn nested_types() {
    for mut r in cases() {
        let dtype = dtype(&mut r, 0);
        let bytes = r.encoded(|e| Datatype::from_dtype(&dtype).unwrap().encode(e));
        let decoder = &mut Decoder::new(&bytes, r.sizes);
        let found = Datatype::decode(decoder, &Limits::default()).unwrap();
        assert_eq!((found.to_dtype().unwrap(), decoder.rest()), (dtype, &[][..]));
    }
}
