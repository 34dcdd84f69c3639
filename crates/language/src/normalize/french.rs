//! French.

use super::cursor::{Cursor, is_among, value};
use super::language::Gender::{self, Feminine as F, Masculine as M};
use super::language::{Language, Vocabulary, gender_by_ending, join};
use super::words::roman;

#[rustfmt::skip]
const SMALL: [&str; 20] = [
    "zéro", "un", "deux", "trois", "quatre", "cinq", "six", "sept", "huit", "neuf", "dix", "onze", "douze",
    "treize", "quatorze", "quinze", "seize", "dix-sept", "dix-huit", "dix-neuf",
];
const TENS: [&str; 8] =
    ["vingt", "trente", "quarante", "cinquante", "soixante", "septante", "huitante", "nonante"];

const GENDERS: [(Gender, &str); 2] = [
    (
        F,
        "e ion té aison chanson boisson leçon ^eau ^foi fois nuit voix main fleur couleur erreur valeur sœur ^part \
         ^dent ^clé ^loi ^fin photo vidéo moto pizza ^page ^image ^plage ^cage histoire victoire ^table lettre fenêtre",
    ),
    (
        M,
        "age ège isme ème ètre aire oire iste able cle phone gramme homme ^livre litre membre nombre groupe verre \
         véhicule élève titre exemple compte monde service exercice texte site arbre ordre poste modèle stade musée lycée \
         frère père kilomètre trimestre semestre chapitre disque risque signe type dimanche avion camion million ^lion \
         côté été député comité",
    ),
];

pub(super) struct French {
    /// The tens that are counted on from the one below: 70 is "soixante-dix", and 80 "quatre-vingts".
    /// Belgium and Switzerland have fewer.
    vigesimal: &'static [u64],
}

impl French {
    pub(super) fn of(region: Option<&str>) -> Self {
        let vigesimal: &[u64] = match region {
            Some("CH") => &[],
            Some("BE") => &[8],
            _ => &[7, 8, 9],
        };
        Self { vigesimal }
    }

    fn below_hundred(&self, n: u64) -> String {
        let (tens, rest) = match n / 10 {
            0 | 1 => return SMALL[n as usize].to_owned(),
            7 if self.vigesimal.contains(&7) => ("soixante", n - 60),
            8 | 9 if self.vigesimal.contains(&(n / 10)) => ("quatre-vingt", n - 80),
            tens => (TENS[tens as usize - 2], n % 10),
        };
        match (tens, rest) {
            ("quatre-vingt", 0) => "quatre-vingts".to_owned(),
            (_, 0) => tens.to_owned(),
            (_, 1 | 11) if tens != "quatre-vingt" => format!("{tens} et {}", SMALL[rest as usize]),
            _ => format!("{tens}-{}", SMALL[rest as usize]),
        }
    }

    /// A number before "mille" or "-ième", where "cents" and "vingts" lose their s.
    fn stem(&self, n: u64) -> String {
        let mut words = self.cardinal(n);
        if words.ends_with("ts") {
            words.pop();
        }
        words
    }

    fn ordinal(&self, n: u64) -> String {
        let stem = self.stem(n);
        match (stem.strip_suffix("neuf"), stem.ends_with("cinq")) {
            (Some(start), _) => format!("{start}neuvième"),
            (None, true) => format!("{stem}uième"),
            (None, false) => format!("{}ième", stem.trim_end_matches('e')),
        }
    }
}

