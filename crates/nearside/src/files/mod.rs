//! Reading text files as people save them, and writing files whole or not at all.

mod read;
mod write;

use std::path::Path;

#[cfg(feature = "extraction")]
pub(crate) use self::read::as_utf8;
pub(crate) use self::read::numbered_lines;
pub use self::read::{MAX_TEXT_BYTES, ReadError, read_lines, read_text};
pub(crate) use self::write::StagedFile;
pub use self::write::{check_writable, is_stream, write_whole};

/// Audio formats and their file extensions. The first row that fits is used.
const EXTENSIONS: &[(&str, &str)] = &[
    ("audio/wav", "wav"),
    ("audio/mpeg", "mp3"),
    ("audio/flac", "flac"),
    ("audio/aac", "aac"),
    ("audio/ogg", "ogg"),
    ("audio/ogg", "opus"),
];

/// The audio format that a file's extension stands for.
pub fn media_type_of(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?;
    EXTENSIONS.iter().find(|(_, known)| extension.eq_ignore_ascii_case(known)).map(|row| row.0)
}

pub(crate) fn extension_of(media_type: &str) -> &'static str {
    let fits =
        |(known, _): &&(&str, &str)| nearside_planner::media_type_satisfies(media_type, known);
    EXTENSIONS.iter().find(fits).map_or("bin", |row| row.1)
}
