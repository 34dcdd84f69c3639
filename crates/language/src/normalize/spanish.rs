//! Spanish.

use super::cursor::{Cursor, is_among};
use super::language::Gender::{self, Feminine as F, Masculine as M, Neuter as N};
use super::language::{Language, Unit, Vocabulary, gender_by_ending, join};

#[rustfmt::skip]
const SMALL: [&str; 30] = [
    "cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve", "diez", "once", "doce",
    "trece", "catorce", "quince", "dieciséis", "diecisiete", "dieciocho", "diecinueve", "veinte", "veintiuno",
    "veintidós", "veintitrés", "veinticuatro", "veinticinco", "veintiséis", "veintisiete", "veintiocho", "veintinueve",
];
const TENS: [&str; 7] =
    ["treinta", "cuarenta", "cincuenta", "sesenta", "setenta", "ochenta", "noventa"];
/// From 200 on, without the ending.
#[rustfmt::skip]
const HUNDREDS: [&str; 8] = [
    "doscient", "trescient", "cuatrocient", "quinient", "seiscient", "setecient", "ochocient", "novecient",
];
/// The ordinals of the ones and of the tens, without the ending.
#[rustfmt::skip]
const ORDINALS: [[&str; 9]; 2] = [
    ["primer", "segund", "tercer", "cuart", "quint", "sext", "séptim", "octav", "noven"],
    [
        "décim", "vigésim", "trigésim", "cuadragésim", "quincuagésim", "sexagésim", "septuagésim", "octogésim",
        "nonagésim",
    ],
];

const GENDERS: [(Gender, &str); 2] = [
    (
        F,
        "a ión ion dad tad tud umbre vez veces noche tarde calle parte clase mujer ^mano foto moto llave fuente ^red \
         ^ley imagen imágenes flor serie especie base fase nave torre frase muerte madre ^luz luces ^voz voces señal",
    ),
    (M, "día mapa ema grama idioma clima planeta sofá ista atleta poeta avión avion camión camion"),
];
/// The regions that write 1,000.5, with Latin America as a whole, most of whose speakers do.
const DECIMAL_POINT: &str = "419 DO GT HN MX NI PA PE PR SV US";
/// The regions where `$` stands for pesos.
const PESO_REGIONS: &str = "AR CL CO CU DO MX UY";
const PESO: Unit = ("MXN|ARS|COP|CLP", "peso", "pesos", M);

pub(super) struct Spanish {
    /// Whether the first of a month is "primero", as it is in America.
    has_primero: bool,
    has_decimal_point: bool,
    has_pesos: bool,
}

impl Spanish {
    pub(super) fn of(region: Option<&str>) -> Self {
        let is_in = |regions| region.is_some_and(|region| is_among(regions, region));
        Self {
            has_primero: region.is_some_and(|region| region != "ES"),
            has_decimal_point: is_in(DECIMAL_POINT),
            has_pesos: is_in(PESO_REGIONS),
        }
    }
}

/// A number before a noun of this gender, or else as in counting.
fn number(n: u64, noun: Option<Gender>) -> String {
    let (head, rest) = match (n, noun) {
        (1, Some(F)) => return "una".to_owned(),
        (1, Some(_)) => return "un".to_owned(),
        (21, Some(F)) => return "veintiuna".to_owned(),
        (21, Some(_)) => return "veintiún".to_owned(),
        (0..30, _) => return SMALL[n as usize].to_owned(),
        (30..100, _) if n.is_multiple_of(10) => return TENS[n as usize / 10 - 3].to_owned(),
        (30..100, _) => (format!("{} y", TENS[n as usize / 10 - 3]), n % 10),
        (100, _) => return "cien".to_owned(),
        (101..200, _) => ("ciento".to_owned(), n % 100),
        (200..1000, Some(F)) => (format!("{}as", HUNDREDS[n as usize / 100 - 2]), n % 100),
        (200..1000, _) => (format!("{}os", HUNDREDS[n as usize / 100 - 2]), n % 100),
        (1000..2000, _) => ("mil".to_owned(), n % 1000),
        (2000..1_000_000, _) => (number(n / 1000, noun.or(Some(M))) + " mil", n % 1000),
        (1_000_000..2_000_000, _) => ("un millón".to_owned(), n % 1_000_000),
        _ => (number(n / 1_000_000, Some(M)) + " millones", n % 1_000_000),
    };
    if rest == 0 { head } else { join([head, number(rest, noun)]) }
}

