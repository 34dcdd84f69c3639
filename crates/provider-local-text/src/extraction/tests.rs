//! The parts that need no model. `tests/it/extraction.rs` has a real one.

use nearside_evidence::{Temporal, boundaries, numbers, temporals};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::haystack::Haystack;
use super::inches::shown;
use super::plan::{Plan, Shape, StringRules, Target};
use super::prompt;
use super::search::{Findings, Search};
use crate::lexicon::Lexicon;
use crate::testing::vocabulary;

/// Searches with a model that gives these logits after the tokens so far, which are bytes.
fn search(haystack: Haystack<'_>, mut model: impl FnMut(&[u8]) -> Vec<f32>) -> Findings {
    let (lexicon, mut search) =
        (Lexicon::new(&vocabulary()), Search::new(Vec::new(), " ", haystack));
    while search.probes().len() > 0 {
        let bytes =
            |probe: Vec<u32>| Vec::from_iter(probe.into_iter().map(|it| u8::try_from(it).unwrap()));
        let logits = Vec::from_iter(search.probes().map(|probe| model(&bytes(probe))));
        search.advance(&lexicon, logits.into_iter());
    }
    search.finish()
}

/// A model that wants to write `wish`, and once it is kept from that would rather go on than stop.
fn wishing(wish: &str) -> impl FnMut(&[u8]) -> Vec<f32> {
    move |written| {
        let mut logits = vec![0.0; vocabulary().pieces.len()];
        if let Some(&next) = wish.as_bytes().strip_prefix(written).and_then(<[u8]>::first) {
            logits[usize::from(next)] = 12.0;
        }
        logits
    }
}

fn target(schema: Value) -> Target {
    let Shape::Object(mut members) = Plan::new(&schema).unwrap().root.shape else { panic!() };
    let Shape::Leaf(target) = members.remove(0).shape else { panic!() };
    target
}

