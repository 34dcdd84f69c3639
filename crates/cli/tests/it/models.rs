//! The built-in providers with real models, which come from the hub into the usual cache.

use serde_json::json;

use crate::support::{Home, Server, run};

const SMALL_MODEL: &str = "[providers.local-text]\nkind = \"local-text\"\nmodel = \"HuggingFaceTB/SmolLM2-135M-Instruct\"\n";
const NO_ESPEAK: &str = "[providers.system-speech]\nkind = \"system-speech\"\nespeak = \"./absent\"\n\
                         [providers.neural-speech]\nkind = \"neural-speech\"\nespeak = \"./absent\"\n";

/// The seconds of sound in a WAV file, whose sizes have to be true.
fn seconds(home: &Home, name: &str) -> f64 {
    let file = std::fs::read(home.path(name)).unwrap();
    let number = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    assert_eq!(
        (&file[..4], number(4), number(40)),
        (&b"RIFF"[..], file.len() - 8, file.len() - 44)
    );
    number(40) as f64 / number(28) as f64
}

#[test]
fn an_answer_is_made_on_the_device_and_can_be_spoken() {
    let home = Home::new(&format!("{SMALL_MODEL}{NO_ESPEAK}"));
    let ask = ["ask", "What is the capital of France?", "--temperature", "0", "--max-tokens", "12"];

    let answer = home.run(&ask, "").expect(0);
    assert!(
        answer.stdout.contains("Paris") && answer.stderr.contains("on this device by local-text"),
        "{answer}"
    );

    let hub = Server::fails();
    let again = run(home.command(&ask).arg("--offline").env("HF_ENDPOINT", &hub.url), "").expect(0);
    assert_eq!((&again.stdout, hub.requests.try_recv().ok()), (&answer.stdout, None));

    let spoken = home.run(&["speak", "-", "--out", "answer.wav"], &answer.stdout).expect(0);
    assert!(
        spoken.stderr.contains("by neural-speech") && spoken.stderr.contains("en-US"),
        "{spoken}"
    );
    assert!(seconds(&home, "answer.wav") > 1.0);
}

#[test]
fn run_saves_an_artifact_and_an_unspoken_language_leaves_no_file() {
    let home = Home::new(NO_ESPEAK);
    let request = json!({
        "schemaVersion": "1.0",
        "task": {"kind": "text_to_speech"},
        "speech": {"text": "-5 degrees", "locale": "en-US"},
        "delivery": {"mode": "artifact"},
    });
    let result =
        home.run(&["run", "-", "--out", "a.wav"], request.to_string()).expect(0).documents();
    let reported = result[0]["output"]["artifact"]["durationMs"].as_f64().unwrap();
    assert!((reported / 1000.0 - seconds(&home, "a.wav")).abs() < 0.001);

    let refused = home.run(&["speak", "-5 Grad", "--locale", "de", "--out", "b.wav"], "").expect(1);
    assert!(refused.stderr.contains("en-GB") && !home.path("b.wav").exists(), "{refused}");
}

#[test]
fn with_an_empty_cache_the_cause_of_a_missing_model_is_named() {
    let (home, hub) = (Home::new(NO_ESPEAK), Server::fails());
    let with_no_cache = |args: &[&str]| {
        run(
            home.command(args)
                .env("NEARSIDE_CACHE", home.path("cache"))
                .env("HF_ENDPOINT", &hub.url),
            "",
        )
    };
    let offline = with_no_cache(&["--offline", "ask", "Hi"]).expect(1);
    assert!(offline.stderr.contains("offline") && hub.requests.try_recv().is_err(), "{offline}");

    for args in [&["ask", "Hi"][..], &["prepare", "--task", "text_to_text"]] {
        let failed = with_no_cache(args).expect(1);
        let told = ["Downloading HuggingFaceTB/SmolLM2-360M-Instruct", " MB) to ", "503"];
        assert!(told.iter().all(|part| failed.stderr.contains(part)), "{failed}");
    }
    let states = with_no_cache(&["providers"]).expect(0).stdout;
    assert_eq!(
        (states.matches("not_prepared").count(), states.matches("unavailable").count()),
        (2, 1),
        "{states}"
    );
    insta::assert_snapshot!(with_no_cache(&["voices", "--locale", "en"]));
    assert!(
        with_no_cache(&["prepare", "--voice", "neural-speech/nobody"])
            .expect(1)
            .stderr
            .contains("no voice")
    );
}

#[test]
#[ignore = "needs espeak-ng"]
fn espeak_speaks_other_languages_and_english_stays_neural() {
    let home = Home::new("");
    for (flags, told) in [
        (["--locale", "de-AT"], "by system-speech"),
        (["--voice", "system-speech/de+f3"], "in de with the voice de+f3"),
        (["--locale", "en"], "by neural-speech"),
    ] {
        let ran = home
            .run(&[&["speak", "Guten Morgen", "--out", "a.wav"], &flags[..]].concat(), "")
            .expect(0);
        assert!(ran.stderr.contains(told) && seconds(&home, "a.wav") > 0.5, "{ran}");
    }
}
