//! Real playback, into the null sink of a private PulseAudio server.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tokio::process::{Child, Command};

use crate::sandbox::{self, RATE, engine, samples, tone, until};

const QUIET: i16 = 4_000;
const LOUD: i16 = 10_000;

/// A sound server, and a recording of all that is played on it.
struct SoundServer {
    recording: PathBuf,
    _processes: [Child; 2],
}

impl SoundServer {
    async fn open(home: &Path) -> Self {
        let socket = home.join("socket");
        fs::write(home.join(".asoundrc"), "pcm.!default { type pulse }").unwrap();
        let server = Command::new("pulseaudio")
            .args(["-n", "--exit-idle-time=-1", "--disable-shm", "--log-level=error"])
            .arg(format!("--load=module-null-sink rate={RATE} channels=1 norewinds=1"))
            .arg(format!("--load=module-native-protocol-unix auth-anonymous=1 socket={socket:?}"))
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        until("the server listens", || socket.exists()).await;
        let recording = home.join("recording");
        let recorder = Command::new("parec")
            .args(["--device=null.monitor", "--format=s16ne", "--channels=1", "--latency-msec=50"])
            .arg(format!("--rate={RATE}"))
            .stdout(File::create(&recording).unwrap())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        until("the recording starts", || !samples(&recording).is_empty()).await;
        Self { recording, _processes: [recorder, server] }
    }

    /// The level of each sample so far that is not silent. A busy machine adds gaps, not sound.
    fn sound(&self) -> Vec<i16> {
        samples(&self.recording).iter().map(|s| s.abs()).filter(|&level| level > 1_000).collect()
    }

    /// The same, once two more seconds have been recorded.
    async fn settled_sound(&self) -> Vec<i16> {
        let end = samples(&self.recording).len() + 2 * RATE;
        until("the recording goes on", || samples(&self.recording).len() > end).await;
        self.sound()
    }
}

fn seconds(sound: &[i16], level: i16) -> f64 {
    sound.iter().filter(|heard| heard.abs_diff(level) < 1_000).count() as f64 / RATE as f64
}

async fn plays_two_utterances_whole_and_in_turn(home: &Path) {
    let (server, engine) = (SoundServer::open(home).await, engine());
    let (first, second) = tokio::join!(engine.run(tone(QUIET, 2)), engine.run(tone(LOUD, 1)));
    first.and(second).unwrap();

    let sound = server.settled_sound().await;
    let (quiet, loud) = (seconds(&sound, QUIET), seconds(&sound, LOUD));
    assert!((quiet - 2.0).abs() < 0.2 && (loud - 1.0).abs() < 0.15, "{quiet} s, then {loud} s");
    let change = sound.iter().position(|&level| level > LOUD - 1_000).unwrap();
    assert!(seconds(&sound[change..], QUIET) < 0.05, "the first went on into the second");
}

async fn falls_silent_on_cancel(home: &Path) {
    let (server, engine) = (SoundServer::open(home).await, engine());
    let mut stream = engine.stream(tone(QUIET, 120)).await.unwrap();
    tokio::select! {
        () = async { while stream.next().await.is_some() {} } => panic!("the run ended"),
        () = until("there is sound", || server.sound().len() > RATE / 2) => {}
    }
    stream.cancel("enough");
    while stream.next().await.is_some() {}
    let at_cancel = seconds(&server.sound(), QUIET);

    // The pipe to a player holds 1.5 s, so letting it run dry would be heard.
    let in_all = seconds(&server.settled_sound().await, QUIET);
    assert!(in_all - at_cancel < 1.0, "{at_cancel} s at the cancel, {in_all} s in all");
    assert_eq!(seconds(&server.settled_sound().await, QUIET), in_all);
    engine.run(tone(LOUD, 1)).await.unwrap();
}

/// With the `rodio` feature no player is used, and these test the device.
macro_rules! through {
    ($player:ident) => {
        mod $player {
            use super::*;

            const PROGRAMS: &[&str] = &["pulseaudio", "parec", stringify!($player)];

            #[tokio::test]
            #[ignore = "needs PulseAudio and ALSA's utilities and plugins"]
            async fn utterances_play_whole_and_in_turn() {
                let Some(home) = sandbox::enter(PROGRAMS) else { return };
                plays_two_utterances_whole_and_in_turn(&home).await;
            }

            #[tokio::test]
            #[ignore = "needs PulseAudio and ALSA's utilities and plugins"]
            async fn a_cancel_brings_silence() {
                let Some(home) = sandbox::enter(PROGRAMS) else { return };
                falls_silent_on_cancel(&home).await;
            }
        }
    };
}

through!(paplay);
#[cfg(not(feature = "rodio"))]
through!(aplay);
