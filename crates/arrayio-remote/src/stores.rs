//! Finds the store behind a URL. Stores and connections are kept, since making them costs more than a request.

use std::collections::HashMap;
use std::env;
use std::sync::{Arc, Mutex};

use array_core::Result;
use array_core::internal::parallel::lock;
use array_core::internal::{bail, ensure, error};
use object_store::client::{HttpClient, HttpConnector};
use object_store::http::HttpBuilder;
use object_store::path::Path;
use object_store::{ClientOptions, ObjectStore};
use url::{Position, Url};

use crate::connector::{Connector, default_options};
use crate::explain::without_secrets;

/// A key of `object_store`'s configuration, and its value.
pub(crate) type Setting = (String, String);

/// Makes the store of a bucket. Later settings override earlier ones.
type BuildBucket = fn(&Url, Vec<Setting>) -> object_store::Result<Arc<dyn ObjectStore>>;

/// The [`BuildBucket`] of one of `object_store`'s builders, which have the same methods but no trait.
macro_rules! bucket_builder {
    ($builder:ty) => {
        |url, settings| {
            let mut builder = <$builder>::new().with_url(url.as_str()).with_client_options(default_options());
            for (key, value) in settings {
                if let Ok(key) = key.to_ascii_lowercase().parse() {
                    builder = builder.with_config(key, value);
                }
            }
            Ok(Arc::new(builder.with_http_connector(Connector).build()?))
        }
    };
}

#[derive(Default)]
pub(crate) struct Stores {
    buckets: Mutex<HashMap<String, Arc<dyn ObjectStore>>>,
    http: SharedConnector,
}

impl Stores {
    /// `settings` must be the same in every call.
    pub fn resolve(&self, url: &str, settings: &[Setting]) -> Result<(Arc<dyn ObjectStore>, Path)> {
        let url = Url::parse(url).map_err(|cause| error!(InvalidInput, "not a valid URL: {cause}"))?;
        ensure!(url.password().is_none(), Unsupported, "a password in a URL is not supported");
        choose_cryptography();
        let (variables, build): (_, BuildBucket) = match url.scheme() {
            "http" | "https" => return Ok((self.web_object(&url, settings).map_err(misconfigured)?, Path::default())),
            "s3" | "s3a" => ("AWS_", bucket_builder!(object_store::aws::AmazonS3Builder)),
            #[cfg(feature = "gcp")]
            "gs" => ("GOOGLE_", bucket_builder!(object_store::gcp::GoogleCloudStorageBuilder)),
            #[cfg(not(feature = "gcp"))]
            "gs" => bail!(Unsupported, "gs:// needs the feature `gcp`"),
            #[cfg(feature = "azure")]
            "az" | "abfs" | "abfss" => ("AZURE_", bucket_builder!(object_store::azure::MicrosoftAzureBuilder)),
            #[cfg(not(feature = "azure"))]
            "az" | "abfs" | "abfss" => bail!(Unsupported, "{}:// needs the feature `azure`", url.scheme()),
            other => bail!(Unsupported, "{other}:// is not supported; http://, https:// and s3:// are"),
        };
        let is_plain = url.query().is_none() && url.fragment().is_none();
        ensure!(is_plain, InvalidInput, "in the name of an object, ? and # must be written as %3F and %23");
        let path = Path::from_url_path(url.path()).map_err(misconfigured)?;
        ensure!(!path.as_ref().is_empty(), InvalidInput, "the URL names a bucket, not an object");
        Ok((self.bucket(&url, variables, settings, build).map_err(misconfigured)?, path))
    }

    /// A store whose root is the object, so that the URL is sent as it was given, which a signature depends on.
    fn web_object(&self, url: &Url, settings: &[Setting]) -> object_store::Result<Arc<dyn ObjectStore>> {
        let mut options = default_options().with_allow_http(true);
        for (key, value) in settings {
            if let Ok(key) = key.parse() {
                options = options.with_config(key, value);
            }
        }
        let builder = HttpBuilder::new().with_url(&url[..Position::AfterQuery]).with_client_options(options);
        Ok(Arc::new(builder.with_http_connector(self.http.clone()).build()?))
    }

    fn bucket(
        &self,
        url: &Url,
        variables: &str,
        settings: &[Setting],
        build: BuildBucket,
    ) -> object_store::Result<Arc<dyn ObjectStore>> {
        let (mut buckets, name) = (lock(&self.buckets), &url[..Position::BeforePath]);
        if let Some(store) = buckets.get(name) {
            return Ok(store.clone());
        }
        let environment = env::vars_os()
            .filter_map(|(key, value)| Some((key.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(key, _)| key.starts_with(variables));
        let store = build(url, environment.chain(settings.iter().cloned()).collect())?;
        Ok(buckets.entry(name.into()).or_insert(store).clone())
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange; a program that needs it installs another first")]
fn choose_cryptography() {
    // This fails, harmlessly, if there is a provider already.
    _ = rustls::crypto::ring::default_provider().install_default();
}

fn misconfigured(cause: impl ToString) -> array_core::Error {
    error!(InvalidInput, "{}", without_secrets(&cause.to_string()))
}

/// Gives every store the same pool of connections.
#[derive(Clone, Debug, Default)]
struct SharedConnector(Arc<Mutex<Option<HttpClient>>>);

impl HttpConnector for SharedConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        match &mut *lock(&self.0) {
            Some(client) => Ok(client.clone()),
            none => Ok(none.insert(Connector.connect(options)?).clone()),
        }
    }
}
