//! Failures, as the user sees them.

use std::fmt;

use crate::{Place, bindings::tfwasm::plugin::types, host, place::token};

/// The result of a plugin's work.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, shown as a Terraform error. `?` makes one from any standard error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    path: String,
    status: Option<u16>,
    refused: bool,
}

/// Returns an [`Error`] with a formatted message, perhaps on an attribute.
///
/// ```
/// # use tfwasm_sdk::prelude::*;
/// # #[derive(Model)] struct Volume { size: u32 }
/// fn check(size: u32) -> Result<()> {
///     match size {
///         0 => bail!(Volume::SIZE => "a volume cannot be empty"),
///         13 => bail!("no volume of size {size} is left"),
///         _ => Ok(()),
///     }
/// }
/// assert_eq!(check(0).unwrap_err().path(), Some("/size"));
/// ```
#[macro_export]
macro_rules! bail {
    ($place:expr => $($message:tt)+) => {
        return ::core::result::Result::Err($crate::Error::new(::std::format!($($message)+)).at($place))
    };
    ($($message:tt)+) => {
        return ::core::result::Result::Err($crate::Error::new(::std::format!($($message)+)))
    };
}

impl Error {
    /// An error with this message. Name the cause and the remedy.
    pub fn new(message: impl fmt::Display) -> Self {
        Error {
            message: message.to_string(),
            path: String::new(),
            status: None,
            refused: false,
        }
    }

    /// Points at an attribute, so that Terraform shows its line.
    pub fn at(mut self, place: impl Place) -> Self {
        self.path = place.pointer();
        self
    }

    /// Points at a function's argument; the first is 0.
    pub fn argument(mut self, position: usize) -> Self {
        self.path = format!("/{position}");
        self
    }

    /// Puts what was being done in front of the message.
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.message = format!("{doing}: {}", self.message);
        self
    }

    /// Says that the API definitely refused, so that this call made and changed nothing. The user
    /// is then not told that the object may exist.
    pub fn refused(mut self) -> Self {
        self.refused = true;
        self
    }

    /// Whether the error is marked as [`refused`](Self::refused).
    pub fn is_refused(&self) -> bool {
        self.refused
    }

    /// The HTTP status, if a reply with a failing one caused this error.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The JSON Pointer of the attribute or argument that the error is on.
    pub fn path(&self) -> Option<&str> {
        (!self.path.is_empty()).then_some(&self.path)
    }

    pub(crate) fn with_status(mut self, status: u16) -> Self {
        self.status = Some(status);
        self
    }

    /// Moves an error in a part of a value to the value around it.
    pub(crate) fn within(self, step: &str) -> Self {
        self.under(&token(step))
    }

    /// As `within`, for a part at a JSON Pointer.
    pub(crate) fn under(mut self, pointer: &str) -> Self {
        self.path.insert_str(0, pointer);
        self
    }

    /// Moves the path into the message, for a value that is not the user's configuration.
    pub(crate) fn about(self, subject: &str) -> Self {
        Error::new(match self.path.strip_prefix('/') {
            Some(path) => format!("`{path}` in {subject} {}", self.message),
            None => format!("{subject} {}", self.message),
        })
    }

    pub(crate) fn from_host(error: types::Error) -> Self {
        Error::new(error.message).under(&error.path.unwrap_or_default())
    }

    /// Makes it the error that the call returns.
    #[doc(hidden)]
    pub fn into_host(self) -> types::Error {
        if self.refused {
            host::call::refused();
        }
        types::Error {
            path: self.path().map(str::to_owned),
            message: self.message,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(cause: E) -> Self {
        Error::new(cause)
    }
}
