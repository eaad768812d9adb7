//! Lets a traversal go on past what is damaged.

use std::cell::OnceCell;
use std::io;

use array_core::{Error, ErrorKind, Result};

/// Ends the error for a file that lacks bytes.
pub(crate) const SALVAGE_ADVICE: &str = "OpenOptions::salvage gets what is intact";

/// What a traversal has skipped.
pub(crate) struct Damage {
    is_tolerated: bool,
    first: OnceCell<Error>,
}

impl Damage {
    /// Nothing is skipped, and every error ends the traversal.
    pub fn refused() -> Self {
        Self::tolerated_if(false)
    }

    pub fn tolerated_if(is_tolerated: bool) -> Self {
        Self { is_tolerated, first: OnceCell::new() }
    }

    /// `None` in place of an error that is tolerated. A version that is unknown counts, since garbage has one.
    #[inline]
    pub fn skip<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if self.is_tolerated && (is_damage(&error) || error.kind() == ErrorKind::Unsupported) => {
                self.first.get_or_init(|| error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// [`Self::skip`] for a step that gives nothing.
    #[inline]
    pub fn pass(&self, result: Result<()>) -> Result<()> {
        self.skip(result).map(drop)
    }

    /// The first error that was skipped.
    pub fn cause(self) -> Option<Error> {
        self.first.into_inner()
    }
}

/// Whether bytes are wrong, missing or unreadable, as on a bad sector.
pub(crate) fn is_damage(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Corrupt => true,
        ErrorKind::Io => error
            .io_error()
            .is_some_and(|cause| cause.raw_os_error().is_some() && cause.kind() != io::ErrorKind::PermissionDenied),
        _ => false,
    }
}
