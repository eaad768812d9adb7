//! Children of `fork`. This is one test in a program of its own, so that no other thread holds a lock at the fork.

#![cfg(all(unix, feature = "parallel"))]
#![allow(unsafe_code)]

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;

use array_core::Locking;
use array_core::internal::{WriterFile, parallel};
use array_core::{DynArray, OutputFile, ReadArray, Result};

const THREADS: usize = 3;

fn in_child(work: impl FnOnce() -> Result<()>) {
    /// Turns a hang into a failure.
    const PATIENCE_SECONDS: u32 = 120;

    let mut status = -1;
    // SAFETY: the other threads are idle, and the child never returns into the test harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(PATIENCE_SECONDS);
            libc::_exit(catch_unwind(AssertUnwindSafe(|| work().unwrap())).is_err().into());
        }
        assert_eq!(libc::waitpid(child, &raw mut status, 0), child);
    }
    assert_eq!(status, 0, "the child failed or hung");
}

fn work_on_all_threads() -> Result<()> {
    let values: Vec<u8> = (0..=u8::MAX).collect::<Vec<_>>().repeat(40 << 10);
    assert!(DynArray::new(&values)?.read::<u8>()?[..] == values);

    // No item ends before every thread has one. Writers compress through this call.
    let all_busy = Barrier::new(THREADS);
    let mut emitted = Vec::new();
    let work = |(): &mut (), item| {
        all_busy.wait();
        Ok(item)
    };
    let emit = |item| {
        emitted.push(item);
        Ok(())
    };
    parallel::map_in_order(0..THREADS, THREADS, || (), work, emit)?;
    assert_eq!((emitted, parallel::threads()), (vec![0, 1, 2], THREADS));
    Ok(())
}

fn files_of_the_parent_are_left_alone() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("data");
    let mut unfinished = Some(OutputFile::create(&path)?);
    in_child(|| {
        drop(unfinished.take());
        let own = OutputFile::create(&path)?;
        assert_eq!(fs::read_dir(&folder)?.count(), 2);
        OutputFile::discard_all();
        assert_eq!(fs::read_dir(&folder)?.count(), 1);
        assert!(own.finish().is_err() && OutputFile::create(&path).is_err());
        Ok(())
    });
    unfinished.unwrap().finish()?;

    let mut editor = Some(WriterFile::edit(&path, Locking::Required)?);
    in_child(|| {
        drop(editor.take());
        Ok(())
    });
    assert!(WriterFile::edit(&path, Locking::Required).is_err());
    Ok(())
}

#[test]
fn a_child_has_threads_and_files_of_its_own() -> Result<()> {
    files_of_the_parent_are_left_alone()?;

    // The program starts the pool, and first calls the library in the child.
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build_global().unwrap();
    rayon::broadcast(|_| ());
    in_child(work_on_all_threads);

    work_on_all_threads()?;
    in_child(|| {
        work_on_all_threads()?;
        in_child(work_on_all_threads);
        Ok(())
    });
    Ok(())
}
