//! Logs readings so that a crash loses at most the last second: `instrument_log LOG.h5`.
//!
//! Started again, it goes on where the log ends. `instrument_viewer` shows the readings as they come.

use std::thread;
use std::time::Duration;

use arrayio::h5;
use arrayio::prelude::*;

#[derive(Element)]
#[repr(u8)]
enum Status {
    Good,
    Saturated,
}

#[derive(Element)]
struct Reading {
    millisecond: u64,
    volts: f32,
    status: Status,
}

fn measure(millisecond: u64) -> Reading {
    let volts = 6.0 * (millisecond as f32 / 200.0).sin();
    let status = if volts.abs() < 5.0 { Status::Good } else { Status::Saturated };
    Reading { millisecond, volts: volts.clamp(-5.0, 5.0), status }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: instrument_log LOG.h5")?;
    let mut out = h5::Writer::options().edit_or_create(path)?;
    if !out.contains("readings")? {
        out.dataset("readings").shape([0]).unlimited(0).create::<Reading>()?;
        out.set_attr("readings", "instrument", "photodiode")?;
    }
    out.flush()?;
    let log = out.handle("readings")?;
    let seconds_logged = out.shape(&log)?[0] / 1000;
    for second in seconds_logged..seconds_logged + 5 {
        thread::sleep(Duration::from_secs(1));
        let readings: Vec<Reading> = (second * 1000..(second + 1) * 1000).map(measure).collect();
        out.append(&log, &readings)?;
        out.flush()?;
    }
    Ok(out.finish()?)
}
