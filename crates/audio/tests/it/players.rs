//! The choice of a player, with shell scripts in place of the real ones.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use nearside_engine::contracts::ErrorCode;

use crate::sandbox::{self, RATE, engine, samples, tone, until};

const RECORDS: &str = r#"exec cat > "$0.heard""#;
const REFUSES: &str = "echo 'Connection refused' >&2; exit 1";

fn install(home: &Path, player: &str, script: &str) {
    fs::write(home.join(player), format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(home.join(player), fs::Permissions::from_mode(0o755)).unwrap();
}

#[tokio::test]
async fn the_first_player_that_works_is_used_until_it_fails() {
    let Some(home) = sandbox::enter(&["cat"]) else { return };
    let engine = engine();
    install(&home, "paplay", REFUSES);
    install(&home, "pw-play", RECORDS);
    install(&home, "aplay", RECORDS);
    engine.run(tone(1, 2)).await.unwrap();
    assert_eq!(samples(&home.join("pw-play.heard")).len(), 2 * RATE);
    assert!(!home.join("aplay.heard").exists());

    install(&home, "pw-play", REFUSES);
    let error = engine.run(tone(1, 5)).await.unwrap_err();
    assert!(error.message().contains("pw-play failed: Connection refused"), "{error}");
    engine.run(tone(1, 1)).await.unwrap();
    assert_eq!(samples(&home.join("aplay.heard")).len(), RATE);
}

#[tokio::test]
async fn with_no_player_the_refusal_says_what_was_tried() {
    let Some(home) = sandbox::enter(&[]) else { return };
    install(&home, "paplay", REFUSES);
    let error = engine().run(tone(1, 1)).await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::AudioOutputUnavailable));
    let tried =
        "paplay failed: Connection refused; pw-play is not installed; aplay is not installed";
    assert!(error.message().contains(tried), "{error}");
}

#[tokio::test]
async fn dropping_a_run_ends_the_player() {
    let Some(home) = sandbox::enter(&["cat", "sleep"]) else { return };
    let engine = engine();
    install(&home, "paplay", RECORDS);
    engine.run(tone(1, 1)).await.unwrap();
    install(&home, "paplay", r#"echo /proc/$$ > "$0.process"; exec sleep 100"#);
    let process = || fs::read_to_string(home.join("paplay.process")).unwrap_or_default();
    tokio::select! {
        _ = engine.run(tone(1, 9)) => panic!("the run ended"),
        () = until("the player runs", || process().ends_with('\n')) => {}
    }
    until("the player is gone", || !Path::new(process().trim()).exists()).await;
}
