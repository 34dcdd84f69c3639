//! The keywords of JSON Schema 2020-12.

use std::fmt;

use super::Kinds;

/// What a keyword's value is made of.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Data,
    Schema,
    List,
    Map,
    Reference,
}

/// What a keyword does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Constrains values of these types, and lets all others pass.
    Asserts(Kinds),
    /// Applies other schemas to the same value.
    Combines,
    /// Has an effect only through another keyword.
    Supports,
    /// Describes a value and never refuses one.
    Annotates,
    /// Names or stores schemas, which matters only until references are resolved.
    Organises,
}

macro_rules! keywords {
    ($($role:expr => { $($variant:ident $name:literal $form:ident,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum Keyword {
            $($($variant,)*)*
        }

        impl Keyword {
            pub(crate) const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            pub(crate) fn parse(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|keyword| keyword.name() == name)
            }

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => $name,)*)*
                }
            }

            pub(crate) fn form(self) -> Form {
                match self {
                    $($(Self::$variant => Form::$form,)*)*
                }
            }

            pub(crate) fn role(self) -> Role {
                match self {
                    $($(Self::$variant)|* => $role,)*
                }
            }
        }
    };
}

keywords! {
    Role::Asserts(Kinds::ALL) => {
        Type "type" Data,
        Enum "enum" Data,
        Const "const" Data,
    }
    Role::Asserts(Kinds::NUMBER) => {
        Minimum "minimum" Data,
        Maximum "maximum" Data,
        ExclusiveMinimum "exclusiveMinimum" Data,
        ExclusiveMaximum "exclusiveMaximum" Data,
        MultipleOf "multipleOf" Data,
    }
    Role::Asserts(Kinds::STRING) => {
        MinLength "minLength" Data,
        MaxLength "maxLength" Data,
        Pattern "pattern" Data,
    }
    Role::Asserts(Kinds::ARRAY) => {
        Items "items" Schema,
        PrefixItems "prefixItems" List,
        Contains "contains" Schema,
        UnevaluatedItems "unevaluatedItems" Schema,
        MinItems "minItems" Data,
        MaxItems "maxItems" Data,
        UniqueItems "uniqueItems" Data,
    }
    Role::Asserts(Kinds::OBJECT) => {
        Properties "properties" Map,
        PatternProperties "patternProperties" Map,
        AdditionalProperties "additionalProperties" Schema,
        UnevaluatedProperties "unevaluatedProperties" Schema,
        PropertyNames "propertyNames" Schema,
        Required "required" Data,
        DependentRequired "dependentRequired" Data,
        DependentSchemas "dependentSchemas" Map,
        MinProperties "minProperties" Data,
        MaxProperties "maxProperties" Data,
    }
    Role::Combines => {
        Ref "$ref" Reference,
        DynamicRef "$dynamicRef" Reference,
        AllOf "allOf" List,
        AnyOf "anyOf" List,
        OneOf "oneOf" List,
        Not "not" Schema,
        If "if" Schema,
    }
    Role::Supports => {
        Then "then" Schema,
        Else "else" Schema,
        MinContains "minContains" Data,
        MaxContains "maxContains" Data,
    }
    Role::Annotates => {
        Title "title" Data,
        Description "description" Data,
        Comment "$comment" Data,
        Default "default" Data,
        Examples "examples" Data,
        Deprecated "deprecated" Data,
        ReadOnly "readOnly" Data,
        WriteOnly "writeOnly" Data,
        Format "format" Data,
        ContentEncoding "contentEncoding" Data,
        ContentMediaType "contentMediaType" Data,
        ContentSchema "contentSchema" Schema,
        RustType "x-rust-type" Data,
    }
    Role::Organises => {
        Schema "$schema" Data,
        Id "$id" Data,
        Anchor "$anchor" Data,
        DynamicAnchor "$dynamicAnchor" Data,
        Defs "$defs" Map,
        Definitions "definitions" Map,
    }
    Role::Asserts(Kinds::STRING) => {
        // Stands beside `format` where the options give that an effect.
        AssertedFormat "format" Data,
    }
}

impl Keyword {
    /// The keywords of the same schema without which this one would mean something else.
    pub(crate) fn companions(self) -> &'static [Self] {
        const COMPANIONS: [(Keyword, &[Keyword]); 4] = [
            (Keyword::If, &[Keyword::Then, Keyword::Else]),
            (Keyword::Contains, &[Keyword::MinContains, Keyword::MaxContains]),
            (Keyword::Items, &[Keyword::PrefixItems]),
            (Keyword::AdditionalProperties, &[Keyword::Properties, Keyword::PatternProperties]),
        ];
        COMPANIONS.iter().find(|(keyword, _)| *keyword == self).map_or(&[], |(_, others)| others)
    }

    /// Whether it can refuse a value.
    pub(crate) fn validates(self) -> bool {
        matches!(self.role(), Role::Asserts(_) | Role::Combines)
    }

    /// Whether its schemas apply to the value itself, and not to a member or an item.
    pub(crate) fn applies_in_place(self) -> bool {
        self.role() == Role::Combines
            || matches!(self, Self::Then | Self::Else | Self::DependentSchemas)
    }

    /// Whether every one of its schemas always applies.
    pub(crate) fn is_conjunction(self) -> bool {
        matches!(self, Self::Ref | Self::DynamicRef | Self::AllOf)
    }
}

impl fmt::Display for Keyword {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
