//! Fills one file from several processes: `cargo run --example many_processes [FILE]`.
//!
//! This process keeps the lock and the metadata. Each worker is a copy of it that compresses some frames and writes them
//! to a range of its own. The messages go through pipes here, and could as well go through MPI or sockets.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::{env, thread};

use arrayio::ArrayView;
use arrayio::h5::{self, ChunkEncoder, EncodedChunks, Locality, Registry, Reservation};
use arrayio::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const WORKERS: u64 = 3;
const FRAMES: u64 = 24;
const SIDE: u64 = 256;

fn main() -> Result<()> {
    match env::args().nth(1).as_deref() {
        Some("--worker") => work(),
        path => coordinate(path.unwrap_or("frames.h5")),
    }
}

fn coordinate(path: &str) -> Result<()> {
    let mut out = h5::Writer::create(path)?;
    out.dataset("frames").shape([FRAMES, SIDE, SIDE]).chunks([1, SIDE, SIDE]).shuffle().deflate(4).create::<u32>()?;
    let out = Mutex::new(out);
    thread::scope(|scope| {
        let out = &out;
        let threads = Vec::from_iter((0..WORKERS).map(|worker| scope.spawn(move || serve(worker, out))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    // After any error above, the writer is dropped and no file appears.
    out.into_inner().unwrap().finish()?;

    let last = h5::File::open(path)?.dataset("frames")?.read_slice::<u32>(sel![-1])?;
    assert_eq!(last[..], frame(FRAMES - 1));
    println!("{WORKERS} processes wrote {FRAMES} frames to {path}");
    Ok(())
}

/// Starts a worker, and answers it until its frames are in the file.
fn serve(worker: u64, out: &Mutex<h5::Writer>) -> Result<()> {
    let writer = || out.lock().unwrap();
    let mut command = Command::new(env::current_exe()?);
    let mut child = command.arg("--worker").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut to_worker = child.stdin.take().unwrap();
    let mut from_worker = child.stdout.take().unwrap();
    let encoder = writer().chunk_encoder("frames")?.ok_or("the dataset has no chunks")?;
    send(&mut to_worker, &encoder.to_bytes())?;
    for index in (worker..FRAMES).step_by(WORKERS as usize) {
        send_number(&mut to_worker, index)?;
        let len = receive_number(&mut from_worker)?;
        let reservation = writer().reserve(len, Locality::SameMachine)?.ok_or("the file cannot be shared")?;
        send(&mut to_worker, &reservation.to_bytes())?;
        let placed = EncodedChunks::from_bytes(&receive(&mut from_worker)?)?;
        writer().adopt("frames", &placed)?;
    }
    drop(to_worker);
    child.wait()?;
    Ok(())
}

fn work() -> Result<()> {
    let mut input = io::stdin().lock();
    let mut output = io::stdout().lock();
    let encoder = ChunkEncoder::from_bytes(&receive(&mut input)?, &Registry::default())?;
    while let Ok(index) = receive_number(&mut input) {
        let chunks = encoder.encode([index, 0, 0], ArrayView::from_shape([1, SIDE, SIDE], &frame(index))?)?;
        send_number(&mut output, chunks.stored_len())?;
        let reservation = Reservation::from_bytes(&receive(&mut input)?)?;
        // A worker on a machine without the file would send `chunks` as they are.
        let placed = chunks.place(&reservation)?.ok_or("the worker does not see the file")?;
        send(&mut output, &placed.to_bytes())?;
    }
    Ok(())
}

fn frame(index: u64) -> Vec<u32> {
    (0..SIDE * SIDE).map(|pixel| (index * pixel % 4096) as u32).collect()
}

fn send_number(pipe: &mut impl Write, number: u64) -> io::Result<()> {
    pipe.write_all(&number.to_le_bytes()).and_then(|()| pipe.flush())
}

fn receive_number(pipe: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    pipe.read_exact(&mut bytes).map(|()| u64::from_le_bytes(bytes))
}

fn send(pipe: &mut impl Write, message: &[u8]) -> io::Result<()> {
    send_number(pipe, message.len() as u64)?;
    pipe.write_all(message).and_then(|()| pipe.flush())
}

fn receive(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut message = vec![0; receive_number(pipe)? as usize];
    pipe.read_exact(&mut message).map(|()| message)
}
