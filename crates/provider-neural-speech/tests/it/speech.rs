//! What the built-in voices make of a text.

use serde_json::json;

use crate::support::{CORI, Clip, JOHN, LJSPEECH, engine, in_voice, provider};

#[tokio::test]
async fn awkward_text_is_spoken_and_punctuation_is_silent() {
    let engine = engine(provider().auto_download(true));
    let cases = [
        ("The train leaves at 10:30.", 1.3..4.0),
        ("1,234,567", 2.0..6.0),
        ("Kubernetes café", 0.8..3.0),
        ("--verbose [[quietly]] <strong>", 1.2..4.0),
        ("Привет, 世界", 0.8..3.5),
    ];
    for (text, seconds) in cases {
        let clip = Clip::record(&engine, in_voice(LJSPEECH, "en-US", text)).await;
        assert!(seconds.contains(&clip.seconds()), "{text}: {} s", clip.seconds());
        assert!((10_000..32_000).contains(&clip.peak()), "{text}: peak {}", clip.peak());
    }
    for text in ["...", "?!", "— «»"] {
        let clip = Clip::record(&engine, json!({ "text": text, "locale": "en-US" })).await;
        assert_eq!((clip.seconds(), clip.peak()), (0.2, 0), "{text}");
    }
}

#[tokio::test]
async fn the_other_built_in_voices_speak() {
    let engine = engine(provider().auto_download(true));
    for (voice, locale) in [(JOHN, "en-US"), (CORI, "en-GB")] {
        let clip = Clip::record(&engine, in_voice(voice, locale, "Good morning.")).await;
        assert!(clip.voice == voice && clip.seconds() > 0.5 && clip.peak() > 10_000, "{voice}");
    }
}

#[tokio::test]
async fn another_language_is_refused_with_those_on_offer() {
    let error = engine(provider()).generate_speech("Hallo", "de-AT").await.unwrap_err();
    assert!(["de-AT", "en-US", "en-GB"].iter().all(|tag| error.message().contains(tag)), "{error}");
}
