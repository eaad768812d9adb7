//! Everyday Rust types: h5py and NumPy read what is written, and a type that is no element gets one compiler error.

#[path = "../../../crates/arrayio/tests/facade/rust_types/samples.rs"]
mod samples;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arrayio::{Array, Element, Storable, h5, npy};
use serde_json::Value;

use self::samples::{Exchange, POINTS};
use crate::{process, python, workspace};

/// Programs with one mistake each, and words that its error must have.
const MISTAKES: [(&str, &str); 7] = [
    ("#[derive(Element)] struct S { a: u8, b: Own } fn f() { DynArray::new(0).unwrap().read::<S>(); }", "`Own` is not"),
    ("#[derive(Element)] struct S { a: Vec<[Own; 2]> } fn f(s: S) { DynArray::new([s]); }", "`Own` is not"),
    ("#[derive(Element)] struct S { #[element(default)] a: Option<u8> }", "#[element(none = value)]"),
    ("#[derive(Element)] struct S<'a> { a: &'a str, b: Own }", "#[element(with = module)]"),
    ("#[derive(Element)] struct S<'a> { a: &'a str } fn f(a: DynArray) { a.read::<S>(); }", "must own its fields"),
    ("fn f() { DynArray::new(vec![Own]); }", "#[derive(Element)]"),
    ("fn f() { DynArray::new(Own); }", "#[derive(Element)]"),
];

pub fn run() -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/rust-types")?;
    write_samples(&folder)?;
    process::run(python::module("rust_types")?.arg(&folder).arg("--check"))?;
    check_compiler_errors(&folder.join("mistakes"))
}

struct Outputs {
    folder: PathBuf,
    archive: npz::Writer<'static>,
    file: h5::Writer,
}

impl Outputs {
    fn write(&mut self, name: &str, values: &[impl Storable]) -> arrayio::Result<()> {
        npy::save(self.folder.join(format!("{name}.npy")), values)?;
        self.archive.array(name).write(values)?;
        self.file.dataset(name).write(values).map(drop)
    }
}

impl Exchange for Outputs {
    fn array<T: Element>(&mut self, name: &str, values: &[T]) -> arrayio::Result<()> {
        self.write(name, values)
    }
}

fn write_samples(folder: &Path) -> Result<()> {
    #[derive(Element)]
    struct Borrowed<'a> {
        station: &'a str,
        file: &'a Path,
    }

    let archive = npz::Writer::create(folder.join("types.npz"))?;
    let mut outputs = Outputs { folder: folder.into(), archive, file: h5::Writer::create(folder.join("types.h5"))? };
    samples::exchange_all(&mut outputs)?;
    outputs.write("borrowed", &[Borrowed { station: "Bodø", file: Path::new("a/b") }])?;
    let Outputs { archive, mut file, .. } = outputs;
    let axes = file.dataset("appended_to_axes").shape([0, 3]).unlimited(0).create::<f32>()?;
    file.append(&axes, POINTS)?;
    let triples = file.dataset("appended_to_array_type").shape([0]).unlimited(0).create::<[f32; 3]>()?;
    file.append(&triples, Array::from_shape_vec([4, 3], POINTS.as_flattened().to_vec())?)?;
    archive.finish()?;
    file.finish()?;
    Ok(())
}

fn check_compiler_errors(project: &Path) -> Result<()> {
    let library = workspace::path("crates/array-core");
    let dependency = format!("array-core = {{ path = {library:?} }}");
    fs::create_dir_all(project.join("src"))?;
    fs::copy(workspace::path("Cargo.lock"), project.join("Cargo.lock"))?;
    let package = "[workspace]\n[package]\nname = \"mistakes\"\nedition = \"2024\"";
    fs::write(project.join("Cargo.toml"), format!("{package}\n[dependencies]\n{dependency}\n"))?;
    for (program, words) in MISTAKES {
        fs::write(project.join("src/lib.rs"), format!("use array_core::*;\nstruct Own;\n{program}"))?;
        let mut cargo = process::cargo();
        cargo.args(["check", "--message-format=json", "--target-dir", "target/xtask/mistakes", "--manifest-path"]);
        let output = cargo.arg(project.join("Cargo.toml")).output()?;
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
        let errors = messages.filter(|line| line["message"]["level"] == "error");
        let errors: Vec<String> =
            errors.filter_map(|line| line["message"]["rendered"].as_str().map(Into::into)).collect();
        let is_helpful = matches!(&errors[..], [error] if error.contains(words));
        ensure!(is_helpful, "{program}\ngives\n{}{}", errors.concat(), String::from_utf8_lossy(&output.stderr));
    }
    Ok(())
}
