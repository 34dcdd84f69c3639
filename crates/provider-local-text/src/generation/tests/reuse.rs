//! Drafts, and the checkpoints of a network that can't be rewound.

use super::*;

/// A [`ScriptedNetwork`] that takes drafts, or else returns only to its checkpoints.
struct Variant {
    inner: ScriptedNetwork,
    is_recurrent: bool,
}

#[derive(Clone, Default)]
struct Cache {
    tokens: Vec<Token>,
    checkpoints: Vec<usize>,
}

impl Network for Variant {
    type Cache = Cache;

    fn chunk_size(&self) -> usize {
        CHUNK_SIZE
    }

    fn is_batch_invariant(&self) -> bool {
        true
    }

    fn takes_drafts(&self) -> bool {
        !self.is_recurrent
    }

    fn new_cache(&self) -> Result<Cache, Error> {
        Ok(Cache::default())
    }

    fn fork(&self, cache: &Cache) -> Option<Cache> {
        Some(cache.clone())
    }

    fn bytes(&self, _: &[&Cache]) -> usize {
        0
    }

    fn nearest(&self, cache: &Cache, length: usize) -> usize {
        let kept = cache.checkpoints.iter().copied().chain([0, cache.tokens.len()]);
        kept.filter(|&at| at <= length && self.is_recurrent).max().unwrap_or(length)
    }

    fn checkpoint(&self, cache: &mut Cache) {
        cache.checkpoints.push(cache.tokens.len());
    }

    fn rewind(&self, cache: &mut Cache, length: usize) -> usize {
        let length = self.nearest(cache, length);
        cache.tokens.truncate(length);
        cache.checkpoints.retain(|&at| at <= length);
        length
    }

    fn reserve(&self, _: &mut Cache, _: usize) -> Result<bool, Error> {
        Ok(false)
    }

    fn forward(&mut self, chunks: Vec<Chunk<'_, Cache>>) -> Result<Vec<Vec<f32>>, Error> {
        let (mut logits, mut ranges) = (Vec::new(), Vec::new());
        let earlier = std::mem::take(&mut *self.inner.passes.lock().unwrap());
        for Chunk { cache, tokens: all, position, wants_logits, drafted } in chunks {
            ranges.push(position..position + all.len());
            for (at, tokens) in all.chunks(1).enumerate() {
                let wants_logits = wants_logits && at + drafted + 1 >= all.len();
                let (cache, position) = (&mut cache.tokens, position + at);
                logits.extend(self.inner.forward(vec![Chunk {
                    cache,
                    tokens,
                    position,
                    wants_logits,
                    drafted: 0,
                }])?);
            }
        }
        *self.inner.passes.lock().unwrap() = [earlier, vec![ranges]].concat();
        Ok(logits)
    }
}

fn variant(script: &str, is_recurrent: bool) -> (Arc<Generator>, Passes) {
    let passes = Passes::default();
    let inner = ScriptedNetwork {
        scripts: vec![testing::encode(script)],
        invariant: true,
        passes: Arc::clone(&passes),
    };
    let chat = Chat::new(template(ECHO), testing::vocabulary(), 1000).unwrap();
    (
        Arc::new(Generator::new(
            chat,
            Sampling::default(),
            Variant { inner, is_recurrent },
            LIMITS,
        )),
        passes,
    )
}

/// The answer, and the positions of each pass for it.
async fn answer(
    (generator, passes): &(Arc<Generator>, Passes),
    prompt: &str,
    max_tokens: usize,
) -> (String, Vec<Range<usize>>) {
    let options = Options { max_tokens: Some(max_tokens), ..Options::default() };
    let (deltas, _) = collect(generator, user(&format!("{prompt}\u{1}")), options).await.unwrap();
    (deltas.concat(), std::mem::take(&mut *passes.lock().unwrap()).concat())
}

#[tokio::test]
async fn an_answer_that_copies_its_prompt_takes_few_passes_and_is_the_same() {
    let prompt = "Fix: The quick brown fox jumsp over my lazy dog, and runs back home.";
    let fixed = "The quick brown fox jumps over my lazy dog, and runs";
    let model = variant(fixed, false);
    answer(&model, prompt, 1).await;
    let (text, passes) = answer(&model, prompt, 100).await;
    assert_eq!(text, fixed);
    assert!(passes.len() < fixed.len() / 2, "{passes:?}");
    for limit in 1..fixed.len() {
        assert_eq!(answer(&model, prompt, limit).await.0, fixed[..limit]);
    }
    // What was drafted past the answer's end is not taken for a part of it.
    let (_, passes) = answer(&model, &format!("{prompt}\u{1}{fixed} back"), 1).await;
    assert_eq!(passes[0].start, prompt.len() + 1 + fixed.len());
}

#[tokio::test]
async fn a_recurrent_model_reads_little_more_than_what_is_new() {
    let (model, start) = (variant("Fine, thanks.", true), "s".repeat(30 * CHUNK_SIZE + 1));
    let (turn, length) = (format!("{start}How are you?"), start.len());
    answer(&model, &turn, 100).await;
    let next = format!("{turn}\u{1}Fine, thanks.");
    for (prompt, reused) in [
        // The next turn, and one whose template has rewritten the answer.
        (format!("{next}Good."), next.len()),
        (format!("{turn}\u{1}Fine.Good."), turn.len() + 1),
        // An edited message goes back to a checkpoint, and leaves one where it differs.
        (format!("{start}Who are you?"), 28 * CHUNK_SIZE),
        (format!("{start}A third question"), length),
        (format!("{start}Yet another"), length),
    ] {
        let (text, passes) = answer(&model, &prompt, 100).await;
        assert_eq!((text.as_str(), passes[0].start), ("Fine, thanks.", reused), "{prompt}");
    }
}

#[tokio::test]
async fn reasoning_in_a_channel_is_parted_from_the_answer() {
    let mut vocabulary = testing::vocabulary();
    vocabulary.pieces[259].bytes = b"<|channel>".to_vec();
    vocabulary.pieces[260].bytes = b"<channel|>".to_vec();
    let chat =
        Chat::new(template(&format!("{ECHO}{{{{ '<|channel>' if false }}}}")), vocabulary, 100)
            .unwrap();
    let scripts = vec![testing::encode("<mine>thought\nthoughts\n<b>Yes.")];
    let network = ScriptedNetwork { scripts, invariant: true, passes: Passes::default() };
    let generator = Arc::new(Generator::new(chat, Sampling::default(), network, LIMITS));
    let (deltas, _) = collect(&generator, user("\u{1}"), Options::default()).await.unwrap();
    assert_eq!(deltas.concat().replace("»«", ""), "«thoughts»Yes.");
}
