//! Prints Rust source.

use std::fmt;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

const WIDTH: usize = 100;

/// A call of one of the runtime's macros. prettyplease would run its rows together.
pub(super) struct Table {
    name: &'static str,
    head: TokenStream,
    entries: Vec<TokenStream>,
    /// Whether a line has as many entries as fit, or one.
    is_wrapped: bool,
}

impl Table {
    /// With a line for each row.
    pub(super) fn rows(
        name: &'static str,
        head: TokenStream,
        rows: impl IntoIterator<Item = TokenStream>,
    ) -> Self {
        Self { name, head, entries: rows.into_iter().collect(), is_wrapped: false }
    }

    /// With as many entries on a line as fit.
    pub(super) fn wrapped(
        name: &'static str,
        head: TokenStream,
        entries: impl IntoIterator<Item = TokenStream>,
    ) -> Self {
        Self { is_wrapped: true, ..Self::rows(name, head, entries) }
    }

    fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for entry in self.entries.iter().map(one_line) {
            match lines
                .last_mut()
                .filter(|line| self.is_wrapped && line.len() + entry.len() < WIDTH - 4)
            {
                Some(line) => line.extend([" ", &entry]),
                None => lines.push(entry),
            }
        }
        lines
    }
}

impl ToTokens for Table {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (name, Self { head, entries, .. }) = (format_ident!("{}", self.name), self);
        tokens.extend(quote!(rt::#name! { #head; #(#entries)* }));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, head, lines) = (self.name, one_line(&self.head), self.lines());
        let entries: String = lines.iter().map(|line| format!(" {line}")).collect();
        let whole = format!("rt::{name}! {{ {head};{entries} }}");
        if whole.len() <= WIDTH {
            return writeln!(f, "{whole}");
        }
        writeln!(f, "rt::{name}! {{\n    {head};")?;
        lines.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
        writeln!(f, "}}")
    }
}

/// A type, a call, a signature or a row of a table on one line, spaced as one would write it.
pub(super) fn one_line(tokens: &impl ToTokens) -> String {
    let mut line = Line::default();
    line.write(tokens.to_token_stream());
    line.text
}

/// What a piece of a line asks for on one of its sides. Between two pieces, the greater counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    /// A space if the other side asks for the same, as between two words.
    Word,
    Tight,
    Space,
    /// At the start, and within brackets.
    #[default]
    Never,
}

#[derive(Default)]
struct Line {
    text: String,
    after: Gap,
}

impl Line {
    fn push(&mut self, before: Gap, piece: &str, after: Gap) {
        if matches!(self.after.max(before), Gap::Word | Gap::Space) {
            self.text.push(' ');
        }
        self.text.push_str(piece);
        self.after = after;
    }

    fn write(&mut self, tokens: TokenStream) {
        use Gap::{Never, Space, Tight, Word};

        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Ident(_) | TokenTree::Literal(_) => {
                    self.push(Word, &token.to_string(), Word)
                }
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::None => ("", ""),
                    };
                    self.push(Tight, open, Never);
                    self.write(group.stream());
                    self.push(Never, close, Word);
                }
                TokenTree::Punct(first) => {
                    let completes = |next: &TokenTree| {
                        matches!(next, TokenTree::Punct(it) if first.spacing() == Spacing::Joint
                            && matches!((first.as_char(), it.as_char()), (':', ':') | ('-', '>') | ('<', '=')))
                    };
                    let second = tokens.next_if(completes).map(|it| it.to_string());
                    let sign = format!("{first}{}", second.unwrap_or_default());
                    let (before, after) = match &*sign {
                        "," | ":" | ";" => (Never, Space),
                        "=" | "->" | "<=" => (Space, Space),
                        ">" => (Never, Word),
                        _ => (Tight, Tight),
                    };
                    self.push(before, &sign, after);
                }
            }
        }
    }
}

/// Formats items that need no path corrected.
pub(super) fn print_tokens(items: TokenStream) -> String {
    print(&syn::parse2(items).expect("the emitter writes valid Rust"))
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
