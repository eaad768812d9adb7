//! Each direction against zlib-rs, and matches against arithmetic.

mod samples;

use array_deflate::{Damage, Decoder, Encoder, Output, Part, Stop, WINDOW, bound};
use fastrand::Rng;
use proptest::prelude::*;
use zlib_rs::{Inflate, InflateFlush, Status};

use self::samples::{noisy, numbers, sample, zlib_deflate};

fn deflate(encoder: &mut Encoder, part: Part<'_>, level: u32) -> Vec<u8> {
    let mut output = vec![0; bound(part.bytes.len() - part.start)];
    let len = encoder.encode(part, level, &mut output);
    output[..len].to_vec()
}

fn whole(bytes: &[u8]) -> Part<'_> {
    Part { bytes, start: 0, is_last: true }
}

fn zlib_inflate(stream: &[u8], room: usize) -> Option<Vec<u8>> {
    let mut state = Inflate::new(false, 15);
    let mut output = vec![0; room];
    let status = state.decompress(stream, &mut output, InflateFlush::Finish);
    (status == Ok(Status::StreamEnd)).then(|| output[..state.total_out() as usize].to_vec())
}

fn inflate(mut stream: &[u8], room: usize) -> Result<(Stop, Vec<u8>), Damage> {
    let mut output = Output { bytes: &mut vec![0xaa; room], position: 0 };
    let stop = Decoder::default().decode(&mut stream, &mut output)?;
    Ok((stop, output.bytes[..output.position].to_vec()))
}

/// A stream from a string of its bits, in the order in which they are read.
fn pack(bits: &str) -> Vec<u8> {
    let bits: Vec<u8> = bits.bytes().filter(|&bit| bit != b' ').collect();
    bits.chunks(8).map(|byte| byte.iter().rfold(0, |value, bit| value << 1 | (bit - b'0'))).collect()
}

fn number(value: usize, count: usize) -> String {
    (0..count).map(|bit| if value >> bit & 1 == 1 { '1' } else { '0' }).collect()
}

