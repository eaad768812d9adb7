//! The choices for joining files, and the steps from files to a [`Joined`].

use std::path::{self, Path};
use std::slice;
use std::sync::Arc;

use array_core::internal::{Context, ensure, error, parallel};
use array_core::{Error, ErrorKind, Result};

use super::files::Files;
use super::layout::{Layout, Role, check_dimension};
use super::order::{self, Span};
use super::survey::{Share, Survey, is_named};
use super::{Joined, JoinedVariable};
use crate::{Dimension, File, Group, Variable, names};

/// The choices for joining files, from [`Joined::options`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct JoinOptions {
    keeps_order: bool,
    excluded: Vec<String>,
    group: Option<String>,
    allows_absent: bool,
}

/// What joining needs to know of one file.
struct Outline {
    /// Its position among the files as they were given.
    source: usize,
    survey: Survey,
    dimensions: Vec<Dimension>,
    span: Option<Span>,
    /// For each path that is excluded, whether the file has a variable there.
    has_excluded: Vec<bool>,
}

impl JoinOptions {
    /// Whether the files are joined in the order given, even if they overlap, as by `ncrcat`. Default: no.
    pub fn keep_order(self, keep: bool) -> Self {
        Self { keeps_order: keep, ..self }
    }

    /// Leaves out these variables, and those of these groups. They then need not fit together.
    pub fn exclude(mut self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.excluded.extend(paths.into_iter().map(|path| names::absolute(path.as_ref())));
        self
    }

    /// Whether [`exclude`](Self::exclude) may name a path that no file has. Default: no, that is an error.
    pub fn allow_absent(self, allow: bool) -> Self {
        Self { allows_absent: allow, ..self }
    }

    /// Joins only the variables that are in this group itself. Default: those of all groups.
    pub fn group(self, path: &str) -> Self {
        Self { group: Some(names::absolute(path)), ..self }
    }

    /// As [`Joined::open`].
    ///
    /// # Errors
    /// As for [`Joined::open`], and if no file has a variable at a path that is excluded.
    pub fn open(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>, dimension: &str) -> Result<Joined> {
        // The working folder can change before a file is opened again.
        let paths =
            paths.into_iter().map(|path| path::absolute(path).map_err(|error| Error::new(ErrorKind::Io, error)));
        self.open_with(paths.collect::<Result<Vec<_>>>()?, dimension, |path| h5_read::File::open(path))
    }

    /// Joins the files that `open` makes of `sources`, such as URLs. It is called from several threads, and again
    /// whenever a file that has been closed is needed.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with<S: Send + Sync + 'static>(
        &self,
        sources: impl IntoIterator<Item = S>,
        dimension: &str,
        open: impl Fn(&S) -> Result<h5_read::File> + Send + Sync + 'static,
    ) -> Result<Joined> {
        self.open_and_inspect(sources, dimension, open, |_| Ok(())).map(|(joined, _)| joined)
    }

    /// Like [`open_with`](Self::open_with), and gives what `inspect` finds in each file, in the order of `sources`. That
    /// saves opening them all again.
    ///
    /// # Errors
    /// As for [`open`](Self::open), and those of `inspect`.
    pub fn open_and_inspect<S: Send + Sync + 'static, T: Send>(
        &self,
        sources: impl IntoIterator<Item = S>,
        dimension: &str,
        open: impl Fn(&S) -> Result<h5_read::File> + Send + Sync + 'static,
        inspect: impl Fn(&File) -> Result<T> + Sync,
    ) -> Result<(Joined, Vec<T>)> {
        let sources = Vec::from_iter(sources);
        let mut outlines = Vec::from_iter(sources.iter().map(|_| None));
        let files = Files::new(move |source| open(&sources[source]));
        let workers = outlines.len();
        parallel::for_each(
            outlines.iter_mut().enumerate(),
            workers,
            || (),
            |(), (source, outline)| {
                let file = files.open(source)?;
                *outline = Some((self.outline(source, &file, dimension)?, inspect(&file)?));
                Ok(())
            },
        )?;
        let (mut outlines, findings): (Vec<_>, Vec<_>) = outlines.into_iter().flatten().unzip();
        ensure!(!outlines.is_empty(), InvalidInput, "there are no files to join");
        for (at, path) in self.excluded.iter().enumerate() {
            let exists = outlines.iter().any(|outline| outline.has_excluded[at]);
            ensure!(exists || self.allows_absent, NotFound, "no file has a variable {path} to leave out");
        }
        outlines.iter().try_for_each(|outline| check_dimension(&outline.survey, dimension))?;
        let sorted =
            if self.keeps_order { Ok(()) } else { order::sort(&mut outlines, |outline| outline.span.as_ref()) };
        // Files that do not fit together can seem to overlap, so that is reported last.
        let joined = assemble(files, outlines, dimension)?;
        sorted.map(|()| (joined, findings))
    }

    fn outline(&self, source: usize, file: &File, along: &str) -> Result<Outline> {
        let groups = file.all_groups();
        let mut survey = Survey::new(file.hdf5().filename());
        let mut has_excluded = vec![false; self.excluded.len()];
        let mut span = None;
        let chosen = self.group.as_ref().map(|path| file.group(path)).transpose()?;
        for variable in chosen.as_ref().map_or(&groups[..], slice::from_ref).iter().flat_map(Group::variables) {
            let is_coordinate = variable.coordinate(0).is_some_and(|coordinate| coordinate.path() == variable.path());
            if span.is_none() && is_coordinate && is_named(variable.path(), along) && !self.keeps_order {
                span = Span::of(&variable)?;
            }
            let mut is_excluded = false;
            for (path, has_it) in self.excluded.iter().zip(&mut has_excluded) {
                let is_below = h5_read::path::below(variable.path().as_bytes(), path.as_bytes()).is_some();
                *has_it |= is_below;
                is_excluded |= is_below;
            }
            if !is_excluded {
                let dimensions = variable.dimensions().iter().map(|dimension| dimension.path().into()).collect();
                survey.add(variable.path(), Share::of(&variable, Some(variable.dataset()), dimensions, along)?);
            }
        }
        let dimensions = groups.iter().flat_map(|group| group.dimensions()).cloned().collect();
        Ok(Outline { source, survey: survey.finished(), dimensions, span, has_excluded })
    }
}

