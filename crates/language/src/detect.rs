//! Telling the language of a text.
//!
//! No light detector does this alone. `whatlang` knows 70 languages and says when it is sure, which
//! for one sentence it seldom is. `whichlang` is mostly right about a few words, but knows 16 languages
//! and has an answer for any text. So `whichlang` decides only where a common word bears it out.

use whatlang::{Detector, Lang, Script};

/// How many bytes of a text are looked at.
const SAMPLE: usize = 2_000;
/// With fewer words, `whatlang` is sometimes sure of the wrong language.
const MIN_WORDS: usize = 4;

/// Common words of the languages that `whichlang` knows in the Latin script. English aside, a word that
/// is English too is left out.
const COMMON_WORDS: [(Lang, &str); 8] = [
    (
        Lang::Eng,
        "an and are at be by can for from has have hello how i is it my not of on please that the this to was we what \
         will with you your",
    ),
    (
        Lang::Deu,
        "aber abend auch auf aus bei bis bitte danke dank das dem den der des diese dieser du ein eine einen er es für \
         gibt gute guten habe haben hallo heute ich ihr ihre im ist ja kann kein keine mein meine mit morgen nach nein nicht \
         noch oder schön sehr sich sie sind tschüss uhr um und vom von werden wie willkommen wir wird wo zu zum zur",
    ),
    (
        Lang::Fra,
        "à au aux avec beaucoup bien bienvenue bonjour bonne bonsoir ça ce ceci cette dans de demain des du elle est et \
         être il ils je la le les mais merci ne nous oui pas peut pour qu que qui salut sont suis sur très tu un une \
         votre vous",
    ),
    (
        Lang::Spa,
        "adiós al bien bienvenido buenas buenos cómo con de del dónde el en es está estás este esto gracias hola hoy la \
         las los mañana mi muy para pero por puede qué que se sí su un una usted y",
    ),
    (
        Lang::Ita,
        "al alle buonasera buongiorno che ciao con del della di è gli grazie il la le molto nel non oggi più questo si \
         sono un una",
    ),
    (
        Lang::Por,
        "ao às boa bom com da das de dos é em está eu foi hoje muito na não o obrigada obrigado olá os para pela por que \
         são um uma você",
    ),
    (
        Lang::Nld,
        "bedankt dank dat de deze dit een en geen goedemorgen heeft het hoe ik je kan maar naar niet om te uur voor \
         wordt zijn",
    ),
    (Lang::Swe, "att av är det en ett för har hej hur inte jag kan och på som tack vi"),
];

/// Letters that count like a common word.
const OWN_LETTERS: [(Lang, &str); 4] =
    [(Lang::Deu, "äöüß"), (Lang::Fra, "çèêœ"), (Lang::Spa, "ñ¿¡"), (Lang::Por, "ãõ")];

/// The two-letter tag of each of `whatlang`'s languages, after its three-letter code. Latin is missing,
/// since most text that looks like it is "lorem ipsum".
const TAGS: &str = "afr=af aka=ak amh=am ara=ar aze=az bel=be ben=bn bul=bg cat=ca ces=cs cmn=zh cym=cy dan=da deu=de \
    ell=el eng=en epo=eo est=et fin=fi fra=fr guj=gu heb=he hin=hi hrv=hr hun=hu hye=hy ind=id ita=it jav=jv jpn=ja kan=kn \
    kat=ka khm=km kor=ko lav=lv lit=lt mal=ml mar=mr mkd=mk mya=my nep=ne nld=nl nob=nb ori=or pan=pa pes=fa pol=pl por=pt \
    ron=ro rus=ru sin=si slk=sk slv=sl sna=sn spa=es srp=sr swe=sv tam=ta tel=te tgl=tl tha=th tuk=tk tur=tr ukr=uk urd=ur \
    uzb=uz vie=vi yid=yi zul=zu";

