//! Comparing media types.

use mime::{Mime, STAR};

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
    // Planning asks this for each provider, and parsing allocates.
    if offered.eq_ignore_ascii_case(requested) {
        return true;
    }
    let parse = |text: &str| text.to_ascii_lowercase().replace([' ', '\t'], "").parse::<Mime>();
    let (Ok(offered), Ok(requested)) = (parse(offered), parse(requested)) else { return false };
    let in_range =
        requested.subtype() == STAR && [STAR, offered.type_()].contains(&requested.type_());
    (in_range || requested.essence_str() == offered.essence_str())
        && requested.params().all(|wanted| offered.params().any(|given| given == wanted))
}
