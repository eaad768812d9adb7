//! CSV, and summaries of records. Expected values are NumPy's, or arithmetic.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use std::fs;
use std::process::Stdio;

use arrayio::{DynArray, npy};
use sandbox::{Sandbox, array, squeezed};

fn nested_records() -> DynArray {
    let place = DynArray::from_fields([2], [("x", [1.5, f64::NAN]), ("y", [-2.0, 4.0])]).unwrap();
    let members = [
        ("name", DynArray::new(["a,\"b\"", "two\nlines"]).unwrap()),
        ("place", place),
        ("counts", DynArray::new(array([2, 2], [1u8, 2, 3, 6])).unwrap()),
    ];
    DynArray::from_fields([2], members).unwrap()
}

#[test]
fn records_get_a_heading_and_a_column_for_each_value() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset("log").write(nested_records()).map(drop));
    let wanted = "name,place.x,place.y,counts[0],counts[1]\n\"a,\"\"b\"\"\",1.5,-2.0,1,2\n\"two\nlines\",nan,4.0,3,6\n";
    assert_eq!(sandbox.ok(&["cat", "a.h5", "--csv"]), wanted);
    sandbox.ok(&["cat", "a.h5", "-o", "log.CSV"]);
    assert_eq!(fs::read_to_string(sandbox.path("log.CSV")).unwrap(), wanted);
    assert_eq!(sandbox.ok(&["cat", "a.h5", "log[:0]", "--csv"]).lines().count(), 1);
}

#[test]
fn arrays_keep_their_rows_and_columns() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([2, 2, 3], 0..12));
    for (slice, wanted) in [("[1]", "6,7,8\n9,10,11\n"), ("[0, 1]", "3\n4\n5\n"), ("[0, 0, 2]", "2\n")] {
        assert_eq!(sandbox.ok(&["cat", "a.npy", slice, "--csv"]), wanted);
    }
    sandbox.says(&["cat", "a.npy", "-o", "a.csv"], 1, "take a slice of (2, 2, 3)");
    sandbox.says(&["cat", "a.npy", "[0]", "--csv", "-o", "b.npy"], 2, "contradicts");
    sandbox.says(&["cat", "a.npy", "--raw-text"], 2, "for CSV only");
    assert_eq!(sandbox.names(), ["a.npy"]);
}

#[test]
fn floats_read_back_exactly() {
    let sandbox = Sandbox::new();
    let bits = (0..2000u64).map(|step| step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let doubles: Vec<_> = bits.clone().map(f64::from_bits).filter(|value| !value.is_nan()).collect();
    let singles: Vec<_> = bits.map(|bits| f32::from_bits(bits as u32)).filter(|value| !value.is_nan()).collect();
    sandbox.save("doubles.npy", &doubles);
    sandbox.save("singles.npy", &singles);
    assert!(sandbox.ok(&["cat", "doubles.npy", "--csv"]).lines().map(|line| line.parse::<f64>().unwrap()).eq(doubles));
    assert!(sandbox.ok(&["cat", "singles.npy", "--csv"]).lines().map(|line| line.parse::<f32>().unwrap()).eq(singles));
}

#[test]
fn dates_are_bare_and_empty_text_keeps_its_row() {
    let sandbox = Sandbox::new();
    let days = DynArray::new([365, i64::MIN]).unwrap().astype(&npy::parse_descr("'<M8[D]'").unwrap()).unwrap();
    sandbox.save("days.npy", days);
    sandbox.save("words.npy", ["", "'x'"]);
    assert_eq!(sandbox.ok(&["cat", "days.npy", "--csv"]), "1971-01-01\nNaT\n");
    assert_eq!(sandbox.ok(&["cat", "words.npy", "--csv"]), "\"\"\n'x'\n");
}

#[test]
fn text_is_no_formula_unless_that_is_asked_for() {
    let sandbox = Sandbox::new();
    let members =
        [("=name", DynArray::new(["+1+1", " @A1", "a-b"]).unwrap()), ("n", DynArray::new([-1, 2, 3]).unwrap())];
    sandbox.save("a.npy", DynArray::from_fields([3], members).unwrap());
    let guarded = sandbox.run(&["cat", "a.npy", "--csv"]);
    assert_eq!(guarded.out, "'=name,n\n'+1+1,-1\n' @A1,2\na-b,3\n");
    assert!(guarded.err.contains("formulas: 3"), "{guarded:?}");
    assert_eq!(sandbox.ok(&["cat", "a.npy", "--csv", "--raw-text"]), "=name,n\n+1+1,-1\n @A1,2\na-b,3\n");
}

#[test]
fn lone_signs_and_plain_numbers_are_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", ["+", "-", "-5", "+1.5e-3", "-inf", "-5-1", "=1", "-A1"]);
    assert_eq!(sandbox.ok(&["cat", "a.npy", "--csv"]), "+\n-\n-5\n+1.5e-3\n'-inf\n'-5-1\n'=1\n'-A1\n");
}

