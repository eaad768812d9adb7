//! References as elements hold them: the two old kinds, and that of HDF5 1.12 (section VIII.B and C).
//!
//! What does not fit the element is in a global heap object, which the caller fetches or stores.

use array_core::internal::{Referent, bail, ensure, error};
use array_core::{Reference, ReferenceKind, Result};

use crate::selection::Selection;
use crate::{Address, Decoder, Encoder, Sizes};

const OBJECT: u8 = 2;
const REGION: u8 = 3;
const ATTRIBUTE: u8 = 4;

const IS_EXTERNAL: u8 = 0x01;

/// Decodes one element. `fetch` reads the heap object with an index in a collection.
pub fn decode<B: AsRef<[u8]>>(
    d: &mut Decoder,
    kind: ReferenceKind,
    fetch: impl FnOnce(Address, u32) -> Result<B>,
) -> Result<Reference> {
    let sizes = d.sizes;
    let referent = match kind {
        ReferenceKind::Object => pointer(d)?.map(object),
        ReferenceKind::Region => match pointer(d)? {
            Some(collection) => {
                Some(decode_old_region(&mut Decoder::new(fetch(collection, d.u32()?)?.as_ref(), sizes))?)
            }
            None => None,
        },
        _ => match (d.u8()?, d.flags(IS_EXTERNAL)?) {
            (0, _) => None,
            (OBJECT, 0) => Some(decode_body(d, OBJECT, 0)?),
            (kind, flags) => {
                let _size = d.u32()?;
                let collection = d.defined_address("a reference's heap")?;
                Some(decode_body(&mut Decoder::new(fetch(collection, d.u32()?)?.as_ref(), sizes), kind, flags)?)
            }
        },
    };
    Ok(referent.map(Reference::to).unwrap_or_default())
}

/// An address in which zero is null.
fn pointer(d: &mut Decoder) -> Result<Option<Address>> {
    Ok(d.address()?.filter(|address| address.0 != 0))
}

fn object(address: Address) -> Referent {
    Referent { address: address.0, ..Referent::default() }
}

fn decode_old_region(d: &mut Decoder) -> Result<Referent> {
    let dataset = object(d.defined_address("a region's dataset")?);
    Ok(Referent { region: Some(selection_bytes(d)?), ..dataset })
}

fn selection_bytes(d: &mut Decoder) -> Result<Vec<u8>> {
    let bytes = d.rest();
    Selection::decode(d)?;
    Ok(bytes[..bytes.len() - d.rest().len()].to_vec())
}

fn decode_body(d: &mut Decoder, kind: u8, flags: u8) -> Result<Referent> {
    let string = |d: &mut Decoder| d.u16().and_then(|size| d.bytes(size.into())).map(<[u8]>::to_vec);
    let token_size = d.u8()?;
    let mut referent = object(Address(d.uint(token_size.into())?));
    referent.file = (flags & IS_EXTERNAL != 0).then(|| string(d)).transpose()?;
    match kind {
        OBJECT => {}
        // The size of the selection and the rank of the dataset come first.
        REGION => referent.region = Some(d.skip(8).and_then(|()| selection_bytes(d))?),
        ATTRIBUTE => referent.attribute = Some(string(d)?),
        _ => bail!(Corrupt, "reference type {kind} is unknown"),
    }
    Ok(referent)
}

/// Appends one element. `store` puts bytes into the global heap, and returns their collection and index.
/// `rank_of` gives the rank of the dataset at an address.
pub fn encode(
    e: &mut Encoder,
    kind: ReferenceKind,
    reference: &Reference,
    rank_of: impl FnOnce(Address) -> Result<usize>,
    store: impl FnOnce(&[u8]) -> Result<(Address, u32)>,
) -> Result<()> {
    let e = &mut e.nested();
    let mut blob = Vec::new();
    let body = &mut Encoder::new(&mut blob, e.sizes);
    match (kind, reference.referent()) {
        (_, None) => {}
        (ReferenceKind::Object, Some(Referent { address, file: None, region: None, attribute: None, .. })) => {
            e.address(Address(*address));
        }
        (ReferenceKind::Region, Some(Referent { address, file: None, region: Some(region), attribute: None, .. })) => {
            let (collection, index) = store(body.address(Address(*address)).bytes(region).written())?;
            e.address(collection).u32(index);
        }
        (ReferenceKind::Any, Some(referent)) => match encode_body(body, referent, rank_of)? {
            head @ [OBJECT, 0] => _ = e.bytes(&head).bytes(&blob),
            head => {
                let (collection, index) = store(&blob)?;
                e.bytes(&head).u32(blob.len() as u32).address(collection).u32(index);
            }
        },
        _ => bail!(TypeMismatch, "a type for {kind:?} references cannot hold this kind of reference"),
    }
    e.zeros(size(kind, e.sizes) - e.position());
    Ok(())
}

/// The bytes of one element.
pub fn size(kind: ReferenceKind, sizes: Sizes) -> usize {
    sizes.addresses(1)
        + match kind {
            ReferenceKind::Object => 0,
            ReferenceKind::Region => 4,
            _ => 10,
        }
}

/// Returns the type and the flags.
fn encode_body(
    e: &mut Encoder,
    referent: &Referent,
    rank_of: impl FnOnce(Address) -> Result<usize>,
) -> Result<[u8; 2]> {
    let string = |e: &mut Encoder, text: &[u8]| {
        let size = text.len().try_into().map_err(|_| error!(InvalidInput, "a name in a reference is too long"))?;
        e.u16(size).bytes(text);
        Result::<()>::Ok(())
    };
    e.u8(e.sizes.offset).address(Address(referent.address));
    referent.file.as_ref().map_or(Ok(()), |file| string(e, file))?;
    let kind = match (&referent.region, &referent.attribute) {
        (Some(region), _) => {
            ensure!(u32::try_from(region.len()).is_ok(), InvalidInput, "a region's selection is too large");
            let rank = match Selection::decode(&mut Decoder::new(region, e.sizes))?.rank() {
                Some(rank) => rank,
                None => rank_of(Address(referent.address))?,
            };
            e.u32(region.len() as u32).u32(rank as u32).bytes(region);
            REGION
        }
        (None, Some(name)) => string(e, name).map(|()| ATTRIBUTE)?,
        (None, None) => OBJECT,
    };
    Ok([kind, u8::from(referent.file.is_some()) * IS_EXTERNAL])
}
