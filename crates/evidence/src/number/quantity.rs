//! What makes a quantity of a number: fractions, multipliers, and words such as "dozen" and "twice".

use super::digits::{self, Convention, Reading};
use super::ratio::Ratio;
use super::words::{self, ARTICLES};
use crate::cursor::{Cursor, require};
use crate::language::Language;

pub(crate) const CURRENCIES: &str = "$|€|£|¥|₹|₩|₽|₺|₪|฿|aud|brl|cad|chf|cny|dollar|dollars|dólar|dólares|eur|\
    euro|euros|franken|francs|gbp|inr|jpy|mxn|myr|pesos|pound|pounds|rm|rs|sgd|usd";

/// What digits end in as an ordinal.
pub(crate) const ORDINAL_ENDINGS: &str =
    "st|nd|rd|th|er|re|ère|e|ème|eme|ᵉʳ|ᵉ|º|ª|. º|. ª|ter|ten|te";

const MULTIPLIERS: [(&str, u128); 10] = [
    ("dozen|dutzend|douzaine|douzaines|docena|docenas", 12),
    ("hundred|hundert", 100),
    ("thousand|tausend|tsd|mille|千", 1_000),
    ("万|萬|만", 10_000),
    ("lakh|lakhs|lac|lacs", 100_000),
    (
        "mil millones|milliard|milliards|milliarde|milliarden|mrd|bn|miliardi|miljard|bilhões",
        1_000_000_000,
    ),
    (
        "million|millions|millionen|mio|mln|millón|millon|millones|milione|milioni|milhões|miljoen",
        1_000_000,
    ),
    ("crore|crores", 10_000_000),
    ("亿|億|억", 100_000_000),
    ("trillion|billionen|billón|billones", 1_000_000_000_000),
];

const DENOMINATORS: [(&str, u128); 6] = [
    ("half|halb|halbe|halben|halbes|halber|hälfte|demi|demie|moitié|mitad", 2),
    ("thirds|drittel|tiers|tercio|tercios", 3),
    ("quarter|quarters|fourths|viertel|quart|quarts|cuartos", 4),
    ("fifths|fünftel", 5),
    ("eighths|achtel", 8),
    ("tenths|zehntel", 10),
];

const COUNTS: [(&str, u128); 4] = [
    ("single|einzige|einzigen|einziges", 1),
    ("twice|couple|pair|both|beide|beiden|paire|ambos|ambas|pareja|un par", 2),
    ("thrice", 3),
    ("dozen|dutzend|douzaine|docena", 12),
];

/// Reads the quantity at `cursor` in each way that the text leaves open, the likelier first.
pub(crate) fn read(cursor: &mut Cursor, convention: Convention) -> Option<Vec<Reading>> {
    let start = *cursor;
    let mut readings = match cursor.attempt(|it| digits::read(it, convention)) {
        Some(readings) => readings,
        None => {
            let value = cursor.attempt(fraction).or_else(|| in_words(cursor))?;
            vec![Reading { tokens: start.at..cursor.at, value }]
        }
    };
    if let Some(value) = { start }.attempt(slashed) {
        readings.push(Reading { tokens: start.at..start.at + 3, value });
    }
    let number_end = cursor.at;
    let mut completed = Vec::new();
    if let [first] = &readings[..]
        && let Some(value) = scaled_as_range(first.value, *cursor, convention)
    {
        completed.push(Reading { value, ..first.clone() });
    }
    for reading in readings {
        let mut after = start.to(reading.tokens.end);
        let is_last = after.at == number_end;
        completed.extend(complete(reading, &mut after));
        if is_last {
            *cursor = after;
        }
    }
    Some(completed)
}

/// The value of a range's start, if the multiplier at its end is for both: "65-80k", "2 to 3 million".
fn scaled_as_range(start: Ratio, mut cursor: Cursor, convention: Convention) -> Option<Ratio> {
    require(cursor.eat_near("-|to|bis|à|a"))?;
    cursor.eat("$|€|£");
    let end = digits::read(&mut cursor, convention)?.into_iter().next()?;
    let unscaled = end.value.split().0;
    let scaled = complete(end.clone(), &mut cursor).into_iter().next()?.value;
    let scale = [1_000, 1_000_000, 1_000_000_000]
        .map(Ratio::whole)
        .into_iter()
        .find(|&it| end.value.times(it) == Some(scaled))?;
    // In "500 to 2 million" it is not.
    start.times(scale).filter(|_| start.split().0 <= unscaled && unscaled > 0)
}

/// Adds what follows a number and is a part of it.
fn complete(Reading { tokens, mut value }: Reading, cursor: &mut Cursor) -> Vec<Reading> {
    let start = cursor.to(tokens.start);
    let reading = |value, end: Cursor| Reading { tokens: tokens.start..end.at, value };
    if start.is_digits() && !cursor.next().is_digits() && cursor.eat_glued(ORDINAL_ENDINGS) {
        return vec![reading(value, *cursor)];
    }
    if value.to_whole().is_some()
        && let Some(sum) = cursor.attempt(|it| value.plus(added_fraction(it)?))
    {
        value = sum;
    }
    // Two are for "3 hundred thousand".
    for _ in 0..2 {
        if let Some(product) = cursor.attempt(|it| value.times(Ratio::whole(multiplier(it)?))) {
            value = product;
        }
    }
    let plain = reading(value, *cursor);
    let letters = [("k", 1_000), ("m", 1_000_000), ("b", 1_000_000_000)];
    let letter = *cursor;
    let is_money =
        start.back().is(CURRENCIES) || letter.next().is_near() && letter.next().is(CURRENCIES);
    let is_in_code = !is_money && start.is_glued() && start.back().is_word()
        || letter.next().is_glued() && letter.next().is_digits();
    if (letter.is_glued() || letter.is_near() && is_money)
        && !is_in_code
        && let Some(product) = cursor.attempt(|it| value.times(Ratio::whole(it.look_up(&letters)?)))
    {
        // Without a currency, the letter may be metres, kelvins or a part of a house's number.
        let scaled = reading(product, *cursor);
        return match letter.written() {
            _ if is_money => vec![scaled],
            "k" => vec![scaled],
            "K" | "M" => vec![scaled, plain],
            "b" => vec![plain],
            _ => vec![plain, scaled],
        };
    }
    vec![plain]
}

