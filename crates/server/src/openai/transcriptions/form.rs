//! The multipart form of a transcription.

use std::convert::Infallible;

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use futures_util::stream;
use multer::{Constraints, Multipart, SizeLimit};
use nearside_engine::contracts::{JsonObject, NonEmptyString, TranscribeInput};

use super::reply::Format;
use crate::error::{ApiError, quoted};
use crate::foreign::fields::{Ignored, required};

const MAX_FIELDS: usize = 64;
const MAX_FIELD_BYTES: u64 = 64 << 10;
const REFUSED: &[(&str, &str)] = &[
    ("known_speaker_names[]", "speakers are not told apart"),
    ("include[]", "`verbose_json` has each segment's mean log probability"),
];

pub(super) struct Form {
    pub(super) file: Vec<u8>,
    pub(super) model: String,
    pub(super) input: TranscribeInput,
    pub(super) format: Format,
    pub(super) is_streamed: bool,
    pub(super) ignored: Ignored,
}

impl Form {
    pub(super) async fn read(headers: &HeaderMap, body: Bytes) -> Result<Self, ApiError> {
        let (file, fields) = parts(headers, body).await?;
        let (mut model, mut input, mut format) = (None, TranscribeInput::new(), Format::Json);
        let (mut is_streamed, mut rest) = (false, JsonObject::new());
        for (name, value) in fields {
            match (name.as_str(), value.as_str()) {
                ("model", _) => model = Some(value),
                ("language", "auto")
                | ("timestamp_granularities[]" | "timestamp_granularities", "segment") => {}
                ("language", _) => input.language = NonEmptyString::new(value).ok(),
                ("prompt", _) => input.prompt = Some(value),
                ("timestamp_granularities[]" | "timestamp_granularities", "word") => {
                    input.word_times = Some(true)
                }
                ("timestamp_granularities[]" | "timestamp_granularities", _) => {
                    return Err(ApiError::invalid(&name, "has to be `segment` or `word`"));
                }
                ("response_format", _) => format = Format::named(&value)?,
                ("stream", _) => is_streamed = value.eq_ignore_ascii_case("true"),
                // As JSON, a temperature of 0 asks for nothing, and a misplaced constraint can be told.
                _ => drop(rest.insert(name, serde_json::from_str(&value).unwrap_or(value.into()))),
            }
        }
        if is_streamed && !matches!(format, Format::Json | Format::Text) {
            return Err(ApiError::invalid(
                "stream",
                "needs the `response_format` `json` or `text`",
            ));
        }
        let (file, model) = (required(file, "file")?, required(model, "model")?);
        Ok(Self {
            file,
            model,
            input,
            format,
            is_streamed,
            ignored: Ignored::collect(rest, REFUSED)?,
        })
    }
}

/// The file, and the other fields in their order.
async fn parts(
    headers: &HeaderMap,
    body: Bytes,
) -> Result<(Option<Vec<u8>>, Vec<(String, String)>), ApiError> {
    let malformed = |error: multer::Error| {
        ApiError::malformed(format!(
            "the body is not a multipart form: {}",
            quoted(&error.to_string())
        ))
    };
    let content_type =
        headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let boundary = multer::parse_boundary(content_type).map_err(malformed)?;
    let limits = Constraints::new()
        .size_limit(SizeLimit::new().per_field(MAX_FIELD_BYTES).for_field("file", u64::MAX));
    let mut form =
        Multipart::with_constraints(stream::iter([Ok::<_, Infallible>(body)]), boundary, limits);
    let (mut file, mut fields) = (None, Vec::new());
    while let Some(field) = form.next_field().await.map_err(malformed)? {
        let name = field.name().unwrap_or_default().to_owned();
        if fields.len() == MAX_FIELDS {
            return Err(ApiError::malformed(format!("the form has more than {MAX_FIELDS} fields")));
        } else if name != "file" {
            fields.push((name, field.text().await.map_err(malformed)?));
        } else if file.replace(field.bytes().await.map_err(malformed)?.into()).is_some() {
            return Err(ApiError::invalid("file", "is given twice"));
        }
    }
    Ok((file, fields))
}