/// A match in the fixed code, by the tables of RFC 1951, 3.2.5 and 3.2.6.
fn fixed_match(length: usize, distance: usize) -> String {
    let split = |beyond: usize, group: usize| {
        let extra = (beyond | group).ilog2() as usize - group.ilog2() as usize;
        (group * extra + (beyond >> extra), number(beyond, extra))
    };
    let (length, length_extra) = if length == 258 { (28, String::new()) } else { split(length - 3, 4) };
    let code = if length < 23 { format!("{:07b}", length + 1) } else { format!("{:08b}", 0xc0 + length - 23) };
    let (distance, distance_extra) = split(distance - 1, 2);
    format!("{code}{length_extra}{distance:05b}{distance_extra}")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases / 4, ..Default::default() })]

    #[test]
    fn zlib_reads_parts_in_a_row(seed: u64, level in 0..=9u32) {
        let rng = &mut Rng::with_seed(seed);
        let encoder = &mut Encoder::default();
        let bytes = sample(rng);
        let mut stream = Vec::new();
        let mut start = 0;
        for is_last in [false, false, true] {
            let end = if is_last || rng.u8(..8) == 0 { bytes.len() } else { rng.usize(start..=bytes.len()) };
            stream.extend(deflate(encoder, Part { bytes: &bytes[..end], start, is_last }, level));
            start = end;
        }
        prop_assert!(zlib_inflate(&stream, bytes.len() + 1) == Some(bytes));
    }

    #[test]
    fn earlier_data_does_not_show_in_the_output(seed: u64, level in 1..=6u32) {
        let rng = &mut Rng::with_seed(seed);
        let used = &mut Encoder::default();
        let bytes = sample(rng);
        deflate(used, whole(&sample(rng)), level);
        deflate(used, whole(&bytes[bytes.len() / 3..]), level);
        prop_assert!(deflate(used, whole(&bytes), level) == deflate(&mut Encoder::default(), whole(&bytes), level));
    }

    #[test]
    fn zlibs_streams_are_read_in_steps_of_any_size(seed: u64, level in 0..=7i32) {
        let rng = &mut Rng::with_seed(seed);
        let bytes = match seed % 3 {
            0 => sample(rng),
            1 => noisy(rng),
            _ => [numbers(rng), sample(rng), numbers(rng)].concat(),
        };
        let stream = zlib_deflate(&bytes, level);
        let step = 2 << rng.usize(..17);
        let mut decoder = Decoder::default();
        let mut result = vec![0xaa; bytes.len()];
        let mut used = 0;
        let mut given = 0;
        let mut position = 0;
        let mut room = 0;
        loop {
            let mut input = &stream[used..given];
            let mut output = Output { bytes: &mut result[..room], position };
            let stop = decoder.decode(&mut input, &mut output).unwrap();
            used = given - input.len();
            position = output.position;
            let (size, limit) = match stop {
                Stop::NeedsInput => (&mut given, stream.len()),
                Stop::NeedsRoom => (&mut room, bytes.len()),
                Stop::Finished => break,
            };
            prop_assert!(*size < limit);
            *size = limit.min(*size + rng.usize(1..step));
        }
        prop_assert!(result == bytes && (used, position) == (stream.len(), bytes.len()));
    }

    #[test]
    fn damage_is_judged_as_zlib_judges_it(seed: u64, level in 0..=6i32) {
        let rng = &mut Rng::with_seed(seed);
        let mut bytes = sample(rng);
        bytes.truncate(3000);
        let intact = zlib_deflate(&bytes, level);
        for _ in 0..100 {
            let mut stream = intact.clone();
            stream[rng.usize(..intact.len().min(if seed % 2 == 0 { 60 } else { 3000 }))] ^= 1 << rng.u8(..8);
            let ours = inflate(&stream, 6000).ok().filter(|(stop, _)| *stop == Stop::Finished);
            prop_assert!(ours.map(|(_, bytes)| bytes) == zlib_inflate(&stream, 6000));
        }
    }

    #[test]
    fn so_is_damage_in_long_blocks_of_numbers(seed: u64, level in 2..=6i32) {
        let rng = &mut Rng::with_seed(seed);
        let intact = zlib_deflate(&numbers(rng), level);
        for _ in 0..5 {
            let mut stream = intact.clone();
            stream[rng.usize(..intact.len().min(600))] ^= 1 << rng.u8(..8);
            let ours = inflate(&stream, 100_000).ok().filter(|(stop, _)| *stop == Stop::Finished);
            prop_assert!(ours.map(|(_, bytes)| bytes) == zlib_inflate(&stream, 100_000));
        }
    }

    #[test]
    fn long_blocks_of_literals_are_read_as_zlib_reads_them(seed: u64, level in 2..=6i32) {
        let rng = &mut Rng::with_seed(seed);
        let bytes = noisy(rng);
        let intact = zlib_deflate(&bytes, level);
        prop_assert!(inflate(&intact, bytes.len()) == Ok((Stop::Finished, bytes.clone())));
        let (stop, start) = inflate(&intact[..rng.usize(..intact.len())], bytes.len()).unwrap();
        prop_assert!(stop == Stop::NeedsInput && bytes.starts_with(&start));
        let mut stream = intact;
        let place = rng.usize(..stream.len());
        stream[place] ^= 1 << rng.u8(..8);
        let room = 2 * bytes.len();
        let ours = inflate(&stream, room).ok().filter(|(stop, _)| *stop == Stop::Finished);
        prop_assert!(ours.map(|(_, bytes)| bytes) == zlib_inflate(&stream, room));
    }
}

#[test]
fn every_short_distance_repeats_its_period_and_stays_within_the_room() {
    let literals: String = (0..70).map(|byte| format!("{:08b}", 0x30 + byte)).collect();
    for distance in 1..=66 {
        for length in (3..=36).chain([63, 64, 65, 128, 129, 256, 257, 258]) {
            let mut stream = pack(&format!("1 10 {literals} {} 0000000", fixed_match(length, distance)));
            stream.extend([0; 16]);
            let expected: Vec<u8> = (0..70).chain((70 - distance as u8..70).cycle().take(length)).collect();
            // The quick loop needs 327 bytes for the last two literals and the match.
            for room in [expected.len(), 68 + 327] {
                assert_eq!(inflate(&stream, room), Ok((Stop::Finished, expected.clone())), "{distance} {length}");
            }
        }
    }
}

/// zlib writes none of these, but other encoders do.
#[test]
fn the_furthest_match_and_the_second_spelling_of_the_longest_are_read() {
    let window: Vec<u8> = (0..WINDOW).map(|at| (at % 251) as u8).collect();
    let stored = pack(&format!("0 00 00000 {} {}", number(WINDOW, 16), number(!WINDOW, 16)));
    let furthest = format!("11101 {}", "1".repeat(13));
    let matches = pack(&format!("1 10 11000100 11111 {furthest} 11000101 {furthest} 0000000"));
    let stream = [&stored[..], &window, &matches, &[0; 16]].concat();
    let expected = [&window, &window[..516]].concat();
    for room in [expected.len(), 2 * WINDOW] {
        assert!(inflate(&stream, room) == Ok((Stop::Finished, expected.clone())));
    }
}

