//! Keeps a virtual or external dataset so: its copy names the same sources or files, and gets no elements.

use array_core::internal::bail;
use array_core::{ReadArray, Result};
use h5_format::message::UNLIMITED;
use h5_format::virtual_mapping::OWN_FILE;
use h5_read::editing::file_path_of;
use h5_read::{Dataset, Layout, VirtualMapping};

use super::manifest::Manifest;
use crate::{DatasetBuilder, Handle};

pub enum IndirectLayout {
    Virtual(Vec<Mapping>),
    External,
}

pub struct Mapping {
    original: VirtualMapping,
    /// The name of the source's file, if the copy needs another than the original has.
    file_name: Option<Vec<u8>>,
}

impl IndirectLayout {
    /// `None` if the copy gets the elements themselves. `keeps_paths` tells whether all copies get the paths of their
    /// originals.
    pub fn of(dataset: &Dataset, manifest: &Manifest, keeps_paths: bool) -> Result<Option<Self>> {
        let loses_nothing = manifest.scope.loses_nothing;
        let is_cut = manifest.scope.subset.as_ref().is_some_and(|subset| subset.concerns(dataset));
        match dataset.layout()? {
            Layout::Virtual | Layout::External if is_cut && loses_nothing => {
                bail!(Unsupported, "its elements lie in other datasets or files, so it cannot be cut and stay as it is")
            }
            Layout::External if loses_nothing => Ok(Some(Self::External)),
            Layout::Virtual if !is_cut && (loses_nothing || manifest.scope.keeps_virtual) => {
                Self::mappings_of(dataset, manifest, keeps_paths)
            }
            _ => Ok(None),
        }
    }

    fn mappings_of(dataset: &Dataset, manifest: &Manifest, keeps_paths: bool) -> Result<Option<Self>> {
        let mut mappings = Vec::new();
        for mapping in dataset.virtual_sources()? {
            let comes_along = || match dataset.file().get(mapping.dataset_name_bytes()) {
                Ok(source) => manifest.item_of(&source).is_some() && !manifest.scope.cuts(&source),
                // It is missing, or one of a numbered series.
                Err(_) => true,
            };
            if mapping.file_name_bytes() != OWN_FILE || manifest.is_within_file || (keeps_paths && comes_along()) {
                mappings.push(Mapping { original: mapping, file_name: None });
            } else if manifest.scope.loses_nothing {
                bail!(Unsupported, "its source {:?} is not copied whole", mapping.dataset_name());
            } else {
                // In the copy, "." would be another file, so the mapping has to name the original.
                let Some(file) = file_path_of(dataset) else { return Ok(None) };
                mappings
                    .push(Mapping { original: mapping, file_name: Some(file.as_os_str().as_encoded_bytes().into()) });
            }
        }
        Ok(Some(Self::Virtual(mappings)))
    }

    pub fn create(self, builder: DatasetBuilder<'_>, original: &Dataset) -> Result<Handle> {
        let max_shape: Vec<_> = original.max_shape().iter().map(|max| max.unwrap_or(UNLIMITED)).collect();
        let mut builder = builder.shape(original.shape()).max_shape(&max_shape[..]);
        match self {
            Self::Virtual(mappings) => {
                builder = builder.virtual_layout();
                for mapping in mappings {
                    builder = builder.copy_mapping(mapping.original, mapping.file_name.as_deref());
                }
            }
            Self::External => {
                for file in original.external_files()? {
                    builder = builder.external(file.name_bytes(), file.offset(), file.size().unwrap_or(u64::MAX));
                }
            }
        }
        builder.create_dyn()
    }
}
