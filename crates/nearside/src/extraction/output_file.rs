//! A file of rows that a later run can go on with.
//!
//! Rows are appended as they come, and the [journal](super::journal) says which input each was made from.
//! A later run skips the inputs whose rows are still there. At its end, if the file is not just the rows
//! of its inputs in their order, it is written anew from its own rows.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nearside_contracts::ExtractRequest;

use super::encoder::{Encoder, OutputFormat};
use super::input::Input;
use super::journal::{self, Contents, Digest, Entry, Journal};
use super::record::Record;
use super::sources::{STDIN, Sources};
use crate::files;

/// How every row of JSON Lines begins.
const LINE_START: &[u8] = br#"{"source":"#;

/// Why a file can't take a run's rows. Nothing in it has been changed, unless writing failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// The file or its journal can't be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Another process is writing to it.
    #[error("another run is writing to the file")]
    InUse,
    /// It is one of the inputs.
    #[error("the file is one of the inputs")]
    IsInput,
    /// It is there, and no run is known to have written it.
    #[error("the file exists, and is not one that an earlier run left")]
    Foreign,
    /// Its rows are answers to another request, or have another form.
    #[error("the file was written with another schema, model or options")]
    OtherJob,
    /// It has a row that no run wrote.
    #[error("the file has been edited since it was written, first in row {0}")]
    Edited(usize),
    /// It has values from files that this run would not read.
    #[error("the file has rows of documents that are not among the inputs, first in row {0}")]
    OtherInputs(usize),
}

/// A file that records are written to.
///
/// ```no_run
/// # use nearside::extraction::{Encoder, Extractor, OutputFile, OutputFormat, Sources};
/// # async fn example(engine: nearside::Engine, request: nearside::contracts::ExtractRequest) -> Result<(), Box<dyn std::error::Error>> {
/// let sources = Sources::new(["invoices"]);
/// let encoder = Encoder::new(OutputFormat::Csv, &request.extract.schema);
/// let mut file = OutputFile::resume("invoices.csv", encoder, &request, "", &sources)?;
/// let mut records = Extractor::new(engine, request).records(file.pending(sources));
/// while let Some(record) = records.next().await {
///     file.write(&record)?;
/// }
/// file.finish()?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    encoder: Encoder,
    job: Digest,
    journal: Journal,
    /// It is opened, and what it had is given up, only when there is something to write.
    file: Option<fs_err::File>,
    /// Where its last whole row ends, which is 0 if it starts over.
    end: u64,
    /// Where each row is, by its digest.
    places: HashMap<Digest, Range<u64>>,
    /// The inputs whose rows are all there.
    entries: HashMap<Digest, Entry>,
    seen: Arc<Mutex<Seen>>,
}

/// The inputs that have been drawn so far.
#[derive(Debug, Default)]
struct Seen {
    inputs: Vec<Digest>,
    skipped: usize,
}

impl OutputFile {
    /// Opens a new file, or one that a run of the same request and encoder left, to go on with it.
    ///
    /// `model` is whatever else the answers depend on, such as the name of a model that the request does
    /// not hold. Any other file is refused, as is one with values from files that are not in `sources`.
    pub fn resume(
        path: impl AsRef<Path>,
        encoder: Encoder,
        request: &ExtractRequest,
        model: &str,
        sources: &Sources,
    ) -> Result<Self, OutputError> {
        let path = path.as_ref();
        let has_content = || path.metadata().is_ok_and(|it| it.len() > 0);
        if has_content() && !journal::exists_for(&real(path)) {
            return Err(if sources.contains(path) {
                OutputError::IsInput
            } else {
                OutputError::Foreign
            });
        }
        let (mut output, contents) = Self::open(path, encoder, request, model, sources)?;
        if has_content() {
            match contents.job {
                Some(job) if job == output.job => output.take_stock(contents.entries, sources)?,
                Some(_) => return Err(OutputError::OtherJob),
                None => return Err(OutputError::Foreign),
            }
        }
        Ok(output)
    }

    /// Like [`resume`](Self::resume), but whatever the file has is replaced, once there is a row to write.
    pub fn overwrite(
        path: impl AsRef<Path>,
        encoder: Encoder,
        request: &ExtractRequest,
        model: &str,
        sources: &Sources,
    ) -> Result<Self, OutputError> {
        Ok(Self::open(path.as_ref(), encoder, request, model, sources)?.0)
    }

