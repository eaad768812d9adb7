//! The HTTP client under all stores that are made from a URL.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use array_core::internal::PerProcess;
use async_trait::async_trait;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};

use crate::response;

/// How long a server may send nothing.
const SILENCE: Duration = Duration::from_secs(30);

/// What the caller's settings are applied to. `object_store` would limit a request's total time, which a large one on a
/// slow link exceeds.
pub(crate) fn default_options() -> ClientOptions {
    ClientOptions::new().with_timeout_disabled().with_read_timeout(SILENCE)
}

#[derive(Debug)]
pub(crate) struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let service = Service { options: options.clone(), client: PerProcess::new() };
        // Made now, so that bad options are reported as such.
        let client = ReqwestConnector::default().connect(options)?;
        service.client.get_or_make(|| Ok(client));
        Ok(HttpClient::new(service))
    }
}

struct Service {
    options: ClientOptions,
    client: PerProcess<Result<HttpClient, Arc<object_store::Error>>>,
}

#[async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let client = self.client.get_or_make(|| ReqwestConnector::default().connect(&self.options).map_err(Arc::new));
        let client = client.as_ref().map_err(|cause| HttpError::new(HttpErrorKind::Unknown, cause.clone()))?;
        let range = response::requested_range(&request);
        let answer = client.execute(request).await?;
        match range {
            Some(range) => response::normalise(answer, range).await,
            None => Ok(answer),
        }
    }
}

/// Leaves out the options, which may hold a proxy's password.
impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use object_store::ClientConfigKey::{ReadTimeout, Timeout};

    #[test]
    fn by_default_only_silence_is_limited() {
        let options = super::default_options();
        assert_eq!([Timeout, ReadTimeout].map(|key| options.get_config_value(&key)), [None, Some("30s".into())]);
    }
}
