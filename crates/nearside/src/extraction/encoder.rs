//! Records as rows of JSON Lines or CSV.

use nearside_contracts::{FieldEvidence, JsonObject};
use serde::Serialize;
use serde_json::Value;

use super::cells::Cell;
use super::record::Record;
use super::shape::{Shape, child};

const EVIDENCE_COLUMNS: [&str; 4] = ["confidence", "passage", "span", "provider"];
/// The name of the column of a value that is in no object.
const ROOT_COLUMN: &str = "value";

/// How records are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputFormat {
    /// An object a line.
    JsonLines,
    /// CSV for a spreadsheet. It begins with a byte-order mark, and has an apostrophe before each text
    /// that would be run as a formula or changed, such as `=A1` or `00123`.
    Csv,
    /// The same, with tabs between the cells.
    Tsv,
    /// CSV for a program: no byte-order mark, and every value as it is.
    PlainCsv,
}

/// The schema has no list of the name that rows were asked for.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the schema has no list `{name}`{}", others(.lists))]
pub struct NoSuchList {
    name: String,
    lists: Vec<String>,
}

fn others(lists: &[String]) -> String {
    if lists.is_empty() { String::new() } else { format!("; its lists are {}", lists.join(", ")) }
}

/// Writes records as rows.
///
/// A table has a column for each field, with names such as `address.city` for those of nested objects.
/// A list is one cell, unless there are [rows for it](Self::rows_for).
#[derive(Clone, Debug)]
#[must_use]
pub struct Encoder {
    format: OutputFormat,
    has_evidence: bool,
    has_ids: bool,
    columns: Vec<Column>,
    /// The pointer to the list whose items each get a row.
    list: Option<String>,
}

#[derive(Clone, Debug)]
struct Column {
    name: String,
    /// From the root, or from the row's item.
    pointer: String,
    is_of_item: bool,
    /// The shape of its items, if it is a list.
    items: Option<Shape>,
}

#[derive(Serialize)]
struct Line<'a> {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    doubtful: Option<Vec<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<&'a [FieldEvidence]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Encoder {
    /// An encoder for values of this schema. If that is a list, a table has a row for each item.
    pub fn new(format: OutputFormat, schema: &JsonObject) -> Self {
        let mut columns = Vec::new();
        add_columns(&Shape::of(schema), "", "", false, &mut columns);
        let mut encoder = Self { format, has_evidence: false, has_ids: false, columns, list: None };
        if encoder.columns[0].pointer.is_empty() && encoder.columns[0].items.is_some() {
            encoder.spread(0);
        }
        encoder
    }

    /// Adds each field's span, confidence and provider.
    pub fn evidence(self, has_evidence: bool) -> Self {
        Self { has_evidence, ..self }
    }

    /// Gives a table a column for the inputs' ids.
    pub fn ids(self, has_ids: bool) -> Self {
        Self { has_ids, ..self }
    }

    /// Gives each item of a list a row of the table, in which the document's other values repeat. The
    /// list is named as its column is, or by a JSON pointer.
    pub fn rows_for(mut self, name: &str) -> Result<Self, NoSuchList> {
        let is_list = |column: &Column| column.items.is_some() && self.list.is_none();
        let is_it = |it: &Column| is_list(it) && (it.name == name || it.pointer == name);
        let Some(index) = self.columns.iter().position(is_it) else {
            let lists = self.columns.iter().filter(|it| is_list(it)).map(|it| it.name.clone());
            return Err(NoSuchList { name: name.to_owned(), lists: lists.collect() });
        };
        self.spread(index);
        Ok(self)
    }

    fn spread(&mut self, index: usize) {
        let list = self.columns.remove(index);
        let name = if list.pointer.is_empty() { "" } else { &list.name };
        let mut columns = Vec::new();
        add_columns(&list.items.expect("the column is a list"), name, "", true, &mut columns);
        self.columns.splice(index..index, columns);
        self.list = Some(list.pointer);
    }

    /// What goes before the first row, with its line break. JSON Lines have no such thing.
    pub fn header(&self) -> Option<String> {
        let mark = match self.format {
            OutputFormat::JsonLines => return None,
            OutputFormat::Csv | OutputFormat::Tsv => "\u{feff}",
            OutputFormat::PlainCsv => "",
        };
        // The schema's fields keep their names, and ours give way.
        let ours = |name: String| {
            let mut names = std::iter::successors(Some(name), |name| Some(format!("_{name}")));
            let is_free =
                |name: &String| self.columns.iter().all(|it| !it.name.eq_ignore_ascii_case(name));
            names.find(is_free).expect("the names have no end")
        };
        let mut names = vec![ours("source".to_owned())];
        names.extend(self.has_ids.then(|| ours("id".to_owned())));
        for Column { name, .. } in &self.columns {
            names.push(name.clone());
            if self.has_evidence {
                names.extend(EVIDENCE_COLUMNS.map(|part| ours(format!("{name}.{part}"))));
            }
        }
        names.extend(["doubtful", "warnings", "error"].map(|name| ours(name.to_owned())));
        Some(format!("{mark}{}", self.row(names.into_iter().map(Cell::Text))))
    }

