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
        ("zh-TW", "male", "cmn", "zh-TW"),
        ("zh-Hant", "male", "cmn", "zh"),
        ("es-AR", "male", "es-419", "es-419"),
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

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn it_says_what_the_text_says() {
    let engine = engine(SystemSpeech::new());
    for (locale, text, plain) in [
        ("fr", "–4", "moins 4"),
        ("en", "at –4", "at minus 4"),
        ("he", "שָׁלוֹם", "שלום"),
        ("en", "Sign 中 up", "Sign up"),
    ] {
        let heard = sounding(&samples(&engine, text, locale).await) as f64;
        let expected = sounding(&samples(&engine, plain, locale).await) as f64;
        assert!((0.9..1.1).contains(&(heard / expected)), "{text:?}: {heard} for {expected}");
    }
    let mandarin = samples(&engine, "你好，今天天气很好。", "zh-CN").await;
    assert_eq!(mandarin, samples(&engine, "你好，今天天气很好。", "zh-Latn-pinyin").await);
    let error = engine.generate_speech("あしたは雨です。", "ja").await.unwrap_err();
    assert!(error.message().contains("the Han letter at line 1, column 5"), "{error}");
}

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn rate_and_pitch_change_the_sound() {
    let options = engine(SystemSpeech::new()).options();
    let say = async |options: nearside_engine::Options| {
        options.generate_speech("A long morning alone", "en").await.unwrap().bytes
    };
    let (usual, fast, high) = (
        say(options.clone()).await,
        say(options.clone().speaking_rate(2.0)).await,
        say(options.pitch(1.5)).await,
    );
    let lengths = [&fast, &high].map(|it| it.len() as f64 / usual.len() as f64);
    assert!(
        (0.35..0.65).contains(&lengths[0]) && (0.9..1.1).contains(&lengths[1]) && high != usual,
        "{lengths:?}"
    );
}
