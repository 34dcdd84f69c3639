//! A PDF, a page at a time. `hayro` interprets its pages and fonts, and the layout is worked out here.

mod bidi;
mod glyphs;
mod layout;
mod phrases;
mod streams;

use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::object::{Array, Dict};
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};

use crate::document::{Document, Error, MAX_TEXT_BYTES};

const KIND: &str = "PDF";
const MAX_PAGES: usize = 10_000;
/// A page that is mostly a picture, and has fewer characters, is a scan with a stamp or a page number.
const MAX_CHARACTERS_OF_A_STAMP: usize = 50;
/// How near its end a whole file has its end marker. Some programs pad a file, or append to it.
const TAIL_BYTES: usize = 4096;

pub(crate) fn read(bytes: &[u8]) -> Result<Document, Error> {
    streams::check_index(bytes)?;
    let pdf = open(bytes)?;
    streams::check_contents(&pdf)?;
    if pdf.pages().len() > MAX_PAGES {
        return Err(Error::TooComplex { limit: MAX_PAGES, of: "pages" });
    }
    let cache = InterpreterCache::new();
    let mut document = Document::default();
    let (mut scanned, mut unmapped, mut gappy) = (Vec::new(), Vec::new(), Vec::new());
    for (page, number) in pdf.pages().iter().zip(1_usize..) {
        let drawn = glyphs::of(page, &cache);
        let text = layout::text(&drawn.glyphs);
        let characters = text.chars().filter(|it| !it.is_whitespace()).count();
        let unknown = text.matches(char::REPLACEMENT_CHARACTER).count();
        if 2 * unknown > characters {
            unmapped.push(number);
            continue;
        } else if characters == 0
            || (drawn.pictured > 0.5 && characters < MAX_CHARACTERS_OF_A_STAMP)
        {
            scanned.push(number);
        } else if unknown > 0 {
            gappy.push(number);
        }
        if !document.text.is_empty() && !text.is_empty() {
            document.text += "\n\n";
        }
        document.text += &text;
        if document.text.len() > MAX_TEXT_BYTES {
            return Err(Error::TextTooLarge);
        }
    }
    if scanned.len() + unmapped.len() == pdf.pages().len() {
        return Err(if unmapped.is_empty() { Error::Scan(KIND) } else { Error::UnmappedFonts });
    }
    for (numbers, problem) in [
        (scanned, "no text to read, as is usual for a scan"),
        (unmapped, "only glyphs whose letters the fonts do not give"),
        (gappy, "some glyphs whose letters the fonts do not give, which are shown as \u{fffd}"),
    ] {
        if !numbers.is_empty() {
            document.warnings.push(format!("{} {problem}", pages_have(&numbers)));
        }
    }
    if has_attachments(&pdf) {
        document.warnings.push("the files that are attached to the PDF are left out".to_owned());
    }
    Ok(document)
}

/// The parser repairs what it can, and would pass off the first half of a download as the whole.
fn open(bytes: &[u8]) -> Result<Pdf, Error> {
    let contains = |part: &[u8], mark: &[u8]| part.windows(mark.len()).any(|it| it == mark);
    let end = bytes.iter().rposition(|byte| !b"\0 \r\n".contains(byte)).map_or(0, |at| at + 1);
    if !contains(&bytes[..end.min(TAIL_BYTES)], b"%PDF-") {
        return Err(Error::damaged(KIND, "it does not begin with `%PDF-`"));
    } else if !contains(&bytes[end.saturating_sub(TAIL_BYTES)..], b"%%EOF") {
        return Err(Error::damaged(KIND, "its end is missing"));
    }
    match Pdf::new(bytes.to_vec()) {
        Ok(pdf) if !pdf.pages().is_empty() => Ok(pdf),
        Ok(_) | Err(LoadPdfError::Invalid) => Err(Error::damaged(KIND, "no page can be found")),
        Err(LoadPdfError::Decryption(_)) => Err(Error::Encrypted(KIND)),
    }
}

fn has_attachments(pdf: &Pdf) -> bool {
    let catalog = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id());
    let names = catalog.and_then(|it| it.get::<Dict<'_>>("Names"));
    let files = names.and_then(|it| it.get::<Dict<'_>>("EmbeddedFiles"));
    files.is_some_and(|files| {
        let listed = files.get::<Array<'_>>("Names");
        files.contains_key("Kids") || listed.is_some_and(|it| it.raw_iter().next().is_some())
    })
}

/// As in "pages 2, 5-7 have".
fn pages_have(numbers: &[usize]) -> String {
    let ranges = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let ranges = ranges.collect::<Vec<_>>().join(", ");
    if numbers.len() == 1 { format!("page {ranges} has") } else { format!("pages {ranges} have") }
}
