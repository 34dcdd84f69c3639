//! With a shell script in place of espeak-ng.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use nearside_engine::Engine;
use nearside_provider_system_speech::SystemSpeech;
use tempfile::TempDir;

use crate::engine;

const VOICES: &str = "\
Pty Language       Age/Gender VoiceName          File                 Other Languages
 5  cmn             --/M      Chinese_(Mandarin) sit/cmn              (zh-cmn 5)(zh 5)
 5  fa-latn         --/M      Persian_(Pinglish) ira/fa-Latn
 5  fr-be           --/M      French_(Belgium)   roa/fr-BE            (fr 8)
 5  fr-fr           --/M      French_(France)    roa/fr               (fr 5)
 7  fr-fr           --/M      french-mbrola-1    mb/mb-fr1            (fr 7)";

/// An engine whose espeak-ng lists `VOICES`, and runs `script` to speak.
fn with_script(script: &str) -> (Engine, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("source"), folder.path().join("espeak-ng"));
    let list = format!("if [ \"$1\" = --voices ]; then echo '{VOICES}'; exit; fi");
    fs::write(&source, format!("#!/bin/sh\n{list}\n{script}\n")).unwrap();
    // Another test's child could inherit a file that this process writes, and make it "busy".
    assert!(Command::new("install").arg(source).arg(&program).status().unwrap().success());
    (engine(SystemSpeech::builder("system").program(program).build()), folder)
}

async fn until(mut happened: impl FnMut() -> bool) {
    let wait = async {
        while !happened() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(15), wait).await.unwrap();
}

#[tokio::test]
async fn the_catalog_has_bcp_47_tags_and_both_genders() {
    let (engine, _folder) = with_script("");
    let voices = engine.list_voices(None).await.unwrap();
    let lines = voices.iter().map(|voice| {
        format!("{} {} {:?}", voice.id.as_ref().unwrap(), voice.locale, voice.gender.unwrap())
    });
    let expected = [
        "fa-latn fa-Latn Male",
        "fa-latn+f3 fa-Latn Female",
        "fr-fr fr-FR Male",
        "fr-fr+f3 fr-FR Female",
        "fr-be fr-BE Male",
        "fr-be+f3 fr-BE Female",
        "cmn zh Male",
        "cmn+f3 zh Female",
    ];
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn without_the_program_the_remedy_is_given() {
    let engine = engine(SystemSpeech::builder("system").program("no-such-espeak").build());
    let error = engine.generate_speech("Salut", "fr").await.unwrap_err();
    assert!(error.message().contains("no-such-espeak was not found; install espeak-ng"), "{error}");
}

#[tokio::test]
async fn a_failure_is_reported_in_the_programs_words() {
    let cases = [
        ("echo 'No such voice' >&2", "No such voice"),
        ("kill -9 $$", "SIGKILL"),
        ("cat", "not WAV audio"),
    ];
    for (script, cause) in cases {
        let (engine, _folder) = with_script(script);
        let error = engine.generate_speech("Salut", "fr").await.unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn sentences_are_split_after_their_numbers_and_abbreviations_are_in_words() {
    let (engine, folder) = with_script(r#"cat >> "$0.input"; cat "$0.wav""#);
    let silence = engine.generate_speech("!", "fr").await.unwrap().bytes;
    fs::write(folder.path().join("espeak-ng.wav"), silence).unwrap();
    engine.generate_speech("M. Roy a 70 ans, etc. Il part à 1h.", "fr-BE").await.unwrap();
    assert_eq!(
        fs::read_to_string(folder.path().join("espeak-ng.input")).unwrap(),
        "Monsieur Roy a septante ans, ette cétéra.\nIl part à une heure.\n"
    );
}

#[tokio::test]
async fn a_cancelled_run_leaves_no_process() {
    let (engine, folder) = with_script(r#"echo /proc/$$ > "$0.process"; exec sleep 100"#);
    let note = folder.path().join("espeak-ng.process");
    let process = || fs::read_to_string(&note).unwrap_or_default();
    tokio::select! {
        _ = engine.generate_speech("Salut", "fr") => panic!("the run ended"),
        () = until(|| process().ends_with('\n')) => {}
    }
    until(|| !Path::new(process().trim()).exists()).await;
}
