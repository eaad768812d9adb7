//! Random element types, and random values of them.

use anyhow::Result;
use fastrand::Rng;
use h5_write::{
    ByteOrder, DType, DynArray, Element, Encoding, Field, FloatFormat, FloatType, IntType, Kind, Padding, Reference,
    ReferenceKind, StringType, Variant,
};

const WORDS: [&str; 6] = ["", "a", "größe", "温度", "two words", "a text that is somewhat longer than the others"];

/// The references that values may hold. Each list has a null reference.
pub struct Targets {
    pub objects: Vec<Reference>,
    pub regions: Vec<Reference>,
}

#[derive(Clone)]
pub enum Elements {
    /// A type without pointers.
    Fixed(DType),
    Text,
    TextPair,
    Sequence,
    Record,
    Object,
    Region,
}

#[derive(Element, Clone, Default)]
struct Observation {
    id: u8,
    station: String,
    samples: Vec<f32>,
    instrument: Reference,
}

impl Elements {
    pub fn random(rng: &mut Rng) -> Result<Self> {
        let with_pointers = [Self::Text, Self::TextPair, Self::Sequence, Self::Record, Self::Object, Self::Region];
        Ok(if rng.u8(..4) == 0 { pick(rng, &with_pointers) } else { Self::Fixed(fixed_type(rng, 0)?) })
    }

    pub fn dtype(&self) -> Result<DType> {
        Ok(self.zero()?.dtype().clone())
    }

    /// One element as it reads when it was never written.
    pub fn zero(&self) -> Result<DynArray> {
        Ok(match self {
            Self::Fixed(dtype) => DynArray::from_bytes([1u64], dtype.clone(), vec![0; dtype.size()]),
            Self::Text => DynArray::new([String::new()]),
            Self::TextPair => DynArray::new([<[String; 2]>::default()]),
            Self::Sequence => DynArray::new([Vec::<i16>::new()]),
            Self::Record => DynArray::new([Observation::default()]),
            Self::Object => DynArray::new([Reference::default()]),
            Self::Region => DynArray::new([Reference::default()])?.astype(&DType::reference(ReferenceKind::Region)),
        }?)
    }

    pub fn values(&self, rng: &mut Rng, shape: &[u64], targets: &Targets) -> Result<DynArray> {
        let count = shape.iter().product::<u64>() as usize;
        let word = |rng: &mut Rng| pick(rng, &WORDS).to_owned();
        let values = match self {
            Self::Fixed(dtype) => {
                let mut bytes = vec![0; count * dtype.size()];
                bytes.chunks_mut(dtype.size()).for_each(|element| fill(rng, dtype, element));
                DynArray::from_bytes([count], dtype.clone(), bytes)
            }
            Self::Text => DynArray::new(many(rng, count, word)),
            Self::TextPair => DynArray::new(many(rng, count, |rng| [word(rng), word(rng)])),
            Self::Sequence => DynArray::new(many(rng, count, |rng| (-2..rng.i16(-2..6)).collect::<Vec<_>>())),
            Self::Record => DynArray::new(many(rng, count, |rng| Observation {
                id: rng.u8(..),
                station: word(rng),
                samples: vec![rng.f32(); rng.usize(..3)],
                instrument: pick(rng, &targets.objects),
            })),
            Self::Object => DynArray::new(many(rng, count, |rng| pick(rng, &targets.objects))),
            Self::Region => DynArray::new(many(rng, count, |rng| pick(rng, &targets.regions)))?.astype(&self.dtype()?),
        };
        Ok(values?.reshape(shape)?)
    }
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn many<T>(rng: &mut Rng, count: usize, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..count).map(|_| make(rng)).collect()
}

fn fixed_type(rng: &mut Rng, depth: u32) -> Result<DType> {
    let order = pick(rng, &[ByteOrder::Little, ByteOrder::Big]);
    let size = pick(rng, &[1, 2, 4, 8]);
    let signed = rng.bool();
    let bits = 8 * size as u32;
    let int = IntType::new(signed, bits, order);
    let floats = [(2, FloatFormat::F16), (2, FloatFormat::BF16), (4, FloatFormat::F32), (8, FloatFormat::F64)];
    let (float_size, format) = pick(rng, &floats);
    let paddings = [Padding::NullPadded, Padding::NullTerminated, Padding::SpacePadded];
    let text = StringType::new(pick(rng, &[Encoding::Ascii, Encoding::Utf8]), pick(rng, &paddings));
    Ok(match rng.u8(..if depth < 2 { 17 } else { 14 }) {
        0..4 => DType::new(size, Kind::Int(int)),
        4..7 => DType::new(float_size, Kind::Float(FloatType::new(format, order))),
        7 => DType::new(size, Kind::Int(IntType::new(signed, bits - 3, order).with_offset(2))),
        8 => DType::new(size, Kind::Bitfield(IntType::new(false, bits, order))),
        9 => DType::new(1, Kind::Bool),
        10 => DType::new(8, Kind::Complex(FloatType::new(FloatFormat::F32, order))),
        11 => DType::new(rng.usize(1..12), Kind::String(text)),
        12 => DType::new(rng.usize(1..12), Kind::Opaque(pick(rng, &["", "a tag"]).into())),
        13 => DType::new(size, Kind::Enum(int, [Variant::new("OFF", 0), Variant::new("VERY_BRIGHT", 100)].into())),
        14 => DType::array(fixed_type(rng, 2)?, &[rng.u64(1..4), 2][..rng.usize(1..=2)]),
        _ => return record_type(rng, depth),
    }?)
}

/// Members with gaps between them, listed in any order.
fn record_type(rng: &mut Rng, depth: u32) -> Result<DType> {
    let mut fields = Vec::new();
    let mut size = 0;
    for index in 0..rng.u8(1..5) {
        let field = Field::new(format!("member {index}"), size, fixed_type(rng, depth + 1)?);
        size += field.dtype().size() + pick(rng, &[0, 0, 0, 3, 70]);
        fields.push(field);
    }
    rng.shuffle(&mut fields);
    Ok(DType::new(size, Kind::Record(fields.into()))?)
}

fn fill(rng: &mut Rng, dtype: &DType, element: &mut [u8]) {
    match dtype.kind() {
        Kind::Bool => element[0] = rng.u8(..2),
        Kind::String(text) => {
            element.fill(if text.padding() == Padding::SpacePadded { b' ' } else { 0 });
            element.iter_mut().take(rng.usize(..=dtype.size())).for_each(|byte| *byte = rng.u8(b'a'..=b'z'));
        }
        Kind::Array(base, _) => element.chunks_mut(base.size()).for_each(|item| fill(rng, base, item)),
        Kind::Record(fields) => {
            for field in fields.iter() {
                fill(rng, field.dtype(), &mut element[field.offset()..][..field.dtype().size()]);
            }
        }
        _ => rng.fill(element),
    }
}
