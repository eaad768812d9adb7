//! Moves and removes names. A variable can use only the dimensions and types of its own group and of those above it, and
//! readers take the nearest dimension of a name.

use std::collections::HashSet;

use array_core::internal::{Context, bail, ensure};
use array_core::{ReadArray, Result};
use h5_conventions::companions::{self, List};
use h5_conventions::netcdf::names::normalized;
use h5_conventions::netcdf::{CLASSIC_MODEL, Dimension, Model, Scale, Variable};
use h5_read::{Dataset, Datatype, path};

use super::Editor;
use crate::names;
use crate::write::create_bare_scale;

impl Editor<'_> {
    /// Moves a variable, a group or a dimension. A coordinate variable and its dimension have one name, so both get `new`.
    /// The attributes by which variables name each other, such as `coordinates` and `bounds`, follow the move.
    ///
    /// # Errors
    /// If netCDF does not allow the name, or a variable would lose one of its dimensions or its type.
    pub fn rename(self, old: &[u8], new: &[u8]) -> Result<()> {
        let old = self.stored_path(old);
        let new = self.checked(&old, self.check_move(&old, new))?;
        let is_coordinate = |dimension: &Dimension| matches!(&dimension.scale, Scale::Coordinate(dataset) if dataset.path_bytes() == old);
        let is_coordinate = self.lookup.model().model().dimensions.iter().any(is_coordinate);
        let lists = self.lists_that_involve(&old);
        self.out.check_name(&*new)?;
        // netCDF-C adds to a file only if all its groups track the order of their names.
        for (end, _) in new.match_indices('/').skip(1) {
            if !self.out.contains(&new[..end])? {
                self.out.group(&new[..end]).track_order(true).track_attr_order(true).create()?;
            }
        }
        self.out.rename(&*old, &*new)?;
        for (owner, list) in lists {
            let owner = moved(&owner, &old, &new);
            let new_path = |named: &Dataset| Some(moved(named.path_bytes(), &old, &new));
            if let Some(text) = list.rewritten(&owner, new_path, |path| self.out.contains(path).unwrap_or(false)) {
                self.out.set_attr(owner, list.attribute, list.as_stored(&text)?)?;
            }
        }
        if is_coordinate { self.out.make_scale(&*new, names::split(&new).1) } else { Ok(()) }
    }

    /// The lists that a variable at or below `top` owns or is named in, each with the path of its owner.
    fn lists_that_involve(&self, top: &[u8]) -> Vec<(Vec<u8>, List)> {
        let is_below = |dataset: &Dataset| path::below(dataset.path_bytes(), top).is_some();
        let mut found = Vec::new();
        for Variable { dataset: owner, .. } in &self.lookup.model().model().variables {
            let lists = companions::lists_of(owner).into_iter();
            let involved = lists.filter(|list| is_below(owner) || list.variables().any(is_below));
            found.extend(involved.map(|list| (owner.path_bytes().into(), list)));
        }
        found
    }

    /// A path that netCDF allows and no variable has, as netCDF spells it.
    pub(super) fn new_path(&self, new: &[u8]) -> Result<String> {
        let Ok(new) = str::from_utf8(new) else { bail!(InvalidInput, "netCDF's names are UTF-8") };
        let new = names::absolute(&normalized(new));
        new.split('/').skip(1).try_for_each(names::check)?;
        let is_in_root = names::split(&new).0.is_empty();
        ensure!(is_in_root || !self.file.has_attr(CLASSIC_MODEL)?, Unsupported, "netCDF's classic model has no groups");
        let is_taken = self.lookup.model().variable(&new).is_ok();
        ensure!(!is_taken, InvalidInput, "the variable {new} exists already");
        Ok(new)
    }

    /// Returns the new path as netCDF spells it.
    fn check_move(&self, old: &[u8], new: &[u8]) -> Result<String> {
        self.file.link(old)?;
        let new = self.new_path(new)?;
        let model = self.lookup.model().model();
        let before = unmet_needs(model, &<[u8]>::to_vec);
        if let Some((variable, need)) = unmet_needs(model, &|stored| moved(stored, old, &new)).difference(&before).min()
        {
            bail!(Unsupported, "the variable {variable} would lose {need}");
        }
        // netCDF-C needs to meet a type before its users, and a moved name comes last in its group.
        self.check_types_can_go(|stored| path::below(stored, old).is_some())?;
        Ok(new)
    }

    /// Prepares for the removal of these stored paths. With `keeps_dimensions`, each coordinate variable among them that a
    /// staying variable uses gives way to a bare dimension; those are returned, and are not to be removed.
    ///
    /// # Errors
    /// If a variable that stays would lose its type, or a dimension that is no variable.
    pub fn prepare_removal(self, paths: &[Vec<u8>], keeps_dimensions: bool) -> Result<Vec<Vec<u8>>> {
        let removed: HashSet<&[u8]> = paths.iter().map(Vec::as_slice).collect();
        let goes = |stored: &[u8]| path::ancestors(stored).any(|above| removed.contains(above));
        self.check_types_can_go(goes).context(|| self.file.filename())?;
        let model = self.lookup.model().model();
        let mut users = vec![Vec::new(); model.dimensions.len()];
        for variable in model.variables.iter().filter(|variable| !goes(variable.dataset.path_bytes())) {
            for (axis, dimension) in variable.stated_dimensions.iter().enumerate() {
                dimension.iter().for_each(|&dimension| users[dimension].push((variable, axis)));
            }
        }
        let mut replaced = Vec::new();
        for (dimension, users) in model.dimensions.iter().zip(users) {
            let (Some(scale), Some((user, _))) = (dimension.scale.dataset(), users.first()) else { continue };
            match &dimension.scale {
                _ if !goes(scale.path_bytes()) => {}
                Scale::Coordinate(_) if removed.contains(scale.path_bytes()) => replaced.push((dimension, users)),
                _ => {
                    bail!(Unsupported, "{}: {} needs the dimension {}", self.file.filename(), user.path, dimension.path)
                }
            }
        }
        if !keeps_dimensions {
            return Ok(Vec::new());
        }
        replaced.into_iter().map(|(dimension, users)| leave_bare(self.out, model, dimension, &users)).collect()
    }

    fn check_types_can_go(&self, goes: impl Fn(&[u8]) -> bool) -> Result<()> {
        let model = self.lookup.model().model();
        if !model.types.iter().any(|named| goes(named.path_bytes())) {
            return Ok(());
        }
        for variable in model.variables.iter().filter(|variable| !goes(variable.dataset.path_bytes())) {
            let mut own = types_of(model, variable).peekable();
            if let Some(first) = own.peek().copied()
                && own.all(|named| goes(named.path_bytes()))
            {
                bail!(Unsupported, "{} needs the type {} to stay where it is", variable.path, first.path());
            }
        }
        Ok(())
    }
}

