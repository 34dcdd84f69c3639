//! A beam search for the values that the model would write, among those that a haystack has.
//!
//! A *path* is some tokens, and the places in the haystack at which they stand. It grows only by a token
//! that continues it at one of them, so whatever it comes to is in the text. Wherever a value could end,
//! the chance that the model closes it there makes a *finding*. The chances are the model's own: nothing
//! is sampled.

use std::collections::BTreeMap;

use nearside_transformer::{Token, log_sum_exp};

use super::haystack::{Candidate, Haystack, SEPARATOR};
use crate::lexicon::Lexicon;

/// How many paths of a field are followed.
const BEAM: usize = 3;
/// A path is given up once it is this much less likely than the best, as a natural logarithm.
const PATH_MARGIN: f32 = 2.5;
/// The same, against a finding. A path only gets less likely, so this one is tighter.
const FINDING_MARGIN: f32 = 1.5;
/// Stands for a chance of nothing, and keeps sums finite.
pub(super) const NEVER: f32 = -50.0;

/// A value, and natural logarithms of the chance that the model writes it once it has opened one.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub(super) candidate: Candidate,
    /// If it can write only what the haystack has.
    pub(super) held: f32,
    /// If it can write anything.
    pub(super) free: f32,
    /// The same, for the first token alone.
    pub(super) first: f32,
}

/// The result of a search. Chances are natural logarithms.
#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    /// The likeliest first. No value is there twice.
    pub(super) all: Vec<Finding>,
    /// The chance that the model opens a value.
    pub(super) opens: f32,
    /// The chance that it writes `null`.
    pub(super) null: f32,
}

pub(super) struct Search<'a> {
    /// All that comes before the value.
    prefix: Vec<Token>,
    /// What opens the value, such as ` "`. A token may have its end and the value's beginning.
    lead: Vec<u8>,
    haystack: Haystack<'a>,
    paths: Vec<Path>,
    found: Findings,
}

#[derive(Clone)]
struct Path {
    tokens: Vec<Token>,
    position: Position,
    held: f32,
    free: f32,
    first: Option<f32>,
}

#[derive(Clone, Default)]
struct Position {
    /// How many bytes of the lead are still to be written.
    lead_left: usize,
    /// Where the value began, and where it has got to.
    places: Vec<(usize, usize)>,
    /// Whether the last token was a comma that the text does not have.
    has_extra_comma: bool,
}

impl<'a> Search<'a> {
    /// `gap` is what stands between the prefix and the value or its quotation mark.
    pub(super) fn new(prefix: Vec<Token>, gap: &str, haystack: Haystack<'a>) -> Self {
        let lead = [gap, if haystack.is_quoted { "\"" } else { "" }].concat().into_bytes();
        let places = haystack.starts.iter().map(|&start| (start, start)).collect();
        let position = Position { lead_left: lead.len(), places, has_extra_comma: false };
        let root = Path { tokens: Vec::new(), position, held: 0.0, free: 0.0, first: None };
        Self { prefix, lead, haystack, paths: vec![root], found: Findings::default() }
    }

    /// The tokens whose next logits it needs. There are none once it is done.
    pub(super) fn probes(&self) -> impl ExactSizeIterator<Item = Vec<Token>> {
        self.paths.iter().map(|path| [self.prefix.as_slice(), &path.tokens].concat())
    }

    /// Takes the logits of each of its probes.
    pub(super) fn advance(&mut self, lexicon: &Lexicon, logits: impl Iterator<Item = Vec<f32>>) {
        let mut longer = Vec::new();
        for (path, logits) in std::mem::take(&mut self.paths).into_iter().zip(logits) {
            longer.extend(self.expand(lexicon, path, &logits));
        }
        longer.sort_by(|a, b| b.held.total_cmp(&a.held));
        let best_finding = self.found.all.iter().map(|it| it.held).fold(NEVER, f32::max);
        let best_path = longer.first().map_or(NEVER, |path| path.held);
        let least = (best_finding - FINDING_MARGIN).max(best_path - PATH_MARGIN);
        self.paths = longer.into_iter().take(BEAM).filter(|path| path.held > least).collect();
    }

    pub(super) fn finish(mut self) -> Findings {
        self.found.all.sort_by(|a, b| b.held.total_cmp(&a.held));
        self.found
    }

