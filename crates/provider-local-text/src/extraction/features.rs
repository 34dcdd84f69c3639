//! Measures a field's candidates: by the model's chances, by the other fields, and by their place in the text.

use std::ops::Range;

use nearside_evidence::key_words;

use super::confidence::Feature::{self, *};
use super::confidence::{Features, Outcomes};
use super::cursor::Place;
use super::haystack::Candidate;
use super::reader::Part;
use super::rows;
use super::search::{Finding, Findings, log_sum};

/// Less than this tells nothing more, as a natural logarithm.
const FLOOR: f32 = -8.0;
/// How many candidates of a field are weighed.
const MAX_CANDIDATES: usize = 3;
/// One that is this much less likely than the best is not.
const MARGIN: f32 = 2.5;

/// How far before a value its key is looked for.
const LABEL_BYTES: usize = 40;

/// The findings that are worth weighing.
pub(super) fn shortlist(found: &Findings) -> impl Iterator<Item = &Finding> {
    found.all.iter().take(MAX_CANDIDATES).filter(|it| it.held > found.all[0].held - MARGIN)
}

/// The chances with which the model names fields for a passage.
pub(super) struct Labels {
    pub(super) own: f32,
    pub(super) none: f32,
}

/// For a field that the text states, and that is called `name`. `rivals` are the findings of the other
/// such fields.
pub(super) fn stated(
    part: &Part<'_>,
    name: &str,
    found: &Findings,
    rivals: &[&Findings],
    labels: impl Fn(&Candidate) -> Labels,
    is_mention: bool,
    is_optional: bool,
) -> Outcomes {
    let (text, mention) = (part.text, f32::from(is_mention));
    let length = (text.len().max(1) as f32 / 60.0).ln().max(0.0);
    let key = Vec::from_iter(
        key_words(name.rsplit('.').next().unwrap_or(name)).into_iter().filter(|it| it.len() > 2),
    );
    let has_key = |text: &str| {
        text.split(|it: char| !it.is_alphabetic()).any(|word| key.contains(&word.to_lowercase()))
    };
    let is_labelled = |span: &Range<usize>| {
        let before =
            &text[text.ceil_char_boundary(span.start.saturating_sub(LABEL_BYTES))..span.start];
        before.rsplit('\n').next().is_some_and(has_key)
    };
    let (mut best_free, mut best_label) = (1.5 * FLOOR, FLOOR);
    let candidates = Vec::from_iter(shortlist(found).map(|finding| {
        let Finding { candidate, held, free, first } = finding;
        let Labels { own, none } = labels(candidate);
        let (free, first, own) = (free.max(1.5 * FLOOR), first.max(1.5 * FLOOR), own.max(FLOOR));
        (best_free, best_label) = (best_free.max(free), best_label.max(own));
        let rival = rivals.iter().flat_map(|rival| {
            shortlist(rival)
                .filter(|it| overlap(&it.candidate, candidate))
                .map(|it| claim(rival, it))
        });
        let outbid = (rival.fold(FLOOR, f32::max) - claim(found, finding)).clamp(0.0, 6.0);
        let mut features = vec![
            (Held, held.max(FLOOR)),
            (Free, free),
            (FreeLinear, free.exp()),
            (First, first),
            (FirstLength, first * length),
            (FirstMention, first * mention),
            (OwnLabel, own),
            (OwnLabelLinear, own.exp()),
            (NoLabel, none.max(FLOOR)),
            (Outbid, outbid),
            (OutbidLength, outbid * length),
            (Mention, mention),
            (AfterKey, f32::from(part.occurrences(candidate).iter().any(is_labelled))),
        ];
        let span = candidate.span.clone().expect("a stated value has a place");
        features.push(cuts_word(text, &span));
        if !is_mention {
            features.extend(
                layout(text, &span)
                    .into_iter()
                    .chain([(HasKey, f32::from(has_key(&candidate.spelling)))]),
            );
        }
        (candidate.clone(), features)
    }));
    let absent = vec![
        (Absent, 1.0),
        (AbsentOdds, odds(found)),
        (AbsentMention, mention),
        (AbsentLength, length),
        (AbsentBestFree, best_free),
    ];
    let neither = vec![
        (Neither, 1.0),
        (NeitherRequired, 1.0),
        (NeitherLength, length),
        (NeitherOdds, odds(found)),
        (NeitherBestLabel, best_label),
    ];
    Outcomes { candidates, absent, neither, is_optional }
}

/// For an enum or a boolean. `blank` is what the model finds in an empty text.
pub(super) fn judged(found: &Findings, blank: &Findings, is_optional: bool) -> Outcomes {
    let candidates = found.all.iter().map(|finding| {
        let bias = blank.all.iter().find(|it| it.candidate.value == finding.candidate.value);
        let bias = bias.map_or(FLOOR, |it| it.held.max(FLOOR));
        (
            finding.candidate.clone(),
            vec![(Judged, finding.held.max(2.0 * FLOOR)), (JudgedBias, bias)],
        )
    });
    let absent = vec![(JudgedAbsent, 1.0), (JudgedAbsentOdds, odds(found))];
    Outcomes {
        candidates: candidates.collect(),
        absent,
        neither: vec![(JudgedNeither, 1.0)],
        is_optional,
    }
}

