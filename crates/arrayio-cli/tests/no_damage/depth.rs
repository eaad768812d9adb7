//! Trees that are deep, and the order in which they are compared.

use crate::sandbox::Sandbox;

/// The paths of this tree add up to 250 MB, and the command may have 128 MiB.
#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_square_of_the_depth() {
    use std::process::{Command, Stdio};

    let sandbox = Sandbox::new();
    sandbox.write_hdf5("deep.h5", |out| {
        let mut group = out.root();
        for _ in 0..10_000 {
            group = out.group((&group, "down")).create()?;
        }
        Ok(())
    });
    for (call, status) in [("diff deep.h5 deep.h5", 0), ("stats deep.h5", 0), ("verify deep.h5", 0)] {
        let script = format!("ulimit -d 131072; exec \"$0\" --threads 1 {call}");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_arrayio")]).current_dir(sandbox.path(""));
        assert_eq!(command.stdout(Stdio::null()).status().unwrap().code(), Some(status), "{call}");
    }
}

#[test]
fn names_are_matched_whatever_sorts_before_a_slash() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        ["a/b", "a-b", "a.b/c", "a0"].iter().try_for_each(|name| out.dataset(name).write([1]).map(drop))
    });
    sandbox.ok(&["convert", "a.h5", "a.npz"]);
    sandbox.ok(&["diff", "a.h5", "a.npz"]);
    sandbox.ok(&["convert", "a.h5", "b.h5", "--exclude", "a/b"]);
    assert_eq!(sandbox.run(&["diff", "b.h5", "a.h5"]).out, "/a/b: only in B\n");
}

#[test]
fn a_second_name_points_to_the_first_at_any_depth() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("a/aa").write([0])?;
        out.dataset("a/b/c/x").write([1])?;
        out.hard_link("a/longer/y", "a/b/c/x")
    });
    for listing in [sandbox.ok(&["ls", "a.h5"]), sandbox.ok(&["ls", "a.h5", "a"])] {
        assert!(listing.ends_with("same as /a/b/c/x\n"), "{listing}");
    }
}
