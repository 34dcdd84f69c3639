//! The arithmetic of `multipleOf`, on the decimals as they are written: 0.3 is a multiple of 0.1.

use serde_json::{Number, Value};

use super::inclusion::{Prover, Typed};
use crate::formula::Formula;
use crate::ir::{Check, Comparison, Rule, Type};
use crate::schema::{Keyword, normalise};

/// How many multiples are listed. Of two in a row, at most one is a multiple of a step that theirs is not.
const MAX_MULTIPLES: i128 = 16;

/// A positive number, as `2^twos × 5^fives × rest`, so that no power of ten can overflow.
#[derive(Clone, Copy)]
pub(super) struct Step {
    twos: i32,
    fives: i32,
    rest: u128,
}

/// The first values of a type that has a step.
pub(super) struct Multiples {
    pub(super) values: Vec<Value>,
    /// Whether it has no others.
    pub(super) is_complete: bool,
}

impl Step {
    const ONE: Self = Self { twos: 0, fives: 0, rest: 1 };

    /// The step that a check demands, if that is what it does.
    pub(super) fn of(check: &Check) -> Option<Self> {
        let number = if let Check::MultipleOf(whole) = check {
            Number::from(*whole)
        } else if let Check::Library(library) = check
            && library.keyword == Keyword::MultipleOf
        {
            library.schema.get(library.keyword.name())?.as_number()?.clone()
        } else {
            return None;
        };
        let text = number.to_string();
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let tens = exponent.parse::<i32>().ok()? - i32::try_from(fraction.len()).ok()?;
        let rest = format!("{whole}{fraction}").parse().ok().filter(|it| *it > 0)?;
        let mut step = Self { twos: tens, fives: tens, rest };
        for (prime, power) in [(2, &mut step.twos), (5, &mut step.fives)] {
            while step.rest.is_multiple_of(prime) {
                (step.rest, *power) = (step.rest / prime, *power + 1);
            }
        }
        Some(step)
    }

    /// The least common multiple of the steps that every value of `ty` has, given that it keeps `rules`.
    pub(super) fn common(ty: &Type, rules: &[Rule]) -> Option<Self> {
        let demanded = rules.iter().filter_map(|rule| {
            let Formula::Test(check) = rule else { return None };
            Self::of(check)
        });
        let whole = matches!(ty, Type::Integer(_)).then_some(Self::ONE);
        demanded.chain(whole).reduce(|one, other| {
            let (mut divisor, mut remainder) = (one.rest, other.rest);
            while remainder != 0 {
                (divisor, remainder) = (remainder, divisor % remainder);
            }
            // Past 128 bits, one of the two is still a step of every value.
            let rest = (one.rest / divisor).checked_mul(other.rest);
            let (twos, fives) = (one.twos.max(other.twos), one.fives.max(other.fives));
            rest.map_or(one, |rest| Self { twos, fives, rest })
        })
    }

    pub(super) fn is_multiple_of(self, other: Self) -> bool {
        self.twos >= other.twos && self.fives >= other.fives && self.rest.is_multiple_of(other.rest)
    }

    /// The number that is nearest to the step taken `count` times.
    fn times(self, count: i128) -> Option<f64> {
        let tens = self.twos.min(self.fives);
        let power = |prime: i128, own: i32| prime.checked_pow((own - tens).unsigned_abs());
        let factors = [power(2, self.twos)?, power(5, self.fives)?, self.rest.try_into().ok()?];
        let digits = factors.into_iter().try_fold(count, i128::checked_mul)?;
        format!("{digits}e{tens}").parse().ok().filter(|it: &f64| it.is_finite())
    }
}

impl Prover<'_> {
    /// Starts at the lower bound, or else ends at the upper one. None without a `multipleOf`.
    pub(super) fn multiples(&self, it: &Typed) -> Option<Multiples> {
        let mut checks = self.shape(it)?.checks();
        checks.find_map(Step::of)?;
        let (base, rules) = self.normal(it);
        let step = Step::common(&base, &rules)?;
        let size = step.times(1)?;
        let bounds = |lower: bool| {
            rules.iter().filter_map(move |rule| {
                let Formula::Test(Check::Bound(how, bound)) = rule else { return None };
                let is_lower = matches!(how, Comparison::AtLeast | Comparison::Above);
                // Further out, a double no longer tells one multiple from the next.
                let count = Some(bound.as_f64()? / size).filter(|it| it.abs() < 1e14)?;
                (is_lower == lower).then_some(count as i128)
            })
        };
        // One more at each end makes up for the rounding.
        let (least, most) =
            (bounds(true).max().map(|it| it - 1), bounds(false).min().map(|it| it + 1));
        let first = least.or(most.map(|it| it - MAX_MULTIPLES)).unwrap_or(1);
        let numbers: Option<Vec<_>> =
            (first..=first + MAX_MULTIPLES).map(|it| step.times(it)).collect();
        let values = numbers?.into_iter().map(|number| normalise(&number.into()));
        // A multiple with more digits than a double has is another number once it is read.
        let is_exact = step.rest < 1_000
            && first.abs() < 1_000_000
            && (step.twos - step.fives).abs() < 8
            && size < 1e6;
        Some(Multiples {
            values: values.filter(|value| self.accepts(it, value)).collect(),
            is_complete: is_exact
                && least.zip(most).is_some_and(|(least, most)| most - least <= MAX_MULTIPLES),
        })
    }
}