/// The BCP 47 tag of the language that `text` is in.
///
/// That is `fallback`, such as the system's locale, if the text is in its language or shows no clear
/// sign of another. Names, numbers and most single words show none.
///
/// ```
/// use nearside_language::detect_locale;
///
/// assert_eq!(detect_locale("Der Zug fährt um 14:30 Uhr.", "en-GB"), "de");
/// assert_eq!(detect_locale("Der Zug fährt um 14:30 Uhr.", "de-AT"), "de-AT");
/// assert_eq!(detect_locale("Berlin, 14:30", "en-GB"), "en-GB");
/// ```
pub fn detect_locale<'a>(text: &str, fallback: &'a str) -> &'a str {
    let tags = || TAGS.split_ascii_whitespace().map(|it| it.split_once('=').expect("CODE=TAG"));
    let language = fallback.split_once(['-', '_']).map_or(fallback, |(language, _)| language);
    let usual = tags().find(|(_, tag)| tag.eq_ignore_ascii_case(language));
    let usual = usual.and_then(|(code, _)| Lang::from_code(code));
    let found = detect(&text[..text.floor_char_boundary(SAMPLE)], usual);
    let other = found.filter(|&found| Some(found) != usual);
    let tag = other.and_then(|other| tags().find(|(code, _)| *code == other.code()));
    tag.map_or(fallback, |(_, tag)| tag)
}

fn detect(text: &str, usual: Option<Lang>) -> Option<Lang> {
    let best = whatlang::detect(text)?;
    let guess = Lang::from_code(whichlang::detect_language(text).three_letter_code());
    let guess = guess.expect("whatlang has each of whichlang's languages");
    if best.script() != Script::Latin {
        // The script rules most languages out. Among the rest, the usual one comes first.
        let has_script = |it: &Lang| best.script().langs().contains(it);
        let likely = usual.filter(has_script).or(Some(guess).filter(has_script));
        // Japanese can be written in Han characters alone, which `whatlang` takes for Chinese.
        let is_kanji = best.lang() == Lang::Cmn && usual == Some(Lang::Jpn);
        return likely.filter(|_| !best.is_reliable()).or(Some(best.lang())).filter(|_| !is_kanji);
    }
    // After the first word, a capital marks a name such as "Los Angeles". So those match no list.
    let words: Vec<_> =
        text.split(|it: char| !it.is_alphabetic()).filter(|it| !it.is_empty()).collect();
    let first = words.first()?.to_lowercase();
    let common = |language: Lang| {
        let list = COMMON_WORDS.iter().find(|(own, _)| *own == language).map_or("", |it| it.1);
        let words = words[1..].iter().copied().chain([&*first]);
        let letters = OWN_LETTERS.iter().find(|(own, _)| *own == language).map_or("", |it| it.1);
        words.filter(|word| list.split_ascii_whitespace().any(|it| it == *word)).count()
            + usize::from(text.contains(|it| letters.contains(it)))
    };
    let is_sure = |language: Lang, others: &[Lang]| {
        let detector = Detector::with_allowlist([others, &[language]].concat());
        detector.detect(text).is_some_and(|it| it.lang() == language && it.is_reliable())
    };
    let usual = usual.unwrap_or(Lang::Eng);
    let rivals = [usual, Lang::Eng].map(|it| if it == guess { 0 } else { common(it) });
    let has_words = words.len() >= MIN_WORDS;

    if best.is_reliable() && (has_words || !text.is_ascii()) {
        Some(best.lang())
    } else if has_words && !text.is_ascii() && is_sure(best.lang(), &[guess, usual, Lang::Eng]) {
        // The doubt is between neighbours such as Czech and Slovak.
        Some(best.lang())
    } else if !COMMON_WORDS.iter().any(|(own, _)| *own == usual) && !is_sure(guess, &[usual]) {
        // The text may be in the usual language, which the lists can't show.
        None
    } else {
        rivals.iter().all(|&rival| common(guess) > rival).then_some(guess)
    }
}
