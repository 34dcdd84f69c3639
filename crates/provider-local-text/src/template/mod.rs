//! A model's own chat template, rendered as `transformers` would.

mod python;
#[cfg(test)]
mod tests;
mod variables;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, Value};
use nearside_transformer::Settings;

use self::python::invalid;
pub(crate) use self::python::{FIRST_MARK, dumps};
pub(crate) use self::variables::{Call, Definition, Function, Invocation, Turn, Variables};
use crate::error::Error;

const PLAIN: &str = "chat template";
const WITH_TOOLS: &str = "tool template";
/// Stops a template that never ends. A real one uses a few hundred units for each message.
const FUEL: u64 = 50_000_000;

pub(crate) struct Template(Environment<'static>);

impl Template {
    pub(crate) fn new(settings: &Settings) -> Result<Self, String> {
        let malformed = |error| format!("the chat template is malformed: {error}");
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
        environment.set_syntax(syntax.expect("the default delimiters are valid"));
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.set_fuel(Some(FUEL));
        for (name, spelling) in &settings.special_tokens {
            environment.add_global(*name, spelling);
        }
        // Templates add these to text without asking whether the tokenizer has them.
        for name in ["bos_token", "eos_token"] {
            if !settings.special_tokens.contains_key(name) {
                environment.add_global(name, "");
            }
        }
        environment
            .add_function("raise_exception", |message: String| Err::<Value, _>(invalid(message)));
        environment.add_function("strftime_now", |format: String| {
            jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now()).map_err(invalid)
        });
        environment.add_filter("tojson", python::tojson);
        environment.add_filter("string", python::string);
        environment
            .add_test("iterable", |value: &Value| !value.is_none() && value.try_iter().is_ok());
        environment.add_test("sequence", |value: &Value| {
            use ValueKind::{Iterable, Map, Seq, String, Undefined};
            matches!(value.kind(), Undefined | String | Seq | Map | Iterable)
        });

        environment
            .add_template_owned(PLAIN, plain_jinja(&settings.template))
            .map_err(malformed)?;
        // One that can't be read leaves the model its use without tools.
        if let Some(source) = &settings.tool_template {
            environment.add_template_owned(WITH_TOOLS, plain_jinja(source)).ok();
        }
        Ok(Self(environment))
    }

    /// The conversation, up to where the model's answer begins.
    pub(crate) fn render(&self, variables: &Variables) -> Result<String, Error> {
        let special = variables.tools.as_ref().and_then(|_| self.0.get_template(WITH_TOOLS).ok());
        let variables = python::import(&serde_json::json!(variables));
        let template = special.map_or_else(|| self.0.get_template(PLAIN), Ok);
        template.and_then(|template| template.render(variables)).map_err(|error| {
            Error::Refused(format!("the model's chat template refused the conversation: {error}"))
        })
    }

    /// Whether its source has `text`.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.0.templates().any(|(_, template)| template.source().contains(text))
    }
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
