//! The public API against that of the release, with cargo-semver-checks.
//!
//! Left to itself, the tool compiles all dependencies twice for each crate. It is given rustdoc's JSON instead, which is
//! made in the checkout's build folder, where clippy has already checked them. It then sees no manifests, so features are
//! compared here. It never follows a re-export into another crate: `crates/arrayio/tests/released_paths.rs` names those.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value as Json;

use crate::{process, release, workspace};

const TOOL: &str = "cargo-semver-checks";
/// It must know the JSON of the installed rustdoc, so a new Rust can need a newer one.
const TOOL_VERSION: &str = "0.51.0";

/// The released libraries. h5-format is internal, and the tool cannot check the macro in array-derive.
const CRATES: [&str; 8] =
    ["array-core", "npy-core", "npz", "h5-filters", "h5-read", "h5-write", "arrayio-remote", "arrayio"];

#[derive(Args)]
pub struct Options {
    /// Only install the tool under target/
    #[arg(long)]
    install: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let tool = installed_tool()?;
    if options.install {
        return Ok(());
    }
    let (released, current) = (release::source()?, workspace::path(""));
    check_features(&released, &current)?;
    let (old_api, new_api) = (describe(&released, "released")?, describe(&current, "current")?);
    let mut broken = Vec::new();
    for name in CRATES {
        let mut command = Command::new(&tool);
        // Otherwise the tool infers the kind of release from the version numbers, and a new 0.x may break anything.
        command.args(["semver-checks", "--release-type", "minor"]);
        command.arg("--baseline-rustdoc").arg(old_api.join(json_name(name)));
        command.arg("--current-rustdoc").arg(new_api.join(json_name(name)));
        if !command.status()?.success() {
            broken.push(name);
        }
    }
    ensure!(broken.is_empty(), "not compatible with release {}: {}", release::COMMIT, broken.join(", "));
    println!("semver: {} crates are compatible with release {}", CRATES.len(), release::COMMIT);
    Ok(())
}

fn installed_tool() -> Result<PathBuf> {
    let root = workspace::path(&format!("target/tools/{TOOL}-{TOOL_VERSION}"));
    let tool = root.join("bin").join(TOOL);
    if !tool.exists() {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["install", "--quiet", "--locked", TOOL, "--version", TOOL_VERSION, "--root"]).arg(&root);
        // Optimising it would take far longer than it runs.
        for (setting, value) in [("OPT_LEVEL", "0"), ("LTO", "off"), ("PANIC", "abort"), ("CODEGEN_UNITS", "4")] {
            cargo.env(format!("CARGO_PROFILE_RELEASE_{setting}"), value);
        }
        process::run(&mut cargo)?;
    }
    Ok(tool)
}

/// Has rustdoc describe the crates of the workspace at `source`, and gives the folder of the descriptions.
fn describe(source: &Path, label: &str) -> Result<PathBuf> {
    let (build, folder) = (workspace::path("target"), workspace::empty_folder(&format!("target/semver/{label}"))?);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(source).env("CARGO_TARGET_DIR", &build).env("RUSTDOC", workspace::path("xtask/rustdoc-json"));
    // With an example, dependencies have the features that they have for clippy, and are not compiled again.
    cargo.args(["doc", "--quiet", "--workspace", "--all-features", "--no-deps", "--lib", "--example", "tour"]);
    process::run(cargo.env("RUSTDOCFLAGS", "--cap-lints=allow"))?;
    for name in CRATES.map(json_name) {
        // Both workspaces write to the same place. Moving the file rules out that one is mistaken for the other.
        fs::rename(build.join("doc").join(&name), folder.join(&name)).with_context(|| format!("no {label} {name}"))?;
    }
    Ok(folder)
}

fn json_name(package: &str) -> String {
    format!("{}.json", package.replace('-', "_"))
}

fn check_features(released: &Path, current: &Path) -> Result<()> {
    let (released, current) = (packages(released)?, packages(current)?);
    for old in released.iter().filter(|package| package["publish"].is_null()) {
        let name = old["name"].as_str().context("a package has no name")?;
        let new = current.iter().find(|package| package["name"] == name).with_context(|| format!("{name} is gone"))?;
        for feature in old["features"].as_object().into_iter().flat_map(|features| features.keys()) {
            ensure!(new["features"].get(feature).is_some(), "{name} has lost its feature {feature}");
        }
    }
    Ok(())
}

fn packages(source: &Path) -> Result<Vec<Json>> {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.current_dir(source).args(["metadata", "--no-deps", "--format-version=1"]).output()?;
    ensure!(output.status.success(), "cargo metadata: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_value(serde_json::from_slice::<Json>(&output.stdout)?["packages"].take())?)
}
