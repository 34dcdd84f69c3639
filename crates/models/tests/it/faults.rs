//! Downloads that go wrong, and caches that were damaged.

use std::fs;
use std::time::{Duration, SystemTime};

use nearside_models::Error;

use crate::hub::Fault::{
    self, Cut, Flip, IgnoreRange, RedirectToSelf, Says, Stall, Status, TooLong, WrongRange,
};
use crate::hub::{Hub, SIZE, WEIGHTS, pinned, weights};

const PARTIAL: &str = "model.safetensors.partial";

#[tokio::test]
async fn a_download_recovers() {
    let cases: [(&[Fault], &[usize]); 7] = [
        (&[], &[0]),
        (&[Cut(1000)], &[0, 1000]),
        (&[Cut(10), Cut(10), Cut(10), Cut(10)], &[0, 10, 20, 30, 40]),
        (&[Status(503), Status(429)], &[0, 0, 0]),
        (&[Cut(1000), IgnoreRange], &[0, 1000]),
        (&[Cut(1000), WrongRange], &[0, 1000, 0]),
        (&[Cut(1000), Status(416)], &[0, 1000, 0]),
    ];
    for (faults, offsets) in cases {
        let hub = Hub::start(faults).await;
        let files = hub.store().fetch(&pinned(), |_| ()).await.unwrap();
        assert!(fs::read(files.path(WEIGHTS)).unwrap() == weights(), "{faults:?}");
        assert_eq!(hub.offsets(), offsets, "{faults:?}");
    }
}

#[tokio::test]
async fn a_failed_download_names_its_cause_and_leaves_nothing() {
    let cases: [(&[Fault], &str, bool); 10] = [
        (&[Flip], "is corrupt and was discarded: expected SHA-256", true),
        (&[TooLong], "longer than the expected 50000 bytes", true),
        (&[Status(503); 6], "HTTP 503", true),
        (&[Says(429, "ratelimit: \"resolvers\";r=0;t=290\r\n")], "try again in 290 s", true),
        (&[Says(403, "x-error-message: It is gated.\r\n")], "HTTP 403: It is gated.", false),
        (
            &[Says(404, "x-error-code: RevisionNotFound\r\nx-error-message: Invalid rev id\r\n")],
            "Invalid rev id",
            false,
        ),
        (&[Status(401)], "HF_TOKEN", false),
        (&[Status(404)], "model.safetensors was not found in owner/model", false),
        (&[Status(418)], "HTTP 418", false),
        (&[RedirectToSelf; 11], "more than 10 redirects", false),
    ];
    for (faults, cause, retryable) in cases {
        let hub = Hub::start(faults).await;
        let error = hub.store().fetch(&pinned(), |_| ()).await.unwrap_err();
        assert!(error.to_string().contains(cause), "{faults:?}: {error}");
        assert_eq!(error.is_retryable(), retryable, "{error}");
        assert!(!hub.cached(WEIGHTS).exists() && !hub.cached(PARTIAL).exists(), "{faults:?}");
        assert_eq!(hub.store().find(&pinned()).unwrap(), None);
        hub.store().fetch(&pinned(), |_| ()).await.expect("a later try works");
    }
}

#[tokio::test]
async fn a_silent_server_is_given_up() {
    let hub = Hub::start(&[Stall(0); 3]).await;
    let store = hub.store().stall_timeout(Duration::from_millis(50));
    let error = store.fetch(&pinned(), |_| ()).await.unwrap_err();
    assert!(error.to_string().ends_with("nothing arrived for 50ms"), "{error}");
}

#[tokio::test]
async fn what_an_earlier_run_left_is_used_only_if_it_is_right() {
    let cases: [(Vec<u8>, &[usize]); 5] = [
        (weights()[..700].to_vec(), &[700]),
        (weights(), &[]),
        (vec![9; 700], &[700, 0]),
        (vec![9; SIZE], &[0]),
        (vec![9; SIZE + 1], &[0]),
    ];
    for (left, offsets) in cases {
        let hub = Hub::start(&[]).await;
        fs::create_dir_all(hub.cached("")).unwrap();
        fs::write(hub.cached(PARTIAL), left).unwrap();
        assert_eq!(hub.store().find(&pinned()).unwrap(), None);
        hub.store().fetch(&pinned(), |_| ()).await.unwrap();
        assert!(fs::read(hub.cached(WEIGHTS)).unwrap() == weights());
        assert_eq!(hub.offsets(), offsets);
    }
}

#[tokio::test]
async fn a_file_damaged_in_the_cache_is_no_model() {
    for damaged in [weights()[..700].to_vec(), vec![9; SIZE]] {
        let hub = Hub::start(&[]).await;
        let store = hub.store();
        store.fetch(&pinned(), |_| ()).await.unwrap();
        let date = fs::metadata(hub.cached(WEIGHTS)).unwrap().modified().unwrap();
        fs::write(hub.cached(WEIGHTS), damaged).unwrap();
        let file = fs::File::options().write(true).open(hub.cached(WEIGHTS)).unwrap();
        file.set_modified(if cfg!(unix) { date } else { SystemTime::UNIX_EPOCH }).unwrap();
        assert_eq!(store.open(&pinned()).await.unwrap(), None);
        assert_eq!(store.find(&pinned()).unwrap(), None);
        assert!(store.damage(&pinned()).unwrap()[0].to_string().contains("safetensors is damaged"));
        store.fetch(&pinned(), |_| ()).await.unwrap();
        assert!(store.damage(&pinned()).unwrap().is_empty());
        assert!(fs::read(hub.cached(WEIGHTS)).unwrap() == weights());
    }
}

#[tokio::test]
async fn a_file_copied_into_the_cache_needs_no_network() {
    let hub = Hub::start(&[]).await;
    fs::create_dir_all(hub.cached("")).unwrap();
    fs::write(hub.cached(WEIGHTS), weights()).unwrap();
    assert_eq!(
        hub.store().fetch(&pinned(), |_| ()).await.unwrap().path(WEIGHTS),
        hub.cached(WEIGHTS)
    );
    assert!(hub.state().requests.is_empty());
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_named() {
    let hub = Hub::start(&[]).await;
    fs::write(hub.cache.path().join("v1"), "in the way").unwrap();
    let error = hub.store().fetch(&pinned(), |_| ()).await.unwrap_err();
    assert!(matches!(error, Error::Io(_)));
    assert!(error.to_string().contains(hub.cache.path().to_str().unwrap()), "{error}");
}

#[tokio::test]
async fn secrets_are_never_shown() {
    let hub = Hub::start(&[Status(403)]).await;
    let store =
        hub.store().endpoint(hub.url.replace("//", "//me:hush@") + "/?key=hush").token("hush");
    let plan = store.plan(&pinned()).await.unwrap();
    let error = store.fetch(&pinned(), |_| ()).await.unwrap_err();
    let shown = format!("{store:?} {plan:?} {error} {error:?}");
    assert!(!shown.contains("hush"), "{shown}");
}
