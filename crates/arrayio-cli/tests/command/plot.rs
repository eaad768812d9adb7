//! `plot`.

use std::fs::File;
use std::io::BufReader;

use arrayio::{DType, netcdf};

use crate::sandbox::{CLIMATE, Sandbox, array};

#[test]
fn a_heat_map_in_the_terminal_runs_from_light_to_dense() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([2, 3], [0.0, f64::NAN, 10.0, 0.0, f64::NAN, 10.0]));
    let plot = sandbox.ok(&["plot", "a.npy"]);
    let row = plot.lines().nth(1).unwrap();
    assert!(row.contains("│...") && row.contains(".   ") && row.ends_with("@@@"), "{plot}");
    assert!(plot.ends_with("0.0 ...:::---===+++***###%%%@@@ 10.0\n"), "{plot}");
}

#[test]
fn a_rising_line_ends_at_the_top_right() {
    let plot = Sandbox::new().ok(&["plot", CLIMATE, "coordinates/month"]);
    let rows: Vec<_> = plot.lines().filter_map(|line| Some(line.split_once(['│', '┤'])?.1)).collect();
    assert!(rows[0].starts_with("          ") && !rows[rows.len() - 1].starts_with(' '), "{plot}");
}

#[test]
fn a_picture_has_the_colours_of_its_values() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([2, 2], [0, 0, 1, 1]));
    sandbox.ok(&["plot", "a.npy", "-o", "a.png"]);
    let mut reader = png::Decoder::new(BufReader::new(File::open(sandbox.path("a.png")).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let size = reader.next_frame(&mut pixels).unwrap();
    let at = |x: u32, y: u32| &pixels[3 * (y * size.width + x) as usize..][..3];
    // The two ends of viridis.
    assert_eq!((at(300, size.height / 4), at(300, 3 * size.height / 4)), (&[68, 1, 84][..], &[253, 231, 37][..]));
    sandbox.says(&["plot", "a.npy", "-o", "a.png"], 1, "--force");
}

#[test]
fn extreme_and_constant_values_are_drawn() {
    let sandbox = Sandbox::new();
    for values in [[f64::MIN, f64::MAX], [5.0, 5.0], [0.0, 5e-324], [f64::MAX, f64::MAX]] {
        sandbox.save("a.npy", values);
        assert!(sandbox.ok(&["plot", "a.npy"]).contains('└'));
    }
}

#[test]
fn what_cannot_be_drawn_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.save("nan.npy", [f64::NAN; 2]);
    sandbox.says(&["plot", "nan.npy"], 1, "no finite value");
    sandbox.says(&["plot", CLIMATE, "surface/temperature"], 1, "as in [0, :, :]");
    sandbox.says(&["plot", "nan.npy", "-o", "a.jpg"], 2, "must end in .png");
    sandbox.says(&["plot", "nan.npy", "--min", "1", "--max", "-1"], 2, "below");
}

#[test]
fn north_is_at_the_top() {
    let sandbox = Sandbox::new();
    let mut out = netcdf::Writer::create(sandbox.path("a.nc")).unwrap();
    for name in ["lat", "lon", "j"] {
        out.add_dimension(name, Some(2)).unwrap();
    }
    // Only the north-east has the value 1.
    for (name, dimensions, values) in [
        ("lat", &["lat"][..], &[-30.0, 60.0][..]),
        ("lon", &["lon"], &[0.0, 90.0]),
        ("map", &["lat", "lon"], &[0.0, 0.0, 0.0, 1.0]),
        ("sideways", &["lon", "lat"], &[0.0, 0.0, 0.0, 1.0]),
        ("phi", &["j", "lon"], &[-30.0, -31.0, 60.0, 61.0]),
        ("curved", &["j", "lon"], &[0.0, 0.0, 0.0, 1.0]),
    ] {
        out.variable(name, dimensions).create(DType::of::<f64>()).unwrap();
        out.hdf5().write_slice(name, arrayio::sel![...], values).unwrap();
    }
    out.set_attr("phi", "units", "degrees_north").unwrap();
    out.set_attr("curved", "coordinates", "phi").unwrap();
    out.finish().unwrap();
    for part in ["map", "map[::-1]", "sideways", "curved"] {
        let plot = sandbox.ok(&["plot", "a.nc", part]);
        let rows: Vec<_> = plot.lines().filter_map(|line| line.split_once(['│', '┤'])).collect();
        assert!(
            rows[0].1.starts_with('.') && rows[0].1.ends_with('@') && !rows[rows.len() - 1].1.contains('@'),
            "{plot}"
        );
        let labels: Vec<_> = rows.iter().map(|(label, _)| label.trim()).filter(|label| !label.is_empty()).collect();
        assert_eq!(labels, if part == "curved" { ["1", "0"] } else { ["60.0", "-30.0"] }, "{plot}");
    }
}
