use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use nearside_contracts::{ErrorClass, StreamTerminalOutcome};
use nearside_engine::host::{Credentials, HostError, Secret};
use nearside_engine::provider::async_trait;
use nearside_engine::{Engine, Toolbox};
use serde_json::json;

use super::process::{PATIENCE, Process};
use super::{
    QUESTION, answers_properly, ask, default_gguf, first_text, gguf, in_process, provider, rest,
};

/// With these an answer goes on for far longer than any test, and keeps the server's one slot.
const ENDLESS: [&str; 3] = ["--ignore-eos", "-c", "8192"];

async fn llama_server(options: &[&str]) -> Process {
    serving(gguf().await, options).await
}

async fn serving(model: PathBuf, options: &[&str]) -> Process {
    let mut command = Command::new("llama-server");
    command.arg("-m").arg(model).args([
        "--host",
        "127.0.0.1",
        "--port",
        "0",
        "-np",
        "1",
        "-t",
        "1",
    ]);
    Process::start(command.args(options)).await
}

/// The server goes first, since its id sorts before the spare's.
fn with_spare(server: &Process) -> Engine {
    Engine::builder().provider(provider(server, "any")).provider(in_process()).build().unwrap()
}

struct Key(&'static str);

#[async_trait]
impl Credentials for Key {
    async fn secret(
        &self,
        _context: Option<&str>,
        _provider_id: &str,
    ) -> Result<Option<Secret>, HostError> {
        Ok(Some(Secret::new(self.0)))
    }
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn it_answers_the_right_key_within_its_context() {
    let server = llama_server(&["-c", "512", "--api-key", "right-key"]).await;
    let engine = |key| {
        Engine::builder().provider(provider(&server, "any")).credentials(Key(key)).build().unwrap()
    };
    answers_properly(&engine("right-key")).await;

    let refused = engine("wrong-key").run(ask(QUESTION, json!({}))).await.unwrap_err();
    assert_eq!(
        (refused.class(), refused.is_retryable()),
        (ErrorClass::AuthError, false),
        "{refused}"
    );

    let overflow = engine("right-key").run(ask(&"word ".repeat(600), json!({}))).await.unwrap_err();
    assert_eq!(
        (overflow.class(), overflow.provider_id()),
        (ErrorClass::CapabilityMismatch, Some("server"))
    );
    assert!(overflow.message().contains("512"), "{overflow}");
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn cancelling_frees_the_server() {
    let server = llama_server(&ENDLESS).await;
    let engine = Engine::builder().provider(provider(&server, "any")).build().unwrap();
    let mut events = engine.stream(ask(QUESTION, json!({}))).await.unwrap();
    first_text(&mut events).await;
    events.cancel("enough");
    assert!(matches!(rest(events).await.1, StreamTerminalOutcome::Cancelled(_)));

    // The slot comes free only if the server saw the connection close.
    let next = engine.run(ask(QUESTION, json!({ "maxOutputTokens": 1 })));
    assert_eq!(tokio::time::timeout(PATIENCE, next).await.unwrap().unwrap().text(), Some("The"));
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn killed_before_its_first_token_it_gives_way_to_the_model_in_process() {
    let server = llama_server(&["-c", "512"]).await;
    let engine = with_spare(&server);
    let events = engine.stream(ask(QUESTION, json!({ "maxOutputTokens": 8 }))).await.unwrap();
    // The route is chosen. Stopped, the server takes in the request and can't answer it, however long the pause.
    server.signal("STOP");
    tokio::time::sleep(Duration::from_millis(200)).await;
    server.signal("KILL");

    let (deltas, outcome) = rest(events).await;
    assert!(deltas.concat().contains("Paris"), "{outcome:?}");
    let provenance = &json!(outcome)["provenance"];
    assert_eq!(
        [&provenance["attempts"][0]["errorClass"], &provenance["providerId"]],
        ["Unavailable", "spare"]
    );
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn killed_after_its_first_token_it_leaves_one_error_with_the_text() {
    let server = llama_server(&ENDLESS).await;
    let engine = with_spare(&server);
    let mut events = engine.stream(ask(QUESTION, json!({}))).await.unwrap();
    let first = first_text(&mut events).await;
    server.signal("KILL");

    let (deltas, outcome) = rest(events).await;
    let outcome = json!(outcome);
    assert_eq!(
        [&outcome["error"]["errorClass"], &outcome["partialText"]],
        ["Unavailable", &(first + &deltas.concat())]
    );
    assert_eq!(outcome["provenance"]["attemptCount"], 1);
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn its_log_probabilities_are_near_those_of_the_model_in_process() {
    let server = llama_server(&["-c", "512"]).await;
    let engine = with_spare(&server);
    let mut first_tokens = Vec::new();
    for provider in ["server", "spare"] {
        let request = json!({
            "schemaVersion": "1.0",
            "task": {"kind": "chat"},
            "chat": {"messages": [{"role": "user", "content": QUESTION}], "logprobs": 0},
            "generation": {"temperature": 0, "maxOutputTokens": 8},
            "modelProfile": provider,
        });
        let request: nearside_contracts::TaskRequest = serde_json::from_value(request).unwrap();
        let result = json!(engine.run(request).await.unwrap());
        assert_eq!(
            (&result["provenance"]["providerId"], result.get("warnings")),
            (&json!(provider), None)
        );
        let first = &result["output"]["logprobs"][0];
        first_tokens.push((first["token"].clone(), first["logprob"].as_f64().unwrap().exp()));
    }
    let [theirs, ours] = &first_tokens[..] else { unreachable!("there are two providers") };
    assert!(theirs.0 == ours.0 && (theirs.1 - ours.1).abs() < 0.1, "{first_tokens:?}");
}

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Order {
    number: u32,
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn with_the_default_model_it_fills_a_type_and_makes_a_round_trip_to_a_tool() {
    let server = serving(default_gguf().await, &["-c", "2048", "--jinja"]).await;
    let engine = Engine::builder().provider(provider(&server, "any")).build().unwrap();
    let (greedy, question) = (engine.options().temperature(0.0), "When does my order 4711 arrive?");
    assert_eq!(greedy.extract::<Order>(question).await.unwrap(), Order { number: 4711 });

    let status = async |Order { number }| {
        (number == 4711).then_some("It arrives on Thursday.").ok_or("no such order")
    };
    let toolbox = Toolbox::new().tool("order_status", "Looks up the status of an order.", status);
    let answer = greedy.run_tools(question, &toolbox).await.unwrap();
    assert!(answer.text.contains("Thursday"), "{answer:?}");
}
