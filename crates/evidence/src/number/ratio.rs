//! Exact arithmetic, so that "1.1 million" is 1100000 and a long number is never rounded.

use serde_json::Number;

/// A fraction that is not negative, in its lowest terms. An operation whose result does not fit gives `None`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ratio {
    numerator: u128,
    denominator: u128,
}

impl Ratio {
    pub(crate) const HALF: Self = Self { numerator: 1, denominator: 2 };

    pub(crate) const fn whole(value: u128) -> Self {
        Self { numerator: value, denominator: 1 }
    }

    pub(crate) fn new(numerator: u128, denominator: u128) -> Option<Self> {
        let (mut divisor, mut rest) = (numerator, denominator);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        (denominator != 0)
            .then(|| Self { numerator: numerator / divisor, denominator: denominator / divisor })
    }

    /// The number with these ASCII digits before and after its decimal mark.
    pub(crate) fn decimal(whole: &str, fraction: &str) -> Option<Self> {
        let fraction = fraction.trim_end_matches('0');
        let scale = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
        Self::new(format!("0{whole}{fraction}").parse().ok()?, scale)
    }

    pub(crate) fn times(self, other: Self) -> Option<Self> {
        let numerator = self.numerator.checked_mul(other.numerator)?;
        Self::new(numerator, self.denominator.checked_mul(other.denominator)?)
    }

    pub(crate) fn over(self, divisor: u128) -> Option<Self> {
        self.times(Self::new(1, divisor)?)
    }

    pub(crate) fn plus(self, other: Self) -> Option<Self> {
        let own = self.numerator.checked_mul(other.denominator)?;
        let sum = own.checked_add(other.numerator.checked_mul(self.denominator)?)?;
        Self::new(sum, self.denominator.checked_mul(other.denominator)?)
    }

    /// The whole part, and the rest.
    pub(crate) fn split(self) -> (u128, Self) {
        let rest = Self { numerator: self.numerator % self.denominator, ..self };
        (self.numerator / self.denominator, rest)
    }

    pub(crate) fn to_whole(self) -> Option<u128> {
        (self.denominator == 1).then_some(self.numerator)
    }

    /// The JSON number, unless that would be written with other digits. A fraction such as 1/3, which has
    /// no last digit, gets the nearest one.
    pub(crate) fn to_number(self, is_negative: bool) -> Option<Number> {
        let sign: i8 = if is_negative { -1 } else { 1 };
        let integer = self.to_whole().and_then(|it| i128::try_from(it).ok());
        if let Some(number) = integer.and_then(|it| Number::from_i128(it * i128::from(sign))) {
            return Some(number);
        }
        let places = (0..=38).find(|&it| 10_u128.pow(it).is_multiple_of(self.denominator));
        let Some(places) = places else {
            return Number::from_f64(
                f64::from(sign) * self.numerator as f64 / self.denominator as f64,
            );
        };
        let (whole, rest) = self.split();
        let fraction = rest.numerator * (10_u128.pow(places) / self.denominator);
        let exact = match places as usize {
            0 => whole.to_string(),
            places => format!("{whole}.{fraction:0places$}"),
        };
        let value: f64 = exact.parse().expect("digits around a point are a number");
        Number::from_f64(f64::from(sign) * value).filter(|_| value.to_string() == exact)
    }
}
