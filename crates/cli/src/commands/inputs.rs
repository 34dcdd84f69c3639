//! The documents that a command is given.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use nearside::documents::Format;
use nearside::extraction::{InputFormat, Sources};

use crate::failure::{Failure, Outcome};
use crate::flags::named;
use crate::input;

const INPUT_FORMATS: &[(&str, InputFormat)] = &[
    ("text", InputFormat::Document(Format::Text)),
    ("markdown", InputFormat::Document(Format::Markdown)),
    ("html", InputFormat::Document(Format::Html)),
    ("eml", InputFormat::Document(Format::Mail)),
    ("docx", InputFormat::Document(Format::Docx)),
    ("pdf", InputFormat::Document(Format::Pdf)),
    ("jsonl", InputFormat::JsonLines),
    ("csv", InputFormat::Csv),
];

#[derive(clap::Args)]
pub(crate) struct Inputs {
    /// Files, folders, or `-` for standard input: text, Markdown, HTML, e-mail, DOCX, PDF, JSON Lines or CSV
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The column of CSV, or the member of JSON Lines, that has the text [default: text]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The column or member that names a row in the output [default: id, if there is one]
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// The form of every input [default: by its content and extension]
    #[arg(long, value_name = "FORMAT", value_parser = named(INPUT_FORMATS))]
    input_format: Option<InputFormat>,
}

impl Inputs {
    /// `others` are the command's other files, and `left_out` is one that is no document.
    pub(super) fn sources<'a>(
        &self,
        others: impl Iterator<Item = &'a PathBuf>,
        left_out: Option<&Path>,
    ) -> Outcome<Sources> {
        if self.inputs.is_empty() && io::stdin().is_terminal() {
            return Err(Failure::usage("no input is given")
                .hint("name files or folders, or pipe a text in"));
        }
        let stdin = [PathBuf::from(input::STDIO)];
        let paths = if self.inputs.is_empty() { &stdin[..] } else { &self.inputs };
        let is_stdin = |path: &&PathBuf| *path == input::STDIO;
        if paths.iter().filter(is_stdin).count() + others.filter(is_stdin).count() > 1 {
            return Err(Failure::usage("standard input can be read only once"));
        }
        let mut sources = left_out.into_iter().fold(Sources::new(paths), Sources::without);
        if !sources.any_exists() {
            let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            return Err(Failure::usage(format!(
                "there is no file to read at {}",
                paths.join(", ")
            )));
        }
        sources = self.input_format.into_iter().fold(sources, Sources::format);
        sources = self.column.iter().fold(sources, Sources::column);
        Ok(self.id_column.iter().fold(sources, Sources::id_column))
    }
}
