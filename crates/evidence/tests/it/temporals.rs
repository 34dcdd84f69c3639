use nearside_evidence::{Temporal, same_temporal, temporals};

use crate::check;

fn values(format: Temporal) -> impl Fn(&str) -> String {
    move |text| temporals(text, format).into_iter().map(|it| it.value).collect::<Vec<_>>().join(" ")
}

#[test]
fn spellings_of_one_date() {
    let spellings = "3rd May 2024|May 3, 2024|May 3rd 2024|the third of May, 2024|Friday, 3 May 2024|03.05.24|\
        3.5.2024|3. 5. 2024|3-MAY-24|03MAY24|03 MAY 24|3 May '24|3/May/2024|May-03-2024|20240503|2024-05-03|\
        2024/5/3|2024-May-03|2024-05-03T10:00:00Z|3. Mai 2024|am dritten Mai 2024|le 3 mai 2024|\
        3 de mayo de 2024|tres de mayo de dos mil veinticuatro|2024年5月3日|2024년 5월 3일|3 May\n2024|\
        Fri May  3 15:30:00 2024|room 2, 3 May 2024|this 3rd day of May, 2024|scan_20240503.pdf";
    let cases: Vec<_> = spellings.split('|').map(|it| (it, "2024-05-03")).collect();
    check(values(Temporal::Date), &cases);
}

#[test]
fn the_order_of_day_and_month_comes_from_the_text() {
    check(
        values(Temporal::Date),
        &[
            ("04/03/2018", "2018-03-04 2018-04-03"),
            ("04/03/18 $5", "2018-04-03 2018-03-04"),
            ("04/04/2018", "2018-04-04"),
            ("04/03/2018, 25/03/2018", "2018-03-04 2018-03-25"),
            ("04/03/2018, 04/25/2018", "2018-04-03 2018-04-25"),
            ("Facture du 04/03/2018", "2018-03-04"),
            ("Facture du 04/25/2018", "2018-04-25"),
            ("日付 24/05/03", "2024-05-03 2003-05-24"),
            ("le 1er févr. 2024, 2 AOUT 1999", "2024-02-01 1999-08-02"),
            ("31.12.99, 01.02.55", "1999-12-31 1955-02-01 2055-02-01"),
        ],
    );
}

#[test]
fn a_range_shares_its_month_and_year() {
    let both = "2024-05-03 2024-05-05";
    check(
        values(Temporal::Date),
        &[
            ("3 to 5 May 2024", both),
            ("3–5 May 2024", both),
            ("May 3-5, 2024", both),
            ("Friday 3 May until Sunday, 5 May 2024", both),
            ("vom 3. bis zum 5. Mai 2024", both),
            ("3.–5.5.2024", both),
            ("03.05.-05.05.2024", both),
            ("03.05.2024-05.05.2024", both),
            ("du 3 au 5 mai 2024", both),
            ("del 3 al 5 de mayo de 2024", both),
            ("May 13-15, 2024", "2024-05-13 2024-05-15"),
            ("13 May - 15 June 2024", "2024-05-13 2024-06-15"),
            ("13 May-15 June 2024", "2024-05-13 2024-06-15"),
            ("3, 4 and 5 May 2024", "2024-05-03 2024-05-04 2024-05-05"),
            ("28 December to 2 January 2025", "2024-12-28 2025-01-02"),
            ("Room 12 - 5 May 2024", "2024-05-05"),
        ],
    );
}

#[test]
fn what_is_not_a_whole_date_is_none() {
    let texts = "3 May|May 2024|tomorrow|30 February 2024|29.02.2023|3 May 10:30|3 May 10 guests|May 3-15|\
        10.1.12.13|v1.2.10|03-2093 7358|12345678|AB20240503|3 May 2000€";
    check(values(Temporal::Date), &texts.split('|').map(|it| (it, "")).collect::<Vec<_>>());
}

#[test]
fn times() {
    let spellings = "15:30|15:30:00|3:30pm|3.30 P.M.|15h30|15 h 30|15.30 Uhr|15 Uhr 30|um 15:30 am Bahnhof|\
        half past three in the afternoon|three thirty pm|halb vier nachmittags|abends um 15.30|1530 hrs|\
        trois heures et demie de l'après-midi|a las tres y media de la tarde|15時30分|下午3点半|15:30 est bien";
    check(
        values(Temporal::Time),
        &spellings.split('|').map(|it| (it, "15:30:00")).collect::<Vec<_>>(),
    );
    check(
        values(Temporal::Time),
        &[
            ("3pm, 12am, 12 pm, 12 noon", "15:00:00 00:00:00 12:00:00 12:00:00"),
            ("noon; minuit; 24:00", "12:00:00 00:00:00 00:00:00"),
            ("half past three", "15:30:00 03:30:00"),
            ("quarter to eight", "07:45:00 19:45:00"),
            ("ten past midnight, quarter to midnight", "00:10:00 23:45:00"),
            ("fünf vor halb neun", "08:25:00 20:25:00"),
            ("huit heures moins dix du soir", "19:50:00"),
            ("at 7 tomorrow", "07:00:00 19:00:00"),
            ("tonight at 7", "19:00:00"),
            ("at 9:30 or 09:45", "09:30:00 21:30:00 09:45:00"),
            ("11 at night, 2 at night", "23:00:00 02:00:00"),
            ("3-5pm, 11 to 1 pm", "15:00:00 17:00:00 11:00:00 13:00:00"),
            ("9 bis 17 Uhr", "09:00:00 17:00:00"),
            ("10:00-11:00", "10:00:00 11:00:00"),
            ("10:00:00-11:00:00", "10:00:00 11:00:00"),
            ("2024-05-03 - 17:00", "17:00:00"),
            ("12:14:08.250 PM", "12:14:08.25"),
            (
                "at 3 Mill Lane, 12.50, 25:00, 1:100, five to ten, pendant 2 heures, l'après-midi",
                "",
            ),
        ],
    );
}

