//! `repair`. The fixtures `left_open*.h5` are copies of files that h5py had open.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use arrayio::h5::{self, Storage};
use arrayio::{ReadArray, sel};
use sandbox::{Sandbox, fixture};

/// The offset of the status in a superblock of version 3.
const STATUS: usize = 11;

fn with_file(bytes: &[u8]) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("a.h5"), bytes).unwrap();
    let file = fs::File::options().write(true).open(sandbox.path("a.h5")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(600)).unwrap();
    sandbox
}

fn bytes_of(name: &str) -> Vec<u8> {
    fs::read(fixture(&format!("hdf5/{name}"))).unwrap()
}

fn stored(sandbox: &Sandbox) -> Vec<u8> {
    fs::read(sandbox.path("a.h5")).unwrap()
}

#[test]
fn a_stale_mark_is_cleared() {
    for name in ["left_open.h5", "left_open_swmr.h5"] {
        let sandbox = with_file(&bytes_of(name));
        sandbox.says(&["set", "a.h5", "@x", "1"], 1, "arrayio repair");
        assert!(sandbox.ok(&["repair", "a.h5"]).starts_with("a.h5: cleared the open mark"));
        assert_eq!(stored(&sandbox)[STATUS], 0);
        sandbox.ok(&["diff", "a.h5", &fixture(&format!("hdf5/{name}"))]);
        assert_eq!(sandbox.ok(&["repair", "a.h5"]), "a.h5: nothing to repair\n");
        sandbox.ok(&["set", "a.h5", "@x", "1"]);
    }
}

#[test]
fn a_stale_end_moves_beyond_what_was_written() {
    let mut bytes = bytes_of("left_open_swmr.h5");
    bytes.extend([7; 5000]);
    let sandbox = with_file(&bytes);
    assert!(sandbox.ok(&["repair", "a.h5"]).contains("moved the stated end"));
    let repaired = stored(&sandbox);
    assert_eq!(repaired[28..36], (repaired.len() as u64).to_le_bytes());
    assert!(repaired[48..bytes.len()] == bytes[48..]);
}

#[test]
fn bytes_beyond_the_end_of_an_unmarked_file_count_only_if_it_leads_to_them() {
    let sound = [bytes_of("superblock_0.h5"), vec![7; 5000]].concat();
    let sandbox = with_file(&sound);
    assert_eq!((&sandbox.ok(&["repair", "a.h5"])[..], stored(&sandbox)), ("a.h5: nothing to repair\n", sound));

    let mut stale = bytes_of("superblock_0.h5");
    stale[40..48].copy_from_slice(&1024_u64.to_le_bytes());
    let sandbox = with_file(&stale);
    assert!(sandbox.ok(&["repair", "a.h5"]).starts_with("a.h5: moved the stated end from 1024"));
    let repaired = stored(&sandbox);
    assert_eq!(repaired[40..48], (repaired.len() as u64).to_le_bytes());
}

#[test]
fn a_lost_end_is_not_replaced_by_zeros() {
    let bytes = bytes_of("left_open_swmr.h5");
    let log = h5::File::open(fixture("hdf5/left_open_swmr.h5")).unwrap().dataset("log").unwrap();
    let end = log.chunks().unwrap().iter().map(|chunk| chunk.byte_range().end).max().unwrap();
    let cut = &bytes[..end as usize - 1];
    let sandbox = with_file(cut);
    sandbox.says(&["repair", "a.h5"], 1, "shorter than it states");
    assert!(stored(&sandbox) == cut);
}

#[test]
fn a_sound_file_is_not_touched_and_a_failure_ends_nothing() {
    for name in ["superblock_0.h5", "superblock_2.h5", "superblock_3.h5", "superblock_extension.h5"] {
        let sandbox = with_file(&bytes_of(name));
        let modified = || sandbox.path("a.h5").metadata().unwrap().modified().unwrap();
        let before = modified();
        sandbox.save("b.npy", [1]);
        let outcome = sandbox.run(&["repair", "b.npy", "missing.h5", "a.h5"]);
        assert_eq!((outcome.status, &outcome.out[..]), (Some(1), "a.h5: nothing to repair\n"));
        assert!(outcome.err.contains("not an HDF5 file") && outcome.err.contains("missing.h5"), "{outcome:?}");
        assert!(stored(&sandbox) == bytes_of(name) && modified() == before);
    }
}

#[cfg(unix)]
#[test]
fn a_writer_that_may_be_alive_is_overruled_only_by_force() {
    let bytes = bytes_of("left_open_swmr.h5");
    for locks in [true, false] {
        let sandbox = with_file(&bytes);
        let writer = fs::File::options().write(true).open(sandbox.path("a.h5")).unwrap();
        if locks { writer.lock() } else { writer.set_modified(SystemTime::now()) }.unwrap();
        sandbox.says(&["repair", "a.h5"], 1, "--force");
        assert!(stored(&sandbox) == bytes);
        sandbox.ok(&["repair", "a.h5", "--force"]);
        assert_eq!(stored(&sandbox)[STATUS], 0);
    }
}

/// Keeps the file as it is at each sync, which is what a kill there would leave.
struct Recorded {
    bytes: Vec<u8>,
    states: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Storage for Recorded {
    fn len(&self) -> io::Result<u64> {
        Storage::len(&self.bytes)
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.bytes.read_at(bytes, offset)
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.bytes.write_at(bytes, offset)
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        Storage::set_len(&mut self.bytes, len)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.states.lock().unwrap().push(self.bytes.clone());
        Ok(())
    }
}

#[test]
fn a_journal_is_finished() -> arrayio::Result<()> {
    let mut out = h5::Writer::in_memory();
    out.dataset("x").write(vec![1; 5000])?;
    let states = Arc::<Mutex<_>>::default();
    let mut out = h5::Writer::options().edit_on(Recorded { bytes: out.into_bytes()?, states: Arc::clone(&states) })?;
    out.write_slice("x", sel![..], vec![2; 5000])?;
    out.rename("x", "y")?;
    out.flush()?;
    let mut journals = 0;
    for state in states.lock().unwrap().iter() {
        let sandbox = with_file(state);
        if sandbox.ok(&["repair", "a.h5"]) == "a.h5: finished the journal\n" {
            journals += 1;
            assert_eq!(sandbox.open_hdf5("a.h5").dataset("y")?.read::<i32>()?[..], [2; 5000]);
            // The superblock no longer names an extension.
            assert_eq!(stored(&sandbox)[20..28], [0xff; 8]);
        }
        assert_eq!(sandbox.ok(&["repair", "a.h5"]), "a.h5: nothing to repair\n");
    }
    assert!(journals > 0);
    Ok(())
}