    /// The rows of a record, each with its line break. There is at least one.
    pub fn rows(&self, record: &Record) -> Vec<String> {
        let found = record.outcome.as_ref().ok();
        if self.format == OutputFormat::JsonLines {
            let line = Line {
                source: record.input.place(),
                id: record.input.id.as_deref(),
                data: found.map(|found| &found.json),
                doubtful: found.map(|_| record.doubtful().map(|it| it.pointer.as_str()).collect()),
                fields: found.filter(|_| self.has_evidence).map(|found| &found.fields[..]),
                warnings: &record.warnings,
                error: record.outcome.as_ref().err().map(ToString::to_string),
            };
            return vec![
                serde_json::to_string(&line).expect("a line has only strings for keys") + "\n",
            ];
        }
        let items =
            found.zip(self.list.as_ref()).and_then(|(it, list)| it.json.pointer(list)?.as_array());
        (0..items.map_or(0, Vec::len).max(1)).map(|item| self.table_row(record, item)).collect()
    }

    fn table_row(&self, record: &Record, item: usize) -> String {
        let found = record.outcome.as_ref().ok();
        let item = self.list.as_ref().map(|list| format!("{list}/{item}")).unwrap_or_default();
        let mut cells = vec![Cell::Text(record.input.place())];
        cells.extend(self.has_ids.then(|| Cell::Text(record.input.id.clone().unwrap_or_default())));
        let mut doubtful = Vec::new();
        for column in &self.columns {
            let pointer =
                format!("{}{}", if column.is_of_item { &item } else { "" }, column.pointer);
            let value = found.and_then(|found| found.json.pointer(&pointer));
            cells.push(Cell::of(value.unwrap_or(&Value::Null)));
            // An object that is absent has one entry for all its columns, and a list has many for its one.
            let fields = found.into_iter().flat_map(|found| &found.fields);
            let fields: Vec<_> = fields
                .filter(|it| is_within(&it.pointer, &pointer) || is_within(&pointer, &it.pointer))
                .collect();
            for field in fields.iter().filter(|field| field.doubtful) {
                let inner =
                    field.pointer.strip_prefix(&pointer).unwrap_or_default().replace('/', ".");
                let why =
                    field.doubt.as_ref().filter(|_| self.has_evidence).map(|it| format!(" ({it})"));
                doubtful.push(format!("{}{inner}{}", column.name, why.unwrap_or_default()));
            }
            if self.has_evidence {
                cells.extend(evidence(&fields));
            }
        }
        let error = record.outcome.as_ref().err().map(ToString::to_string).unwrap_or_default();
        cells.extend([doubtful.join("; "), record.warnings.join("; "), error].map(Cell::Text));
        self.row(cells)
    }

    fn row(&self, cells: impl IntoIterator<Item = Cell>) -> String {
        let mut row = String::new();
        for cell in cells {
            cell.write(self.format != OutputFormat::PlainCsv, &mut row);
            row.push(if self.format == OutputFormat::Tsv { '\t' } else { ',' });
        }
        row.pop();
        row + "\r\n"
    }

    pub(super) fn format(&self) -> OutputFormat {
        self.format
    }

    /// Everything that the form of a row depends on.
    pub(super) fn settings(&self) -> String {
        format!("{:?} {} {}", self.format, self.has_evidence, self.header().unwrap_or_default())
    }
}

fn add_columns(
    shape: &Shape,
    name: &str,
    pointer: &str,
    is_of_item: bool,
    columns: &mut Vec<Column>,
) {
    let items = match shape {
        Shape::Object(members) => {
            for (member, shape) in members {
                let name =
                    if name.is_empty() { member.clone() } else { format!("{name}.{member}") };
                add_columns(shape, &name, &child(pointer, member), is_of_item, columns);
            }
            return;
        }
        Shape::List(items) => Some(Shape::clone(items)),
        Shape::Whole => None,
    };
    let name = if name.is_empty() { ROOT_COLUMN } else { name };
    columns.push(Column { name: name.to_owned(), pointer: pointer.to_owned(), is_of_item, items });
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The cells of [`EVIDENCE_COLUMNS`]. A cell that holds a list is as sure as its least sure field.
fn evidence(fields: &[&FieldEvidence]) -> [Cell; 4] {
    let confidence = fields.iter().map(|field| field.confidence.get()).min_by(f64::total_cmp);
    let spans = || fields.iter().filter_map(|field| field.span.as_ref());
    let mut providers: Vec<_> = fields.iter().map(|field| field.provider_id.as_str()).collect();
    providers.sort_unstable();
    providers.dedup();
    [
        Cell::Literal(confidence.map(|it| format!("{it:.3}")).unwrap_or_default()),
        Cell::Text(spans().map(|it| it.text.as_str()).collect::<Vec<_>>().join("; ")),
        Cell::Text(
            spans().map(|it| format!("{}..{}", it.start, it.end)).collect::<Vec<_>>().join("; "),
        ),
        Cell::Text(providers.join("; ")),
    ]
}
