//! Comparing media types.

/// Whether output of the `offered` media type is what a request for `requested` asks for.
///
/// The request may be `audio/*` or `*/*`. Each parameter that it names must be offered; other parameters
/// do no harm. Case and the spaces around `;` are ignored.
///
/// ```
/// use nearside_planner::media_type_satisfies;
///
/// assert!(media_type_satisfies("audio/ogg; codecs=opus", "audio/ogg"));
/// assert!(!media_type_satisfies("audio/ogg", "audio/ogg; codecs=opus"));
/// ```
pub fn media_type_satisfies(offered: &str, requested: &str) -> bool {
    let (offered_type, offered_parameters) = split(offered);
    let (requested_type, mut requested_parameters) = split(requested);
    covers(requested_type, offered_type)
        && requested_parameters.all(|wanted| {
            offered_parameters.clone().any(|given| given.eq_ignore_ascii_case(wanted))
        })
}

fn split(media_type: &str) -> (&str, impl Iterator<Item = &str> + Clone) {
    let mut parts = media_type.split(';').map(str::trim);
    (parts.next().unwrap_or_default(), parts.filter(|parameter| !parameter.is_empty()))
}

fn covers(requested: &str, offered: &str) -> bool {
    match requested.strip_suffix("/*") {
        Some("*") => true,
        Some(family) => {
            offered.split_once('/').is_some_and(|(given, _)| given.eq_ignore_ascii_case(family))
        }
        None => requested.eq_ignore_ascii_case(offered),
    }
}