/// An ordinal from 1 to 99, whose words end in `o` or `a`.
fn ordinal(n: u64, gender: Gender) -> String {
    let ending = if gender == F { "a" } else { "o" };
    let digits = [(n / 10, ORDINALS[1]), (n % 10, ORDINALS[0])].into_iter();
    let digits = digits.filter(|(digit, _)| *digit > 0);
    join(digits.map(|(digit, stems)| format!("{}{ending}", stems[digit as usize - 1])))
}

/// Reads `a. m.` or `p. m.`, and gives the part of the day that is said for it.
fn part_of_day(hour: u64, cursor: &mut Cursor<'_>) -> Option<&'static str> {
    let half = cursor.phrase(["a. m.", "am", "AM", "p. m.", "pm", "PM"])?;
    Some(match (half.starts_with(['a', 'A']), hour) {
        (true, 12) | (false, 8..12) => "de la noche",
        (true, _) => "de la mañana",
        (false, 12) => "del mediodía",
        (false, _) => "de la tarde",
    })
}

impl Language for Spanish {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    /// `1.º`, `2ª`, `3.er`, `4to`, and the hour in `5 p. m.` and `la 1`.
    fn own_rule(&self, cursor: &mut Cursor<'_>) -> Option<String> {
        let follows_la = cursor.follows("la");
        let n = cursor.integer(1..=2).filter(|&n| n > 0)?;
        let has_suffix = cursor.peek(|at| (at.any(&[".", ","]), !at.ends_word()).1);
        if cursor.peek(|at| part_of_day(n, at)).is_some() || n == 1 && follows_la && !has_suffix {
            return Some(self.time(n, 0, cursor));
        }
        let has_stop = cursor.eat(".").is_some();
        let suffix = cursor.eat("°").filter(|_| has_stop).unwrap_or_else(|| cursor.word());
        let before_noun = self.gender(cursor.next_word(), false).is_some();
        let gender = match suffix {
            // The sign is often typed for degrees.
            "º" if !has_stop && n > 10 && !before_noun => return None,
            "º" | "°" | "er" | "ᵉʳ" | "ro" | "ero" | "do" | "to" | "mo" | "vo" | "no" => M,
            "ª" | "ra" | "era" | "da" | "ta" | "ma" | "va" | "na" => F,
            _ => return None,
        };
        let mut words = ordinal(n, gender);
        if words.ends_with("ero") && (before_noun || matches!(suffix, "er" | "ᵉʳ")) {
            words.pop();
        }
        Some(words)
    }

    fn cardinal(&self, n: u64) -> String {
        number(n, None)
    }

    fn count(&self, n: u64, gender: Gender, _: Cursor<'_>) -> String {
        // "Por ciento" is no noun, and the table marks it as neuter: "veintiuno por ciento".
        number(n, Some(gender).filter(|&it| it != N))
    }

    fn fraction(&self, above: u64, below: u64, noun: Option<Gender>, _: Cursor<'_>) -> String {
        let part = match (below, noun) {
            (2, Some(F)) => return "media".to_owned(),
            (2, Some(_)) => return "medio".to_owned(),
            (2, None) => "medio".to_owned(),
            (3, _) => "tercio".to_owned(),
            _ => ordinal(below, M),
        };
        format!("{} {part}{}", number(above, Some(M)), if above > 1 { "s" } else { "" })
    }

    fn regnal(&self, n: u64, gender: Gender, _: Cursor<'_>) -> String {
        if n <= 10 { ordinal(n, gender) } else { number(n, None) }
    }

    fn day(&self, day: u64, at: Cursor<'_>) -> String {
        let is_written_so = ["1º", "1.º", "1°"].iter().any(|it| at.rest().starts_with(it));
        if day == 1 && (self.has_primero || is_written_so) {
            ordinal(1, M)
        } else {
            number(day, None)
        }
    }

    fn time(&self, hour: u64, minute: u64, after: &mut Cursor<'_>) -> String {
        let minutes =
            if minute > 0 { format!("y {}", number(minute, None)) } else { String::new() };
        let (last, stop) = match part_of_day(hour, after) {
            Some(part) => (part, self.stop(*after)),
            None if minute == 0 && !(1..=12).contains(&hour) => ("horas", ""),
            None => ("", ""),
        };
        join([&number(hour, Some(F)), &minutes, last]) + stop
    }

    fn gender(&self, word: &str, is_plural: bool) -> Option<Gender> {
        let is_noun = word.starts_with(char::is_lowercase)
            && !is_among(VOCABULARY.function_words, word)
            && (!is_plural || word.ends_with('s'));
        let singular = |ending| word.strip_suffix(ending).filter(|_| is_plural).unwrap_or(word);
        let forms = [word, singular("s"), singular("es")];
        is_noun.then(|| gender_by_ending(&forms, &GENDERS).unwrap_or(M))
    }

    fn thousands_mark(&self) -> &'static str {
        if self.has_decimal_point { "," } else { "." }
    }

    fn dollar_sign(&self) -> Option<Unit> {
        self.has_pesos.then_some(PESO)
    }

    fn after_scale(&self, unit: &str) -> String {
        format!("de {unit}")
    }
}

