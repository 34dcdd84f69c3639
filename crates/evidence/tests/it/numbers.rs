use nearside_evidence::numbers;

use crate::check;

fn values(text: &str) -> String {
    numbers(text).iter().map(|it| it.value.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn separators_are_read_by_the_number_then_the_text_then_the_language() {
    check(
        values,
        &[
            ("1.284,50 Euro", "1284.5"),
            ("The total is 1.284,50 Euro", "1284.5"),
            ("1,284.50", "1284.5"),
            ("1.234.567 / 1,234,567", "1234567 1234567"),
            ("CHF 1'234.50, 12’000", "1234.5 12000"),
            ("Rs 12,34,567.80", "1234567.8"),
            ("1\u{202f}234,5", "1234.5"),
            ("10 000", "10000"),
            ("1 284,50 €", "1284.5 1 284.5"),
            ("2  150.00", "2 150"),
            ("0.125 0,125", "0.125 0.125"),
            ("1,234", "1234 1.234"),
            ("1.284", "1.284 1284"),
            ("1.284 €", "1284 1.284"),
            ("1.284 / 3,50", "1284 3.5"),
            ("1.284 / 3.50", "1.284 3.5"),
            ("It has 1,234 pages and weighs 1.284 kg", "1234 1.284"),
            ("Das Buch hat 1.234 Seiten und wiegt 1,284 kg", "1234 1.284"),
            ("Um 14.30 Uhr sind es 1.284", "14.3 1284"),
            ("El precio es $1,250", "1.25 1250"),
            ("The rent is 1.250 euros", "1.25 1250"),
            ("12,- € oder 12.-", "12 12"),
            (".5 (.00) No.41 ...7", "0.5 0 41 7"),
            ("03.05.2024 10.0.0.1", "3 5 2024 10 0 0 1"),
            ("bolt,2,12.50", "2 12.5"),
            ("bolt,100,200", "100200 100.2 100 200"),
            ("6.02e23 1E-3 a3e4f", "6.02e+23 0.001 3 4"),
            ("１２３ ٤٥", "123 45"),
        ],
    );
}

#[test]
fn a_hyphen_is_a_sign_only_where_it_can_be_one() {
    check(
        values,
        &[
            ("low: -5, high: −2", "-5 -2"),
            ("2-3 days, A-4, 5€-10€", "2 3 4 5 10"),
            ("Tea - 3.50", "3.5"),
            ("Discount -5.00", "-5 5"),
            ("Discount -$5", "-5 5"),
            ("Rounding RM-0.02", "-0.02 0.02"),
            ("Saving 11.60-", "-11.6 11.6"),
            ("Loss (1,200.00)", "-1200 1200"),
            ("Note (3), call (030)", "3 -3 30"),
            ("minus five", "-5 5"),
            ("au moins 5", "5"),
            ("x -0", "0"),
        ],
    );
}

#[test]
fn units_multipliers_and_fractions() {
    check(
        values,
        &[
            ("RM12.00 5kg 3x 4@12", "12 5 3 4 12"),
            ("6% or 7.5 per cent", "6 0.06 7.5 0.075"),
            ("1.1 million, 2 billion, 3 Mio., 5 lakh", "1100000 2000000000 3000000 500000"),
            ("Es sind 2,5 Millionen", "2500000"),
            ("12k, $3M, €1.2bn, 40 k€", "12000 3000000 1200000000 40000"),
            ("5m, 4K, 221b", "5 5000000 4000 4 221"),
            ("3万", "30000"),
            ("65-80k, $1.5 to $2 million", "65000 65 80000 1500000 1.5 2000000"),
            ("500 to 2 million, 3-5m", "500 2000000 3 5 5000000"),
            ("4/5", "4 0.8 5"),
            ("30/04/2017", "30 4 2017"),
            ("½, 1½, 2 1/4", "0.5 1.5 2.25"),
            ("3rd, 1er, 2º", "3 1 2"),
            ("12 euros 50", "12 12.5 50"),
            ("5 dollars and 20 cents", "5 5.2 20 0.2"),
        ],
    );
}

#[test]
fn words() {
    check(
        values,
        &[
            ("four of six", "4 6"),
            ("Twenty-One, the twenty-first", "21 21"),
            ("a hundred and five", "105"),
            ("two thousand three hundred", "2300"),
            ("two-three, zero", "2 3 0"),
            ("two point five million", "2500000"),
            ("two and a half", "2.5"),
            ("half a million, three quarters", "500000 0.75"),
            ("the third quarter", "3"),
            ("a dozen, two dozen, half a dozen", "12 24 6"),
            ("a couple, twice", "2 2"),
            ("hundreds of tens of ones, o", ""),
            ("zweihundertdreiundvierzig, zwölf, FÜNF", "243 12 5"),
            ("zwischen drei und zwanzig", "3 20"),
            ("anderthalb, zweieinhalb, dreimal, normal", "1.5 2.5 3"),
            ("quatre-vingt-dix-sept, vingt et un, deux cents", "97 21 200"),
            ("dix pour cent", "10 0.1"),
            ("treinta y cinco, dos mil quinientos para el", "35 2500"),
            ("vorrei ventitré", "23"),
            ("They seize the elf", ""),
            ("Wir sind elf, bei uns", "11"),
            ("nineteen eighty-four, twenty euros 50", "19 1984 84 20 20.5 50"),
            ("I did it once", "1"),
            ("Quiero once", "11"),
        ],
    );
}

#[test]
fn an_article_is_one_only_where_it_counts() {
    check(
        values,
        &[
            ("Book a table at a bar", ""),
            ("Book a table for four", "4"),
            ("for a night", "1"),
            ("two teas and a coffee", "2 1"),
            ("a coffee and two teas", "1 2"),
            ("une table pour une personne", "1"),
            ("Ich habe eine Frage", ""),
        ],
    );
}

#[test]
fn a_long_number_is_exact_or_left_out() {
    check(
        values,
        &[
            ("9007199254740993", "9007199254740993"),
            ("18446744073709551615", "18446744073709551615"),
            ("123456789012345678901234", ""),
            ("3.141592653589793", "3.141592653589793"),
            ("0.12345678901234567890123", ""),
            ("000123", "123"),
        ],
    );
}

#[test]
fn a_span_has_the_sign_and_the_multiplier_but_no_unit() {
    let spans = |text: &str| {
        numbers(text).iter().map(|it| &text[it.span.clone()]).collect::<Vec<_>>().join("|")
    };
    check(
        spans,
        &[
            ("für RM12.00 à 5kg", "12.00|5"),
            ("at -5 °C, $2.5 million", "-5|2.5 million"),
            ("(12.00) 3.10-", "(12.00)|12.00|3.10-|3.10"),
            ("twenty-one and more", "twenty-one"),
        ],
    );
}
