//! How remote objects are opened.

use std::fmt;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::Context;

use crate::settings::Setting;
use crate::stores::Stores;
use crate::{RemoteSource, redact};

impl RemoteSource {
    /// Opens the object at `url`, with one request.
    ///
    /// | URL | settings |
    /// | --- | --- |
    /// | `http://`, `https://` | None are needed. The query of a signed URL is sent as it is. |
    /// | `s3://bucket/key` | `AWS_*` |
    /// | `gs://bucket/key`, with the feature for GCP | `GOOGLE_*` |
    /// | `az://container/key` and `abfs://`, with the feature for Azure | `AZURE_*` |
    ///
    /// The settings are the environment variables of the crate `object_store`, and [`OpenOptions`] sets them in code.
    /// `~/.aws` is not read, and without keys the machine's metadata service is asked. A password in a URL is refused.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if there is no such object, and [`Io`](crate::ErrorKind::Io) if access
    /// is denied, the server ignores ranges or the retries are used up. No message shows a credential, a query or the
    /// body of a response.
    pub fn open(url: &str) -> Result<Self> {
        Self::options().open(url)
    }

    /// The default options, to change and to open an object with.
    pub fn options() -> OpenOptions {
        OpenOptions::default()
    }
}

/// Settings for opening a [`RemoteSource`]. Objects that are opened with the same options, or with clones of them,
/// share connections and credentials.
///
/// ```no_run
/// let options = arrayio_remote::RemoteSource::options().set("aws_skip_signature", "true").block_cache(32 << 20);
/// let source = options.open("s3://public-bucket/run.h5")?;
/// # Ok::<(), arrayio_remote::Error>(())
/// ```
#[derive(Clone)]
pub struct OpenOptions {
    settings: Vec<Setting>,
    cache_size: u64,
    stores: Arc<Stores>,
}

impl OpenOptions {
    /// Sets one of `object_store`'s configuration keys, such as `aws_endpoint`, `aws_access_key_id` or `timeout`, over
    /// what the environment says. Any credential replaces all those of the environment, and an endpoint its endpoints.
    /// With S3's credentials, the requests for an `http://` or `https://` URL are signed too. A key that the store does
    /// not know fails [`open`](Self::open).
    ///
    /// By default a request fails after 30 seconds of silence (`read_timeout`), and may take any time in all (`timeout`).
    #[must_use]
    pub fn set(mut self, key: &str, value: impl Into<String>) -> Self {
        self.settings.push((key.to_ascii_lowercase(), value.into()));
        Self { stores: Arc::default(), ..self }
    }

    /// The most bytes of an object that are kept in memory; at least 4 MiB, and 128 MiB by default. Up to half of them
    /// are fetched ahead of a read, in requests of up to a sixteenth.
    #[must_use]
    pub fn block_cache(self, bytes: usize) -> Self {
        Self { cache_size: bytes as u64, ..self }
    }

    /// Opens the object at `url`, with one request.
    ///
    /// # Errors
    /// As for [`RemoteSource::open`].
    pub fn open(&self, url: &str) -> Result<RemoteSource> {
        let store = self.stores.resolve(url, &self.settings);
        store.and_then(|(store, path)| RemoteSource::new(store, path, self.cache_size)).context(|| redact(url))
    }

    /// Opens the object at `path` in a store of your own, to which [`set`](Self::set) does not apply. You have to
    /// configure its time-outs, and its connections are not renewed after a `fork`.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use arrayio_remote::object_store::memory::InMemory;
    /// use arrayio_remote::{ErrorKind, RemoteSource};
    ///
    /// let empty_store = Arc::new(InMemory::new());
    /// let error = RemoteSource::options().open_in(empty_store, &"run.h5".into()).unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::NotFound);
    /// ```
    ///
    /// # Errors
    /// If the object is missing or empty, or the store fails.
    #[cfg(feature = "object_store-0_14")]
    pub fn open_in(
        &self,
        store: Arc<dyn object_store::ObjectStore>,
        path: &object_store::path::Path,
    ) -> Result<RemoteSource> {
        RemoteSource::new(store, path.clone(), self.cache_size).context(|| path)
    }
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { settings: Vec::new(), cache_size: 128 << 20, stores: Arc::default() }
    }
}

/// Leaves out the values of the settings, which may be credentials.
impl fmt::Debug for OpenOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys: Vec<_> = self.settings.iter().map(|(key, _)| key).collect();
        f.debug_struct("OpenOptions").field("set", &keys).field("cache_size", &self.cache_size).finish()
    }
}
