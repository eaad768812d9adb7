//! The command as a process: help, colour, pipes and signals.

use std::process::Stdio;

use crate::sandbox::{CLIMATE, Sandbox, array};

#[test]
fn every_subcommand_has_examples_and_completions() {
    let sandbox = Sandbox::new();
    let script = sandbox.ok(&["completions", "bash"]);
    for name in ["ls", "info", "cat", "dump", "stats", "diff", "plot", "verify", "convert", "completions"] {
        assert!(sandbox.ok(&[name, "--help"]).contains(&format!("Examples:\n  arrayio {name} ")), "{name}");
        assert!(script.contains(&format!("arrayio,{name})")), "{name}");
        sandbox.says(&[name], 2, "required");
    }
    assert_eq!(sandbox.ok(&["--version"]), concat!("arrayio ", env!("CARGO_PKG_VERSION"), "\n"));
    sandbox.says(&["ls", CLIMATE, "--threads", "0"], 2, "--threads");
}

#[test]
fn a_pipe_gets_colour_only_by_force() {
    let sandbox = Sandbox::new();
    assert!(!sandbox.ok(&["ls", CLIMATE]).contains('\x1b'));
    assert!(sandbox.command(&["ls", CLIMATE]).env("CLICOLOR_FORCE", "1").output().unwrap().stdout.contains(&0x1b));
}

#[test]
fn a_closed_pipe_is_silent() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([40_000], (0..40_000).map(f64::from)));
    for call in [["dump", "--json", "a.npy"], ["cat", "--all", "a.npy"]] {
        let mut child = sandbox.command(&call).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()));
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_no_file() {
    use std::os::unix::process::ExitStatusExt;

    let sandbox = Sandbox::new();
    sandbox
        .write_hdf5("a.h5", |out| out.dataset("zeros").shape([1u64 << 40]).chunks([1 << 20]).create::<u8>().map(drop));
    let mut child =
        sandbox.command(&["convert", "a.h5", "b.npz", "--deflate", "1"]).stderr(Stdio::null()).spawn().unwrap();
    while sandbox.names().len() < 2 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal_hook::consts::SIGINT));
    assert_eq!(sandbox.names(), ["a.h5"]);
}
