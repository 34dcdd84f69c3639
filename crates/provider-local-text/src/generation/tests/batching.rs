//! Which request is in which pass, and from which prefix.

use super::super::scheduler::{MAX_UNREAD, Updates};
use super::*;

fn submit(generator: &Generator, prompt: &str, max_tokens: usize) -> Updates {
    let options = Options { max_tokens: Some(max_tokens), ..Options::default() };
    let decoder =
        generator.decoder(&request(user(prompt), options), None, &Cancel::default()).unwrap();
    Arc::clone(&generator.scheduler).submit(decoder).unwrap()
}

async fn finish(mut steps: Updates) -> usize {
    loop {
        if let Some(outcome) = steps.next().await.unwrap().outcome {
            return outcome.answer_tokens;
        }
    }
}

fn rest(generator: &Generator) {
    while !generator.scheduler.is_idle() {
        std::thread::yield_now();
    }
}

/// The passes that it takes to answer requests that arrive together, each with so many tokens.
async fn schedule(limits: BatchLimits, invariant: bool, requests: &[(&str, usize)]) -> String {
    let (generator, passes) =
        generator(limits, ECHO, &"abcdefghijklmnopqrstuvwxyz".repeat(2), invariant, 100);
    let all: Vec<_> = {
        let _held = generator.scheduler.hold();
        requests.iter().map(|&(prompt, tokens)| submit(&generator, prompt, tokens)).collect()
    };
    rest(&generator);
    for (steps, &(_, tokens)) in all.into_iter().zip(requests) {
        assert_eq!(finish(steps).await, tokens);
    }
    let pass = |chunks: &Vec<Range<usize>>| {
        chunks.iter().map(|it| format!("{it:?}")).collect::<Vec<_>>().join(" ")
    };
    passes.lock().unwrap().iter().map(pass).collect::<Vec<_>>().join(" | ")
}

#[tokio::test]
async fn requests_share_passes_within_their_bounds() {
    let (two, long) = ([("AAA", 3), ("BB", 3)], [("AAAAAAAAAAAAAA", 1), ("BBBBB", 1)]);
    let cases: [(_, _, &[_], _); 7] = [
        (LIMITS, true, &two, "0..2 | 0..3 2..3 | 3..4 3..4 | 4..5"),
        (
            BatchLimits { requests: 1, ..LIMITS },
            true,
            &two,
            "0..3 | 3..4 | 4..5 | 0..2 | 2..3 | 3..4",
        ),
        (LIMITS, false, &two, "0..3 | 3..4 | 4..5 | 0..2 | 2..3 | 3..4"),
        // The second does not fit beside the first. Then it does, until they grow.
        (
            BatchLimits { tokens: 4, ..LIMITS },
            true,
            &two,
            "0..3 | 3..4 | 4..5 | 0..2 | 2..3 | 3..4",
        ),
        (
            BatchLimits { tokens: 5, ..LIMITS },
            true,
            &two,
            "0..2 | 0..3 | 3..4 | 4..5 | 2..3 | 3..4",
        ),
        // A short prompt does not wait for a long one.
        (LIMITS, true, &long, "0..4 | 0..4 4..5 | 4..8 | 8..12 | 12..14"),
        // What prompts have in common is computed once.
        (LIMITS, true, &[("SSSSSSSSAA", 1), ("SSSSSSSSBB", 1)], "0..4 | 4..8 | 8..10 | 8..10"),
    ];
    for (limits, invariant, requests, expected) in cases {
        assert_eq!(
            schedule(limits, invariant, requests).await,
            expected,
            "{limits:?} {requests:?}"
        );
    }
}

/// Where the prefill of each prompt starts.
async fn starts(
    generator: &Arc<Generator>,
    passes: &Passes,
    prompts: &[&str],
    seed: Option<u64>,
) -> Vec<usize> {
    let mut starts = Vec::new();
    for prompt in prompts {
        passes.lock().unwrap().clear();
        deltas(generator, prompt, Options { seed, ..Options::default() }).await;
        starts.push(passes.lock().unwrap()[0][0].start);
    }
    starts
}

