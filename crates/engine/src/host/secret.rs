use std::fmt;
use std::sync::Arc;

const MASK: &str = "[redacted]";

/// Below this length a key may well be part of an ordinary word, and is masked only as a whole word.
const DISTINCTIVE_LEN: usize = 8;

/// A key. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Arc<str>);

impl Secret {
    /// Wraps a key.
    pub fn new(key: impl Into<String>) -> Self {
        Self(key.into().into())
    }

    /// The key itself, for sending to its own provider.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Masks the key wherever `text` has it. Do this before shortening a text, since half a key is
    /// no longer found.
    pub fn redact(&self, text: &str) -> String {
        let key = self.expose();
        // Spares most model names the cost of preparing a search.
        if text.len() < key.len() {
            return text.to_owned();
        }
        if key.len() >= DISTINCTIVE_LEN {
            return text.replace(key, MASK);
        }
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        for (start, _) in text.match_indices(key).filter(|_| !key.is_empty()) {
            let end = start + key.len();
            let in_word = text[..start].ends_with(char::is_alphanumeric)
                || text[end..].starts_with(char::is_alphanumeric);
            if !in_word {
                masked.push_str(&text[copied..start]);
                masked.push_str(MASK);
                copied = end;
            }
        }
        masked + &text[copied..]
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

#[cfg(test)]
mod tests {
    use super::Secret;

    #[test]
    fn a_key_is_masked_without_mangling_words() {
        for (key, text, expected) in [
            ("sk-12345678", "bad:sk-12345678x", "bad:[redacted]x"),
            ("a", "a bad key: a", "[redacted] bad key: [redacted]"),
            ("é", "café é", "café [redacted]"),
            ("", "no key", "no key"),
        ] {
            assert_eq!(Secret::new(key).redact(text), expected);
        }
        assert_eq!(format!("{:?}", Secret::new("sk-12345678")), "[redacted]");
    }
}
