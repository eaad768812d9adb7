//! `cargo xtask fixtures`: the committed test files and their expected values, from the reference libraries.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde_json::Value;

use crate::hdf5::Libhdf5;
use crate::{process, python, workspace};

#[derive(Args)]
pub struct Options {
    /// The folder of fixtures/ to rewrite [default: all]
    part: Option<Part>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Filters,
    Hdf5,
    Numpy,
    RustTypes,
    Serde,
}

/// Fills an empty folder.
type Generator = Box<dyn FnOnce(&Path) -> Result<()>>;

pub fn run(options: &Options) -> Result<()> {
    let parts = options.part.as_ref().map_or(Part::value_variants(), std::slice::from_ref);
    let generators = parts.iter().map(|part| part.prepare()).collect::<Result<_>>()?;
    replace_all(&workspace::path("fixtures"), generators)
}

impl Part {
    /// Gives the folder's name and its generator, or says what to install.
    fn prepare(self) -> Result<(&'static str, Generator)> {
        Ok(match self {
            Self::Filters => {
                python::require_pytables()?;
                python::environment_with("requirements-filters.txt")?;
                ("filters", script("filters.fixtures")?)
            }
            Self::Hdf5 => {
                let mut old_library = Libhdf5::system()?;
                let new_library = script("hdf5_fixtures")?;
                let both = move |folder: &Path| {
                    old_library.ask("fixtures", folder, Value::Null)?;
                    new_library(folder)
                };
                ("hdf5", Box::new(both))
            }
            Self::Numpy => ("numpy", script("numpy_fixtures")?),
            Self::RustTypes => ("rust_types", script("rust_types")?),
            Self::Serde => ("serde", script("serde_forms.fixtures")?),
        })
    }
}

fn script(module: &str) -> Result<Generator> {
    let mut command = python::module(module)?;
    Ok(Box::new(move |folder| process::run(command.arg(folder))))
}

/// No folder of `root` is touched until every generator has succeeded.
fn replace_all(root: &Path, generators: Vec<(&str, Generator)>) -> Result<()> {
    let staging = tempfile::tempdir_in(root)?;
    let mut made = Vec::new();
    for (name, generate) in generators {
        let folder = staging.path().join(name);
        fs::create_dir(&folder)?;
        generate(&folder).with_context(|| format!("cannot make fixtures/{name}; no fixture was changed"))?;
        made.push((name, folder));
    }
    for (name, folder) in made {
        let target = root.join(name);
        if target.exists() {
            fs::rename(&target, folder.with_extension("old"))?;
        }
        fs::rename(folder, target)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixtures_are_replaced_only_when_all_are_made() -> Result<()> {
        let root = tempfile::tempdir()?;
        let kept = root.path().join("first/old");
        fs::create_dir(root.path().join("first"))?;
        fs::write(&kept, "")?;
        let working = || -> Generator { Box::new(|folder| Ok(fs::write(folder.join("new"), "")?)) };
        let failing: Generator = Box::new(|_| anyhow::bail!("a library is missing"));

        assert!(replace_all(root.path(), vec![("first", working()), ("second", failing)]).is_err());
        assert!(kept.exists() && fs::read_dir(&root)?.count() == 1);
        replace_all(root.path(), vec![("first", working()), ("second", working())])?;
        assert!(!kept.exists() && root.path().join("first/new").exists() && fs::read_dir(&root)?.count() == 2);
        Ok(())
    }
}
