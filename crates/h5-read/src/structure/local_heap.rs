//! The strings of a local heap (section III.D).

use array_core::Result;
use array_core::internal::{Context, ensure};
use h5_format::Address;
use h5_format::local_heap::{Header, string_at};

use crate::store::{LastPage, Place, Store};

pub(crate) struct LocalHeap {
    place: Place,
    header: Header,
}

impl LocalHeap {
    pub fn open(store: &Store, address: Address) -> Result<Self> {
        let place = Place("local heap", address);
        Ok(Self { place, header: store.decode(place, Header::size(store.sizes()) as u64, Header::decode)? })
    }

    /// All of the heap, for [`string_at`].
    pub fn data(&self, store: &Store) -> Result<Vec<u8>> {
        store.read(self.header.data, self.header.data_size).context(|| self.place)
    }

    /// Reads one string and little else, since the heap of a large group has megabytes.
    pub fn string(&self, store: &Store, offset: u64) -> Result<Vec<u8>> {
        self.with_string(store, &mut LastPage::default(), offset, <[u8]>::to_vec)
    }

    /// Lends one string to a step of a search.
    pub fn with_string<T>(
        &self,
        store: &Store,
        page: &mut LastPage,
        offset: u64,
        take: impl Fn(&[u8]) -> T,
    ) -> Result<T> {
        self.search_end(store, page, offset, take).context(|| self.place)
    }

    fn search_end<T>(&self, store: &Store, page: &mut LastPage, offset: u64, take: impl Fn(&[u8]) -> T) -> Result<T> {
        let left = self.header.data_size.saturating_sub(offset);
        // The file may end within the heap.
        let left = store.available(self.header.data.plus(offset), left).max(left.min(1));
        let mut window = left.min(64);
        loop {
            let address = self.header.data.plus(offset);
            let take_if_whole = |bytes: &[u8]| Ok(string_at(bytes, 0).ok().map(&take));
            if let Some(taken) = store.with_bytes_near(page, address, window, take_if_whole)? {
                return Ok(taken);
            }
            ensure!(window < left, Corrupt, "there is no string at offset {offset}");
            window = left.min(window.saturating_mul(8));
        }
    }
}
