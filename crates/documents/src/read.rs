//! The way in to every format.

use std::any::Any;
use std::thread;

use crate::document::{Document, Error, MAX_FILE_BYTES, MAX_TEXT_BYTES};
use crate::format::Format;
use crate::{docx, html, mail, markdown, pdf, plain};

/// The parsers recurse as deep as their own limits allow, which a caller's stack may not.
const STACK_BYTES: usize = 64 << 20;
const MAX_NESTED_MAIL: usize = 16;

/// Reads the text of a file. It does no I/O, and blocks until it is done.
///
/// No input makes it panic: if the parser of a format does, that is [`Error::Panicked`].
pub fn read(bytes: &[u8], format: Format) -> Result<Document, Error> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Error::FileTooLarge);
    }
    contained(|| nested(bytes, format, 0))
}

fn contained(work: impl FnOnce() -> Result<Document, Error> + Send) -> Result<Document, Error> {
    thread::scope(|scope| {
        let reader = thread::Builder::new().name("documents".to_owned()).stack_size(STACK_BYTES);
        let reader =
            reader.spawn_scoped(scope, work).map_err(|error| Error::Panicked(error.to_string()))?;
        reader.join().unwrap_or_else(|payload| Err(panicked(&*payload)))
    })
}

fn panicked(payload: &(dyn Any + Send)) -> Error {
    let message = payload.downcast_ref::<String>().map(String::as_str);
    let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    payload.downcast_ref::<Error>().cloned().unwrap_or_else(|| Error::Panicked(message.to_owned()))
}

fn nested(bytes: &[u8], format: Format, depth: usize) -> Result<Document, Error> {
    if depth > MAX_NESTED_MAIL {
        return Err(Error::TooComplex { limit: MAX_NESTED_MAIL, of: "messages within messages" });
    }
    let document = match format {
        _ if bytes.is_empty() => return Err(Error::Empty),
        Format::Text => Document::new(plain::decode(bytes, None)?),
        Format::Markdown => Document::new(markdown::text(&plain::decode(bytes, None)?)),
        Format::Html => Document::new(html::text(&html::decode(bytes)?)),
        Format::Docx => docx::read(bytes)?,
        Format::Pdf => pdf::read(bytes)?,
        Format::Mail => {
            mail::read(bytes, &|bytes, format| contained(|| nested(bytes, format, depth + 1)))?
        }
    };
    if document.text.len() > MAX_TEXT_BYTES {
        Err(Error::TextTooLarge)
    } else if document.text.trim().is_empty() {
        Err(Error::Empty)
    } else {
        Ok(document)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parsers_panic_is_an_error() {
        let read = contained(|| std::panic::resume_unwind(Box::new("index out of bounds")));
        assert_eq!(read, Err(Error::Panicked("index out of bounds".to_owned())));
    }
}
