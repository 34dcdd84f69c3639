//! The shared machinery, on a scripted network whose tokens are bytes.

use std::future::{pending, ready};
use std::ops::Range;

use tokio::sync::Notify;

use super::*;
use crate::backend::{Token, Vocabulary};
use crate::chat::Template;

const END: u8 = 0;
const SLICE: usize = 4;

/// A test that waits for a turn would make another test's decoding run ahead.
static ALONE: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

struct Bytes;

impl Vocabulary for Bytes {
    fn encode(&self, text: &str) -> Result<Vec<Token>, Error> {
        Ok(text.bytes().map(Token::from).collect())
    }

    fn decode(&self, tokens: &[Token]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&tokens.iter().map(|&token| token as u8).collect::<Vec<_>>())
            .into_owned())
    }

    fn is_end(&self, token: Token) -> bool {
        token == Token::from(END)
    }

    fn control_tokens(&self) -> Vec<String> {
        Vec::new()
    }

    fn longest_token(&self) -> usize {
        1
    }
}

type Reads = Arc<Mutex<Vec<Range<usize>>>>;

/// Continues `script` from wherever it has read to, and notes what it reads.
struct Reciter {
    script: String,
    invariant: bool,
    reads: Reads,
}

impl Network for Reciter {
    fn slice(&self) -> usize {
        SLICE
    }

    fn is_slice_invariant(&self) -> bool {
        self.invariant
    }

    fn rewind(&mut self, length: usize) -> usize {
        length
    }

    fn read(&mut self, tokens: &[Token], position: usize, _: bool) -> Result<Vec<f32>, Error> {
        let end = position + tokens.len();
        self.reads.lock().unwrap().push(position..end);
        let next = self.script.as_bytes().get(end).copied().unwrap_or(END);
        Ok((0..=u8::MAX).map(|byte| if byte == next { 100.0 } else { 0.0 }).collect())
    }
}

fn reciting(script: &str, invariant: bool) -> (Arc<Generator>, Reads) {
    let template =
        Template::new("{{ messages[0].content }}", String::new(), String::new()).unwrap();
    let reads = Reads::default();
    let network = Reciter { script: script.to_owned(), invariant, reads: Arc::clone(&reads) };
    (Arc::new(Generator::new(Chat::new(template, Bytes, 100).unwrap(), Box::new(network))), reads)
}

fn user(content: &str) -> Vec<Message> {
    vec![Message { role: "user", content: content.to_owned() }]
}

async fn deltas(
    generator: &Arc<Generator>,
    prompt: &str,
    options: Options,
) -> (Vec<String>, Finish) {
    let mut deltas = Vec::new();
    let emit = |delta| {
        deltas.push(delta);
        ready(())
    };
    let outcome = Arc::clone(generator).generate(user(prompt), options, emit).await.unwrap();
    (deltas, outcome.finish)
}

#[tokio::test]
async fn deltas_are_whole_characters_up_to_a_stop() {
    let _alone = ALONE.lock().await;
    let limit = |count| Options { max_tokens: Some(count), ..Options::default() };
    let stop = |sequence: &str| Options { stop: vec![sequence.to_owned()], ..Options::default() };
    let cases: [(Options, &[&str], Finish); 6] = [
        (Options::default(), &["a", "é", "🦀", "b"], Finish::Stop),
        (limit(3), &["a", "é"], Finish::Length),
        (limit(5), &["a", "é", "\u{fffd}"], Finish::Length),
        (stop("é🦀"), &["a"], Finish::Stop),
        (stop("🦀bc"), &["a", "é", "🦀b"], Finish::Stop),
        (Options { max_tokens: Some(3), ..stop("é") }, &["a"], Finish::Stop),
    ];
    let (generator, _) = reciting(">aé🦀b", true);
    for (options, expected, finish) in cases {
        let actual = deltas(&generator, ">", options.clone()).await;
        assert_eq!(
            actual,
            (expected.iter().map(ToString::to_string).collect(), finish),
            "{options:?}"
        );
    }
}

#[tokio::test]
async fn the_window_bounds_prompt_and_answer() {
    let _alone = ALONE.lock().await;
    let (generator, _) = reciting(&"a".repeat(200), true);
    assert_eq!(
        deltas(&generator, &"a".repeat(99), Options::default()).await,
        (vec!["a".to_owned()], Finish::Length)
    );
    for (length, count) in [(100, "has 100 tokens"), (101, "has at least 101 tokens")] {
        let refused =
            Arc::clone(&generator)
                .generate(user(&"a".repeat(length)), Options::default(), |_| ready(()));
        let error = refused.await.unwrap_err().to_string();
        assert!(error.contains(count) && error.contains("holds 100"), "{error}");
    }
}

#[tokio::test]
async fn the_next_turn_is_read_from_where_reuse_is_safe() {
    let _alone = ALONE.lock().await;
    // The first turn reads 10 tokens of prompt and then 5 of its own answer.
    let cases = [
        ("0123456789abcde+++", true, Some(1), 15),
        ("0123456789abcde+++", false, None, 15),
        ("0123456789abcde+++", false, Some(1), 8),
        ("0123456789", true, None, 9),
        ("012345+++", true, Some(1), 6),
        ("012345+++", false, Some(1), 4),
        ("+++", true, None, 0),
    ];
    for (prompt, invariant, seed, start) in cases {
        let (generator, reads) = reciting("0123456789abcde", invariant);
        deltas(&generator, "0123456789", Options::default()).await;
        reads.lock().unwrap().clear();
        deltas(&generator, prompt, Options { seed, ..Options::default() }).await;
        assert_eq!(reads.lock().unwrap()[0].start, start, "{prompt} {invariant} {seed:?}");
    }
}

#[tokio::test]
async fn a_stalled_reader_holds_up_decoding_but_nobody_else() {
    let _alone = ALONE.lock().await;
    let (generator, reads) = reciting(&"a".repeat(50), true);
    let stalled =
        tokio::spawn(Arc::clone(&generator).generate(user("a"), Options::default(), |_| pending()));
    while reads.lock().unwrap().len() <= LEAD {
        tokio::task::yield_now().await;
    }
    // A paused clock moves on only when no blocking work is left.
    tokio::time::pause();
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(reads.lock().unwrap().len(), LEAD + 1);
    assert_eq!(deltas(&generator, "a", Options::default()).await.0.len(), 49);
    assert!(!stalled.is_finished());
}

#[tokio::test(start_paused = true)]
async fn dropping_the_future_stops_within_a_step() {
    let _alone = ALONE.lock().await;
    let (generator, reads) = reciting(&"a".repeat(100), true);
    let first = Notify::new();
    let emit = |_| {
        first.notify_one();
        ready(())
    };
    tokio::select! {
        biased;
        () = first.notified() => {}
        outcome = Arc::clone(&generator).generate(user("a"), Options::default(), emit) => panic!("{outcome:?}"),
    }
    let at_cancel = reads.lock().unwrap().len();
    drop(Turn::take().await);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert!(reads.lock().unwrap().len() <= at_cancel + 1);
    assert_eq!(deltas(&generator, "aa", Options::default()).await.0.len(), 98);
}
