use nearside_language::normalize;

use crate::check;

#[test]
fn times() {
    check(
        "de-DE",
        "Der Zug fährt um 14:30 Uhr ab. => Der Zug fährt um vierzehn Uhr dreißig ab.
        Um 14.30 Uhr, 9:05 oder 1 Uhr. => Um vierzehn Uhr dreißig, neun Uhr fünf oder ein Uhr.
        Von 8:00 bis 01:01 h => Von acht Uhr bis ein Uhr eins
        Geöffnet 9–17 Uhr => Geöffnet neun bis siebzehn Uhr
        Mo.–Fr. 9.30 - 18.00 Uhr => Montag bis Freitag neun Uhr dreißig bis achtzehn Uhr
        Um 9h für 2 h => Um neun Uhr für zwei Stunden
        Um 12:01:30 => Um zwölf Uhr eins und dreißig Sekunden
        Das Lied dauert 3:45 Min. Es ist lang. => Das Lied dauert drei Minuten und fünfundvierzig Sekunden. Es ist lang.
        Nach 2:30 Std. Fahrt => Nach zwei Stunden und dreißig Minuten Fahrt
        Es steht 3:1, sie gewann mit 21:19. => Es steht drei zu eins, sie gewann mit einundzwanzig zu neunzehn.
        Maßstab 1:25.000 => Maßstab eins zu fünfundzwanzigtausend",
    );
}

#[test]
fn dates() {
    check(
        "de-DE",
        "8. Januar => Achter Januar
        Heute ist der 8. Januar 2024. => Heute ist der achte Januar zweitausend vierundzwanzig.
        Berlin, 3. Okt. 1990 => Berlin, dritter Oktober neunzehnhundert neunzig
        Wir sehen uns am Montag, 1. März. => Wir sehen uns am Montag, ersten März.
        Am Do., den 31.12.1999 => Am Donnerstag, den einunddreißigsten Dezember neunzehnhundert neunundneunzig
        Termin: Di., 07.05. um 10 Uhr => Termin: Dienstag, siebter Mai um zehn Uhr
        Vom 8. bis 10. Mai, am 6. und 7. Juni => Vom achten bis zehnten Mai, am sechsten und siebten Juni
        Vom 8.–10. Mai => Vom achten bis zehnten Mai
        Ab 1. Juli, bis 20. August => Ab erstem Juli, bis zwanzigsten August
        Sie kommt am 24.12. Wir freuen uns. => Sie kommt am vierundzwanzigsten Dezember. Wir freuen uns.
        Am heutigen 2. April => Am heutigen zweiten April
        Seit dem 2024-02-29 => Seit dem neunundzwanzigsten Februar zweitausend vierundzwanzig
        Im Jahr 1848 kamen 1500 Menschen. => Im Jahr achtzehnhundert achtundvierzig kamen eintausend fünfhundert Menschen.
        Die 80er und die 1990er Jahre => Die achtziger und die neunzehnhundert neunziger Jahre
        Im Nov. 1989 traf ich Jan. Er lachte. => Im November neunzehnhundert neunundachtzig traf ich Jan. Er lachte.",
    );
}

#[test]
fn ordinals_take_their_case_and_gender() {
    check(
        "de",
        "Der 3. Mann wohnt im 2. Stock. => Der dritte Mann wohnt im zweiten Stock.
        Sie geht in die 5. Klasse, er ist in der 7. Klasse. => Sie geht in die fünfte Klasse, er ist in der siebten Klasse.
        Der Sieger der 1. Liga => Der Sieger der ersten Liga
        Sein 1. Tor war ihr 100. Sieg. => Sein erstes Tor war ihr einhundertster Sieg.
        Zu ihrem 60. Geburtstag, zum 101. Mal => Zu ihrem sechzigsten Geburtstag, zum einhundert ersten Mal
        Jeder 4. Bürger, jedes 2. Kind => Jeder vierte Bürger, jedes zweite Kind
        Das Ende des 19. Jahrhunderts => Das Ende des neunzehnten Jahrhunderts
        Die 3. große Welle => Die dritte große Welle
        Hauptstraße 5, 2. Stock, 3. Aufl. => Hauptstraße fünf, zweiter Stock, dritte Auflage.
        Wir kommen am 3. Dann bleiben wir. => Wir kommen am dritten. Dann bleiben wir.
        Er ist 25. Sie ist 30. => Er ist fünfundzwanzig. Sie ist dreißig.
        Ich nehme die 5. Die fährt öfter. => Ich nehme die fünf. Die fährt öfter.
        Es war gut. 5 Leute kamen. => Es war gut. Fünf Leute kamen.
        Ludwig XIV. traf Elisabeth II. nie. => Ludwig der Vierzehnte traf Elisabeth die Zweite nie.
        Unter Kaiser Karl V. Es war im XVI. Jahrhundert. => Unter Kaiser Karl dem Fünften. Es war im sechzehnten Jahrhundert.",
    );
    assert_eq!(normalize("1. Milch\n2. Tee", "de"), "Erstens: Milch\nZweitens: Tee");
}

