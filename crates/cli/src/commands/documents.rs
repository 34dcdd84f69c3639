//! `nearside plan` and `nearside validate`, which need no engine.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use nearside::contracts::{RoutePlannerInput, ValidationReport, decode, schemas};
use nearside::{Error, files, planner};

use crate::failure::{Failure, Outcome};
use crate::{input, output};

#[derive(clap::Args)]
pub(crate) struct Source {
    /// The document, or `-` for standard input
    file: PathBuf,
    /// Read one document a line, and answer each on a line, in JSON
    #[arg(long)]
    lines: bool,
}

#[derive(clap::Args)]
pub(crate) struct ValidateArgs {
    /// The contract
    #[arg(long, value_name = "NAME", value_parser = schema_names())]
    schema: String,
    /// Print a ValidationReport
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub(crate) fn plan(source: &Source) -> Outcome {
    source.each(|text| match text.and_then(|text| Ok(decode::<RoutePlannerInput>(&text)?)) {
        Ok(input) => source.print(&planner::plan(&input)).map(Ok),
        Err(error) => source.print(&error.to_wire()).map(|()| Err(error)),
    })
}

pub(crate) fn validate(args: &ValidateArgs) -> Outcome {
    let name = args.schema.trim_end_matches(SUFFIX);
    let schema = schemas::ALL.iter().find(|schema| schema.name == name);
    let schema = schema.expect("the parser takes only the names of `schemas::ALL`");
    args.source.each(|text| {
        let verdict = text.and_then(|text| Ok(schema.reencode(&text)?));
        if args.json || args.source.lines {
            args.source.print(&report(&verdict))?;
        } else if verdict.is_ok() {
            output::line(format_args!("{} is a valid {name}", input::name(&args.source.file)))?;
        }
        Ok(verdict.map(drop))
    })
}

const SUFFIX: &str = ".schema.json";

fn schema_names() -> PossibleValuesParser {
    let value = |name: &'static str| PossibleValue::new(name).alias(format!("{name}{SUFFIX}"));
    PossibleValuesParser::new(schemas::ALL.iter().map(|schema| value(schema.name)))
}

fn report(verdict: &Result<String, Error>) -> ValidationReport {
    let mut report = ValidationReport::new(verdict.is_ok());
    match verdict {
        Ok(document) => {
            report.document =
                Some(serde_json::from_str(document).expect("a contract encodes as JSON"))
        }
        Err(error) => report.issues.clone_from(&error.details().validation_issues),
    }
    report
}

impl Source {
    /// Gives each document to `answer`, which says whether it was valid.
    fn each(
        &self,
        mut answer: impl FnMut(Result<String, Error>) -> Outcome<Result<(), Error>>,
    ) -> Outcome {
        let mut answer = |text| answer(input::content(text)?.map_err(Error::from));
        let (reader, name) = (input::open(&self.file)?, input::name(&self.file));
        if !self.lines {
            return answer(files::read_text(reader))?.map_err(|error| {
                let issues = error.details().validation_issues.iter().flatten();
                let issues = issues.map(|issue| match issue.path.as_str() {
                    "" => format!("{name}: {}", issue.message),
                    path => format!("{name}: {path}: {}", issue.message),
                });
                Failure::failed(issues.collect::<Vec<_>>().join("\n"))
            });
        }
        let mut invalid = 0_u64;
        for line in files::read_lines(reader) {
            invalid += u64::from(answer(line)?.is_err());
        }
        if invalid == 0 {
            Ok(())
        } else {
            Err(Failure::failed(format!("{name}: invalid documents: {invalid}")))
        }
    }

    fn print(&self, document: &impl serde::Serialize) -> Outcome {
        if self.lines { output::json_line(document) } else { output::json(document) }
    }
}
