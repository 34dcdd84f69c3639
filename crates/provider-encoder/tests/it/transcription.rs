//! Transcription with the smallest Whisper, of sound that needs no other program to make.

use std::fs;
use std::time::Duration;

use nearside_audio::recording::Recording;
use nearside_engine::contracts::{ErrorCode, StreamEvent, StreamTerminalOutcome};
use nearside_engine::{Media, Submission};

use crate::support::{RATE, SENTENCE, from_browser, hear, wav, whisper, words};

fn sentence() -> Vec<i16> {
    decoded("webm")
}

fn decoded(extension: &str) -> Vec<i16> {
    let media = Media::recording(fs::read(from_browser(extension)).unwrap());
    let mut clips = Recording::open(&media).unwrap().clips(Duration::from_secs(30)).unwrap();
    loop {
        if let Some(clip) = clips.advance().unwrap() {
            return clip.samples().to_vec();
        }
    }
}

#[tokio::test]
async fn what_a_browser_records_is_heard_with_its_language_and_times() {
    let engine = whisper("tiny");
    for extension in ["webm", "mp4"] {
        let heard =
            engine.options().word_times().transcribe(from_browser(extension)).await.unwrap();
        assert_eq!((words(&heard.text), heard.language.as_deref()), (words(SENTENCE), Some("en")));
        // It has 49 packets of 60 ms.
        assert!(decoded(extension).len().abs_diff(49 * 960) < 400, "{}", decoded(extension).len());
        assert!(heard.duration_ms.unwrap().abs_diff(2940) < 100, "{heard:?}");
        let timed = heard.segments[0].words.as_ref().unwrap();
        assert!(timed.is_sorted_by_key(|word| word.start_ms), "{timed:?}");
        let young = timed.iter().find(|word| word.text == "young").unwrap();
        assert!((2000..2300).contains(&young.start_ms), "{timed:?}");
    }
}

#[tokio::test]
async fn speech_after_a_long_silence_has_its_time_in_the_recording() {
    let pause = vec![0; 70 * RATE];
    let samples = [&pause[..], &sentence(), &pause, &sentence()].concat();
    let heard = hear(&whisper("tiny"), &wav(samples)).await.unwrap();
    let [first, second] = &heard.segments[..] else { panic!("{heard:?}") };
    assert_eq!([words(&first.text), words(&second.text)], [words(SENTENCE), words(SENTENCE)]);
    assert!(first.start_ms.abs_diff(70_000) < 400, "{first:?}");
    assert!(second.start_ms.abs_diff(143_000) < 400, "{second:?}");
}

#[tokio::test]
async fn silence_noise_and_tones_give_no_text_even_with_a_prompt() {
    let (engine, mut random) = (whisper("tiny"), fastrand::Rng::with_seed(1));
    let tone = |at: usize, hertz: f32| (at as f32 * hertz * std::f32::consts::TAU / 16e3).sin();
    let sounds: [Vec<i16>; 4] = [
        vec![0; 20 * RATE],
        (0..20 * RATE).map(|_| random.i16(-8000..8000)).collect(),
        (0..20 * RATE).map(|at| (8000.0 * tone(at, 50.0)) as i16 + random.i16(-99..99)).collect(),
        (0..20 * RATE)
            .map(|at| (8e3 * tone(at, 220.0 + (at / 6000 % 5 * 55) as f32)) as i16)
            .collect(),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for samples in sounds {
        fs::write(&file, wav(samples)).unwrap();
        for options in [engine.options(), engine.options().language("en").vocabulary("Dashwood")] {
            let heard = options.transcribe(&file).await.unwrap();
            assert_eq!((heard.text.as_str(), heard.duration_ms), ("", Some(20_000)));
        }
    }
}

#[tokio::test]
async fn a_file_that_can_t_be_heard_is_an_error_that_says_why() {
    let (engine, whole) = (whisper("tiny"), wav(sentence()));
    // The time of its last cluster is 2³² ms, where it was 2,690.
    let mut slow = fs::read(from_browser("webm")).unwrap();
    let at = slow.windows(4).rposition(|it| it == b"\xe7\x82\x0a\x82").unwrap();
    slow.splice(at..at + 4, *b"\xe7\x85\x01\0\0\0\0");
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (&wav([]), "empty"),
        (b"Dear diary, this is no sound.", "no recording in a known format"),
        (&whole[..whole.len() / 2], "cut off"),
        (&slow, "over the limit of 24 hours"),
    ] {
        let error = hear(&engine, bytes).await.unwrap_err();
        assert!(error.message().contains(cause), "{cause}: {error}");
    }
    let error = engine.transcribe("no-such.wav").await.unwrap_err();
    assert!(error.is_invalid_request() && error.message().contains("no-such.wav"), "{error}");
}

#[tokio::test]
async fn bytes_that_are_changed_at_random_end_in_sound_or_an_error() {
    let mut random = fastrand::Rng::with_seed(1);
    let files = ["webm", "mp4"].map(|it| fs::read(from_browser(it)).unwrap());
    let decode = |bytes: Vec<u8>| {
        let recording = Recording::open(&Media::recording(bytes))?;
        let mut clips = recording.clips(Duration::from_secs(30))?;
        while !clips.is_done() {
            clips.advance()?;
        }
        Ok::<_, nearside_audio::recording::RecordingError>(())
    };
    let outcomes = Vec::from_iter((0..200).map(|round| {
        let mut bytes = files[round % 2].clone();
        let reach = if round % 4 < 2 { 700 } else { bytes.len() };
        (0..4).for_each(|_| bytes[random.usize(..reach)] = random.u8(..));
        decode(bytes).is_ok()
    }));
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[tokio::test]
async fn an_unknown_language_and_a_long_prompt_are_refused() {
    let (engine, file) = (whisper("tiny"), from_browser("webm"));
    let error = engine.options().language("tlh").transcribe(&file).await.unwrap_err();
    assert!(error.message().contains("does not know the language `tlh`"), "{error}");
    let error = engine.options().vocabulary("word ".repeat(300)).transcribe(&file).await;
    assert_eq!(error.unwrap_err().code(), Some(ErrorCode::InputTooLong));
}

#[tokio::test]
async fn segments_come_as_they_are_done_and_a_cancelled_run_frees_the_model() {
    let engine = whisper("tiny");
    let samples = [sentence(), vec![0; 30 * RATE]].concat().repeat(100);
    let submission = Submission::from(engine.options().transcribe_request().unwrap());
    let mut events =
        engine.stream(submission.attach(Media::recording(wav(samples)))).await.unwrap();
    let (mut segments, mut outcome) = (0, None);
    while let Some(event) = events.next().await {
        if let StreamEvent::Segment(_) = event {
            segments += 1;
            events.cancel("enough");
        }
        outcome = event.outcome().cloned();
    }
    assert!(matches!(outcome, Some(StreamTerminalOutcome::Cancelled(_))), "{outcome:?}");
    assert!((1..50).contains(&segments), "{segments}");
    assert_eq!(words(&engine.transcribe(from_browser("mp4")).await.unwrap().text), words(SENTENCE));
}
