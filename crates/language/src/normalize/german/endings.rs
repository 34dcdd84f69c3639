//! The endings of ordinals and of "ein", which follow the case and the gender.
//!
//! The case is read off the article or the preposition before the number. The gender is guessed from
//! the end of the noun, which in a compound is the part that decides it.

use crate::normalize::cursor::{Cursor, is_among};
use crate::normalize::language::Gender::{self, Feminine, Masculine, Neuter};
use crate::normalize::language::gender_by_ending;

/// Those that take either case are listed with the one that is commoner before a number.
const DATIVE: &str =
    "ab an aus außer bei binnen gegenüber hinter in mit nach neben seit unter von vor zu zwischen";
const ACCUSATIVE: &str = "auf bis durch für gegen ohne pro um über";
/// Verbs whose object is often an amount.
const TRANSITIVE: &str = "betrug beträgt bekommen bekommt brauche brauchen braucht dauern dauert dauerte gibt habe haben hast \
    hat hatte kaufe kauft kosten kostet kostete nehme nimm spart warte warten wiegt zahle zahlen zahlt";
/// Words that may stand between an amount and the word that decides its case.
const ADVERBS: &str =
    "ca. circa etwa fast genau knapp maximal mindestens noch nur rund schon ungefähr";
/// Prepositions that have merged with an article, and the articles that are followed by "-en".
const BEFORE_EN: &str = "am beim dem den des im vom zum zur";
const BEFORE_E: &str = "ans aufs das die fürs ins";
/// These inflect like "ein", and these like "der".
const EIN_WORDS: &str = "ein kein mein dein sein ihr unser euer eur";
const DER_WORDS: &str = "dies jed jen welch";
pub(super) const WEEKDAYS: [(&str, &str); 7] = [
    ("Mo", "Montag"),
    ("Di", "Dienstag"),
    ("Mi", "Mittwoch"),
    ("Do", "Donnerstag"),
    ("Fr", "Freitag"),
    ("Sa", "Samstag"),
    ("So", "Sonntag"),
];

const GENDERS: [(Gender, &str); 3] = [
    (
        Feminine,
        "e ei enz anz heit keit schaft ung ion tät ik ur erin arbeit armee art bahn bank fahrt flasche frau hand \
         liga mutter nacht nummer person saison schicht schrift schwester stadt tochter tür uhr wahl welt zahl zeit \
         antwort aufl datei kugel regel staffel tafel zwiebel pizza",
    ),
    (
        Neuter,
        "chen lein ment um ^ei auto bett bier bild blatt buch dutzend ende fach fest festival finale forum gebäude \
         gerät geschoss glas gramm haus heft hundert jahr jahrtausend jahrzehnt kapitel kilo kind konzert land mal \
         paar paket pfund prozent quartal rennen semester spiel stück team ticket tor treffen viertel drittel werk \
         wort ^jh ^og ziel zimmer",
    ),
    (Masculine, "baum raum traum junge kollege kunde name käse kuchen moment"),
];

/// Nouns that are counted by an ordinal even with no article before it, as in "2. Stock".
const COUNTED: &str = "advent akt aufl auflage bezirk etage geburtstag geschoss halbjahr halbzeit jahr jahrhundert jänner jh og kapitel \
    klasse lehrjahr liga mal minute platz preis quartal rang reihe runde satz semester spieltag stock tag teil weltkrieg woche";

pub(super) fn gender(noun: &str) -> Gender {
    gender_by_ending(&[&noun.to_lowercase()], &GENDERS).unwrap_or(Masculine)
}

pub(super) fn is_counted(noun: &str) -> bool {
    let noun = noun.to_lowercase();
    COUNTED.split_ascii_whitespace().any(|it| noun.ends_with(it))
}

