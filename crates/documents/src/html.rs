//! A web page as the text that a reader sees.
//!
//! The crates that render HTML as text wrap it to a width and draw tables, which cuts values in two.
//! So this takes only a tokenizer, and closes elements as far as text depends on it.

use encoding_rs::Encoding;
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::document::Error;
use crate::flow::Flow;
use crate::plain;

const BLOCKS: &str = "address article aside blockquote body br button caption center dd details div dl dt \
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre \
    section select summary table td textarea th title tr ul";
const VOID: &str = "area base br col embed hr img input link meta source track wbr";
const UNSEEN: &str = "datalist del iframe noembed noframes s script strike style template";
/// Deeper elements count as if they had no tags. Browsers stop at the same depth.
const MAX_DEPTH: usize = 512;
/// How far into a page its encoding is looked for.
const HEAD_BYTES: usize = 4096;

/// Decodes a page in the encoding that it declares.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Error> {
    let declared = tokens(&bytes[..bytes.len().min(HEAD_BYTES)]).find_map(|token| {
        let Token::StartTag(tag) = token else { return None };
        let content = attribute(&tag, "content").map(str::to_ascii_lowercase).unwrap_or_default();
        let label = attribute(&tag, "charset").or(content.split("charset=").nth(1));
        Encoding::for_label(label.filter(|_| **tag.name == *b"meta")?.as_bytes())
    });
    // An editor that saves a page as UTF-8 leaves its declaration as it was.
    let declared = declared.filter(|_| !std::str::from_utf8(bytes).is_ok_and(|it| !it.is_ascii()));
    plain::decode(bytes, declared.map(Encoding::output_encoding))
}

pub(crate) fn text(html: &str) -> String {
    let mut page = Page::default();
    for token in tokens(html.as_bytes()) {
        if let Token::StartTag(tag) = &token {
            page.start(tag);
        } else if let Token::EndTag(tag) = &token {
            page.end(&String::from_utf8_lossy(&tag.name));
        } else if let Token::String(text) = &token {
            page.text(&String::from_utf8_lossy(text));
        }
    }
    page.close_from(0);
    page.flow.finish()
}

fn tokens(html: &[u8]) -> impl Iterator<Item = Token> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).flatten()
}

fn attribute<'a>(tag: &'a StartTag<()>, name: &str) -> Option<&'a str> {
    std::str::from_utf8(tag.attributes.get(name.as_bytes())?).ok()
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

#[derive(Default)]
struct Page {
    /// That of the innermost cell, or else the page's.
    flow: Flow,
    open: Vec<Element>,
}

struct Element {
    name: String,
    is_hidden: bool,
    keeps_lines: bool,
    role: Role,
}

enum Role {
    /// With its cells so far.
    Row(Vec<String>),
    /// With the flow around it.
    Cell(Flow),
    /// With an e-mail address or a telephone number, which its words may not show.
    Contact(String),
    /// With the number of its next item.
    List(u32),
    Other,
}

impl Page {
    fn start(&mut self, tag: &StartTag<()>) {
        let name = String::from_utf8_lossy(&tag.name).into_owned();
        self.close_implied(&name);
        let style = attribute(tag, "style").unwrap_or("").to_ascii_lowercase().replace(' ', "");
        let is_hidden = self.is_hidden()
            || is_among(UNSEEN, &name)
            || attribute(tag, "hidden").is_some()
            || (name == "option" && attribute(tag, "selected").is_none())
            || ["display:none", "visibility:hidden", "line-through"]
                .iter()
                .any(|rule| style.contains(rule));
        let is_block = is_among(BLOCKS, &name);
        let role = if is_hidden { Role::Other } else { self.begin(&name, tag, is_block) };
        // An inline element that changes nothing is not tracked, as old pages leave thousands open.
        let matters = is_block || is_hidden || !matches!(role, Role::Other);
        let is_empty = is_among(VOID, &name) || (tag.self_closing && !is_block);
        if matters && !is_empty && self.open.len() < MAX_DEPTH {
            let keeps_lines = self.keeps_lines()
                || is_among("pre textarea", &name)
                || style.contains("white-space:pre");
            self.open.push(Element { name, is_hidden, keeps_lines, role });
        }
    }

