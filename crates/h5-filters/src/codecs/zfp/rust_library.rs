//! The codec from `zfp-rs`.

use array_core::Result;
use array_core::internal::error;
use bytemuck::{cast_slice, cast_slice_mut};
use zfp_rs::{
    ZfpBitStreamRef, ZfpBitStreamRefMut, ZfpDecompressionError, ZfpField, ZfpFieldMut, ZfpScalarType as Scalar,
};

use super::{Header, Library};

pub(crate) struct ZfpRs;

impl Library for ZfpRs {
    fn overrun(_: &Header) -> usize {
        0
    }

    fn decompress(header: &Header, stream: &mut [u64], start: u64, numbers: &mut [u8]) -> Result<usize> {
        let dims = header.field.dims;
        let field = match header.field.scalar_type {
            Scalar::I32 => ZfpFieldMut::new::<i32, _>(cast_slice_mut(numbers), dims),
            Scalar::I64 => ZfpFieldMut::new::<i64, _>(cast_slice_mut(numbers), dims),
            Scalar::F32 => ZfpFieldMut::new::<f32, _>(cast_slice_mut(numbers), dims),
            Scalar::F64 => ZfpFieldMut::new::<f64, _>(cast_slice_mut(numbers), dims),
        };
        let mut field = field.map_err(|cause| error!(Corrupt, "{cause}"))?;
        let mut stream = ZfpBitStreamRef::from_words(stream);
        stream.seek_read(start);
        match stream.decompress(&header.config, &mut field) {
            Ok(len) => Ok(len / 8),
            Err(ZfpDecompressionError::Truncated { .. }) => Ok(usize::MAX),
            Err(cause) => Err(error!(Corrupt, "{cause}")),
        }
    }

    fn compress(header: &Header, numbers: &[u8], stream: &mut [u64]) -> Result<usize> {
        let dims = header.field.dims;
        let field = match header.field.scalar_type {
            Scalar::I32 => ZfpField::new::<i32, _>(cast_slice(numbers), dims),
            Scalar::I64 => ZfpField::new::<i64, _>(cast_slice(numbers), dims),
            Scalar::F32 => ZfpField::new::<f32, _>(cast_slice(numbers), dims),
            Scalar::F64 => ZfpField::new::<f64, _>(cast_slice(numbers), dims),
        };
        let field = field.map_err(|cause| error!(InvalidInput, "{cause}"))?;
        let written = ZfpBitStreamRefMut::from_words(stream).compress(&header.config, &field);
        written.map(|len| len / 8).map_err(|cause| error!(InvalidInput, "{cause}"))
    }
}
