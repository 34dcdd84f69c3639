//! Which format a file has.

use std::path::Path;

use crate::document::Error;

/// A format that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Plain text.
    Text,
    /// CommonMark, with GitHub's tables.
    Markdown,
    /// A web page.
    Html,
    /// One e-mail message, as in an `.eml` file.
    Mail,
    /// Word's format since 2007.
    Docx,
    /// A PDF that has text.
    Pdf,
}

/// How the files of other formats begin.
const PICTURES: [&[u8]; 6] =
    [b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF87a", b"GIF89a"];
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";
const PICTURE_EXTENSIONS: [&str; 4] = ["avif", "bmp", "heic", "webp"];
/// Headers that a mail program writes, and that a person who pastes a message does not.
const MAIL_HEADERS: [&str; 5] =
    ["content-type", "message-id", "mime-version", "received", "return-path"];

impl Format {
    /// The format of a file, from its first bytes where they tell, and else from its name's extension.
    /// What neither names is plain text.
    pub fn of(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, Error> {
        let extension = name.as_ref().extension().unwrap_or_default().to_string_lossy();
        let extension = extension.to_ascii_lowercase();
        if bytes.starts_with(b"%PDF-") {
            return Ok(Self::Pdf);
        } else if bytes.starts_with(b"PK\x03\x04") {
            return Ok(Self::Docx);
        } else if bytes.starts_with(COMPOUND_FILE) {
            return Err(compound_file(bytes));
        } else if bytes.starts_with(b"{\\rtf") {
            return Err(Error::Unsupported("RTF"));
        } else if PICTURES.iter().any(|start| bytes.starts_with(start))
            || PICTURE_EXTENSIONS.contains(&extension.as_str())
        {
            return Err(Error::Scan("picture"));
        }
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(16 << 10)]).to_lowercase();
        let start = start.trim_start_matches('\u{feff}').trim_start();
        Ok(match extension.as_str() {
            "md" | "markdown" => Self::Markdown,
            "htm" | "html" | "xhtml" => Self::Html,
            "eml" => Self::Mail,
            "docx" => Self::Docx,
            "pdf" => Self::Pdf,
            "mbox" => return Err(Error::Unsupported("a mailbox of many messages")),
            _ if start.starts_with("<!doctype html") || start.starts_with("<html") => Self::Html,
            _ if is_mail(start) => Self::Mail,
            _ => Self::Text,
        })
    }
}

/// Office puts an encrypted DOCX into the container of its older formats.
fn compound_file(bytes: &[u8]) -> Error {
    let stream: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    if bytes.windows(stream.len()).any(|window| window == stream) {
        Error::Encrypted("Office file")
    } else {
        Error::Unsupported("in one of Office's older formats, such as DOC, XLS or MSG")
    }
}

/// Whether the text begins with nothing but headers, among them one that only a program writes.
fn is_mail(start: &str) -> bool {
    let headers = start.lines().take_while(|line| !line.is_empty());
    let names = headers.filter(|line| !line.starts_with([' ', '\t'])).map_while(|line| {
        line.split_once(':').map(|(name, _)| name).filter(|name| !name.contains(' '))
    });
    let names: Vec<_> = names.collect();
    names.contains(&"from") && names.iter().any(|name| MAIL_HEADERS.contains(name))
}
