//! The quickest way to ask what a write to a file would have changed. A reader does that after each read.

use std::fs::File;
use std::io;
use std::time::SystemTime;

/// A file's length, and its time of modification if it has one. The standard library would call `statx`, which with its
/// larger answer takes a fifth longer than `fstat`.
#[cfg(target_os = "linux")]
#[inline]
pub fn len_and_modified(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    use std::time::{Duration, UNIX_EPOCH};

    let stat = rustix::fs::fstat(file)?;
    match u64::try_from(stat.st_mtime) {
        Ok(seconds) => {
            Ok((stat.st_size as u64, UNIX_EPOCH.checked_add(Duration::new(seconds, stat.st_mtime_nsec as _))))
        }
        Err(_) => from_metadata(file),
    }
}

/// A file's length, and its time of modification if it has one.
#[cfg(not(target_os = "linux"))]
pub fn len_and_modified(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    from_metadata(file)
}

fn from_metadata(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    file.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn agrees_with_the_standard_library_before_and_after_1970() {
        let file = tempfile::tempfile().unwrap();
        file.set_len(7).unwrap();
        let span = Duration::new(1_000_000_000, 123_456_789);
        for time in [UNIX_EPOCH + span, UNIX_EPOCH - span] {
            file.set_modified(time).unwrap();
            assert_eq!(len_and_modified(&file).unwrap(), (7, file.metadata().unwrap().modified().ok()));
        }
    }
}
