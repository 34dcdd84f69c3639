//! A long text costs no more memory, and no longer a wait, than a short one.

use nearside_engine::host::{AudioOutput, HostError, Playback};
use nearside_engine::provider::async_trait;
use nearside_engine::{AudioFormat, Engine};
use tokio::sync::mpsc;

use crate::support::provider;

const SENTENCE: &str =
    "The last train to the coast leaves at 10:30, and the trip takes three hours. ";

fn texts() -> [(&'static str, String); 3] {
    let long = |piece: &str| piece.chars().cycle().take(10_000).collect();
    [
        ("punctuated", long(SENTENCE)),
        ("unpunctuated", long(&SENTENCE.replace([',', '.', ':'], ""))),
        ("unbroken", long("thelasttraintothecoast")),
    ]
}

/// Reports the length of the first sound that it gets, and takes no more.
#[derive(Clone)]
struct FirstSound(mpsc::UnboundedSender<usize>);

#[async_trait]
impl AudioOutput for FirstSound {
    async fn open(&self, _: AudioFormat) -> Result<Box<dyn Playback>, HostError> {
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl Playback for FirstSound {
    async fn write(&mut self, samples: &[i16]) -> Result<(), HostError> {
        self.0.send(samples.len())?;
        std::future::pending().await
    }

    async fn finish(&mut self) -> Result<(), HostError> {
        Ok(())
    }
}

/// The wait is in proportion to the first piece's length, which unlike a time is not at the mercy
/// of the machine's load.
#[tokio::test]
async fn playback_starts_with_a_short_piece() {
    let (sender, mut sounds) = mpsc::unbounded_channel();
    let provider = provider().auto_download(true).build().unwrap();
    let engine =
        Engine::builder().provider(provider).audio_output(FirstSound(sender)).build().unwrap();
    for (kind, text) in texts().into_iter().chain([("numbers", "777777 ".repeat(1_400))]) {
        tokio::select! {
            result = engine.speak(text, "en-US") => panic!("{kind}: {result:?}"),
            Some(samples) = sounds.recv() => assert!(samples < 25 * 22_050, "{kind}: {samples}"),
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs a minute or two"]
async fn ten_thousand_characters_take_under_600_mb() {
    use std::{env, fs, process, thread};

    use crate::support::{LJSPEECH, engine, in_voice, request};

    // The peak is the process's, so the test needs one to itself.
    const ALONE: &str = "NEARSIDE_TEST_ALONE";
    if env::var_os(ALONE).is_none() {
        let mut alone = process::Command::new(env::current_exe().unwrap());
        alone.args([thread::current().name().unwrap(), "--exact", "--ignored", "--nocapture"]);
        let output = alone.env(ALONE, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
        return println!("{report}");
    }
    for (kind, text) in &texts()[..2] {
        let engine = engine(provider().auto_download(true));
        let result = engine.run(request(in_voice(LJSPEECH, "en-US", text))).await.unwrap();
        let bytes = &serde_json::to_value(result).unwrap()["output"]["artifact"]["byteLength"];
        assert!(bytes.as_u64().unwrap() > 7 * 60 * 2 * 22_050, "{kind}: only {bytes} bytes");
        engine.close().await;

        let status = fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).unwrap();
        let megabytes = peak.parse::<u64>().unwrap() * 1024 / 1_000_000;
        println!("{kind}: a peak of {megabytes} MB");
        assert!(megabytes < 600, "{kind}: {megabytes} MB");
    }
}
