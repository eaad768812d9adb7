//! Shows the readings that `instrument_log` adds, while it runs: `instrument_viewer LOG.h5`.
//!
//! It ends once nothing has come for three seconds.

use std::thread;
use std::time::{Duration, Instant};

use arrayio::h5;
use arrayio::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: instrument_viewer LOG.h5")?;
    let mut log = h5::File::open(path)?.dataset("readings")?;
    let mut shown = 0;
    let mut last_news = Instant::now();
    while last_news.elapsed() < Duration::from_secs(3) {
        log = log.refresh()?;
        let length = log.shape()[0];
        if length > shown {
            let volts = log.field("volts")?.read_slice::<f32>(sel![shown..length])?;
            println!("readings {shown} to {length}: peak {} V", volts.into_iter().fold(f32::MIN, f32::max));
            (shown, last_news) = (length, Instant::now());
        }
        thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