    fn open(
        path: &Path,
        encoder: Encoder,
        request: &ExtractRequest,
        model: &str,
        sources: &Sources,
    ) -> Result<(Self, Contents), OutputError> {
        files::check_writable(path)?;
        let path = real(path);
        // An earlier run's output may well be in a folder of inputs, or match their pattern.
        if sources.contains(&path) && !journal::exists_for(&path) {
            return Err(OutputError::IsInput);
        }
        let mut asked = request.extract.clone();
        asked.text.clear();
        let asked = serde_json::to_string(&(asked, &request.generation, &request.model_profile));
        let job =
            Digest::of([&asked.expect("a request encodes as JSON"), model, &encoder.settings()]);
        let (journal, contents) = Journal::open(&path)?.ok_or(OutputError::InUse)?;
        let (places, entries, seen) = Default::default();
        Ok((
            Self { path, encoder, job, journal, file: None, end: 0, places, entries, seen },
            contents,
        ))
    }

    /// Finds out which inputs have their rows in the file.
    fn take_stock(&mut self, entries: Vec<Entry>, sources: &Sources) -> Result<(), OutputError> {
        let listed: HashSet<_> = sources.names().map(|name| Digest::of([name])).collect();
        let rows = entries.iter().flat_map(|entry| entry.rows.iter().map(move |row| (*row, entry)));
        let rows: HashMap<_, _> = rows.collect();
        let header = self.encoder.header();
        let (mut reader, mut row) = (BufReader::new(fs_err::File::open(&self.path)?), Vec::new());
        for number in 1.. {
            let is_whole = next_row(&mut reader, self.encoder.format(), &mut row)?;
            let digest = Digest::of([&row]);
            match (header.as_ref().filter(|_| number == 1), rows.get(&digest)) {
                (Some(header), _) if !header.as_bytes().starts_with(&row) => {
                    return Err(OutputError::Edited(number));
                }
                (None, _) if number == 1 && !row.iter().zip(LINE_START).all(|(a, b)| a == b) => {
                    return Err(OutputError::Edited(number));
                }
                // A stray quotation mark makes all that follows it look like one unfinished row.
                _ if !is_whole && hides_rows(&row, |row| rows.contains_key(&Digest::of([row]))) => {
                    return Err(OutputError::Edited(number));
                }
                // A run was killed while it wrote this row, or the file ends here.
                _ if !is_whole => break,
                (Some(_), _) => {}
                (None, None) => return Err(OutputError::Edited(number)),
                (None, Some(entry)) if !entry.has_failed && !listed.contains(&entry.source) => {
                    return Err(OutputError::OtherInputs(number));
                }
                (None, Some(_)) => {
                    self.places.insert(digest, self.end..self.end + row.len() as u64);
                }
            }
            self.end += row.len() as u64;
        }
        let is_there = |entry: &Entry| entry.rows.iter().all(|row| self.places.contains_key(row));
        self.entries = journal::by_input(entries.into_iter().filter(is_there));
        Ok(())
    }

    /// The inputs that have no values in the file yet: new ones, changed ones, and those that failed.
    /// The file itself is not among them.
    pub fn pending(&self, sources: Sources) -> impl Iterator<Item = Input> + Send + use<> {
        let done = self.entries.values().filter(|entry| !entry.has_failed);
        let (done, seen) =
            (done.map(|it| it.input).collect::<HashSet<_>>(), Arc::clone(&self.seen));
        sources.without(&self.path).read().filter(move |input| {
            let digest = digest_of(input);
            let (mut seen, is_done) = (lock(&seen), done.contains(&digest));
            seen.inputs.push(digest);
            seen.skipped += usize::from(is_done);
            !is_done
        })
    }

    /// How many inputs [`pending`](Self::pending) has left out so far.
    pub fn skipped(&self) -> usize {
        lock(&self.seen).skipped
    }

    /// Adds a record's rows, which are in the file when this returns.
    pub fn write(&mut self, record: &Record) -> Result<(), OutputError> {
        if self.file.is_none() && self.is_other_pipe(&record.input) {
            return Err(OutputError::OtherInputs(1 + usize::from(self.encoder.header().is_some())));
        }
        self.file()?;
        let rows = self.encoder.rows(record);
        let entry = Entry {
            input: digest_of(&record.input),
            source: Digest::of([&record.input.source]),
            has_failed: record.outcome.is_err(),
            rows: rows.iter().map(|row| Digest::of([row])).collect(),
        };
        self.journal.add(&entry)?;
        self.file()?.write_all(rows.concat().as_bytes())?;
        for (row, digest) in rows.iter().zip(&entry.rows) {
            self.places.insert(*digest, self.end..self.end + row.len() as u64);
            self.end += row.len() as u64;
        }
        self.entries.insert(entry.input, entry);
        Ok(())
    }

