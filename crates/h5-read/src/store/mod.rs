//! The bytes of one file by address, with the caches in front of them.
//!
//! Small structures are cut from cached pages, so that neighbours cost one request. Structures that are used again,
//! such as the nodes of an index, are cached as decoded, so that their checksums are computed once.

mod budget;
mod cache;
mod image;
mod monitor;
mod nearby;
mod reach;
mod state;

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use array_core::internal::{Context, Input, ensure, owned};
use array_core::{Limit, Limits, Result, Source};
pub(crate) use budget::Budget;
pub(crate) use cache::{Cache, Key};
use h5_filters::Registry;
use h5_format::{Address, Decoder, Sizes};
use image::Image;
pub(crate) use monitor::Monitor;
use nearby::NearbySource;
pub(crate) use nearby::{LARGEST_STEP, Nearby};
pub(crate) use reach::Part;
use reach::Reach;
pub(crate) use state::State;

/// The pages of a local file. Where requests are dear, a page is one merge gap, which one request brings anyway.
const MIN_PAGE_SIZE: u64 = 16 << 10;
const MAX_PAGE_SIZE: u64 = 1 << 20;
/// The pages of a file that is being written. Each rewrite outdates them all, often after a single use.
const REWRITABLE_PAGE_SIZE: u64 = 4 << 10;

struct Page(Vec<u8>);

/// The page that a search has used last, with its offset.
#[derive(Default)]
pub(crate) struct LastPage(Option<(u64, Arc<Page>)>);

/// Names a structure in an error.
#[derive(Clone, Copy)]
pub(crate) struct Place(pub &'static str, pub Address);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at address {}", self.0, self.1)
    }
}

/// What a file shares with the files that it leads to, so that the bounds hold for all of them together.
pub(crate) struct Resources {
    pub limits: Limits,
    pub registry: Registry,
    pub metadata: Cache,
    /// Decoded chunks and global heap collections.
    pub data: Cache,
    pub nearby: Nearby,
}

/// An input whose bytes can be rewritten, and which knows when they are.
pub(crate) trait Rewritable: Send + Sync {
    /// A number that changes with each rewrite. A cached page is used only under the number that it was read with.
    fn generation(&self) -> u64;
}

pub(crate) struct Store {
    input: Input<'static>,
    /// Where `input` has bytes of the file.
    reach: Reach,
    rewritable: Option<Arc<dyn Rewritable>>,
    /// The moment of the file that it shows, if others may write to that.
    state: Option<Arc<State>>,
    /// `input` behind [`Nearby`].
    nearby: OnceLock<Input<'static>>,
    resources: Arc<Resources>,
    sizes: Sizes,
    base: u64,
    /// Tells this store's entries in the shared caches from those of others.
    number: u64,
    page_size: u64,
    image: Image,
}

