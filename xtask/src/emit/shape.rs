//! Has typify lay the types out: declarations, containers, and boxes where a type holds itself.
//!
//! Typify ignores most keywords, so it gets a schema that holds shapes alone. Names are positions
//! there, because it can't tell `fooBar` from `foo_bar`; `tighten` puts the real ones in.

use std::collections::HashMap;

use anyhow::{Context, Result};
use schemars::schema::{
    ArrayValidation, InstanceType, NumberValidation, ObjectValidation, Schema, SchemaObject,
    SubschemaValidation,
};
use serde_json::json;
use typify::{CrateVers, TypeSpace, TypeSpaceSettings};

use crate::ir::{Check, DefId, Program, Shape, Type};

/// Typify's output.
pub(super) struct Shapes {
    pub(super) file: syn::File,
    /// The Rust type of each type that a rule refers to.
    pub(super) targets: HashMap<Type, syn::Type>,
}

pub(super) fn placeholder(id: DefId) -> String {
    format!("T{}", id.0)
}

pub(super) fn lay_out(program: &Program) -> Result<Shapes> {
    let mut settings = TypeSpaceSettings::default();
    settings.with_map_type("::std::collections::BTreeMap").with_crate("rt", CrateVers::Any, None);
    let mut space = TypeSpace::new(&settings);
    let definitions = program.definitions.iter();
    space.add_ref_types(definitions.map(|(id, it)| (placeholder(*id), definition(&it.shape))))?;

    let mut targets = HashMap::new();
    for ty in program.checks().filter_map(|(_, check)| Check::target(check)) {
        let id = space.add_type(&schema(ty))?;
        targets.insert(ty.clone(), syn::parse2(space.get_type(&id)?.ident())?);
    }
    let file = syn::parse2(space.to_stream()).context("typify's output is not Rust")?;
    Ok(Shapes { file, targets })
}

fn definition(shape: &Shape) -> Schema {
    let mut parts: Vec<Schema> = shape.parts().into_iter().map(schema).collect();
    match shape {
        Shape::Record(record) => {
            if let Some((ty, last)) = record.extra.as_ref().zip(parts.last_mut()) {
                *last = runtime("Extra", Some(ty).filter(|ty| **ty != Type::Any));
            }
            object(positions("f").zip(parts))
        }
        Shape::Newtype(_) => object(positions("f").zip(parts)),
        Shape::Enum(constants) => {
            let values = positions("V").take(constants.len()).map(Into::into);
            SchemaObject { enum_values: Some(values.collect()), ..typed(InstanceType::String) }
                .into()
        }
        Shape::Tagged(_) | Shape::Union(_) => {
            // Typify makes no enum of a single variant, so there is one to spare.
            parts.push(schema(&Type::Null));
            one_of(positions("V").zip(parts).map(|variant| object([variant])).collect())
        }
    }
}

/// Names that sort in the order in which they are handed out.
fn positions(prefix: &str) -> impl Iterator<Item = String> {
    (0_usize..).map(move |position| format!("{prefix}{position:06}"))
}

fn schema(ty: &Type) -> Schema {
    match ty {
        Type::Any => true.into(),
        Type::Null => typed(InstanceType::Null).into(),
        Type::Bool => typed(InstanceType::Boolean).into(),
        Type::String => typed(InstanceType::String).into(),
        Type::U64 => integer("uint64", None),
        Type::NonZeroU64 => integer("uint64", Some(1.0)),
        Type::I64 => integer("int64", None),
        Type::Never => runtime("Never", None),
        Type::NonEmptyString => runtime("NonEmptyString", None),
        Type::Integer => runtime("Integer", None),
        Type::Number => runtime("Number", None),
        Type::NonEmptyList(item) => runtime("NonEmptyVec", Some(item)),
        Type::Map(value) if **value == Type::Any => runtime("JsonObject", None),
        Type::Map(value) => {
            let additional_properties = Some(schema(value).into());
            let map = ObjectValidation { additional_properties, ..Default::default() };
            SchemaObject { object: Some(map.into()), ..typed(InstanceType::Object) }.into()
        }
        Type::List(item) => {
            let list = ArrayValidation { items: Some(schema(item).into()), ..Default::default() };
            SchemaObject { array: Some(list.into()), ..typed(InstanceType::Array) }.into()
        }
        Type::Nullable(inner) => one_of(vec![schema(inner), schema(&Type::Null)]),
        Type::Named(id) => Schema::new_ref(format!("#/definitions/{}", placeholder(*id))),
    }
}

fn typed(instance_type: InstanceType) -> SchemaObject {
    SchemaObject { instance_type: Some(instance_type.into()), ..Default::default() }
}

fn integer(format: &str, minimum: Option<f64>) -> Schema {
    let number = Some(NumberValidation { minimum, ..Default::default() }.into());
    SchemaObject { format: Some(format.to_owned()), number, ..typed(InstanceType::Integer) }.into()
}

/// A closed object that requires every member. Typify would drop the `Option` of an optional list.
fn object(members: impl IntoIterator<Item = (String, Schema)>) -> Schema {
    let properties: schemars::Map<_, _> = members.into_iter().collect();
    let object = ObjectValidation {
        required: properties.keys().cloned().collect(),
        properties,
        additional_properties: Some(Box::new(false.into())),
        ..Default::default()
    };
    SchemaObject { object: Some(object.into()), ..typed(InstanceType::Object) }.into()
}

fn one_of(branches: Vec<Schema>) -> Schema {
    let subschemas = SubschemaValidation { one_of: Some(branches), ..Default::default() };
    SchemaObject { subschemas: Some(subschemas.into()), ..Default::default() }.into()
}

/// A type of the runtime.
fn runtime(name: &str, parameter: Option<&Type>) -> Schema {
    let parameters = Vec::from_iter(parameter.map(schema));
    let path = format!("rt::{name}");
    let native = json!({ "crate": "rt", "version": "*", "path": path, "parameters": parameters });
    SchemaObject { extensions: [("x-rust-type".to_owned(), native)].into(), ..Default::default() }
        .into()
}
