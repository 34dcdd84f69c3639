//! What espeak-ng makes of normalized text.

use nearside_audio::Espeak;
use nearside_language::normalize;

#[tokio::test]
#[ignore = "needs espeak-ng"]
async fn numbers_and_abbreviations_get_the_phonemes_of_their_words() {
    let cases = [
        ("de", "14:30 Uhr", "fiːɾtseːn uːɾ dɾaɪsɪç"),
        ("de", "am 8. Januar", "am axtən januːɑːɾ"),
        ("de", "z. B. am 6. Mai", "tsʊm baɪʃpiːl am zɛkstən maɪ"),
        ("de", "ca. 1 MB", "tsɪɾkɑː aɪn meːɡabaɪt"),
        ("fr", "à 9h30", "a nœv œʁ tʁɑ̃t"),
        ("fr", "le 8e, 82", "lə- yitjɛm katʁvɛ̃dø"),
        ("fr", "100 €", "sɑ̃tøʁo"),
        ("es", "21 € el 3.er día", "beɪntjun eʊɾos el teɾθeɾ ðia"),
    ];
    let mut wrong = Vec::new();
    for (voice, text, expected) in cases {
        let phonemes = Espeak::default().phonemes(voice, &normalize(text, voice)).await.unwrap();
        wrong.extend(Some(phonemes.replace(['ˈ', 'ˌ'], "")).filter(|it| it != expected));
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}
