//! Opens an argument, which is a path or a URL.

use std::ffi::OsStr;

use anyhow::Result;
use arrayio::OpenOptions;
#[cfg(feature = "remote")]
use arrayio::remote;

use super::Input;

#[derive(Clone)]
pub struct Opener {
    options: OpenOptions,
    #[cfg(feature = "remote")]
    remote: remote::OpenOptions,
}

impl Opener {
    pub fn new(options: OpenOptions) -> Self {
        Self {
            options,
            #[cfg(feature = "remote")]
            remote: remote::RemoteSource::options(),
        }
    }

    /// Every subcommand opens its input here.
    pub fn open(&self, argument: &OsStr) -> Result<Input> {
        self.open_with(&self.options, argument)
    }

    /// Opens a file for what is intact in it.
    pub fn salvage(&self, argument: &OsStr) -> Result<Input> {
        let mut input = self.open_with(&self.options.clone().hdf5(|options| options.salvage(true)), argument)?;
        input.is_salvaged = true;
        Ok(input)
    }

    fn open_with(&self, options: &OpenOptions, argument: &OsStr) -> Result<Input> {
        let name = shown_name(argument);
        let file = match as_url(argument) {
            #[cfg(feature = "remote")]
            Some(url) => options.open_source(self.remote.open(url)?, &name)?,
            #[cfg(not(feature = "remote"))]
            Some(_) => anyhow::bail!("URLs need a build with the feature `remote`"),
            None => options.open(argument)?,
        };
        Ok(Input::new(name, file))
    }
}

/// The argument, if it starts with a scheme and `://`. A single letter is a drive.
pub fn as_url(argument: &OsStr) -> Option<&str> {
    let (scheme, _) = argument.to_str()?.split_once("://")?;
    if scheme.len() > 1 && scheme.chars().all(char::is_alphanumeric) { argument.to_str() } else { None }
}

/// How an argument may be shown: a URL loses what could be secret.
pub fn shown_name(argument: &OsStr) -> String {
    match as_url(argument) {
        #[cfg(feature = "remote")]
        Some(url) => remote::redact(url),
        _ => argument.display().to_string(),
    }
}
