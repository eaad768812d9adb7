//! `cat --follow` beside a writer.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use arrayio::{Element, Result, h5, npy};
use sandbox::Sandbox;

struct Follower(Child, Lines<BufReader<ChildStdout>>);

impl Follower {
    fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut child = sandbox.command(&["cat", "--follow"]).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    #[track_caller]
    fn prints(&mut self, expected: &[&str]) {
        assert_eq!(Vec::from_iter(self.1.by_ref().take(expected.len()).map(|line| line.unwrap())), expected);
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[derive(Element)]
struct Reading {
    time: u32,
    volts: f32,
}

#[test]
fn rows_are_printed_as_they_arrive() -> Result<()> {
    let sandbox = Sandbox::new();
    let mut out = h5::Writer::create(sandbox.path("run.h5"))?;
    out.dataset("grid").shape([1, 2]).unlimited(0).deflate(1).write([1, 2])?;
    out.dataset("log").unlimited(0).write([Reading { time: 0, volts: 0.5 }])?;
    out.flush()?;
    let mut followers = [&["grid"][..], &["log", "--csv"], &["log['time']"]]
        .map(|rest| Follower::start(&sandbox, &[&["run.h5"], rest].concat()));
    followers[0].prints(&["[1, 2]"]);
    followers[1].prints(&["time,volts", "0,0.5"]);
    followers[2].prints(&["0"]);
    out.append("grid", [3, 4, 5, 6])?;
    out.append("log", [Reading { time: 1, volts: 1.5 }])?;
    out.flush()?;
    followers[0].prints(&["[3, 4]", "[5, 6]"]);
    followers[1].prints(&["1,1.5"]);
    followers[2].prints(&["1"]);
    Ok(())
}

#[test]
fn an_npy_log_is_followed_too() -> Result<()> {
    let sandbox = Sandbox::new();
    sandbox.save("log.npy", [1, 2]);
    let mut follower = Follower::start(&sandbox, &["log.npy"]);
    follower.prints(&["1", "2"]);
    let mut log = npy::Appender::open(sandbox.path("log.npy"))?;
    log.append([3])?;
    log.flush()?;
    follower.prints(&["3"]);
    Ok(())
}

#[test]
fn what_cannot_grow_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("run.h5", |out| out.dataset("fixed").write([1, 2]).map(drop));
    sandbox.says(&["cat", "--follow", "run.h5", "fixed"], 1, "cannot get more rows");
    sandbox.says(&["cat", "--follow", "run.h5", "fixed[1:]"], 2, "no slice");
}