#[rustfmt::skip]
static VOCABULARY: Vocabulary = Vocabulary {
    months: [
        "enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre", "octubre",
        "noviembre", "diciembre",
    ],
    day_suffixes: &[".º", "º", "°"],
    date_link: Some("de"),
    before_date: "al del día el",
    before_year: "año de del desde en hasta",
    after_time: &[],
    before_time: "la las",
    before_score: "",
    labels: "andén art. artículo capítulo fase figura línea n.º nº nivel núm. número pág. página parte paso puerta sala \
        siglo siglos tomo versión vía",
    before_telephone: "tel. tel.: tfno. teléfono teléfono: móvil celular al",
    function_words: "a además ahora al antes aquí con contra como cuando de del desde después e el él ella ellas ellos en entre \
        es esa ese eso esta está este esto fue gracias ha hasta hay hoy la las le les lo los luego más me menos mi mis no \
        nos nosotros o para pero por que se si sin sobre son su sus también te tras tu un una y ya yo",

    minus: "menos",
    plus: "más",
    comma: "coma",
    point: "punto",
    and: "y",
    between: "entre",
    to: "a",
    against: "a",
    per: "por",
    times: "por",
    cents_link: Some("con"),

    scales: &[("mill.|M", "millón", "millones", M)],
    currencies: &[
        (("€|EUR", "euro", "euros", M), ["céntimo", "céntimos"]),
        (("$|US$|USD", "dólar", "dólares", M), ["centavo", "centavos"]),
        (PESO, ["centavo", "centavos"]),
        (("£|GBP", "libra", "libras", F), ["penique", "peniques"]),
        (("CHF", "franco", "francos", M), ["céntimo", "céntimos"]),
        (("¥|JPY", "yen", "yenes", M), ["sen", "senes"]),
    ],
    durations: [("hrs.|hrs|hs|h", "hora", "horas", F), ("min", "minuto", "minutos", M), ("seg|s", "segundo", "segundos", M)],
    units: &[
        ("%", "por ciento", "por ciento", N), ("‰", "por mil", "por mil", N),
        ("°|º", "grado", "grados", M), ("° C|º C|℃", "grado Celsius", "grados Celsius", M),
        ("° F|º F", "grado Fahrenheit", "grados Fahrenheit", M),
        ("km", "kilómetro", "kilómetros", M), ("m", "metro", "metros", M), ("cm", "centímetro", "centímetros", M),
        ("mm", "milímetro", "milímetros", M), ("m²|m2", "metro cuadrado", "metros cuadrados", M),
        ("km²|km2", "kilómetro cuadrado", "kilómetros cuadrados", M), ("cm²", "centímetro cuadrado", "centímetros cuadrados", M),
        ("m³|m3", "metro cúbico", "metros cúbicos", M), ("cm³", "centímetro cúbico", "centímetros cúbicos", M),
        ("km/h", "kilómetro por hora", "kilómetros por hora", M),
        ("t", "tonelada", "toneladas", F), ("kg", "kilogramo", "kilogramos", M), ("g", "gramo", "gramos", M),
        ("mg", "miligramo", "miligramos", M), ("µg|μg", "microgramo", "microgramos", M),
        ("l|L", "litro", "litros", M), ("ml|mL", "mililitro", "mililitros", M), ("cl", "centilitro", "centilitros", M),
        ("ms", "milisegundo", "milisegundos", M),
        ("W", "vatio", "vatios", M), ("kW", "kilovatio", "kilovatios", M), ("MW", "megavatio", "megavatios", M),
        ("GW", "gigavatio", "gigavatios", M), ("kWh", "kilovatio hora", "kilovatios hora", M),
        ("MWh", "megavatio hora", "megavatios hora", M), ("V", "voltio", "voltios", M),
        ("mAh", "miliamperio hora", "miliamperios hora", M), ("kcal", "kilocaloría", "kilocalorías", F),
        ("hPa", "hectopascal", "hectopascales", M), ("dB", "decibelio", "decibelios", M), ("Hz", "hercio", "hercios", M),
        ("kHz", "kilohercio", "kilohercios", M), ("MHz", "megahercio", "megahercios", M), ("GHz", "gigahercio", "gigahercios", M),
        ("kB|KB", "kilobyte", "kilobytes", M), ("MB", "megabyte", "megabytes", M), ("GB", "gigabyte", "gigabytes", M),
        ("TB", "terabyte", "terabytes", M), ("Mbit", "megabit", "megabits", M), ("Gbit", "gigabit", "gigabits", M),
    ],

    leading: &[
        ("p. ej.", "por ejemplo"), ("ej.", "ejemplo"), ("aprox.", "aproximadamente"), ("tel.", "teléfono"),
        ("tfno.", "teléfono"), ("Srta.", "señorita"), ("Sras.", "señoras"), ("Sres.", "señores"), ("Sra.", "señora"),
        ("Sr.", "señor"), ("Dra.", "doctora"), ("Dr.", "doctor"), ("Dña.", "doña"), ("D.ª", "doña"),
        ("Profa.", "profesora"), ("Prof.", "profesor"), ("Lic.", "licenciado"), ("Ing.", "ingeniero"),
        ("Avda.", "avenida"), ("Av.", "avenida"), ("Pza.", "plaza"), ("dpto.", "departamento"), ("vs.", "contra"),
    ],
    trailing: &[
        ("etc.", "etcétera"), ("EE. UU.", "Estados Unidos"), ("EE UU", "Estados Unidos"), ("a. C.", "antes de Cristo"),
        ("d. C.", "después de Cristo"), ("Uds.", "ustedes"), ("Ud.", "usted"), ("Vd.", "usted"), ("Cía.", "compañía"),
        ("S. A.", "sociedad anónima"), ("S. L.", "sociedad limitada"), ("dcha.", "derecha"), ("izq.", "izquierda"),
        ("izda.", "izquierda"), ("hab.", "habitantes"),
    ],
    numbered: &[
        ("n.º", "número"), ("nº", "número"), ("n°", "número"), ("núm.", "número"), ("§", "párrafo"), ("págs.", "páginas"),
        ("pág.", "página"), ("p.", "página"), ("art.", "artículo"), ("cap.", "capítulo"), ("fig.", "figura"),
        ("vol.", "volumen"), ("máx.", "máximo"), ("mín.", "mínimo"),
    ],
    dated: &[
        ("lun.", "lunes"), ("mar.", "martes"), ("mié.", "miércoles"), ("jue.", "jueves"), ("vie.", "viernes"),
        ("sáb.", "sábado"), ("dom.", "domingo"),
    ],
    titles: &[("D.", "don"), ("Sta.", "Santa"), ("Sto.", "Santo"), ("C/", "calle"), ("c/", "calle")],
    rulers: [
        "alejandro alfonso benedicto carlos enrique felipe fernando francisco jaime jorge juan león luis napoleón pablo \
         pedro pío ramsés",
        "catalina isabel juana maría",
    ],
};