    /// Standard input has one name whatever comes through it. If it begins with another document than
    /// last time, it is another input and not a changed one.
    fn is_other_pipe(&self, input: &Input) -> bool {
        let (seen, source) = (lock(&self.seen), Digest::of([STDIN]));
        input.source == STDIN
            && seen.skipped == 0
            && !self.entries.contains_key(&digest_of(input))
            && self.entries.values().any(|entry| entry.source == source && !entry.has_failed)
    }

    /// Leaves the file with just the rows of this run's inputs, in their order. It returns the number of
    /// documents whose earlier values were dropped because they have changed.
    ///
    /// # Panics
    ///
    /// If an input of [`pending`](Self::pending) has not been written. To stop early, drop the file.
    pub fn finish(mut self) -> Result<usize, OutputError> {
        self.file()?.sync_all()?;
        let inputs = std::mem::take(&mut lock(&self.seen).inputs);
        let header = 0..self.encoder.header().map_or(0, |header| header.len() as u64);
        let rows =
            inputs.iter().map(|input| self.entries.get(input).expect("every input is written"));
        let rows = rows.flat_map(|entry| &entry.rows).map(|row| self.places[row].clone());
        let places = std::iter::once(header).chain(rows);
        let end =
            places.clone().try_fold(0, |end, place| (place.start == end).then_some(place.end));
        if end != Some(self.end) {
            // Windows replaces no file that is open.
            self.file = None;
            rewrite(&self.path, places)?;
        }
        inputs.iter().for_each(|input| drop(self.entries.remove(input)));
        Ok(self.entries.values().filter(|entry| !entry.has_failed).count())
    }

    fn file(&mut self) -> io::Result<&mut fs_err::File> {
        if self.file.is_none() {
            let mut options = fs_err::OpenOptions::new();
            let mut file = options.write(true).create(true).truncate(false).open(&self.path)?;
            file.set_len(self.end)?;
            file.seek(SeekFrom::End(0))?;
            if self.end == 0 {
                self.journal.start_over(self.job)?;
                let header = self.encoder.header().unwrap_or_default();
                file.write_all(header.as_bytes())?;
                self.end = header.len() as u64;
            }
            self.file = Some(file);
        }
        Ok(self.file.as_mut().expect("the file was just opened"))
    }
}

/// Where the links lead, so that a link stays one.
fn real(path: &Path) -> PathBuf {
    if path.is_symlink() { path.canonicalize().unwrap_or(path.to_owned()) } else { path.to_owned() }
}

fn lock(seen: &Mutex<Seen>) -> MutexGuard<'_, Seen> {
    seen.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Of everything that an input's rows depend on.
fn digest_of(input: &Input) -> Digest {
    let (place, id) = (input.place(), input.id.as_deref().unwrap_or_default());
    let document =
        input.document.iter().flat_map(|it| std::iter::once(&it.text).chain(&it.warnings));
    Digest::of([place.as_str(), id].into_iter().chain(document.map(String::as_str)))
}

/// Reads a row with its line break, and says whether it has one. In CSV, a break within quotes is none.
fn next_row(
    reader: &mut impl BufRead,
    format: OutputFormat,
    row: &mut Vec<u8>,
) -> io::Result<bool> {
    row.clear();
    let mut quotes = 0;
    loop {
        let start = row.len();
        if reader.read_until(b'\n', row)? == 0 || !row.ends_with(b"\n") {
            return Ok(false);
        }
        quotes += row[start..].iter().filter(|byte| **byte == b'"').count();
        if format == OutputFormat::JsonLines || quotes % 2 == 0 {
            return Ok(true);
        }
    }
}

fn hides_rows(rest: &[u8], is_row: impl Fn(&[u8]) -> bool) -> bool {
    rest.split_inclusive(|byte| *byte == b'\n').any(is_row)
}

/// Replaces a file with these parts of itself, whole or not at all.
fn rewrite(path: &Path, places: impl Iterator<Item = Range<u64>>) -> io::Result<()> {
    let mut old = fs_err::File::open(path)?;
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut new = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
    for place in places {
        old.seek(SeekFrom::Start(place.start))?;
        io::copy(&mut Read::by_ref(&mut old).take(place.end - place.start), &mut new)?;
    }
    let new = new.into_inner().map_err(io::IntoInnerError::into_error)?;
    new.as_file().set_permissions(old.metadata()?.permissions())?;
    new.as_file().sync_all()?;
    drop(old);
    new.persist(path).map(drop).map_err(|failed| failed.error)
}
