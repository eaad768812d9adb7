//! Runs nom parsers over one bounded structure, and knows the file's field widths (section I).

use array_core::Result;
use array_core::internal::{ensure, error};
use nom::Parser;
use nom::bytes::complete::{take, take_till};
use nom::number::complete::{le_u8, le_u16, le_u32, le_u64};

use crate::{Address, Sizes, checksum};

/// A position within the bytes of a structure.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    whole: &'a [u8],
    rest: &'a [u8],
    pub sizes: Sizes,
}

impl<'a> Decoder<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], sizes: Sizes) -> Self {
        Self { whole: bytes, rest: bytes, sizes }
    }

    /// Applies any nom parser and moves past what it took.
    #[inline]
    pub fn parse<P: Parser<&'a [u8], Error = ()>>(&mut self, mut parser: P) -> Result<P::Output> {
        let size = self.whole.len();
        let (rest, output) = parser
            .parse_complete(self.rest)
            .map_err(|_| error!(Corrupt, "a field reaches past the structure's {size} bytes"))?;
        self.rest = rest;
        Ok(output)
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.whole.len() - self.rest.len()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.parse(take(count))
    }

    #[inline]
    pub fn skip(&mut self, count: usize) -> Result<()> {
        self.bytes(count).map(drop)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.parse(le_u8)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.parse(le_u16)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.parse(le_u32)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        self.parse(le_u64)
    }

    /// A little-endian number of `width` bytes.
    #[inline]
    pub fn uint(&mut self, width: usize) -> Result<u64> {
        number(self.bytes(width)?)
    }

    /// A number of `width` bytes in which all ones stand for "undefined" or "unlimited".
    #[inline]
    pub fn optional_uint(&mut self, width: usize) -> Result<Option<u64>> {
        let bytes = self.bytes(width)?;
        if bytes.iter().all(|&byte| byte == 0xff) { Ok(None) } else { number(bytes).map(Some) }
    }

    #[inline]
    pub fn length(&mut self) -> Result<u64> {
        self.uint(self.sizes.length.into())
    }

    #[inline]
    pub fn address(&mut self) -> Result<Option<Address>> {
        Ok(self.optional_uint(self.sizes.offset.into())?.map(Address))
    }

    /// An address that the format requires; `of` names its target for the error.
    #[inline]
    pub fn defined_address(&mut self, of: &str) -> Result<Address> {
        self.address()?.ok_or_else(|| error!(Corrupt, "the address of {of} is undefined"))
    }

    /// The bytes up to a NUL, which is consumed too.
    pub fn c_string(&mut self) -> Result<&'a [u8]> {
        self.parse((take_till(|byte| byte == 0), le_u8)).map(|(text, _)| text)
    }

    pub fn signature(&mut self, expected: &[u8; 4]) -> Result<()> {
        let found = self.bytes(4)?;
        ensure!(
            found == expected,
            Corrupt,
            "expected the signature \"{}\", found \"{}\"",
            expected.escape_ascii(),
            found.escape_ascii()
        );
        Ok(())
    }

    /// A version byte within `known`.
    #[inline]
    pub fn version(&mut self, known: std::ops::RangeInclusive<u8>) -> Result<u8> {
        let version = self.u8()?;
        ensure!(known.contains(&version), Unsupported, "version {version} is unknown");
        Ok(version)
    }

    /// A byte of flags, of which only those in `known` may be set.
    #[inline]
    pub fn flags(&mut self, known: u8) -> Result<u8> {
        let flags = self.u8()?;
        ensure!(flags & !known == 0, Unsupported, "the flags {:#04x} are unknown", flags & !known);
        Ok(flags)
    }

    /// `count` items of at least one byte each. A count from the file cannot allocate more than its bytes hold.
    pub fn repeat<T>(&mut self, count: u64, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let left = self.rest.len();
        ensure!(count <= left as u64, Corrupt, "{count} items do not fit the {left} bytes that are left");
        (0..count).map(|_| item(self)).collect()
    }

    /// Reads a checksum and compares it with that of everything before it.
    pub fn checksum(&mut self) -> Result<()> {
        let covered = &self.whole[..self.position()];
        checksum::verify(covered, self.u32()?)
    }
}

#[inline]
fn number(bytes: &[u8]) -> Result<u64> {
    if let Ok(word) = bytes.try_into() {
        return Ok(u64::from_le_bytes(word));
    }
    ensure!(bytes.iter().skip(8).all(|&byte| byte == 0), Unsupported, "a number does not fit 64 bits");
    Ok(bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}
