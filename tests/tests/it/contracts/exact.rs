//! A type accepts a document exactly if the jsonschema crate does, and loses nothing of it.

use std::fmt::Debug;

use fastrand::Rng;
use nearside_contracts::{
    Contract, DecodeError, ProviderDynamicCapabilities, StreamEvent, TaskRequest, decode_slice,
    schemas,
};
use serde_json::Value;

use super::CASES;
use super::documents::shuffled;

#[test]
fn verdicts_and_round_trips_match_the_schemas() {
    assert_eq!(CASES.len(), schemas::ALL.len());
    let mut rng = Rng::with_seed(2);
    for (cases, schema) in CASES.iter().zip(schemas::ALL) {
        assert_eq!(cases.schema, schema.name);
        for (document, valid) in &cases.documents {
            let text = shuffled(document, &mut rng);
            match schema.reencode(&text) {
                Ok(again) => {
                    assert!(valid, "{} accepts {text}", schema.name);
                    let again: Value = again.parse().unwrap();
                    assert!(
                        jsonschema::json::cmp::equal(&again, document),
                        "{text} became {again}"
                    );
                }
                Err(error) => {
                    assert!(!valid, "{} refuses {text}: {error}", schema.name);
                    assert!(
                        document.pointer(error.pointer()).is_some(),
                        "{error} points outside {text}"
                    );
                }
            }
        }
        let invalid = cases.documents.iter().filter(|(_, valid)| !valid).count();
        assert!(
            (150..cases.documents.len() - 150).contains(&invalid),
            "{}: {invalid}",
            schema.name
        );
    }
}

#[test]
fn every_way_of_decoding_agrees() {
    agree(TaskRequest::validate);
    agree(StreamEvent::validate);
    agree(ProviderDynamicCapabilities::validate);
}

fn agree<T: Contract + PartialEq + Debug>(validate: fn(&T) -> Result<(), DecodeError>) {
    let mut rng = Rng::with_seed(3);
    for (document, valid) in &CASES.iter().find(|cases| cases.schema == T::NAME).unwrap().documents
    {
        let text = shuffled(document, &mut rng);
        let decoded = decode_slice::<T>(text.as_bytes()).ok();
        assert_eq!(decoded.as_ref().map(validate), valid.then_some(Ok(())), "{text}");
        assert_eq!(serde_json::from_str(&text).ok(), decoded, "{text}");
        assert_eq!(serde_json::from_slice(text.as_bytes()).ok(), decoded, "{text}");
        assert_eq!(serde_json::from_reader(text.as_bytes()).ok(), decoded, "{text}");
        assert_eq!(serde_json::from_value(document.clone()).ok(), decoded, "{text}");
    }
}
