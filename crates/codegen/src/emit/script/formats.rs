//! The formats of JSON Schema as patterns, for `assert_formats`. Each follows the grammar of its RFC.

/// The formats that no pattern can decide. To pass over one would accept too much.
pub(super) const UNDECIDABLE: [&str; 3] = ["idn-email", "idn-hostname", "regex"];

const HEX: &str = "[0-9A-Fa-f]";
const POINTER: &str = "(?:/(?:[^~/]|~[01])*)*";

/// None for a format that JSON Schema does not define, such as `binary`, which refuses nothing.
pub(super) fn pattern(format: &str) -> Option<String> {
    let whole = match format {
        "date" => date(),
        "time" => time(),
        "date-time" => format!("{}[Tt]{}", date(), time()),
        "duration" => duration(),
        "email" => email(),
        "hostname" => hostname(),
        "ipv4" => ipv4(),
        "ipv6" => ipv6(),
        "uri" | "uri-reference" | "iri" | "iri-reference" => {
            identifier(format.starts_with('i'), format.ends_with("-reference"))
        }
        "uri-template" => template(),
        "uuid" => format!("{HEX}{{8}}(?:-{HEX}{{4}}){{3}}-{HEX}{{12}}"),
        "json-pointer" => POINTER.to_owned(),
        "relative-json-pointer" => format!(r"(?:0|[1-9]\d*)(?:#|{POINTER})"),
        _ => return None,
    };
    Some(format!("^(?:{whole})$"))
}

/// RFC 3339. A leap year is divisible by four, and by 400 if it is by 100.
fn date() -> String {
    let day = r"(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31";
    let fourth = "0[48]|[2468][048]|[13579][26]";
    format!(r"(?:\d{{4}}-(?:{day})|(?:\d\d(?:{fourth})|(?:00|{fourth})00)-02-29)")
}

/// RFC 3339. A leap second comes only at 23:59 UTC, so its hour and its minute each fix those of the offset.
fn time() -> String {
    let clock = r"(?:[01]\d|2[0-3]):[0-5]\d";
    let pairs = |count: u8, between: &str, offset: fn(u8) -> u8| {
        let pairs = (0..count).map(|local| format!("{local:02}{between}{:02}", offset(local)));
        format!("(?:{})", pairs.collect::<Vec<_>>().join("|"))
    };
    let (hour, minute) = (r"\S*?[+-]", r":\S*:");
    let behind = format!(
        r"(?=\S*-\d\d:)(?={})(?=...{}$)",
        pairs(24, hour, |it| 23 - it),
        pairs(60, minute, |it| 59 - it)
    );
    let within_hour = format!(r"(?=(\d\d)\S*\+\1)(?=...{}$)", pairs(59, minute, |it| it + 1));
    let on_hour = format!(r"(?=..:59\S*\+..:00)(?={})", pairs(24, hour, |it| (it + 1) % 24));
    let second =
        format!(r"{clock}:[0-5]\d|(?:(?=23:59\S*[Zz])|{behind}|{within_hour}|{on_hour}){clock}:60");
    format!(r"(?:{second})(?:\.\d+)?(?:[Zz]|[+-]{clock})")
}

/// RFC 3339, appendix A.
fn duration() -> String {
    let time = r"T(?:\d+H(?:\d+M(?:\d+S)?)?|\d+M(?:\d+S)?|\d+S)";
    format!(r"P(?:(?:\d+Y(?:\d+M(?:\d+D)?)?|\d+M(?:\d+D)?|\d+D)(?:{time})?|{time}|\d+W)")
}

/// RFC 5321.
fn email() -> String {
    let atom = r"[\w!#$%&'*+/=?^`{|}~-]+";
    let local =
        format!(r#"(?=[^@]{{1,64}}@){atom}(?:\.{atom})*|"(?:[ !#-\[\]-~]|\\[ -~]){{0,62}}""#);
    format!(r"(?:{local})@(?:{}|\[(?:{}|[Ii][Pp][Vv]6:{})\])", hostname(), ipv4(), ipv6())
}

/// RFC 1123, to the end of the text. Only Punycode has hyphens in the third and fourth place, and it is not decoded.
fn hostname() -> String {
    let label = "(?:(?=xn--)|(?![^.]{2}--))[0-9A-Za-z](?:[0-9A-Za-z-]{0,61}[0-9A-Za-z])?";
    format!(r"(?=.{{1,253}}$){label}(?:\.{label})*")
}

fn ipv4() -> String {
    let octet = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)";
    format!(r"{octet}(?:\.{octet}){{3}}")
}

/// RFC 3986. The more groups may stand before `::`, the fewer stand after it.
fn ipv6() -> String {
    let group = format!("{HEX}{{1,4}}");
    let before = |most: u8| format!("(?:(?:{group}:){{0,{}}}{group})?::", most - 1);
    let mut heads = vec![format!("(?:{group}:){{6}}"), format!("::(?:{group}:){{5}}")];
    heads.extend((1..=5).map(|most| format!("{}(?:{group}:){{{}}}", before(most), 5 - most)));
    format!(
        "(?:(?:{})(?:{group}:{group}|{})|{}{group}|{})",
        heads.join("|"),
        ipv4(),
        before(6),
        before(7)
    )
}

