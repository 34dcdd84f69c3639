//! The types that a folder of schemas comes to, before any code is written.
//!
//! Nothing here belongs to one language. The name of a type or a variant is an identifier in UpperCamelCase,
//! unique in its file or its enum, which an emitter escapes if its language reserves it. A member has only
//! its key.

mod accept;
mod describe;
mod query;
mod range;
mod schema;
mod standalone;

use std::collections::BTreeMap;

use serde_json::{Number, Value};

pub(crate) use self::accept::{Allowed, Checker, compare};
pub(crate) use self::describe::{alternatives, series};
pub(crate) use self::range::Range;
use crate::formula::Formula;
use crate::refusal::Location;
use crate::schema::{Keyword, Kinds, NodeId, Source};

#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) definitions: BTreeMap<DefId, Definition>,
    pub(crate) roots: Vec<Root>,
    /// The type of each file and each named definition.
    pub(crate) named: Vec<(NodeId, Type)>,
    pub(crate) aliases: Vec<Alias>,
    /// Each of the user's types, with those that it replaces. None for one that stands for a `format`.
    pub(crate) foreign: BTreeMap<ForeignId, Option<Vec<Type>>>,
    /// The full name of each type whose name was shortened, by its file and the short name.
    pub(crate) unabridged: BTreeMap<(String, String), String>,
    /// Whether `1.0` is no integer, as in draft 4.
    pub(crate) strict_integers: bool,
}

/// The name of a definition whose type is a plain one, or has another name.
#[derive(Clone)]
pub(crate) struct Alias {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) node: NodeId,
    pub(crate) location: Location,
    pub(crate) ty: Type,
}

/// A schema file and its type.
#[derive(Clone)]
pub(crate) struct Root {
    pub(crate) source: Source,
    pub(crate) id: DefId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct DefId(pub(crate) usize);

/// One of the user's own types. Only the emitter that asked for it knows how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ForeignId(pub(crate) usize);

/// A type that is generated under a name of its own.
#[derive(Clone)]
pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) location: Location,
    pub(crate) shape: Shape,
    /// Only rules refer to it, so it is no part of the API.
    pub(crate) hidden: bool,
    pub(crate) deprecated: bool,
    /// The schema that is equivalent to it, if there is one.
    pub(crate) node: Option<NodeId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Never,
    Any,
    Null,
    Bool,
    String,
    NonEmptyString,
    /// By itself the range is a common one: all, from 0, from 1, or the width of a machine's integer. In a
    /// [`Newtype`] with rules it is whatever their bounds leave.
    Integer(Range),
    Number,
    List(Box<Self>),
    NonEmptyList(Box<Self>),
    Map(Box<Self>),
    Nullable(Box<Self>),
    Named(DefId),
    Foreign(ForeignId),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Record(Record),
    Tuple(Tuple),
    Enum(Vec<Constant>),
    Tagged(Tagged),
    Union(Union),
    Newtype(Newtype),
}

/// An object with named members.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub(crate) members: Vec<Member>,
    /// The required keys, in the order of `required`.
    pub(crate) required: Vec<String>,
    /// Another member goes into the first of these that its key matches.
    pub(crate) patterned: Vec<Patterned>,
    /// The type of all other members; none if the object is closed.
    pub(crate) extra: Option<Type>,
    pub(crate) rules: Vec<Rule>,
}

/// The members whose keys match a pattern.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Patterned {
    pub(crate) pattern: String,
    pub(crate) ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub(crate) key: String,
    pub(crate) description: Option<String>,
    pub(crate) content: Content,
    /// Whether `properties` has it for every value. Otherwise only a rule mentions it.
    pub(crate) declared: bool,
    pub(crate) deprecated: bool,
    /// As the schema gives it, which may not be valid.
    pub(crate) default: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Required(Type),
    Optional(Type),
    /// Required, with one possible value, so it needs no field.
    Constant(Value),
    Forbidden,
}

/// An array with a type for each position.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tuple {
    /// At least one, and none is `Never`.
    pub(crate) items: Vec<Type>,
    /// How many of those must be there.
    pub(crate) required: usize,
    /// The type of all further items; none if the array is closed.
    pub(crate) rest: Option<Type>,
    pub(crate) rules: Vec<Rule>,
}

/// One value of an enum.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Constant {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) value: Value,
    /// Whether it is an integer that may not be spelled `1.0`.
    pub(crate) is_strict_integer: bool,
}

/// Objects told apart by one member, the tag.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tagged {
    pub(crate) path: Vec<String>,
    /// The enum that lists the tag's values, if the schema has one.
    pub(crate) tag_type: Option<DefId>,
    pub(crate) variants: Vec<Variant<Case>>,
    /// The members that the schema declares for all variants alike.
    pub(crate) inherited: Vec<(String, Type)>,
}

/// What is known about a tag.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Case {
    Is(Value),
    /// Present, and none of these.
    NoneOf(Vec<Value>),
    Absent,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variant<S> {
    pub(crate) name: String,
    /// What picks this variant.
    pub(crate) selector: S,
    pub(crate) ty: Type,
}

/// Alternatives without a tag.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Union {
    pub(crate) choice: Choice,
    pub(crate) variants: Vec<Variant<Kinds>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Choice {
    /// Each variant is another JSON type.
    ByKind,
    /// Of those that fit, the one that explains most.
    AnyOf,
    /// The only one that fits.
    OneOf,
    /// The first of two if the value is also of this type, and otherwise the second.
    If(Type),
}

/// A value that is checked when it is made.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Newtype {
    pub(crate) inner: Type,
    pub(crate) rules: Vec<Rule>,
}

/// What a value must satisfy beyond having its type.
pub(crate) type Rule = Formula<Check>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Check {
    Has(String),
    /// The member is absent, or one of these values.
    MemberIs(String, Vec<Value>),
    /// The member is absent, or fits.
    MemberFits(String, Target),
    Fits(Target),
    KeysFit(Target),
    KeysMatch(String),
    /// The members in one of [`Record::patterned`] fit, if their key matches one of `patterns`, or
    /// with `unless`, if it matches none.
    PatternedFit {
        map: usize,
        patterns: Vec<String>,
        unless: bool,
        target: Target,
    },
    Among(Vec<Value>),
    Bound(Comparison, Number),
    Size(Unit, Comparison, u64),
    MultipleOf(u64),
    Pattern(String),
    Unique,
    Library(Library),
}

/// A schema that a rule holds a value against.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    pub(crate) ty: Type,
    /// How messages refer to it.
    pub(crate) summary: String,
}

/// A schema that is left to the jsonschema crate, because of `keyword`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Library {
    pub(crate) location: Location,
    pub(crate) keyword: Keyword,
    pub(crate) schema: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Comparison {
    AtLeast,
    Above,
    AtMost,
    Below,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Character,
    Item,
    Member,
}
