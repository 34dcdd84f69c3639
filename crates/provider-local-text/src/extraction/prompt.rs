//! What the model reads, and the beginnings of the answers that it is made to continue.
//!
//! The worked examples teach two answers to one prompt, so a text is read once for both:
//!
//! ```text
//! {                                  "Tamale" is: town
//! // The town.
//! "town": "Tamale",
//! ```
//!
//! The description stands right before each value, where a small model heeds it. The confidence is
//! calibrated for these very words, so a change here needs `examples/calibrate.rs`.

use nearside_engine::contracts::ExtractInput;
use nearside_engine::provider::Role;
use nearside_evidence::key_words;
use serde_json::Value;

use super::inches::shown;
use super::plan::{Node, Plan, Shape, Target};
use crate::conversation::{Conversation, Message};

/// The label of a passage that is no field's.
pub(super) const OTHER: &str = "other";

const SYSTEM: &str = "Extract the fields from the text as JSON. Copy each value exactly and whole from \
    the text. If the text does not state a field, its value is null.\n\
    Or say which field a passage of the text is. If it is none of the fields, say \"other\".";

const EXAMPLES: [(&str, &str); 5] = [
    (
        "Fields:
- doctor: The doctor's name.
- clinic: The name of the clinic.
- day: The day of the visit.
- patient_age: In years.
- other

Text: i need to see a dentist next tuesday, somewhere near the station",
        r#""station" is: other
"next tuesday" is: day
"dentist" is: other"#,
    ),
    (
        "Fields:
- doctor: The doctor's name.
- clinic: The name of the clinic.
- day: The day of the visit.
- patient_age: In years.
- symptoms
- visit: The kind of visit.
- other

Text: Can Dr. Okafor come to our house soon? My son is nine and has a fever and a sore throat.",
        r#"{
// The doctor's name.
"doctor": "Dr. Okafor",
// The name of the clinic.
"clinic": null,
// The day of the visit.
"day": null,
// In years.
"patient_age": 9,
// The symptoms. A list.
"symptoms": ["fever", "sore throat"],
// The kind of visit. One of: "surgery", "home", "video".
"visit": "home",
}"#,
    ),
    (
        "Fields:
- employer: The company that pays.
- office: The employer's full address.
- paid_on: The day of payment.
- manager: The manager's name.
- deductions
- net_pay: The amount that is paid out.
- other

Text: NORDVIK MARINE
SERVICES (UK) LTD
REG. 448120-X
UNIT 4, BLOCK C, QUAY ROAD,
ALBERT DOCK
HULL HU1 2AB, YORKSHIRE
PHONE 01482 555 010
PAYSLIP 0093 29/01/21 09:14
GROSS  2400.00
DEDUCTION  UNITS  AMOUNT
INCOME TAX  240.40
BOOTS 8″ HIGH WITH STEEL CAP  1  60.00
CANTEEN MEAL  3  12.00
TOTAL DEDUCTED  312.40
NET  2087.60
YEAR TO DATE  24000.00",
        r#"{
// The company that pays.
"employer": "NORDVIK MARINE SERVICES (UK) LTD",
// The employer's full address.
"office": "UNIT 4, BLOCK C, QUAY ROAD, ALBERT DOCK HULL HU1 2AB, YORKSHIRE",
// The day of payment.
"paid_on": "29/01/21",
// The manager's name.
"manager": null,
// The deductions. A list. Each has: name, units (How many.), amount.
"deductions": [
{"name": "INCOME TAX", "units": null, "amount": 240.40},
{"name": "BOOTS 8″ HIGH WITH STEEL CAP", "units": 1, "amount": 60.00},
{"name": "CANTEEN MEAL", "units": 3, "amount": 12.00}
],
// The amount that is paid out.
"net_pay": 2087.60,
}"#,
    ),
    (
        "Fields:
- product: The product's name.
- brand: Its maker.
- colour: The colour.
- quantity: How many.
- other

Text: add 2 of this item and a trail runner gtx by salewa for 120",
        r#""salewa" is: brand
"this item" is: other
"trail runner gtx" is: product
"120" is: other
"2" is: quantity"#,
    ),
    (
        "Fields:
- product: The product's name.
- brand: Its maker.
- colour: The colour.
- quantity: How many.
- other

Text: looking for three more of the Quiet Storm kettle from ardo",
        r#"{
// The product's name.
"product": "Quiet Storm kettle",
// Its maker.
"brand": "ardo",
// The colour.
"colour": null,
// How many.
"quantity": 3,
}"#,
    ),
];

