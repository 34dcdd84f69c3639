//! With the real espeak-ng.

use std::collections::HashSet;

use nearside_engine::Engine;
use nearside_provider_system_speech::SystemSpeech;
use serde_json::json;

use crate::{engine, request};

async fn samples(engine: &Engine, text: &str, locale: &str) -> Vec<i16> {
    let wav = engine.generate_speech(text, locale).await.unwrap().bytes;
    hound::WavReader::new(&wav[..]).unwrap().samples().map(Result::unwrap).collect()
}

fn sounding(samples: &[i16]) -> usize {
    samples.iter().filter(|sample| sample.unsigned_abs() > 300).count()
}

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn a_locale_gets_its_usual_voice() {
    let engine = engine(SystemSpeech::new());
    let cases = [
        ("de-AT", "male", "de", "de"),
        ("de_DE", "female", "de+f3", "de-DE"),
        ("en-AU", "male", "en-gb", "en-GB"),
        ("en-US", "female", "en-us+f3", "en-US"),
        ("es-MX", "male", "es-419", "es-MX"),
        ("fr-CA", "male", "fr-fr", "fr-FR"),
        ("no", "male", "nb", "nb"),
        ("pt-BR", "male", "pt-br", "pt-BR"),
        ("zh-TW", "male", "cmn", "zh"),
        ("zh-HK", "male", "yue", "zh-HK"),
    ];
    for (asked, gender, id, locale) in cases {
        let speech = json!({ "text": "123", "locale": asked, "voice": { "gender": gender } });
        let output = engine.run(request(speech)).await.unwrap().output;
        let spoke = output.speech().unwrap();
        let voice = spoke.voice.as_ref().unwrap();
        assert_eq!((voice.id.as_deref(), &*spoke.locale), (Some(id), locale), "{asked}");
    }
}

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn every_listed_voice_has_its_own_id_and_speaks() {
    let engine = engine(SystemSpeech::new());
    let voices = engine.list_voices(None).await.unwrap();
    assert!(voices.len() > 200);
    assert_eq!(voices.iter().map(|voice| &voice.id).collect::<HashSet<_>>().len(), voices.len());
    // Half of them, alternating between male and female.
    for (_, voice) in voices.iter().enumerate().filter(|(i, _)| matches!(i % 4, 0 | 3)) {
        let wanted =
            json!({ "providerId": voice.provider_id, "id": voice.id, "requirement": "required" });
        let speech = json!({ "text": "a 1", "locale": voice.locale, "localeMatch": "exact", "voice": wanted });
        engine.run(request(speech)).await.unwrap_or_else(|error| panic!("{voice:?}: {error}"));
    }
}

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn text_stays_text() {
    let engine = engine(SystemSpeech::new());
    let cases = [
        ("--version", "version"),
        ("[[hello world]]", "hello world"),
        ("[[[hello world]]]", "hello world"),
        ("<speak>yes", "speak yes"),
        ("one \u{1}50 two", "one 50 two"),
        ("one\0two", "one two"),
    ];
    for (text, plain) in cases {
        let heard = sounding(&samples(&engine, text, "en-GB").await) as f64;
        let expected = sounding(&samples(&engine, plain, "en-GB").await) as f64;
        assert!((0.85..1.3).contains(&(heard / expected)), "{text:?}: {heard} for {expected}");
    }
}

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn punctuation_alone_is_a_short_silence() {
    let silence = samples(&engine(SystemSpeech::new()), "!", "en-GB").await;
    assert_eq!(silence, vec![0; 4_410]);
}

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn an_unknown_locale_is_refused() {
    let error = engine(SystemSpeech::new()).generate_speech("Sawubona", "zu-ZA").await.unwrap_err();
    assert!(error.message().contains("zu-ZA") && error.message().contains("af"), "{error}");
}
