//! Files named on the command line, where `-` is standard input.

use std::io::{self, Read};
use std::path::Path;

use nearside::contracts::{TaskRequest, decode};
use nearside::files::{self, ReadError};

use crate::failure::{Failure, Outcome};

pub(crate) const STANDARD: &str = "-";

pub(crate) fn open(path: &Path) -> Outcome<Box<dyn Read>> {
    if path == STANDARD {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(fs_err::File::open(path).map_err(Failure::usage)?))
}

pub(crate) fn name(path: &Path) -> String {
    if path == STANDARD { "standard input".to_owned() } else { path.display().to_string() }
}

/// Tells a file that can't be read, which is wrong usage, from one whose content is at fault.
pub(crate) fn content(read: Result<String, ReadError>) -> Outcome<Result<String, ReadError>> {
    match read {
        Err(ReadError::Io(error)) => Err(Failure::usage(error)),
        Ok(_) | Err(_) => Ok(read),
    }
}

pub(crate) fn standard_text() -> Outcome<String> {
    files::read_text(io::stdin())
        .map_err(|error| Failure::usage(format!("standard input: {error}")))
}

/// Reads a request. The inner error is a fault of the document.
pub(crate) fn request(path: &Path) -> Outcome<Result<TaskRequest, nearside::Error>> {
    let text = content(files::read_text(open(path)?))?;
    Ok(text.map_err(nearside::Error::from).and_then(|text| Ok(decode(&text)?)))
}
