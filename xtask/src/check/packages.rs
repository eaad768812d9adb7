//! What a stranger gets: the packages, the installed command, and projects that depend on one crate.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{process, workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const USABLE_ALONE: [&str; 7] = ["npy-core", "npz", "h5-read", "h5-write", "h5-filters", "h5-netcdf", "h5-matlab"];

/// The facade's examples, with the fixtures or new files that they take.
const EXAMPLES: [(&str, &[&str]); 8] = [
    ("many_processes", &[]),
    ("tour", &[]),
    ("training_loader", &["c_order.npy", "labels.npy"]),
    ("keras_weights", &["keras_weights.h5"]),
    ("netcdf_variable", &["netcdf4.nc", "pressure"]),
    ("instrument_log", &["log.h5"]),
    ("instrument_viewer", &["log.h5"]),
    ("zfp_field", &["zfp.h5"]),
];
const FIXTURES: [&str; 4] = ["numpy/c_order.npy", "hdf5/keras_weights.h5", "hdf5/netcdf4.nc", "hdf5/climate.h5"];

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let outside = Outside::with_packages(folder.path())?;
    outside.install_command("from-packages", &["--path", &format!("arrayio-cli-{VERSION}")])?;
    USABLE_ALONE.into_iter().try_for_each(|name| outside.run_readme(name).context(name))?;
    outside.run_examples()?;
    outside.run_front_page("front-page", &format!("arrayio = \"{VERSION}\""))?;

    fs::remove_dir_all(folder.path().join(".cargo"))?;
    let url = format!("file://{}", workspace::path("").display());
    outside.install_command("from-git", &["--locked", "--git", &url, "arrayio-cli"])?;
    outside.run_front_page("front-page-from-git", &format!("arrayio = {{ git = \"{url}\" }}"))
}

/// A folder outside the checkout, in which the unpacked packages stand in for the registry's.
struct Outside<'a>(&'a Path);

impl<'a> Outside<'a> {
    fn with_packages(folder: &'a Path) -> Result<Self> {
        let names = workspace::crate_names()?;
        let mut package = cargo(&workspace::path(""));
        // They are built below, as their users build them.
        package.args(["package", "--allow-dirty", "--no-verify"]);
        process::run(package.args(names.iter().flat_map(|name| ["--package", name])))?;

        let mut patches = String::from("[patch.crates-io]\n");
        for name in names {
            let archive = build_folder().join(format!("package/{name}-{VERSION}.crate"));
            process::run(Command::new("tar").arg("-xzf").arg(archive).current_dir(folder))?;
            patches += &format!("{name} = {{ path = \"{name}-{VERSION}\" }}\n");
        }
        fs::create_dir(folder.join(".cargo"))?;
        fs::write(folder.join(".cargo/config.toml"), patches)?;

        for fixture in FIXTURES.map(|name| workspace::path("fixtures").join(name)) {
            fs::copy(&fixture, folder.join(fixture.file_name().context("a fixture has no name")?))?;
        }
        let rows = npy_core::File::open(folder.join("c_order.npy"))?.header().shape()[0];
        npy_core::save(folder.join("labels.npy"), (0..rows as i64).collect::<Vec<_>>())?;
        Ok(Self(folder))
    }

    fn install_command(&self, root: &str, origin: &[&str]) -> Result<()> {
        process::run(cargo(self.0).args(["install", "--debug", "--root", root]).args(origin))?;
        let command = self.0.join(root).join("bin/arrayio");
        let copy = format!("{root}.h5");
        process::run(Command::new(&command).current_dir(self.0).args(["convert", "climate.h5", &copy, "--zstd", "3"]))?;
        process::run(Command::new(&command).current_dir(self.0).args(["diff", "climate.h5", &copy]))
    }

    /// Runs the example of a crate's README in a project that has no other part of arrayio.
    fn run_readme(&self, name: &str) -> Result<()> {
        let program = first_example(&self.0.join(format!("{name}-{VERSION}/README.md")))?;
        self.run_project(&format!("only-{name}"), &format!("{name} = \"{VERSION}\"\ntempfile = \"3\""), &program, &[])
    }

    /// Runs the example of the project's own README.
    fn run_front_page(&self, name: &str, dependency: &str) -> Result<()> {
        self.run_project(name, dependency, &first_example(&workspace::path("README.md"))?, &[])
    }

    fn run_examples(&self) -> Result<()> {
        let facade = format!("arrayio = {{ version = \"{VERSION}\", features = [\"ndarray-0_17\"] }}");
        let dependencies = format!("{facade}\nfastrand = \"2\"\nndarray = \"0.17\"");
        EXAMPLES.into_iter().try_for_each(|(name, arguments)| {
            let program = fs::read_to_string(self.0.join(format!("arrayio-{VERSION}/examples/{name}.rs")))?;
            self.run_project(name, &dependencies, &program, arguments)
        })
    }

    fn run_project(&self, name: &str, dependencies: &str, program: &str, arguments: &[&str]) -> Result<()> {
        let source = self.0.join(name).join("src");
        let manifest = self.0.join(name).join("Cargo.toml");
        fs::create_dir_all(&source)?;
        fs::write(source.join("main.rs"), program)?;
        let package = format!("[package]\nname = \"{name}\"\nedition = \"2024\"");
        fs::write(&manifest, format!("{package}\n[dependencies]\n{dependencies}\n"))?;
        println!("running {name}");
        process::run(cargo(self.0).args(["run", "--manifest-path"]).arg(manifest).arg("--").args(arguments))
    }
}

/// The first Rust example of a README, which is a whole program.
fn first_example(readme: &Path) -> Result<String> {
    let text = fs::read_to_string(readme)?;
    let lines = text.lines().skip_while(|line| !line.starts_with("```rust")).skip(1);
    let program: Vec<_> = lines.take_while(|&line| line != "```").collect();
    ensure!(!program.is_empty(), "{} has no example", readme.display());
    Ok(program.join("\n"))
}

/// Shared with the checkout, so that other people's crates are not compiled again.
fn build_folder() -> PathBuf {
    workspace::path("target")
}

fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", build_folder()).env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo.arg("--quiet");
    cargo
}
