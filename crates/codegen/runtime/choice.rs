//! Picks the variant of an enum that has no tag, by letting each try to read the value.

use std::cell::Cell;

use super::meant::no_alternative;
use super::{Buffered, DecodeError, Part, Result, Validate, Wire};

pub(crate) type Attempt<T> = fn(&Buffered<'_>) -> Result<T>;

/// Of the alternatives that fit, the one that explains most; the first of them if that is a tie.
pub(crate) fn any_of<T: Validate>(json: &Buffered<'_>, attempts: &[Attempt<T>]) -> Result<T> {
    within_budget(json, attempts.len(), || {
        let (mut best, mut errors) = (None, Vec::new());
        for attempt in attempts {
            match attempt(json).map(|value| (untyped(&value), value)) {
                Ok((0, value)) => return Ok(value),
                Ok(found) if best.as_ref().is_none_or(|(least, _)| found.0 < *least) => {
                    best = Some(found)
                }
                Ok(_) => {}
                Err(error) => errors.push(error),
            }
        }
        best.map(|(_, value)| value).ok_or_else(|| no_alternative(json, errors))
    })
}

/// How much the schema leaves unexplained: one for each key that is not a field, and for each value
/// that is loose JSON.
fn untyped(value: &dyn Validate) -> usize {
    let mut count = 0;
    value.parts(&mut |part, inner| {
        count += usize::from(!matches!(part, Part::Field(_) | Part::Item(_))) + untyped(inner);
    });
    count
}

/// The only alternative that fits.
pub(crate) fn one_of<T>(json: &Buffered<'_>, attempts: &[Attempt<T>]) -> Result<T> {
    within_budget(json, attempts.len(), || {
        let (mut found, mut errors) = (None, Vec::new());
        for attempt in attempts {
            match attempt(json) {
                Ok(_) if found.is_some() => {
                    return Err(DecodeError::new("must match only one of its alternatives"));
                }
                Ok(value) => found = Some(value),
                Err(error) => errors.push(error),
            }
        }
        found.ok_or_else(|| no_alternative(json, errors))
    })
}

/// The first of two alternatives if the value is a `P`, and otherwise the second.
pub(crate) fn if_fits<P: super::Decode, T>(
    json: &Buffered<'_>,
    [then, otherwise]: &[Attempt<T>; 2],
) -> Result<T> {
    within_budget(
        json,
        2,
        || if json.attempt::<P>().is_ok() { then(json) } else { otherwise(json) },
    )
}

/// Reads `json` as one alternative.
pub(crate) fn alternative<'de, T: Wire<'de>>(json: &Buffered<'de>) -> Result<T> {
    json.attempt().map_err(|error| error.of(T::OUTLINE))
}

thread_local! {
    /// How many more values may be tried within the outermost choice; none outside one.
    static BUDGET: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Nested choices multiply: a document that is 100 deep could be read 2¹⁰⁰ times. So the outermost one
/// sets a budget that all within it draw on, and refuses the value if that runs out.
fn within_budget<T>(
    json: &Buffered<'_>,
    attempts: usize,
    choose: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let budget = Budget::draw(json, attempts);
    budget.check()?;
    let outcome = choose();
    budget.check()?;
    outcome
}

struct Budget {
    is_outermost: bool,
}

impl Budget {
    fn draw(json: &Buffered<'_>, attempts: usize) -> Self {
        const AT_LEAST: usize = 5_000_000;
        const PER_VALUE: usize = 2_000;
        let (size, outer) = (size(json), BUDGET.get());
        let left = outer.unwrap_or(size.saturating_mul(PER_VALUE).saturating_add(AT_LEAST));
        BUDGET.set(Some(left.saturating_sub(size.saturating_mul(attempts))));
        Self { is_outermost: outer.is_none() }
    }

    fn check(&self) -> Result<()> {
        super::ensure(BUDGET.get() != Some(0), "has too many nested alternatives to try")
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        if self.is_outermost {
            BUDGET.set(None);
        }
    }
}

fn size(json: &Buffered<'_>) -> usize {
    1 + match json {
        Buffered::Scalar(_) => 0,
        Buffered::List(items) => items.iter().map(size).sum(),
        Buffered::Object(entries) => entries.iter().map(|(_, value)| size(value)).sum(),
    }
}

/// Implements `Wire` with one of the functions above, and the rule that a value reads back.
macro_rules! choice {
    ($name:ty, $choose:expr; $($variant:ident)*) => {
        impl $name {
            #[allow(dead_code)]
            fn reads_back(&self) -> rt::Result<()> {
                rt::read_back::<Self>(self, rt::STRICT_INTEGERS).unwrap_or(Ok(()))
            }
        }

        rt::read_via!($name, rt::Buffered<'de>, |json| {
            $choose(&json, &[$(|json| rt::alternative(json).map(Self::$variant)),*])
        });
    };
}

pub(crate) use choice;
