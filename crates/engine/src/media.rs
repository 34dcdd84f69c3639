//! Inputs that are not text. Those of every task kind are bounded and decoded here.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use nearside_contracts::{MediaInput, TaskInputKind};
use nearside_planner::media_type_satisfies;

/// A [`MediaInput`], decoded.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Media {
    /// Whether it is a recording or an image.
    pub kind: TaskInputKind,
    /// Its format, as the caller gave it.
    pub media_type: String,
    /// The file.
    pub bytes: Vec<u8>,
}

/// Decodes the inputs of one request, which may have `limit` bytes together. An input that would pass
/// the limit is refused before it is decoded. An error is a JSON pointer and what is wrong there.
pub(crate) fn decode(
    inputs: Vec<(String, &MediaInput)>,
    limit: u64,
) -> Result<Vec<Media>, (String, String)> {
    let mut total = 0;
    let decode = |(pointer, input): (String, &MediaInput)| {
        let kinds = [("audio/*", TaskInputKind::Audio), ("image/*", TaskInputKind::Image)];
        let found = kinds.iter().find(|(range, _)| media_type_satisfies(&input.media_type, range));
        let Some(&(_, kind)) = found else {
            let fault = "the media type is neither `audio/…` nor `image/…`";
            return Err((format!("{pointer}/mediaType"), fault.to_owned()));
        };
        let refuse = |fault| (format!("{pointer}/data"), fault);
        total += input.data.trim_end_matches('=').len() as u64 * 3 / 4;
        if total > limit {
            return Err(refuse(format!("the request's media are over the limit of {limit} bytes")));
        }
        let bytes = STANDARD.decode(input.data.as_str());
        let bytes = bytes.map_err(|error| refuse(format!("the data is not base64: {error}")))?;
        Ok(Media { kind, media_type: input.media_type.to_string(), bytes })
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
            let found = decoded.map(|all| all[1].bytes.clone()).map_err(|(pointer, _)| pointer);
            assert_eq!(found, expected.map_err(str::to_owned), "{media_type} {data}");
        }
    }
}
