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
fn the_default_model_fills_a_schema_from_a_mail() {
    let home = Home::new("");
    let properties = json!({"guest": {"type": "string"}, "arrival": {"type": "string", "format": "date"}, "nights": {"type": "integer"}});
    let schema = json!({"type": "object", "properties": properties, "required": ["guest", "arrival", "nights"]});
    home.write("booking.schema.json", schema.to_string());
    let mail = "I would like a room from 14 March 2027, for 3 nights.\nRegards, Ada Lovelace";
    let ran = home
        .run(&["ask", "Extract the booking.", "--schema", "booking.schema.json"], mail)
        .expect(0);
    assert_eq!(
        ran.stdout,
        "{\"guest\":\"Ada Lovelace\",\"arrival\":\"2027-03-14\",\"nights\":3}\n"
    );
    assert!(
        ran.stderr.contains("on this device by local-text (ibm-granite/granite-4.0-350m)"),
        "{ran}"
    );
}

#[test]
fn models_and_voices_are_pulled_listed_used_and_removed() {
    let home = Home::new(&format!("cache_dir = \"cache\"\n{NO_ESPEAK}"));
    let nearside = |args: &[&str]| run(home.command(args).env_remove("NEARSIDE_CACHE"), "");
    let (model, voice) = ("HuggingFaceTB/SmolLM2-135M-Instruct", "en_US-john-medium");
    nearside(&["--offline", "models", "pull", model]).expect(1);
    assert!(
        nearside(&["models", "pull", model, "--bits", "4"]).expect(0).stdout.contains("model-q4_k")
    );
    assert!(nearside(&["models", "pull", voice]).expect(0).stdout.contains(".onnx"));

    let listed = nearside(&["models", "list", "--json"]).expect(0).documents().remove(0);
    assert_eq!(
        [&listed[0]["name"], &listed[1]["name"], &listed[1]["kind"]],
        [model, voice, "voice"]
    );
    let weights = &listed[0]["files"][0];
    assert!(
        weights["converted"] == true && listed[0]["bytes"].as_u64().unwrap() < 120_000_000,
        "{listed}"
    );
    for name in [model, weights["path"].as_str().unwrap()] {
        let ask = [
            "--offline",
            "ask",
            "What is the capital of France?",
            "--max-tokens",
            "8",
            "--temperature",
            "0",
            "--model",
            name,
        ];
        assert!(nearside(&ask).expect(0).stdout.contains("Paris"), "{name}");
    }

    for name in ["SmolLM2-135M-Instruct", "neural-speech/en_US-john-medium"] {
        nearside(&["models", "remove", name]).expect(0);
        assert!(
            nearside(&["models", "remove", name]).expect(1).stderr.contains("is not in the cache")
        );
    }
    assert_eq!(nearside(&["models", "list", "--json"]).stdout, "[]\n");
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
        let told = ["Downloading ibm-granite/granite-4.0-350m", " MB) to ", "503"];
        assert!(told.iter().all(|part| failed.stderr.contains(part)), "{failed}");
    }
    let states = with_no_cache(&["providers"]).expect(0).stdout;
    assert_eq!(
        (states.matches("not_prepared").count(), states.matches("unavailable").count()),
        (6, 1),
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
        (["--gender", "male"], "in de with the voice de"),
    ] {
        let ran = home
            .run(&[&["speak", "Guten Morgen", "--out", "a.wav"], &flags[..]].concat(), "")
            .expect(0);
        assert!(ran.stderr.contains(told) && seconds(&home, "a.wav") > 0.5, "{ran}");
    }
}

#[test]
fn a_damaged_voice_is_named_and_repaired_by_a_pull_or_a_run() {
    let home = Home::new(NO_ESPEAK);
    let speech = json!({"text": "Hi", "locale": "en-US"});
    let request = json!({"schemaVersion": "1.0", "task": {"kind": "text_to_speech"}, "speech": speech, "delivery": {"mode": "artifact"}});
    let stream = || {
        run(home.command(&["stream", "-"]).env("NEARSIDE_CACHE", "cache"), request.to_string())
            .expect(0)
    };
    stream();
    let listed =
        run(home.command(&["models", "list", "--json"]).env("NEARSIDE_CACHE", "cache"), "");
    let path = home.path(listed.documents()[0][0]["files"][0]["path"].as_str().unwrap());
    let whole = std::fs::read(&path).unwrap();
    let damage = || {
        let date = path.metadata().unwrap().modified().unwrap();
        std::fs::write(&path, vec![0; whole.len()]).unwrap();
        std::fs::File::options().write(true).open(&path).unwrap().set_modified(date).unwrap();
    };
    let pull = |flags: &[&str]| {
        let args = [flags, &["models", "pull", "en_US-ljspeech-medium"]].concat();
        run(home.command(&args).env("NEARSIDE_CACHE", "cache"), "")
    };
    damage();
    let offline = pull(&["--offline"]).expect(1);
    assert!(offline.to_string().contains(".onnx is damaged"), "{offline}");
    pull(&[]).expect(0);
    assert!(std::fs::read(&path).unwrap() == whole);
    if cfg!(unix) {
        damage();
        assert!(stream().stderr.contains(".onnx is damaged"));
    }
}
