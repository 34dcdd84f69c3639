//! Files whose size and checksum only the hub knows.

use std::fs;

use nearside_models::{Bundle, Error, Source};

use crate::hub::{COMMIT, Fault, Hub, REPO, SIZE, WEIGHTS, on_main, pinned, weights};

#[tokio::test]
async fn a_branch_is_resolved_once_and_then_needs_no_network() {
    let hub = Hub::start(&[]).await;
    hub.put("sub/my config.json", "{}");
    let bundle = on_main().file("sub/my config.json").optional("absent.json").safetensors(WEIGHTS);
    assert_eq!(hub.store().find(&bundle).unwrap(), None);

    let plan = hub.store().plan(&bundle).await.unwrap().unwrap();
    assert_eq!((plan.bytes, plan.total_bytes), (50_002, 50_002));
    assert_eq!(
        (&*plan.name, plan.url, plan.destination),
        (REPO, format!("{}/{REPO}", hub.url), hub.cached(""))
    );
    assert_eq!(fs::read_dir(hub.cache.path()).unwrap().count(), 0);

    let mut seen = Vec::new();
    let files = hub.store().fetch(&bundle, |p| seen.push((p.done, p.total))).await.unwrap();
    assert!(seen.is_sorted(), "{seen:?}");
    assert_eq!((seen[0], seen[seen.len() - 1]), ((0, 50_002), (50_002, 50_002)));
    assert_eq!(fs::read(files.path("sub/my config.json")).unwrap(), b"{}");
    assert_eq!(files.shards(WEIGHTS), [hub.cached(WEIGHTS)]);
    assert_eq!(files.get("absent.json"), None);

    hub.state().requests.clear();
    assert_eq!(hub.store().find(&bundle).unwrap().as_ref(), Some(&files));
    assert_eq!(hub.store().plan(&bundle).await.unwrap(), None);
    assert_eq!(
        hub.store().fetch(&bundle, |_| panic!("nothing is downloaded")).await.unwrap(),
        files
    );
    assert!(hub.state().requests.is_empty());
}

#[tokio::test]
async fn a_revision_may_have_slashes() {
    let (hub, bundle) = (Hub::start(&[]).await, Bundle::new(Source::hub(REPO, "refs/pr/1")));
    let files = hub.store().fetch(&bundle.file(WEIGHTS), |_| ()).await.unwrap();
    assert_eq!(files.path(WEIGHTS), hub.cached(WEIGHTS));
}

#[tokio::test]
async fn a_pinned_bundle_is_planned_offline() {
    let hub = Hub::start(&[]).await;
    assert_eq!(hub.store().plan(&pinned()).await.unwrap().unwrap().bytes, SIZE as u64);
    assert!(hub.state().requests.is_empty());
}

