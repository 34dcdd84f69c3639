//! Whether to believe what Whisper has read.

use std::ops::Range;
use std::time::Duration;

use nearside_audio::recording::{Clip, SAMPLE_RATE};
use nearside_transformer::whisper::{Phrase, Reading, Window};

const SHORTEST: usize = 4 * SAMPLE_RATE;

pub(super) fn is_surely_speech(window: &Window) -> bool {
    window.no_speech < 0.5
}

pub(super) fn speech(clip: &Clip, window: &Window, reading: &Reading) -> Vec<Phrase> {
    if std::env::var_os("TRACE").is_some() {
        let n = clip.samples().len();
        eprintln!(
            "W {:.1}+{:.1} v={:.2} ns={:.2} {}={:.2} whole={}",
            clip.start() as f64 / 16e3,
            n as f64 / 16e3,
            clip.voiced(0..n).as_secs_f64() * 16e3 / n as f64,
            window.no_speech,
            window.languages[0].0.tag(),
            window.languages[0].1,
            reading.is_whole
        );
        for p in &reading.phrases {
            eprintln!(
                "  P {:.1}-{:.1} v={:.2} lp={:.2} cap={:.3} {}",
                p.samples.start as f64 / 16e3,
                p.samples.end as f64 / 16e3,
                clip.voiced(p.samples.clone()).as_secs_f64(),
                p.logprob,
                p.caption,
                p.text
            );
        }
    }
    reading.phrases.clone()
}

pub(super) fn place_to_split(
    clip: &Clip,
    _: &Window,
    reading: &Reading,
    _: &[Phrase],
) -> Option<Range<usize>> {
    let n = clip.samples().len();
    let _ = Duration::ZERO;
    (!reading.is_whole && n > SHORTEST && std::env::var_os("TRACE").is_none())
        .then_some(n / 3..2 * n / 3)
}
