//! A speaker is chosen by the environment, so each of its tests runs in a process of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use nearside_audio::Speaker;
use nearside_engine::contracts::{ProviderType, TaskRequest};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::{Audio, AudioFormat, Engine};
use serde_json::json;

pub(crate) const RATE: usize = 22_050;
const HOME: &str = "NEARSIDE_TEST_HOME";

/// In the test's own process, its home folder. Before that, runs the test in such a process, where
/// the `PATH` is that folder and holds only `programs`, and returns `None` if it passed.
pub(crate) fn enter(programs: &[&str]) -> Option<PathBuf> {
    if let Some(home) = env::var_os(HOME) {
        return Some(home.into());
    }
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    for program in programs {
        std::os::unix::fs::symlink(find(program), home.join(program)).unwrap();
    }
    let output = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--include-ignored"])
        .env_clear()
        .envs([HOME, "HOME", "PATH", "XDG_RUNTIME_DIR"].map(|name| (name, home)))
        .env("PULSE_SERVER", home.join("socket"))
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
    None
}

fn find(program: &str) -> PathBuf {
    env::split_paths(&env::var_os("PATH").unwrap())
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{program} is not installed"))
}

/// Waits for something that is bound to happen, however busy the machine is.
pub(crate) async fn until(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// The samples in a file of raw audio, which may not exist yet.
pub(crate) fn samples(path: &Path) -> Vec<i16> {
    let bytes = fs::read(path).unwrap_or_default();
    bytes.as_chunks().0.iter().map(|&pair| i16::from_ne_bytes(pair)).collect()
}

/// Speaks "LEVEL SECONDS" as a square wave, whose level tells the utterances in a recording apart.
struct Tones;

#[async_trait]
impl Provider for Tones {
    fn declare(&self) -> Declaration {
        Declaration::speech("tones", ProviderType::Local)
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let (level, seconds) = attempt.speech().unwrap().text.split_once(' ').unwrap();
        let level: i16 = level.parse().unwrap();
        for _ in 0..seconds.parse().unwrap() {
            let wave = (0..RATE).map(|i| if i / 225 % 2 == 0 { level } else { -level });
            attempt.audio(Audio::new(AudioFormat::mono(RATE as u32), wave.collect())).await;
        }
        Ok(Completion::default())
    }
}

pub(crate) fn engine() -> Engine {
    Engine::builder().provider(Tones).audio_output(Speaker::new()).build().unwrap()
}

pub(crate) fn tone(level: i16, seconds: usize) -> TaskRequest {
    serde_json::from_value(json!({
        "schemaVersion": "1.0",
        "task": { "kind": "text_to_speech" },
        "speech": { "text": format!("{level} {seconds}"), "locale": "en" },
        "delivery": { "mode": "playback" },
    }))
    .unwrap()
}