#[test]
fn amounts() {
    check(
        "de-AT",
        "Das kostet 12,50 €. => Das kostet zwölf Euro fünfzig.
        Nur € 0,99 oder 5,- Euro => Nur neunundneunzig Cent oder fünf Euro
        Es kostet nur 1 €, mit 1 kg mehr. => Es kostet nur einen Euro, mit einem Kilogramm mehr.
        Summe: 1.234.567,89 EUR => Summe: eine Million zweihundert vierunddreißigtausend fünfhundert siebenundsechzig Euro neunundachtzig
        Rund 1 Mio. Euro, 2,5 Mrd. $ und 3 Mio. Gäste => Rund eine Million Euro, zwei Komma fünf Milliarden Dollar und drei Millionen Gäste
        Bei -5 °C, 10–20 % und 120 km/h => Bei minus fünf Grad Celsius, zehn bis zwanzig Prozent und einhundert zwanzig Kilometer pro Stunde
        Für 2,49 €/kg auf 80 m² => Für zwei Euro neunundvierzig pro Kilogramm auf achtzig Quadratmeter
        In 1 Std. oder 1-2 Tagen => In einer Stunde oder ein bis zwei Tagen
        Sie hat 1 Katze, 1 Kind und Seite 1 Absatz 2. => Sie hat eine Katze, ein Kind und Seite eins Absatz zwei.
        Nimm ½ l Milch, 1 ½ Tassen und 3/4 davon. => Nimm einen halben Liter Milch, eineinhalb Tassen und drei Viertel davon.
        Der 20-jährige kam 3-mal, 1x zu spät. => Der zwanzigjährige kam dreimal, einmal zu spät.
        Version 2.0.1, MP3 und 007 => Version zwei Punkt null Punkt eins, MP3 und null null sieben
        Die 50%ige Lösung hat +4 Grad. => Die fünfzigprozentige Lösung hat plus vier Grad.
        Karte 4111 1111 1111 1111 => Karte vier eins eins eins, eins eins eins eins, eins eins eins eins, eins eins eins eins
        Ruf 030 12345 an. => Ruf null drei null, eins zwei drei vier fünf an.",
    );
    check("de_CH", "Preis: Fr. 1'250.50 => Preis: eintausend zweihundert fünfzig Franken fünfzig");
}

#[test]
fn abbreviations_keep_a_full_stop_only_at_the_end_of_a_sentence() {
    check(
        "de",
        "Obst, z. B. Äpfel bzw. Birnen, d.h. Kernobst. => Obst, zum Beispiel Äpfel beziehungsweise Birnen, das heißt Kernobst.
        Z.B. Dr. Weber, Hr. Maier & Fr. Koch => Zum Beispiel Doktor Weber, Herr Maier und Frau Koch
        Brot, Milch usw. Peter zahlt ca. 5 €. => Brot, Milch und so weiter. Peter zahlt zirka fünf Euro.
        Brot usw. kaufen wir inkl. MwSt. => Brot und so weiter kaufen wir inklusive Mehrwertsteuer.
        Vgl. § 3 Abs. 2, S. 14 => Vergleiche Paragraf drei Absatz zwei, Seite vierzehn
        In der Goethestr. 5 in St. Gallen => In der Goethestraße fünf in Sankt Gallen
        Das ist seine Art. So ist Max.
        Schreib an max.1@example.de oder https://example.de/2024/01/08",
    );
}
