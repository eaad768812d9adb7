//! Finds the store behind a URL. Stores and connections are kept, since making them costs more than a request.

use std::collections::HashMap;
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
use crate::settings::{Dialect, Setting};

type Store = Arc<dyn ObjectStore>;

/// A kind of store that has buckets.
struct Service {
    dialect: Dialect,
    /// Makes the store of the bucket at a URL. Later settings override earlier ones.
    build: fn(&str, Vec<Setting>) -> object_store::Result<Store>,
}

/// The [`Service`] of one of `object_store`'s builders, which have the same methods but no trait.
macro_rules! service {
    ($prefix:literal, $builder:ty, $key:ty) => {
        Service {
            dialect: Dialect { prefix: $prefix, full_name: |key| Some(key.parse::<$key>().ok()?.as_ref().into()) },
            build: |url, settings| {
                let mut builder = <$builder>::new().with_url(url).with_client_options(default_options());
                for (key, value) in settings {
                    if let Ok(key) = key.parse() {
                        builder = builder.with_config(key, value);
                    }
                }
                Ok(Arc::new(builder.with_http_connector(Connector).build()?))
            },
        }
    };
}

const S3: Service = service!("AWS_", object_store::aws::AmazonS3Builder, object_store::aws::AmazonS3ConfigKey);
#[cfg(feature = "gcp")]
const GOOGLE: Service =
    service!("GOOGLE_", object_store::gcp::GoogleCloudStorageBuilder, object_store::gcp::GoogleConfigKey);
#[cfg(feature = "azure")]
const AZURE: Service =
    service!("AZURE_", object_store::azure::MicrosoftAzureBuilder, object_store::azure::AzureConfigKey);

#[derive(Default)]
pub(crate) struct Stores {
    buckets: Mutex<HashMap<String, Store>>,
    http: SharedConnector,
}

impl Stores {
    /// `settings` must be the same in every call.
    pub fn resolve(&self, url: &str, settings: &[Setting]) -> Result<(Store, Path)> {
        let url = Url::parse(url).map_err(|cause| error!(InvalidInput, "not a valid URL: {cause}"))?;
        ensure!(url.password().is_none(), Unsupported, "a password in a URL is not supported");
        choose_cryptography();
        let service = match url.scheme() {
            "http" | "https" if !asks_for_signature(settings) => {
                S3.dialect.check(settings)?;
                return Ok((self.web_object(&url, settings).map_err(misconfigured)?, Path::default()));
            }
            "http" | "https" | "s3" | "s3a" => S3,
            #[cfg(feature = "gcp")]
            "gs" => GOOGLE,
            #[cfg(not(feature = "gcp"))]
            "gs" => bail!(Unsupported, "gs:// needs the feature `gcp`"),
            #[cfg(feature = "azure")]
            "az" | "abfs" | "abfss" => AZURE,
            #[cfg(not(feature = "azure"))]
            "az" | "abfs" | "abfss" => bail!(Unsupported, "{}:// needs the feature `azure`", url.scheme()),
            other => bail!(Unsupported, "{other}:// is not supported; http://, https:// and s3:// are"),
        };
        service.dialect.check(settings)?;
        let is_plain = url.query().is_none() && url.fragment().is_none();
        ensure!(is_plain, InvalidInput, "in the name of an object, ? and # must be written as %3F and %23");
        let path = Path::from_url_path(url.path()).map_err(misconfigured)?;
        ensure!(!path.as_ref().is_empty(), InvalidInput, "the URL names a bucket, not an object");
        Ok((self.bucket(&url, &service, settings).map_err(misconfigured)?, path))
    }

    /// A store whose root is the object, so that the URL is sent as it was given, which a signature depends on.
    fn web_object(&self, url: &Url, settings: &[Setting]) -> object_store::Result<Store> {
        let mut options = default_options().with_allow_http(true);
        for (key, value) in settings {
            if let Ok(key) = key.strip_prefix("aws_").unwrap_or(key).parse() {
                options = options.with_config(key, value);
            }
        }
        let builder = HttpBuilder::new().with_url(&url[..Position::AfterQuery]).with_client_options(options);
        Ok(Arc::new(builder.with_http_connector(self.http.clone()).build()?))
    }

    fn bucket(&self, url: &Url, service: &Service, settings: &[Setting]) -> object_store::Result<Store> {
        let mut buckets = lock(&self.buckets);
        let name = &url[..Position::BeforePath];
        if let Some(store) = buckets.get(name) {
            return Ok(store.clone());
        }
        let store = if url.scheme().starts_with("http") {
            // A signature covers the host and the path, so it does not matter which of the two names the bucket.
            let host =
                [("aws_endpoint", name), ("aws_virtual_hosted_style_request", "true"), ("aws_allow_http", "true")];
            let settings = [settings, &host.map(|(key, value)| (key.into(), value.into()))].concat();
            (service.build)("s3://unnamed", service.dialect.over_environment(&settings))
        } else {
            (service.build)(name, service.dialect.over_environment(settings))
        }?;
        Ok(buckets.entry(name.into()).or_insert(store).clone())
    }
}

fn asks_for_signature(settings: &[Setting]) -> bool {
    let is_anonymous = settings.iter().any(|(key, value)| key.ends_with("skip_signature") && value != "false");
    !is_anonymous && S3.dialect.has_credentials(settings)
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