    /// Writes what an element that is seen begins with.
    fn begin(&mut self, name: &str, tag: &StartTag<()>, is_block: bool) -> Role {
        let value = |name| attribute(tag, name).unwrap_or_default();
        if is_block {
            self.flow.end_line();
        }
        match name {
            "tr" => return Role::Row(Vec::new()),
            "td" | "th" if self.open.len() < MAX_DEPTH => {
                return Role::Cell(std::mem::take(&mut self.flow));
            }
            "a" => {
                let target = value("href").split('?').next().unwrap_or_default();
                if let Some(contact) =
                    target.strip_prefix("mailto:").or(target.strip_prefix("tel:"))
                {
                    return Role::Contact(contact.to_owned());
                }
            }
            "ol" => return Role::List(value("start").trim().parse().unwrap_or(1)),
            // In Markdown, a date such as "3. Mai" at the start of a line is an item of a list.
            "li" => {
                if let Some(Role::List(number)) = self.open.last_mut().map(|it| &mut it.role) {
                    self.flow.label(format!("{number}. "));
                    *number = number.saturating_add(1);
                }
            }
            "sup" => self.flow.raise(),
            "img" if !value("alt").is_empty() => self.flow.words(&format!(" {} ", value("alt"))),
            "input" => match value("type").to_ascii_lowercase().as_str() {
                "hidden" | "password" => {}
                "checkbox" | "radio" if attribute(tag, "checked").is_some() => {
                    self.flow.words(" [x] ");
                }
                "checkbox" | "radio" => self.flow.words(" [ ] "),
                _ => self.flow.words(&format!(" {} ", value("value"))),
            },
            _ => {}
        }
        Role::Other
    }

    /// Closes the elements whose end tag may be left out before this one.
    fn close_implied(&mut self, name: &str) {
        let (closed, within) = match name {
            "td" | "th" => ("td th", "table"),
            "tr" => ("tr", "table"),
            "li" => ("li", "ol table ul"),
            "dd" | "dt" => ("dd dt", "dl table"),
            "option" => ("option", "select"),
            "br" => return,
            _ if is_among(BLOCKS, name) => ("p", BLOCKS),
            _ => return,
        };
        self.close(closed, within);
    }

    fn end(&mut self, name: &str) {
        if !self.close(name, "table") && is_among("br p", name) && !self.is_hidden() {
            self.flow.end_line();
        }
    }

    /// Closes the innermost of `names`, unless one of `within` lies inside it.
    fn close(&mut self, names: &str, within: &str) -> bool {
        let is_either = |it: &Element| is_among(names, &it.name) || is_among(within, &it.name);
        let found = self.open.iter().rposition(is_either);
        let found = found.filter(|&at| is_among(names, &self.open[at].name));
        found.inspect(|&at| self.close_from(at)).is_some()
    }

    fn close_from(&mut self, depth: usize) {
        while self.open.len() > depth {
            let element = self.open.pop().expect("an element is open");
            match element.role {
                Role::Row(cells) => self.flow.row(&cells),
                Role::Cell(around) => {
                    let cell = std::mem::replace(&mut self.flow, around).finish();
                    let mut inside = self.open.iter_mut().rev().take_while(|it| it.name != "table");
                    match inside.find(|it| it.name == "tr").map(|row| &mut row.role) {
                        Some(Role::Row(cells)) => cells.push(cell),
                        Some(_) | None => self.flow.row(&[cell]),
                    }
                }
                Role::Contact(contact) if !self.flow.ends_with(&contact) => {
                    self.flow.words(&format!(" <{contact}>"));
                }
                Role::List(_) | Role::Other
                    if !element.is_hidden && is_among(BLOCKS, &element.name) =>
                {
                    self.flow.end_line();
                }
                Role::Contact(_) | Role::List(_) | Role::Other => {}
            }
        }
    }

    fn text(&mut self, text: &str) {
        match (self.is_hidden(), self.keeps_lines()) {
            (true, _) => {}
            (false, true) => self.flow.lines(text),
            (false, false) => self.flow.words(text),
        }
    }

    fn is_hidden(&self) -> bool {
        self.open.last().is_some_and(|element| element.is_hidden)
    }

    fn keeps_lines(&self) -> bool {
        self.open.last().is_some_and(|element| element.keeps_lines)
    }
}
