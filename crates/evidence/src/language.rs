//! Which languages a text is in, as far as that decides how to read its numbers and dates.
//!
//! A detector names one language, and does so even for a receipt that has none. Counting common words
//! also tells when a text mixes languages or gives no sign of any.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::token::{Kind, Token};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    German,
    French,
    Spanish,
    Italian,
    Portuguese,
    Dutch,
}

/// Common words of prose and of business papers. One that is common in another of these languages too is
/// left out, unless that language writes its numbers and dates the same way and has it in its own list.
const COMMON_WORDS: [(Language, &str); 7] = [
    (
        Language::English,
        "amount and are at be by for from has have invoice it my not of our paid please price thank that the \
         they this to with would you your",
    ),
    (
        Language::German,
        "auf aus bei betrag beträgt bis bitte danke das datum dem der ein eine einen für gesamt habe haben ich \
         ist kostet mwst nach nicht oder preis rechnung sie sind summe uhr und vom von wir wird zu zum zur",
    ),
    (
        Language::French,
        "à au aux avec cette dans du elle est et facture heures je le les merci montant nous pas pour prix qui \
         sont sur ttc tva une votre vous",
    ),
    (
        Language::Spanish,
        "el está factura fecha gracias hola importe las los muy para pero por precio quiero una usted y",
    ),
    (
        Language::Italian,
        "alle che della di è fattura gli grazie importo nel più sono totale una vorrei",
    ),
    (Language::Portuguese, "ao às está fatura foi não obrigado para pela por são uma você"),
    (Language::Dutch, "bedrag btw datum een factuur het ik naar niet totaal uur voor wij zijn"),
];

/// How many common words of each language a text has.
pub(crate) struct Languages([usize; COMMON_WORDS.len()]);

impl Languages {
    pub(crate) fn of(tokens: &[Token]) -> Self {
        static OWNERS: LazyLock<HashMap<&str, Vec<Language>>> = LazyLock::new(|| {
            let mut owners = HashMap::<_, Vec<_>>::new();
            for (language, words) in COMMON_WORDS {
                words.split(' ').for_each(|word| owners.entry(word).or_default().push(language));
            }
            owners
        });
        let mut counts = [0; COMMON_WORDS.len()];
        let words = tokens.iter().filter(|it| it.kind == Kind::Word);
        for &language in words.filter_map(|it| OWNERS.get(&*it.text)).flatten() {
            counts[language as usize] += 1;
        }
        Self(counts)
    }

    /// Whether a fair share of the text is in `language`.
    pub(crate) fn has(&self, language: Language) -> bool {
        let count = self.0[language as usize];
        count > 0 && self.0.iter().all(|&other| other < 4 * count)
    }

    /// Whether the text has a language other than English. All of those put the day before the month.
    pub(crate) fn has_continental(&self) -> bool {
        COMMON_WORDS.iter().any(|&(it, _)| it != Language::English && self.has(it))
    }

    /// Whether the signs of a language are more than one word, which may be a name.
    pub(crate) fn is_clear(&self) -> bool {
        self.0.iter().any(|&count| count > 1)
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.0.iter().all(|&count| count == 0)
    }
}
