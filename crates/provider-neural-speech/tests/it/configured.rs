//! Voices that are not built in.

use std::fs;
use std::path::{Path, PathBuf};

use nearside_engine::contracts::ProviderReadiness::{Cold, NotPrepared, Ready};
use nearside_models::{Bundle, Source, Store};
use nearside_provider_neural_speech::{NeuralSpeech, Voice};
use rten_onnx::onnx::{ModelProto, NodeProto};
use serde_json::{Value, json};

use crate::support::{Clip, LJSPEECH, engine, in_voice, prepare, provider, readiness};

const MODEL: &str = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx";

fn hub() -> Source {
    Source::hub("rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413")
}

/// A copy of the default voice in `folder`, with some of its settings replaced.
async fn copy(folder: &Path, changes: Value) -> PathBuf {
    let bundle = Bundle::new(hub()).file(format!("{MODEL}.json")).file(MODEL);
    let files = Store::from_env().fetch(&bundle, |_| ()).await.unwrap();
    let original = fs::read(files.path(&format!("{MODEL}.json"))).unwrap();
    let mut settings: Value = serde_json::from_slice(&original).unwrap();
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    // As Notepad saves it.
    let text = format!("\u{feff}{settings:#}").replace('\n', "\r\n");
    fs::write(folder.join("own.onnx.json"), text).unwrap();
    fs::copy(files.path(MODEL), folder.join("own.onnx")).unwrap();
    folder.join("own.onnx")
}

fn german() -> Value {
    json!({ "espeak": { "voice": "de" }, "language": { "code": "de_DE" } })
}

#[tokio::test]
async fn a_voice_in_a_folder_speaks_at_its_own_rate() {
    let folder = tempfile::tempdir().unwrap();
    let changes = json!({ "audio": { "sample_rate": 16_000 }, "espeak": { "voice": "en-us" } });
    let empty = Store::at(folder.path().join("cache"));
    let own = Voice::file(copy(folder.path(), changes).await);
    let engine = engine(provider().store(empty).voice(Voice::piper(LJSPEECH)).voice(own));
    assert_eq!(readiness(&engine).await, [NotPrepared, Cold]);

    let unprepared = json!({ "providerId": "neural", "id": LJSPEECH });
    let speech = json!({ "text": "Good morning.", "locale": "en-US", "voice": unprepared });
    let clip = Clip::record(&engine, speech).await;
    assert_eq!((&*clip.voice, clip.rate), ("own", 16_000));
    assert!(clip.seconds() > 0.7);
}

#[tokio::test]
async fn a_voice_on_the_hub_needs_no_checksum() {
    let engine = engine(provider().voice(Voice::new(hub(), MODEL).id("mine")).auto_download(true));
    assert!(
        Clip::record(&engine, in_voice("mine", "en-US", "Good morning.")).await.seconds() > 0.5
    );
}

#[tokio::test]
async fn a_voice_that_reads_letters_refuses_those_it_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let voice = Voice::file(copy(folder.path(), json!({ "phoneme_type": "text" })).await);
    let engine = engine(provider().voice(voice));
    assert!(Clip::record(&engine, in_voice("own", "en", "Stop it")).await.peak() > 3_000);
    let error = engine.generate_speech("Stop это", "en").await.unwrap_err();
    assert!(
        error.message().contains("can't read the Cyrillic letter at line 1, column 6"),
        "{error}"
    );
    assert!(Clip::record(&engine, in_voice("own", "en", "Stop it, я")).await.peak() > 3_000);
}

/// Gives a model the input `sid`, by which it multiplies the length of its speech.
fn add_speakers(path: &Path) {
    let mut model = ModelProto::parse_buf(&fs::read(path).unwrap()).unwrap();
    let graph = model.graph.as_mut().unwrap();
    let mut sid = graph.input[1].clone();
    sid.name = Some("sid".into());
    graph.input.push(sid);
    let inputs = graph.node.iter_mut().flat_map(|node| &mut node.input);
    for name in inputs.chain(graph.initializer.iter_mut().flat_map(|weights| &mut weights.name)) {
        match name.as_str() {
            "scales" => *name = "stretched".into(),
            "sid" => *name = "embedding".into(),
            _ => {}
        }
    }
    let node = |kind: &str, inputs: [&str; 2], output: &str| NodeProto {
        op_type: Some(kind.into()),
        input: inputs.map(String::from).into(),
        output: vec![output.into()],
        ..NodeProto::default()
    };
    graph.node.insert(0, node("CastLike", ["sid", "scales"], "factor"));
    graph.node.insert(1, node("Mul", ["scales", "factor"], "stretched"));
    fs::write(path, model.write_buf().unwrap()).unwrap();
}

