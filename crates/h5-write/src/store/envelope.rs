//! The frame of what a writer and its workers send each other: a signature, a version, fields and a checksum.

use array_core::Result;
use array_core::internal::{Context, Dims, to_usize};
use h5_format::{Decoder, Encoder, Sizes};

use super::encoded;

const VERSION: u8 = 1;

pub fn seal(signature: &[u8; 4], fields: impl FnOnce(&mut Encoder<'_>)) -> Vec<u8> {
    encoded(Sizes::STANDARD, |e| {
        fields(e.bytes(signature).u8(VERSION));
        e.checksum();
    })
}

/// Returns the fields, and the bytes that follow the frame. Errors call the message `name`.
pub fn open<'a, T>(
    bytes: &'a [u8],
    signature: &[u8; 4],
    name: &str,
    fields: impl FnOnce(&mut Decoder<'a>) -> Result<T>,
) -> Result<(T, &'a [u8])> {
    let decode = |d: &mut Decoder<'a>| -> Result<_> {
        d.signature(signature)?;
        d.version(VERSION..=VERSION)?;
        let value = fields(d)?;
        d.checksum().map(|()| (value, d.rest()))
    };
    decode(&mut Decoder::new(bytes, Sizes::STANDARD)).context(|| name)
}

pub fn put_bytes(e: &mut Encoder<'_>, bytes: &[u8]) {
    e.u64(bytes.len() as u64).bytes(bytes);
}

pub fn take_bytes<'a>(d: &mut Decoder<'a>) -> Result<&'a [u8]> {
    let len = to_usize(d.u64()?)?;
    d.bytes(len)
}

pub fn put_numbers(e: &mut Encoder<'_>, numbers: &[u64]) {
    e.u64(numbers.len() as u64);
    numbers.iter().for_each(|&number| _ = e.u64(number));
}

pub fn take_numbers(d: &mut Decoder<'_>) -> Result<Dims> {
    let count = d.u64()?;
    d.repeat(count, Decoder::u64).map(Dims::from_vec)
}

/// For one of HDF5's messages, whose padding counts from its own start.
pub fn put_nested(e: &mut Encoder<'_>, encode: impl FnOnce(&mut Encoder<'_>)) {
    put_bytes(e, &encoded(Sizes::STANDARD, encode));
}

pub fn take_nested<T>(d: &mut Decoder<'_>, decode: impl FnOnce(&mut Decoder<'_>) -> Result<T>) -> Result<T> {
    decode(&mut Decoder::new(take_bytes(d)?, Sizes::STANDARD))
}
