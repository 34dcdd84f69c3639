use nearside_engine::contracts::{ErrorClass, ErrorCode, TaskRequest};
use nearside_engine::host::{AudioOutput, HostError, Playback};
use nearside_engine::provider::async_trait;
use nearside_engine::testing::{RecordingOutput, ScriptedProvider, Step};
use nearside_engine::{Audio, AudioFormat, Engine};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::support::*;

fn aloud() -> TaskRequest {
    speech(json!({"delivery": {"mode": "playback"}}))
}

fn playing(providers: &[&ScriptedProvider]) -> (Engine, RecordingOutput) {
    let output = RecordingOutput::new();
    (builder(providers).audio_output(output.clone()).build().unwrap(), output)
}

/// Each utterance as its first sample, its length and whether it was played to the end.
fn heard(output: &RecordingOutput) -> Vec<(i16, usize, bool)> {
    output.utterances().iter().map(|u| (u.samples[0], u.samples.len(), u.finished)).collect()
}

#[tokio::test(start_paused = true)]
async fn sound_starts_with_the_first_piece_while_the_rest_is_made() {
    let (engine, _) =
        playing(&[&speaker("a").plays([wait(50), sound(1, 1000), wait(900), sound(1, 500)])]);
    let request =
        speech(json!({"delivery": {"mode": "playback"}, "constraints": {"timeoutMs": 100}}));
    let started = Instant::now();

    let output = engine.run(request).await.unwrap().output;

    assert_eq!(started.elapsed(), ms(1550));
    let timing = output.playback().unwrap().timing.as_ref().unwrap();
    let timing = [timing.first_chunk_ms, timing.first_audio_ms, timing.duration_ms];
    assert_eq!(timing.map(|millis| millis.unwrap().get()), [50.0, 50.0, 1500.0]);
}

#[tokio::test(start_paused = true)]
async fn utterances_play_one_at_a_time_in_the_order_of_the_calls() {
    let provider = speaker("a").plays([wait(500), sound(1, 100)]).plays([sound(2, 100)]);
    let (engine, output) = playing(&[&provider]);
    let started = Instant::now();
    let first = engine.stream(aloud()).await.unwrap();
    let abandoned = engine.stream(aloud()).await.unwrap();
    let third = engine.stream(aloud()).await.unwrap();
    abandoned.cancel("never mind");

    read(third).await;

    assert_eq!(heard(&output), [(1, 100, true), (2, 100, true)]);
    assert_eq!(started.elapsed(), ms(700));
    assert_eq!(attempts(read(first).await.provenance()), ["a:succeeded"]);
    assert_eq!(read(abandoned).await.provenance().attempt_count, 0);
}

#[tokio::test(start_paused = true)]
async fn waiting_for_the_speaker_uses_up_the_budget() {
    let (engine, output) = playing(&[&speaker("a").plays([sound(1, 1000)])]);
    let hurried =
        speech(json!({"delivery": {"mode": "playback"}, "constraints": {"timeoutMs": 100}}));
    let (first, second) = tokio::join!(engine.speak("Hi", "en"), engine.run(hurried));
    assert_eq!(first.unwrap().locale, "en");
    assert_eq!((second.unwrap_err().class(), output.utterances().len()), (ErrorClass::Timeout, 1));
}

#[tokio::test(start_paused = true)]
async fn there_is_fallback_before_the_first_sound_and_none_after_it() {
    let other_format = Step::Audio(Audio::new(AudioFormat::mono(2000), vec![1]));
    let unusable = Step::Audio(Audio::new(AudioFormat::mono(0), vec![1]));
    for (steps, expected) in [
        (vec![down()], (2, 10, true)),
        (vec![], (2, 10, true)),
        (vec![unusable], (2, 10, true)),
        (vec![Step::Media("audio/mpeg".into(), vec![1])], (2, 10, true)),
        (vec![sound(1, 10), down()], (1, 10, false)),
        (vec![sound(1, 10), other_format], (1, 10, false)),
    ] {
        let (engine, output) =
            playing(&[&speaker("a").plays(steps), &speaker("b").plays([sound(2, 10)])]);
        assert_eq!(engine.run(aloud()).await.is_ok(), expected.2);
        assert_eq!(heard(&output), [expected]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancel_stops_the_sound_at_once() {
    let (engine, output) = playing(&[&speaker("a").plays([sound(1, 1000), sound(1, 1000)])]);
    let events = engine.stream(aloud()).await.unwrap();
    sleep(ms(300)).await;
    assert!(output.utterances()[0].playing);
    events.cancel("hush");
    let cancelled = Instant::now();

    let streamed = read(events).await;

    assert_eq!((cancelled.elapsed(), output.utterances()[0].playing), (ms(0), false));
    assert_eq!((heard(&output), streamed.cancel_reason()), (vec![(1, 1000, false)], "hush"));
}

#[tokio::test]
async fn without_a_working_output_nothing_else_is_tried() {
    struct Unplugged;
    #[async_trait]
    impl AudioOutput for Unplugged {
        async fn open(&self, _: AudioFormat) -> Result<Box<dyn Playback>, HostError> {
            Err("unplugged".into())
        }
    }
    let (first, spare) = (speaker("a").plays([sound(1, 1)]), speaker("b"));
    let refused = engine(&[&first]).stream(aloud()).await.unwrap_err();
    assert_eq!((refused.code(), first.checks()), (Some(ErrorCode::AudioOutputUnavailable), 0));

    let engine = builder(&[&first, &spare]).audio_output(Unplugged).build().unwrap();
    let error = engine.run(aloud()).await.unwrap_err();
    assert_eq!((error.message(), spare.calls().len()), ("the sound can't be played: unplugged", 0));
}