impl Language for French {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    /// `1er`, `1re`, `2e`, `2nde`, `XIXe`.
    fn own_rule(&self, cursor: &mut Cursor<'_>) -> Option<String> {
        let start = *cursor;
        let n = cursor.integer(1..=4).or_else(|| roman(cursor))?;
        // "Ve" and "Xe" are ordinals, and "Ver" and "Xes" are not.
        let is_letter = !start.at_digit() && start.up_to(*cursor).len() == 1;
        let suffix = cursor.word();
        let (suffix, plural) = suffix.strip_suffix('s').map_or((suffix, ""), |it| (it, "s"));
        let words = match (n, suffix) {
            (1, "er" | "ᵉʳ") => "premier".to_owned(),
            (1, "re" | "ère" | "ere" | "ʳᵉ") => "première".to_owned(),
            (2, "nd") => "second".to_owned(),
            (2, "nde" | "de") => "seconde".to_owned(),
            (2.., "e" | "è" | "ème" | "eme" | "ième" | "ᵉ") => self.ordinal(n),
            _ => return None,
        };
        (!is_letter || plural.is_empty()).then(|| words + plural)
    }

    fn cardinal(&self, n: u64) -> String {
        let large = |size: u64, noun: &str| {
            let plural = if n / size > 1 { "s" } else { "" };
            (format!("{} {noun}{plural}", self.cardinal(n / size)), n % size)
        };
        let (head, rest) = match n {
            0..100 => return self.below_hundred(n),
            100..200 => ("cent".to_owned(), n % 100),
            200..1000 if n.is_multiple_of(100) => (self.cardinal(n / 100) + " cents", 0),
            200..1000 => (self.cardinal(n / 100) + " cent", n % 100),
            1000..2000 => ("mille".to_owned(), n % 1000),
            2000..1_000_000 => (self.stem(n / 1000) + " mille", n % 1000),
            1_000_000..1_000_000_000 => large(1_000_000, "million"),
            _ => large(1_000_000_000, "milliard"),
        };
        if rest == 0 { head } else { join([head, self.cardinal(rest)]) }
    }

    fn count(&self, n: u64, gender: Gender, _: Cursor<'_>) -> String {
        let words = self.cardinal(n);
        if gender == F && words.ends_with("un") { words + "e" } else { words }
    }

    fn fraction(&self, above: u64, below: u64, noun: Option<Gender>, at: Cursor<'_>) -> String {
        let part = match below {
            2 => return self.count(1, noun.unwrap_or(M), at) + " demi",
            3 => return self.cardinal(above) + " tiers",
            4 => "quart".to_owned(),
            _ => self.ordinal(below),
        };
        format!("{} {part}{}", self.cardinal(above), if above > 1 { "s" } else { "" })
    }

    fn regnal(&self, n: u64, gender: Gender, _: Cursor<'_>) -> String {
        match (n, gender) {
            (1, F) => "première".to_owned(),
            (1, _) => "premier".to_owned(),
            _ => self.cardinal(n),
        }
    }

    fn day(&self, day: u64, at: Cursor<'_>) -> String {
        self.regnal(day, M, at)
    }

    fn time(&self, hour: u64, minute: u64, after: &mut Cursor<'_>) -> String {
        let minutes = if minute > 0 { self.count(minute, F, *after) } else { String::new() };
        // "2 h 30 min" is a duration, which sounds the same up to its last word.
        let unit = after.attempt(|at| at.phrase(["min", "mn"]).filter(|_| minute > 0));
        let hours = if hour > 1 { "heures" } else { "heure" };
        join([&*self.count(hour, F, *after), hours, &minutes, unit.map_or("", |_| "minutes")])
    }

    fn gender(&self, word: &str, is_plural: bool) -> Option<Gender> {
        let is_noun = word.starts_with(char::is_lowercase)
            && word.len() > 1
            && !is_among(VOCABULARY.function_words, word)
            && (!is_plural || word.ends_with(['s', 'x']));
        let forms = [word, word.strip_suffix(['s', 'x']).unwrap_or(word)];
        is_noun.then(|| gender_by_ending(&forms, &GENDERS).unwrap_or(M))
    }

