use nearside_language::detect_locale;

#[test]
fn a_sentence_or_a_greeting_is_enough() {
    let cases = [
        (
            "de",
            "Guten Morgen|Hallo Welt|Es ist 14:30 Uhr.|Ihr Paket kommt am Montag.|Schönes Wochenende",
        ),
        ("fr", "Bonjour|Le train part à 14h30.|Votre colis arrive demain matin.|Ceci est un test."),
        (
            "es",
            "Buenos días|Hola, ¿cómo estás?|Me llamo Juan y vivo en Madrid.|Hoy hace muy buen tiempo.",
        ),
        ("it", "Il treno parte alle dieci."),
        ("pt", "Muito obrigado pela sua ajuda."),
        ("nl", "De trein vertrekt om tien uur."),
        ("pl", "Dzień dobry, jak się masz?"),
        ("ru", "Привет, как дела?"),
        ("uk", "Привіт, як справи?"),
        ("zh", "今天天气很好。"),
        ("ja", "あしたは雨です。"),
    ];
    for (expected, texts) in cases {
        for text in texts.split('|') {
            assert_eq!(detect_locale(text, "en-US"), expected, "{text}");
        }
    }
    assert_eq!(detect_locale("The train leaves at 10:30.", "de-DE"), "en");
}

#[test]
fn names_numbers_and_borrowed_words_keep_the_fallback() {
    let english = "|...|10:30|OK|Test|Testing 1 2 3|No problem.|Send me a message.|Die hard|Kubernetes café|Hello, José!|\
        Dr. Müller is in.|Angela Merkel met Emmanuel Macron.|San Francisco, Los Angeles, Las Vegas|Dinner at La Casa del Sol|\
        A quiet restaurant serves excellent cuisine.|Tokyo (東京) is the capital of Japan.|Lorem ipsum dolor sit amet";
    for text in english.split('|') {
        assert_eq!(detect_locale(text, "en-GB"), "en-GB", "{text}");
    }
    let cases = [
        ("de_CH", "Download abgeschlossen"),
        ("es-MX", "Formato de subtítulos"),
        ("da-DK", "Det er en god dag."),
        ("uk-UA", "Добрий день"),
        ("ja-JP", "東京"),
    ];
    for (fallback, text) in cases {
        assert_eq!(detect_locale(text, fallback), fallback, "{text}");
    }
}
