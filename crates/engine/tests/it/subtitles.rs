//! Transcripts as files.

use nearside_engine::contracts::Segment;
use nearside_engine::tasks::transcribe::TranscriptFormat::{Srt, Text, Vtt};
use nearside_engine::tasks::transcribe::TranscriptWriter;

#[test]
fn what_was_said_stays_text_in_each_format() {
    let segments = [
        Segment::new(0, 1500, "Tom & <b>Jerry --> home"),
        Segment::new(3_600_001, 3_605_000, "This sentence is too long for one line of a subtitle."),
    ];
    let long = "This sentence is too long\nfor one line of a subtitle.\n\n";
    assert_eq!(
        TranscriptWriter::whole(Srt, &segments),
        format!(
            "1\n00:00:00,000 --> 00:00:01,500\nTom & <b>Jerry –> home\n\n2\n01:00:00,001 --> 01:00:05,000\n{long}"
        )
    );
    assert_eq!(
        TranscriptWriter::whole(Vtt, &segments),
        format!(
            "WEBVTT\n\n00:00:00.000 --> 00:00:01.500\nTom &amp; &lt;b&gt;Jerry --&gt; home\n\n01:00:00.001 --> 01:00:05.000\n{long}"
        )
    );
}

#[test]
fn segments_are_joined_as_their_script_wants() {
    let segments = ["你好。", "再见。", "Bye.", "Ciao."].map(|text| Segment::new(0, 0, text));
    assert_eq!(TranscriptWriter::whole(Text, &segments), "你好。再见。 Bye. Ciao.\n");
}

#[test]
fn an_empty_transcript_is_still_a_valid_file() {
    assert_eq!([Text, Srt, Vtt].map(|it| TranscriptWriter::whole(it, &[])), ["", "", "WEBVTT\n\n"]);
}