#[tokio::test]
async fn the_next_turn_is_prefilled_from_where_reuse_is_safe() {
    // The first turn computes 10 tokens of prompt and then 5 of its own answer.
    let cases = [
        ("0123456789abcde+++", true, Some(1), 15),
        ("0123456789abcde+++", false, None, 15),
        ("0123456789abcde+++", false, Some(1), 8),
        ("0123456789", true, None, 9),
        ("012345+++", true, Some(1), 6),
        ("012345678+++", false, Some(1), 8),
        ("+++", true, None, 0),
    ];
    for (prompt, invariant, seed, start) in cases {
        let (generator, passes) = scripted("0123456789abcde", invariant);
        let starts = starts(&generator, &passes, &["0123456789", prompt], seed).await;
        assert_eq!(starts, [0, start], "{prompt} {invariant} {seed:?}");
    }
}

#[tokio::test]
async fn chats_that_take_turns_keep_their_prefixes_while_there_is_room() {
    let turns = ["SAAAAAA", "SBBBBBB", "SAAAAAA+", "SBBBBBB+", "SAAAAAA++"];
    let cases = [
        (true, 1000, [0, 1, 7, 7, 8]),
        (false, 1000, [0, 0, 7, 7, 8]),
        (true, 10, [0, 1, 1, 1, 1]),
        (false, 10, [0, 1, 1, 1, 1]),
    ];
    for (invariant, idle_bytes, expected) in cases {
        let (generator, passes) =
            generator(BatchLimits { idle_bytes, ..LIMITS }, ECHO, "", invariant, 100);
        let starts = starts(&generator, &passes, &turns, None).await;
        assert_eq!(starts, expected, "{invariant} {idle_bytes}");
    }
}

#[tokio::test]
async fn a_stalled_reader_holds_up_its_own_decoding_and_nobody_elses() {
    for requests in [1, 4] {
        let (generator, passes) =
            generator(BatchLimits { requests, ..LIMITS }, ECHO, &"abcdefghij".repeat(5), true, 100);
        let stalled = submit(&generator, "a", 30);
        rest(&generator);
        assert_eq!(passes.lock().unwrap().len(), MAX_UNREAD);
        assert_eq!(finish(submit(&generator, "b", 20)).await, 20);
        assert_eq!(finish(stalled).await, 30);
    }
}

#[tokio::test]
async fn a_reader_that_leaves_stops_its_request_and_frees_its_slot() {
    let (generator, passes) =
        generator(BatchLimits { requests: 1, ..LIMITS }, ECHO, &"abcdefghij".repeat(5), true, 100);
    let running = submit(&generator, "a", 40);
    rest(&generator);
    let next = {
        let _held = generator.scheduler.hold();
        drop((running, submit(&generator, "waiting", 40)));
        submit(&generator, "b", 2)
    };
    assert_eq!(finish(next).await, 2);
    assert_eq!(passes.lock().unwrap().len(), MAX_UNREAD + 2);
}

#[tokio::test]
async fn a_panic_fails_its_request_and_no_other() {
    // The network panics at `~`. After `\x03` it names a token that the vocabulary lacks.
    let (generator, _) = scripted("abcdef", true);
    let [pass, first, decoder, second] = {
        let _held = generator.scheduler.hold();
        ["abcd~", "a", "\x03", "ab"].map(|prompt| submit(&generator, prompt, 4))
    };
    for mut updates in [pass, decoder] {
        let error = updates.next().await.err().unwrap();
        assert!(error.to_string().contains("panicked"), "{error}");
    }
    assert_eq!((finish(first).await, finish(second).await), (4, 4));
    assert_eq!(deltas(&generator, "a", Options::default()).await.0.concat(), "bcdef");
}
