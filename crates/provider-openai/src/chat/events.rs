//! The events of a stream, whatever the pieces in which its bytes arrive.

use std::num::NonZeroUsize;

use bytes::Bytes;
use nearside_engine::provider::ProviderError;
use sse_core::{SseDecoder, SseEvent};

use crate::limits::EVENT;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Event {
    Data(String),
    /// The data of an event that is named `error`.
    Error(String),
    Done,
}

pub(super) struct Events {
    decoder: SseDecoder,
    /// Bytes since the last event. The decoder's own limit does not cover a line that it skips.
    pending: usize,
}

impl Events {
    pub(super) fn new() -> Self {
        Self {
            decoder: SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(EVENT.bytes())),
            pending: 0,
        }
    }

    /// Takes bytes up to the end of the next event. `None` means that all are taken, and more are needed.
    pub(super) fn next(&mut self, bytes: &mut Bytes) -> Result<Option<Event>, ProviderError> {
        loop {
            let offered = bytes.len();
            let decoded = self.decoder.next(bytes).transpose().map_err(|_| EVENT.exceeded())?;
            self.pending += offered - bytes.len();
            EVENT.check(self.pending)?;
            let message = match decoded {
                None => return Ok(None),
                Some(SseEvent::Retry(_)) => continue,
                Some(SseEvent::Message(message)) => message,
            };
            self.pending = 0;
            return Ok(Some(match (&*message.event, message.data.trim()) {
                (_, "[DONE]") => Event::Done,
                ("error", _) => Event::Error(message.data),
                ("ping", _) | (_, "") => continue,
                _ => Event::Data(message.data),
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decode(body: &[u8], sizes: &[usize]) -> Vec<Event> {
        let (mut events, mut found) = (Events::new(), Vec::new());
        let (mut rest, mut sizes) = (Bytes::copy_from_slice(body), sizes.iter().cycle());
        while !rest.is_empty() {
            let mut piece = rest.split_to(rest.len().min(*sizes.next().unwrap()));
            found.extend(std::iter::from_fn(|| events.next(&mut piece).unwrap()));
        }
        found
    }

    /// An event's data, and one of the ways to write it.
    fn event() -> impl Strategy<Value = (String, String)> {
        let before = prop::sample::select(vec![
            "",
            ": ping\n",
            ": ping\n\n",
            "id: 7\n",
            "retry: 5\n",
            "event: message\n",
        ]);
        let lines = prop::collection::vec("[a-z{é日🦀][a-z :\"é日🦀]{0,12}", 1..3);
        let field = prop::sample::select(vec!["data: ", "data:"]);
        let line_end = prop::sample::select(vec!["\n", "\r\n", "\r"]);
        (before, lines, field, line_end).prop_map(|(before, lines, field, line_end)| {
            let written: String = lines.iter().flat_map(|line| [field, line, "\n"]).collect();
            (lines.join("\n"), format!("{before}{written}\n").replace('\n', line_end))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_split_gives_the_events_that_were_written(
            events in prop::collection::vec(event(), 0..6),
            sizes in prop::collection::vec(1..24_usize, 1..8),
        ) {
            let (data, written): (Vec<_>, String) = events.into_iter().unzip();
            let expected: Vec<_> = data.into_iter().map(Event::Data).chain([Event::Done]).collect();
            prop_assert_eq!(decode(format!("{written}data: [DONE]\n\n").as_bytes(), &sizes), expected);
        }

        #[test]
        fn any_split_of_noise_gives_the_same_events(
            parts in prop::collection::vec(
                prop::sample::select(vec![&b"data"[..], b"event", b"error", b":", b" ", b"\r", b"\n", b"\xe6", b"\x97", b"x"]),
                0..80,
            ),
            sizes in prop::collection::vec(1..9_usize, 1..8),
        ) {
            let body = parts.concat();
            prop_assert_eq!(decode(&body, &sizes), decode(&body, &[usize::MAX]));
        }
    }
}