/// The records of layout `v1`, as its first release wrote them.
#[tokio::test]
async fn a_cache_from_the_first_release_opens() {
    let hub = Hub::start(&[]).await;
    let refs = hub.cache.path().join("v1/hub/owner--model/refs");
    let entry = r#"{"name":"empty","size":0,"checksum":{"git_blob":"e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}}"#;
    fs::create_dir_all(&refs).unwrap();
    fs::create_dir_all(hub.cached("")).unwrap();
    fs::write(
        refs.join("c33bcb8836f5cfda9ffd6928.json"),
        format!(r#"{{"commit":"{COMMIT}","files":{{"empty":[{entry}]}}}}"#),
    )
    .unwrap();
    fs::write(hub.cached("empty"), "").unwrap();
    assert!(hub.store().open(&on_main().file("empty")).await.unwrap().is_some());
}

#[tokio::test]
async fn redirects_are_followed_and_the_token_stays_with_the_hub() {
    let (hub, storage) = (Hub::start(&[]).await, Hub::start(&[Fault::Cut(100)]).await);
    hub.state().storage = Some(storage.url.clone());
    hub.put("config.json", "{}");
    let bundle = on_main().file("config.json").file(WEIGHTS);
    let files = hub.store().token("hf_x").fetch(&bundle, |_| ()).await.unwrap();
    assert!(fs::read(files.path(WEIGHTS)).unwrap() == weights());
    assert_eq!(storage.offsets(), [0, 100]);
    let requests = hub.state().requests.clone();
    assert!(requests.iter().all(|it| it.authorization.as_deref() == Some("Bearer hf_x")));
    assert!(storage.state().requests.iter().all(|it| it.authorization.is_none()));
    assert_eq!(requests.iter().filter(|it| it.path.contains("/main/")).count(), 1);
}

#[tokio::test]
async fn what_the_hub_reports_is_verified() {
    for (name, checksum) in [("config.json", "git object id"), (WEIGHTS, "SHA-256")] {
        let hub = Hub::start(&[Fault::Flip]).await;
        hub.put("config.json", "{}");
        let error = hub.store().fetch(&on_main().file(name), |_| ()).await.unwrap_err();
        assert!(
            matches!(error, Error::Corrupt { .. }) && error.to_string().contains(checksum),
            "{error}"
        );
    }
}

#[tokio::test]
async fn shards_stand_in_for_one_file() {
    let hub = Hub::start(&[]).await;
    hub.put(
        "w/big.safetensors.index.json",
        r#"{"weight_map":{"a":"2.safetensors","b":"1.safetensors","c":"2.safetensors"}}"#,
    );
    hub.put("w/1.safetensors", "one");
    let bundle = on_main().safetensors("w/big.safetensors");
    let error = hub.store().plan(&bundle).await.unwrap_err();
    assert_eq!(error.to_string(), "w/2.safetensors was not found in owner/model at revision main");

    hub.put("w/2.safetensors", "two");
    assert_eq!(hub.store().plan(&bundle).await.unwrap().unwrap().bytes, 6);
    hub.store().fetch(&bundle, |_| ()).await.unwrap();
    let files = hub.store().find(&bundle).unwrap().unwrap();
    assert_eq!(
        files.shards("w/big.safetensors"),
        [hub.cached("w/1.safetensors"), hub.cached("w/2.safetensors")]
    );
}

#[tokio::test]
async fn a_malformed_index_is_refused() {
    for index in [r#"{"weight_map":{"a":"../a.safetensors"}}"#, r#"{"weight_map":{}}"#, "<html>"] {
        let hub = Hub::start(&[]).await;
        hub.put("big.safetensors.index.json", index);
        let error = hub.store().plan(&on_main().safetensors("big.safetensors")).await.unwrap_err();
        assert!(
            error.to_string().starts_with("big.safetensors.index.json is not an index of shards: "),
            "{error}"
        );
    }
}

#[tokio::test]
async fn malformed_names_are_refused_before_any_request() {
    let hub = Hub::start(&[]).await;
    let named = |repo, revision, file| Bundle::new(Source::hub(repo, revision)).file(file);
    let bundles = [
        named("", "main", "a"),
        named("../model", "main", "a"),
        named("https://example.com/owner/model", "main", "a"),
        named("a/b/c", "main", "a"),
        named(REPO, "..", "a"),
        named(REPO, "main", "../a"),
        named(REPO, "main", "/a"),
        named(REPO, "main", "C:\\a"),
        on_main().pinned("a", 1, &"0".repeat(64)),
        Bundle::new(Source::hub(REPO, COMMIT)).pinned("a", 1, "short"),
    ];
    for bundle in bundles {
        assert!(
            matches!(hub.store().fetch(&bundle, |_| ()).await, Err(Error::Invalid(_))),
            "{bundle:?}"
        );
    }
    let error = hub.store().endpoint("no scheme").plan(&pinned()).await.unwrap_err();
    assert!(error.to_string().contains("HF_ENDPOINT"), "{error}");
    assert!(hub.state().requests.is_empty());
}
