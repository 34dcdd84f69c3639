//! Turns the bytes of tokens into text as they come, never splitting a character.

use encoding_rs::{Decoder, UTF_8};

pub(super) struct TextStream {
    decoder: Decoder,
    /// Whether a space at the start is the tokenizer's, and no part of the answer.
    skips_space: bool,
}

impl TextStream {
    pub(super) fn new(skips_space: bool) -> Self {
        Self { decoder: UTF_8.new_decoder_without_bom_handling(), skips_space }
    }

    /// The text that `bytes` complete, which may be none. If they are the `last`, a character that
    /// was cut off is U+FFFD.
    pub(super) fn push(&mut self, mut bytes: &[u8], last: bool) -> String {
        if !bytes.is_empty() && std::mem::take(&mut self.skips_space) {
            bytes = bytes.strip_prefix(b" ").unwrap_or(bytes);
        }
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).expect("a token is short");
        let mut text = String::with_capacity(room);
        // With that much room it decodes everything, so its result says nothing new.
        let _ = self.decoder.decode_to_string(bytes, &mut text, last);
        text
    }
}
