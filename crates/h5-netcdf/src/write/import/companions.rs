//! Brings along the datasets that CF's attributes name, such as `coordinates` and `bounds`.

use std::collections::HashMap;

use array_core::{ReadArray, Result};
use h5_conventions::companions;
use h5_read::{Dataset, Object};
use h5_write::Subset;

use super::Import;

impl Import<'_> {
    /// Adds the datasets that the imported ones name in CF attributes such as `coordinates` and `bounds`. Call it after
    /// the last [`dataset`](Self::dataset).
    ///
    /// A dataset is skipped if it is excluded, or the file has an equal one. If its name is taken, it gets a free name,
    /// and the attribute is updated.
    ///
    /// # Errors
    /// As for [`array`](Self::array).
    pub fn companions(&mut self, subset: &Subset) -> Result<()> {
        let mut paths: HashMap<_, _> =
            self.imported.iter().map(|(dataset, path)| (dataset.id(), path.clone())).collect();
        while let Some((owner, path)) = self.imported.pop() {
            for list in companions::lists_of(&owner) {
                for companion in list.variables() {
                    if !paths.contains_key(&companion.id()) && !self.is_excluded(companion) {
                        let home = self.home_of(companion, &owner, &path)?;
                        paths.insert(companion.id(), self.companion(home, companion, subset)?);
                    }
                }
                let new_path = |companion: &Dataset| paths.get(&companion.id()).map(|path| path.clone().into_bytes());
                let exists = |path: &[u8]| self.writer.out.contains(path).unwrap_or(false);
                if let Some(text) = list.rewritten(path.as_bytes(), new_path, exists) {
                    self.writer.set_attr(&path, list.attribute, &text)?;
                }
            }
        }
        Ok(())
    }

    /// The path of the variable that stands for a dataset, which is made at `home` or beside it if there is none.
    fn companion(&mut self, home: String, dataset: &Dataset, subset: &Subset) -> Result<String> {
        if super::datasets::can_be_dimension(dataset) {
            return self.dimension(home, dataset, subset);
        }
        let source = self.source_with_dimensions(&home, dataset, subset)?;
        if let Some(own) = self.writer.books.variables.get(&home)
            && source.is_as_stored
            && own.dimensions.len() == dataset.shape().len()
            && source
                .axes
                .iter()
                .zip(&own.dimensions)
                .all(|(axis, own)| axis.dimension.as_ref().is_none_or(|new| new == own))
            && let Object::Dataset(own) = self.writer.out.view(&*home)?
            && companions::are_equal(dataset, &own)?
        {
            return Ok(home);
        }
        let path = self.writer.free_path(&home)?;
        self.variable(path.clone(), source).map(|()| path)
    }
}
