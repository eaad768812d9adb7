//! Files that libhdf5's family, split and multi drivers wrote.

use std::fs;

use h5_read::{ErrorKind, File, OtherFiles, ReadArray};
use tempfile::TempDir;

use crate::fixtures::{self, assert_fails};
use crate::values::check_file;

/// The file that has the same objects in one piece.
const TWIN: &str = "superblock_0.h5";

/// A copy of all parts, to change.
pub fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(fixtures::path("parts")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    folder
}

#[test]
fn each_driver_s_parts_read_as_one_file() {
    for version in ["earliest", "1_10"] {
        for name in ["family_*_00.part", "split_*.meta", "multi_*-s.h5"].map(|name| name.replace('*', version)) {
            let file = fixtures::open(&format!("parts/{name}"));
            check_file(&file, TWIN);
            assert_eq!(file.dataset("strings").unwrap().read::<String>().unwrap()[..], ["one", "", "three"]);
            assert!(file.parts().len() > 1, "{name}");
            assert_eq!(file.size(), file.parts().iter().map(|part| part.metadata().unwrap().len()).sum::<u64>());
        }
    }
    assert!(fixtures::open(TWIN).parts().is_empty());
}

#[test]
fn parts_fall_under_the_rules_for_other_files() {
    for name in ["parts/family_earliest_00.part", "parts/split_1_10.meta", "parts/multi_1_10-s.h5"] {
        let opened = File::options().other_files(OtherFiles::Never).open(fixtures::path(name));
        assert_fails(opened, ErrorKind::Io, &["other_files"]);
    }
    assert_fails(fixtures::from_memory(fixtures::bytes("parts/split_1_10.meta")), ErrorKind::Unsupported, &["path"]);
}

#[test]
fn a_part_that_is_missing_or_short_is_named() {
    let folder = folder();
    let path = |name| folder.path().join(name);
    fs::remove_file(path("family_earliest_02.part")).unwrap();
    fs::write(path("split_1_10.raw"), [0; 10]).unwrap();
    assert_fails(File::open(path("family_earliest_00.part")), ErrorKind::Corrupt, &["earliest_02.part", "missing"]);
    assert_fails(File::open(path("split_1_10.meta")), ErrorKind::Corrupt, &["split_1_10.raw", "truncated"]);
    fs::rename(path("split_earliest.meta"), path("renamed.h5")).unwrap();
    assert_fails(File::open(path("renamed.h5")), ErrorKind::Unsupported, &["%s.meta"]);
}

#[test]
fn pieces_without_a_record_are_joined_whatever_their_pattern() {
    let patterns: [fn(usize) -> String; 4] = [
        |number| format!("a{number:03}"),
        |number| format!("b0{number}.h5"),
        |number| format!("c{number}_run0.h5"),
        |number| format!("d20{number:02}"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let bytes = fixtures::bytes(TWIN);
    // The next file of a series is no member.
    fs::write(folder.path().join("c0_run1.h5"), &bytes).unwrap();
    for name_of in patterns {
        for (number, piece) in bytes.chunks(500).enumerate() {
            fs::write(folder.path().join(name_of(number)), piece).unwrap();
        }
        check_file(&File::open(folder.path().join(name_of(0))).unwrap(), TWIN);
    }
    fs::write(folder.path().join("a005"), [0; 501]).unwrap();
    assert_fails(File::open(folder.path().join("a000")), ErrorKind::Corrupt, &["truncated"]);
}

#[test]
fn a_family_that_was_joined_with_cat_is_one_file() {
    let members = (0..3).map(|number| fixtures::bytes(&format!("parts/family_1_10_0{number}.part")));
    check_file(&fixtures::from_memory(members.flatten().collect()).unwrap(), TWIN);
}