#[test]
fn a_time_has_an_offset_only_if_the_text_gives_one() {
    check(
        values(Temporal::Time),
        &[
            ("15:30Z, 15:30 UTC", "15:30:00Z 15:30:00Z"),
            ("15:30:00+05:30", "15:30:00+05:30"),
            ("15:30:00-05:00", "15:30:00-05:00"),
            ("15:30:00 -0500", "15:30:00-05:00"),
            ("15:30 GMT+2", "15:30:00+02:00"),
            ("3pm (EST), 15 Uhr MESZ", "15:00:00-05:00 15:00:00+02:00"),
            ("2-3pm PDT", "14:00:00-07:00 15:00:00-07:00"),
            ("15:30 IST, 15:30 +49 30 1234", "15:30:00 15:30:00"),
        ],
    );
}

#[test]
fn a_time_joins_the_nearest_date() {
    let spellings = "2024-05-03T15:30|2024-05-03 15:30:00|20240503T153000|20240503153000|3 May 2024 at 3:30pm|\
        15:30  03.05.24|Date: 03.05.2024\nTime: 15:30|On 3 May 2024 we meet in the hall at 15:30|\
        Fri May  3 15:30:00 2024|2024年5月3日 15時30分|Sent 1 May 2024. Come at 15:30 on 3 May 2024.";
    let cases: Vec<_> = spellings.split('|').map(|it| (it, "2024-05-03T15:30:00")).collect();
    check(values(Temporal::DateTime), &cases);
    check(
        values(Temporal::DateTime),
        &[
            ("Fri, 3 May 2024 15:30:00 +0200", "2024-05-03T15:30:00+02:00"),
            ("3 May 2024, 09:00 to 17:00", "2024-05-03T09:00:00 2024-05-03T17:00:00"),
            ("03.05.2024 09:00 - 04.05.2024 17:00", "2024-05-03T09:00:00 2024-05-04T17:00:00"),
            ("03.05.2024 09:00\n04.05.2024 17:00", "2024-05-03T09:00:00 2024-05-04T17:00:00"),
            ("09:00 03.05.2024\n17:00 04.05.2024", "2024-05-03T09:00:00 2024-05-04T17:00:00"),
            ("31.12.2024 24:00", "2025-01-01T00:00:00"),
            ("3 May 2024", ""),
            ("3 May 2024\nx\nx\nx\nx\nOpen until 18:00", ""),
        ],
    );
}

#[test]
fn durations() {
    check(
        values(Temporal::Duration),
        &[
            ("90 minutes; 1h30; 1h 30m; 1.5 hours", "PT90M PT1H30M PT1H30M PT1H30M"),
            ("2 hours and 5 seconds", "PT2H0M5S"),
            ("half an hour; an hour and a half; 1/2 day", "PT30M PT1H30M PT12H"),
            ("a quarter of an hour; un quart d'heure; media hora", "PT15M PT15M PT30M"),
            ("zwei Wochen; eine halbe Stunde; anderthalb Jahre", "P2W PT30M P1Y6M"),
            ("a 3-day pass; 1 week, 2 days; 5 working days", "P3D P9D P5D"),
            ("P1DT2H; PT45M; P2M", "P1DT2H PT45M P2M"),
            ("1:30:05; 3:30; 3:30 min", "PT1H30M5S PT3H30M PT3M30S PT3M30S"),
            ("5m of rope, the 3rd day, the 90s, at 3:30", ""),
        ],
    );
}

#[test]
fn a_span_has_all_that_its_value_comes_from() {
    let spans = |format| {
        move |text: &str| {
            let found = temporals(text, format);
            found.iter().map(|it| &text[it.span.clone()]).collect::<Vec<_>>().join("|")
        }
    };
    check(
        spans(Temporal::Date),
        &[
            ("Fällig: 3. Mai 2024.", "3. Mai 2024"),
            ("from 3 to 5 May 2024", "3 to 5 May 2024|5 May 2024"),
        ],
    );
    check(
        spans(Temporal::DateTime),
        &[("on 3 May 2024 at 3pm CET, then", "3 May 2024 at 3pm CET")],
    );
}

#[test]
fn two_spellings_of_a_value_are_the_same() {
    use Temporal::{Date, DateTime, Duration, Time};
    for (format, given, stated, expected) in [
        (Date, "2024-05-03", "2024-05-03", true),
        (Date, "2024-03-05", "2024-05-03", false),
        (Date, "unknown", "2024-05-03", false),
        (Time, "15:30", "15:30:00", true),
        (Time, "03:30:00.000Z", "03:30:00", true),
        (Time, "03:30:00", "15:30:00", false),
        (Time, "23:30:00Z", "01:30:00+02:00", true),
        (Time, "01:30:00Z", "01:30:00+02:00", false),
        (DateTime, "2024-05-03 15:30:00-05:00", "2024-05-03T15:30:00", true),
        (DateTime, "2024-04-30T23:30:00Z", "2024-05-01T01:30:00+02:00", true),
        (DateTime, "2024-05-04T15:30:00", "2024-05-03T15:30:00", false),
        (Duration, "PT1H30M", "PT90M", true),
        (Duration, "P14D", "P2W", true),
        (Duration, "P1M", "PT1M", false),
    ] {
        assert_eq!(same_temporal(format, given, stated), expected, "{given} and {stated}");
    }
}
