use nearside_contracts::{LocaleMatch, ProviderVoice};
use nearside_planner::{locale, media_type_satisfies};
use serde_json::json;

#[test]
fn tags_match_across_spellings() {
    for (a, b, same, same_language) in [
        ("en-US", "EN_us", true, true),
        ("iw-IL", "he_il", true, true),
        ("IN", "id", true, true),
        ("ji", "yi", true, true),
        ("no-NO", "nb-NO", true, true),
        ("en", "en-US", false, true),
        ("zh-Hans-CN", "zh-Hant-CN", false, true),
        ("en-IN", "en-ID", false, true),
        ("nn", "no", false, false),
        ("en", "eng", false, false),
        ("é", "É", false, false),
    ] {
        for (a, b) in [(a, b), (b, a)] {
            assert_eq!(locale::same(a, b), same, "{a} {b}");
            assert_eq!(locale::matches(a, b, LocaleMatch::Exact), same, "{a} {b}");
            assert_eq!(locale::matches(a, b, LocaleMatch::Language), same_language, "{a} {b}");
        }
    }
}

#[test]
fn well_formed_tags_follow_bcp_47() {
    let usual = "en en_US cmn zh-Hant-TW es-419 de-CH-1996 en-US-u-ca-gregory en-GB-x-rp";
    let not_unicodes = "zh-yue zh-cmn-Hans-CN zh-min-nan x-elvish i-Klingon en-GB-oed english";
    for tag in usual.split(' ').chain(not_unicodes.split(' ')) {
        assert!(locale::is_well_formed(tag), "{tag}");
    }
    for tag in "|e|C|x|en-|-US|en--US|en US|en_US.UTF-8|12|en-US-GB|日本語|../x|i-elvish".split('|')
    {
        assert!(!locale::is_well_formed(tag), "{tag}");
    }
}

#[test]
fn any_of_a_voices_tags_will_do() {
    let voice: ProviderVoice =
        serde_json::from_value(json!({ "locale": "en-US", "locales": ["de-DE"] })).unwrap();
    assert!(locale::voice_speaks(&voice, "en-us", LocaleMatch::Exact));
    assert!(locale::voice_speaks(&voice, "de-AT", LocaleMatch::Language));
    assert!(!locale::voice_speaks(&voice, "de-AT", LocaleMatch::Exact));
    assert!(!locale::voice_speaks(&voice, "fr", LocaleMatch::Language));
}

#[test]
fn a_media_type_must_have_all_that_is_asked() {
    for (offered, requested, satisfied) in [
        ("audio/wav", "AUDIO/WAV", true),
        ("audio/wav", "audio/*", true),
        ("audio/wav", "*/*", true),
        ("audio/ogg;codecs=opus", "audio/ogg", true),
        ("audio/pcm; rate=8000 ;channels=1", "audio/pcm;Channels=1; rate=8000", true),
        ("audio/wav", "audio/wav;", true),
        ("audio/ogg; codecs=opus", "audio/ogg; codecs=\"Opus\"", true),
        ("audio/wav", "audio/wave", false),
        ("audio/wav", "video/*", false),
        ("audio/wav", "*/wav", false),
        ("audio/*", "audio/wav", false),
        ("audio/ogg", "audio/ogg; codecs=opus", false),
        ("audio/ogg; codecs=vorbis", "audio/*; codecs=opus", false),
    ] {
        assert_eq!(
            media_type_satisfies(offered, requested),
            satisfied,
            "{offered} for {requested}"
        );
    }
}
