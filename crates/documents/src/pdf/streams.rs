//! A bound on what a PDF unpacks to. The parser has none, so its streams are measured before it reads them.

use std::borrow::Cow;

use hayro_interpret::hayro_syntax::object::{FromBytes, Name, Object, Stream};
use hayro_interpret::hayro_syntax::{Filter, Pdf};
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};

use crate::document::{Error, MAX_UNPACKED_BYTES};

/// How far before its data a stream's type is looked for.
const DICTIONARY_BYTES: usize = 1024;
/// The most that a byte unpacks to with these filters, which are too rare to be measured.
const LZW_RATIO: usize = 2731;
const RUN_LENGTH_RATIO: usize = 64;
/// LZW may be reckoned at its worst, as no real stream comes near that.
const MAX_WORST_CASE: usize = 8 * MAX_UNPACKED_BYTES;

/// Measures the streams that hold a file's index and objects, which opening it already unpacks.
pub(super) fn check_index(file: &[u8]) -> Result<(), Error> {
    let mut allowance = MAX_UNPACKED_BYTES;
    let mut previous = 0;
    for at in (0..file.len()).filter(|&at| file[at] == b's' && file[at..].starts_with(b"stream")) {
        let dictionary = &file[previous.max(at.saturating_sub(DICTIONARY_BYTES))..at];
        let names = |name: &[u8]| dictionary.windows(name.len()).any(|it| it == name);
        if !dictionary.ends_with(b"end") && (names(b"/ObjStm") || names(b"/XRef")) {
            spend(&mut allowance, file[at + b"stream".len()..].trim_ascii_start())?;
        }
        previous = at;
    }
    Ok(())
}

/// Measures all the streams that reading text may unpack.
pub(super) fn check_contents(pdf: &Pdf) -> Result<(), Error> {
    let mut allowance = MAX_UNPACKED_BYTES;
    for stream in pdf.objects().into_iter().filter_map(Object::into_stream) {
        let is = |key: &str, name: &[u8]| {
            stream.dict().get::<Name<'_>>(key).is_some_and(|it| *it == *name)
        };
        if is("Subtype", b"Image") || is("Type", b"EmbeddedFile") {
            continue;
        }
        let (mut data, mut is_unpacked) = (stream.raw_data(), false);
        for filter in stream.filters() {
            let ratio =
                [(Filter::LzwDecode, LZW_RATIO), (Filter::RunLengthDecode, RUN_LENGTH_RATIO)];
            let ratio = ratio.into_iter().find(|(it, _)| *it == filter).map(|(_, ratio)| ratio);
            let unpacks = ratio.is_some() || filter == Filter::FlateDecode;
            // Only a bomb is packed twice.
            if (unpacks && is_unpacked)
                || ratio.is_some_and(|ratio| data.len() > MAX_WORST_CASE / ratio)
            {
                return Err(Error::UnpacksTooLarge);
            }
            is_unpacked |= unpacks;
            if filter == Filter::FlateDecode {
                spend(&mut allowance, &data)?;
            } else if filter == Filter::Ascii85Decode && !is_unpacked {
                data = Cow::Owned(decoded(&data, "ASCII85Decode"));
            } else if filter == Filter::AsciiHexDecode && !is_unpacked {
                data = Cow::Owned(decoded(&data, "ASCIIHexDecode"));
            }
        }
    }
    Ok(())
}

/// Applies one filter. The parser offers that only for a whole stream, so this makes one.
fn decoded(data: &[u8], filter: &str) -> Vec<u8> {
    let head = format!("<< /Length {} /Filter /{filter} >>\nstream\n", data.len());
    let object = [head.as_bytes(), data, b"\nendstream"].concat();
    let stream = Stream::from_bytes(&object);
    stream.and_then(|it| it.decoded_data().ok().map(Cow::into_owned)).unwrap_or_default()
}

/// Takes what deflated data unpacks to out of the allowance, and keeps none of it.
fn spend(allowance: &mut usize, data: &[u8]) -> Result<(), Error> {
    // The parser takes data with a zlib header and without.
    let has_header =
        matches!(data, [a, b, ..] if a & 15 == 8 && u16::from_be_bytes([*a, *b]) % 31 == 0);
    let mut data = if has_header { &data[2..] } else { data };
    let (mut state, mut sink) = (InflateState::new_boxed(DataFormat::Raw), vec![0; 32 << 10]);
    loop {
        let step = inflate(&mut state, data, &mut sink, MZFlush::None);
        *allowance = allowance.checked_sub(step.bytes_written).ok_or(Error::UnpacksTooLarge)?;
        data = &data[step.bytes_consumed..];
        if step.status != Ok(MZStatus::Ok) || step.bytes_consumed + step.bytes_written == 0 {
            return Ok(());
        }
    }
}
