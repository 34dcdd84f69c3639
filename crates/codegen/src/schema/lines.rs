//! The line of a location, in a file as it was written.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::{fmt, io};

use saphyr_parser::{Event, Parser};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Model;
use super::source::{decode_text, is_yaml};
use crate::refusal::Location;

/// By JSON pointer, counted from 1.
type Index = HashMap<String, usize>;

/// Reads a file again when one of its lines is first asked for, since most runs ask for none.
pub(crate) struct Lines<'a> {
    model: &'a Model,
    files: RefCell<HashMap<String, Option<Index>>>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        Self { model, files: RefCell::default() }
    }

    /// The line of what is at `location`, or else of the nearest thing around it.
    pub(crate) fn of(&self, location: &Location) -> Option<usize> {
        let mut files = self.files.borrow_mut();
        let index =
            files.entry(location.file.clone()).or_insert_with(|| self.index(&location.file));
        let mut pointers =
            std::iter::successors(Some(&*location.pointer), |it| Some(it.rsplit_once('/')?.0));
        pointers.find_map(|pointer| index.as_ref()?.get(pointer).copied())
    }

    fn index(&self, file: &str) -> Option<Index> {
        if is_yaml(file) {
            return index_yaml(&decode_text(&self.model.read.as_ref()?(file)?).ok()?);
        }
        let (source, _) = self.model.files.iter().find(|(source, _)| source.file == file)?;
        index_json(&source.text)
    }
}

/// serde_json takes a reader's bytes one by one, so the line of the last is that of the value being read.
fn index_json(text: &str) -> Option<Index> {
    let (line, mut index) = (Cell::new(1), Index::new());
    let mut json =
        serde_json::Deserializer::from_reader(Counter { rest: text.as_bytes(), line: &line });
    Indexer { location: Location::root(""), line: &line, index: &mut index }
        .deserialize(&mut json)
        .ok()?;
    Some(index)
}

/// Counts the lines that it has given out.
struct Counter<'a> {
    rest: &'a [u8],
    line: &'a Cell<usize>,
}

impl io::Read for Counter<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.rest.read(buffer)?;
        self.line.update(|line| line + buffer[..count].iter().filter(|it| **it == b'\n').count());
        Ok(count)
    }
}

struct Indexer<'a> {
    location: Location,
    line: &'a Cell<usize>,
    index: &'a mut Index,
}

impl Indexer<'_> {
    fn part(&mut self, segment: impl fmt::Display) -> Indexer<'_> {
        Indexer { location: self.location.join(segment), line: self.line, index: self.index }
    }
}

impl<'de> DeserializeSeed<'de> for Indexer<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        self.index.insert(self.location.pointer.clone(), self.line.get());
        source.deserialize_any(self)
    }
}

macro_rules! skip {
    ($($method:ident($($ty:ty)?),)*) => {
        $(fn $method<E>(self $(, _: $ty)?) -> Result<(), E> {
            Ok(())
        })*
    };
}

impl<'de> Visitor<'de> for Indexer<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    skip! { visit_unit(), visit_bool(bool), visit_u64(u64), visit_i64(i64), visit_f64(f64), visit_str(&str), }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<(), A::Error> {
        let mut at = 0;
        while access.next_element_seed(self.part(at))?.is_some() {
            at += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<(), A::Error> {
        while let Some(key) = access.next_key::<String>()? {
            access.next_value_seed(self.part(key))?;
        }
        Ok(())
    }
}

/// What the next event of a mapping or a sequence is.
enum Next {
    Key,
    Value(Location),
    Item(usize),
}

/// serde gives no positions, so this reads the events of a parser that does. A member's line is its key's.
fn index_yaml(text: &str) -> Option<Index> {
    let (mut index, mut open) = (Index::new(), Vec::<(Location, Next)>::new());
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        if matches!(event, Event::MappingEnd | Event::SequenceEnd) {
            open.pop();
            continue;
        }
        let inner = matches!(event, Event::MappingStart(..)).then_some(Next::Key).or(matches!(
            event,
            Event::SequenceStart(..)
        )
        .then_some(Next::Item(0)));
        let location = match open.last_mut() {
            None if inner.is_none() => continue,
            None => Location::root(""),
            Some((holder, next)) => {
                let (location, after) = match &*next {
                    Next::Key => {
                        let key =
                            holder.join(if let Event::Scalar(key, ..) = &event { key } else { "" });
                        (key.clone(), Next::Value(key))
                    }
                    Next::Value(location) => (location.clone(), Next::Key),
                    Next::Item(at) => (holder.join(at), Next::Item(at + 1)),
                };
                *next = after;
                location
            }
        };
        index.entry(location.pointer.clone()).or_insert(span.start.line());
        open.extend(inner.map(|next| (location, next)));
    }
    Some(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_is_on_the_line_of_its_key() {
        let yaml = "# A.\na/b:\n  - 1\n  - c: |\n      text\n    200: &x {d: 1}\ne: *x\nf: 1\n";
        let json =
            "\n{\"a/b\": [\n1,\n{\"c\": \"\\n\",\n\n\"200\": {\"d\": 1}}],\n\"e\": {},\n\"f\": 1}";
        for index in [index_yaml(yaml), index_json(json)] {
            let index = index.expect("both are well-formed");
            let pointers = ["/a~1b", "/a~1b/0", "/a~1b/1/c", "/a~1b/1/200/d", "/e", "/f"];
            assert_eq!(pointers.map(|it| index[it]), [2, 3, 4, 6, 7, 8]);
        }
    }
}
