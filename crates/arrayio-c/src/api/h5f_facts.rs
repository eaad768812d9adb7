//! What can be asked of an open file.

use std::fs;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;

use super::prelude::*;
use crate::files::Home;
use crate::properties::settings::*;

/// `H5AC_cache_config_t`. It tunes a cache that we do not have, so only the version and the sizes mean anything.
#[repr(C)]
pub struct CacheSettings {
    version: i32,
    tracing: [u8; 1028],
    evicts: bool,
    sets_initial_size: bool,
    initial_size: usize,
    least_clean_fraction: f64,
    max_size: usize,
    min_size: usize,
    resizing: [u64; 18],
}

impl CacheSettings {
    /// The reader's cache of metadata.
    const SIZE: usize = 8 << 20;

    pub fn report(out: &Out<Self>) -> Result<()> {
        out.put(Self {
            version: 1,
            tracing: [0; _],
            evicts: true,
            sets_initial_size: true,
            initial_size: Self::SIZE,
            least_clean_fraction: 0.0,
            max_size: Self::SIZE,
            min_size: Self::SIZE,
            resizing: [0; _],
        })
    }

    pub fn check(given: &In<Self>) -> Result<()> {
        ensure!(given.value()?.version == 1, InvalidInput, "the settings of the cache have an unknown version");
        Ok(())
    }
}

/// `H5F_info2_t`. The sizes of the file's own structures are not known, and are zero.
#[derive(Default)]
#[repr(C)]
pub struct Info {
    superblock_version: u32,
    superblock_sizes: [u64; 2],
    free_space_version: u32,
    free_space_manager_size: u64,
    free_space: u64,
    shared_messages: [u64; 4],
}

fn free_space(file: &arrayio::h5::File) -> Result<u64> {
    Ok(file.free_space()?.iter().map(|range| range.end - range.start).sum())
}

export!(
    fn H5Fget_name(object: Id, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(ids::location(object)?.opening.name.as_os_str().as_bytes(), room))
    }

    fn H5Fget_intent(file: Id, flags: Out<u32>) -> Result<()> {
        flags.set(ids::file(file)?.opening.flags);
        Ok(())
    }

    fn H5Fget_fileno(file: Id, number: Out<u64>) -> Result<()> {
        number.set(ids::file(file)?.file().number);
        Ok(())
    }

    fn H5Fget_filesize(file: Id, size: Out<u64>) -> Result<()> {
        size.put(ids::file(file)?.view(|root| Ok(root.file().size()))?)
    }

    fn H5Fget_freespace(file: Id) -> Result<isize> {
        ids::file(file)?.view(|root| Ok(free_space(&root.file())? as isize))
    }

    fn H5Fget_info2(object: Id, info: Out<Info>) -> Result<()> {
        let file = ids::location(object)?.view(|object| Ok(object.file()))?;
        info.put(Info {
            superblock_version: file.superblock_version().into(),
            free_space: free_space(&file)?,
            ..Info::default()
        })
    }

    fn H5Fget_create_plist(file: Id) -> Result<Id> {
        let root = ids::file(file)?;
        let mut creation = root.creation(Class::FileCreate)?;
        let file = root.view(|root| Ok(root.file()))?;
        creation.set(&USER_BLOCK, [file.user_block_size()])?;
        creation.set(&SUPERBLOCK_VERSION, [file.superblock_version().into()])?;
        let settings = file.settings()?;
        creation.record(&SIZES, [settings.address_size, settings.length_size].map(u64::from));
        creation.record(&GROUP_TREES, settings.group_tree_k.map(u64::from));
        creation.record(&CHUNK_TREES, [settings.chunk_tree_k.into()]);
        creation.set(
            &FILE_SPACE,
            [settings.space_strategy.into(), settings.keeps_free_space.into(), settings.least_hole],
        )?;
        creation.record(&PAGE_SIZE, [settings.page_size]);
        if let Some(given) = root.file().made_with.get() {
            creation.record(&FILE_SPACE, given.get(&FILE_SPACE));
            creation.record(&PAGE_SIZE, given.get(&PAGE_SIZE));
        }
        Ok(ids::add_properties(creation))
    }

    fn H5Fget_access_plist(file: Id) -> Result<Id> {
        Ok(ids::add_properties(ids::file(file)?.opening.access.clone()))
    }

    /// As in libhdf5, the image starts after any user block.
    fn H5Fget_file_image(file: Id, buffer: Out<u8>, room: usize) -> Result<isize> {
        let root = ids::file(file)?;
        root.file().flush()?;
        let bytes = root.view(|object| {
            let mut bytes = match &root.file().home {
                Home::Disk(path) => fs::read(path)?,
                Home::Memory(image) => image.to_vec(),
            };
            bytes.drain(..bytes.len().min(object.file().user_block_size() as usize));
            Ok(bytes)
        })?;
        if !buffer.is_null() {
            ensure!(room >= bytes.len(), InvalidInput, "the image needs {} bytes", bytes.len());
            buffer.again().part(0, bytes.len())?.copy_from_slice(&bytes);
        }
        Ok(bytes.len() as isize)
    }

    /// The descriptor is for reading only, since a write past the journal could ruin the file.
    fn H5Fget_vfd_handle(file: Id, _access: Id, handle: Out<*const i32>) -> Result<()> {
        let opening = &ids::file(file)?.opening;
        let is_plain = opening.access.access.driver == crate::properties::driver::H5FD_SEC2_id_g;
        let (Home::Disk(path), true) = (&opening.file.home, is_plain) else {
            return Err(error!(Unsupported, "only the default driver has a handle"));
        };
        let file = fs::File::open(path)?;
        let number = file.as_raw_fd();
        handle.put(&opening.descriptor.get_or_init(|| (file, number)).1)
    }

    fn H5Fget_mdc_config(file: Id, settings: Out<CacheSettings>) -> Result<()> {
        ids::file(file).and_then(|_| CacheSettings::report(&settings))
    }

    fn H5Fset_mdc_config(file: Id, settings: In<CacheSettings>) -> Result<()> {
        ids::file(file).and_then(|_| CacheSettings::check(&settings))
    }
);
