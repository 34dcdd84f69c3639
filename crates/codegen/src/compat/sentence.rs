//! A message whose own words are kept apart from the text that it quotes.

use std::fmt;

/// What a schema contributes is a value, so each format can escape it, and it never becomes markup.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Sentence {
    /// Has `{}` for each value.
    template: String,
    values: Vec<String>,
}

impl Sentence {
    pub(super) fn new(template: &'static str, values: &[&dyn fmt::Display]) -> Self {
        assert_eq!(template.matches("{}").count(), values.len(), "a value for each gap");
        let values = values.iter().map(ToString::to_string).collect();
        Self { template: template.to_owned(), values }
    }

    /// Says what the value that it starts with is, and what that belongs to: "in the request, the header …".
    pub(super) fn about(mut self, noun: &'static str, owner: &str) -> Self {
        self.template = format!("in {{}}, the {noun} {}", self.template);
        self.values.insert(0, owner.to_owned());
        self
    }

    /// As Markdown, with each value in a code span.
    pub(super) fn markdown(&self) -> String {
        self.fill(&self.template.replace("`{}`", "{}"), code)
    }

    fn fill(&self, template: &str, show: fn(&str) -> String) -> String {
        let values = self.values.iter().map(|it| show(it)).chain([String::new()]);
        template.split("{}").zip(values).flat_map(|(words, it)| [words.to_owned(), it]).collect()
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fill(&self.template, one_line))
    }
}

/// `text` with an escape for whatever could start a line, or steer a terminal.
pub(super) fn one_line(text: &str) -> String {
    let is_hidden =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown = |c: char| if is_hidden(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(shown).collect()
}

/// A Markdown code span. Nothing in one is a link, a mention or HTML.
pub(super) fn code(text: &str) -> String {
    let text = one_line(text);
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let space = if longest > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}
