//! Uses the modules that are generated from this folder, without options and with them.
#![cfg(test)]

mod custom;
mod plain;

use plain::*;

/// Stands in for `Duration`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Seconds(String);

fn service(members: &str) -> std::result::Result<Service, DecodeError> {
    decode(&format!(r#"{{"version":"1.0",{members}}}"#))
}

fn customised(members: &str) -> std::result::Result<custom::Service, custom::DecodeError> {
    custom::decode(&format!(r#"{{"version":"1.0",{members}}}"#))
}

#[test]
fn members_keep_their_order() {
    let json = r#"{"x-b":"","steps":{"z":{"shell":"sh","run":""},"a":{"run":""}},"x-a":"","probe":{"port":1,"y":{"b":1,"a":2},"kind":"tcp"},"version":"1.1"}"#;
    let service: Service = decode(json).unwrap();
    assert_eq!(serde_json::to_string(&service).unwrap(), json);
    let grown = serde_json::to_string(&service.with_region("eu")).unwrap();
    assert!(grown.ends_with(r#""version":"1.1","region":"eu"}"#), "{grown}");
}

#[test]
fn order_and_spelling_are_no_part_of_equality() {
    let both =
        [r#""x-a":"","x-b":"","limits":{"cpus":1}"#, r#""limits":{"cpus":1.0},"x-b":"","x-a":"""#];
    assert_eq!(std::collections::HashSet::from(both.map(|it| service(it).unwrap())).len(), 1);
}

#[test]
fn a_default_is_there_to_use_and_is_not_written() {
    let service = Service::new();
    assert_eq!(service.replicas_or_default().get(), 2);
    assert_eq!(serde_json::to_string(&service).unwrap(), r#"{"version":"1.0"}"#);
}

#[test]
fn patterned_members_are_a_typed_map() {
    let mut value = service(r#""x-team":"core""#).unwrap();
    assert_eq!(value.extensions["x-team"], "core");
    assert_eq!(service(r#""x-team":1"#).unwrap_err().pointer(), "/x-team");
    value.extensions.insert("team".to_owned(), String::new());
    assert_eq!(value.validate().unwrap_err().pointer(), "/team");
}

#[test]
fn a_reference_or_an_object_is_an_enum_of_two() {
    let steps = service(r#""steps":{"a":{"$ref":"b"},"b":{"run":"ls"}}"#).unwrap().steps.unwrap();
    assert!(matches!(&steps["a"], StepOrReference::Reference(_)));
    assert_eq!(steps["b"], Step::new("ls").into());
    assert!(StepOrReference::from(Reference::new()).validate().is_err());
    assert!(service(r#""steps":{"b":{"run":"ls","login":true}}"#).is_err());
}

#[test]
fn the_branch_that_explains_most_is_taken() {
    let result = service(r#""result":{"output":"done","other":1}"#).unwrap().result;
    assert!(matches!(result, Some(plain::Result::Output(_))), "{result:?}");
}

#[test]
fn nested_alternatives_meet_a_limit() {
    let chain = |depth, end| format!("{}{end}{}", r#"{"next":"#.repeat(depth), "}".repeat(depth));
    assert!(decode::<Chain>(&chain(60, "{}")).is_ok());
    let error = decode::<Chain>(&chain(60, "1")).unwrap_err();
    assert_eq!(error.message(), "has too many nested alternatives to try");
    assert!(decode::<Chain>(&chain(5, r#"{"other":1}"#)).is_ok());
}

#[test]
fn versions_live_side_by_side() {
    let first: service::Limits = Limits::new().with_policy(LimitsPolicy::Hard);
    let second = service_v2::Service::new(service_v2::Limits::new().with_cores(2));
    assert!(first.validate().and(second.with_step(Step::new("ls")).validate()).is_ok());
}

#[test]
fn formats_refuse_only_when_asked_to() {
    for wrong in [r#""id":"7""#, r#""contact":"nobody""#, r#""home":"here""#] {
        assert!(service(wrong).is_ok() && customised(wrong).is_err(), "{wrong}");
    }
    let value =
        customised(r#""id":"00000000-0000-0000-0000-000000000000","home":"https://example.com/""#)
            .unwrap();
    assert_eq!((value.id, value.home.unwrap().scheme()), (Some(uuid::Uuid::nil()), "https"));
    assert!(customised(r#""home":"https://example.com/far/too/long/a/path""#).is_err());
}

#[test]
fn a_replaced_type_is_still_held_to_its_schema() {
    assert_eq!(customised(r#""timeout":"5s""#).unwrap().timeout, Some(Seconds("5s".to_owned())));
    assert_eq!(customised(r#""timeout":"soon""#).unwrap_err().pointer(), "/timeout");
}

#[test]
#[deny(unfulfilled_lint_expectations)]
fn renames_derives_and_deprecation() {
    let limits = custom::Limits::new().with_processors("2".to_owned());
    let value =
        custom::Service::new().with_version(custom::ServiceVersion::First).with_limits(limits);
    assert_eq!(
        serde_json::to_string(&value).unwrap(),
        r#"{"version":"1.0","limits":{"cpus":"2"}}"#
    );
    assert_eq!(custom::Task::new("ls").run, "ls");
    let origin = |x: u32| custom::ServiceOrigin::new(vec![x.into()]).unwrap();
    assert!(origin(1) < origin(2));
    #[expect(deprecated)]
    let links = value.links;
    assert_eq!(links, None);
}
