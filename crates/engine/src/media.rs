//! Inputs that are not text. Those of every task kind are bounded and decoded here.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use nearside_contracts::{MediaInput, TaskInputKind};
use nearside_planner::media_type_satisfies;

/// A recording or an image: a [`MediaInput`], decoded, or what a program has
/// [attached](crate::Submission::attach) to its request. Clones share the content.
#[derive(Clone)]
#[non_exhaustive]
pub struct Media {
    /// Whether it is a recording or an image.
    pub kind: TaskInputKind,
    /// Its format, as the caller gave it.
    pub media_type: String,
    size: u64,
    content: Arc<Mutex<dyn Content>>,
}

trait Content: Read + Seek + Send {}

impl<T: Read + Seek + Send> Content for T {}

/// Reads a [`Media`], from a position of its own.
#[derive(Debug)]
pub struct MediaReader {
    media: Media,
    position: u64,
}

impl Media {
    /// A sound file's bytes, in any format.
    pub fn recording(bytes: impl Into<Vec<u8>>) -> Self {
        Self::in_memory(TaskInputKind::Audio, "audio/*".to_owned(), bytes.into())
    }

    /// A sound file in any format. It is read as it is needed, so it may have any size. A pipe won't do.
    pub fn recording_file(mut file: File) -> io::Result<Self> {
        if file.metadata()?.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let size = file.seek(SeekFrom::End(0))?;
        Ok(Self { size, content: Arc::new(Mutex::new(file)), ..Self::recording([]) })
    }

    fn in_memory(kind: TaskInputKind, media_type: String, bytes: Vec<u8>) -> Self {
        Self {
            kind,
            media_type,
            size: bytes.len() as u64,
            content: Arc::new(Mutex::new(Cursor::new(bytes))),
        }
    }

    /// How many bytes it has.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Reads it from its start.
    pub fn reader(&self) -> MediaReader {
        MediaReader { media: self.clone(), position: 0 }
    }

    /// All its bytes.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader().read_to_end(&mut bytes).map(|_| bytes)
    }
}

impl Read for MediaReader {
    /// It ends where the file did when it was opened, even if that is still being recorded.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.media.size.saturating_sub(self.position).min(buffer.len() as u64);
        if left == 0 {
            return Ok(0);
        }
        let mut content = self.media.content.lock().unwrap_or_else(PoisonError::into_inner);
        content.seek(SeekFrom::Start(self.position))?;
        let count = content.read(&mut buffer[..left as usize])?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for MediaReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.media.size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Leaves out the content.
impl fmt::Debug for Media {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Media")
            .field("media_type", &self.media_type)
            .field("size", &self.size)
            .finish()
    }
}

/// Decodes the inputs of one request, which may have `limit` bytes together. An input that would pass
/// the limit is refused before it is decoded. An error is a JSON pointer and what is wrong there.
pub(crate) fn decode(
    inputs: Vec<(String, &MediaInput)>,
    limit: u64,
) -> Result<Vec<Media>, (String, String)> {
    let mut total = 0;
    let decode = |(pointer, input): (String, &MediaInput)| {
        // A browser calls a recording `video/webm` even if it has no pictures.
        let kinds = [
            ("audio/*", TaskInputKind::Audio),
            ("video/*", TaskInputKind::Audio),
            ("image/*", TaskInputKind::Image),
        ];
        let found = kinds.iter().find(|(range, _)| media_type_satisfies(&input.media_type, range));
        let Some(&(_, kind)) = found else {
            let fault = "the media type is none of `audio/…`, `video/…` and `image/…`";
            return Err((format!("{pointer}/mediaType"), fault.to_owned()));
        };
        let refuse = |fault| (format!("{pointer}/data"), fault);
        total += input.data.trim_end_matches('=').len() as u64 * 3 / 4;
        if total > limit {
            return Err(refuse(format!("the request's media are over the limit of {limit} bytes")));
        }
        let bytes = STANDARD.decode(input.data.as_str());
        let bytes = bytes.map_err(|error| refuse(format!("the data is not base64: {error}")))?;
        Ok(Media::in_memory(kind, input.media_type.to_string(), bytes))
    };
    inputs.into_iter().map(decode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inputs_of_a_request_are_bounded_together() {
        for (media_type, data, expected) in [
            ("Audio/ogg; codecs=opus", "YWI=", Ok(b"ab".to_vec())),
            ("audio/wav", "YWJj", Err("/1/data")),
            ("audio/wav", "YW!=", Err("/1/data")),
            ("text/plain", "YWI=", Err("/1/mediaType")),
        ] {
            let inputs = [("image/png", "YWJj"), (media_type, data)]
                .map(|(name, data)| MediaInput::new(name.parse().unwrap(), data.parse().unwrap()));
            let decoded = decode(vec![("/0".into(), &inputs[0]), ("/1".into(), &inputs[1])], 5);
            let found = decoded.map(|all| all[1].read().unwrap()).map_err(|(pointer, _)| pointer);
            assert_eq!(found, expected.map_err(str::to_owned), "{media_type} {data}");
        }
    }
}
