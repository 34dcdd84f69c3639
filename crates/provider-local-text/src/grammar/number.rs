//! Bounds on a number, as expressions of Lark terminals over its digits.

use serde_json::Number;

const FRACTION: &str = r"(\.[0-9]+)?";

/// The numbers above `bound`, and `bound` itself if `or_equal`. None of them has an exponent.
/// An upper bound is the complement of this.
pub(super) fn above(bound: &Number, or_equal: bool) -> String {
    // Unlike JSON, `Display` writes no exponent.
    let decimal = bound.as_f64().filter(|_| bound.is_f64());
    let decimal = decimal.map_or_else(|| bound.to_string(), |float| float.to_string());
    match decimal.strip_prefix('-') {
        Some(size) => format!("(/[0-9].*/ | \"-\" ~/{}/)", larger(size, !or_equal)),
        None => format!("/{}/", larger(&decimal, or_equal)),
    }
}

/// A regex for the unsigned decimals that are larger than `bound`: those with more digits before the
/// point, and those whose first digit that differs is larger.
fn larger(bound: &str, or_equal: bool) -> String {
    let (whole, fraction) = bound.split_once('.').unwrap_or((bound, ""));
    let mut cases = vec![format!("[1-9][0-9]{{{},}}{FRACTION}", whole.len())];
    let raised = |digits: &str, at: usize| {
        let digit = digits.as_bytes()[at] - b'0';
        (digit < 9).then(|| format!("{}[{}-9]", &digits[..at], digit + 1))
    };
    for at in 0..whole.len() {
        let rest = whole.len() - at - 1;
        cases.extend(raised(whole, at).map(|head| format!("{head}[0-9]{{{rest}}}{FRACTION}")));
    }
    for at in 0..fraction.len() {
        cases.extend(raised(fraction, at).map(|head| format!(r"{whole}\.{head}[0-9]*")));
    }
    let more = if or_equal { "" } else { "0*[1-9]" };
    cases.push(format!(r"{whole}\.{fraction}{more}[0-9]*"));
    cases.extend((or_equal && fraction.is_empty()).then(|| whole.to_owned()));
    cases.join("|")
}
