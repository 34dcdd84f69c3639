//! The shared machinery, on a scripted network whose tokens are bytes.

use std::future::ready;
use std::ops::Range;
use std::sync::{Mutex, mpsc};

use futures_util::FutureExt;
use nearside_transformer::Token;

use super::*;
use crate::backend::Chunk;
use crate::testing::{self, END, template, user};

mod answers;
mod batching;
mod probing;
mod reuse;

const CHUNK_SIZE: usize = 4;

/// A script starts after this token, if the prompt has it.
const START: Token = 1;
const RETRY: Token = 2;

const LIMITS: BatchLimits =
    BatchLimits { requests: 4, tokens: 10_000, idle_bytes: 1000, drafts: true };

/// For each pass, the positions that were computed of each sequence.
type Passes = Arc<Mutex<Vec<Vec<Range<usize>>>>>;

/// Continues a script from wherever it has got to, and records its passes. Denied that, it would
/// rather close what is open than do anything else. Its cache is the tokens, of a byte each.
struct ScriptedNetwork {
    /// One for each try, as `START` and `RETRY` in the prompt say.
    scripts: Vec<Vec<Token>>,
    invariant: bool,
    passes: Passes,
}

impl Network for ScriptedNetwork {
    type Cache = Vec<Token>;

    fn chunk_size(&self) -> usize {
        CHUNK_SIZE
    }

    fn is_batch_invariant(&self) -> bool {
        self.invariant
    }

    fn new_cache(&self) -> Result<Vec<Token>, Error> {
        Ok(Vec::new())
    }

    fn fork(&self, cache: &Vec<Token>) -> Option<Vec<Token>> {
        self.invariant.then(|| cache.clone())
    }

    fn bytes(&self, caches: &[&Vec<Token>]) -> usize {
        caches.iter().map(|cache| cache.len()).sum()
    }

    fn rewind(&self, cache: &mut Vec<Token>, length: usize) -> usize {
        cache.truncate(length);
        length
    }

    fn reserve(&self, _: &mut Vec<Token>, _: usize) -> Result<bool, Error> {
        Ok(false)
    }

    fn forward(&mut self, chunks: Vec<Chunk<'_, Vec<Token>>>) -> Result<Vec<Vec<f32>>, Error> {
        let ranges = chunks.iter().map(|it| it.position..it.position + it.tokens.len());
        self.passes.lock().unwrap().push(ranges.collect());
        let run = |Chunk { cache, tokens, position, wants_logits, .. }: Chunk<'_, Vec<Token>>| {
            assert!(cache.len() == position && !tokens.contains(&b'~'.into()));
            cache.extend(tokens);
            let mut logits = vec![0.0; testing::vocabulary().pieces.len()];
            b"\"}]:t"
                .iter()
                .zip([5.0, 4.0, 3.0, 2.0, 1.0])
                .for_each(|(&byte, logit)| logits[usize::from(byte)] = logit);
            let start = cache.iter().rposition(|&token| token == START).map_or(0, |at| at + 1);
            let tries = cache.iter().filter(|&&token| token == RETRY).count();
            let script = &self.scripts[tries.min(self.scripts.len() - 1)];
            logits[script.get(cache.len() - start).copied().unwrap_or(END) as usize] = 100.0;
            logits.extend(tokens.contains(&3).then_some(200.0));
            wants_logits.then_some(logits)
        };
        Ok(chunks.into_iter().filter_map(run).collect())
    }
}

fn scripted(script: &str, invariant: bool) -> (Arc<Generator>, Passes) {
    generator(LIMITS, ECHO, script, invariant, 100)
}

const ECHO: &str = "{{ messages[0].content }}";