fn multiplier(cursor: &mut Cursor) -> Option<u128> {
    require(cursor.is_near())?;
    let languages = cursor.languages();
    // "Half a million".
    if cursor.back().is("half") {
        cursor.eat("a");
    }
    if cursor.eat("billion|billions") {
        let is_long_scale = languages.has_continental() && !languages.has(Language::English);
        return Some(if is_long_scale { 1_000_000_000_000 } else { 1_000_000_000 });
    }
    let is_iberian = languages.has(Language::Spanish) || languages.has(Language::Portuguese);
    cursor.look_up(&MULTIPLIERS).or_else(|| (is_iberian && cursor.eat("mil")).then_some(1_000))
}

fn in_words(cursor: &mut Cursor) -> Option<Ratio> {
    require(cursor.is_word())?;
    // The "cent" of "per cent" is no number, nor is that of "50 Cent".
    require(
        !(cursor.is("cent|ciento|cento")
            && (cursor.back().is("per|pour|por") || cursor.back().is_digits())),
    )?;
    if cursor.is("once") && cursor.languages().has(Language::English) {
        return cursor.eat("once").then_some(Ratio::whole(1));
    }
    cursor.attempt(words::read).or_else(|| cursor.look_up(&COUNTS).map(Ratio::whole))
}

/// Reads "½", "half", "a third" and "three quarters".
fn fraction(cursor: &mut Cursor) -> Option<Ratio> {
    if let Some(value) = cursor.attempt(glyph) {
        return Some(value);
    }
    require(cursor.is_word())?;
    // Alone, these are ordinals or have other meanings.
    let singulars =
        [("a third|one third|one - third", 3), ("un cuarto de", 4), ("a fifth of|one fifth", 5)];
    if let Some(denominator) = cursor.look_up(&singulars) {
        if cursor.back().is("de|of") {
            *cursor = cursor.back();
        }
        return Ratio::new(1, denominator);
    }
    if cursor.is("media hora|media docena|medio kilo|medio litro|medio millón|medio día|medio año")
    {
        *cursor = cursor.next();
        return Some(Ratio::HALF);
    }
    // "The third quarter" is a part of a year, and "the first half" of a game.
    require(!cursor.is("first|second|third|fourth|erste|ersten|zweite|zweiten|première"))?;
    let numerator = if cursor.eat(ARTICLES) { Some(1) } else { cursor.attempt(words::whole) };
    if numerator.is_some() {
        cursor.eat_glued("-");
        require(cursor.is_near())?;
    }
    let denominator = cursor.look_up(&DENOMINATORS)?;
    require(numerator.map_or(denominator == 2, |it| it < denominator))?;
    Ratio::new(numerator.unwrap_or(1), denominator)
}

/// Reads one character such as "¾".
fn glyph(cursor: &mut Cursor) -> Option<Ratio> {
    let character =
        cursor.word().chars().next().filter(|it| matches!(it, '¼'..='¾' | '⅐'..='⅞'))?;
    let mut spelled = String::new();
    unicode_normalization::char::decompose_compatible(character, |it| spelled.push(it));
    let (numerator, denominator) = spelled.split_once('⁄')?;
    *cursor = cursor.next();
    Ratio::new(numerator.parse().ok()?, denominator.parse().ok()?)
}

/// Reads "3/4", but not a part of a date or a code.
fn slashed(cursor: &mut Cursor) -> Option<Ratio> {
    require(!cursor.back().is_between_digits("/|.|,") && !cursor.word().starts_with('0'))?;
    let numerator = cursor.digits(1..=2)?;
    require(cursor.is_between_digits("/") && cursor.eat("/") && !cursor.word().starts_with('0'))?;
    let denominator = cursor.digits(1..=2)?;
    require(!cursor.is_between_digits("/|.|,") && numerator < denominator)?;
    require(matches!(denominator, 2..=6 | 8 | 10 | 16 | 32 | 64))?;
    Ratio::new(numerator.into(), denominator.into())
}

/// Reads the fraction of "1½", "1 1/2" and "two and a half".
pub(crate) fn added_fraction(cursor: &mut Cursor) -> Option<Ratio> {
    require(cursor.is_near())?;
    if cursor.eat("y medio|y media|e mezzo|e mezza|e meio|e meia") {
        Some(Ratio::HALF)
    } else if cursor.eat("and|et|und") {
        require(cursor.is(ARTICLES) || cursor.is("one|three|demi|demie"))?;
        fraction(cursor)
    } else {
        // Fifths and tenths after a number are more often a rating.
        let is_measure = cursor.next().next().is("2|3|4|8|16");
        cursor.attempt(glyph).or_else(|| slashed(cursor).filter(|_| is_measure))
    }
}
