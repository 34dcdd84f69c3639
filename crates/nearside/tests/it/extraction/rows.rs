use nearside::extraction::{Encoder, OutputFormat};
use serde_json::json;

use super::support::{invoice, object, record};

#[tokio::test]
async fn a_cell_stays_what_it_is_in_a_spreadsheet() {
    let schema = json!({"type": ["string", "number"]});
    for (value, for_a_spreadsheet, plain) in [
        (json!("=SUM(A1)"), "'=SUM(A1)", "=SUM(A1)"),
        (json!("+43 660"), "'+43 660", "+43 660"),
        (json!("@a"), "'@a", "@a"),
        (json!("-a"), "'-a", "-a"),
        (json!("'t Hart"), "''t Hart", "'t Hart"),
        (json!("a;=1"), "\"a;=1\"", "\"a;=1\""),
        (json!("00417"), "'00417", "00417"),
        (json!("4006381333931"), "'4006381333931", "4006381333931"),
        (json!("12E4"), "'12E4", "12E4"),
        (json!("3-4"), "'3-4", "3-4"),
        (json!("2024-05-03"), "2024-05-03", "2024-05-03"),
        (json!("417"), "417", "417"),
        (json!(-12.5), "-12.5", "-12.5"),
        (json!(1_234_567_890_123_456_u64), "'1234567890123456", "1234567890123456"),
    ] {
        let record = record(&schema, &value).await;
        for (format, cell) in
            [(OutputFormat::Csv, for_a_spreadsheet), (OutputFormat::PlainCsv, plain)]
        {
            let row = Encoder::new(format, &object(&schema)).rows(&record).concat();
            assert!(row.starts_with(&format!("a,{cell},")), "{row}");
        }
    }
}

#[tokio::test]
async fn nested_objects_are_columns_and_a_list_is_a_cell_or_rows() {
    let answer = json!({
        "source": "mail",
        "seller": {"name": "Ada", "owner": {"name": "Bo"}},
        "tags": ["paid", "urgent"],
        "lines": [{"item": "Lamp", "price": 19.9}, {"item": "Rug", "price": null}],
    });
    let mut full = record(&invoice(), &answer).await;
    for field in &mut full.outcome.as_mut().unwrap().fields {
        field.confidence = nearside::contracts::Fraction::saturating(1.0);
        (field.doubtful, field.doubt) = (field.pointer == "/lines/1/item", None);
    }
    let failed = record(&invoice(), &json!(1)).await;
    let encoder = |format| Encoder::new(format, &object(&invoice()));
    let tables = [
        encoder(OutputFormat::JsonLines),
        encoder(OutputFormat::PlainCsv),
        encoder(OutputFormat::PlainCsv).rows_for("lines").unwrap(),
        encoder(OutputFormat::PlainCsv).rows_for("/tags").unwrap().evidence(true),
    ];
    let table = |it: Encoder| {
        it.header().unwrap_or_default() + &[it.rows(&full), it.rows(&failed)].concat().concat()
    };
    insta::assert_snapshot!(tables.map(table).join("\n"));
}
