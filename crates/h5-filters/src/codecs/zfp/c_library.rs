//! The codec from LLNL's C library, which checks no bounds.
#![allow(unsafe_code)]

use std::ffi::c_void;

use array_core::Result;
use array_core::internal::{ensure, error};
use zfp_sys as c;

use super::{Header, Library};

pub(crate) struct ZfpSys;

impl Library for ZfpSys {
    fn overrun(header: &Header) -> usize {
        header.max_words()
    }

    fn decompress(header: &Header, stream: &mut [u64], start: u64, numbers: &mut [u8]) -> Result<usize> {
        assert!(start < 64);
        let session = Session::open(header, stream, numbers.as_mut_ptr().cast(), numbers.len())?;
        // SAFETY: `open` checked that `numbers` holds the field, and that `stream` outlasts any decoding that starts in
        // its first word. Both stay borrowed, `numbers` mutably, until the session is dropped.
        let len = unsafe {
            c::stream_rseek(session.bits, start);
            c::zfp_decompress(session.codec, session.field)
        };
        ensure!(len > 0, Corrupt, "the C library refused the stream");
        Ok(len / 8)
    }

    fn compress(header: &Header, numbers: &[u8], stream: &mut [u64]) -> Result<usize> {
        let session = Session::open(header, stream, numbers.as_ptr().cast_mut().cast(), numbers.len())?;
        // SAFETY: `open` checked that `numbers` holds the field, which compression only reads, and that `stream` holds
        // the longest result. Both stay borrowed until the session is dropped.
        let len = unsafe { c::zfp_compress(session.codec, session.field) };
        ensure!(len > 0, InvalidInput, "the C library refused the chunk");
        Ok(len / 8)
    }
}

/// The library's three objects, each either null or live.
struct Session {
    bits: *mut c::bitstream,
    codec: *mut c::zfp_stream,
    field: *mut c::zfp_field,
}

impl Session {
    fn open(header: &Header, stream: &mut [u64], numbers: *mut c_void, len: usize) -> Result<Self> {
        let count = header.field.dims.iter().try_fold(1, |count: usize, &len| count.checked_mul(len.max(1)));
        assert_eq!(count.and_then(|count| count.checked_mul(header.number_size())), Some(len));
        assert!(numbers.addr().is_multiple_of(header.number_size()) && stream.len() >= header.max_words());
        let metadata = header.field.to_bits().map_err(|cause| error!(Corrupt, "{cause}"))?;
        // SAFETY: these calls only allocate, and record the pointers that they are given. A null bit stream is allowed.
        let session = unsafe {
            let bits = c::stream_open(stream.as_mut_ptr().cast(), size_of_val(stream));
            Self { bits, codec: c::zfp_stream_open(bits), field: c::zfp_field_alloc() }
        };
        let is_open = !session.bits.is_null() && !session.codec.is_null() && !session.field.is_null();
        ensure!(is_open, Limit, "no memory for the C library");
        let config = &header.config;
        // SAFETY: the objects are live, and these calls only set their members.
        let is_set = unsafe {
            c::zfp_field_set_pointer(session.field, numbers);
            c::zfp_field_set_metadata(session.field, metadata) != 0
                && c::zfp_stream_set_params(
                    session.codec,
                    config.min_bits(),
                    config.max_bits(),
                    config.max_prec(),
                    config.min_exp(),
                ) != 0
        };
        ensure!(is_set, Corrupt, "the C library refused the header");
        Ok(session)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: each call is a `free` of an object that this session owns, or of null.
        unsafe {
            c::zfp_field_free(self.field);
            c::zfp_stream_close(self.codec);
            c::stream_close(self.bits);
        }
    }
}