impl Outline {
    fn length_of(&self, dimension: &Dimension) -> u64 {
        self.dimensions.iter().find(|own| own.path() == dimension.path()).map_or(0, Dimension::length)
    }
}

fn assemble(files: Files, outlines: Vec<Outline>, along: &str) -> Result<Joined> {
    let first = files.open(outlines[0].source)?;
    let lengths = |dimension: &Dimension| Vec::from_iter(outlines.iter().map(|outline| outline.length_of(dimension)));
    let joined_dimension = |dimension: &Dimension| match is_named(dimension.path(), along) {
        true => dimension.grown_to(lengths(dimension).into_iter().fold(0, u64::saturating_add)),
        false => dimension.clone(),
    };
    let surveys = Vec::from_iter(outlines.iter().map(|outline| &outline.survey));
    let plan = |path: &str| -> Result<_> {
        let mut layout = Layout::of(path, &surveys, along)?;
        let variable = first.variable(path)?;
        let mut dimensions = Vec::from_iter(variable.dimensions().into_iter().map(joined_dimension));
        if let Role::Differing(difference) = &layout.role {
            let dimension = visible_dimension(&variable, &outlines[0].dimensions, along);
            let dimension = dimension.ok_or_else(|| error!(InvalidInput, "{difference}"))?;
            layout = Layout::repeated(path, &surveys, &lengths(dimension))?;
            dimensions.push(joined_dimension(dimension));
        }
        Ok((variable, dimensions, layout))
    };
    let paths = Survey::all_paths(&surveys);
    let plans = paths.into_iter().map(|path| plan(path).context(|| format!("{path} cannot be joined")));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    let dimensions = outlines[0].dimensions.iter().map(joined_dimension).collect();
    let files = Arc::new(files.in_order(outlines.into_iter().map(|outline| (outline.source, outline.survey))));
    let variable = |(first, dimensions, layout)| JoinedVariable::new(&files, first, dimensions, layout);
    Ok(Joined { variables: plans.into_iter().map(variable).collect(), files, first, dimensions })
}

/// The joined dimension that is nearest to a variable, in its group or above it.
fn visible_dimension<'a>(variable: &Variable, dimensions: &'a [Dimension], along: &str) -> Option<&'a Dimension> {
    let is_visible = |path: &str| variable.path().starts_with(&format!("{}/", names::split(path).0));
    dimensions.iter().rfind(|dimension| is_named(dimension.path(), along) && is_visible(dimension.path()))
}