fn generator(
    limits: BatchLimits,
    source: &str,
    script: &str,
    invariant: bool,
    window: usize,
) -> (Arc<Generator>, Passes) {
    let passes = Passes::default();
    let network = ScriptedNetwork {
        scripts: script.split('¦').map(testing::encode).collect(),
        invariant,
        passes: Arc::clone(&passes),
    };
    let chat = Chat::new(template(source), testing::vocabulary(), window).unwrap();
    (Arc::new(Generator::new(chat, Sampling::default(), network, limits)), passes)
}

fn request(conversation: Conversation, options: Options) -> Request {
    Request { conversation, options, _permit: None }
}

/// The deltas of text, and of reasoning in «». An answer with a 7 in it fails the check.
async fn collect(
    generator: &Arc<Generator>,
    conversation: Conversation,
    options: Options,
) -> Result<(Vec<String>, Outcome), Error> {
    let mut deltas = Vec::new();
    let emit = |delta| {
        match delta {
            Delta::Text(text) => deltas.push(text),
            Delta::Reasoning(text) => deltas.push(format!("«{text}»")),
            Delta::Logprobs(_) | Delta::Withholding => {}
        }
        ready(())
    };
    let check =
        |json: &str, outcome: &Outcome| match format!("{json}{:?}", outcome.calls).contains('7') {
            true => Err("7 is unlucky".to_owned()),
            false => Ok(()),
        };
    let outcome =
        Arc::clone(generator).generate(request(conversation, options), emit, check).await?;
    Ok((deltas, outcome))
}

async fn deltas(
    generator: &Arc<Generator>,
    prompt: &str,
    options: Options,
) -> (Vec<String>, Finish) {
    let (deltas, outcome) = collect(generator, user(prompt), options).await.unwrap();
    (deltas, outcome.finish)
}

#[tokio::test]
async fn deltas_are_whole_characters_up_to_a_stop() {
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
    let (generator, _) = scripted(">aé🦀b", true);
    for (options, expected, finish) in cases {
        let (texts, actual) = deltas(&generator, ">", options.clone()).await;
        assert!(texts == expected && actual == finish, "{options:?}: {texts:?} {actual:?}");
    }
}

#[tokio::test]
async fn the_window_bounds_prompt_and_answer() {
    let (generator, _) = scripted(&"a".repeat(200), true);
    let last = deltas(&generator, &"a".repeat(99), Options::default()).await;
    assert_eq!(last, (vec!["a".to_owned()], Finish::Length));
    let refused = collect(&generator, user(&"a".repeat(100)), Options::default()).await;
    let error = refused.unwrap_err().to_string();
    assert!(error.contains("has 100 tokens") && error.contains("holds 100"), "{error}");
}

#[tokio::test]
async fn a_request_that_is_dropped_keeps_its_permit_until_its_thread_has_stopped() {
    let ((entered, has_entered), (release, released)) = (mpsc::channel(), mpsc::channel());
    let (mut vocabulary, released) = (testing::vocabulary(), Mutex::new(released));
    vocabulary.encode = Box::new(move |text| {
        entered.send(()).unwrap();
        released.lock().unwrap().recv().unwrap_or(());
        Ok(testing::encode(text))
    });
    let chat = Chat::new(template(ECHO), vocabulary, 100_000).unwrap();
    let network =
        ScriptedNetwork { scripts: Vec::new(), invariant: true, passes: Passes::default() };
    let generator = Arc::new(Generator::new(chat, Sampling::default(), network, LIMITS));
    let permits = Arc::new(Semaphore::new(1));
    let permit = Some(Arc::new(Arc::clone(&permits).try_acquire_owned().unwrap()));
    let long =
        Request { _permit: permit, ..request(user(&"a".repeat(90_000)), Options::default()) };

    let mut running = Box::pin(generator.generate(long, |_| ready(()), |_, _| Ok(())));
    assert!((&mut running).now_or_never().is_none());
    has_entered.recv().unwrap();
    drop(running);
    assert_eq!(permits.available_permits(), 0);
    drop(release);
    drop(permits.acquire().await);
    assert_eq!(has_entered.try_iter().count(), 0, "a second chunk was tokenized");
}
