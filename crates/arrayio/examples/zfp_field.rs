//! Writes a field with ZFP to a stated accuracy, and checks what comes back: `zfp_field FIELD.h5`.

use arrayio::h5::{self, Codec, Zfp};
use arrayio::prelude::*;

const SIDE: usize = 64;
const TOLERANCE: f64 = 1e-3;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: zfp_field FIELD.h5")?;
    let wave =
        |at: usize| ((at % SIDE) as f64 / 9.0).sin() * ((at / SIDE % SIDE + at / SIDE / SIDE) as f64 / 14.0).cos();
    let field = Array::from_shape_vec([SIDE; 3], (0..SIDE.pow(3)).map(wave).collect())?;

    let mut out = h5::Writer::create(&path)?;
    out.dataset("field").chunks([32; 3]).filter(Codec::zfp(Zfp::Accuracy(TOLERANCE))).write(&field)?;
    out.finish()?;

    let stored = h5::File::open(&path)?.dataset("field")?;
    let error = stored.read::<f64>()?.iter().zip(&field).map(|(read, exact)| (read - exact).abs()).fold(0.0, f64::max);
    assert!(error <= TOLERANCE);
    println!("{} bytes instead of {}, off by {error:.1e} at most", stored.storage_size()?, size_of_val(&field[..]));
    Ok(())
}
