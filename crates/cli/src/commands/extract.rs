//! `nearside extract`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use nearside::contracts::{ExtractRequest, JsonObject};
use nearside::extraction::{
    Encoder, Input, OutputError, OutputFile, OutputFormat, Record, Records, Sources,
};
use nearside::files;

use super::extraction::{ExtractionArgs, Watch, documents};
use super::inputs::Inputs;
use super::{marked, save, schema};
use crate::failure::{Failure, Outcome};
use crate::flags::{Global, named};
use crate::output;
use crate::session::{self, Session};

const OUTPUT_FORMATS: &[(&str, OutputFormat)] = &[
    ("jsonl", OutputFormat::JsonLines),
    ("csv", OutputFormat::Csv),
    ("tsv", OutputFormat::Tsv),
    ("plain-csv", OutputFormat::PlainCsv),
];
/// How many unreadable inputs are held back in the search for one to get a model ready with.
const LOOK_AHEAD: usize = 1000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The JSON Schema of the fields to find
    #[arg(long, value_name = "FILE", required_unless_present = "show_text")]
    schema: Option<PathBuf>,
    /// Write to this file, and go on where an earlier run into it stopped
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file of --out, and start from the first document
    #[arg(long, requires = "out")]
    overwrite: bool,
    /// The form of the output [default: by the extension of --out, else jsonl]
    #[arg(long, value_name = "FORMAT", value_parser = named(OUTPUT_FORMATS))]
    format: Option<OutputFormat>,
    /// Add each field's span and confidence, and keep values that the text does not bear out, as doubtful
    #[arg(long)]
    evidence: bool,
    /// In CSV, give each item of this list a row
    #[arg(long, value_name = "LIST")]
    rows: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    /// Print the text that a model would read, to which spans refer, and extract nothing
    #[arg(long, conflicts_with = "out")]
    show_text: bool,
    #[command(flatten)]
    extraction: ExtractionArgs,
}

/// Where records go.
enum Sink {
    /// One document, for a person.
    Marked,
    Stdout(Encoder),
    /// A device or a pipe, which can't be gone on with.
    Stream(Encoder, fs_err::File),
    File(Box<OutputFile>, PathBuf),
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let sources = args
        .inputs
        .sources(args.schema.iter().chain(&args.extraction.examples), args.schema.as_deref())?;
    let Some(schema) = args.schema.as_ref().filter(|_| !args.show_text) else {
        return show_text(sources);
    };
    let request = args.extraction.request(schema::read(schema)?.schema, !args.evidence)?;
    let engine = args.extraction.target.engine(global)?;
    let mut sink = args.sink(&request, &sources)?;
    let is_one_file = sources.names().count() == 1;
    let (total, mut inputs): (_, Box<dyn Iterator<Item = Input> + Send>) = match &sink {
        Sink::File(file, path) => {
            (sources.clone().without(path).count(), Box::new(file.pending(sources)))
        }
        Sink::Marked | Sink::Stdout(_) | Sink::Stream(..) => {
            (sources.count(), Box::new(sources.read()))
        }
    };
    let mut first = Vec::new();
    while first.len() < LOOK_AHEAD && first.last().is_none_or(|it: &Input| it.document.is_err()) {
        let Some(input) = inputs.next() else { break };
        first.push(input);
    }
    let is_for_a_person = io::stdout().is_terminal() && args.out.is_none() && args.format.is_none();
    if is_for_a_person && is_one_file && first.first().is_some_and(|input| input.row.is_none()) {
        sink = Sink::Marked;
    }
    session::with(engine, async |session| {
        let extractor = args.extraction.extractor(session, request, &first).await?;
        let records = extractor.records(first.into_iter().chain(inputs));
        if matches!(sink, Sink::Stdout(_)) {
            output::until_stdout_closes(write_all(session, records, sink, total)).await
        } else {
            write_all(session, records, sink, total).await
        }
    })
}

async fn write_all(
    session: &Session,
    mut records: Records,
    mut sink: Sink,
    total: Option<usize>,
) -> Outcome {
    let mut watch = Watch::new(total);
    watch.aside(|| sink.begin())?;
    loop {
        let next = session.unless_interrupted(records.next()).await;
        let next = next.map_err(|cancelled| match &sink {
            Sink::File(..) => cancelled.hint("the same command goes on where this run stopped"),
            Sink::Marked | Sink::Stdout(_) | Sink::Stream(..) => cancelled,
        });
        let Some(record) = next? else { break };
        sink.write(&record, &watch)?;
        watch.note(&record, sink.skipped());
    }
    watch.end();
    if watch.doubtful > 0 && !matches!(sink, Sink::Marked) {
        let documents = documents(watch.doubtful);
        output::status(format_args!(
            "There are values to check in {documents}; `doubtful` names them"
        ));
    }
    sink.finish()?;
    let advice = "a document keeps its other fields if the schema lets a missing one be null";
    watch.outcome().map_err(|it| if watch.lacks_required { it.hint(advice) } else { it })
}

