//! The one error type of all arrayio crates.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::{fmt, io};

/// The result of a fallible arrayio call.
///
/// ```
/// use array_core::{ReadArray, Result};
///
/// fn total(array: &impl ReadArray) -> Result<f64> {
///     Ok(array.read::<f64>()?.iter().sum())
/// }
/// # assert_eq!(total(&array_core::DynArray::new([1, 2])?)?, 3.0);
/// # Ok::<(), array_core::Error>(())
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The cause of an [`Error`], for callers that react to it.
///
/// ```
/// use array_core::{ErrorKind, FileSource};
///
/// match FileSource::open("no such file") {
///     Err(error) if error.kind() == ErrorKind::NotFound => println!("starting afresh"),
///     other => panic!("{other:?}"),
/// }
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system or a `Source` failed.
    Io,
    /// A file, object, member or attribute does not exist.
    NotFound,
    /// The bytes break the rules of their format: a damaged, truncated or foreign file.
    Corrupt,
    /// The file is valid, but uses something that this build cannot handle.
    Unsupported,
    /// Values cannot be converted to the type that was asked for.
    TypeMismatch,
    /// A selection reaches outside its array.
    OutOfBounds,
    /// One of the `Limits` was passed, or memory ran out.
    Limit,
    /// The arguments of a call make no sense.
    InvalidInput,
}

/// What went wrong, and where: the message names the file, the object, the structure and its offset.
///
/// ```
/// use array_core::{DynArray, ErrorKind, ReadArray, sel};
///
/// let error = DynArray::new([1, 2])?.read_slice::<i32>(sel![5]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::OutOfBounds);
/// assert_eq!(error.to_string(), "index 5 is outside axis 0 of size 2");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// Where it happened, with the innermost place first.
    places: Vec<String>,
    /// It is never changed, so a panic cannot leave it broken.
    io_error: Option<Arc<AssertUnwindSafe<io::Error>>>,
}

impl Error {
    /// Makes an error, for instance in a filter of your own.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), places: Vec::new(), io_error: None }))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The operating system's cause, if the error came from there.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.io_error().map(io::Error::kind)
    }

    /// The error of the operating system or of a [`Source`](crate::Source), if this one came from there.
    ///
    /// The message already includes it, so [`source`](std::error::Error::source) goes on with what caused it in turn.
    ///
    /// ```
    /// let error = array_core::FileSource::open("no such file").unwrap_err();
    /// assert_eq!(error.io_error().and_then(|cause| cause.raw_os_error()), Some(2)); // ENOENT
    /// ```
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io_error.as_deref().map(|cause| &cause.0)
    }

    pub(crate) fn caused_by(cause: io::Error, message: &str) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::OutOfMemory => ErrorKind::Limit,
            _ => ErrorKind::Io,
        };
        let mut error = Self::new(kind, message);
        error.0.io_error = Some(Arc::new(AssertUnwindSafe(cause)));
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for place in self.0.places.iter().rev() {
            write_escaped(f, place)?;
            f.write_str(": ")?;
        }
        write_escaped(f, &self.0.message)
    }
}

/// Writes text with its control characters escaped, since names from a file must not steer a terminal.
pub fn write_escaped(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    text.chars().try_for_each(|c| if c.is_control() { write!(f, "{}", c.escape_default()) } else { write!(f, "{c}") })
}

/// `main` and `unwrap` print this, so it reads as a sentence.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({:?})", self.0.kind)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.io_error()?.source()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(|cause| {
            let message = cause.to_string();
            Self::caused_by(cause, &message)
        })
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.io_kind().unwrap_or(io::ErrorKind::Other), error)
    }
}

/// Adds to an error the place where it happened.
pub trait Context<T> {
    /// Puts `place` in front of the message, unless it is there already.
    fn context<P: fmt::Display>(self, place: impl FnOnce() -> P) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    #[inline]
    fn context<P: fmt::Display>(self, place: impl FnOnce() -> P) -> Result<T> {
        self.map_err(|error| add_place(error.into(), &place()))
    }
}

#[cold]
fn add_place(mut error: Error, place: &dyn fmt::Display) -> Error {
    let place = place.to_string();
    if !place.is_empty() && !error.0.places.contains(&place) {
        error.0.places.push(place);
    }
    error
}

/// Makes an [`Error`]: `error!(Corrupt, "version {version} is unknown")`.
#[doc(hidden)]
#[macro_export]
macro_rules! __error {
    ($kind:ident, $($message:tt)+) => { $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)) };
}

/// Returns an [`Error`]: `bail!(Unsupported, "filter {id}")`.
#[doc(hidden)]
#[macro_export]
macro_rules! __bail {
    ($($error:tt)+) => { return Err($crate::__error!($($error)+)) };
}

/// Returns an [`Error`] unless a condition holds: `ensure!(rank <= 32, Corrupt, "rank {rank}")`.
#[doc(hidden)]
#[macro_export]
macro_rules! __ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::__bail!($($error)+);
        }
    };
}
