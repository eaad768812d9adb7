//! The properties that are plain numbers.

use crate::api::h5f_facts::CacheSettings;
use crate::api::prelude::*;
use crate::properties::Class::*;
use crate::properties::settings::*;
use crate::properties::storage::LayoutClass;

/// A number that a list keeps as 64 bits.
trait Number {
    fn to_bits(self) -> u64;
    fn from_bits(bits: u64) -> Self;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Number for $type {
            fn to_bits(self) -> u64 {
                self as u64
            }

            fn from_bits(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

// A `u8` stands for C's `bool`.
integers!(u8 i32 u32 u64 usize);

impl Number for f64 {
    fn to_bits(self) -> u64 {
        self.to_bits()
    }

    fn from_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }
}

/// Exports the two functions that set and get a [`Setting`].
macro_rules! accessors {
    ($($set:ident $get:ident($($name:ident: $type:ty),+) = $setting:expr;)*) => {$(
        export!(
            fn $set(list: Id, $($name: $type),+) -> Result<()> {
                let setting = $setting;
                ids::change_properties(list, setting.class, |list| list.set(&setting, [$(Number::to_bits($name)),+]))
            }

            fn $get(list: Id, $($name: Out<$type>),+) -> Result<()> {
                let setting = $setting;
                let mut values = ids::properties(list, setting.class)?.tell(&setting)?.into_iter();
                $($name.set_all(values.next().map(Number::from_bits));)+
                Ok(())
            }
        );
    )*};
}

accessors! {
    H5Pset_link_creation_order H5Pget_link_creation_order(flags: u32) = LINK_ORDER;
    H5Pset_attr_creation_order H5Pget_attr_creation_order(flags: u32) = ATTRIBUTE_ORDER;
    H5Pset_obj_track_times H5Pget_obj_track_times(tracks: u8) = TRACKS_TIMES;
    H5Pset_create_intermediate_group H5Pget_create_intermediate_group(makes: u32) = MAKES_PARENTS;
    H5Pset_copy_object H5Pget_copy_object(flags: u32) = COPY_FLAGS;
    H5Pset_fill_time H5Pget_fill_time(time: i32) = FILL_TIME;
    H5Pset_userblock H5Pget_userblock(size: u64) = USER_BLOCK;
    H5Pset_file_space_strategy H5Pget_file_space_strategy(strategy: i32, persists: u8, least: u64) = FILE_SPACE;
    H5Pset_file_space_page_size H5Pget_file_space_page_size(size: u64) = PAGE_SIZE;
    H5Pset_libver_bounds H5Pget_libver_bounds(low: i32, high: i32) = VERSION_BOUNDS;
    H5Pset_alignment H5Pget_alignment(threshold: u64, interval: u64) = ALIGNMENT;
    H5Pset_fclose_degree H5Pget_fclose_degree(degree: i32) = CLOSE_DEGREE;
    H5Pset_meta_block_size H5Pget_meta_block_size(size: u64) = METADATA_BLOCK;
    H5Pset_file_locking H5Pget_file_locking(locks: u8, is_lenient: u8) = LOCKING;
    H5Pset_cache H5Pget_cache(unused: i32, slots: usize, bytes: usize, preemption: f64) = CACHE;
}

/// `H5Z_ENABLE_EDC`.
const CHECKS_SUMS: i32 = 1;

/// Its default says that the file's setting holds.
const CHUNK_CACHE: Setting<3> = Setting::new("a chunk cache", DatasetAccess, [u64::MAX, u64::MAX, (-1f64).to_bits()]);

// These tune libhdf5's caches and structures, and change no result. They are kept and given back, and that is all.
accessors! {
    H5Pset_chunk_cache H5Pget_chunk_cache(slots: usize, bytes: usize, preemption: f64) = CHUNK_CACHE;
    H5Pset_sieve_buf_size H5Pget_sieve_buf_size(size: usize) = Setting::new("a sieve", FileAccess, [64 << 10]);
    H5Pset_small_data_block_size H5Pget_small_data_block_size(size: u64) = Setting::new("a block", FileAccess, [2048]);
    H5Pset_page_buffer_size H5Pget_page_buffer_size(size: usize, metadata: u32, elements: u32) =
        Setting::new("a buffer of pages", FileAccess, [0, 0, 0]);
    H5Pset_evict_on_close H5Pget_evict_on_close(evicts: u8) = Setting::new("eviction", FileAccess, [0]);
    H5Pset_gc_references H5Pget_gc_references(collects: u32) = Setting::new("collection", FileAccess, [0]);
    H5Pset_elink_file_cache_size H5Pget_elink_file_cache_size(size: u32) =
        Setting::new("linked files", FileAccess, [0]);
    H5Pset_metadata_read_attempts H5Pget_metadata_read_attempts(count: u32) = Setting::new("attempts", FileAccess, [1]);
    H5Pset_core_write_tracking H5Pget_core_write_tracking(tracks: u8, page: usize) =
        Setting::new("the tracking of writes", FileAccess, [0, 512 << 10]);
    H5Pset_sym_k H5Pget_sym_k(inner: u32, leaf: u32) = GROUP_TREES;
    H5Pset_istore_k H5Pget_istore_k(inner: u32) = CHUNK_TREES;
    H5Pset_attr_phase_change H5Pget_attr_phase_change(most_compact: u32, least_dense: u32) =
        Setting::new("dense attributes", ObjectCreate, [8, 6]);
    H5Pset_link_phase_change H5Pget_link_phase_change(most_compact: u32, least_dense: u32) =
        Setting::new("dense links", GroupCreate, [8, 6]);
    H5Pset_est_link_info H5Pget_est_link_info(count: u32, name_len: u32) =
        Setting::new("an estimate", GroupCreate, [4, 8]);
    H5Pset_local_heap_size_hint H5Pget_local_heap_size_hint(size: usize) = Setting::new("a heap", GroupCreate, [0]);
    H5Pset_dset_no_attrs_hint H5Pget_dset_no_attrs_hint(is_small: u8) = Setting::new("a header", DatasetCreate, [0]);
    H5Pset_hyper_vector_size H5Pget_hyper_vector_size(size: usize) = Setting::new("a vector", DataTransfer, [1024]);
    H5Pset_btree_ratios H5Pget_btree_ratios(left: f64, middle: f64, right: f64) =
        Setting::new("the splitting of trees", DataTransfer, [0.1, 0.5, 0.9].map(f64::to_bits));
    // The writer marks each name that is not ASCII as UTF-8.
    H5Pset_char_encoding H5Pget_char_encoding(encoding: i32) =
        Setting::new("an encoding", StringCreate, [0]).only(|[encoding]| encoding <= 1);
}

// These would change results, so only what the engine does anyway is accepted.
accessors! {
    H5Pset_sizes H5Pget_sizes(address: usize, length: usize) = SIZES;
    H5Pset_virtual_view H5Pget_virtual_view(view: i32) =
        Setting::new("the view of a virtual dataset", DatasetAccess, [1]).only(|view| view == [1]);
    H5Pset_virtual_printf_gap H5Pget_virtual_printf_gap(gap: u64) =
        Setting::new("a gap between sources", DatasetAccess, [0]).only(|gap| gap == [0]);
}

/// A dataset's access list, with the file's settings for the cache where it has none of its own.
pub fn with_cache_of_file(dataset: &Properties, file: &Properties) -> Result<Properties> {
    let [_, inherited @ ..] = file.get(&CACHE);
    let unset = Properties::new(DatasetAccess).get(&CHUNK_CACHE);
    let own = dataset.get(&CHUNK_CACHE);
    let mut list = dataset.clone();
    list.set(&CHUNK_CACHE, std::array::from_fn(|n| if own[n] == unset[n] { inherited[n] } else { own[n] }))?;
    Ok(list)
}

export!(
    /// Storage is always reserved when it is first written.
    fn H5Pset_alloc_time(list: Id, time: i32) -> Result<()> {
        ids::change_properties(list, DatasetCreate, |list| list.set(&ALLOCATION_TIME, [time as u64]))
    }

    fn H5Pget_alloc_time(list: Id, time: Out<i32>) -> Result<()> {
        let list = ids::properties(list, DatasetCreate)?;
        time.put(match (list.get(&ALLOCATION_TIME), list.storage.layout) {
            ([0], LayoutClass::Compact) => 1,
            ([0], LayoutClass::Contiguous) => 2,
            ([0], _) => 3,
            ([time], _) => time as i32,
        })
    }

    /// Checksums are always compared.
    fn H5Pset_edc_check(list: Id, check: i32) -> Result<()> {
        ensure!(check == CHECKS_SUMS, Unsupported, "checksums cannot be ignored");
        ids::properties(list, DataTransfer).map(drop)
    }

    fn H5Pget_edc_check(list: Id) -> Result<i32> {
        ids::properties(list, DataTransfer).map(|_| CHECKS_SUMS)
    }

    fn H5Pget_version(
        list: Id,
        superblock: Out<u32>,
        free_list: Out<u32>,
        symbols: Out<u32>,
        shared: Out<u32>,
    ) -> Result<()> {
        superblock.set(ids::properties(list, FileCreate)?.get(&SUPERBLOCK_VERSION)[0] as u32);
        [free_list, symbols, shared].iter().for_each(|version| version.set(0));
        Ok(())
    }

    /// The members that a conversion lacks are always preserved.
    fn H5Pset_preserve(list: Id, _preserves: bool) -> Result<()> {
        ids::properties(list, DataTransfer).map(drop)
    }

    /// Conversions bring their own buffers.
    fn H5Pset_buffer(list: Id, size: usize) -> Result<()> {
        ensure!(size > 0, InvalidInput, "a buffer cannot be empty");
        ids::properties(list, DataTransfer).map(drop)
    }

    /// No list has boundaries at which appends are flushed, since none can be set.
    fn H5Pget_append_flush(
        list: Id,
        rank: u32,
        boundaries: Out<u64>,
        callback: Out<Opaque>,
        data: Out<Opaque>,
    ) -> Result<()> {
        ids::properties(list, DatasetAccess)?;
        boundaries.set_all((0..rank).map(|_| 0));
        [callback, data].iter().for_each(|out| out.set(Opaque::NULL));
        Ok(())
    }

    fn H5Pget_mdc_config(list: Id, settings: Out<CacheSettings>) -> Result<()> {
        ids::properties(list, FileAccess).and_then(|_| CacheSettings::report(&settings))
    }

    fn H5Pset_mdc_config(list: Id, settings: In<CacheSettings>) -> Result<()> {
        ids::properties(list, FileAccess).and_then(|_| CacheSettings::check(&settings))
    }
);