fn next_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Store {
    /// Addresses are offsets in the file until [`Self::set_addressing`] is called.
    pub fn new(input: Input<'static>, resources: Arc<Resources>) -> Self {
        Self {
            reach: Reach::Whole(input.len()),
            page_size: input.merge_gap().clamp(MIN_PAGE_SIZE, MAX_PAGE_SIZE).next_power_of_two(),
            input,
            rewritable: None,
            state: None,
            nearby: OnceLock::new(),
            resources,
            sizes: Sizes::STANDARD,
            base: 0,
            number: next_number(),
            image: Image::default(),
        }
    }

    /// Reads the file as it is in `state`.
    pub fn of_state(state: &Arc<State>, resources: Arc<Resources>) -> Self {
        let is_growing = state.is_growing();
        let store = Self { state: Some(state.clone()), ..Self::new(state.input(is_growing), resources) };
        if is_growing { Self { reach: Reach::Growing(state.clone()), ..store } } else { store }
    }

    pub fn of_rewritable<S: Source + Rewritable + 'static>(source: Arc<S>, resources: Arc<Resources>) -> Result<Self> {
        let store = Self::new(Input::new(source.clone())?, resources);
        Ok(Self { rewritable: Some(source), page_size: REWRITABLE_PAGE_SIZE, ..store })
    }

    /// The store of a whole file, from that of its first part. `joined` has the bytes of all `parts`.
    pub fn with_parts(self, joined: Input<'static>, parts: Vec<Part>) -> Self {
        Self { reach: Reach::of_parts(parts), base: self.base, sizes: self.sizes, ..Self::new(joined, self.resources) }
    }

    pub fn set_addressing(&mut self, base: u64, sizes: Sizes) {
        self.base = base;
        self.sizes = sizes;
    }

    pub fn input(&self) -> &Input<'static> {
        &self.input
    }

    /// Whether elements can be read ahead and kept: the source is local, and any change to them would be noticed.
    #[inline]
    pub fn may_read_ahead(&self) -> bool {
        self.resources.data.is_enabled()
            && matches!(self.reach, Reach::Whole(_))
            && self.state.as_ref().is_none_or(|state| state.would_show_any_write())
            && !self.input.is_distant()
    }

    /// The input for a step of a loop, where it [may read ahead](Self::may_read_ahead).
    #[inline]
    pub fn input_for_steps(&self) -> &Input<'static> {
        // A writer tells only of changes to objects, and the bytes beside one belong to another.
        if self.state.is_some() { self.nearby.get_or_init(|| self.nearby_input()) } else { &self.input }
    }

    fn nearby_input(&self) -> Input<'static> {
        let input = self.input.clone();
        if input.as_bytes().is_some() {
            return input;
        }
        let source = NearbySource { input, store: self.number, resources: self.resources.clone() };
        Input::with_len(Arc::new(source), self.input.len())
    }

    pub fn resources(&self) -> &Arc<Resources> {
        &self.resources
    }

    /// The widths of addresses and lengths.
    pub fn sizes(&self) -> Sizes {
        self.sizes
    }

    /// The offset of address zero.
    pub fn base(&self) -> u64 {
        self.base
    }

    /// The bytes that the file has, in all its parts.
    pub fn size(&self) -> u64 {
        self.reach.size()
    }

    /// The files that it is spread over; none if it is in one piece.
    pub fn parts(&self) -> &[Part] {
        self.reach.parts()
    }

    /// Whether a writer is at work on the file.
    pub fn is_growing(&self) -> bool {
        matches!(self.reach, Reach::Growing(_))
    }

    pub fn load_image(&mut self, address: Address, size: u64) -> Result<()> {
        let image = self.read(address, size).and_then(|block| Image::decode(&block, self.sizes));
        self.image = image.context(|| Place("cache image", address))?;
        // What has been cached so far lacks the image.
        self.number = next_number();
        Ok(())
    }

    pub fn limits(&self) -> &Limits {
        &self.resources.limits
    }

    pub fn budget(&self) -> Budget {
        // A traversal can meet what has been added since it began.
        Budget(self.reach.size().saturating_mul(if self.is_growing() { 2 } else { 1 }))
    }

    /// Bounds the bytes of one object's links or attributes. They can be more than the file has: a heap can be
    /// compressed, and a hostile file can give all of them the same large value.
    pub fn check_listing(&self, bytes: u64) -> Result<()> {
        if bytes > self.reach.size() { self.limits().check(Limit::HeaderBytes, bytes) } else { Ok(()) }
    }

    pub fn key(&self, address: Address, role: u64) -> Key {
        Key { file: self.number, address: address.0, role }
    }

    /// How many of the `wanted` bytes at `address` the file has.
    pub fn available(&self, address: Address, wanted: u64) -> u64 {
        self.reach.available(self.base.saturating_add(address.0), wanted)
    }

    /// The offset in the file of `len` bytes at `address`, which must lie within it.
    #[inline]
    pub fn offset_of(&self, address: Address, len: u64) -> Result<u64> {
        let offset = self.base.saturating_add(address.0);
        let fits = self.reach.available(offset, len) == len && offset <= self.input.len();
        ensure!(
            fits,
            Corrupt,
            "{len} bytes at offset {offset} reach past the end of the file, which has {}",
            self.reach.size()
        );
        Ok(offset)
    }

    /// Whether a read of that many bytes is better served from pages than on its own.
    pub fn is_small(&self, len: u64) -> bool {
        // A page would keep blocks as they were before the ones that lead to them were read.
        len <= self.page_size.max(MIN_PAGE_SIZE) / 8 && !self.is_growing()
    }

    /// Lends the `len` bytes at `address`.
    pub fn with_bytes<T>(&self, address: Address, len: u64, take: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.with_bytes_near(&mut LastPage::default(), address, len, take)
    }

    /// [`Self::with_bytes`] for a step of a search, which is likely to stay on the page of the step before.
    pub fn with_bytes_near<T>(
        &self,
        last: &mut LastPage,
        address: Address,
        len: u64,
        take: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let offset = self.offset_of(address, len)?;
        let within = offset % self.page_size;
        if len == 0 || !self.is_small(len) || within + len > self.page_size {
            return take(&self.read(address, len)?);
        }
        let start = offset - within;
        let (_, page) = match &mut last.0 {
            Some(known) if known.0 == start => known,
            other => other.insert((start, self.page(start)?)),
        };
        take(&page.0[within as usize..][..len as usize])
    }

    /// Lends `len` bytes, or as many as the file has, for a structure whose size is not known yet.
    pub fn with_up_to<T>(&self, address: Address, len: usize, take: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.with_bytes(address, self.available(address, len as u64).max(1), take)
    }

    pub fn read(&self, address: Address, len: u64) -> Result<Vec<u8>> {
        let mut offset = self.offset_of(address, len)?;
        if !self.is_small(len) {
            return self.read_uncached(offset, len);
        }
        let mut bytes = Vec::with_capacity(len as usize);
        while bytes.len() < len as usize {
            let within = offset % self.page_size;
            let page = self.page(offset - within)?;
            let rest = &page.0[within as usize..];
            let part = &rest[..rest.len().min(len as usize - bytes.len())];
            bytes.extend_from_slice(part);
            offset += part.len() as u64;
        }
        Ok(bytes)
    }

    /// Decodes a structure of `len` bytes, and names it in any error.
    pub fn decode<T>(&self, place: Place, len: u64, decode: impl FnOnce(&mut Decoder) -> Result<T>) -> Result<T> {
        self.with_bytes(place.1, len, |bytes| decode(&mut Decoder::new(bytes, self.sizes))).context(|| place)
    }

    /// A structure from the metadata cache. `load` gives it and its weight in bytes; for `role` see [`Key`].
    #[inline]
    pub fn cached<T: Any + Send + Sync>(
        &self,
        place: Place,
        role: u64,
        load: impl FnOnce() -> Result<(T, usize)>,
    ) -> Result<Arc<T>> {
        self.resources.metadata.get_or_load(self.key(place.1, role), load).context(|| place)
    }

    /// [`Self::decode`] through the metadata cache.
    pub fn decode_cached<T: Any + Send + Sync>(
        &self,
        place: Place,
        role: u64,
        len: u64,
        decode: impl FnOnce(&mut Decoder) -> Result<T>,
    ) -> Result<Arc<T>> {
        self.cached(place, role, || Ok((self.decode(place, len, decode)?, len as usize)))
    }

    fn page(&self, offset: u64) -> Result<Arc<Page>> {
        let generation = self.rewritable.as_ref().map_or(0, |input| input.generation());
        self.resources.metadata.get_or_load(self.key(Address(offset), generation), || {
            let len = self.page_size.min(self.input.len() - offset);
            Ok((Page(self.read_uncached(offset, len)?), len as usize))
        })
    }

    fn read_uncached(&self, offset: u64, len: u64) -> Result<Vec<u8>> {
        let mut bytes = owned(self.input.read(offset, len)?)?;
        // A page can start within the user block.
        let skipped = self.base.saturating_sub(offset).min(len);
        self.image.patch(Address(offset.saturating_sub(self.base)), &mut bytes[skipped as usize..]);
        Ok(bytes)
    }
}
