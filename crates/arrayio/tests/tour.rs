//! Runs the example `tour`. It writes into the working folder, so it has a process to itself.

#![cfg(all(feature = "deflate", feature = "derive"))]

#[path = "../examples/tour.rs"]
mod tour;

#[test]
fn the_tour_runs() {
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    tour::main().unwrap();
}
