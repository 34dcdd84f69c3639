//! The documents in files, folders and standard input.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use nearside_contracts::decode;
use nearside_documents::Format;
use serde_json::Value;
use walkdir::WalkDir;

use super::input::{self, Input, InputError};
use super::tables::{self, Columns, Rows};
use crate::files::{self, MAX_TEXT_BYTES};

pub(super) const STDIN: &str = "-";
/// What Windows leaves in folders.
const CLUTTER: [&str; 2] = ["desktop.ini", "Thumbs.db"];

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputFormat {
    /// One document.
    Document(Format),
    /// A document in each line: a string, or an object with the text in a member.
    JsonLines,
    /// A document in each row. The delimiter is a comma, a semicolon, a tab or a bar.
    Csv,
}

/// A list of files, each of which is a document or a table of them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sources {
    files: Vec<File>,
    format: Option<InputFormat>,
    columns: Columns,
}

#[derive(Clone, Debug)]
struct File {
    path: PathBuf,
    /// Whether the caller gave this very path.
    is_named: bool,
    /// Why it could not be listed.
    fault: Option<InputError>,
}

impl Sources {
    /// Lists the files at these paths, and reads none. `-` is standard input.
    ///
    /// A folder stands for the files in and below it, in the order of their names, without hidden ones
    /// and Office's lock files. A pattern such as `*.pdf` that no shell has expanded is expanded here.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut files = Vec::new();
        for path in paths {
            let path = path.as_ref();
            let pattern = path.to_str().filter(|_| path != STDIN && !path.exists());
            let options = glob::MatchOptions {
                require_literal_leading_dot: true,
                ..glob::MatchOptions::new()
            };
            let matches = pattern.and_then(|pattern| glob::glob_with(pattern, options).ok());
            let matches: Vec<_> = matches.into_iter().flatten().flatten().collect();
            if matches.is_empty() {
                list(path, &mut files);
            }
            matches.iter().for_each(|path| list(path, &mut files));
        }
        Self { files, format: None, columns: Columns::default() }
    }

    /// Reads every file in this format, whatever its name and content suggest.
    pub fn format(self, format: InputFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Names the column of a table that has the text, in place of `text`. For JSON Lines it is a
    /// member's name or a JSON pointer.
    pub fn column(mut self, name: impl Into<String>) -> Self {
        self.columns.text = Some(name.into());
        self
    }

    /// Names the column that has a row's [id](Input::id), in place of `id`.
    pub fn id_column(mut self, name: impl Into<String>) -> Self {
        self.columns.id = Some(name.into());
        self
    }

    /// Leaves out a file that is no document, such as the schema or the output, by whatever path it is listed.
    pub fn without(mut self, path: impl AsRef<Path>) -> Self {
        let is_it = is_same_as(path.as_ref());
        self.files.retain(|file| !is_it(&file.path));
        self
    }

    /// Whether this file is among them.
    pub fn contains(&self, path: impl AsRef<Path>) -> bool {
        let is_it = is_same_as(path.as_ref());
        self.files.iter().any(|file| is_it(&file.path))
    }

    /// The [source](Input::source) of each file.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.files.iter().map(|file| name(&file.path))
    }

    /// Whether any file is there to be read.
    pub fn any_exists(&self) -> bool {
        self.files.iter().any(|file| file.path == Path::new(STDIN) || file.path.exists())
    }

    /// Whether any file is a table, or may turn out to be one.
    pub fn may_have_rows(&self) -> bool {
        self.files.iter().any(|file| self.may_be_table(&file.path))
    }

    /// How many inputs there are, for which tables are read through. It is unknown with a pipe.
    pub fn count(&self) -> Option<usize> {
        let count = |file: &File| match self.may_be_table(&file.path) {
            true if is_stream(&file.path) => None,
            true => Some(self.inputs_of(file).count()),
            false => Some(1),
        };
        self.files.iter().map(count).sum()
    }

    /// Reads the inputs one at a time, as they are asked for. What can't be read is an input too, which
    /// holds the reason.
    pub fn read(self) -> impl Iterator<Item = Input> + Send + 'static {
        (0..self.files.len()).flat_map(move |index| self.inputs_of(&self.files[index]))
    }

    /// There is at least one, so that no file goes unmentioned.
    fn inputs_of(&self, file: &File) -> Rows {
        let inputs = self.try_inputs_of(file).and_then(|mut inputs| {
            let first =
                inputs.next().ok_or(InputError::Table("the table has no rows".to_owned()))?;
            Ok(Box::new(std::iter::once(first).chain(inputs)) as Rows)
        });
        inputs.unwrap_or_else(|error| one(Input::new(name(&file.path), Err(error))))
    }

    fn try_inputs_of(&self, File { path, is_named, fault }: &File) -> Result<Rows, InputError> {
        if let Some(fault) = fault {
            return Err(fault.clone());
        } else if !is_named && !path.is_file() {
            // Opening a pipe would wait for a writer.
            return Err(io::Error::other("the path is not a regular file").into());
        }
        let mut reader: Box<dyn Read + Send> = match self.may_be_table(path) {
            _ if path == STDIN => Box::new(io::stdin()),
            true => Box::new(std::fs::File::open(path)?),
            false => Box::new(input::open(path)?),
        };
        let mut format = self.format_of(path);
        if format.is_none() && self.may_be_table(path) {
            let (mut rest, mut line) = (BufReader::new(reader), Vec::new());
            rest.by_ref().take(MAX_TEXT_BYTES).read_until(b'\n', &mut line)?;
            format = self.table_that_begins_with(&line);
            reader = Box::new(Cursor::new(line).chain(rest));
        }
        let document =
            |reader, format| one(Input::new(name(path), input::read(reader, path, format)));
        Ok(match format {
            Some(InputFormat::JsonLines) => {
                tables::json_lines(reader, name(path), self.columns.clone())
            }
            Some(InputFormat::Csv) => tables::csv(reader, name(path), &self.columns)?,
            Some(InputFormat::Document(format)) => document(reader, Some(format)),
            None => document(reader, None),
        })
    }

    fn format_of(&self, path: &Path) -> Option<InputFormat> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        self.format.or(match extension.to_str() {
            Some("jsonl" | "ndjson") => Some(InputFormat::JsonLines),
            Some("csv" | "tsv") => Some(InputFormat::Csv),
            _ => None,
        })
    }

    fn may_be_table(&self, path: &Path) -> bool {
        match self.format_of(path) {
            Some(InputFormat::JsonLines | InputFormat::Csv) => true,
            Some(InputFormat::Document(_)) => false,
            None => is_stream(path) || path.extension().is_some_and(|it| it == "json"),
        }
    }

    /// A pipe has no name to tell its format by, and `.json` is also used for JSON Lines. Either is a
    /// table if a column is asked for, or if it begins with a line of JSON that has a text.
    fn table_that_begins_with(&self, line: &[u8]) -> Option<InputFormat> {
        // In UTF-16 the line has been cut within its last character.
        let line = files::read_text(line).unwrap_or_default();
        let line = line.trim_end_matches(char::REPLACEMENT_CHARACTER).trim();
        let value: Value = decode(line).unwrap_or_default();
        let is_asked_for = self.columns.text.is_some();
        if tables::member(&value, self.columns.text()).is_some()
            || (is_asked_for && line.starts_with(['{', '[']))
        {
            return Some(InputFormat::JsonLines);
        }
        is_asked_for.then_some(InputFormat::Csv)
    }
}

