use std::process::Command;

use nearside_contracts::ErrorClass;
use nearside_engine::Engine;
use serde_json::json;

use super::process::Process;
use super::{QUESTION, answers_properly, ask, gguf, provider};

#[tokio::test]
#[ignore = "needs ollama"]
async fn it_answers_with_a_model_that_it_has() {
    let model = gguf().await;
    let mut serve = Command::new("ollama");
    serve
        .arg("serve")
        .env("OLLAMA_HOST", "127.0.0.1:0")
        .env("OLLAMA_NO_CLOUD", "1")
        .env_remove("OLLAMA_MODELS");
    let server = Process::start(&mut serve).await;

    let home = server.home.path();
    std::os::unix::fs::symlink(model, home.join("model.gguf")).unwrap();
    std::fs::write(home.join("Modelfile"), "FROM ./model.gguf\nPARAMETER num_thread 1\n").unwrap();
    let mut create = Command::new("ollama");
    create
        .args(["create", "small"])
        .current_dir(home)
        .env("HOME", home)
        .env("OLLAMA_HOST", &server.origin);
    let created = create.output().unwrap();
    assert!(created.status.success(), "{}", String::from_utf8_lossy(&created.stderr));

    let engine = |model| Engine::builder().provider(provider(&server, model)).build().unwrap();
    answers_properly(&engine("small")).await;

    let unknown = engine("missing").run(ask(QUESTION, json!({}))).await.unwrap_err();
    assert_eq!(
        (unknown.class(), unknown.provider_id()),
        (ErrorClass::CapabilityMismatch, Some("server")),
        "{unknown}"
    );
}
