//! Strings of all kinds, and the types that hold them as bytes. In between, text is UTF-8 without padding.

use std::borrow::Cow;

use super::Mode;
use crate::model::{ByteOrder, DType, Encoding, Heap, Kind, Padding, Result, StringType, ensure, error, not_utf8};

/// A type whose elements are a string of bytes each.
#[derive(Clone, Copy, Debug)]
pub(super) enum ByteString {
    Fixed(StringType),
    Variable,
    /// `Vec<u8>`.
    Sequence,
    /// `[u8; N]`, or opaque data.
    Block,
}

impl ByteString {
    pub(super) fn of(dtype: &DType) -> Option<Self> {
        let is_byte = |base: &DType| base.with_order(ByteOrder::NATIVE) == DType::of::<u8>();
        match dtype.kind() {
            Kind::String(text) => Some(Self::Fixed(*text)),
            Kind::VarString(_) => Some(Self::Variable),
            Kind::Sequence(base) if is_byte(base) => Some(Self::Sequence),
            Kind::Array(base, _) if is_byte(base) => Some(Self::Block),
            Kind::Opaque(_) => Some(Self::Block),
            _ => None,
        }
    }

    pub(super) fn converts_to(self, size: usize, other: Self, other_size: usize, mode: Mode) -> bool {
        match (self, other) {
            (Self::Block, Self::Block) => size == other_size,
            (Self::Fixed(text), Self::Block) => size <= other_size && text.encoding().unit_size() == 1,
            (Self::Fixed(_) | Self::Variable, Self::Variable) | (_, Self::Sequence) => true,
            // Whether these fit depends on the value, which is checked.
            _ => mode != Mode::Lossless && !matches!((self, other), (Self::Variable, Self::Block)),
        }
    }
}

pub(super) fn convert(
    from: ByteString,
    source: &[u8],
    to: ByteString,
    target: &mut [u8],
    heap: &mut Heap,
) -> Result<()> {
    let bytes = match (from, to) {
        (ByteString::Variable | ByteString::Sequence, ByteString::Variable | ByteString::Sequence) => {
            return Heap::copy_pointer(source, target);
        }
        (ByteString::Variable | ByteString::Sequence, _) => return store(from, heap.bytes(source), to, target),
        (ByteString::Fixed(text), _) => unpadded(text, source),
        (ByteString::Block, _) => Cow::Borrowed(source),
    };
    if matches!(bytes, Cow::Owned(_)) {
        ensure!(!bytes.contains(&INVALID), TypeMismatch, "a UTF-32 string holds a code that is no character");
    }
    match to {
        ByteString::Variable | ByteString::Sequence => heap.push_bytes(&bytes, target),
        _ => store(from, &bytes, to, target),
    }
}

/// Stands for a UTF-32 code that is no character; it is never part of UTF-8.
const INVALID: u8 = 0xff;

/// A fixed-width string without its padding, and UTF-32 as UTF-8.
pub(crate) fn unpadded(text: StringType, element: &[u8]) -> Cow<'_, [u8]> {
    let without = |bytes: &[u8], filler: u8| bytes.iter().rposition(|&byte| byte != filler).map_or(0, |last| last + 1);
    let length = |bytes: &[u8]| match text.padding() {
        Padding::NullTerminated => bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()),
        Padding::NullPadded => without(bytes, 0),
        // Elements that were never written are all NULs, which h5py drops too.
        Padding::SpacePadded => without(&bytes[..without(bytes, b' ')], 0),
    };
    let Encoding::Utf32(order) = text.encoding() else {
        return Cow::Borrowed(&element[..length(element)]);
    };
    let mut bytes = Vec::with_capacity(element.len() / 4);
    for &unit in element.as_chunks().0 {
        match char::from_u32(if order == ByteOrder::Big { u32::from_be_bytes(unit) } else { u32::from_le_bytes(unit) })
        {
            Some(character) => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            None => bytes.push(INVALID),
        }
    }
    bytes.truncate(length(&bytes));
    Cow::Owned(bytes)
}

/// Stores a whole string in an element of fixed size, or fails.
fn store(from: ByteString, bytes: &[u8], to: ByteString, target: &mut [u8]) -> Result<()> {
    let ByteString::Fixed(text) = to else {
        let fits = bytes.len() == target.len() || matches!(from, ByteString::Fixed(_));
        ensure!(fits, TypeMismatch, "{} bytes do not fill an element of {}", bytes.len(), target.len());
        target.fill(0);
        target[..bytes.len()].copy_from_slice(bytes);
        return Ok(());
    };
    let is_cut = text.padding() == Padding::NullTerminated && bytes.contains(&0) && !matches!(from, ByteString::Block);
    ensure!(!is_cut, TypeMismatch, "a string holds a NUL, at which a null-terminated one would end");
    let filler = if text.padding() == Padding::SpacePadded { b' ' } else { 0 };
    let width = target.len() / text.encoding().unit_size();
    let too_long = |length: usize| error!(TypeMismatch, "a string of length {length} does not fit a width of {width}");
    if let Encoding::Utf32(order) = text.encoding() {
        let mut characters = str::from_utf8(bytes).map_err(not_utf8)?.chars();
        for unit in target.as_chunks_mut().0 {
            let code = characters.next().map_or(filler.into(), u32::from);
            *unit = if order == ByteOrder::Big { code.to_be_bytes() } else { code.to_le_bytes() };
        }
        return match characters.count() {
            0 => Ok(()),
            left => Err(too_long(width + left)),
        };
    }
    let (used, rest) = target.split_at_mut_checked(bytes.len()).ok_or_else(|| too_long(bytes.len()))?;
    used.copy_from_slice(bytes);
    rest.fill(filler);
    Ok(())
}
