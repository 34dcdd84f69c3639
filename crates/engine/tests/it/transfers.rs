//! The record of what leaves the device.

use std::sync::{Arc, Mutex};

use nearside_engine::contracts::{ErrorCode, Escalation, ProviderType, TransferRecord};
use nearside_engine::host::{HostError, TransferLog};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait, unavailable,
};
use nearside_engine::testing::{ScriptedProvider, Step};
use serde_json::{Value, json};

use crate::support::{builder, cloud, local, plain, speaker, text};

/// With no list, it fails.
#[derive(Clone)]
struct Log(Option<Arc<Mutex<Vec<Value>>>>);

impl Log {
    fn new() -> Self {
        Self(Some(Arc::default()))
    }

    fn records(&self) -> Vec<Value> {
        self.0.as_ref().unwrap().lock().unwrap().clone()
    }
}

#[async_trait]
impl TransferLog for Log {
    async fn record(&self, transfer: &TransferRecord) -> Result<(), HostError> {
        self.0.as_ref().ok_or("the disk is full")?.lock().unwrap().push(json!(transfer));
        Ok(())
    }
}

#[tokio::test]
async fn a_record_says_why_the_device_did_not_serve_and_has_none_of_the_callers_text() {
    let broken = local("device");
    broken.set_capabilities(unavailable("Dear diary"));
    let too_long = local("device").plays([Step::Fail(ProviderError::too_long("Dear diary"))]);
    for (device, fields, expected) in [
        (speaker("device"), json!({}), json!([])),
        (
            broken,
            json!({}),
            json!([{"providerId": "device", "outcome": "rejected", "codes": ["capability_unavailable"]}]),
        ),
        (
            too_long,
            json!({}),
            json!([{"providerId": "device", "outcome": "failed", "errorClass": "CapabilityMismatch", "errorCode": "input_too_long"}]),
        ),
        (
            local("device"),
            json!({"modelProfile": "far-first"}),
            json!([{"providerId": "device", "outcome": "ranked_lower"}]),
        ),
    ] {
        let log = Log::new();
        let engine = builder(&[&device, &cloud("far").says("Dear diary")])
            .profile("far-first", ["far", "device"]);
        let mut request = json!(text(fields));
        (request["prompt"], request["requestId"]) = (json!("Dear diary"), json!("Dear diary"));
        engine.transfer_log(log.clone()).build().unwrap().run(text(request.clone())).await.unwrap();

        let [record] = &log.records()[..] else { panic!("{:?}", log.records()) };
        assert_eq!(record["device"], expected);
        assert_eq!(
            json!([record["providerId"], record["locality"], record["task"]]),
            json!(["far", "cloud", "text_to_text"])
        );
        assert!(
            record["bytes"].as_u64().unwrap() > 50 && !record.to_string().contains("diary"),
            "{record}"
        );
    }
}

#[tokio::test]
async fn work_on_the_device_is_no_transfer_and_an_escalation_is_one() {
    let says = |id, placement, name| {
        ScriptedProvider::chat(id, placement).says(json!({"name": name}).to_string())
    };
    let (device, log) = (says("device", ProviderType::Local, "Nobody"), Log::new());
    let engine = builder(&[&device, &says("desk", ProviderType::Edge, "Ada")]);
    let engine = engine.transfer_log(log.clone()).build().unwrap();
    let schema =
        json!({"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]});
    for (escalation, count) in [(Escalation::Off, 0), (Escalation::NoCloud, 1)] {
        let request = engine
            .options()
            .escalation(escalation)
            .extract_request("I am Ada.", schema.as_object().unwrap().clone());
        engine.run(request.unwrap()).await.unwrap();
        assert_eq!(log.records().len(), count);
    }
    let record = &log.records()[0];
    assert_eq!(
        json!([record["locality"], record["task"], record["device"][0]["outcome"]]),
        json!(["edge", "extract", "doubted"])
    );
}

/// Sends twice.
struct Reporting;

#[async_trait]
impl Provider for Reporting {
    fn declare(&self) -> Declaration {
        Declaration::text("reporting", ProviderType::Cloud).reports_transfers("api.example")
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        attempt.transfer(7).await?;
        attempt.transfer(5).await?;
        Ok(Completion::default())
    }
}

#[tokio::test]
async fn a_provider_that_reports_its_transfers_has_a_record_of_each() {
    let log = Log::new();
    let engine = builder(&[]).provider(Reporting).transfer_log(log.clone()).build().unwrap();
    engine.run(plain()).await.unwrap();
    let sent = Vec::from_iter(log.records().iter().map(|it| json!([it["host"], it["bytes"]])));
    assert_eq!(sent, [json!(["api.example", 7]), json!(["api.example", 5])]);
    let activity = engine.activity().next().unwrap();
    assert_eq!((activity.transfers, activity.transferred_bytes, activity.attempts), (2, 12, 0));
}

#[tokio::test]
async fn what_can_t_be_recorded_is_not_sent_and_the_device_steps_in() {
    let (far, device) = (cloud("far").says("Leaked"), local("device").says("Kept"));
    let engine = builder(&[&far, &device])
        .provider(Reporting)
        .profile("all", ["far", "reporting", "device"]);
    let engine = engine.transfer_log(Log(None)).build().unwrap();
    for profile in ["far", "reporting"] {
        let error = engine.run(text(json!({"modelProfile": profile}))).await.unwrap_err();
        assert_eq!(error.code(), Some(ErrorCode::TransferNotRecorded));
        assert!(error.message().ends_with("the disk is full"), "{error}");
    }
    assert_eq!(
        engine.run(text(json!({"modelProfile": "all"}))).await.unwrap().text().unwrap(),
        "Kept"
    );
    assert!(far.calls().is_empty() && engine.activity().all(|it| it.transfers == 0));
}