    fn expand(&mut self, lexicon: &Lexicon, mut path: Path, logits: &[f32]) -> Vec<Path> {
        let total = log_sum_exp(logits);
        let chance = |token: &Token| (logits[*token as usize] - total).max(NEVER);

        // Tokens that leave the same values open are one step, which the likeliest of them takes.
        let mut steps = BTreeMap::<_, (f32, Token, Position)>::new();
        for (token, position) in self.continuations(lexicon, &path.position) {
            let starts = Vec::from_iter(position.places.iter().map(|place| place.0));
            let step = steps.entry((position.lead_left, starts)).or_insert((
                NEVER,
                token,
                position.clone(),
            ));
            step.0 = log_sum([step.0, chance(&token)]);
            if chance(&token) > chance(&step.1) {
                (step.1, step.2) = (token, position);
            }
        }
        let mut whole = path.position.places.iter().filter(|_| path.position.lead_left == 0);
        let whole = whole.find_map(|&(start, end)| self.haystack.candidate(start..end));
        let ends = if self.haystack.is_quoted { &lexicon.string_ends } else { &lexicon.value_ends };
        let closes = whole.as_ref().map_or(NEVER, |_| log_sum(ends.iter().map(chance)));
        let allowed = log_sum(steps.values().map(|step| step.0).chain([closes]));

        if path.tokens.is_empty() {
            let (mut null, mut lead) = (Vec::new(), vec![allowed]);
            lexicon.prefixes(b" null".iter().copied(), |it, length| {
                null.extend((length > 2).then(|| chance(&it)))
            });
            // With nothing to choose from, the model may still want to write something.
            lexicon.prefixes(self.lead.iter().copied(), |it, _| lead.push(chance(&it)));
            (self.found.null, self.found.opens) =
                (log_sum(null), lead.into_iter().fold(NEVER, f32::max));
            path.free = -self.found.opens;
        }
        if let Some(candidate) = whole {
            let (held, free) = (path.held + closes - allowed, path.free + closes);
            self.found.note(Finding { candidate, held, free, first: path.first.unwrap_or(free) });
        }
        let mut longer = Vec::new();
        for (chance, token, position) in steps.into_values() {
            let (held, free) = (path.held + chance - allowed, path.free + chance);
            let has_begun = position.places.iter().any(|(start, end)| end > start);
            let first = path.first.or(has_begun.then_some(free));
            // Once one option is left, the rest of it is forced, and needs no forward pass. A model that
            // has written the 3 of 31 may well have meant 3, so a number's digits are not.
            let cuts_digits = |&(_, end): &(usize, usize)| {
                let around = &self.haystack.bytes[end.saturating_sub(1)..];
                !self.haystack.is_quoted && around.iter().take(2).all(u8::is_ascii_digit)
            };
            let mut options = position.places.iter().map(|place| self.haystack.option(place.0));
            let only = options
                .next()
                .flatten()
                .filter(|one| options.all(|it| it.is_some_and(|it| it.value == one.value)));
            match (only.filter(|_| !position.places.iter().all(cuts_digits)).cloned(), first) {
                (Some(candidate), Some(first)) => {
                    self.found.note(Finding { candidate, held, free, first })
                }
                _ => {
                    let tokens = [path.tokens.as_slice(), &[token]].concat();
                    longer.push(Path { tokens, position, held, free, first });
                }
            }
        }
        longer
    }

    /// Where each allowed token leads.
    fn continuations(&self, lexicon: &Lexicon, from: &Position) -> BTreeMap<Token, Position> {
        let (bytes, lead) = (&self.haystack.bytes, &self.lead[self.lead.len() - from.lead_left..]);
        // In a string a line break is written as a space. Elsewhere it is part of an option.
        let is_break = |byte: u8| byte == b'\n' && self.haystack.is_quoted;
        let mut next = BTreeMap::<_, Position>::new();
        for &(start, at) in &from.places {
            let mut add = |token, lead_left, end, has_extra_comma| {
                let position = Position { lead_left, places: Vec::new(), has_extra_comma };
                next.entry(token).or_insert(position).places.push((start, end));
            };
            let rest = bytes[at..].iter().take_while(|&&byte| byte != SEPARATOR);
            let rest = rest.map(|&byte| if is_break(byte) { b' ' } else { byte });
            lexicon.prefixes(lead.iter().copied().chain(rest), |token, length| {
                add(
                    token,
                    lead.len().saturating_sub(length),
                    at + length.saturating_sub(lead.len()),
                    false,
                );
            });
            // The model may also write it as an escape, or put a comma there, as in an address.
            if at > start && bytes.get(at).is_some_and(|&byte| is_break(byte)) {
                lexicon.prefixes(br"\n".iter().copied(), |token, length| {
                    (length == 2).then(|| add(token, 0, at + 1, false));
                });
                if !from.has_extra_comma {
                    lexicon.prefixes([b','].into_iter(), |token, _| add(token, 0, at, true));
                }
            }
        }
        next
    }
}

impl Findings {
    /// Replaces the candidates for which `better` has another.
    pub(super) fn rewrite(&mut self, better: impl Fn(&Candidate) -> Option<Candidate>) {
        for finding in std::mem::take(&mut self.all) {
            self.note(Finding {
                candidate: better(&finding.candidate).unwrap_or(finding.candidate),
                ..finding
            });
        }
        self.all.sort_by(|a, b| b.held.total_cmp(&a.held));
    }

    fn note(&mut self, finding: Finding) {
        match self.all.iter_mut().find(|it| it.candidate.value == finding.candidate.value) {
            Some(known) => {
                let (held, free) =
                    (log_sum([known.held, finding.held]), log_sum([known.free, finding.free]));
                let first = known.first.max(finding.first);
                if finding.held > known.held {
                    known.candidate = finding.candidate;
                }
                (known.held, known.free, known.first) = (held.min(0.0), free.min(0.0), first);
            }
            None => self.all.push(finding),
        }
    }
}

/// The logarithm of a sum, from those of its terms.
pub(super) fn log_sum(terms: impl IntoIterator<Item = f32>) -> f32 {
    log_sum_exp(&Vec::from_iter(terms)).max(NEVER)
}
