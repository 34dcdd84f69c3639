//! JSON Lines and CSV, which hold a document in each row.

use std::io::{self, Cursor, Read};

use csv::ByteRecord;
use nearside_contracts::decode;
use serde_json::Value;

use super::input::{Input, InputError};
use crate::files::{self, MAX_TEXT_BYTES, ReadError};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// For a table of one column, whose cells a spreadsheet may leave unquoted though they have commas.
const NO_DELIMITER: u8 = 0x1f;
/// How much of a file, and how many rows, are searched for the header. A title may stand above it.
const HEAD_BYTES: u64 = 256 << 10;
const HEAD_ROWS: usize = 20;
/// A last row that is added to every file. A quotation that is never closed swallows it.
const END_MARK: &str = "\n\u{1}end\u{1}";
const DEFAULT_TEXT: &str = "text";
const DEFAULT_ID: &str = "id";

/// The columns, or the members, that hold a row's text and id.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    pub(super) text: Option<String>,
    pub(super) id: Option<String>,
}

impl Columns {
    pub(super) fn text(&self) -> &str {
        self.text.as_deref().unwrap_or(DEFAULT_TEXT)
    }

    fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(DEFAULT_ID)
    }
}

pub(super) type Rows = Box<dyn Iterator<Item = Input> + Send>;

fn fault(message: impl ToString) -> InputError {
    InputError::Table(message.to_string())
}

fn row(source: &str, row: usize, id: Option<String>, text: Result<String, InputError>) -> Input {
    let input = match text {
        Ok(text) => Input::text(source, text),
        Err(error) => Input::new(source, Err(error)),
    };
    Input { row: Some(row), id, ..input }
}

/// Ends after an error of the reader, which would only come again.
fn until_io_error(rows: impl Iterator<Item = Input> + Send + 'static) -> Rows {
    Box::new(rows.scan(false, |has_failed, input| {
        let fails = matches!(input.document, Err(InputError::Io(_)));
        (!std::mem::replace(has_failed, fails)).then_some(input)
    }))
}

pub(super) fn json_lines(
    reader: impl Read + Send + 'static,
    source: String,
    columns: Columns,
) -> Rows {
    until_io_error(files::numbered_lines(reader).map(move |(number, line)| {
        let value = match line {
            Ok(line) => json_of(&line).map_err(fault),
            Err(ReadError::Io(error)) => Err(error.into()),
            Err(error) => Err(fault(error)),
        };
        let id = value.as_ref().ok().and_then(|value| member(value, columns.id())).and_then(id_of);
        let text = value.and_then(|value: Value| {
            let text =
                if value.is_string() { Some(&value) } else { member(&value, columns.text()) };
            let missing = || fault(format!("the line has no string `{}`", columns.text()));
            text.and_then(Value::as_str).map(str::to_owned).ok_or_else(missing)
        });
        row(&source, number, id, text)
    }))
}

/// Decodes a line, or says what is wrong with it. The parser's own count of lines would mislead.
pub(super) fn json_of(line: &str) -> Result<Value, String> {
    if line.trim_start().starts_with('[') {
        return Err("an array begins here, and JSON Lines have one object in each line".to_owned());
    }
    decode(line).map_err(|error| format!("the line is not JSON: {error}").replace("line 1, ", ""))
}

/// The member of this name, or at this JSON pointer.
pub(super) fn member<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    value.get(name).or_else(|| value.pointer(name))
}