#[tokio::test]
async fn speakers_are_chosen_by_name_or_number_and_share_a_model() {
    let folder = tempfile::tempdir().unwrap();
    let speakers = json!({ "num_speakers": 4, "speaker_id_map": { "quick": 1, "slow": 3 } });
    let path = copy(folder.path(), speakers).await;
    add_speakers(&path);
    let voices = ["quick", "3", "nobody"].map(|speaker| Voice::file(&path).speaker(speaker));
    let engine = engine(provider().voices(voices));

    let quick = Clip::record(&engine, in_voice("own:quick", "en", "Good morning.")).await;
    assert_eq!(readiness(&engine).await, [Ready, Ready, NotPrepared]);
    let slow = Clip::record(&engine, in_voice("own:3", "en", "Good morning.")).await;
    assert!(slow.seconds() > 1.4 * quick.seconds(), "{} and {}", slow.seconds(), quick.seconds());
    let outcome = prepare(&engine, "own:nobody", false).await;
    assert!(
        outcome.contains("none of the model's 4 speakers, which begin with quick, slow"),
        "{outcome}"
    );
}

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn another_language_takes_its_phonemes_from_espeak() {
    let folder = tempfile::tempdir().unwrap();
    let voice = Voice::file(copy(folder.path(), german()).await);
    let engine = engine(NeuralSpeech::builder("neural").voice(voice));
    let text = "-Guten Morgen, der Zug fährt um [[zehn]] Uhr ab.";
    let clip = Clip::record(&engine, json!({ "text": text, "locale": "de-AT" })).await;
    assert!((1.8..6.0).contains(&clip.seconds()), "{} s", clip.seconds());
}

/// With no noise, a voice gives the same samples for the same phonemes.
#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn a_date_sounds_exactly_like_its_words() {
    let (folder, mut settings) = (tempfile::tempdir().unwrap(), german());
    settings["inference"] = json!({ "noise_scale": 0, "noise_w": 0 });
    let voice = Voice::file(copy(folder.path(), settings).await);
    let engine = engine(NeuralSpeech::builder("neural").voice(voice));
    let say = async |text| engine.generate_speech(text, "de").await.unwrap().bytes;
    assert!(say("Z. B. am 8. Mai").await == say("Zum Beispiel am achten Mai").await);
}

#[tokio::test]
async fn a_voice_that_cannot_work_says_why() {
    let cases = [
        (german(), "the language needs espeak-ng: no-such-espeak was not found"),
        (json!({ "phoneme_type": "pinyin" }), "phoneme_type is"),
        (json!({ "phoneme_id_map": {} }), "phoneme_id_map lacks"),
        (json!({ "audio": { "sample_rate": 0 } }), "sample_rate must be"),
        (json!({ "audio": null }), "own.onnx.json can't be used as a Piper voice: invalid type"),
    ];
    for (changes, reason) in cases {
        let folder = tempfile::tempdir().unwrap();
        let voice = Voice::file(copy(folder.path(), changes).await).locale("de");
        let engine = engine(provider().voice(voice));
        assert_eq!(readiness(&engine).await, [NotPrepared]);
        let error = engine.generate_speech("Hallo", "de").await.unwrap_err();
        assert!(error.message().contains(reason), "{error}");
    }
}

#[tokio::test]
async fn a_model_that_is_cut_short_or_gone_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = copy(folder.path(), json!({})).await;
    let engine = engine(provider().voice(Voice::file(&path)));
    fs::File::options().write(true).open(&path).unwrap().set_len(1_000_000).unwrap();
    let error = engine.generate_speech("Hello", "en").await.unwrap_err();
    assert!(error.message().contains("own.onnx can't be used as a Piper voice"), "{error}");
    fs::remove_file(path).unwrap();
    let error = engine.generate_speech("Hello", "en").await.unwrap_err();
    assert!(error.message().contains("own.onnx was not found"), "{error}");
}

#[test]
fn mistakes_are_found_when_the_provider_is_built() {
    let cases = [
        (vec![Voice::piper("thorsten")], "a name such as de_DE-thorsten-medium"),
        (vec![Voice::file("voices")], "that of an .onnx file"),
        (vec![Voice::new(hub(), "own.onnx")], "give the voice a locale"),
        (vec![Voice::piper(LJSPEECH).locale("en US")], "\"en US\" is not a locale"),
        (vec![Voice::piper(LJSPEECH).id("")], "the id is empty"),
        (vec![Voice::piper(LJSPEECH); 2], "two voices have this id"),
    ];
    for (voices, cause) in cases {
        let error = provider().voices(voices).build().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