fn list(path: &Path, files: &mut Vec<File>) {
    if path == STDIN || !path.is_dir() {
        return files.push(File { path: path.to_owned(), is_named: true, fault: None });
    }
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || name.starts_with("~$") || CLUTTER.contains(&&*name))
    };
    // Links may lead into one folder by many ways.
    let mut folders = HashSet::new();
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let walk = walk.filter_entry(|entry| {
        is_wanted(entry)
            && (!entry.file_type().is_dir()
                || folders.insert(entry.path().canonicalize().unwrap_or(entry.path().to_owned())))
    });
    files.extend(walk.filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => Some(File { path: entry.into_path(), is_named: false, fault: None }),
        Err(error) => {
            let path = error.path().unwrap_or(path).to_owned();
            // What is no error of I/O is a link back to a folder above, whose files are listed.
            Some(File { path, is_named: false, fault: Some(error.into_io_error()?.into()) })
        }
    }));
}

fn is_same_as(path: &Path) -> impl Fn(&Path) -> bool + use<> {
    let real = path.canonicalize().ok().filter(|_| path != STDIN);
    move |other| real.is_some() && other.canonicalize().ok() == real
}

/// Whether it can be read only once.
fn is_stream(path: &Path) -> bool {
    path == STDIN || path.metadata().is_ok_and(|it| !it.is_file())
}

fn name(path: &Path) -> String {
    path.display().to_string()
}

fn one(input: Input) -> Rows {
    Box::new(std::iter::once(input))
}
