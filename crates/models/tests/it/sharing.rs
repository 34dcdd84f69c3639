//! Cancelling, and several users of one cache.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use nearside_models::Store;
use tokio::sync::Notify;

use crate::hub::{Fault, Hub, SIZE, WEIGHTS, pinned, weights};

async fn until_arrived(hub: &Hub, bytes: u64) {
    while hub.store().plan(&pinned()).await.unwrap().unwrap().bytes != SIZE as u64 - bytes {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn dropping_a_fetch_cancels_it_and_the_next_resumes() {
    let hub = Hub::start(&[Fault::Stall(1000)]).await;
    let (store, bundle) = (hub.store(), pinned());
    tokio::select! {
        result = store.fetch(&bundle, |_| ()) => panic!("it was stalled, yet gave {result:?}"),
        () = until_arrived(&hub, 1000) => {}
    }
    assert_eq!(store.find(&bundle).unwrap(), None);
    store.fetch(&bundle, |_| ()).await.unwrap();
    assert_eq!(hub.offsets(), [0, 1000]);
}

#[tokio::test]
async fn concurrent_fetches_download_once() {
    let hub = Hub::start(&[]).await;
    let fetch = || {
        let store = hub.store();
        tokio::spawn(async move { store.fetch(&pinned(), |_| ()).await })
    };
    for task in [fetch(), fetch(), fetch()] {
        assert!(fs::read(task.await.unwrap().unwrap().path(WEIGHTS)).unwrap() == weights());
    }
    assert_eq!(hub.offsets(), [0]);
}

/// The test runs itself as the other process, which takes its store from the environment.
#[tokio::test]
async fn a_waiting_process_takes_over_from_a_killed_one() {
    const ROLE: &str = "NEARSIDE_TEST_OTHER_PROCESS";
    if env::var_os(ROLE).is_some() {
        Store::from_env().fetch(&pinned(), |_| ()).await.unwrap();
        return;
    }
    let hub = Hub::start(&[Fault::Stall(1000)]).await;
    let mut other = Command::new(env::current_exe().unwrap())
        .arg("a_waiting_process_takes_over_from_a_killed_one")
        .envs([(ROLE, "1"), ("HF_ENDPOINT", &hub.url), ("HF_TOKEN", "hf_x\n")])
        .env("NEARSIDE_CACHE", hub.cache.path())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    until_arrived(&hub, 1000).await;

    let (store, bundle, waiting) = (hub.store(), pinned(), Notify::new());
    let mut seen = Vec::new();
    let fetch = store.fetch(&bundle, |progress| {
        seen.push((progress.done, progress.is_waiting));
        waiting.notify_one();
    });
    let kill = async {
        waiting.notified().await;
        assert_eq!(hub.offsets(), [0]);
        other.kill().unwrap();
    };
    let (files, ()) = tokio::join!(fetch, kill);
    other.wait().unwrap();
    assert!(fs::read(files.unwrap().path(WEIGHTS)).unwrap() == weights());
    assert_eq!((seen[0], hub.offsets()), ((1000, true), vec![0, 1000]));
    assert_eq!(seen.last(), Some(&(SIZE as u64, false)));
    assert_eq!(hub.state().requests[0].authorization.as_deref(), Some("Bearer hf_x"));
}