/// Where `stored` is once `old` has become `new`.
fn moved(stored: &[u8], old: &[u8], new: &str) -> Vec<u8> {
    path::below(stored, old).map_or_else(|| stored.into(), |rest| path::join(new.as_bytes(), rest))
}

/// Puts a scale without values in the place of a coordinate variable, and returns its path.
fn leave_bare(
    out: &mut h5_write::Writer,
    model: &Model,
    dimension: &Dimension,
    users: &[(&Variable, usize)],
) -> Result<Vec<u8>> {
    out.remove_with_scales(&*dimension.path, true)?;
    let length = if dimension.is_unlimited { None } else { Some(dimension.length) };
    let scale = create_bare_scale(out, &dimension.path, length, dimension.id)?;
    // Coordinate variables with several axes are scales, and so have none attached.
    for (user, axis) in users.iter().filter(|(user, _)| model.dimension_in(&user.dataset).is_none()) {
        out.attach_scale(user.dataset.path_bytes(), *axis, &scale)?;
    }
    Ok(dimension.path.clone().into())
}

/// The variables that netCDF cannot make sense of once each object is at `place(path)`, each with what it lacks.
pub(super) fn unmet_needs(model: &Model, place: &dyn Fn(&[u8]) -> Vec<u8>) -> HashSet<(String, String)> {
    let place_of = |dimension: &Dimension| dimension.scale.dataset().map(|scale| place(scale.path_bytes()));
    let dimensions: HashSet<_> = model.dimensions.iter().filter_map(place_of).collect();
    let mut unmet = HashSet::new();
    for variable in &model.variables {
        let own = place(variable.dataset.path_bytes());
        let groups = || path::ancestors(&own).skip(1);
        for dimension in variable.stated_dimensions.iter().flatten().map(|&at| &model.dimensions[at]) {
            let Some(wanted) = place_of(dimension) else { continue };
            let mut namesakes = groups().map(|group| path::join(group, path::split(&wanted).1));
            if namesakes.find(|namesake| dimensions.contains(namesake)) != Some(wanted.clone()) {
                unmet.insert((variable.path.clone(), format!("its dimension {}", dimension.path)));
            }
        }
        let is_in_reach = |named: &Datatype| {
            let named = place(named.path_bytes());
            groups().any(|group| path::split(&named).0 == group)
        };
        if let Some(first) = types_of(model, variable).next()
            && !types_of(model, variable).any(is_in_reach)
        {
            unmet.insert((variable.path.clone(), format!("its type {}", first.path())));
        }
    }
    unmet
}

/// netCDF-C finds a variable's type among the named ones by comparing them.
fn types_of<'a>(model: &'a Model, variable: &'a Variable) -> impl Iterator<Item = &'a Datatype> {
    model.types.iter().filter(|named| named.dtype().is_ok_and(|dtype| dtype == variable.dataset.dtype()))
}
