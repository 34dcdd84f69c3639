//! A first program against the modules that are generated from this folder with one runtime.
#![cfg(test)]

mod counter;
mod host;
mod pipeline;
mod support;

use pipeline::*;

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

#[test]
fn alternatives_take_plain_values() {
    let script = Script::new("linux").with_timeout(10).with_env([("CI", "yes")]).with_nice(-3);
    assert_eq!(json(&script), r#"{"runner":"linux","timeout":10,"env":{"CI":"yes"},"nice":-3}"#);
    assert_eq!(json(&Script::new(["linux", "arm"])), r#"{"runner":["linux","arm"]}"#);
    assert_eq!(ScriptShell::try_from("zsh"), Ok(ScriptShellKnown::Zsh.into()));
    assert_eq!(json(&ScriptTimeout::try_from("$LIMIT").unwrap()), r#""$LIMIT""#);
    assert_eq!(json(&ScriptTimeout::try_from(0.5).unwrap()), "0.5");
    assert!(ScriptTimeout::try_from("soon").is_err() && ScriptTimeout::try_from(f64::NAN).is_err());
    assert_eq!(ScriptRetries::try_from(2), Ok(Retries::of::<2>().into()));
}

#[test]
fn a_bounded_integer_is_narrow_and_easy_to_make() {
    let values: [u8; 3] =
        [Retries::MIN, Retries::saturating(900), Retries::new("ab".len()).unwrap()]
            .map(Retries::get);
    assert_eq!(values, [1, 5, 2]);
    assert_eq!(Retries::new(300).unwrap_err().message(), "must be at most 5");
    assert_eq!(decode::<Retries>("-1").unwrap_err().message(), "must be at least 1");
}

#[test]
fn a_refused_change_leaves_a_list_or_a_map_as_it_was() {
    let mut steps = ScriptSteps::try_from_iter(["a", "b"]).unwrap();
    assert_eq!(steps.try_push("a").unwrap_err().message(), "must have unique items");
    assert!(steps.try_update(|steps| steps.extend(["c".into(), "d".into()])).is_err());
    steps.try_push("c").unwrap();
    assert_eq!(steps.try_remove(0), Ok(Some("a".to_owned())));
    assert_eq!(Vec::from_iter(steps), ["b", "c"]);

    let mut jobs = PipelineJobs::try_from_iter([("build", Script::new("linux"))]).unwrap();
    assert_eq!(jobs.try_insert("no name", Call::new("x")).unwrap_err().pointer(), "/no name");
    assert!(jobs.try_remove("build").is_err());
    jobs.try_insert("deploy", Call::new("x")).unwrap();
    *jobs.get_mut("deploy").unwrap() = Call::new("y").into();
    jobs.try_remove("build").unwrap();
    assert_eq!(json(&jobs), r#"{"deploy":{"uses":"y","version":1}}"#);
}

#[test]
fn a_tuple_is_a_tuple() {
    let Port(number, name) = decode(r#"[80,"http"]"#).unwrap();
    let script = Script::new("linux").with_port((number + 1_u16, name));
    assert_eq!(<(u16, String)>::from(script.port.unwrap()), (81, "http".to_owned()));
    assert_eq!(decode::<Port>("[80]").unwrap_err().message(), "the item at index 1 is required");

    let holed = Window(None, Some(true), Vec::new());
    assert!(holed.validate().is_err() && serde_json::to_string(&holed).is_err());
}

#[test]
fn an_error_comes_from_the_alternative_that_was_meant() {
    let job = |job: &str| format!(r#"{{"jobs":{{"a":{job}}}}}"#);
    let notify = |it: &str| format!(r#"{{"jobs":{{"a":{{"runner":""}}}},"notify":{it}}}"#);
    let cases = [
        (job(r#"{"steps":[]}"#), "/jobs/a: `runner` is required"),
        (job(r#"{"stpes":[],"runner":""}"#), "/jobs/a/stpes: is not allowed here; did you mean `steps`?"),
        (job(r#"{"name":"","Runer":""}"#), "/jobs/a/Runer: is not allowed here; did you mean `runner`?"),
        (job(r#"{"colour":""}"#), "/jobs/a/colour: is not allowed here"),
        (job(r#"{"uses":1,"version":1}"#), "/jobs/a/uses: must be a string, not a number"),
        (job(r#"{"uses":"","version":2}"#), "/jobs/a/version: must be 1"),
        (job(r#"{"name":""}"#), "/jobs/a: must match one of its alternatives: `runner` is required; or `version` is required"),
        (notify(r#"{"subject":""}"#), "/notify: `address` is required"),
        (notify(r#"{"chanel":""}"#), "/notify: `channel` is required; is `chanel` a misspelling of `channel`?"),
    ];
    for (document, expected) in cases {
        assert_eq!(decode::<Pipeline>(&document).unwrap_err().to_string(), expected);
        let through_serde = serde_json::from_str::<Pipeline>(&document).unwrap_err().to_string();
        assert!(through_serde.starts_with(expected), "{through_serde}");
    }
}

#[test]
fn modules_share_their_runtime_and_keep_their_drafts() {
    let error: DecodeError =
        counter::decode::<counter::Counter>(r#"{"counts":[1.0]}"#).unwrap_err();
    assert_eq!(error.to_string(), "/counts/0: must be an integer");
    assert!(serde_json::from_str::<counter::Counter>(r#"{"counts":[1.0]}"#).is_err());
    assert!(decode::<Retries>("1.0").is_ok());

    let id = uuid::Uuid::nil();
    let value: counter::Counter = decode(&format!(r#"{{"ratio":1.0,"id":"{id}"}}"#)).unwrap();
    assert_eq!((value.id, value.validate()), (Some(id), Ok(())));
}

#[test]
fn a_schema_names_its_rust_type_and_is_still_checked() {
    let value: host::Host = host::decode(r#"{"address":"::1","roles":["mail"]}"#).unwrap();
    assert!(value.address.unwrap().is_loopback());
    assert_eq!(value.roles, Some(std::collections::BTreeSet::from([host::Role::Mail])));
    assert!(host::decode::<host::Host>(r#"{"address":"1:2:3:4:5:6:7:888"}"#).is_err());
}