/// The ending of an ordinal after an article or the like, or `None` if there is none before it.
pub(super) fn after_determiner(gender: Gender, at: Cursor<'_>) -> Option<&'static str> {
    let words = governing_words(at);
    let ending = |index: usize| {
        let word = words.get(index)?.as_str();
        let is_governed = words.get(index + 1).is_some_and(|it| is_among(DATIVE, it));
        let suffix = |stems: &str| {
            let mut suffixes = stems.split(' ').filter_map(|stem| word.strip_prefix(stem));
            suffixes.find(|it| ["", "e", "em", "en", "er", "es"].contains(it))
        };
        match (suffix(EIN_WORDS), if word == "der" { Some("er") } else { suffix(DER_WORDS) }) {
            _ if is_among(BEFORE_EN, word) => Some("en"),
            _ if is_among(BEFORE_E, word) => Some("e"),
            (Some(""), _) => Some(if gender == Neuter { "es" } else { "er" }),
            (Some("e"), _) | (_, Some("e")) => Some("e"),
            // "Der 3. Mann", but "in der 3. Klasse".
            (_, Some("er")) if gender != Feminine && !is_governed => Some("e"),
            (_, Some("es")) if gender == Neuter => Some("e"),
            (None, None | Some("")) => None,
            _ => Some("en"),
        }
    };
    // An adjective between them has the same ending: "am heutigen 8. Mai".
    let past_adjective = || ending(1).filter(|it| words[0].ends_with(it) && is_adjective(at));
    ending(0).or_else(past_adjective)
}

/// Whether the word before the cursor is in lower case, and so is no noun.
fn is_adjective(at: Cursor<'_>) -> bool {
    at.before().split_whitespace().next_back().is_some_and(|it| it.starts_with(char::is_lowercase))
}

/// The ending of an ordinal before a noun of this gender.
pub(super) fn ordinal(gender: Gender, at: Cursor<'_>) -> &'static str {
    after_determiner(gender, at).unwrap_or_else(|| strong(gender, at))
}

/// The ending of an adjective that has no article.
fn strong(gender: Gender, at: Cursor<'_>) -> &'static str {
    match (article(gender, at), gender) {
        ("", Neuter) => "es",
        ("", _) => "er",
        (ending, _) => ending,
    }
}

/// The ending of "ein" before a noun of this gender.
pub(super) fn article(gender: Gender, at: Cursor<'_>) -> &'static str {
    let words = governing_words(at);
    let word = words.iter().find(|it| !is_among(ADVERBS, it)).map_or("", String::as_str);
    match gender {
        Feminine if is_among(DATIVE, word) => "er",
        Feminine => "e",
        Masculine | Neuter if is_among(DATIVE, word) => "em",
        Masculine if is_among(ACCUSATIVE, word) || is_among(TRANSITIVE, word) => "en",
        Masculine | Neuter => "",
    }
}

/// The definite article after the word `governing`, and the ending of an adjective after that.
pub(super) fn definite_article(gender: Gender, governing: &str) -> (&'static str, &'static str) {
    match (gender, is_among(DATIVE, governing)) {
        (Feminine, true) => ("der", "en"),
        (Feminine, false) => ("die", "e"),
        (_, true) => ("dem", "en"),
        (_, false) if is_among(ACCUSATIVE, governing) => ("den", "en"),
        (_, false) => ("der", "e"),
    }
}

/// The ending of an adjective after "ein".
pub(super) fn after_ein(gender: Gender, at: Cursor<'_>) -> &'static str {
    if matches!(article(gender, at), "" | "e") { strong(gender, at) } else { "en" }
}

/// The words before the cursor, nearest first, from the one that decides the case. That is "am" both
/// in "am 8. und 9. Mai" and in "am Montag, 8. Mai".
fn governing_words(at: Cursor<'_>) -> Vec<String> {
    let is_ordinal = |word: &str| {
        word.starts_with(|it: char| it.is_ascii_digit())
            && word.trim_end_matches(['-', '–', '/', ',']).ends_with('.')
    };
    let is_weekday = |word: &str| {
        let word = word.trim_end_matches([',', '.']);
        WEEKDAYS
            .iter()
            .any(|day| day.0.eq_ignore_ascii_case(word) || day.1.eq_ignore_ascii_case(word))
    };
    let words: Vec<_> = at.previous_words().collect();
    let skipped = words.iter().enumerate().take_while(|&(index, word)| {
        let links = is_among("und oder bis - –", word)
            && words.get(index + 1).is_some_and(|it| is_ordinal(it));
        links || is_ordinal(word) || is_weekday(word)
    });
    words[skipped.count()..].to_vec()
}
