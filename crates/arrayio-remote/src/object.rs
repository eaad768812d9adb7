//! One version of one object in a store, and the requests for its bytes.

use std::ops::Range;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::ensure;
use futures_util::TryStreamExt;
use object_store::path::Path;
use object_store::{GetOptions, GetResult, ObjectMeta, ObjectStore};

use crate::block::{BLOCK_SIZE, Request};
use crate::explain::{changed, explain};
use crate::response::Validators;

pub(crate) struct Object {
    store: Arc<dyn ObjectStore>,
    path: Path,
    /// The size, tag and date in the first response, which later ones must repeat.
    version: ObjectMeta,
    /// The tag and date as the server spelt them. A store of the caller's own gives none.
    validators: Option<Validators>,
}

impl Object {
    /// Learns the length and the version from the response to a first `request`.
    pub async fn open(store: Arc<dyn ObjectStore>, path: Path, request: Request) -> Result<Self> {
        let options = GetOptions::new().with_range(Some(request.bytes()));
        let response = store.get_opts(&path, options).await.map_err(explain)?;
        let object =
            Self { store, path, version: response.meta.clone(), validators: response.extensions.get().cloned() };
        object.receive(response, &request).await?;
        Ok(object)
    }

    pub fn len(&self) -> u64 {
        self.version.size
    }

    pub async fn fulfil(self: Arc<Self>, request: Request) {
        if let Err(error) = self.fetch(&request).await {
            request.fail(|| error.clone());
        }
    }

    async fn fetch(&self, request: &Request) -> Result<()> {
        // A weak tag never satisfies If-Match (RFC 9110, 13.1.1).
        let strong_tag = self.version.e_tag.clone().filter(|tag| !tag.starts_with("W/"));
        let options = GetOptions::new().with_range(Some(self.range_of(request))).with_if_match(strong_tag);
        let response = self.store.get_opts(&self.path, options).await.map_err(explain)?;
        // Servers may ignore the condition.
        if !self.is_version(&response) {
            return Err(changed());
        }
        self.receive(response, request).await
    }

    /// The date counts only without a strong tag, since mirrors of one object differ in it.
    fn is_version(&self, response: &GetResult) -> bool {
        let own = &self.version;
        let other = &response.meta;
        let (has_same_tag, has_same_date) = match (&self.validators, response.extensions.get::<Validators>()) {
            (Some(own), Some(other)) => (own.tag == other.tag, own.date == other.date),
            _ => (own.e_tag == other.e_tag, own.last_modified == other.last_modified),
        };
        let has_strong_tag = own.e_tag.as_ref().is_some_and(|tag| !tag.starts_with("W/"));
        own.size == other.size && has_same_tag && (has_strong_tag || has_same_date)
    }

    fn range_of(&self, request: &Request) -> Range<u64> {
        let bytes = request.bytes();
        bytes.start..bytes.end.min(self.len())
    }

    /// Delivers each block as soon as it is complete, so that it is decoded while the rest arrives.
    async fn receive(&self, response: GetResult, request: &Request) -> Result<()> {
        let range = self.range_of(request);
        ensure!(response.range == range, Io, "the server sent bytes {:?} instead of {range:?}", response.range);
        let mut left = range.end - range.start;
        let mut body = response.into_stream();
        let mut block = Vec::new();
        let mut index = 0;
        // Reading on to the end of the body lets the connection be used again.
        while let Some(frame) = body.try_next().await.map_err(explain)? {
            ensure!(frame.len() as u64 <= left, Io, "the server sent more than bytes {range:?}");
            let mut frame = &frame[..];
            while !frame.is_empty() {
                let room = left.min(BLOCK_SIZE - block.len() as u64) as usize;
                let (part, rest) = frame.split_at(room.min(frame.len()));
                block.reserve_exact(room);
                block.extend_from_slice(part);
                frame = rest;
                left -= part.len() as u64;
                if part.len() == room {
                    if !request.deliver(index, std::mem::take(&mut block)) && left > 0 {
                        return Ok(());
                    }
                    index += 1;
                }
            }
        }
        ensure!(left == 0, Io, "the server left out the last {left} of bytes {range:?}");
        Ok(())
    }
}