pub(super) fn id_of(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

pub(super) fn csv(
    reader: impl Read + Send + 'static,
    source: String,
    columns: &Columns,
) -> Result<Rows, InputError> {
    let (mut reader, mut head) = (files::as_utf8(reader), Vec::new());
    reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let header = Header::find(&head, columns)?;
    let reader = Cursor::new(head).chain(reader).chain(END_MARK.as_bytes());
    let records = records(reader, header.delimiter);
    Ok(until_io_error((1..).zip(records).skip(header.row + 1).filter_map(
        move |(number, record)| {
            let record = match record {
                Ok(record) => record,
                Err(error) => {
                    return Some(row(&source, number, None, Err(io::Error::other(error).into())));
                }
            };
            let is_blank = record.iter().all(|cell| cell.trim_ascii().is_empty());
            if is_blank || record.as_slice() == END_MARK.trim_start().as_bytes() {
                return None;
            }
            let id = header.id.and_then(|id| record.get(id)).filter(|id| !id.is_empty());
            let id = id.map(|id| String::from_utf8_lossy(id).into_owned());
            Some(row(&source, number, id, header.text_of(&record)))
        },
    )))
}

fn records(reader: impl Read, delimiter: u8) -> impl Iterator<Item = csv::Result<ByteRecord>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter);
    let mut records = builder.from_reader(Bounded { reader, in_row: 0 }).into_byte_records();
    std::iter::from_fn(move || {
        records.reader_mut().get_mut().in_row = 0;
        records.next()
    })
}

struct Header {
    delimiter: u8,
    /// From 0, as are the columns.
    row: usize,
    width: usize,
    text: usize,
    id: Option<usize>,
}

impl Header {
    /// The first row that names the text's column, under the delimiter that gives it most columns.
    fn find(head: &[u8], columns: &Columns) -> Result<Self, InputError> {
        let rows = |delimiter| {
            let rows = records(head, delimiter).flatten().take(HEAD_ROWS).enumerate();
            rows.map(move |(row, record)| {
                let names =
                    record.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned());
                (delimiter, row, names.collect::<Vec<_>>())
            })
        };
        let candidates: Vec<_> = DELIMITERS.into_iter().flat_map(rows).collect();
        let position = |names: &[String], wanted: &str| {
            let exact = names.iter().position(|name| name == wanted);
            exact.or(names.iter().position(|name| name.to_lowercase() == wanted.to_lowercase()))
        };
        let missing = |wanted: &str, names: &[String]| {
            fault(format!(
                "the table has no column `{wanted}`; its columns are {}",
                names.join(", ")
            ))
        };
        let found = candidates.iter().filter_map(|(delimiter, row, names)| {
            Some((*delimiter, *row, names, position(names, columns.text())?))
        });
        let best = found.min_by_key(|(_, row, names, _)| (*row, std::cmp::Reverse(names.len())));
        let Some((delimiter, row, names, text)) = best else {
            let first = candidates.iter().filter(|it| it.1 == 0).max_by_key(|it| it.2.len());
            return Err(
                first.map_or(fault("the table is empty"), |it| missing(columns.text(), &it.2))
            );
        };
        let id = position(names, columns.id());
        if id.is_none() && columns.id.is_some() {
            return Err(missing(columns.id(), names));
        }
        let delimiter = if names.len() == 1 { NO_DELIMITER } else { delimiter };
        Ok(Self { delimiter, row, width: names.len(), text, id })
    }

    fn text_of(&self, record: &ByteRecord) -> Result<String, InputError> {
        if record.as_slice().ends_with(END_MARK.as_bytes()) {
            return Err(fault(
                "a quotation mark is never closed, so the rest of the table is unread",
            ));
        }
        // An unquoted delimiter would cut the text short, or put another cell in its place.
        if record.iter().skip(self.width).any(|cell| !cell.is_empty()) || record.len() <= self.text
        {
            let (cells, width) = (record.len(), self.width);
            return Err(fault(format!("the header has {width} cells, and this row {cells}")));
        }
        let text = std::str::from_utf8(&record[self.text]);
        let text = text.map_err(|_| fault("the text is not UTF-8; save the table as CSV UTF-8"))?;
        Ok(text.replace("\r\n", "\n"))
    }
}

/// Fails once a row is past the limit, as the parser would hold any amount.
struct Bounded<R> {
    reader: R,
    /// The bytes that were read since the last row ended.
    in_row: u64,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.in_row > MAX_TEXT_BYTES {
            let limit = MAX_TEXT_BYTES >> 20;
            return Err(io::Error::other(format!(
                "the row is over the limit of {limit} MiB, so the rest of the table is unread"
            )));
        }
        let count = self.reader.read(buffer)?;
        self.in_row += count as u64;
        Ok(count)
    }
}
