//! German words.

use crate::normalize::language::Gender::{Feminine as F, Masculine as M, Neuter as N};
use crate::normalize::language::Vocabulary;

#[rustfmt::skip]
pub(super) static VOCABULARY: Vocabulary = Vocabulary {
    months: [
        "Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September", "Oktober",
        "November", "Dezember",
    ],
    day_suffixes: &["."],
    date_link: None,
    before_date: "ab am bis dem den der seit vom zum",
    before_year: "ab anno bis jahr jahre jahres seit von",
    after_time: &["Uhr", "h"],
    before_time: "",
    before_score: "endstand gewann gewannen gewinnt mit siegte verlor verloren verliert",
    labels: "§ abs. absatz abb. abbildung anlage art. artikel band bahnsteig folge gleis halle kapitel linie nr. nummer \
        paragraf phase platz punkt raum s. satz schritt seite stufe tabelle teil version zeile zimmer",
    before_telephone: "tel. tel.: tel: telefon telefon: fax fax: telefonnummer rufnummer",
    function_words: "aber alle alles als also am an auch auf aus außerdem bei beim bis bitte da dabei dafür daher damals \
        damit danach danke dann darauf darum das dazu dein deine dem den denn der des deshalb die dies diese diesem diesen \
        dieser dieses doch dort du durch ein eine einem einen einer er es für gestern hast hat heute hier ich ihr ihre im \
        in ist ja jede jeder jetzt kann kein keine leider man mein meine mit morgen nach nein nicht noch nun nur ob oder \
        ohne schon seit sein seine sie sind so später trotzdem um und unser unsere viele vielleicht vom von vor wann war \
        warum was weil wenn wer wie wir wo zu zum zur über",

    minus: "minus",
    plus: "plus",
    comma: "Komma",
    point: "Punkt",
    and: "und",
    between: "zwischen",
    to: "bis",
    against: "zu",
    per: "pro",
    times: "mal",
    cents_link: None,

    scales: &[("Mio.|Mio|Mill.", "Million", "Millionen", F), ("Mrd.|Mrd", "Milliarde", "Milliarden", F)],
    currencies: &[
        (("€|EUR", "Euro", "Euro", M), ["Cent", "Cent"]),
        (("$|US$|USD", "Dollar", "Dollar", M), ["Cent", "Cent"]),
        (("£|GBP", "Pfund", "Pfund", N), ["Penny", "Pence"]),
        (("CHF|Fr.", "Franken", "Franken", M), ["Rappen", "Rappen"]),
        (("¥|JPY", "Yen", "Yen", M), ["Sen", "Sen"]),
    ],
    durations: [
        ("h|Std.|Std", "Stunde", "Stunden", F),
        ("Min.|Min|min", "Minute", "Minuten", F),
        ("Sek.|Sek|sec|s", "Sekunde", "Sekunden", F),
    ],
    units: &[
        ("%", "Prozent", "Prozent", N), ("‰", "Promille", "Promille", N), ("ct|Ct.", "Cent", "Cent", M),
        ("°", "Grad", "Grad", N), ("° C|℃", "Grad Celsius", "Grad Celsius", N),
        ("° F", "Grad Fahrenheit", "Grad Fahrenheit", N),
        ("km", "Kilometer", "Kilometer", M), ("m", "Meter", "Meter", M), ("cm", "Zentimeter", "Zentimeter", M),
        ("mm", "Millimeter", "Millimeter", M), ("m²|m2|qm", "Quadratmeter", "Quadratmeter", M),
        ("km²|km2", "Quadratkilometer", "Quadratkilometer", M), ("cm²", "Quadratzentimeter", "Quadratzentimeter", M),
        ("m³|m3", "Kubikmeter", "Kubikmeter", M), ("cm³|ccm", "Kubikzentimeter", "Kubikzentimeter", M),
        ("ha", "Hektar", "Hektar", M), ("km/h", "Kilometer pro Stunde", "Kilometer pro Stunde", M),
        ("t", "Tonne", "Tonnen", F), ("kg", "Kilogramm", "Kilogramm", N), ("g", "Gramm", "Gramm", N),
        ("mg", "Milligramm", "Milligramm", N), ("µg|μg", "Mikrogramm", "Mikrogramm", N),
        ("l|L", "Liter", "Liter", M), ("ml", "Milliliter", "Milliliter", M), ("cl", "Zentiliter", "Zentiliter", M),
        ("EL", "Esslöffel", "Esslöffel", M), ("TL", "Teelöffel", "Teelöffel", M), ("Stk.|Stk", "Stück", "Stück", N),
        ("ms", "Millisekunde", "Millisekunden", F), ("Tsd.", "Tausend", "Tausend", N),
        ("W", "Watt", "Watt", N), ("kW", "Kilowatt", "Kilowatt", N), ("MW", "Megawatt", "Megawatt", N),
        ("GW", "Gigawatt", "Gigawatt", N), ("kWh", "Kilowattstunde", "Kilowattstunden", F),
        ("MWh", "Megawattstunde", "Megawattstunden", F), ("V", "Volt", "Volt", N),
        ("mAh", "Milliamperestunde", "Milliamperestunden", F), ("kcal", "Kilokalorie", "Kilokalorien", F),
        ("hPa", "Hektopascal", "Hektopascal", N), ("dB", "Dezibel", "Dezibel", N), ("Hz", "Hertz", "Hertz", N),
        ("kHz", "Kilohertz", "Kilohertz", N), ("MHz", "Megahertz", "Megahertz", N), ("GHz", "Gigahertz", "Gigahertz", N),
        ("kB|KB", "Kilobyte", "Kilobyte", N), ("MB", "Megabyte", "Megabyte", N), ("GB", "Gigabyte", "Gigabyte", N),
        ("TB", "Terabyte", "Terabyte", N), ("Mbit|MBit", "Megabit", "Megabit", N), ("Gbit|GBit", "Gigabit", "Gigabit", N),
    ],

    leading: &[
        ("z. B.", "zum Beispiel"), ("d. h.", "das heißt"), ("u. a.", "unter anderem"), ("v. a.", "vor allem"),
        ("z. T.", "zum Teil"), ("u. U.", "unter Umständen"), ("i. d. R.", "in der Regel"), ("z. Zt.", "zurzeit"),
        ("zzt.", "zurzeit"), ("i. A.", "im Auftrag"), ("z. Hd.", "zu Händen"), ("m. E.", "meines Erachtens"),
        ("bzw.", "beziehungsweise"), ("bspw.", "beispielsweise"), ("ca.", "zirka"), ("ggf.", "gegebenenfalls"),
        ("evtl.", "eventuell"), ("inkl.", "inklusive"), ("exkl.", "exklusive"), ("einschl.", "einschließlich"),
        ("zzgl.", "zuzüglich"), ("abzgl.", "abzüglich"), ("bzgl.", "bezüglich"), ("vgl.", "vergleiche"),
        ("ggü.", "gegenüber"), ("insb.", "insbesondere"), ("insg.", "insgesamt"), ("allg.", "allgemein"),
        ("gem.", "gemäß"), ("lt.", "laut"), ("mind.", "mindestens"), ("mtl.", "monatlich"), ("tägl.", "täglich"),
        ("urspr.", "ursprünglich"), ("geb.", "geboren"), ("gest.", "gestorben"), ("sog.", "sogenannte"),
        ("vs.", "versus"), ("Bsp.", "Beispiel"), ("Tel.", "Telefon"), ("Nr.", "Nummer"), ("Dr.", "Doktor"),
        ("Prof.", "Professor"), ("Dipl.-Ing.", "Diplomingenieur"), ("Mio.", "Millionen"), ("Mrd.", "Milliarden"),
        ("Co.", "Co"),
    ],
    trailing: &[
        ("usw.", "und so weiter"), ("usf.", "und so fort"), ("etc.", "et cetera"), ("u. v. m.", "und vieles mehr"),
        ("uvm.", "und vieles mehr"), ("u. Ä.", "und Ähnliches"), ("u. ä.", "und Ähnliches"), ("o. Ä.", "oder Ähnliches"),
        ("o. ä.", "oder Ähnliches"), ("v. Chr.", "vor Christus"), ("n. Chr.", "nach Christus"), ("s. o.", "siehe oben"),
        ("s. u.", "siehe unten"), ("e. V.", "E V"), ("MwSt.", "Mehrwertsteuer"), ("MwSt", "Mehrwertsteuer"),
        ("USt.", "Umsatzsteuer"), ("Jh.", "Jahrhundert"), ("Str.", "Straße"), ("Hbf.", "Hauptbahnhof"),
        ("Hbf", "Hauptbahnhof"), ("Aufl.", "Auflage"), ("OG", "Obergeschoss"), ("ff.", "folgende"),
        ("a. M.", "am Main"),
    ],
    numbered: &[
        ("§§", "Paragrafen"), ("§", "Paragraf"), ("Abs.", "Absatz"), ("Art.", "Artikel"), ("S.", "Seite"),
        ("Abb.", "Abbildung"), ("Kap.", "Kapitel"), ("Bd.", "Band"), ("Tab.", "Tabelle"), ("Zi.", "Zimmer"),
        ("max.", "maximal"), ("min.", "mindestens"), ("rd.", "rund"),
    ],
    dated: &[],
    titles: &[("Hr.", "Herr"), ("Hrn.", "Herrn"), ("Fr.", "Frau"), ("St.", "Sankt"), ("Fa.", "Firma")],
    rulers: [
        "alexander august benedikt charles eduard ferdinand franz friedrich georg gregor gustav heinrich johannes joseph \
         karl konrad leo leopold ludwig maximilian napoleon nikolaus otto paul peter philipp pius ramses richard rudolf wilhelm",
        "elisabeth elizabeth isabella katharina margrethe maria",
    ],
};