/// For a schema that has a list. Without it a model never leaves one empty.
const LIST_EXAMPLE: (&str, &str) = (
    "Fields:
- vehicles: The vehicles that were involved.
- witnesses
- roads: The roads that are closed.
- fines
- other

Text: A lorry hit a tractor, and then a van, near the old mill. Nobody has come forward so far.",
    r#"{
// The vehicles that were involved. A list.
"vehicles": ["lorry", "tractor", "van"],
// The witnesses. A list. Each has: name, age.
"witnesses": [],
// The roads that are closed. A list.
"roads": [],
// The fines. A list.
"fines": [],
}"#,
);

/// The conversation that ends in `text`. All before that is the same for each text of a batch.
pub(super) fn conversation(input: &ExtractInput, plan: &Plan, text: &str) -> Conversation {
    let mut messages = vec![Message::new(Role::System, SYSTEM)];
    let mut add = |question: String, answer: String| {
        messages
            .extend([Message::new(Role::User, question), Message::new(Role::Assistant, answer)]);
    };
    let has_list = plan.root.fields().iter().any(|it| matches!(it.shape, Shape::List { .. }));
    EXAMPLES
        .into_iter()
        .chain(has_list.then_some(LIST_EXAMPLE))
        .for_each(|(question, answer)| add(question.to_owned(), answer.to_owned()));
    let mut context = &None;
    let listed = plan.root.fields().into_iter().map(|field| {
        let is_new = std::mem::replace(&mut context, &field.context) != &field.context;
        let heading =
            String::from_iter(field.context.iter().filter(|_| is_new).map(|it| format!("{it}\n")));
        match &field.description {
            Some(description) => format!("{heading}- {}: {description}\n", field.name),
            None => format!("{heading}- {}\n", field.name),
        }
    });
    let instructions = input.instructions.iter().map(|it| format!("{}\n\n", it.trim()));
    let head = format!(
        "{}Fields:\n{}- {OTHER}\n\n",
        String::from_iter(instructions),
        String::from_iter(listed)
    );
    for example in input.examples.iter().flatten() {
        let values = plan.values(&example.json);
        let lines = values
            .into_iter()
            .map(|(field, value)| format!("{} {},\n", cue(field), written(field, value)));
        add(
            format!("{head}Text: {}", shown(&example.text)),
            format!("{{\n{}}}", String::from_iter(lines)),
        );
    }
    messages.push(Message::new(Role::User, format!("{head}Text: {}", shown(text))));
    Conversation { messages, thinks: Some(false), ..Conversation::default() }
}

/// The answer up to a field's value.
pub(super) fn opening(field: &Node) -> String {
    format!("{{\n{}", cue(field))
}

fn description(field: &Node) -> String {
    field
        .description
        .clone()
        .unwrap_or_else(|| format!("The {}.", key_words(&field.name).join(" ")))
}

/// The answer up to the name of the field that a passage is.
pub(super) fn labelling(passage: &str) -> String {
    format!("\"{}\" is:", shown(passage))
}

/// A field's key, as it stands before its value.
pub(super) fn key(field: &Node) -> String {
    format!("{}:", Value::from(field.name.as_str()))
}

fn cue(field: &Node) -> String {
    let mut comment = description(field);
    let mut leaf = field;
    if let Shape::List { item, .. } = &field.shape {
        comment += " A list.";
        leaf = item;
    }
    if let Shape::Object(_) = leaf.shape {
        let members = leaf.fields().into_iter().map(|member| {
            let hints =
                Vec::from_iter(member.description.clone().into_iter().chain(values(member)));
            if hints.is_empty() {
                member.name.clone()
            } else {
                format!("{} ({})", member.name, hints.join(" "))
            }
        });
        comment += &format!(" Each has: {}.", Vec::from_iter(members).join(", "));
    }
    comment.extend(values(leaf).map(|values| format!(" {values}")));
    format!("// {comment}\n{}", key(field))
}

fn values(field: &Node) -> Option<String> {
    let Shape::Leaf(Target::Judgement(values)) = &field.shape else { return None };
    let listed = values.iter().map(|(value, description)| match description {
        Some(description) => format!("{value} ({description})"),
        None => value.to_string(),
    });
    Some(format!("One of: {}.", Vec::from_iter(listed).join(", ")))
}

/// A value of the caller's example, laid out as ours are.
fn written(field: &Node, value: &Value) -> String {
    let (Shape::List { item, .. }, Some(items)) = (&field.shape, value.as_array()) else {
        return value.to_string();
    };
    if matches!(item.shape, Shape::Leaf(_)) || items.is_empty() {
        return format!("[{}]", Vec::from_iter(items.iter().map(Value::to_string)).join(", "));
    }
    let records = items.iter().map(|record| {
        let members =
            item.values(record).into_iter().map(|(it, value)| format!("{} {value}", key(it)));
        format!("{{{}}}", Vec::from_iter(members).join(", "))
    });
    format!("[\n{}\n]", Vec::from_iter(records).join(",\n"))
}
