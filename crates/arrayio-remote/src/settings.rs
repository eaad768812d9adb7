//! Checks the caller's settings, and lays them over those of the environment.

use std::env;

use array_core::Result;
use array_core::internal::ensure;

/// A key of `object_store`'s configuration in lower case, and its value.
pub(crate) type Setting = (String, String);

/// Settings that only make sense together, each known by a part of its key's full name.
const CREDENTIALS: &[&str] = &[
    "access_key",
    "account_key",
    "client_secret",
    "credentials",
    "sas_key",
    "service_account",
    "skip_signature",
    "token",
];
const ENDPOINT: &[&str] = &["aws_endpoint", "storage_endpoint", "base_url"];

/// One kind of store.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// What its variables in the environment start with.
    pub prefix: &'static str,
    /// The full name of a key, which can have several spellings. `None` if the store does not know it.
    pub full_name: fn(&str) -> Option<String>,
}

impl Dialect {
    pub fn check(self, settings: &[Setting]) -> Result<()> {
        for (key, _) in settings {
            ensure!((self.full_name)(key).is_some(), InvalidInput, "there is no setting {key:?} for such a URL");
        }
        Ok(())
    }

    /// Later settings override earlier ones. Given credentials replace all those of the environment, which may be
    /// another account's, and a given endpoint replaces its endpoints.
    pub fn over_environment(self, given: &[Setting]) -> Vec<Setting> {
        let variables =
            env::vars_os().filter_map(|(key, value)| Some((key.into_string().ok()?, value.into_string().ok()?)));
        let variables = variables.filter(|(key, _)| key.starts_with(self.prefix));
        self.merge(variables.map(|(key, value)| (key.to_ascii_lowercase(), value)), given)
    }

    pub fn has_credentials(self, settings: &[Setting]) -> bool {
        // Asking for a signature names nothing to sign with.
        let counts = |(key, value): &&Setting| !(key.ends_with("skip_signature") && value == "false");
        settings.iter().filter(counts).any(|(key, _)| self.is_in(CREDENTIALS, key))
    }

    fn merge(self, environment: impl Iterator<Item = Setting>, given: &[Setting]) -> Vec<Setting> {
        let has_credentials = self.has_credentials(given);
        let has_endpoint = given.iter().any(|(key, _)| self.is_in(ENDPOINT, key));
        let is_replaced = |key: &str| {
            (has_credentials && self.is_in(CREDENTIALS, key)) || (has_endpoint && self.is_in(ENDPOINT, key))
        };
        environment.filter(|(key, _)| !is_replaced(key)).chain(given.iter().cloned()).collect()
    }

    fn is_in(self, group: &[&str], key: &str) -> bool {
        (self.full_name)(key).is_some_and(|name| group.iter().any(|part| name.contains(part)))
    }
}
