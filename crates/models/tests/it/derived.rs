//! Files made from a bundle's.

use std::path::PathBuf;
use std::{fs, io, thread};

use nearside_models::{Bundle, Error, Files, Source, Store};
use tempfile::TempDir;
use tokio::sync::oneshot;

use crate::hub::{Hub, REPO, WEIGHTS};

struct Setup {
    folder: TempDir,
    store: Store,
}

impl Setup {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("input"), "a").unwrap();
        Self { store: Store::at(folder.path().join("cache")), folder }
    }

    fn inputs(&self) -> Files {
        self.store
            .find(&Bundle::new(Source::folder(self.folder.path())).file("input"))
            .unwrap()
            .unwrap()
    }

    /// Derives a file that holds `content`, and returns what the file then holds.
    async fn derive(&self, content: &'static str) -> (String, PathBuf) {
        let inputs = self.inputs();
        let made = self.store.derive(&inputs, "out", move |draft| {
            fs::write(draft.path(), content).map_err(Error::from)
        });
        let path = made.await.unwrap();
        (fs::read_to_string(&path).unwrap(), path)
    }
}

#[tokio::test]
async fn it_is_made_again_only_when_stale_or_damaged() {
    let setup = Setup::new();
    let (first, second) = tokio::join!(setup.derive("one"), setup.derive("two"));
    assert_eq!(first, second);
    assert_eq!(setup.derive("unused").await, first);

    fs::write(setup.folder.path().join("input"), "changed").unwrap();
    assert_eq!(setup.derive("fresh").await, ("fresh".to_owned(), first.1.clone()));

    fs::write(&first.1, "cut").unwrap();
    assert_eq!(setup.derive("mended").await.0, "mended");
}

#[tokio::test]
async fn a_failure_leaves_nothing() {
    let setup = Setup::new();
    let (sender, path) = oneshot::channel();
    let inputs = setup.inputs();
    let failed = setup.store.derive(&inputs, "out", |draft| {
        fs::write(draft.path(), "half")?;
        sender.send(draft.path().to_owned()).unwrap();
        Err(Error::from(io::Error::other("no room")))
    });
    assert_eq!(failed.await.unwrap_err().to_string(), "no room");
    assert!(!path.await.unwrap().exists());
    assert_eq!(setup.derive("whole").await.0, "whole");
}

#[tokio::test]
async fn dropping_the_future_cancels_the_work() {
    let setup = Setup::new();
    let (sender, started) = oneshot::channel();
    let inputs = setup.inputs();
    let endless = setup.store.derive(&inputs, "out", |draft| {
        sender.send(draft.is_cancelled()).unwrap();
        while !draft.is_cancelled() {
            thread::yield_now();
        }
        Err(Error::from(io::Error::other("cancelled")))
    });
    tokio::select! {
        result = endless => panic!("it ended by itself: {result:?}"),
        cancelled = started => assert!(!cancelled.unwrap()),
    }
    assert_eq!(setup.derive("whole").await.0, "whole");
}

#[tokio::test]
async fn it_outlives_its_original_but_not_the_other_files() {
    let hub = Hub::start(&[]).await;
    hub.put("config.json", "{}");
    let (store, bundle) =
        (hub.store(), Bundle::new(Source::hub(REPO, "main")).file("config.json").file(WEIGHTS));
    let files = store.fetch(&bundle, |_| ()).await.unwrap();
    let path =
        store.derive(&files, "out", |draft| fs::write(draft.path(), "made").map_err(Error::from));
    let path = path.await.unwrap();

    store.discard(&bundle, WEIGHTS).unwrap();
    assert_eq!(store.find(&bundle).unwrap(), None);
    assert_eq!(
        store.open_derived(&bundle, WEIGHTS, "out").await.unwrap(),
        Some((files.clone(), path))
    );
    let [model] = &store.models().unwrap()[..] else { panic!("not one model") };
    assert_eq!((&*model.name, model.bytes()), (REPO, 6));

    fs::write(files.path("config.json"), "[]").unwrap();
    assert_eq!(store.open_derived(&bundle, WEIGHTS, "out").await.unwrap(), None);
}

/// A disk changes a file without changing its stamp. Here the receipt is given the new one.
#[cfg(unix)]
#[tokio::test]
async fn verifying_finds_damage_that_left_no_trace() {
    use std::os::unix::fs::MetadataExt;

    let (hub, bundle) = (Hub::start(&[]).await, crate::hub::pinned());
    let store = hub.store();
    let files = store.fetch(&bundle, |_| ()).await.unwrap();
    let make =
        |draft: &nearside_models::Draft| Ok::<_, Error>(fs::write(draft.path(), [1; 40_000])?);
    let derived = store.derive(&files, "out", make).await.unwrap();
    for path in [derived, files.path(WEIGHTS)] {
        store.verify(&bundle).await.unwrap();
        fs::write(&path, vec![0; fs::read(&path).unwrap().len()]).unwrap();
        let (now, receipt) = (fs::metadata(&path).unwrap(), path.with_added_extension("receipt"));
        let mut record: serde_json::Value =
            serde_json::from_slice(&fs::read(&receipt).unwrap()).unwrap();
        record["stamp"]["modified_ns"] = (now.mtime() * 1_000_000_000 + now.mtime_nsec()).into();
        record["stamp"]["changed"] = [now.ctime(), now.ctime_nsec()].into();
        fs::write(receipt, record.to_string()).unwrap();
        store.open(&bundle).await.unwrap().unwrap();

        let error = store.verify(&bundle).await.unwrap_err().to_string();
        assert!(error.starts_with(&format!("{} is damaged", path.display())) && !path.exists());
    }
    assert_eq!((store.damage(&bundle).unwrap().len(), store.models().unwrap()), (2, vec![]));
}

#[tokio::test]
async fn each_voice_and_each_gguf_model_of_a_repository_is_listed_by_itself() {
    let hub = Hub::start(&[]).await;
    let names = [
        "en/a.onnx",
        "en/a.onnx.json",
        "q4.gguf",
        "q8-00001-of-00002.gguf",
        "q8-00002-of-00002.gguf",
    ];
    names.iter().for_each(|name| hub.put(name, "x"));
    let (store, bundle) =
        (hub.store(), names.into_iter().fold(Bundle::new(Source::hub(REPO, "main")), Bundle::file));
    store.fetch(&bundle, |_| ()).await.unwrap();
    let listed = || {
        Vec::from_iter(
            store.models().unwrap().iter().map(|it| format!("{} {}", it.name, it.bytes())),
        )
    };
    assert_eq!(listed(), ["owner/model/q4.gguf 1", "owner/model/q8-00001-of-00002.gguf 2", "a 2"]);
    store.remove(&store.models().unwrap()[1].files).unwrap();
    assert_eq!(listed(), ["owner/model/q4.gguf 1", "a 2"]);
}
