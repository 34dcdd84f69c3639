//! The names of one generated module: its types, their checks, and the constants that those share.

use std::collections::{HashMap, VecDeque};
use std::marker::PhantomData;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::Value;

use super::catalog::{Body, Entry, entries};
use super::dialect::Dialect;
use super::interpreted::{prepared, refuse_undecidable};
use crate::codegen::Generated;
use crate::ir::{DefId, Program, Range, Shape, Type};
use crate::names::Scope;
use crate::schema::pattern_flags;

/// A finished module. It expects the runtime beside it.
pub(crate) struct Unit {
    pub(crate) code: String,
    /// What has the functions that read and write the first file's documents.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "it is for `suite`"))]
    pub(crate) root: String,
    pub(crate) has_patterns: bool,
    pub(crate) has_interpreter: bool,
}

pub(crate) struct Module<'a, D> {
    pub(crate) program: &'a Program,
    pub(crate) scope: Scope,
    names: HashMap<DefId, String>,
    checkers: HashMap<Type, String>,
    /// The types without a name, such as a list of pets, whose check has been named and not yet written.
    pending: VecDeque<Type>,
    /// The name of each shared constant, by its expression. One may refer to those before it.
    shared: IndexMap<String, String>,
    has_patterns: bool,
    has_interpreter: bool,
    assert_formats: bool,
    dialect: PhantomData<D>,
}

impl<'a, D: Dialect> Module<'a, D> {
    pub(crate) fn new(generated: &'a Generated) -> Result<(Self, Vec<Entry<'a>>)> {
        refuse_undecidable(generated, D::NAME)?;
        let (program, mut scope) = (&generated.program, Scope::reserving(D::RESERVED));
        let entries = entries::<D>(program, &mut scope);
        let (mut names, mut checkers) = (HashMap::new(), HashMap::new());
        for entry in &entries {
            let Body::Definition(id, shape) = entry.body else { continue };
            let method = D::method(&entry.name).filter(|_| matches!(shape, Shape::Record(_)));
            let checker = method.unwrap_or_else(|| scope.claim(D::checker(&entry.name)));
            checkers.insert(Type::Named(id), checker);
            names.insert(id, entry.name.clone());
        }
        let module = Self {
            program,
            scope,
            names,
            checkers,
            pending: VecDeque::new(),
            shared: IndexMap::new(),
            has_patterns: false,
            has_interpreter: false,
            assert_formats: generated.options.assert_formats,
            dialect: PhantomData,
        };
        Ok((module, entries))
    }

    pub(crate) fn name(&self, id: DefId) -> &str {
        &self.names[&id]
    }

    /// The function that checks `ty`. Each type has one and the same, by which the runtime remembers verdicts.
    pub(crate) fn checker(&mut self, ty: &Type) -> String {
        let common = match ty {
            Type::Never => Some("never"),
            Type::Any => Some("json"),
            Type::Bool => Some("boolean"),
            Type::String => Some("string"),
            Type::NonEmptyString => Some("non_empty_string"),
            Type::Number => Some("number"),
            Type::Null | Type::Integer(_) => D::built_in(ty, self.program.strict_integers),
            Type::List(_) | Type::NonEmptyList(_) | Type::Map(_) | Type::Nullable(_) => None,
            Type::Named(_) | Type::Foreign(_) => None,
        };
        if let Some(name) = common {
            return D::runtime(name);
        }
        if !self.checkers.contains_key(ty) {
            let name = self.scope.claim(D::checker(&self.words(ty)));
            self.checkers.insert(ty.clone(), name);
            self.pending.push_back(ty.clone());
        }
        self.checkers[ty].clone()
    }

    /// A type whose check is still to be written.
    pub(crate) fn next_pending(&mut self) -> Option<Type> {
        self.pending.pop_front()
    }

    /// Such as `ListOfPet`.
    fn words(&self, ty: &Type) -> String {
        let end = |word: &str, end: Option<i128>| {
            end.map(|it| format!("{word}{it}").replace('-', "Minus")).unwrap_or_default()
        };
        match ty {
            Type::Never => "Nothing".to_owned(),
            Type::Any => "Json".to_owned(),
            Type::Null => "Null".to_owned(),
            Type::Bool => "Boolean".to_owned(),
            Type::String => "String".to_owned(),
            Type::NonEmptyString => "NonEmptyString".to_owned(),
            Type::Integer(Range { min, max }) => {
                format!("Integer{}{}", end("From", *min), end("To", *max))
            }
            Type::Number => "Number".to_owned(),
            Type::List(item) => format!("ListOf{}", self.words(item)),
            Type::NonEmptyList(item) => format!("NonEmptyListOf{}", self.words(item)),
            Type::Map(item) => format!("MapOf{}", self.words(item)),
            Type::Nullable(inner) => format!("Nullable{}", self.words(inner)),
            Type::Named(id) => self.name(*id).trim_start_matches('_').to_owned(),
            Type::Foreign(_) => unreachable!("only Rust has types of the user's"),
        }
    }

    /// A free name for a constant that belongs to the type `owner`, such as its `Keys`.
    pub(crate) fn constant(&mut self, role: &str, owner: &str) -> String {
        self.scope.claim(D::constant(&format!("{role}Of{}", owner.trim_start_matches('_'))))
    }

    fn share(&mut self, role: &str, owner: &str, expression: String) -> String {
        if !self.shared.contains_key(&expression) {
            let name = self.constant(role, owner);
            self.shared.insert(expression.clone(), name);
        }
        self.shared[&expression].clone()
    }

    /// The function that tests a text with a pattern. It is named after the first type that needs it.
    pub(crate) fn pattern(&mut self, source: &str, owner: &str) -> String {
        self.has_patterns = true;
        self.share("Pattern", owner, D::pattern(source, pattern_flags(source)))
    }

    /// The check that interprets `schema`.
    pub(super) fn interpreted(&mut self, schema: &Value, owner: &str) -> String {
        self.has_interpreter = true;
        let (schema, sources) = prepared(schema, self.assert_formats);
        let patterns = sources.iter().map(|it| (it.clone(), self.pattern(it, owner)));
        let patterns: Vec<_> = patterns.collect();
        self.share("Schema", owner, D::interpreted(&schema.to_string(), &patterns))
    }

    /// The name and the expression of each shared constant.
    pub(crate) fn shared(&self) -> impl Iterator<Item = (&str, &str)> {
        self.shared.iter().map(|(expression, name)| (&**name, &**expression))
    }

    /// The literals for those of `values` that a document can have.
    pub(crate) fn literals<'v>(values: impl IntoIterator<Item = &'v Value>) -> Vec<String> {
        values.into_iter().filter(|it| D::holds(it)).map(D::literal).collect()
    }

    pub(crate) fn unit(&self, root: String) -> Unit {
        let Self { has_patterns, has_interpreter, .. } = *self;
        Unit { code: String::new(), root, has_patterns, has_interpreter }
    }
}
