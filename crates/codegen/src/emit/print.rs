//! Prints Rust source.

use std::fmt;

use proc_macro2::{Delimiter, Literal, TokenStream, TokenTree};
use quote::ToTokens;

const WIDTH: usize = 100;

/// A call of one of the runtime's macros. prettyplease would run its rows together.
pub(super) struct Table {
    name: &'static str,
    head: String,
    lines: Vec<String>,
}

impl Table {
    /// With a line for each row.
    pub(super) fn rows(
        name: &'static str,
        head: String,
        rows: impl IntoIterator<Item = String>,
    ) -> Self {
        Self { name, head, lines: rows.into_iter().collect() }
    }

    /// With as many entries on a line as fit.
    pub(super) fn wrapped(
        name: &'static str,
        head: String,
        words: impl IntoIterator<Item = String>,
    ) -> Self {
        let mut lines: Vec<String> = Vec::new();
        for word in words {
            match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH - 4) {
                Some(line) => line.extend([" ", &word]),
                None => lines.push(word),
            }
        }
        Self { name, head, lines }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, head, lines } = self;
        let whole =
            format!("rt::{name}! {{ {} }}", format!("{head}; {}", lines.join(" ")).trim_end());
        if whole.len() <= WIDTH {
            return writeln!(f, "{whole}");
        }
        writeln!(f, "rt::{name}! {{\n    {head};")?;
        lines.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
        writeln!(f, "}}")
    }
}

/// A string literal.
pub(super) fn quoted(text: &str) -> Literal {
    Literal::string(text)
}

/// A type, a call or a signature on one line, spaced as one would write it.
pub(crate) fn one_line(tokens: &impl ToTokens) -> String {
    let mut text = String::new();
    write_tokens(tokens.to_token_stream(), &mut text);
    text
}

fn write_tokens(tokens: TokenStream, text: &mut String) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::None => ("", ""),
                };
                text.push_str(open);
                write_tokens(group.stream(), text);
                text.push_str(close);
            }
            TokenTree::Punct(punct) => match punct.as_char() {
                ',' => text.push_str(", "),
                ':' if text.ends_with(':') || punct.spacing() == proc_macro2::Spacing::Joint => {
                    text.push(':')
                }
                ':' => text.push_str(": "),
                '-' => text.push_str(" -"),
                '>' if text.ends_with('-') => text.push_str("> "),
                sign => text.push(sign),
            },
            TokenTree::Ident(_) | TokenTree::Literal(_) => {
                let gap = if text.ends_with(unicode_ident::is_xid_continue) { " " } else { "" };
                text.extend([gap, &token.to_string()]);
            }
        }
    }
}

/// Formats `file`, with the blank lines between items that prettyplease leaves out.
pub(super) fn print(file: &syn::File) -> String {
    let mut text = String::new();
    let mut previous = "";
    let source = prettyplease::unparse(file);
    for line in source.lines() {
        if is_boundary(previous, line) {
            text.push('\n');
        }
        text.extend([line, "\n"]);
        previous = line;
    }
    text
}

fn is_boundary(previous: &str, line: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    let ends_item = previous.ends_with(['}', ';'])
        || previous.starts_with("//!")
        || previous.starts_with("#![") && previous.ends_with(']')
        || previous == ")]";
    let starts_item = starts(&["///", "#[", "impl", "rt::", "use "]);
    let starts_member = starts(&[
        "    ///",
        "    #[",
        "    fn ",
        "    pub fn ",
        "    pub(super) fn ",
        "    const fn ",
    ]);
    ends_item && !previous.trim_start().starts_with("///") && (starts_item || starts_member)
}
