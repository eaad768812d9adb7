//! The settings with which a file was created.

use array_core::Result;
use array_core::internal::Context;
use h5_format::message::{BTreeK, FileSpaceInfo, MessageType};

use super::File;

/// What libhdf5 keeps in a file's creation list; see [`File::settings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileSettings {
    /// The bytes of an address.
    pub address_size: u8,
    /// The bytes of a length.
    pub length_size: u8,
    /// Half the capacity of an inner node and of a leaf, in the B-trees of old groups.
    pub group_tree_k: [u16; 2],
    /// Half the capacity of a node, in the B-trees of old chunk indexes.
    pub chunk_tree_k: u16,
    /// How space is handed out, as libhdf5's `H5F_fspace_strategy_t`.
    pub space_strategy: u8,
    /// Whether the file records its [free space](File::free_space).
    pub keeps_free_space: bool,
    /// Holes of fewer bytes are not tracked.
    pub least_hole: u64,
    /// The bytes of a page. Only the paged strategy uses it.
    pub page_size: u64,
}

impl File {
    /// The settings with which it was created, and libhdf5's defaults for those that it does not state.
    ///
    /// # Errors
    /// If the superblock's extension is damaged.
    pub fn settings(&self) -> Result<FileSettings> {
        let superblock = self.container().superblock();
        let (mut trees, mut space) = (None, None);
        if let Some(extension) = self.container().extension() {
            let (store, name) = (self.store(), || self.filename());
            trees = extension.decode(store, MessageType::BTREE_K, BTreeK::decode).context(name)?;
            space = extension.decode(store, MessageType::FILE_SPACE_INFO, FileSpaceInfo::decode).context(name)?;
        }
        let trees = trees.unwrap_or(superblock.btree_k);
        let space = space.unwrap_or_else(|| FileSpaceInfo::new(None, false));
        Ok(FileSettings {
            address_size: superblock.sizes.offset,
            length_size: superblock.sizes.length,
            group_tree_k: [trees.group_internal, trees.group_leaf],
            chunk_tree_k: trees.chunk_internal,
            space_strategy: space.strategy(),
            keeps_free_space: !space.managers.is_empty(),
            least_hole: space.threshold,
            page_size: space.stated_page_size(),
        })
    }
}
