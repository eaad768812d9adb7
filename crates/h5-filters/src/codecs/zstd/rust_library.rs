//! Zstandard frames on ruzstd, for WebAssembly, which has no C compiler. Its encoder has no levels, so none is offered.

use array_core::Result;
use array_core::internal::{bail, error};
use ruzstd::decoding::FrameDecoder;

#[derive(Default)]
pub(in crate::codecs) struct Contexts(FrameDecoder);

impl Contexts {
    pub(in crate::codecs) fn decompress(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let length = self
            .0
            .decode_all(input, output)
            .map_err(|cause| error!(Corrupt, "the Zstandard frame is damaged: {cause}"))?;
        match self.0.get_checksum_from_data() {
            Some(stated) if Some(stated) != self.0.get_calculated_checksum() => {
                bail!(Corrupt, "the Zstandard frame does not match its checksum")
            }
            _ => Ok(length),
        }
    }

    pub(in crate::codecs) fn compress(&mut self, _: &[u8], _: &mut [u8], _: i32) -> Result<usize> {
        bail!(Unsupported, "in WebAssembly, Zstandard is only decoded")
    }
}
