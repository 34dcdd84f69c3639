//! `nearside eval`.

use std::path::PathBuf;

use nearside::extraction::{Judgement, Matching, Report, Tally};
use nearside::files;
use serde::Serialize;

use super::extraction::{self, ExtractionArgs, Watch, documents};
use super::schema;
use crate::failure::{Failure, Outcome};
use crate::flags::Global;
use crate::{output, session};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// JSON Lines of {"text": …, "answer": …}, or `-` for standard input. "file" may stand for "text"
    labels: PathBuf,
    /// The JSON Schema of the fields, for the lines that have no "schema" of their own
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write each field's verdict and confidence to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
    /// Replace the file of --verdicts, whatever it holds
    #[arg(long, requires = "verdicts")]
    overwrite: bool,
    /// Count a string as wrong if only its case, spaces or punctuation differ
    #[arg(long)]
    exact: bool,
    /// Drop values that the text does not bear out, as `extract` does without --evidence
    #[arg(long)]
    stated_only: bool,
    #[command(flatten)]
    extraction: ExtractionArgs,
}

/// A line of `--verdicts`.
#[derive(Serialize)]
struct Line<'a> {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(flatten)]
    judgement: &'a Judgement,
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let schema = args.schema.as_deref().map(schema::read).transpose()?.map(|format| format.schema);
    let labels = extraction::labels(&args.labels, schema.as_ref())?;
    let request =
        args.extraction.request(labels.as_slice()[0].schema().clone(), args.stated_only)?;
    args.check_verdicts()?;
    let mut examples = request.extract.examples.iter().flatten();
    if examples.any(|it| labels.as_slice().iter().any(|label| label.text() == it.text)) {
        output::warning("some labelled documents are also examples, which flatters the score");
    }
    let matching = if args.exact { Matching::Exact } else { Matching::Lenient };
    session::with(args.extraction.target.engine(global)?, async |session| {
        let inputs = labels.inputs();
        let mut records =
            args.extraction.extractor(session, request, &inputs).await?.records(inputs);
        let mut watch = Watch::new(Some(labels.as_slice().len()));
        let (mut report, mut verdicts) = (Report::default(), Vec::new());
        for label in labels.as_slice() {
            let record =
                session.unless_interrupted(records.next()).await?.expect("each input has a record");
            watch.note(&record, 0);
            let judgements = label.judge(&record, matching);
            report.add(&judgements);
            for judgement in judgements.iter().filter(|_| args.verdicts.is_some()) {
                let line = Line {
                    source: record.input.place(),
                    id: record.input.id.as_deref(),
                    judgement,
                };
                serde_json::to_writer(&mut verdicts, &line).expect("a verdict encodes as JSON");
                verdicts.push(b'\n');
            }
        }
        watch.end();
        let saved =
            args.verdicts.as_ref().map_or(Ok(()), |path| files::write_whole(path, &verdicts));
        if args.json { output::json(&report) } else { show(&report) }?;
        saved.map_err(Failure::failed)?;
        watch.outcome()
    })
}

impl Args {
    /// An earlier run's verdicts are replaced, and nothing else is unless that is asked for.
    fn check_verdicts(&self) -> Outcome {
        let Some(path) = &self.verdicts else { return Ok(()) };
        files::check_writable(path)
            .map_err(|error| Failure::usage(format!("--verdicts: {error}")))?;
        let is_at_stake = !self.overwrite && !files::is_stream(path);
        let file = is_at_stake.then(|| fs_err::File::open(path).ok()).flatten();
        let is_verdict =
            |line: String| line.starts_with(r#"{"source":"#) && line.contains(r#","verdict":"#);
        if file.is_some_and(|file| !files::read_lines(file).all(|line| line.is_ok_and(is_verdict)))
        {
            let failure =
                Failure::usage(format!("{} exists, and holds no verdicts", path.display()));
            return Err(failure.hint("name another file, or add --overwrite to replace this one"));
        }
        Ok(())
    }
}

fn show(report: &Report) -> Outcome {
    let counts =
        |it: &Tally| [it.wrong, it.missed, it.invented, it.failed].map(|count| count.to_string());
    let fields =
        report.fields.iter().map(|it| (it.field.strip_prefix('/').unwrap_or("value"), &it.tally));
    let rows = fields.chain([("(all)", &report.total)]).map(|(name, tally)| {
        let [wrong, missed, invented, failed] = counts(tally);
        let invented = format!("{invented} of {}", tally.absent);
        [
            name.to_owned(),
            tally.count.to_string(),
            share(tally.right, tally.count),
            wrong,
            missed,
            invented,
            failed,
        ]
    });
    output::table(["FIELD", "COUNT", "RIGHT", "WRONG", "MISSED", "INVENTED", "FAILED"], rows)?;
    let (right, all) = (report.right_documents, documents(report.documents));
    output::line(format_args!("\nEvery field is right in {right} of {all}.\n"))?;

    let thresholds =
        report.thresholds.iter().map(|it| (format!("{:.2}", it.min_confidence), &it.tally));
    let rows =
        thresholds.chain([("(this run)".to_owned(), &report.not_doubtful)]).map(|(name, tally)| {
            let [wrong, missed, invented, _] = counts(tally);
            [
                name,
                share(tally.count, report.total.count),
                share(tally.right, tally.count),
                wrong,
                missed,
                invented,
            ]
        });
    output::table(["MIN CONFIDENCE", "LET THROUGH", "RIGHT", "WRONG", "MISSED", "INVENTED"], rows)
}

fn share(part: usize, whole: usize) -> String {
    match whole {
        0 => part.to_string(),
        _ => format!("{part} ({:.1}%)", 100.0 * part as f64 / whole as f64),
    }
}
