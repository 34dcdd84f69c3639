//! Watches free text for the start of a tool call.

use nearside_engine::contracts::Tool;

use crate::calls::CallFormat;

/// What Llama writes before a tool's name, and after it. It mixes the shape of a call with that of
/// the definitions in its prompt.
const BARE_HEADS: [&str; 4] = [
    r#"{"name":"#,
    r#"{"type":"function","name":"#,
    r#"{"type":"function","function":"#,
    r#"{"type":"function","function":{"name":"#,
];
const BARE_KEYS: [&str; 2] = [r#","parameters":"#, r#","arguments":"#];

pub(super) struct CallDetector {
    format: CallFormat,
    /// For Llama, whose calls are ordinary JSON: each way in which one may begin, without white
    /// space, and how the grammar spells that. Empty once the answer has begun in another way.
    bare: Vec<(String, String)>,
    /// What may begin the opener, with the white space before it, which a call makes meaningless.
    held: String,
}

impl CallDetector {
    pub(super) fn new(format: CallFormat, tools: &[Tool]) -> Self {
        let mut bare = Vec::new();
        for tool in tools.iter().filter(|_| format == CallFormat::Bare) {
            let name = serde_json::Value::from(tool.name.as_str());
            let usual = format!("{}{name}{}", BARE_HEADS[0], BARE_KEYS[0]);
            for head in BARE_HEADS {
                bare.extend(
                    BARE_KEYS.map(|key| (squeeze(&format!("{head}{name}{key}")), usual.clone())),
                );
            }
        }
        Self { format, bare, held: String::new() }
    }

    /// Takes more of the answer. Returns the text to show, and all from the opener on once that has
    /// come. With `last`, nothing is held back.
    pub(super) fn scan(&mut self, more: &str, last: bool) -> (String, Option<String>) {
        let (mut text, opener) = (std::mem::take(&mut self.held) + more, self.format.opener());
        if self.format == CallFormat::Bare {
            return self.scan_bare(text, last);
        }
        if let Some(start) = text.find(opener) {
            let calls = Some(text.split_off(start));
            return (text.trim_end().to_owned(), calls);
        }
        if !last {
            let mut starts = text.char_indices().map(|(start, _)| start);
            let start = starts.find(|&start| opener.starts_with(&text[start..]));
            let safe = text[..start.unwrap_or(text.len())].trim_end().len();
            self.held = text.split_off(safe);
        }
        (text, None)
    }

    /// JSON is a call only if it opens the answer, names a tool, and goes on to its arguments.
    fn scan_bare(&mut self, text: String, last: bool) -> (String, Option<String>) {
        let squeezed = squeeze(&text);
        if let Some((start, usual)) =
            self.bare.iter().find(|(start, _)| squeezed.starts_with(start))
        {
            let mut visible = text.char_indices().filter(|(_, it)| !it.is_whitespace());
            let end = visible.nth(start.chars().count()).map_or(text.len(), |(at, _)| at);
            return (String::new(), Some(format!("{usual}{}", &text[end..])));
        }
        self.bare.retain(|(start, _)| start.starts_with(&squeezed));
        if last || self.bare.is_empty() {
            return (text, None);
        }
        self.held = text;
        (String::new(), None)
    }
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}
