//! Which description of a body applies to a media type.

use crate::schema::Content;

/// The most specific of `all` that covers `media_type`: itself, itself with other parameters, or a range.
pub(super) fn best<'a>(
    media_type: &str,
    all: impl IntoIterator<Item = &'a Content>,
) -> Option<&'a Content> {
    let folded = |text: &str| text.to_lowercase().replace(' ', "");
    let without_charset = |text: &str| {
        let parts = text.split(';').filter(|it| !it.starts_with("charset="));
        parts.collect::<Vec<_>>().join(";")
    };
    let whole = folded(media_type);
    let essence = whole.split(';').next().unwrap_or_default();
    let range = format!("{}/*", essence.split('/').next().unwrap_or_default());
    let ranked = all.into_iter().filter_map(|content| {
        let own = folded(&content.media_type);
        let plain = without_charset(&own);
        let fits = [
            own == whole,
            plain == without_charset(&whole),
            plain == essence,
            plain == range,
            plain == "*/*",
        ];
        Some((fits.iter().position(|it| *it)?, content))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, content)| content)
}
