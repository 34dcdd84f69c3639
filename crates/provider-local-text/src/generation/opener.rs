//! Watches free text for the start of a tool call.

use crate::calls::CallFormat;

pub(super) struct CallDetector {
    format: CallFormat,
    /// What may begin the opener, with the white space before it, which a call makes meaningless.
    held: String,
    has_shown_text: bool,
}

impl CallDetector {
    pub(super) fn new(format: CallFormat) -> Self {
        Self { format, held: String::new(), has_shown_text: false }
    }

    /// Takes more of the answer. Returns the text to show, and all from the opener on once that has
    /// come. With `last`, nothing is held back.
    pub(super) fn scan(&mut self, more: &str, last: bool) -> (String, Option<String>) {
        let (mut text, opener) = (std::mem::take(&mut self.held) + more, self.format.opener());
        // Llama's opener is ordinary JSON, which is a call only as the whole answer.
        let may_open = |start: &usize| {
            self.format != CallFormat::Bare
                || !self.has_shown_text && text[..*start].trim().is_empty()
        };
        if let Some(start) = text.find(opener).filter(may_open) {
            let calls = Some(text.split_off(start));
            return (text.trim_end().to_owned(), calls);
        }
        if !last {
            let mut starts = text.char_indices().map(|(start, _)| start);
            let start = starts.find(|&start| opener.starts_with(&text[start..])).filter(may_open);
            let safe = text[..start.unwrap_or(text.len())].trim_end().len();
            self.held = text.split_off(safe);
        }
        self.has_shown_text |= !text.is_empty();
        (text, None)
    }
}
