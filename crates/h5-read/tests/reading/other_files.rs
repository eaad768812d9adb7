//! The rule for opening other files, through an external link, a virtual source and external storage.

use std::path::{Path, PathBuf};
use std::{fs, io};

use h5_read::{ErrorKind, File, MemorySource, OtherFiles, ReadArray, Result};
use tempfile::TempDir;

use crate::fixtures::{self, assert_fails};
use crate::patch::rename;

const SOURCES: [&str; 2] = ["virtual_sources.h5", "external_storage_b.bin"];

/// A folder `inner` for the file under test, with copies of its sources in it, below it and beside it.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        let scene = Self(tempfile::tempdir().unwrap());
        for folder in ["inner", "inner/below", "outside"] {
            fs::create_dir(scene.path(folder)).unwrap();
            SOURCES.iter().for_each(|name| _ = fs::copy(fixtures::path(name), scene.path(folder).join(name)).unwrap());
        }
        scene
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// The file under test, naming its sources as being in `folder`.
    fn file_with_sources_in(&self, folder: impl AsRef<Path>) -> PathBuf {
        let mut bytes = fixtures::bytes("long_source_names.h5");
        rename(&mut bytes, &"./".repeat(100), &format!("{:/<200}", folder.as_ref().to_str().unwrap()));
        fs::write(self.path("inner/file.h5"), bytes).unwrap();
        self.path("inner/file.h5")
    }

    fn read(&self, folder: impl AsRef<Path>, rule: OtherFiles) -> [Result<Vec<i32>>; 3] {
        read_all(&File::options().other_files(rule).open(self.file_with_sources_in(folder)).unwrap())
    }
}

fn read_all(file: &File) -> [Result<Vec<i32>>; 3] {
    ["link", "virtual", "external"].map(|path| {
        let values = file.dataset(path).and_then(|dataset| dataset.read());
        assert_eq!(file.dataset(path).and_then(|dataset| dataset.verify()).is_ok(), values.is_ok());
        values.map(h5_read::Array::into_vec)
    })
}

#[track_caller]
fn assert_allowed(results: [Result<Vec<i32>>; 3]) {
    let raw = fixtures::bytes(SOURCES[1])[3..7].iter().map(|&byte| byte.into()).collect();
    assert_eq!(results.map(Result::unwrap), [vec![1, 2, 3, 4, 5, 6], vec![1, 2, 3, 4, 5, 6], raw]);
}

#[track_caller]
fn assert_refused(results: [Result<Vec<i32>>; 3], reason: &str) {
    for result in results {
        assert_eq!(result.as_ref().unwrap_err().io_kind(), Some(io::ErrorKind::PermissionDenied));
        assert_fails(result, ErrorKind::Io, &[reason]);
    }
}

#[test]
fn files_in_and_below_the_own_folder_are_opened() {
    let scene = Scene::new();
    for folder in [".".into(), "below".into(), "below/..".into(), scene.path("inner/below")] {
        assert_allowed(scene.read(folder, OtherFiles::default()));
    }
}

#[test]
fn files_outside_are_refused_until_an_option_allows_them() {
    let scene = Scene::new();
    for folder in ["../outside".into(), "below/../../outside".into(), scene.path("outside")] {
        assert_refused(scene.read(&folder, OtherFiles::default()), "OpenOptions::other_files");
        assert_allowed(scene.read(&folder, OtherFiles::InFolder(scene.path(""))));
        assert_allowed(scene.read(&folder, OtherFiles::Anywhere));
    }
}

#[test]
fn a_missing_file_outside_is_refused_too_and_does_not_read_as_fill() {
    let scene = Scene::new();
    for folder in ["../absent", "absent/../../absent"] {
        assert_refused(scene.read(folder, OtherFiles::default()), "outside");
    }
}

#[test]
fn a_missing_file_inside_is_an_error_or_on_request_fill_for_a_virtual_dataset() {
    let scene = Scene::new();
    let [_, virtual_dataset, _] = scene.read("absent", OtherFiles::default());
    assert_fails(virtual_dataset, ErrorKind::NotFound, &[SOURCES[0], "fill_missing"]);
    let filling = File::options().fill_missing(true).open(scene.file_with_sources_in("absent")).unwrap();
    let [link, virtual_dataset, external] = read_all(&filling);
    assert_fails(link, ErrorKind::NotFound, &[SOURCES[0]]);
    assert_eq!(virtual_dataset.unwrap(), [-1; 6]);
    assert_fails(external, ErrorKind::NotFound, &[SOURCES[1]]);
}

