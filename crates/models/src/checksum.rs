//! The two checksums that the hub reports.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};
use sha1::Sha1;
use sha2::{Digest, Sha256};

/// A checksum in lower-case hexadecimal.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Checksum {
    /// For a large file, which the hub keeps outside git.
    Sha256(String),
    /// For a small file: its git object id.
    GitBlob(String),
}

impl Checksum {
    pub(crate) fn from_etag(etag: &str) -> Option<Self> {
        let digits = etag.trim_start_matches("W/").trim_matches('"').to_ascii_lowercase();
        [Self::Sha256(digits.clone()), Self::GitBlob(digits)].into_iter().find(Self::is_well_formed)
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        let (digits, length) = match self {
            Self::Sha256(digits) => (digits, 64),
            Self::GitBlob(digits) => (digits, 40),
        };
        digits.len() == length && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// A hasher that gives this kind of checksum for a file of `size` bytes.
    pub(crate) fn hasher(&self, size: u64) -> Hasher {
        match self {
            Self::Sha256(_) => Hasher::sha256(),
            Self::GitBlob(_) => Hasher::GitBlob(Sha1::new_with_prefix(format!("blob {size}\0"))),
        }
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sha256(digits) => write!(f, "SHA-256 {digits}"),
            Self::GitBlob(digits) => write!(f, "git object id {digits}"),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Hasher {
    Sha256(Sha256),
    GitBlob(Sha1),
}

impl Hasher {
    pub(crate) fn sha256() -> Self {
        Self::Sha256(Sha256::new())
    }

    pub(crate) fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha256(hasher) => hasher.update(bytes),
            Self::GitBlob(hasher) => hasher.update(bytes),
        }
    }

    /// Hashes the rest of `reader`, and returns how long it was.
    pub(crate) fn consume(&mut self, reader: impl Read) -> io::Result<u64> {
        let mut reader = BufReader::with_capacity(1 << 20, reader);
        let mut total = 0;
        loop {
            let bytes = reader.fill_buf()?;
            let length = bytes.len();
            if length == 0 {
                return Ok(total);
            }
            self.update(bytes);
            reader.consume(length);
            total += length as u64;
        }
    }

    pub(crate) fn finish(self) -> Checksum {
        match self {
            Self::Sha256(hasher) => Checksum::Sha256(hex::encode(hasher.finalize())),
            Self::GitBlob(hasher) => Checksum::GitBlob(hex::encode(hasher.finalize())),
        }
    }
}

/// A short name for a list of parts, safe as a file name.
pub(crate) fn key<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    hex::encode(&hasher.finalize()[..12])
}
