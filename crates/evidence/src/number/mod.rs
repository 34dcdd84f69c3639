//! The numbers that a text states.

pub(crate) mod digits;
pub(crate) mod quantity;
pub(crate) mod ratio;
mod sign;
pub(crate) mod words;

use serde_json::Number;

use self::digits::{Convention, Reading};
use self::quantity::CURRENCIES;
use self::ratio::Ratio;
use self::words::ARTICLES;
use crate::cursor::{Cursor, Text, require};
use crate::mention::Mention;

/// What is counted or measured so often that an article before it means "one".
const UNITS: &str = "adult|bottle|box|child|copy|cup|day|dollar|euro|guest|hour|kilo|litre|liter|mile|minute|month|\
    night|person|piece|pound|star|week|year|erwachsenen|flasche|jahr|kind|monat|nacht|punkt|stern|stück|stunde|tag|\
    woche|adulte|an|bouteille|enfant|étoile|exemplaire|fois|heure|jour|mois|nuit|personne|semaine|seul|seule|adulto|\
    año|botella|día|estrella|hora|mes|minuto|niño|noche|persona|semana|sola|solo|unidad|vez";

/// How many tokens may be between two counts of one list, as in "two green teas and a coffee".
const LIST_REACH: usize = 5;

/// Every number that `text` states, in its order.
///
/// | Spelling | Examples |
/// |---|---|
/// | Digits | `1,234.5`, `1.234,5`, `1 234`, `1'234`, `1,23,456`, `.5`, `6e23`, `RM12.00`, `3rd`, each side of `4/5` and `2-3` |
/// | Signs | `-5`, `minus five`. An amount such as `-$5`, `5.00-` or `(5.00)` is also read without its sign. |
/// | Fractions | `½`, `1 1/2`, `two and a half`. `6%` is 6, and then 0.06. |
/// | Multipliers | `2.5 million`, `12k`, `3 Mio.`, `5 lakh`, `two dozen`, both ends of `65-80k` |
/// | Words | Cardinals and ordinals in English, German, French, Spanish, Italian, Portuguese and Dutch; `twice`, `a couple` |
/// | Articles | As 1 only before a unit, or in a list of counts: `a night`, `two teas and a coffee` |
///
/// The text's other numbers and its language decide what `1.284` means. Where they don't, it has both
/// readings. A whole value is an integer. A number that JSON would hold only rounded is left out.
pub fn numbers(text: &str) -> Vec<Mention<Number>> {
    let text = Text::new(text);
    let convention = Convention::of(&text);
    let mut readings = text.scan(|cursor| quantity::read(cursor, convention)).concat();
    let mut starts: Vec<usize> = readings.iter().map(|it| it.tokens.start).collect();
    starts.sort_unstable();
    let mut is_read = vec![false; text.cursors().count()];
    readings.iter().for_each(|it| is_read[it.tokens.clone()].fill(true));
    let ones = text.cursors().filter(|it| !is_read[it.at] && means_one(*it, &starts));
    readings.extend(ones.map(|it| Reading { tokens: it.at..it.at + 1, value: Ratio::whole(1) }));
    readings.sort_by_key(|it| it.tokens.start);

    let mut mentions = Vec::new();
    for reading in readings {
        let mut after = text.cursor(reading.tokens.end);
        let derived = after.attempt(|it| derived(reading.value, it));
        let derived =
            derived.map(|value| Reading { tokens: reading.tokens.start..after.at, value });
        for Reading { tokens, value } in [reading].into_iter().chain(derived) {
            for (tokens, is_negative) in sign::readings(&text, tokens) {
                let is_negative = is_negative && value != Ratio::whole(0);
                let mention = |value| Mention { span: text.span(&tokens), value };
                mentions.extend(value.to_number(is_negative).map(mention));
            }
        }
    }
    mentions.dedup();
    mentions
}

/// Reads what gives a number a second value: "6 %" is 0.06, "50 cents" 0.5, "12 euros 50" 12.5 and
/// "nineteen eighty" 1980.
fn derived(value: Ratio, cursor: &mut Cursor) -> Option<Ratio> {
    const CENTS: &str = "cent|cents|centimes|céntimos|centavos|pence|rappen";
    if cursor.eat_near("%|percent|per cent|prozent|pour cent|por ciento") || cursor.eat_near(CENTS)
    {
        return value.over(100);
    }
    if cursor.back().is("eighteen|nineteen|twenty")
        && cursor.is_near()
        && cursor.is_word()
        && !cursor.is(CURRENCIES)
    {
        let year = words::whole(cursor).filter(|it| (10..100).contains(it))?;
        return value.times(Ratio::whole(100))?.plus(Ratio::whole(year));
    }
    require(value.to_whole().is_some() && cursor.eat_near(CURRENCIES))?;
    let is_joined = cursor.eat_near("and|und|et|con|y");
    require(cursor.is_near())?;
    let cents = cursor.digits(2..=2).map(u128::from).or_else(|| words::whole(cursor))?;
    let is_named = cursor.eat_near(CENTS);
    let goes_on = cursor.is_near() && cursor.is_word() || cursor.is_between_digits(".|,|:|/|-");
    require(cents < 100 && (is_named || !is_joined && !goes_on))?;
    value.plus(Ratio::new(cents, 100)?)
}

/// Whether the token at `cursor` is an article that counts. The other numbers begin at the tokens `starts`.
fn means_one(cursor: Cursor, starts: &[usize]) -> bool {
    const AND: &str = "and|und|et|y|plus|&";
    let noun = cursor.next();
    // Spanish and French have "a" as a preposition and a verb, German has "um" and "an", and codes have "A".
    let is_foreign = cursor.is("a|an|um") && cursor.languages().has_continental();
    if !cursor.is(ARTICLES) || is_foreign || cursor.is_glued() || !noun.is_word() || !noun.is_near()
    {
        return false;
    }
    let has_start = |from: usize, to: usize| {
        starts.get(starts.partition_point(|&it| it < from)).is_some_and(|&it| it < to)
    };
    if has_start(noun.at, noun.at + 1) {
        return false;
    }
    let ends_list =
        cursor.back().is(AND) && has_start(cursor.at.saturating_sub(LIST_REACH), cursor.at);
    let begins_list = (noun.at + 1..noun.at + LIST_REACH)
        .any(|at| (cursor.to(at).is(AND) || cursor.to(at).is(",")) && has_start(at + 1, at + 2));
    noun.is(UNITS)
        || ends_list
        || begins_list
            && !(noun.at..noun.at + LIST_REACH).any(|at| cursor.to(at).is("for|für|pour|para"))
}
