//! Which alternative a value was meant for, once all have refused it.

use super::{Buffered, DecodeError, Outline};

/// Reasons that are longer together would bury the place of the error.
const MAX_LISTED_BYTES: usize = 300;

/// How well a value suits an alternative that has refused it. Each field outweighs those after it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    /// Whether it knows any of the object's keys, however that is spelled.
    is_familiar: bool,
    tag: Tag,
    /// How many of the object's keys it knows.
    known: usize,
    /// How many others are misspellings of one that it knows.
    misspelt: usize,
    /// How far into the value it got. A key that it does not know is no step.
    depth: usize,
}

/// What the value has where the alternative has a constant.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Tag {
    Other,
    #[default]
    Unknown,
    Same,
}

/// The error of the alternative that the value is most like. Of several, each reason is given.
#[cold]
pub(super) fn no_alternative(json: &Buffered<'_>, errors: Vec<DecodeError>) -> DecodeError {
    let (mut best, mut meant) = (None, Vec::new());
    for error in errors {
        let likeness = Some(likeness(json, &error));
        if likeness > best {
            meant.clear();
            best = likeness;
        }
        if likeness == best {
            let error = completed(json, error);
            if !meant.contains(&error) {
                meant.push(error);
            }
        }
    }
    if meant.len() == 1 {
        return meant.remove(0);
    }
    let mut message = "must match one of its alternatives".to_owned();
    let mut reasons = String::new();
    for error in &meant {
        reasons += if reasons.is_empty() { ": " } else { "; or " };
        reasons += &error.to_string();
    }
    if reasons.len() <= MAX_LISTED_BYTES {
        message += &reasons;
    }
    // As an alternative of a further choice, this one is as likely as its own best.
    DecodeError::new(message).of(meant.first().map_or(Outline::Unknown, DecodeError::outline))
}

fn likeness(json: &Buffered<'_>, error: &DecodeError) -> Likeness {
    let steps = error.pointer().bytes().filter(|byte| *byte == b'/').count();
    let mut likeness =
        Likeness { depth: steps - usize::from(error.is_unknown_key()), ..Likeness::default() };
    let Buffered::Object(entries) = json else { return likeness };
    match error.outline() {
        Outline::Unknown => {}
        Outline::Struct(keys) => {
            for (key, constant) in keys.constants {
                match json.get(key) {
                    Some(value) if !constant.matches(value) => likeness.tag = Tag::Other,
                    Some(_) if likeness.tag != Tag::Other => likeness.tag = Tag::Same,
                    Some(_) | None => {}
                }
            }
            for (key, _) in entries {
                if keys.allows(key) {
                    likeness.known += 1;
                } else if keys.nearest(key).is_some() {
                    likeness.misspelt += 1;
                }
            }
        }
        Outline::Tagged(path) => {
            if path.iter().try_fold(json, |value, key| value.get(key)).is_some() {
                let is_refused = error.pointer().split('/').skip(1).eq(path.iter().copied());
                likeness.tag = if is_refused { Tag::Other } else { Tag::Same };
                likeness.known = if is_refused { 1 } else { entries.len() };
            }
        }
    }
    Likeness { is_familiar: likeness.known + likeness.misspelt > 0, ..likeness }
}

/// An open struct takes a misspelt key for an unknown one, and then misses the right one.
fn completed(json: &Buffered<'_>, error: DecodeError) -> DecodeError {
    if let (Outline::Struct(keys), Buffered::Object(entries), "") =
        (error.outline(), json, error.pointer())
    {
        for (key, _) in entries {
            let nearest =
                keys.nearest(key).filter(|it| json.get(it).is_none() && !keys.allows(key));
            if let Some(nearest) = nearest.filter(|it| error.message().contains(&format!("`{it}`")))
            {
                let message =
                    format!("{}; is `{key}` a misspelling of `{nearest}`?", error.message());
                return DecodeError::new(message).of(error.outline());
            }
        }
    }
    error.advised()
}