#[test]
fn a_block_may_have_one_distance_code_or_none() {
    // The header's own code is 0 for 138 zeros at most, then 110, 111 and 10 for the lengths 0, 1 and 2.
    let own = format!("000 000 100 110 {} 010 000 110", "000 ".repeat(11));
    let header = |distance: &str| {
        let main = format!("111 0 {} 0 {} 10 10", number(138 - 11, 7), number(117 - 11, 7));
        format!("1 01 {} 00000 {} {own} {main} {distance}", number(1, 5), number(18 - 4, 4))
    };
    // The main code is 0 for the byte 0, 10 for the end, and 11 for a length of 3.
    for (bits, len) in [(header("111") + "0 11 0 10", 4), (header("110") + "0 0 10", 2)] {
        let stream = [pack(&bits), vec![0; 16]].concat();
        assert_eq!(zlib_inflate(&stream, 1000), Some(vec![0; len]));
        assert_eq!(inflate(&stream, 1000), Ok((Stop::Finished, vec![0; len])));
    }
}

#[test]
fn an_encoder_gives_the_same_bytes_after_its_positions_have_wrapped() {
    let bytes = b"to be or not to be".repeat(3);
    let encoder = &mut Encoder::default();
    let first = deflate(encoder, whole(&bytes), 1);
    // Each use moves the positions on by more than 2^16, and they start again at 2^30.
    assert!((0..1 << 14).all(|_| deflate(encoder, whole(&bytes), 1) == first));
}

#[test]
fn damage_is_named() {
    let cases = [
        ("1 11".to_owned(), "unknown type"),
        (format!("1 00 00000 {} {}", number(5, 16), number(5, 16)), "two lengths"),
        (format!("1 10 00110000 {}", fixed_match(3, 2)), "before the start"),
        ("1 10 11000110".to_owned(), "a length is invalid"),
        ("1 10 00110000 0000001 11110".to_owned(), "a distance is invalid"),
        ("1 01 01111 00000 0000".to_owned(), "too many symbols"),
        ("1 01 00000 00000 0000 100 100 100 000".to_owned(), "no Huffman code"),
        ("1 01 00000 00000 0000 100 100 000 000 0 00".to_owned(), "repeated wrongly"),
        ("1 01 00000 00000 0000 000 100 100 000 1 1111111 1 1011011".to_owned(), "no code for its end"),
    ];
    for (bits, cause) in cases {
        for room in [10, 1000] {
            let Damage(why) = inflate(&[pack(&bits), vec![0; 20]].concat(), room).unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }
}

#[test]
fn codes_stay_within_fifteen_bits_on_the_most_uneven_counts() {
    // Fibonacci counts make the deepest tree. Noise between the bytes keeps them from forming matches.
    let counts = std::iter::successors(Some((1, 1)), |&(a, b)| Some((b, a + b))).map(|(count, _)| count);
    let mut rare: Vec<u8> = (0..20).zip(counts).flat_map(|(byte, count)| vec![byte; count]).collect();
    let rng = &mut Rng::with_seed(1);
    rng.shuffle(&mut rare);
    let bytes: Vec<u8> = rare.into_iter().flat_map(|byte| [byte, rng.u8(128..), rng.u8(128..)]).collect();
    let stream = deflate(&mut Encoder::default(), whole(&bytes), 6);
    assert!(zlib_inflate(&stream, bytes.len() + 1).is_some_and(|back| back == bytes));
    assert!(inflate(&stream, bytes.len()) == Ok((Stop::Finished, bytes)));
}

#[test]
fn doubled_pixels_and_padded_names_are_as_small_as_with_zlib() {
    let mut rng = Rng::with_seed(1);
    let pixels: Vec<u8> = (0..20_000).flat_map(|_| [rng.u8(..), rng.u8(..), rng.u8(..)].repeat(2)).collect();
    let padded = |index| format!("{:\0<16}", format!("station_{}", index % 1000)).into_bytes();
    let names: Vec<u8> = (0..3000).flat_map(padded).flat_map(|letter| [letter, 0, 0, 0]).collect();
    // Only at level 9 does zlib-rs find matches of three bytes, as zlib does at all levels.
    for (bytes, level) in [(&pixels, 1), (&pixels, 6), (&names, 9)] {
        let ours = deflate(&mut Encoder::default(), whole(bytes), level);
        let theirs = zlib_deflate(bytes, 9);
        assert!(ours.len() <= theirs.len() * 103 / 100, "{} bytes for {}", ours.len(), theirs.len());
        assert!(zlib_inflate(&ours, bytes.len()).as_ref() == Some(bytes));
    }
}
