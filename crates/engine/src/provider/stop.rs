//! Ends the answer before a stop sequence, which may span any number of tokens.

/// Finds the first of a request's stop sequences in an answer that comes in pieces.
#[derive(Debug, Default)]
pub struct StopSequences {
    sequences: Vec<String>,
    /// Text that may turn out to begin one.
    held: String,
    /// The index of the one that has come.
    found: Option<usize>,
}

/// Text that is safe to show.
#[derive(Debug)]
pub enum Scanned {
    /// More may follow.
    Passed(String),
    /// The answer ends with this.
    Stopped(String),
}

impl StopSequences {
    /// Watches for these. An empty one is ignored.
    pub fn new(mut sequences: Vec<String>) -> Self {
        sequences.retain(|sequence| !sequence.is_empty());
        Self { sequences, held: String::new(), found: None }
    }

    /// The sequence that has ended the answer.
    pub fn found(&self) -> Option<&str> {
        self.found.map(|index| self.sequences[index].as_str())
    }

    /// Takes more of the answer. With `last`, nothing is held back.
    pub fn scan(&mut self, more: &str, last: bool) -> Scanned {
        let mut text = std::mem::take(&mut self.held) + more;
        let found = self.sequences.iter().enumerate().filter_map(|(index, sequence)| {
            text.find(sequence).map(|start| (start + sequence.len(), start, index))
        });
        // The one that is completed first wins, however the text was split.
        if let Some((_, start, index)) = found.min() {
            self.found.get_or_insert(index);
            text.truncate(start);
            return Scanned::Stopped(text);
        }
        let begins_one = |&start: &usize| {
            self.sequences.iter().any(|sequence| sequence.starts_with(&text[start..]))
        };
        if !last && let Some(start) = text.char_indices().map(|(start, _)| start).find(begins_one) {
            self.held = text.split_off(start);
        }
        Scanned::Passed(text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn run(sequences: &[String], pieces: &[String]) -> (String, bool) {
        let (mut stop, mut shown) = (StopSequences::new(sequences.to_vec()), String::new());
        for (index, piece) in pieces.iter().enumerate() {
            match stop.scan(piece, index + 1 == pieces.len()) {
                Scanned::Passed(text) => shown += &text,
                Scanned::Stopped(text) => {
                    shown += &text;
                    assert!(pieces.concat()[shown.len()..].starts_with(stop.found().unwrap()));
                    return (shown, true);
                }
            }
        }
        (shown, false)
    }

    #[test]
    fn only_a_possible_start_is_held_back() {
        let mut stop = StopSequences::new(vec!["END".to_owned(), String::new()]);
        let shown = ["a E", "N", "Vy"].map(|piece| match stop.scan(piece, false) {
            Scanned::Passed(text) => text,
            Scanned::Stopped(text) => panic!("stopped after {text:?}"),
        });
        assert_eq!(shown, ["a ", "", "ENVy"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_split_does_not_matter(
            sequences in prop::collection::vec("[abé]{1,4}", 0..3),
            pieces in prop::collection::vec("[abé]{0,3}", 1..8),
        ) {
            let whole = pieces.concat();
            let (shown, stopped) = run(&sequences, &pieces);
            prop_assert_eq!(stopped, sequences.iter().any(|sequence| whole.contains(sequence)));
            prop_assert!(stopped || shown == whole);
            prop_assert!(sequences.iter().all(|sequence| !shown.contains(sequence)));
            prop_assert_eq!((shown, stopped), run(&sequences, &[whole]));
        }
    }
}
