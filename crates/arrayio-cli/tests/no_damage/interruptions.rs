//! What happens while the command waits for a server.

#[allow(dead_code, reason = "arrayio-remote's own tests use the rest")]
#[path = "../../../arrayio-remote/tests/remote/server.rs"]
mod server;

use std::net::{TcpListener, TcpStream};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use self::server::{Answer, Server};
use crate::outputs::writing_calls;
use crate::sandbox::Sandbox;

fn serve(values: usize) -> Server {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", Vec::from_iter((0..values).map(|index| index as u8)));
    Server::start(&fs::read(sandbox.path("a.npy")).unwrap())
}

fn send(signal: i32, child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
}

/// A port that leads to a server, but only once it is opened.
struct Gate(TcpListener);

impl Gate {
    fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    fn url(&self) -> String {
        format!("http://{}/a.npy", self.0.local_addr().unwrap())
    }

    /// Waits for a client, calls `meanwhile`, and then lets that client through.
    fn open_after(&self, server: &Server, meanwhile: impl FnOnce()) {
        let (client, _) = self.0.accept().unwrap();
        meanwhile();
        let server = TcpStream::connect(server.url("").trim_start_matches("http://")).unwrap();
        for (from, to) in [(&client, &server), (&server, &client)] {
            let mut from = from.try_clone().unwrap();
            let mut to = to.try_clone().unwrap();
            thread::spawn(move || io::copy(&mut from, &mut to));
        }
    }
}

#[test]
fn a_signal_ends_a_stalled_download_and_leaves_no_file() {
    for signals in [&[SIGINT][..], &[SIGINT, SIGINT], &[SIGTERM], &[SIGHUP]] {
        let sandbox = Sandbox::new();
        let server = serve(1 << 20);
        server.state().answer = |request| if request == 0 { Answer::Faithful } else { Answer::Status(503) };
        let mut command = sandbox.command(&["convert", &server.url("/a.npy"), "b.npy"]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        while sandbox.names().is_empty() && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(5));
        }
        signals.iter().for_each(|&signal| send(signal, &child));
        if signals == [SIGHUP] && is_hangup_ignored() {
            send(SIGTERM, &child);
        }
        assert!(child.wait().unwrap().signal().is_some_and(|signal| [signals[0], SIGTERM].contains(&signal)));
        assert_eq!(sandbox.names(), [""; 0], "{signals:?}");
    }
}

/// The tests themselves may run under `nohup`.
fn is_hangup_ignored() -> bool {
    !cfg!(target_os = "linux") || Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap().success()
}

#[test]
fn nohup_is_obeyed() {
    let sandbox = Sandbox::new();
    let server = serve(9);
    let gate = Gate::new();
    let mut command = Command::new("nohup");
    command.args([env!("CARGO_BIN_EXE_arrayio"), "convert", &gate.url(), "b.npy"]).env("NO_PROXY", "127.0.0.1");
    let child = command.current_dir(sandbox.path("")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    gate.open_after(&server, || send(SIGHUP, &child));
    assert!(child.wait_with_output().unwrap().status.success());
    assert_eq!(sandbox.names(), ["b.npy"]);
}

#[test]
fn a_file_that_appears_during_the_run_stays() {
    let server = serve(9);
    let gate = Gate::new();
    let url = gate.url();
    for (call, output) in writing_calls(&url) {
        let sandbox = Sandbox::new();
        let child = sandbox.command(&call).stderr(Stdio::piped()).spawn().unwrap();
        gate.open_after(&server, || fs::write(sandbox.path(output), "precious").unwrap());
        assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1), "{call:?}");
        assert_eq!(fs::read(sandbox.path(output)).unwrap(), b"precious");
        assert_eq!(sandbox.names(), [output]);
    }
}
