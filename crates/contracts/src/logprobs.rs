//! A token's bytes, to and from its entry.

use std::borrow::Cow;
use std::fmt::Write;

use crate::{LogProbability, TokenByte, TokenLogprob};

/// What stands for a probability of zero, whose logarithm JSON can't hold.
const IMPOSSIBLE: f64 = -9999.0;

impl TokenLogprob {
    /// The entry for a token with these bytes, which need not be whole characters.
    pub fn from_bytes(bytes: &[u8], logprob: f64) -> Self {
        let mut token = String::new();
        for chunk in bytes.utf8_chunks() {
            token.push_str(chunk.valid());
            for byte in chunk.invalid() {
                write!(token, "\\x{byte:02x}").expect("a string takes any text");
            }
        }
        let logprob = if logprob.is_nan() { IMPOSSIBLE } else { logprob.clamp(IMPOSSIBLE, 0.0) };
        let mut entry = Self::new(token, LogProbability::new(logprob).expect("it is at most 0"));
        if entry.token.as_bytes() != bytes {
            let byte = |&it: &u8| TokenByte::new(it.into()).expect("a byte is at most 255");
            entry.bytes = Some(bytes.iter().map(byte).collect());
        }
        entry
    }

    /// The token's bytes, which may begin or end within a character.
    pub fn utf8(&self) -> Cow<'_, [u8]> {
        match &self.bytes {
            Some(bytes) => bytes.iter().map(|it| it.get() as u8).collect(),
            None => self.token.as_bytes().into(),
        }
    }
}