#[test]
fn hdf5_files_that_were_moved_together_find_each_other() {
    let scene = Scene::new();
    let [link, virtual_dataset, external] = scene.read(scene.path("former"), OtherFiles::default());
    assert_eq!([link.unwrap(), virtual_dataset.unwrap()], [[1, 2, 3, 4, 5, 6]; 2]);
    assert_fails(external, ErrorKind::Io, &["outside"]);
}

#[test]
fn a_name_that_is_not_beside_its_file_starts_at_the_working_directory() {
    let scene = Scene::new();
    let from_this_crate = "src/../../../fixtures/hdf5";
    assert_allowed(scene.read(from_this_crate, OtherFiles::InFolder(fixtures::path(""))));
    assert_refused(scene.read(from_this_crate, OtherFiles::default()), "outside");
}

#[test]
#[cfg(unix)]
fn sources_are_found_beside_the_target_of_a_symbolic_link() {
    let scene = Scene::new();
    fs::create_dir(scene.path("links")).unwrap();
    std::os::unix::fs::symlink(scene.file_with_sources_in("."), scene.path("links/file.h5")).unwrap();
    let read = |rule| read_all(&File::options().other_files(rule).open(scene.path("links/file.h5")).unwrap());
    assert_allowed(read(OtherFiles::InFolder(scene.path(""))));
    assert_refused(read(OtherFiles::default()), "outside");
}

#[test]
fn nothing_is_opened_if_that_is_asked_or_there_is_no_folder() {
    let scene = Scene::new();
    assert_refused(scene.read(".", OtherFiles::Never), "OpenOptions::other_files");
    let from_memory = |rule| {
        let source = MemorySource::new(fixtures::bytes("long_source_names.h5"));
        read_all(&File::options().other_files(rule).open_source(source, "memory").unwrap())
    };
    assert_refused(from_memory(OtherFiles::default()), "OpenOptions::other_files");
    assert_allowed(from_memory(OtherFiles::InFolder(scene.path("outside"))));
}

#[test]
#[cfg(unix)]
fn symbolic_links_count_as_where_they_lead() {
    let scene = Scene::new();
    std::os::unix::fs::symlink("../outside", scene.path("inner/out")).unwrap();
    std::os::unix::fs::symlink("below", scene.path("inner/in")).unwrap();
    assert_refused(scene.read("out", OtherFiles::default()), "outside");
    assert_allowed(scene.read("in", OtherFiles::default()));
}

#[test]
#[cfg(unix)]
fn fifos_and_folders_are_never_opened() {
    let scene = Scene::new();
    for (folder, program) in [("fifos", "mkfifo"), ("folders", "mkdir")] {
        let folder = scene.path("inner").join(folder);
        fs::create_dir(&folder).unwrap();
        assert!(std::process::Command::new(program).args(SOURCES).current_dir(&folder).status().unwrap().success());
        assert_refused(scene.read(folder, OtherFiles::Anywhere), "not a regular file");
    }
}

#[test]
fn external_files_are_listed_without_being_opened() {
    let file = fixtures::from_memory(fixtures::bytes("external_storage.h5")).unwrap();
    let files = file.dataset("segments").unwrap().external_files().unwrap();
    let a = "external_storage_a.bin";
    let b = "external_storage_b.bin";
    assert_eq!(
        Vec::from_iter(files.iter().map(|file| (file.name(), file.offset(), file.size()))),
        [(a, 40, Some(22)), (b, 3, Some(18)), (a, 0, Some(24))]
    );
    assert!(fixtures::open("virtual_sources.h5").dataset("line").unwrap().external_files().unwrap().is_empty());
}

#[test]
fn a_program_can_locate_a_file_by_the_same_rule() {
    let scene = Scene::new();
    let holder = scene.path("inner/holder.h5");
    let outside = "../outside/virtual_sources.h5";
    let locate = |rule: OtherFiles, name: &str| rule.locate(Some(&holder), name);
    let real = |relative| scene.path(relative).canonicalize().ok();
    assert_eq!(locate(OtherFiles::InOwnFolder, SOURCES[0]).unwrap(), real("inner/virtual_sources.h5"));
    assert_eq!(locate(OtherFiles::InOwnFolder, "missing.h5").unwrap(), None);
    assert_eq!(locate(OtherFiles::InOwnFolder, outside).unwrap_err().io_kind(), Some(io::ErrorKind::PermissionDenied));
    assert_eq!(locate(OtherFiles::Anywhere, outside).unwrap(), real("outside/virtual_sources.h5"));
}
