//! The formats of `compat`'s report.

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::json;

use crate::compat_command::commit;
use crate::support::{run, write};

const OLD: &str = "\
openapi: 3.1.0
paths:
  /loans:
    post:
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                days: { type: integer, default: 14 }
                place: { enum: [desk, post] }
      responses:
        '201':
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Loan' }
  /fines:
    get: {}
components:
  schemas:
    Loan:
      type: object
      required: [due]
      properties:
        due: { type: string }
        note: { type: string }
";

const NEW: &str = "\
openapi: 3.1.0
paths:
  /holds:
    get: {}
  /loans:
    post:
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [card]
              properties:
                card: { type: string }
                days: { type: integer, default: 21 }
                place: { enum: [desk, post, locker] }
      responses:
        '201':
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Loan' }
components:
  schemas:
    Loan:
      type: object
      required: [due]
      properties:
        due: { type: [string, 'null'] }
        renewals: { type: integer }
";

#[test]
fn breaks_come_first_with_their_lines_and_additions_are_summed_up() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    write(at, "api/library.yaml", OLD);
    commit(at);
    write(at, "api/library.yaml", NEW.replace('\n', "\r\n"));
    write(at, "api/accepted.toml", "\u{feff}accept = ['library.yaml GET /fines']\r\n");
    for format in ["text", "markdown", "github"] {
        let arguments = format!(
            "compat --schemas library.yaml --base HEAD --accept accepted.toml --format {format}"
        );
        insta::assert_snapshot!(format, run(&at.join("api"), &arguments).exits(1).stdout);
    }
}

#[test]
fn text_from_a_schema_stays_text() {
    const KEY: &str = "a`` @team <img src=x> [b](c)\n::warning ::100%0A\r\n# Title\u{1b}[2K";
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    let old = json!({ "$defs": { KEY: { "type": "object", "properties": { KEY: { "type": "string" } } }, "b": { "enum": [1, KEY] } } });
    let new = json!({ "$defs": { KEY: { "type": "object", "required": [format!("{KEY}2")], "properties": { format!("{KEY}3"): {} } }, "b": { "enum": [1] } } });
    write(at, "old.json", old.to_string());
    write(at, "new,1.json", new.to_string());
    let report = |format: &str| {
        let output =
            run(at, &format!("compat --schemas new,1.json --base-dir old.json --format {format}"))
                .exits(1)
                .stdout;
        assert!(output.contains("@team") && !output.contains(['\r', '\u{1b}']), "{output}");
        output
    };
    assert!(report("text").lines().all(|line| !line.trim_start().starts_with("::")));

    let github = report("github");
    for line in github.lines().filter(|line| line.contains("@team")) {
        let (command, _) = line.strip_prefix("::").unwrap().split_once("::").unwrap();
        assert!(
            command == "notice title=Additions"
                || command.starts_with("error file=new%2C1.json,line=1,title="),
            "{line}"
        );
        assert!(line.contains("100%250A") && command.matches(',').count() <= 2, "{line}");
    }

    let markdown = report("markdown");
    for event in Parser::new(&markdown) {
        let is_plain =
            matches!(&event, Event::Text(text) if !text.contains(['@', '<', '[', '`', '#']));
        let is_ours = matches!(
            event,
            Event::Code(_)
                | Event::End(_)
                | Event::Start(Tag::Heading { .. } | Tag::List(_) | Tag::Item)
        );
        assert!(is_plain || is_ours, "{event:?} in\n{markdown}");
    }
}