fn show_text(sources: Sources) -> Outcome {
    let (mut has_failed, is_one_file) = (false, sources.names().count() == 1);
    for input in sources.read() {
        let place = input.place();
        match &input.document {
            Ok(document) => {
                if !is_one_file || input.row.is_some() {
                    output::line(format_args!("==> {place} <=="))?;
                }
                output::line(document.text.strip_suffix('\n').unwrap_or(&document.text))?;
                document
                    .warnings
                    .iter()
                    .for_each(|it| output::warning(format_args!("{place}: {it}")));
            }
            Err(error) => output::error(format_args!("{place}: {error}")),
        }
        has_failed |= input.document.is_err();
    }
    if has_failed { Err(Failure::silent(1)) } else { Ok(()) }
}

impl Args {
    fn encoder(&self, schema: &JsonObject, sources: &Sources) -> Outcome<Encoder> {
        let extension = self.out.as_deref().and_then(Path::extension).unwrap_or_default();
        let format = match (self.format, extension.to_ascii_lowercase().to_str()) {
            (Some(format), _) => format,
            (None, Some("csv")) => OutputFormat::Csv,
            (None, Some("tsv")) => OutputFormat::Tsv,
            (None, Some(other @ ("xlsx" | "xls" | "ods" | "parquet"))) => {
                let failure = Failure::usage(format!("--out: no .{other} file can be written"));
                return Err(failure.hint("a spreadsheet opens a .csv file"));
            }
            (None, _) => OutputFormat::JsonLines,
        };
        let encoder =
            Encoder::new(format, schema).evidence(self.evidence).ids(sources.may_have_rows());
        match &self.rows {
            Some(_) if format == OutputFormat::JsonLines => {
                Err(Failure::usage("--rows is for CSV, and the output is JSON Lines"))
            }
            Some(list) => {
                encoder.rows_for(list).map_err(|error| Failure::usage(format!("--rows: {error}")))
            }
            None => Ok(encoder),
        }
    }

    fn sink(&self, request: &ExtractRequest, sources: &Sources) -> Outcome<Sink> {
        let schema = &request.extract.schema;
        let Some(path) = self.out.as_deref().filter(|path| !save::is_standard_output(path)) else {
            return Ok(Sink::Stdout(self.encoder(schema, sources)?));
        };
        save::check(path)?;
        let encoder = self.encoder(schema, &sources.clone().without(path))?;
        if files::is_stream(path) {
            let stream = fs_err::OpenOptions::new().append(true).open(path);
            return Ok(Sink::Stream(encoder, stream.map_err(Failure::usage)?));
        }
        let model = self.extraction.target.label();
        let open = if self.overwrite { OutputFile::overwrite } else { OutputFile::resume };
        let file =
            open(path, encoder, request, &model, sources).map_err(|it| refusal(path, &it))?;
        Ok(Sink::File(Box::new(file), path.to_owned()))
    }
}

fn refusal(path: &Path, error: &OutputError) -> Failure {
    let failure = Failure::usage(format!("{}: {error}", path.display()));
    if matches!(error, OutputError::Io(_) | OutputError::InUse | OutputError::IsInput) {
        return failure;
    }
    failure.hint("name another file, or add --overwrite to replace this one")
}

impl Sink {
    fn begin(&self) -> Outcome {
        match self {
            Self::Stdout(encoder) | Self::Stream(encoder, _) => {
                encoder.header().map_or(Ok(()), |header| self.send(&header))
            }
            Self::Marked | Self::File(..) => Ok(()),
        }
    }

    fn write(&mut self, record: &Record, watch: &Watch) -> Outcome {
        match self {
            Self::Marked => watch.aside(|| marked::show(record)),
            Self::Stdout(encoder) | Self::Stream(encoder, _) => {
                let rows = encoder.rows(record).concat();
                watch.aside(|| self.send(&rows))
            }
            Self::File(file, path) => file.write(record).map_err(|error| {
                if matches!(error, OutputError::Io(_)) {
                    Failure::failed(error)
                } else {
                    refusal(path, &error)
                }
            }),
        }
    }

    fn send(&self, rows: &str) -> Outcome {
        let Self::Stream(_, stream) = self else { return output::text(rows) };
        (&mut &*stream).write_all(rows.as_bytes()).map_err(Failure::failed)
    }

    fn skipped(&self) -> usize {
        if let Self::File(file, _) = self { file.skipped() } else { 0 }
    }

    fn finish(self) -> Outcome {
        let Self::File(file, path) = self else { return Ok(()) };
        let (skipped, replaced) = (file.skipped(), file.finish().map_err(Failure::failed)?);
        if skipped > 0 {
            output::status(format_args!("Kept an earlier run's rows for {}", documents(skipped)));
        }
        if replaced > 0 {
            let documents = documents(replaced);
            output::warning(format_args!(
                "dropped an earlier run's rows for {documents} whose text has changed"
            ));
        }
        output::status(format_args!("Wrote {}", path.display()));
        Ok(())
    }
}
