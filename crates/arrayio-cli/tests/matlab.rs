//! MAT-files without a flag. Expected values are what mat-io was given for `fixtures/matlab/objects.mat`, and arithmetic.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use arrayio::matlab::{self, Struct, Value};
use arrayio::{Reference, sel};
use sandbox::{Sandbox, squeezed};

const OBJECTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/matlab/objects.mat");

fn with_cells(name: &str, last: f64) -> arrayio::Result<Sandbox> {
    let sandbox = Sandbox::new();
    write_cells(&sandbox, name, last).map(|()| sandbox)
}

fn write_cells(sandbox: &Sandbox, name: &str, last: f64) -> arrayio::Result<()> {
    let inner = Value::Struct(Struct::new([("x", Value::array([2.0, last])?)]));
    let mut out = matlab::Writer::create(sandbox.path(name))?;
    out.write("c", &Value::Cell(vec![Value::text("first"), inner].into()))?;
    out.write("none", &Value::Cell(Vec::new().into()))?;
    out.finish()
}

#[test]
fn a_table_is_csv_and_its_columns_have_statistics() {
    let sandbox = Sandbox::new();
    let csv = sandbox.ok(&["cat", OBJECTS, "log", "--csv"]);
    assert_eq!(
        csv.lines().take(3).collect::<Vec<_>>(),
        [
            "depth,count,site name,day,sky",
            "1.5,1,Oslo,2024-02-28T00:00:00.000,fair",
            "2.5,2,Tromsø,2024-02-29T12:00:00.000,dull"
        ]
    );
    assert_eq!(squeezed(&sandbox.ok(&["stats", OBJECTS, "log"]))[1], "/log['depth'] 3 1.5 8.0 4.0 0");
    assert_eq!(sandbox.ok(&["cat", OBJECTS, "runs", "--csv"]), "gain,label\n0.5,first\n2.0,second\n");
}

#[test]
fn bookkeeping_is_never_shown_as_data() {
    let sandbox = Sandbox::new();
    sandbox.says(&["cat", OBJECTS, "lookup"], 1, "class containers.Map");
    sandbox.says(&["cat", OBJECTS, "#refs#/a"], 1, "bookkeeping");
    let stats = sandbox.run(&["stats", OBJECTS]);
    let paths: Vec<_> = stats.out.lines().skip(1).filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        paths,
        [
            "/days",
            "/instants",
            "/log['depth']",
            "/log['count']",
            "/log['day']",
            "/mixed/0",
            "/mixed/2",
            "/named['x']",
            "/runs/gain"
        ]
    );
    let listing = squeezed(&sandbox.ok(&["ls", OBJECTS]));
    assert!(
        listing.contains(&"log (3, 5) table".into()) && listing.contains(&"gain (1, 2) cell".into()),
        "{listing:?}"
    );
}

#[test]
fn a_cell_that_is_no_array_is_a_group_of_its_items() -> arrayio::Result<()> {
    let sandbox = with_cells("a.mat", 4.0)?;
    let listing = squeezed(&sandbox.ok(&["ls", "a.mat", "c"]));
    assert_eq!(listing[1..], ["0 (1, 5) char", "1/ (1, 1) struct", "x (1, 2) double"]);
    assert_eq!(sandbox.ok(&["cat", "a.mat", "c/1/x[0, 1]", "--csv"]), "4.0\n");
    assert_eq!(squeezed(&sandbox.ok(&["stats", "a.mat"]))[1..], ["/c/1/x 2 2.0 4.0 3.0 0"]);
    assert_eq!(sandbox.ok(&["cat", "a.mat", "none", "--csv"]).trim(), "");
    write_cells(&sandbox, "b.mat", 5.0)?;
    let differences = sandbox.run(&["diff", "a.mat", "b.mat"]);
    assert!(differences.out.contains("/c/1/x"), "{differences:?}");
    Ok(())
}

#[test]
fn the_walk_of_a_cell_that_holds_itself_ends() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("loop.mat", |out| {
        let cell = out.dataset("c").shape([1, 1]).create::<Reference>()?;
        let itself = out.reference(&cell)?;
        out.write_slice(&cell, sel![0], [itself])?;
        out.set_attr(&cell, "MATLAB_class", "cell")
    });
    sandbox.says(&["cat", "loop.mat", "c"], 1, "holds no array");
}

#[test]
fn copies_take_the_items_of_what_they_copy_and_no_others() -> arrayio::Result<()> {
    let sandbox = with_cells("a.mat", 4.0)?;
    sandbox.ok(&["convert", OBJECTS, "part.mat", "--exclude", "secret"]);
    let secret: Vec<u8> = "not for others".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(!std::fs::read(sandbox.path("part.mat"))?.windows(secret.len()).any(|bytes| bytes == secret));
    sandbox.ok(&["diff", OBJECTS, "part.mat", "log"]);
    sandbox.ok(&["cp", OBJECTS, "mixed", "a.mat", "mixed"]);
    sandbox.ok(&["diff", OBJECTS, "a.mat", "mixed"]);
    assert_eq!(sandbox.ok(&["cat", "a.mat", "c/0", "--csv"]), "first\n");
    Ok(())
}

#[test]
fn a_slice_into_a_mat_file_has_matlabs_axes_and_cuts_no_handle() {
    let sandbox = Sandbox::new();
    sandbox.save("m.npy", sandbox::array([2, 3], 0..6i32));
    sandbox.ok(&["convert", "m.npy", "m.mat"]);
    sandbox.ok(&["convert", "m.mat", "row.mat", "data[:1, 1:]"]);
    assert_eq!(sandbox.ok(&["cat", "--csv", "row.mat"]), "1,2\n");
    sandbox.write_hdf5("plain.h5", |_| Ok(()));
    sandbox.ok(&["cp", "m.mat", "data[:1, 1:]", "plain.h5", "row"]);
    assert_eq!(sandbox.ok(&["cat", "--csv", "plain.h5"]), "1,2\n");
    sandbox.says(&["convert", OBJECTS, "part.mat", "log[:1]"], 1, "copied whole");
}
