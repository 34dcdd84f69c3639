//! Playback through a player program, which needs no audio library to build.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use nearside_engine::AudioFormat;
use nearside_engine::host::{HostError, Playback};
use tokio::io::AsyncWriteExt;
use tokio::process::Child;
use tokio::sync::Mutex;

use crate::process::{command, failure_reason};

/// How long a player may take to play the short silence that tests it. A Bluetooth speaker has to wake up.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// A program that plays raw samples from standard input. All take `--rate` and `--channels`.
#[derive(Debug)]
struct Player {
    program: &'static str,
    arguments: &'static [&'static str],
}

/// paplay is first because it serves PipeWire as well as PulseAudio.
const PLAYERS: &[Player] = &[
    Player {
        program: "paplay",
        arguments: &["--raw", "--format=s16ne", "--latency-msec=200", "--client-name=Nearside"],
    },
    Player { program: "pw-play", arguments: &["--raw", "--format=s16", "-"] },
    // Older versions have no `--raw`, and take standard input to be raw.
    Player { program: "pw-play", arguments: &["--format=s16", "-"] },
    Player {
        program: "aplay",
        arguments: &[
            "--quiet",
            "--file-type=raw",
            if cfg!(target_endian = "big") { "--format=S16_BE" } else { "--format=S16_LE" },
        ],
    },
];

#[derive(Debug, Default)]
pub(super) struct Output(Mutex<Option<Choice>>);

/// The player that worked, until it fails.
#[derive(Clone, Debug)]
struct Choice {
    player: &'static Player,
    failed: Arc<AtomicBool>,
}

impl Output {
    pub(super) async fn check(&self) -> Result<(), HostError> {
        self.choose().await.map(drop)
    }

    pub(super) async fn open(&self, format: AudioFormat) -> Result<Pipe, HostError> {
        Pipe::start(self.choose().await?, format)
    }

    /// A player is often installed without its sound server, so each is tested first.
    async fn choose(&self) -> Result<Choice, HostError> {
        let mut chosen = self.0.lock().await;
        if let Some(choice) = chosen.as_ref().filter(|c| !c.failed.load(Ordering::Relaxed)) {
            return Ok(choice.clone());
        }
        let mut failures: Vec<(&str, String)> = Vec::new();
        for player in PLAYERS {
            let choice = Choice { player, failed: Arc::default() };
            let failure = match tokio::time::timeout(PROBE_TIMEOUT, probe(choice.clone())).await {
                Ok(Ok(())) => return Ok(chosen.insert(choice).clone()),
                Ok(Err(error)) => error.to_string(),
                Err(_) => format!("{} did not respond", player.program),
            };
            failures.retain(|(program, _)| *program != player.program);
            failures.push((player.program, failure));
        }
        let failures: Vec<_> = failures.into_iter().map(|(_, failure)| failure).collect();
        Err(format!("no audio player works here ({})", failures.join("; ")).into())
    }
}

async fn probe(choice: Choice) -> Result<(), HostError> {
    let mut pipe = Pipe::start(choice, AudioFormat::mono(22_050))?;
    pipe.write(&[0; 256]).await?;
    pipe.finish().await
}

/// A running player. Dropping it kills the player, and its sound server discards what is queued.
pub(super) struct Pipe {
    choice: Choice,
    child: Option<Child>,
}

impl Pipe {
    fn start(choice: Choice, format: AudioFormat) -> Result<Self, HostError> {
        let Player { program, arguments } = choice.player;
        let started = command(program)
            .arg(format!("--rate={}", format.sample_rate()))
            .arg(format!("--channels={}", format.channels()))
            .args(*arguments)
            .spawn();
        match started {
            Ok(child) => Ok(Self { choice, child: Some(child) }),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(choice.fail("is not installed"))
            }
            Err(error) => Err(choice.fail(&format!("could not be started: {error}"))),
        }
    }
}

impl Choice {
    fn fail(&self, what: &str) -> HostError {
        self.failed.store(true, Ordering::Relaxed);
        format!("{} {what}", self.player.program).into()
    }
}

#[async_trait]
impl Playback for Pipe {
    async fn write(&mut self, samples: &[i16]) -> Result<(), HostError> {
        let stdin = self.child.as_mut().and_then(|child| child.stdin.as_mut());
        let bytes: Vec<_> = samples.iter().flat_map(|sample| sample.to_ne_bytes()).collect();
        if stdin.ok_or("the playback has ended")?.write_all(&bytes).await.is_ok() {
            return Ok(());
        }
        // What the player said as it quit is more use than "broken pipe".
        self.finish().await?;
        Err(self.choice.fail("quit before the sound had ended"))
    }

    async fn finish(&mut self) -> Result<(), HostError> {
        let Some(child) = self.child.take() else { return Ok(()) };
        let output = child.wait_with_output().await?;
        if output.status.success() {
            return Ok(());
        }
        Err(self.choice.fail(&format!("failed: {}", failure_reason(&output))))
    }
}
