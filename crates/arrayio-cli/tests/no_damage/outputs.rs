//! Every subcommand takes the same care of the file that it writes.

use std::fs::{self, File};

use arrayio::{ReadArray, h5};

use crate::sandbox::Sandbox;

/// Calls that read `input`, each with the file that it writes.
pub fn writing_calls(input: &str) -> [(Vec<&str>, &str); 6] {
    let to = |command, output| (vec![command, input, "-o", output], output);
    let convert = |output| (vec!["convert", input, output], output);
    [
        to("cat", "part.npy"),
        to("plot", "out.png"),
        to("refs", "out.json"),
        convert("out.npy"),
        convert("out.npz"),
        convert("out.h5"),
    ]
}

fn forced_calls(sandbox: &Sandbox) -> impl Iterator<Item = (Vec<&'static str>, &'static str)> {
    sandbox.save("in.npy", [1, 2, 3]);
    writing_calls("in.npy").into_iter().map(|(call, output)| ([&call[..], &["--force"]].concat(), output))
}

#[cfg(unix)]
#[test]
fn modes_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    for (call, output) in forced_calls(&sandbox) {
        let target = sandbox.path(format!("{output}.target"));
        File::create(&target).unwrap().set_permissions(fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&target, sandbox.path(output)).unwrap();
        sandbox.ok(&call);
        let written = target.metadata().unwrap();
        assert!(sandbox.path(output).is_symlink() && written.len() > 0, "{call:?}");
        assert_eq!(written.permissions().mode() & 0o777, 0o600, "{call:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_fifo_is_not_replaced() {
    let sandbox = Sandbox::new();
    for (call, output) in forced_calls(&sandbox) {
        assert!(std::process::Command::new("mkfifo").arg(sandbox.path(output)).status().unwrap().success());
        sandbox.says(&call, 1, "no regular file");
    }
}

/// libhdf5 locks a file exclusively to write it, and shares the lock to read it.
#[cfg(unix)]
#[test]
fn a_writer_keeps_its_file_but_a_reader_does_not() {
    let sandbox = Sandbox::new();
    for (call, output) in forced_calls(&sandbox) {
        let held = File::create(sandbox.path(output)).unwrap();
        held.lock().unwrap();
        sandbox.says(&call, 1, output);
        assert_eq!(sandbox.path(output).metadata().unwrap().len(), 0, "{call:?}");
        held.unlock().unwrap();
        held.lock_shared().unwrap();
        sandbox.ok(&call);
    }
}

#[test]
fn an_input_is_replaced_only_by_a_copy() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", [1, 2, 3]);
    sandbox.save("b.png", [1, 2, 3]);
    sandbox.write_hdf5("c.h5", |out| out.dataset("x").write([1]).and(out.dataset("y").write([2])).map(drop));
    let calls: [&[&str]; 2] =
        [&["refs", "c.h5", "a.npy", "-o", "./a.npy", "-f"], &["plot", "b.png", "-o", "b.png", "-f"]];
    for call in calls {
        sandbox.says(call, 1, "is also the input");
    }
    sandbox.ok(&["convert", "c.h5", "c.h5", "--deflate", "1", "-f"]);
    let repacked = h5::File::open(sandbox.path("c.h5")).unwrap().dataset("y").unwrap();
    assert_eq!((repacked.filters().unwrap().len(), repacked.read_scalar::<i32>().unwrap()), (1, 2));
    sandbox.ok(&["convert", "c.h5", "c.h5", "--exclude", "y", "-f"]);
    assert_eq!(sandbox.open_hdf5("c.h5").entries().unwrap().count(), 1);
}
