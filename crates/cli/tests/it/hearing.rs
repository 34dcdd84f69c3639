//! `transcribe`, with the smallest Whisper.

use crate::support::Home;

pub(crate) const RECORDING: &[u8] = include_bytes!("../../../provider-encoder/tests/chromium.webm");
const TRANSCRIBE: [&str; 3] = ["transcribe", "--model", "openai/whisper-tiny"];

#[test]
fn a_file_or_a_pipe_becomes_text_json_or_subtitles() {
    let home = Home::new("");
    home.write("said.webm", RECORDING);
    let run =
        |args: &[&str], input: &[u8]| home.run(&[&TRANSCRIBE, args].concat(), input).expect(0);
    let text = run(&["-"], RECORDING).stdout;
    assert!(text.starts_with("He was not") && text.ends_with("young man.\n"), "{text}");

    let json: serde_json::Value =
        serde_json::from_str(&run(&["said.webm", "--format", "json"], b"").stdout).unwrap();
    assert_eq!([&json["text"], &json["language"]], [text.trim_end(), "en"]);

    assert_eq!(run(&["said.webm", "--out", "said.vtt"], b"").stdout, "");
    let subtitles = std::fs::read_to_string(home.path("said.vtt")).unwrap();
    assert!(
        subtitles.starts_with("WEBVTT\n\n00:00:00.") && subtitles.contains(&text),
        "{subtitles}"
    );
}

#[test]
fn a_failure_names_its_cause_and_leaves_an_earlier_transcript_alone() {
    let home = Home::new("");
    home.write("said.srt", "earlier");
    home.write("empty.mp3", "");
    for (file, cause) in
        [("empty.mp3", "empty"), ("said.srt", "the recording itself"), ("absent.wav", "absent.wav")]
    {
        let ran = home.run(&[&TRANSCRIBE[..], &[file, "--out", "said.srt"]].concat(), "");
        assert!(ran.status != 0 && ran.stderr.contains(cause), "{ran}");
        assert_eq!(std::fs::read(home.path("said.srt")).unwrap(), b"earlier");
    }
}
