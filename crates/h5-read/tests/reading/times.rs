//! The times of objects. The fixtures' generator sets them all to 10^9 seconds.

use std::time::{Duration, SystemTime};

use h5_read::{ErrorKind, File, Times};

use crate::fixtures::{self, assert_fails};
use crate::patch::{edit_checksummed, find_all};

fn seconds(times: Times) -> [Option<u64>; 4] {
    let since_1970 =
        |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).as_ref().map(Duration::as_secs).unwrap();
    [times.accessed(), times.modified(), times.changed(), times.created()].map(|time| time.map(since_1970))
}

#[test]
fn a_version_2_header_has_four_times() {
    let mut bytes = fixtures::bytes("header_times.h5");
    let header = fixtures::open("header_times.h5").get("timed").unwrap().id().address() as usize;
    edit_checksummed(&mut bytes, header, |header| {
        header[6..22].copy_from_slice([1_u32, 2, 3, u32::MAX].map(u32::to_le_bytes).as_flattened());
    });
    let file = fixtures::from_memory(bytes).unwrap();
    assert_eq!(seconds(file.get("timed").unwrap().times().unwrap()), [1, 2, 3, u32::MAX.into()].map(Some));
    assert_eq!(seconds(file.get("timed/values").unwrap().times().unwrap()), [None; 4]);
}

/// The fixture with both messages, after the old one, from its frame on, is changed.
fn with_old_message(edit: impl FnOnce(&mut [u8])) -> File {
    let mut bytes = fixtures::bytes("old_messages.h5");
    let text = find_all(&bytes, b"20010909014640")[0];
    edit(&mut bytes[text - 8..text + 14]);
    fixtures::from_memory(bytes).unwrap()
}

#[test]
fn a_version_1_header_has_the_time_of_its_last_change() {
    let times = |file: File| seconds(file.get("times").unwrap().times().unwrap());
    let a_minute_later = with_old_message(|message| message[8..].copy_from_slice(b"20010909014740"));
    assert_eq!(times(a_minute_later), [None, None, Some(1_000_000_060), None]);
    let only_the_new_message = with_old_message(|message| message[0] = 0);
    assert_eq!(times(only_the_new_message), [None, None, Some(1_000_000_000), None]);
}

#[test]
fn a_damaged_time_is_an_error() {
    let object = with_old_message(|message| message[12] = b'x').get("times").unwrap();
    assert_fails(object.times(), ErrorKind::Corrupt, &["/times", "2001x909014640"]);
}
