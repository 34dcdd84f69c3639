//! The `schemars` feature gives the verdicts of `schemas/`, inside an application's own schema.

use nearside_contracts as contracts;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::json;

use super::CASES;

/// An application's type, with a type beside it that has the name of one of ours.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Envelope<T> {
    usage: Option<Usage>,
    body: T,
}

#[derive(JsonSchema)]
enum Usage {}

macro_rules! envelopes {
    ($settings:expr; $($name:ident)*) => {
        [$((
            <contracts::$name as contracts::Contract>::NAME,
            $settings.clone().into_generator().into_root_schema_for::<Envelope<contracts::$name>>(),
        )),*]
    };
}

fn envelopes(settings: &SchemaSettings) -> Vec<(&'static str, Schema)> {
    Vec::from(envelopes!(settings;
        ArtifactReadRequest DiagnosticPayload ErrorDetails ExecutionProvenance IndeRunError MediaArtifact
        MediaInput PrepareRequest ProviderCapabilitySnapshot ProviderDescriptor ProviderDynamicCapabilities RoutePlan
        RoutePlannerInput StreamEvent StreamRunHandle StreamTerminalOutcome TaskOutput TaskRequest
        TaskResult TelemetryEvent TelemetryPayload ValidationReport VoiceListing
    ))
}

#[test]
fn an_embedded_contract_gives_the_same_verdicts() {
    let inlined = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    for settings in [SchemaSettings::draft2020_12(), SchemaSettings::draft07(), inlined] {
        for (name, schema) in envelopes(&settings) {
            let validator = jsonschema::validator_for(schema.as_value()).unwrap();
            for (document, valid) in &CASES.iter().find(|it| it.schema == name).unwrap().documents {
                assert_eq!(
                    validator.is_valid(&json!({ "body": document })),
                    *valid,
                    "{name}: {document}"
                );
            }
        }
    }
}

#[test]
fn descriptions_come_along() {
    let canonical: serde_json::Value = contracts::schemas::TASK_REQUEST.parse().unwrap();
    let derived = schemars::schema_for!(contracts::TaskRequest).to_value();
    let prompt = "/properties/prompt/description";
    assert_eq!(derived["description"].as_str().unwrap(), canonical["description"]);
    assert_eq!(derived["$defs"]["TextRequest"].pointer(prompt), canonical.pointer(prompt));
}
