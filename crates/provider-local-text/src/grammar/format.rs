//! The values of `format` that a model is held to. Any other is an annotation.

use super::string::Pattern;

pub(super) struct Format {
    pub(super) name: &'static str,
    /// What matches the whole value.
    pattern: &'static str,
    /// What the model is told, as it would not know from the name alone.
    pub(super) hint: &'static str,
}

macro_rules! date {
    () => {
        concat!(
            "([0-9]{4}-((0[13578]|1[02])-31|(0[13-9]|1[0-2])-(29|30)|(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8]))",
            "|([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)"
        )
    };
}
macro_rules! time {
    () => {
        r"([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)(\.[0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])"
    };
}

const FORMATS: [Format; 10] = [
    Format { name: "date", pattern: date!(), hint: "a date as YYYY-MM-DD" },
    Format { name: "time", pattern: time!(), hint: "a 24-hour time as hh:mm:ssZ" },
    Format {
        name: "date-time",
        pattern: concat!(date!(), "T", time!()),
        hint: "a date and 24-hour time as YYYY-MM-DDThh:mm:ssZ",
    },
    Format {
        name: "duration",
        pattern: r"P([0-9]+W|([0-9]+[YMD]){1,3}|([0-9]+[YMD]){0,3}T([0-9]+(\.[0-9]+)?[HMS]){1,3})",
        hint: "an ISO 8601 duration, such as PT1H15M or P3D",
    },
    Format {
        name: "email",
        pattern: r#"[^\s@."(),:;<>]+(\.[^\s@."(),:;<>]+)*@[^\s@."(),:;<>]+(\.[^\s@."(),:;<>]+)*"#,
        hint: "an e-mail address",
    },
    Format {
        name: "hostname",
        pattern: r"[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?(\.[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?)*",
        hint: "a host name",
    },
    Format {
        name: "ipv4",
        pattern: r"((25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])\.){3}(25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])",
        hint: "an IPv4 address",
    },
    Format {
        name: "ipv6",
        pattern: concat!(
            r"([0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}",
            r"|([0-9a-fA-F]{1,4}(:[0-9a-fA-F]{1,4}){0,6})?::",
            r"(([0-9a-fA-F]{1,4}:){0,6}([0-9a-fA-F]{1,4}|[0-9]{1,3}(\.[0-9]{1,3}){3}))?"
        ),
        hint: "an IPv6 address",
    },
    Format {
        name: "uri",
        pattern: r#"[a-zA-Z][a-zA-Z0-9+.-]*:[^\s"<>\\^`{|}]*"#,
        hint: "a URI with its scheme",
    },
    Format {
        name: "uuid",
        pattern: "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
        hint: "a UUID",
    },
];

/// A time in ISO 8601, without its fraction of a second and its offset.
pub(super) fn clock(time: &str) -> &str {
    &time[.."hh:mm:ss".len()]
}

impl Format {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }

    /// Expressions of Lark terminals that all hold for a value.
    ///
    /// RFC 3339 gives every time an offset. But one of the messages' `times` is not in UTC, so it may not
    /// say that it is, and one that has no zone there needs none here.
    pub(super) fn terms<'a>(&self, times: impl Iterator<Item = &'a String>) -> Vec<String> {
        let whole = |pattern: &str| Pattern::new(&format!("^({pattern})$")).terms;
        let lead = match self.name {
            "time" => "",
            "date-time" => concat!(date!(), "T"),
            _ => return whole(self.pattern),
        };
        let (mut clocks, mut local) = (Vec::new(), Vec::new());
        for time in times {
            clocks.push(clock(time));
            local.extend((!time.contains(['+', '-'])).then(|| clock(time)));
        }
        let any_of = |clocks: &[&str]| format!(r"({})(\.[0-9]+)?", clocks.join("|"));
        let mut terms = match local[..] {
            [] => whole(self.pattern),
            _ => whole(&format!("{}|{lead}{}", self.pattern, any_of(&local))),
        };
        if !clocks.is_empty() {
            terms.push(format!(r#"~/"([0-9-]+T)?{}(Z|[+-]00:00)"/"#, any_of(&clocks)));
        }
        terms
    }
}

/// What matches the whole of a value of this format, if it is one that we know.
pub(crate) fn format_pattern(name: &str) -> Option<&'static str> {
    Format::named(name).map(|format| format.pattern)
}