    /// In pairs.
    fn telephone(&self, digits: &str) -> String {
        let (odd, pairs) = digits.split_at(digits.len() % 2);
        let pairs = (0..pairs.len()).step_by(2).map(|at| match &pairs[at..at + 2] {
            pair if pair.starts_with('0') => self.digits(pair),
            pair => self.cardinal(value(pair)),
        });
        let groups = [self.digits(odd)].into_iter().filter(|it| !it.is_empty()).chain(pairs);
        groups.collect::<Vec<_>>().join(", ")
    }

    fn is_singular(&self, whole: u64, _: bool) -> bool {
        whole < 2
    }

    fn after_scale(&self, unit: &str) -> String {
        let is_elided = unit.starts_with(['a', 'e', 'o', 'h']) && unit != "hertz";
        format!("{}{unit}", if is_elided { "d'" } else { "de " })
    }
}

#[rustfmt::skip]
static VOCABULARY: Vocabulary = Vocabulary {
    months: [
        "janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre", "octobre",
        "novembre", "décembre",
    ],
    day_suffixes: &["er", "ᵉʳ"],
    date_link: None,
    before_date: "au du le",
    before_year: "année avant de depuis dès en",
    after_time: &["heures", "h"],
    before_time: "",
    before_score: "",
    labels: "acte art. article chapitre étape figure ligne n° niveau numéro p. page partie phase quai salle scène \
        tome version voie",
    before_telephone: "tél. tél téléphone",
    function_words: "à alors après au aussi aux avant avec c ce cela ces cet cette chez comme contre d dans de depuis des donc \
        du elle elles en ensuite entre est et il ils j je l la le les leur leurs lors mais merci moins mon ne nos notre \
        nous on ou par pas plus pour puis qu quand que qui sa sans se ses si son sont sous sur tous tout très tu un une \
        vers vos votre vous",

    minus: "moins",
    plus: "plus",
    comma: "virgule",
    point: "point",
    and: "et",
    between: "entre",
    to: "à",
    against: "à",
    per: "par",
    times: "fois",
    cents_link: None,

    scales: &[("Mio|M", "million", "millions", M), ("Mrd|Mds|Md", "milliard", "milliards", M)],
    currencies: &[
        (("€|EUR", "euro", "euros", M), ["centime", "centimes"]),
        (("$|USD|CAD", "dollar", "dollars", M), ["cent", "cents"]),
        (("£|GBP", "livre sterling", "livres sterling", F), ["penny", "pence"]),
        (("CHF", "franc", "francs", M), ["centime", "centimes"]),
        (("¥|JPY", "yen", "yens", M), ["sen", "sens"]),
    ],
    durations: [("h", "heure", "heures", F), ("min|mn", "minute", "minutes", F), ("sec|s", "seconde", "secondes", F)],
    units: &[
        ("%", "pour cent", "pour cent", M), ("‰", "pour mille", "pour mille", M), ("k€|K€", "mille euros", "mille euros", M),
        ("°", "degré", "degrés", M), ("° C|℃", "degré Celsius", "degrés Celsius", M),
        ("° F", "degré Fahrenheit", "degrés Fahrenheit", M),
        ("km", "kilomètre", "kilomètres", M), ("m", "mètre", "mètres", M), ("cm", "centimètre", "centimètres", M),
        ("mm", "millimètre", "millimètres", M), ("m²|m2", "mètre carré", "mètres carrés", M),
        ("km²|km2", "kilomètre carré", "kilomètres carrés", M), ("cm²", "centimètre carré", "centimètres carrés", M),
        ("m³|m3", "mètre cube", "mètres cubes", M), ("cm³", "centimètre cube", "centimètres cubes", M),
        ("ha", "hectare", "hectares", M), ("km/h", "kilomètre par heure", "kilomètres par heure", M),
        ("t", "tonne", "tonnes", F), ("kg", "kilogramme", "kilogrammes", M), ("g", "gramme", "grammes", M),
        ("mg", "milligramme", "milligrammes", M), ("µg|μg", "microgramme", "microgrammes", M),
        ("l|L", "litre", "litres", M), ("ml|mL", "millilitre", "millilitres", M), ("cl|cL", "centilitre", "centilitres", M),
        ("ms", "milliseconde", "millisecondes", F),
        ("W", "watt", "watts", M), ("kW", "kilowatt", "kilowatts", M), ("MW", "mégawatt", "mégawatts", M),
        ("GW", "gigawatt", "gigawatts", M), ("kWh", "kilowattheure", "kilowattheures", M),
        ("MWh", "mégawattheure", "mégawattheures", M), ("V", "volt", "volts", M),
        ("mAh", "milliampère-heure", "milliampères-heures", M), ("kcal", "kilocalorie", "kilocalories", F),
        ("hPa", "hectopascal", "hectopascals", M), ("dB", "décibel", "décibels", M), ("Hz", "hertz", "hertz", M),
        ("kHz", "kilohertz", "kilohertz", M), ("MHz", "mégahertz", "mégahertz", M), ("GHz", "gigahertz", "gigahertz", M),
        ("ko|Ko", "kilooctet", "kilooctets", M), ("Mo|MB", "mégaoctet", "mégaoctets", M), ("Go|GB", "gigaoctet", "gigaoctets", M),
        ("To|TB", "téraoctet", "téraoctets", M), ("Mbit", "mégabit", "mégabits", M), ("Gbit", "gigabit", "gigabits", M),
    ],

    leading: &[
        ("p. ex.", "par exemple"), ("par ex.", "par exemple"), ("ex.", "exemple"), ("c.-à-d.", "c'est-à-dire"),
        ("c-à-d", "c'est-à-dire"), ("càd", "c'est-à-dire"), ("cf.", "voir"), ("env.", "environ"), ("tél.", "téléphone"),
        ("Mmes", "mesdames"), ("Mme", "madame"), ("Mlles", "mesdemoiselles"), ("Mlle", "mademoiselle"),
        ("bd", "boulevard"), ("Cie", "compagnie"), ("rdv", "rendez-vous"), ("RDV", "rendez-vous"), ("vs", "contre"),
        ("N. B.", "nota bene"),
    ],
    trailing: &[
        ("etc.", "et cetera"), ("av. J.-C.", "avant Jésus-Christ"), ("apr. J.-C.", "après Jésus-Christ"),
        ("ap. J.-C.", "après Jésus-Christ"), ("s. v. p.", "s'il vous plaît"), ("svp", "s'il vous plaît"),
        ("SVP", "s'il vous plaît"), ("hab.", "habitants"), ("arr.", "arrondissement"),
    ],
    numbered: &[
        ("n°", "numéro"), ("N°", "numéro"), ("nº", "numéro"), ("no", "numéro"), ("§", "paragraphe"), ("pp.", "pages"),
        ("p.", "page"), ("art.", "article"), ("chap.", "chapitre"), ("fig.", "figure"), ("vol.", "volume"),
        ("max.", "maximum"), ("min.", "minimum"),
    ],
    dated: &[
        ("lun.", "lundi"), ("mar.", "mardi"), ("mer.", "mercredi"), ("jeu.", "jeudi"), ("ven.", "vendredi"),
        ("sam.", "samedi"), ("dim.", "dimanche"),
    ],
    titles: &[
        ("MM.", "messieurs"), ("M.", "monsieur"), ("Dr.", "docteur"), ("Dr", "docteur"), ("Pr.", "professeur"),
        ("Pr", "professeur"), ("Me", "maître"), ("Mgr", "monseigneur"), ("Ste-", "Sainte"), ("Ste", "Sainte"),
        ("St-", "Saint"), ("St", "Saint"), ("av.", "avenue"), ("pl.", "place"),
    ],
    rulers: [
        "albert benoît charles édouard françois george guillaume henri jean jean-paul léon léopold louis napoléon \
         nicolas paul philippe pie ramsès richard",
        "catherine élisabeth elisabeth isabelle marie",
    ],
};
