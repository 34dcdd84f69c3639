//! Keeps a message that spells a control token, such as `<|im_end|>`, from becoming that token.
//!
//! A mark goes into each such spelling before the template is rendered. The result is cut at the
//! marks and tokenized piece by piece, so no tokenizer sees the spelling whole. A conversation that
//! spells none is one piece, and gets exactly the tokens that the model was trained on.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;
use nearside_engine::contracts::JsonObject;
use serde_json::Value;

use crate::conversation::{Conversation, Response};
use crate::error::Error;
use crate::template::FIRST_MARK;

pub(super) struct ControlTokens {
    /// Each spelling's proper prefixes.
    beginnings: HashSet<String>,
    longest: usize,
    finder: AhoCorasick,
}

impl ControlTokens {
    pub(super) fn new(mut spellings: Vec<String>) -> Result<Self, Error> {
        spellings.retain(|spelling| !spelling.trim().is_empty());
        let beginnings = spellings.iter().flat_map(|spelling| {
            spelling.char_indices().skip(1).map(|(length, _)| spelling[..length].to_owned())
        });
        Ok(Self {
            beginnings: beginnings.collect(),
            longest: spellings.iter().map(String::len).max().unwrap_or(0),
            finder: AhoCorasick::new(&spellings).map_err(Error::failed)?,
        })
    }

    /// Where to cut `text`, at `limit` or a little before, so that no control token is split.
    pub(super) fn boundary(&self, text: &str, limit: usize) -> usize {
        let cut = text.floor_char_boundary(limit);
        let start = cut.saturating_sub(self.longest);
        let near = &text.as_bytes()[start..text.len().min(cut + self.longest)];
        let spans = self
            .finder
            .find_overlapping_iter(near)
            .map(|it| (start + it.start(), start + it.end()));
        spans
            .filter(|&(first, end)| 0 < first && first < cut && cut < end)
            .fold(cut, |cut, it| cut.min(it.0))
    }

    /// `text` with `cut` after the first character of every control token.
    fn escape(&self, text: &str, cut: char) -> String {
        let mut starts: BTreeSet<usize> =
            self.finder.find_overlapping_iter(text).map(|found| found.start()).collect();
        // A template may join two messages, so a spelling that begins at the end counts as well.
        let body = text.trim_end();
        let endings = body.char_indices().rev().take(self.longest).map(|(start, _)| start);
        starts.extend(endings.filter(|&start| self.beginnings.contains(&body[start..])));

        let mut escaped = String::with_capacity(text.len());
        for (offset, character) in text.char_indices() {
            escaped.push(character);
            escaped.extend(starts.contains(&offset).then_some(cut));
        }
        escaped
    }
}

/// Escapes the text of one conversation: its messages, and its tools, calls and schema too.
pub(super) struct Escaper<'a> {
    control: &'a ControlTokens,
    /// Found nowhere in the conversation.
    pub(super) mark: char,
}

impl<'a> Escaper<'a> {
    pub(super) fn new(
        control: &'a ControlTokens,
        conversation: &Conversation,
    ) -> Result<Self, Error> {
        let Conversation { messages, tools, response, description, .. } = conversation;
        let others: Vec<_> =
            messages.iter().map(|it| (&it.name, &it.reasoning, &it.calls)).collect();
        let schema = if let Response::Schema(schema) = response { Some(schema) } else { None };
        let data =
            serde_json::to_string(&(tools, others, schema, description)).expect("these are JSON");
        let texts = messages.iter().map(|message| message.content.as_str()).chain([data.as_str()]);
        Ok(Self { control, mark: unused_character(texts)? })
    }

    pub(super) fn text(&self, text: &str) -> String {
        self.control.escape(text, self.mark)
    }

    pub(super) fn object(&self, object: &JsonObject) -> JsonObject {
        object.iter().map(|(key, value)| (self.text(key), self.value(value))).collect()
    }

    fn value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(object) => self.object(object).into(),
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }
}

/// A private-use character that none of `texts` has.
fn unused_character<'a>(texts: impl Iterator<Item = &'a str>) -> Result<char, Error> {
    let mut private = FIRST_MARK..=char::MAX;
    let used: HashSet<char> =
        texts.flat_map(str::chars).filter(|character| private.contains(character)).collect();
    let unused = private.find(|character| !used.contains(character));
    unused.ok_or_else(|| {
        Error::Refused("the conversation uses every private-use character".to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_cut_and_nothing_else() {
        let control =
            ControlTokens::new(["<|end|>", "｜é｜", " "].map(String::from).to_vec()).unwrap();
        let cases = [
            ("a < b |end|>", "a < b |end|>"),
            ("a<|end|><|end|>", "a<✂|end|><✂|end|>"),
            ("<|e<|end|>nd|>", "<|e<✂|end|>nd|>"),
            ("｜é｜é｜x", "｜✂é｜✂é｜x"),
            ("ends in <|en \n", "ends in <✂|en \n"),
        ];
        for (text, expected) in cases {
            assert_eq!(control.escape(text, '✂'), expected);
        }
    }

    #[test]
    fn the_mark_is_not_in_the_text() {
        assert_eq!(unused_character(["\u{f0000}", "\u{f0001}"].into_iter()).unwrap(), '\u{f0002}');
    }
}