#[test]
fn a_passage_comes_as_the_text_has_it_however_the_model_spells_it() {
    let cases = [
        ("play it on spotify now", r#" "Spotify","#, "spotify"),
        ("at 4 Quay Road\r\n  Hull, UK", r#" "4 Quay Road Hull","#, "4 Quay Road Hull"),
        ("at 4 Quay Road\nHull, UK", r#" "4 Quay Road, Hull","#, "4 Quay Road Hull"),
        (
            "one Monitor 27\" with stand.",
            r#" "Monitor 27″ with stand","#,
            "Monitor 27\" with stand",
        ),
        ("in \"Room 101\" today", r#" "Room 101","#, "Room 101"),
        (r"see C:\tmp\Zoë", r#" "C:\\tmp\\Zoë","#, r"C:\tmp\Zoë"),
        ("去北京看看", r#" "北京","#, "北京"),
    ];
    for (text, wish, expected) in cases {
        let found = search(Haystack::passages(text, &StringRules::default(), &[]), wishing(wish));
        assert_eq!(found.all[0].candidate.value, expected);
        assert!(found.all[0].held > -0.1, "{text}: {found:?}");
    }
}

#[test]
fn a_number_is_one_that_the_text_states_and_the_schema_allows() {
    let cases = [
        ("Es kostet 1.284,50 Euro für 12 Stück", json!({}), " 1.284,50,", json!(1284.5)),
        ("Es kostet 1.284,50 Euro für 12 Stück", json!({}), " 1284.5,", json!(1284.5)),
        ("four or 40", json!({}), " 4,", json!(4)),
        ("owing -5.00 of 50", json!({}), " -5,", json!(-5)),
        ("12.00 of 12.50", json!({}), " 12.5,", json!(12.5)),
        ("6 and 64", json!({"minimum": 60}), " 6,", json!(64)),
        ("2.5 and 7", json!({"type": "integer"}), " 2.5,", json!(7)),
    ];
    for (text, mut schema, wish, expected) in cases {
        schema.as_object_mut().unwrap().entry("type").or_insert("number".into());
        let Target::Number(rules) = target(schema) else { panic!() };
        let found = search(Haystack::numbers(text, &numbers(text), &rules, &[]), wishing(wish));
        assert_eq!(found.all[0].candidate.value, expected, "{text}");
    }
}

#[test]
fn a_pattern_or_a_format_leaves_only_the_passages_that_fit() {
    let text = "Ada (ada@example.com), order AB-1234 of 5";
    let cases = [
        (json!({"format": "email"}), "ada@example.com"),
        (json!({"pattern": r"^[A-Z]{2}-\d{4}$"}), "AB-1234"),
    ];
    for (mut schema, expected) in cases {
        schema["type"] = "string".into();
        let Target::Passage(rules) = target(schema) else { panic!() };
        let found =
            search(Haystack::passages(text, &rules, &[]), wishing(&format!(" \"{expected}\",")));
        assert_eq!(found.all[0].candidate.value, expected);
        let found = search(Haystack::passages(text, &rules, &[]), wishing(" \"order\","));
        assert!(found.all.iter().all(|it| rules.allow(&it.candidate.spelling)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn whatever_the_model_says_a_finding_is_a_whole_passage(text in "[abé日1.,\"\\\\ \n\t\u{0}]{0,24}", seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = vocabulary().pieces.len();
        let model = |_: &[u8]| Vec::from_iter((0..size).map(|_| random.f32() * 6.0));
        for finding in search(Haystack::passages(&text, &StringRules::default(), &[]), model).all {
            let span = finding.candidate.span.unwrap();
            prop_assert!([span.start, span.end].iter().all(|it| boundaries(&text).contains(it)));
            prop_assert_eq!(finding.candidate.value, nearside_evidence::as_value(&text[span]));
            prop_assert!(finding.held <= 1e-3 && finding.free.is_finite());
        }
    }
}

#[test]
fn only_an_inch_mark_is_shown_otherwise() {
    assert_eq!(shown("6\" x 7\" in \"Box 2\"\n\"open\n3\""), "6″ x 7″ in \"Box 2\"\n\"open\n3″");
}

#[test]
fn a_schema_is_read_field_by_field_as_far_as_it_can_be() {
    let text = json!({"type": "string"});
    let schema = json!({"$defs": {"tree": {"properties": {"child": {"$ref": "#/$defs/tree"}}}}, "required": ["to"], "properties": {
        "to": {"type": "object", "description": "The buyer.", "required": ["name"], "properties": {"name": text, "paidOn": {"type": ["string", "null"], "format": "date"}}},
        "lines": {"type": "array", "items": {"properties": {"name": {"type": "string", "description": "What."}, "kind": {"enum": ["a", "b"]}}}},
        "size": {"oneOf": [{"const": "s", "description": "Small."}, {"const": "l"}]},
        "summary": {"type": "string", "x-free": true},
        "prices": {"type": "object", "additionalProperties": {"type": "number"}},
        "grid": {"type": "array", "items": {"type": "array", "items": text}},
        "either": {"type": ["boolean", "string"]},
        "tree": {"$ref": "#/$defs/tree"},
    }});
    let plan = Plan::new(&schema).unwrap();
    assert_eq!(plan.other_keys, ["summary", "prices", "grid", "either", "tree"]);
    let optional = plan.root.fields().into_iter().map(|field| field.is_optional);
    assert_eq!(Vec::from_iter(optional), [false, true, true, true]);

    let example = json!({"text": "Ada: 3\" nail", "json": {"to": {"name": "Ada"}, "lines": [{"name": "3\" nail", "kind": "a"}]}});
    let input =
        json!({"text": "", "schema": schema, "instructions": "Be exact.", "examples": [example]});
    let conversation = prompt::conversation(&serde_json::from_value(input).unwrap(), &plan, "Hi");
    let own =
        conversation.messages.iter().rev().take(2).rev().map(|message| message.content.as_str());
    let cues = plan.root.fields().into_iter().map(prompt::opening);
    insta::assert_snapshot!(Vec::from_iter(own.map(str::to_owned).chain(cues)).join("\n---\n"));
}

#[test]
fn a_name_in_a_row_is_its_whole_cell_and_no_more() {
    let cases = [
        ("Monitor 27\" with stand 2 378.00", "Monitor", "Monitor 27\" with stand"),
        ("Spade 1 24.50\r\nRake", "Spade 1", "Spade"),
        ("Phone 15 2 999.00", "Phone 15", "Phone 15"),
        ("Tea  green 2 9.00", "Tea", "Tea"),
        ("Rope 2 coils 3 9.00", "Rope", "Rope"),
        ("Café au lait\u{a0}2 9.00", "Café", "Café au lait"),
        ("Ada bought tea for 9.00", "Ada", "Ada"),
        ("OAT MILK 1L 1.95", "OAT MILK", "OAT MILK 1L"),
        ("RYE BREAD 2.40", "RYE BREAD 2.40", "RYE BREAD"),
        ("Lampe rot 6 34,90 € 209,40 €", "Lampe", "Lampe rot"),
        ("Wool socks (2) - $18.00", "Wool", "Wool socks"),
    ];
    for (text, found, expected) in cases {
        assert_eq!(
            &text[super::rows::whole_cell(text, 0..found.len(), 2, true).unwrap_or(0..found.len())],
            expected
        );
    }
    assert_eq!(super::rows::whole_cell("Phone 15\n999.00", 0..8, 1, false), None);
}

#[test]
fn a_table_is_the_lines_that_add_up() {
    let cases: [(&str, usize, &[&str]); 6] = [
        (
            "Table 6\nTea 1.50 A\r\n\nBun 2.25 A\n-----\nTotal 3.75\nCash 5.00",
            0,
            &["Tea 1.50 A", "Bun 2.25 A"],
        ),
        (
            "Stuhl 1.156,00 €\nRabatt -56,00 €\nNetto 1.100,00 €",
            0,
            &["Stuhl 1.156,00 €", "Rabatt -56,00 €"],
        ),
        ("Ax 10\nBx 20\nCx 30\nDx 15\nTax 7\nSum 75", 0, &["Ax 10", "Bx 20", "Cx 30", "Dx 15"]),
        ("Ax 10\nBx 20\nNet 30\nTax 6\nSum 36", 12, &["Net 30", "Tax 6"]),
        ("Tea 1.50\nTotal 1.50\nCard 1.50", 0, &[]),
        ("Tea 1.50\nBun 2.25\nTotal 4.00", 0, &[]),
    ];
    for (text, offset, expected) in cases {
        let rows = super::table::summed(text, &numbers(text), offset).unwrap_or_default();
        assert_eq!(Vec::from_iter(rows.into_iter().map(|it| &text[it])), expected, "{text}");
    }
}

#[test]
fn a_string_that_is_called_a_date_is_a_whole_date_and_no_more() {
    let cases = [
        ("Paid 18/06/2019 08:18:00 Till 4", "18/06/2019 08:18:00", Some("18/06/2019")),
        ("Paid 18/06/2019 8:18 PM", "2019 8:18 PM", Some("18/06/2019")),
        ("on 3 May 2024, at 10:30", "3 May 2024, at 10:30", Some("3 May 2024")),
        ("on 3 May 2024", "May 2024", Some("3 May 2024")),
        ("1/2/2024 to 9/2/2024", "1/2/2024 to 9/2/2024", None),
        ("after 3 May 2024", "after 3 May 2024", None),
        ("next Friday at 10:30", "next Friday at 10:30", None),
    ];
    for (text, found, expected) in cases {
        let start = text.find(found).unwrap();
        let [dates, times] = [Temporal::Date, Temporal::Time].map(|it| temporals(text, it));
        let date = super::dates::whole_date(&(start..start + found.len()), &dates, &times);
        assert_eq!(date.map(|it| &text[it]), expected, "{text}");
    }

    let plan = Plan::new(&json!({"type": "object", "properties": {
        "dueDate": {"type": "string"},
        "date_time": {"type": "string"},
        "date": {"type": "string", "description": "The date and time of the visit."},
        "end_date": {"type": "string", "description": "A day, not a time."},
        "update": {"type": "string"},
    }}));
    let plan = plan.unwrap();
    let wanting = plan.root.fields().into_iter().filter(|it| super::dates::is_wanted_by(it));
    assert_eq!(Vec::from_iter(wanting.map(|it| it.key.as_str())), ["dueDate", "end_date"]);
}
