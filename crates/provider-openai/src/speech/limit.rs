//! How much text a server takes in one request.

use std::fmt;

/// The most text in one request for speech, in the unit that the server counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputLimit {
    /// Unicode code points, as Python counts.
    Characters(usize),
    /// UTF-16 code units, as JavaScript, Java and .NET count. An emoji is two.
    Utf16(usize),
    /// Bytes of UTF-8. A token is at least one byte, so this also keeps within a limit on tokens.
    Bytes(usize),
}

/// OpenAI's.
impl Default for InputLimit {
    fn default() -> Self {
        Self::Characters(4096)
    }
}

impl InputLimit {
    /// Any character fits in this many of each unit.
    pub(crate) const MIN: usize = 4;

    pub(crate) fn size(self) -> usize {
        let (Self::Characters(size) | Self::Utf16(size) | Self::Bytes(size)) = self;
        size
    }

    pub(super) fn measure(self) -> fn(char) -> usize {
        match self {
            Self::Characters(_) => |_| 1,
            Self::Utf16(_) => char::len_utf16,
            Self::Bytes(_) => char::len_utf8,
        }
    }
}

impl fmt::Display for InputLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = match self {
            Self::Characters(_) => "characters",
            Self::Utf16(_) => "UTF-16 units",
            Self::Bytes(_) => "bytes",
        };
        write!(f, "{} {unit}", self.size())
    }
}
