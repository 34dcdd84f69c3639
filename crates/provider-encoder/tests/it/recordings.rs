//! People's speech and music, in the formats that ffmpeg writes.

use std::fs;
use std::process::Command;

use crate::support::{SENTENCE, error_rate, hear, recording, run, wav, whisper, words};

#[tokio::test]
#[ignore = "needs ffmpeg and the recordings"]
async fn every_format_gives_the_same_words() {
    let (engine, folder) = (whisper("base"), tempfile::tempdir().unwrap());
    for (name, options) in [
        ("a.wav", "-ar 8000 -c:a pcm_mulaw"),
        ("b.wav", "-ar 96000 -ac 2 -c:a pcm_s24le"),
        ("c.wav", "-ar 44100 -af pan=stereo|c1=c0 -c:a pcm_f32le"),
        ("a.mp3", "-ar 44100 -ac 2 -q:a 4"),
        ("b.mp3", "-ar 22050 -write_xing 0"),
        ("a.m4a", "-ar 48000 -ac 2"),
        ("b.m4a", "-ar 44100 -c:a alac"),
        ("a.aac", "-ar 32000"),
        ("a.flac", "-ar 48000 -ac 6"),
        ("a.ogg", "-ar 44100 -ac 2 -c:a libvorbis"),
        ("a.opus", "-b:a 16k"),
        ("a.webm", "-ac 2 -c:a libopus -live 1"),
    ] {
        let (mut ffmpeg, path) = (Command::new("ffmpeg"), folder.path().join(name));
        ffmpeg.args(["-ss", "7.1", "-t", "3", "-i"]).arg(recording("speech/en-book.wav"));
        run(ffmpeg.args(options.split(' ')).arg(&path));
        // The file that is read has no extension.
        let heard = hear(&engine, &fs::read(path).unwrap()).await.unwrap();
        assert!(error_rate(SENTENCE, &heard.text) < 0.13, "{name}: {}", heard.text);
        assert!(heard.duration_ms.unwrap().abs_diff(3000) < 150, "{name}: {heard:?}");
    }
}

#[tokio::test]
#[ignore = "needs the recordings"]
async fn music_gives_no_text() {
    let (engine, files) = (whisper("base"), fs::read_dir(recording("music")).unwrap());
    let files = Vec::from_iter(files.map(|entry| entry.unwrap().path()));
    assert_eq!(files.len(), 5);
    for file in files {
        assert_eq!(engine.transcribe(&file).await.unwrap().text, "", "{}", file.display());
    }
}

#[tokio::test]
#[ignore = "needs the recordings"]
async fn no_word_is_lost_or_doubled_where_windows_meet() {
    let book = hound::WavReader::open(recording("speech/en-book.wav")).unwrap();
    let samples = Vec::from_iter(book.into_samples::<i16>().map(Result::unwrap));
    // The reading takes 25 s, so a window of 30 ends at another place in each.
    let heard = hear(&whisper("base"), &wav(samples.repeat(6))).await.unwrap();
    let all = words(&heard.text);
    for word in
        ["leisure", "consider", "power", "young", "selfish", "married", "respectable", "himself"]
    {
        assert_eq!(all.iter().filter(|it| *it == word).count(), 6, "{word}: {}", heard.text);
    }
    let expected = fs::read_to_string(recording("speech/en-book.txt")).unwrap().repeat(6);
    assert!(error_rate(&expected, &heard.text) < 0.1, "{}", heard.text);
}
