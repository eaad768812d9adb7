//! Copies a whole HDF5 file, and prints what the copy lacks: `cargo run --example copy_file IN.h5 OUT.h5`.

use arrayio::h5::{self, CopyEvent};

fn main() -> arrayio::Result<()> {
    let [_, from, to] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err(arrayio::Error::new(arrayio::ErrorKind::InvalidInput, "usage: copy_file IN.h5 OUT.h5"));
    };
    let original = h5::File::open(from)?;
    let mut out = h5::Writer::options().like(&original)?.create(to)?;
    let print_notes = |event: CopyEvent<'_>| {
        if let CopyEvent::Note(note) = event {
            eprintln!("note: {note}");
        }
        Ok(())
    };
    out.copy("/", &original).on_event(print_notes).create()?;
    out.finish()
}
