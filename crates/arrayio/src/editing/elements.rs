//! The editor's calls for the values of arrays.

use std::borrow::Borrow;

use array_core::internal::{bail, ensure};
use array_core::{DType, Decoded, Kind, ReadArray, Result, Selection};

use super::{Convention, Editor, by_convention, pytables};
use crate::{matlab, netcdf};

/// An array, with the convention that gives its values their meaning.
enum Target {
    Plain,
    Netcdf(netcdf::Variable),
    Matlab(Box<matlab::Variable>),
    Pytables,
}

impl Editor<'_> {
    /// The type to which values for an array, or for one member of its records, are converted. `None` for netCDF's
    /// variables of numbers, which pack any numbers, and take dates as `datetime64` or as text if they hold times.
    ///
    /// # Errors
    /// If there is no such array or member.
    pub fn element_type(&mut self, path: impl AsRef<[u8]>, member: Option<&str>) -> Result<Option<DType>> {
        let target = self.find_array(path.as_ref())?;
        self.element_type_of(&target, path.as_ref(), member)
    }

    fn element_type_of(&mut self, target: &Target, path: &[u8], member: Option<&str>) -> Result<Option<DType>> {
        let elements = match target {
            Target::Netcdf(variable) if member.is_none() => return h5_netcdf::Editor::element_type(variable),
            Target::Netcdf(variable) => Decoded::of(variable.clone()),
            Target::Matlab(variable) => by_convention(variable.array())?,
            target => {
                let dataset = self.out.view(path)?.into_dataset()?;
                let times = if matches!(target, Target::Pytables) { dataset.pytables_times()? } else { None };
                times.unwrap_or_else(|| Decoded::of(dataset))
            }
        };
        Ok(Some(match member {
            Some(name) => elements.field(name)?.dtype().untagged(),
            None => elements.dtype().untagged(),
        }))
    }

    /// Sets a part of an array, or one `member` of its records, as NumPy's `array[part] = values` does. The part and the
    /// values are those that the convention means: unpacked, with NaN for missing ones, or in MATLAB's order of axes.
    /// PyTables' indexes of what changes are marked as outdated, so that its queries stay right.
    ///
    /// # Errors
    /// As for [`h5::Writer::assign`](crate::h5::Writer::assign), and if the convention cannot hold a value.
    pub fn assign<A: ReadArray + Clone + Send + Sync + 'static>(
        &mut self,
        path: impl AsRef<[u8]>,
        part: impl Borrow<Selection>,
        member: Option<&str>,
        values: &A,
    ) -> Result<()> {
        let path = path.as_ref();
        let part = part.borrow();
        let target = self.find_array(path)?;
        let mut values = self.rounded(&target, path, member, values)?;
        match target {
            Target::Netcdf(variable) => {
                by_convention(h5_netcdf::Editor::new(self.out)?.assign(&variable, part, member, values))
            }
            Target::Matlab(_) => {
                ensure!(member.is_none(), Unsupported, "{}: MATLAB's elements are set whole", self.out.filename());
                by_convention(h5_matlab::Editor::new(self.out).assign(path, part, &values))
            }
            target => {
                if matches!(target, Target::Pytables) {
                    values = by_convention(pytables::stored_values(self.out, path, member, values))?;
                }
                match member {
                    Some(name) => self.out.assign_field(path, part, name, &values)?,
                    None => self.out.assign(path, part, &values)?,
                }
                if matches!(target, Target::Pytables) { pytables::note_change(self.out, path, member) } else { Ok(()) }
            }
        }
    }

    /// Adds one row or many to an array that can grow. They are given as for [`assign`](Self::assign).
    ///
    /// # Errors
    /// As for [`h5::Writer::append_from`](crate::h5::Writer::append_from), and if the convention cannot hold a value.
    pub fn append<A: ReadArray + Clone + Send + Sync + 'static>(
        &mut self,
        path: impl AsRef<[u8]>,
        rows: &A,
    ) -> Result<()> {
        let path = path.as_ref();
        let target = self.find_array(path)?;
        let rows = self.rounded(&target, path, None, rows)?;
        match target {
            Target::Plain => self.out.append_from(path, &rows),
            Target::Netcdf(variable) => by_convention(h5_netcdf::Editor::new(self.out)?.append(&variable, rows)),
            Target::Matlab(_) => by_convention(h5_matlab::Editor::new(self.out).append(path, &rows)),
            Target::Pytables => {
                let rows = by_convention(pytables::stored_values(self.out, path, None, rows))?;
                self.out.append_from(path, &rows)?;
                pytables::note_change(self.out, path, None)
            }
        }
    }

    fn find_array(&mut self, path: &[u8]) -> Result<Target> {
        Ok(match self.convention()? {
            Convention::Raw => Target::Plain,
            Convention::Pytables => Target::Pytables,
            Convention::Matlab => {
                let file = matlab::File::new(&self.out.view("/")?.file());
                let object = match self.out.view(path) {
                    Err(_) if file.variable(&String::from_utf8_lossy(path)).is_ok() => {
                        let name = self.out.filename();
                        bail!(
                            Unsupported,
                            "{name}: an item of a cell or a column of a table cannot be changed by itself"
                        );
                    }
                    object => object?,
                };
                let variable = by_convention(matlab::Variable::of(&object))?;
                variable.map_or(Target::Plain, |variable| Target::Matlab(variable.into()))
            }
            Convention::Other => {
                h5_netcdf::Editor::new(self.out)?.variable_at(path)?.map_or(Target::Plain, Target::Netcdf)
            }
        })
    }

    /// The values, rounded as they are read if they are floats that may be.
    fn rounded<A: ReadArray + Clone + Send + Sync + 'static>(
        &mut self,
        target: &Target,
        path: &[u8],
        member: Option<&str>,
        values: &A,
    ) -> Result<Decoded> {
        let values = Decoded::of(values.clone());
        Ok(match self.element_type_of(target, path, member)? {
            Some(dtype) if self.casts(values.dtype(), &dtype) => {
                values.map(dtype.clone(), move |all| all.astype(&dtype))
            }
            _ => values,
        })
    }

    pub(super) fn casts(&self, from: &DType, to: &DType) -> bool {
        self.rounds_floats && matches!((from.kind(), to.kind()), (Kind::Float(_), Kind::Float(_)))
    }
}
