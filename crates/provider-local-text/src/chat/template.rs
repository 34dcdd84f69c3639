//! A model's own chat template, rendered as `transformers` would.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, Value, context};

use super::Message;
use crate::error::Error;

const NAME: &str = "chat template";
/// Stops a template that never ends. A real one uses a few hundred units for each message.
const FUEL: u64 = 50_000_000;

pub(crate) struct Template(Environment<'static>);

impl Template {
    pub(crate) fn new(source: &str, bos_token: String, eos_token: String) -> Result<Self, String> {
        let malformed = |error| format!("its chat template is malformed: {error}");
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .lstrip_blocks(true)
                .build()
                .map_err(malformed)?,
        );
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.set_fuel(Some(FUEL));
        environment.add_global("bos_token", bos_token);
        environment.add_global("eos_token", eos_token);
        environment
            .add_function("raise_exception", |message: String| Err::<Value, _>(invalid(message)));
        environment.add_function("strftime_now", |format: String| {
            jiff::fmt::strtime::format(format, jiff::Timestamp::now()).map_err(invalid)
        });
        environment.add_template_owned(NAME, plain_jinja(source)).map_err(malformed)?;
        Ok(Self(environment))
    }

    /// The conversation, up to where the model's answer begins.
    pub(super) fn render(&self, messages: impl Iterator<Item = Message>) -> Result<String, Error> {
        let messages: Value =
            messages.map(|Message { role, content }| context! { role, content }).collect();
        let variables =
            context! { messages, add_generation_prompt => true, tools => (), documents => () };
        let rendered = self.0.get_template(NAME).and_then(|template| template.render(variables));
        rendered.map_err(|error| {
            Error::Refused(format!("the model's chat template refused the conversation: {error}"))
        })
    }
}

fn invalid(message: impl ToString) -> minijinja::Error {
    minijinja::Error::new(ErrorKind::InvalidOperation, message.to_string())
}

/// Python's Jinja reads CRLF as LF, and `transformers` adds a `generation` block for training.
fn plain_jinja(source: &str) -> String {
    let mut source = source.replace("\r\n", "\n");
    for opening in ["{%", "{%-"] {
        for (tag, plain) in [("generation", "if true"), ("endgeneration", "endif")] {
            source = source.replace(&format!("{opening} {tag} "), &format!("{opening} {plain} "));
        }
    }
    source
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(source: &str) -> Result<String, String> {
        let message = Message { role: "user", content: " <b>{{ 1 }}</b> ".to_owned() };
        let template = Template::new(source, "<s>".to_owned(), "</s>".to_owned())?;
        template.render([message].into_iter()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_dialect_of_real_templates_is_understood() {
        let cases = [
            ("{{ bos_token + messages[0].content + eos_token }}", "<s> <b>{{ 1 }}</b> </s>"),
            ("{{ messages[0]['content'].strip().split('>')[0] }}", "<b"),
            ("  {% if add_generation_prompt %}\r\na\r\n  {% endif %}\r\nb\r\n", "a\nb"),
            ("{% for m in messages[::-1] %}{{ m.role | upper }}{% break %}{% endfor %}", "USER"),
            ("{% set ns = namespace(n=1) %}{% set ns.n = 2 %}{{ ns.n | tojson }}", "2"),
            ("{% generation %}a{%- endgeneration -%} b", "ab"),
            ("{% if tools is not none or date_string is defined %}no{% endif %}", ""),
            ("{{ strftime_now('%d %b %Y') | length }}", "11"),
        ];
        for (source, expected) in cases {
            assert_eq!(render(source).as_deref(), Ok(expected), "{source}");
        }
    }

    #[test]
    fn a_failure_names_its_cause() {
        let cases = [
            ("{{ raise_exception('Roles must alternate') }}", "Roles must alternate"),
            ("{% if %}", "its chat template is malformed"),
        ];
        for (source, cause) in cases {
            assert!(render(source).unwrap_err().contains(cause), "{source}");
        }
    }
}
