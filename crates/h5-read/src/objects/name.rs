//! Names and paths, which are nearly always UTF-8 but need not be.

use std::fmt;

#[derive(Clone, Default)]
pub(crate) struct Name {
    /// The name with U+FFFD for bytes that are not UTF-8.
    text: String,
    /// The exact bytes, if they differ from `text`.
    exact: Option<Box<[u8]>>,
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl Name {
    pub fn new(bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(text) => Self { text, exact: None },
            Err(error) => {
                let text = String::from_utf8_lossy(error.as_bytes()).into_owned();
                Self { text, exact: Some(error.into_bytes().into()) }
            }
        }
    }

    /// The path of `name` in the group at `parent`. Below a group without a path it is relative.
    pub fn join(parent: &[u8], name: &[u8]) -> Self {
        let separator: &[u8] = if matches!(parent, b"" | b"/") { b"" } else { b"/" };
        Self::new([parent, separator, name].concat())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn bytes(&self) -> &[u8] {
        self.exact.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// The text of the last `len` bytes, which must start a component.
    pub fn text_of_last(&self, len: usize) -> &str {
        let len = match &self.exact {
            Some(exact) => String::from_utf8_lossy(&exact[exact.len() - len..]).len(),
            None => len,
        };
        &self.text[self.text.len() - len..]
    }
}
