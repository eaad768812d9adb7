//! Raw deflate streams on the crate `flate2`.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use crate::{Damage, Output, Part, Stop};

pub(crate) struct Decoder {
    stream: Decompress,
    /// A byte that was decoded to learn whether the stream goes on after a full output.
    ahead: Option<u8>,
    has_ended: bool,
}

impl Decoder {
    pub fn new() -> Self {
        Self { stream: Decompress::new(false), ahead: None, has_ended: false }
    }

    pub fn reset(&mut self) {
        self.stream.reset(false);
        self.ahead = None;
        self.has_ended = false;
    }

    pub fn decode(&mut self, input: &mut &[u8], output: &mut Output<'_>) -> Result<Stop, Damage> {
        if let Some(byte) = self.ahead {
            let Some(place) = output.bytes.get_mut(output.position) else { return Ok(Stop::NeedsRoom) };
            *place = byte;
            self.ahead = None;
            output.position += 1;
        }
        self.fill(input, output)?;
        if output.position == output.bytes.len() {
            let mut probe = Output { bytes: &mut [0], position: 0 };
            self.fill(input, &mut probe)?;
            if probe.position > 0 {
                self.ahead = Some(probe.bytes[0]);
                return Ok(Stop::NeedsRoom);
            }
        }
        Ok(if self.has_ended { Stop::Finished } else { Stop::NeedsInput })
    }

    /// Decodes until the stream ends, the output is full, or nothing more comes of the input.
    fn fill(&mut self, input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Damage> {
        while !self.has_ended && output.position < output.bytes.len() {
            let read_before = self.stream.total_in();
            let written_before = self.stream.total_out();
            let status = self.stream.decompress(input, &mut output.bytes[output.position..], FlushDecompress::None);
            let read = self.stream.total_in() - read_before;
            let written = self.stream.total_out() - written_before;
            *input = &input[read as usize..];
            output.position += written as usize;
            self.has_ended = status.map_err(|_| Damage("flate2 finds it invalid"))? == Status::StreamEnd;
            if read + written == 0 {
                break;
            }
        }
        Ok(())
    }
}

/// The bytes before the part go unused, since `flate2`'s default back end takes no dictionary.
pub(crate) fn encode(part: Part<'_>, level: u32, output: &mut [u8]) -> usize {
    let input = &part.bytes[part.start..];
    let mut stream = Compress::new(Compression::new(level), false);
    let flush = if part.is_last { FlushCompress::Finish } else { FlushCompress::Sync };
    loop {
        let read = stream.total_in() as usize;
        let written = stream.total_out() as usize;
        let status = stream.compress(&input[read..], &mut output[written..], flush).expect("any bytes can be deflated");
        let len = stream.total_out() as usize;
        assert!(len < output.len(), "the output is shorter than the bound");
        if status == Status::StreamEnd || (!part.is_last && stream.total_in() == input.len() as u64) {
            return len;
        }
    }
}
