//! Living beside Hugging Face's own tools, and with mirrors.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use nearside_models::Store;
use tempfile::TempDir;

use crate::hub::{COMMIT, Fault, Hub, SIZE, WEIGHTS, on_main, pinned, weights};

/// Puts a file where `huggingface_hub` would, on a system without links.
fn save(cache: &Path, bytes: &[u8]) {
    let repo = cache.join("models--owner--model");
    fs::create_dir_all(repo.join("refs")).unwrap();
    fs::create_dir_all(repo.join("snapshots").join(COMMIT)).unwrap();
    fs::write(repo.join("refs/main"), COMMIT).unwrap();
    fs::write(repo.join("snapshots").join(COMMIT).join(WEIGHTS), bytes).unwrap();
}

#[tokio::test]
async fn a_file_in_their_cache_is_used_if_it_is_right() {
    for (theirs, downloads) in [(weights(), 0), (vec![9; SIZE], 1), (vec![9; 10], 1)] {
        for bundle in [pinned(), on_main().file(WEIGHTS)] {
            let (hub, cache) = (Hub::start(&[]).await, TempDir::new().unwrap());
            save(cache.path(), &theirs);
            let files = hub.store().hub_cache(cache.path()).fetch(&bundle, |_| ()).await.unwrap();
            assert!(fs::read(files.path(WEIGHTS)).unwrap() == weights());
            assert_eq!(hub.offsets().len(), downloads);
        }
    }
}

#[tokio::test]
async fn a_mirror_may_be_busy_and_need_not_give_lengths() {
    let hub = Hub::start(&[]).await;
    hub.state().head_faults.extend([(429, "retry-after: 0\r\n"), (502, "retry-after: 0\r\n")]);
    hub.state().hides_length = true;
    let files = hub.store().fetch(&on_main().file(WEIGHTS), |_| ()).await.unwrap();
    assert!(fs::read(files.path(WEIGHTS)).unwrap() == weights());
}

/// The test runs itself, to have an environment of its own.
#[tokio::test]
async fn their_login_and_their_offline_switch_are_obeyed() {
    const ROLE: &str = "NEARSIDE_TEST_OTHER_PROCESS";
    if env::var_os(ROLE).is_some() {
        let fetched = Store::from_env().fetch(&on_main().file(WEIGHTS), |_| ()).await;
        return println!(
            "outcome: {}",
            fetched.map_or_else(|it| it.to_string(), |_| "fetched".into())
        );
    }
    let (hub, home) = (Hub::start(&[Fault::Status(401)]).await, TempDir::new().unwrap());
    fs::write(home.path().join("token"), "hf_saved\r\n").unwrap();
    let fetch = async |variables: &[(&str, &str)]| {
        let (mut command, cache) =
            (Command::new(env::current_exe().unwrap()), TempDir::new().unwrap());
        command.args(["--nocapture", "their_login_and"]).env_clear().env("HF_HOME", home.path());
        command.envs([(ROLE, "1"), ("HF_ENDPOINT", &hub.url)]).envs(variables.iter().copied());
        command.env("NEARSIDE_CACHE", cache.path());
        let output = tokio::task::spawn_blocking(move || command.output()).await.unwrap();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };

    assert!(fetch(&[("HF_HUB_OFFLINE", "0")]).await.contains("outcome: fetched"));
    let sent: Vec<_> = hub.state().requests.drain(..).map(|it| it.authorization).collect();
    let saved = Some("Bearer hf_saved".to_owned());
    assert_eq!(sent, [saved.clone(), saved, None], "a login that is refused is left out");

    for name in ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "UNRELATED"] {
        let variables = [(name, "hf_set"), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "Yes")];
        assert!(fetch(&variables).await.contains("outcome: fetched"));
        assert!(hub.state().requests.drain(..).all(|it| it.authorization.is_none()), "{name}");
    }

    for name in ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"] {
        assert!(fetch(&[(name, "ON")]).await.contains(&format!("{name} forbids")));
    }
    save(&home.path().join("hub"), &weights());
    assert!(fetch(&[("HF_HUB_OFFLINE", "true")]).await.contains("outcome: fetched"));
    assert!(hub.state().requests.is_empty());
}
