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

#[tokio::test]
async fn rate_and_pitch_are_independent() {
    let engine = engine(provider().auto_download(true));
    let record = async |controls| {
        let mut speech = in_voice(
            LJSPEECH,
            "en-US",
            "The morning train leaves from the old station, and arrives at noon.",
        );
        speech["controls"] = controls;
        Clip::record(&engine, speech).await
    };
    let usual = record(json!({})).await;
    let slow = record(json!({ "speakingRate": { "value": 0.5, "requirement": "required" } })).await;
    let high = record(json!({ "pitch": { "value": 1.4, "requirement": "required" } })).await;
    let lengths = [&slow, &high].map(|clip| clip.seconds() / usual.seconds());
    assert!((1.5..2.3).contains(&lengths[0]) && (0.75..1.2).contains(&lengths[1]), "{lengths:?}");
    assert_eq!([usual.rate, slow.rate, high.rate], [22_050, 22_050, 30_870]);
}

#[tokio::test]
async fn an_english_voice_leaves_a_chinese_text_to_another() {
    let error = engine(provider().auto_download(true))
        .generate_speech("OK, 今天天气很好。", "en")
        .await
        .unwrap_err();
    assert!(error.message().contains("the Han letter at line 1, column 5"), "{error}");
}