#[test]
fn the_arrays_of_a_group_are_columns() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.group("obs").track_order(true).create()?;
        out.dataset("obs/time").write([1, 2, 3])?;
        out.dataset("obs/site").write(["a", "b,c", "d"])?;
        out.dataset("obs/rain").write(array([1, 3], [0.5, 0.0, 2.5]))?;
        out.dataset("obs/grid").write(array([3, 2], 0..6))?;
        out.dataset("long").write([1, 2, 3])?;
        out.dataset("short").write([1]).map(drop)
    });
    let all = sandbox.run(&["cat", "a.h5", "obs", "--csv"]);
    assert_eq!(all.out, "time,site,rain\n1,a,0.5\n2,\"b,c\",0.0\n3,d,2.5\n");
    assert!(all.err.contains("grid is left out"), "{all:?}");
    let some = |part| sandbox.ok(&["cat", "a.h5", part, "--csv", "--columns", "rain,grid[:, 1],/long"]);
    assert_eq!(some("obs[::-2]"), "rain,\"grid[:, 1]\",/long\n2.5,5,3\n0.5,1,1\n");
    assert!(some("obs[1]").ends_with("long\n0.0,3,2\n"));
    sandbox.says(&["cat", "a.h5", "-o", "a.csv"], 1, "long has 3, and short has 1");
    sandbox.says(&["cat", "a.h5", "obs", "--csv", "--columns", "grid"], 1, "a column has one axis");
    sandbox.says(&["cat", "a.h5", "obs", "--csv", "--columns", "rian"], 1, "did you mean /obs/rain");
    sandbox.says(&["cat", "a.h5", "obs", "--columns", "rain"], 2, "for CSV only");
    assert_eq!(sandbox.names(), ["a.h5"]);
}

#[test]
fn columns_of_records_come_in_the_order_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset("log").write(nested_records()).map(drop));
    let table = sandbox.ok(&["cat", "a.h5", "log", "--csv", "--columns", "counts,place"]);
    assert_eq!(table, "counts[0],counts[1],place.x,place.y\n1,2,1.5,-2.0\n3,6,nan,4.0\n");
    sandbox.says(&["cat", "a.h5", "log", "--csv", "--columns", "x"], 1, "only name, place, counts");
}

#[test]
fn a_closed_pipe_ends_a_table_silently() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", vec![7; 200_000]);
    let mut command = sandbox.command(&["cat", "a.npy", "--csv"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let outcome = child.wait_with_output().unwrap();
    assert_eq!((outcome.status.code(), outcome.stderr), (Some(0), Vec::new()));
}

#[test]
fn each_numeric_member_is_summarized() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset("log").write(nested_records()).map(drop));
    let wanted = [
        "path count min max mean NaNs std",
        "/log['place']['x'] 2 1.5 1.5 1.5 1 0.0",
        "/log['place']['y'] 2 -2.0 4.0 1.0 0 3.0",
        "/log['counts'] 4 1 6 3.0 0 1.8708286933869707",
    ];
    assert_eq!(squeezed(&sandbox.ok(&["stats", "a.h5", "--std"])), wanted);
    assert_eq!(squeezed(&sandbox.ok(&["stats", "a.h5", "log", "--std"])), wanted);
}

#[test]
fn the_deviation_survives_a_large_mean() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", [vec![1e9 - 2.0; 50_000], vec![1e9 + 2.0; 50_000]].concat());
    let summary = sandbox.ok(&["stats", "a.npy", "--std"]);
    let deviation: f64 = summary.split_whitespace().last().unwrap().parse().unwrap();
    assert!((deviation - 2.0).abs() < 1e-6, "{summary}");
}
