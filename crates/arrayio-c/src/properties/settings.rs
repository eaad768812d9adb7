//! The plain numbers among the properties that the engine obeys or tells. The others, which only tune libhdf5, are in `api`.

use super::Class::{self, *};

pub struct Setting<const N: usize> {
    pub(super) name: &'static str,
    pub class: Class,
    pub(super) default: [u64; N],
    pub(super) accepts: fn([u64; N]) -> bool,
}

impl<const N: usize> Setting<N> {
    pub const fn new(name: &'static str, class: Class, default: [u64; N]) -> Self {
        Self { name, class, default, accepts: |_| true }
    }

    pub const fn only(self, accepts: fn([u64; N]) -> bool) -> Self {
        Self { accepts, ..self }
    }
}

/// `H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED`. The writer indexes any order that it tracks.
pub const ORDER_KEPT: u64 = 3;
/// `H5F_LIBVER_V200`.
const LATEST: u64 = 5;
/// `H5F_FSPACE_STRATEGY_PAGE`.
pub const PAGED: u64 = 1;
/// Three quarters, which is how eagerly libhdf5 drops chunks that were used whole.
pub const PREEMPTION: u64 = 0.75f64.to_bits();

pub const LINK_ORDER: Setting<1> =
    Setting::new("the order of links", GroupCreate, [0]).only(|[flags]| matches!(flags, 0 | 1 | ORDER_KEPT));
pub const ATTRIBUTE_ORDER: Setting<1> =
    Setting::new("the order of attributes", ObjectCreate, [0]).only(|[flags]| matches!(flags, 0 | 1 | ORDER_KEPT));
pub const TRACKS_TIMES: Setting<1> = Setting::new("the tracking of times", ObjectCreate, [1]);
pub const MAKES_PARENTS: Setting<1> = Setting::new("the making of parents", LinkCreate, [0]);
pub const COPY_FLAGS: Setting<1> = Setting::new("the flags of a copy", ObjectCopy, [0]).only(|[flags]| flags < 0x40);

pub const FILL_TIME: Setting<1> = Setting::new("a fill time", DatasetCreate, [2]).only(|[time]| time <= 2);
pub const ALLOCATION_TIME: Setting<1> = Setting::new("an allocation time", DatasetCreate, [0]).only(|[time]| time <= 3);

pub const USER_BLOCK: Setting<1> = Setting::new("the size of a user block", FileCreate, [0])
    .only(|[size]| size == 0 || (size >= 512 && size.is_power_of_two() && size <= 1 << 32));
/// The sizes of addresses and of lengths. The writer has only these.
pub const SIZES: Setting<2> = Setting::new("the sizes of addresses", FileCreate, [8, 8]).only(|sizes| sizes == [8, 8]);
pub const GROUP_TREES: Setting<2> = Setting::new("the trees of groups", FileCreate, [16, 4]);
pub const CHUNK_TREES: Setting<1> = Setting::new("the trees of chunks", FileCreate, [32]);
pub const SUPERBLOCK_VERSION: Setting<1> = Setting::new("the superblock's version", FileCreate, [0]);
/// The strategy, whether free space persists, and the least that is worth tracking.
pub const FILE_SPACE: Setting<3> =
    Setting::new("a strategy for space", FileCreate, [0, 0, 1]).only(|[strategy, ..]| strategy <= 3);
pub const PAGE_SIZE: Setting<1> =
    Setting::new("the size of a page", FileCreate, [4096]).only(|[size]| (512..=1 << 30).contains(&size));

pub const VERSION_BOUNDS: Setting<2> = Setting::new("the bounds of versions", FileAccess, [0, LATEST - 1])
    .only(|[low, high]| low <= high && (1..=LATEST).contains(&high));
pub const ALIGNMENT: Setting<2> = Setting::new("an alignment", FileAccess, [1, 1]).only(|[_, interval]| interval > 0);
pub const CLOSE_DEGREE: Setting<1> = Setting::new("a degree of closing", FileAccess, [0]).only(|[degree]| degree <= 3);
pub const METADATA_BLOCK: Setting<1> = Setting::new("the size of a block of metadata", FileAccess, [2048]);
/// Whether to lock, and whether to go on where the file system cannot.
pub const LOCKING: Setting<2> = Setting::new("the locking", FileAccess, [1, 1]);
/// An unused number, the slots, the bytes and the preemption.
pub const CACHE: Setting<4> = Setting::new("a cache", FileAccess, [0, 521, 1 << 20, PREEMPTION])
    .only(|[.., preemption]| (0.0..=1.0).contains(&f64::from_bits(preemption)));