/// For a field of a list's item. `exists` is the chance that the list has that item.
pub(super) fn listed(
    text: &str,
    found: &Findings,
    place: impl Fn(&Candidate) -> Option<Place>,
    exists: f32,
    is_optional: bool,
) -> Outcomes {
    let candidates = found.all.iter().take(2 * MAX_CANDIDATES).map(|it| {
        let mut features =
            vec![(ItemHeld, it.held.max(FLOOR)), (ItemFree, it.free.max(1.5 * FLOOR))];
        if let Some(Place { span, distance, is_elsewhere, is_reused, is_behind }) =
            place(&it.candidate)
        {
            let next =
                text[span.end..].strip_prefix(' ').and_then(|it| it.split_whitespace().next());
            let is_word = |word: &str| word.starts_with(char::is_alphabetic) || word.ends_with('"');
            features.extend([
                (ItemInRow, f32::from(rows::is_row(text, span.start))),
                (ItemElsewhere, f32::from(is_elsewhere)),
                (ItemDistance, (distance as f32 / 20.0).ln_1p()),
                (ItemReused, f32::from(is_reused)),
                (ItemBehind, f32::from(is_behind)),
                (ItemCutsWord, cuts_word(text, &span).1),
                (
                    ItemStopsShort,
                    f32::from(it.candidate.value.is_string() && next.is_some_and(is_word)),
                ),
            ]);
        }
        (it.candidate.clone(), features)
    });
    let absent = vec![(ItemAbsent, 1.0), (ItemAbsentOdds, odds(found))];
    let neither = vec![(ItemNeither, 1.0), (ItemNeitherExists, exists.ln().max(FLOOR))];
    Outcomes { candidates: candidates.collect(), absent, neither, is_optional }
}

fn odds(found: &Findings) -> f32 {
    (found.null - found.opens).clamp(-10.0, 10.0)
}

/// The chance that the model gives this field this value, and not `null`.
fn claim(found: &Findings, finding: &Finding) -> f32 {
    found.opens - log_sum([found.opens, found.null]) + finding.free
}

fn overlap(a: &Candidate, b: &Candidate) -> bool {
    a.span.as_ref().zip(b.span.as_ref()).is_some_and(|(a, b)| a.start < b.end && b.start < a.end)
}

fn cuts_word(text: &str, span: &Range<usize>) -> (Feature, f32) {
    // A label may be stuck to its value, as in "No.:41".
    let before = text[..span.start]
        .chars()
        .rev()
        .take(2)
        .take_while(|it| !it.is_whitespace() && !":#".contains(*it));
    let after = text[span.end..].chars().take(2).take_while(|it| !it.is_whitespace());
    let cuts = [String::from_iter(before), String::from_iter(after)];
    (
        CutsWord,
        cuts.iter().filter(|it| it.contains(|it: char| it.is_ascii_alphanumeric())).count() as f32,
    )
}

fn layout(text: &str, span: &Range<usize>) -> Features {
    let (before, passage, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let (line_before, line_after) = (before.rsplit('\n').next(), after.split('\n').next());
    let is_edge = |rest: Option<&str>| rest.is_none_or(|it| !it.contains(char::is_alphanumeric));
    let edges = f32::from(is_edge(line_before)) + f32::from(is_edge(line_after));

    let is_name =
        |word: &str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let has_names = text.split_whitespace().skip(1).any(is_name);
    let is_plain = !passage.contains(|it: char| it.is_uppercase() || it.is_numeric());
    // The first word of a line has a capital anyway.
    let previous = line_before.and_then(|it| it.strip_suffix(' ')?.rsplit_once(' ')).map(|it| it.1);
    let previous = previous.filter(|word| word.ends_with(char::is_alphabetic) && is_name(passage));
    let last = passage.rsplit(' ').next().is_some_and(is_name);
    let next = line_after.and_then(|it| it.strip_prefix(' ')).filter(|_| last);
    let next = next.and_then(|it| it.split(' ').next());
    vec![
        (FillsLine, if text.lines().count() > 4 { edges } else { 0.0 }),
        (Ragged, if passage.contains('\n') { 2.0 - edges } else { 0.0 }),
        (Words, (passage.split_whitespace().count() as f32).ln()),
        (WholeText, f32::from(10 * passage.len() > 7 * text.len())),
        (Uncapitalised, f32::from(has_names && is_plain)),
        (SplitsName, f32::from(previous.into_iter().chain(next).any(is_name))),
    ]
}
