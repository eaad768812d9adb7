//! Our deflate decoder against zlib-rs, at once and in steps. The input is the room for the output in two bytes, a byte
//! that chooses the steps, and a raw stream.
//!
//! With debug assertions, the standard library checks the range of each of the decoder's unchecked loads and stores.

#[path = "../../crates/array-deflate/tests/samples/mod.rs"]
pub mod samples;

use array_deflate::{Decoder, Output, Stop};
use fastrand::Rng;
use zlib_rs::{Inflate, InflateFlush, Status};

use crate::Target;

/// The bytes that a decoder has given, and the length of the stream if it has reached its end.
struct Outcome {
    bytes: Vec<u8>,
    stream_len: Option<usize>,
}

pub struct Deflate;

impl Target for Deflate {
    /// The lanes need over a kilobyte of literals, and the steps two kilobytes of numbers.
    fn seeds(&self) -> Vec<Vec<u8>> {
        let seed = |number: u8| {
            let rng = &mut Rng::with_seed(number.into());
            let mut bytes = [samples::noisy, samples::numbers, samples::sample][usize::from(number % 3)](rng);
            bytes.truncate(rng.usize(2000..16_000));
            let room = bytes.len() as u16 + number as u16 % 2 * 400;
            [&room.to_le_bytes()[..], &[number], &samples::zlib_deflate(&bytes, rng.i32(0..=9))].concat()
        };
        (0..90).map(seed).collect()
    }

    fn run(&self, input: &[u8]) {
        let &[low, high, steps, ref stream @ ..] = input else { return };
        let room = usize::from(u16::from_le_bytes([low, high]));
        let theirs = reference(stream, room);
        let decoder = &mut Decoder::default();
        let at_once = inflate(decoder, stream, room, || usize::MAX);
        let mut rng = Rng::with_seed(steps.into());
        let in_steps = inflate(decoder, stream, room, || rng.usize(1..=4 << (steps % 14)));
        for ours in [at_once, in_steps] {
            assert_eq!(ours.stream_len, theirs.stream_len, "zlib-rs ends elsewhere");
            // zlib-rs also writes the start of a match that does not fit.
            let is_same = theirs.bytes.starts_with(&ours.bytes)
                && (ours.stream_len.is_none() || ours.bytes.len() == theirs.bytes.len());
            assert!(is_same, "zlib-rs gives other bytes");
        }
    }
}

/// Whenever the decoder lacks input or room, it gets `step` bytes more.
fn inflate(decoder: &mut Decoder, stream: &[u8], most_room: usize, mut step: impl FnMut() -> usize) -> Outcome {
    decoder.reset();
    let mut bytes = vec![0xa5; most_room];
    let mut given = stream.len().min(step());
    let mut room = most_room.min(step());
    let mut used = 0;
    let mut position = 0;
    let stream_len = loop {
        let mut input = &stream[used..given];
        let mut output = Output { bytes: &mut bytes[..room], position };
        let stop = decoder.decode(&mut input, &mut output);
        used = given - input.len();
        position = output.position;
        match stop {
            Ok(Stop::NeedsInput) if given < stream.len() => given += step().min(stream.len() - given),
            Ok(Stop::NeedsRoom) if room < most_room => room += step().min(most_room - room),
            Ok(Stop::Finished) => break Some(used),
            _ => break None,
        }
    };
    bytes.truncate(position);
    Outcome { bytes, stream_len }
}

fn reference(stream: &[u8], room: usize) -> Outcome {
    let mut state = Inflate::new(false, 15);
    let mut bytes = vec![0; room];
    let status = state.decompress(stream, &mut bytes, InflateFlush::Finish);
    bytes.truncate(state.total_out() as usize);
    Outcome { bytes, stream_len: (status == Ok(Status::StreamEnd)).then_some(state.total_in() as usize) }
}
