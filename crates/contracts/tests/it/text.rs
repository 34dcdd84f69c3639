//! `decode` reads text by itself, and must see in it just what serde_json does.

use fastrand::Rng;
use nearside_contracts::{NonEmptyVec, decode, decode_slice};
use serde_json::Value;

/// Holds both readers to the same verdict and the same value, and returns the verdict.
#[track_caller]
fn agree(text: &[u8]) -> bool {
    // Through a type of ours, so that both refuse a repeated key.
    let through_serde =
        serde_json::from_slice::<NonEmptyVec<Value>>(&[b"[", text, b"]"].concat()).ok();
    let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok();
    let expected = through_serde.filter(|_| is_json).map(|list| list[0].clone());
    assert_eq!(decode_slice::<Value>(text).ok(), expected, "{}", String::from_utf8_lossy(text));
    expected.is_some()
}

fn random(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn agree_on_many(mut make: impl FnMut(&mut Rng) -> Vec<u8>) {
    let mut rng = Rng::with_seed(1);
    let valid = (0..20_000).filter(|_| agree(&make(&mut rng))).count();
    assert!((1_000..19_000).contains(&valid), "{valid} texts were valid");
}

#[test]
fn numbers() {
    let pieces = [
        "0",
        "0",
        "1",
        "7",
        "9",
        "35",
        "000",
        "9007199",
        "18446744073709551615",
        ".",
        ".",
        "-",
        "+",
        "e",
        "E",
    ];
    agree_on_many(|rng| format!("[{}]", random(rng, &pieces, 6)).into_bytes());
}

#[test]
fn strings() {
    let pieces = [
        "a",
        "a",
        "é",
        "🦀",
        "!",
        "#",
        " ",
        "]",
        "\x7f",
        "twelve bytes",
        "a stretch that fills more than two blocks",
        "\\n",
        "\\t",
        "\\r",
        "\\\"",
        "\\\\",
        "\\/",
        "\\u00e9",
        "\\ud83e\\udd80",
        "\\ud83e",
        "\\",
        "\"",
        "\n",
        "\x1f",
    ];
    agree_on_many(|rng| {
        format!("{{\"{}\":\"{}\"}}", random(rng, &pieces, 2), random(rng, &pieces, 8)).into_bytes()
    });
}

#[test]
fn structure() {
    let documents = [
        r#"{"a":[1,true,{}],"b":{"c":null,"d":[[],"é"]}}"#,
        " [ { \"a\" : false } ,\r\n\t[ ] , 0.5 ] ",
    ];
    agree_on_many(|rng| {
        let mut text = documents[rng.usize(..2)].as_bytes().to_vec();
        for _ in 0..rng.usize(1..=2) {
            let (at, byte) =
                (rng.usize(..text.len()), *rng.choice(b"{}[],,::\"  \n\x0ca0").unwrap());
            match rng.u8(..3) {
                0 => text.insert(at, byte),
                1 => text[at] = byte,
                _ => drop(text.remove(at)),
            }
        }
        text
    });
}

#[test]
fn every_cut_off_document_is_malformed() {
    let text = r#"{"a":[1.5,true,{"b":"x\n\u00e9"}],"c":null}"#;
    for end in 0..text.len() {
        assert!(decode::<Value>(&text[..end]).unwrap_err().is_syntax(), "{end}");
    }
}
