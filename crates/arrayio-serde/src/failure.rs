//! The error that passes through serde's traits, and learns its path on the way out.

use std::fmt;

use array_core::internal::Context;
use array_core::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure(Box<Details>);

#[derive(Debug)]
struct Details {
    error: Error,
    /// The way from the value that is being left to the cause. `None` if the error names its place already.
    path: Option<String>,
}

impl Failure {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { error: Error::new(kind, message), path: Some(String::new()) }))
    }

    /// Notes that it happened in a member of a group or a record.
    #[cold]
    pub fn in_member(self, name: &str) -> Self {
        self.after(&format!("/{name}"))
    }

    /// Notes that it happened in an item of a sequence.
    #[cold]
    pub fn in_item(self, index: usize) -> Self {
        self.after(&format!("[{index}]"))
    }

    /// Takes back the step into `field`, which a type has but the file does not.
    #[cold]
    pub fn outside_field(mut self, field: &str) -> Self {
        if let Some(path) = &mut self.0.path
            && let Some(rest) = path.strip_prefix('/').and_then(|path| path.strip_prefix(field))
            && (rest.is_empty() || rest.starts_with(['/', '[']))
        {
            *path = rest.into();
        }
        self
    }

    /// Spells a first step into a flat list of elements as a position in `shape`.
    #[cold]
    pub fn in_shape(mut self, shape: &[u64]) -> Self {
        let Some(path) = &mut self.0.path else { return self };
        let Some((index, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) else { return self };
        let Ok(mut index) = index.parse::<u64>() else { return self };
        *path = rest.into();
        for &extent in shape.iter().rev() {
            self = self.in_item((index % extent) as usize);
            index /= extent;
        }
        self
    }

    fn after(mut self, step: &str) -> Self {
        if let Some(path) = &mut self.0.path {
            path.insert_str(0, step);
        }
        self
    }

    /// The error for the caller, whose value lies at `start` in `file`.
    pub fn into_error(self, file: &str, start: &str) -> Error {
        let Details { error, path } = *self.0;
        let Some(path) = path else { return error };
        let path = format!("{}{path}", start.trim_end_matches('/'));
        let place = || format!("/{}", path.trim_start_matches('/'));
        Err::<(), _>(error).context(place).context(|| file).expect_err("it was an error")
    }
}

/// The readers and writers name the file and the object themselves.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(Box::new(Details { error, path: None }))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.error.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl serde::ser::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }
}

impl serde::de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorKind::TypeMismatch, message)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(ErrorKind::NotFound, format_args!("missing field `{field}`"))
    }
}