/// RFC 3986, or with `is_international` RFC 3987.
fn identifier(is_international: bool, may_be_relative: bool) -> String {
    let planes = (1..=13).map(|plane| format!(r"\u{{{plane:X}0000}}-\u{{{plane:X}FFFD}}"));
    let wide = format!(
        r"\xA0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF{}\u{{E1000}}-\u{{EFFFD}}",
        planes.collect::<String>()
    );
    let private = r"\uE000-\uF8FF\u{F0000}-\u{FFFFD}\u{100000}-\u{10FFFD}";
    let (wide, private) = if is_international { (&*wide, private) } else { ("", "") };
    let one_of = |more: &str| format!(r"(?:[\w.~!$&'()*+,;={more}{wide}-]|%{HEX}{{2}})");
    let host = format!(r"\[(?:{}|[Vv]{HEX}+\.[\w.~!$&'()*+,;=:-]+)\]|{}*", ipv6(), one_of(""));
    let authority = format!(r"//(?:{}*@)?(?:{host})(?::\d*)?(?![^/?#])", one_of(":"));
    // Without a scheme, a colon in the first segment would be taken for the end of one.
    let start = format!(
        "(?:[A-Za-z][0-9A-Za-z+.-]*:{})",
        if may_be_relative { "|(?![^/?#]*:)" } else { "" }
    );
    let (query, fragment) = (one_of(&format!(":@/?{private}")), one_of(":@/?"));
    format!(r"{start}(?:{authority}|(?!//)){}*(?:\?{query}*)?(?:#{fragment}*)?", one_of(":@/"))
}

/// RFC 6570.
fn template() -> String {
    let name = format!(r"(?:\w|%{HEX}{{2}})+");
    let variable = format!(r"{name}(?:\.{name})*(?::[1-9]\d{{0,3}}|\*)?");
    format!(
        r#"(?:[^\x00-\x20"<>%\\^`{{|}}\x7F]|%{HEX}{{2}}|\{{[+#./;?&=,!@|]?{variable}(?:,{variable})*\}})*"#
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::schema::validator;

    /// Each valid example is changed at random, many times over.
    #[test]
    fn each_pattern_agrees_with_the_jsonschema_crate() {
        let identifiers =
            "http://u:p@[::1]:80/a%2Fb?q=1#f urn:a:b file:///a x://[v1.a] a://b.c/é?\u{e000}";
        let examples = [
            ("date", "2024-02-29 1900-02-28 2000-02-29 2023-12-31 2023-04-30"),
            (
                "time",
                "08:30:06.25Z 23:59:60z 01:29:60+01:30 15:59:60.1-08:00 00:59:60+01:00 23:59:60+00:00",
            ),
            (
                "date-time",
                "1998-12-31T23:59:60Z 1998-12-31t15:29:60-08:30 2020-01-01T00:00:00+01:00",
            ),
            ("duration", "P1Y2M3DT4H5M6S PT36H P2W P1M2D"),
            ("email", "a.b+c@example.com a@[127.0.0.1] a@[IPv6:::1]"),
            ("hostname", "www.example.com a-b.c1"),
            ("ipv4", "192.168.0.255"),
            ("ipv6", "::1 1:2:3:4:5:6:7:8 1:2::7:8 ::ffff:1.2.3.4 1:2:3:4:5:6:7::"),
            ("uri", identifiers),
            ("iri", identifiers),
            ("uri-reference", "//a/b ../a:b?c#d a:b #"),
            ("iri-reference", "//é/b é/a:b"),
            ("uri-template", "/a/{b,c.d:12}{?e*}%20"),
            ("uuid", "2eb8aa08-aa98-11ea-b4aa-73B441D16380"),
            ("json-pointer", "/a~0b/0/~1"),
            ("relative-json-pointer", "0# 12/a~1"),
        ];
        let alphabet: Vec<_> = "0123456789012afZTPMD:.-+/@%#?[]{}~ \né".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for (format, examples) in examples {
            let ours = regress::Regex::with_flags(&super::pattern(format).unwrap(), "u").unwrap();
            let theirs = validator(&json!({ "format": format })).unwrap();
            for (example, round) in
                examples.split(' ').flat_map(|it| (0..600).map(move |n| (it, n)))
            {
                let mut text: Vec<_> = example.chars().collect();
                for _ in 0..round % 3 {
                    let at = random.usize(..=text.len());
                    let end = text.len().min(at + random.usize(..2));
                    text.splice(
                        at..end,
                        random.choice(&alphabet).copied().filter(|_| random.u8(..4) > 0),
                    );
                }
                let text: String = text.into_iter().collect();
                assert_eq!(
                    ours.find(&text).is_some(),
                    theirs.is_valid(&json!(text)),
                    "{format}: {text:?}"
                );
            }
        }
    }
}
