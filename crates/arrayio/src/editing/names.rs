//! The editor's calls that move and remove objects.

use array_core::{Error, ErrorKind, Result};

use super::{Convention, Editor, by_convention, pytables};

impl Editor<'_> {
    /// Moves a group, a dataset or a link to the whole path `new`, and makes missing groups. A table of PyTables' takes its
    /// indexes along, and a netCDF coordinate its dimension.
    ///
    /// # Errors
    /// If there is no `old`, `new` is taken, or the convention does not allow the name or the place.
    pub fn rename(&mut self, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Result<()> {
        let old = old.as_ref();
        let new = new.as_ref();
        // A name that is taken is no matter of any convention.
        if matches!(self.out.contains(new), Ok(true)) {
            return self.out.check_name(new);
        }
        match self.convention()? {
            Convention::Matlab => by_convention(h5_matlab::Editor::new(self.out).rename(old, new)),
            Convention::Pytables => by_convention(pytables::rename(self.out, old, new)),
            Convention::Other => match h5_netcdf::Editor::new(self.out)? {
                netcdf if netcdf.is_netcdf(old) => by_convention(netcdf.rename(old, new)),
                _ => self.out.rename(old, new),
            },
            Convention::Raw => self.out.rename(old, new),
        }
    }

    /// Removes groups, datasets and links, with what only they use: the items of MATLAB's cells, and PyTables' indexes.
    ///
    /// A dimension scale that a staying dataset uses is refused, unless `force` is given. Then it is detached, or in netCDF
    /// leaves its bare dimension, and the call returns a note for each such scale.
    ///
    /// # Errors
    /// For such a scale, or if the convention needs an object.
    pub fn remove(&mut self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>, force: bool) -> Result<Vec<String>> {
        let mut paths: Vec<_> = paths.into_iter().map(|path| crate::h5::path::join(b"/", path.as_ref())).collect();
        let mut notes = Vec::new();
        let convention = self.convention()?;
        if convention == Convention::Pytables {
            paths = by_convention(pytables::with_indexes(&self.out.view("/")?.file(), paths))?;
        }
        if convention == Convention::Other {
            let netcdf = h5_netcdf::Editor::new(self.out)?;
            paths = paths.iter().map(|path| netcdf.stored_path(path)).collect();
            if paths.iter().any(|path| netcdf.is_netcdf(path)) {
                for dimension in by_convention(netcdf.prepare_removal(&paths, force))? {
                    notes.push(format!("{} stays as a dimension", String::from_utf8_lossy(&dimension)));
                    paths.retain(|path| *path != dimension);
                }
            }
        }
        // In this order, what is in a group goes before the group.
        paths.sort_by(|a, b| b.cmp(a));
        paths.dedup();
        if convention == Convention::Matlab {
            let mut editor = h5_matlab::Editor::new(self.out);
            return by_convention(paths.iter().try_for_each(|path| editor.remove(path))).map(|()| notes);
        }
        notes.extend(self.remove_scales_last(paths, force)?);
        Ok(notes)
    }

    /// The datasets that use a scale may be among `paths`, so a scale that is refused is tried again after the others.
    fn remove_scales_last(&mut self, mut paths: Vec<Vec<u8>>, force: bool) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        while !paths.is_empty() {
            let count = paths.len();
            let mut refused = Vec::new();
            for path in paths {
                match self.out.remove_with_scales(&path, false) {
                    Err(error) if error.kind() == ErrorKind::InvalidInput => refused.push((path, error)),
                    outcome => outcome?,
                }
            }
            if refused.len() == count {
                let (path, error) = refused.remove(0);
                if !force {
                    return Err(Error::new(
                        error.kind(),
                        format_args!("{error}; Editor::remove with force removes it"),
                    ));
                }
                self.out.remove_with_scales(&path, true)?;
                notes.push(format!("{error}; it is detached and removed"));
            }
            paths = refused.into_iter().map(|(path, _)| path).collect();
        }
        Ok(notes)
    }
}
