//! Extraction from many documents, and its scoring against labels.
//!
//! ```no_run
//! use nearside::contracts::{ExtractInput, ExtractRequest, JsonObject, decode};
//! use nearside::extraction::{Extractor, Sources};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let engine = nearside::Config::default().auto_download(true).build()?;
//! let schema: JsonObject = decode(r#"{"type": "object", "properties": {"total": {"type": "number"}}}"#)?;
//! let extractor = Extractor::new(engine, ExtractRequest::new(ExtractInput::new("", schema)));
//!
//! let mut records = extractor.records(Sources::new(["invoices"]).read());
//! while let Some(record) = records.next().await {
//!     match record.outcome {
//!         Ok(found) => println!("{}: {}", record.input.source, found.json),
//!         Err(error) => eprintln!("{}: {error}", record.input.source),
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! | Step | Type |
//! |---|---|
//! | Files, folders and tables into [`Input`]s | [`Sources`] |
//! | Inputs into [`Record`]s, several at a time and in order | [`Extractor`] |
//! | A record into rows of JSON Lines or CSV | [`Encoder`] |
//! | Rows into a file, so that a later run goes on where this one stopped | [`OutputFile`] |
//! | Records compared with the right answers | [`Labels`], [`Report`] |

mod cells;
mod encoder;
mod extractor;
mod input;
mod journal;
mod labels;
mod output_file;
mod record;
mod report;
mod score;
mod shape;
mod sources;
mod tables;

pub use self::encoder::{Encoder, NoSuchList, OutputFormat};
pub use self::extractor::{Extractor, Records, run_patiently};
pub use self::input::{Input, InputError};
pub use self::labels::{Label, LabelError, Labels};
pub use self::output_file::{OutputError, OutputFile};
pub use self::record::{Record, RecordError};
pub use self::report::{FieldTally, Passed, Report, Tally};
pub use self::score::{Judgement, Matching, Verdict};
pub use self::sources::{InputFormat, Sources};
