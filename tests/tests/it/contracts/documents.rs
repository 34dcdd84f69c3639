//! Seeded documents: valid samples of each schema, and mutants of them.

use std::collections::BTreeSet;

use fastrand::Rng;
use jsonschema::Registry;
use serde_json::{Value, json};

const MUTANTS_PER_SCHEMA: usize = 1_500;

pub(super) struct Cases {
    pub(super) schema: String,
    pub(super) documents: Vec<(Value, bool)>,
}

pub(super) fn cases() -> Vec<Cases> {
    let generated = super::generate();
    let schemas: Vec<(String, Value)> = super::sources()
        .iter()
        .map(|it| (it.name().to_owned(), it.text.parse().unwrap()))
        .collect();
    let resources = schemas.iter().map(|(_, schema)| (schema["$id"].as_str().unwrap(), schema));
    let registry = Registry::new().extend(resources).unwrap().prepare().unwrap();

    let cases = schemas.iter().map(|(name, schema)| {
        let validator = jsonschema::options().with_registry(&registry).build(schema).unwrap();
        let samples = generated.samples(name);
        assert!(!samples.is_empty() && samples.iter().all(|it| validator.is_valid(it)), "{name}");
        let mut mutator = Mutator::new(&samples);
        let mutants: Vec<_> = (0..MUTANTS_PER_SCHEMA).map(|_| mutator.mutant(&samples)).collect();
        let documents = samples.into_iter().chain(mutants).map(|document| {
            let valid = validator.is_valid(&document);
            (document, valid)
        });
        Cases { schema: name.clone(), documents: documents.collect() }
    });
    cases.collect()
}

struct Mutator {
    rng: Rng,
    /// The members of the samples, at any depth, so that a mutant can borrow another variant's.
    members: Vec<(String, Value)>,
    oddities: Vec<Value>,
}

impl Mutator {
    fn new(samples: &[Value]) -> Self {
        let (mut members, mut seen) =
            (vec![("unknown".to_owned(), json!([{ "a": null }]))], BTreeSet::new());
        let mut pending: Vec<_> = samples.iter().collect();
        while let Some(value) = pending.pop() {
            pending.extend(value.as_array().into_iter().flatten());
            for (key, member) in value.as_object().into_iter().flatten() {
                pending.push(member);
                if seen.insert((key, member.as_str(), member.as_object().map(|it| it.len()))) {
                    members.push((key.clone(), member.clone()));
                }
            }
        }
        let oddities = json!([
            null, true, "", "é\"\\\n🦀", "1.0", 0, -0.0, 1, -1, 7.0, 0.5, 1.5, 2, 2.000_001, -1e-9, 1e15,
            9_007_199_254_740_993_u64, u64::MAX, i64::MIN, [], [""], ["a", "a"], [{}], {}, { "a": 1 },
        ]);
        Self { rng: Rng::with_seed(1), members, oddities: oddities.as_array().unwrap().clone() }
    }

    fn mutant(&mut self, samples: &[Value]) -> Value {
        let mut document = self.rng.choice(samples).unwrap().clone();
        for _ in 0..self.rng.usize(1..=2) {
            self.mutate(&mut document);
        }
        document
    }

    fn mutate(&mut self, value: &mut Value) {
        let roll = self.rng.u8(..10);
        if let Value::Object(members) = value {
            let key = self.rng.choice(members.keys()).cloned().unwrap_or_default();
            match (roll, members.get_mut(&key)) {
                (0..=5, Some(member)) => self.mutate(member),
                (6, _) => drop(members.remove(&key)),
                // serde's derives take an array of a struct's fields for the struct.
                (7, _) if self.rng.bool() => *value = members.values().cloned().collect(),
                _ => members.extend(self.rng.choice(&self.members).cloned()),
            }
        } else if let Some(items) = value.as_array_mut().filter(|it| !it.is_empty() && roll > 1) {
            items.push(items[0].clone());
            if roll > 3 {
                self.mutate(&mut items[1]);
            }
        } else if roll < 7 {
            *value = self.rng.choice(&self.oddities).unwrap().clone();
        } else {
            *value = self.rng.choice(&self.members).unwrap().1.clone();
        }
    }
}

/// The text of `value`, with the keys of each object in a random order.
pub(super) fn shuffled(value: &Value, rng: &mut Rng) -> String {
    if let Value::Object(members) = value {
        let mut members: Vec<_> = members
            .iter()
            .map(|(key, it)| format!("{}:{}", json!(key), shuffled(it, rng)))
            .collect();
        rng.shuffle(&mut members);
        format!("{{{}}}", members.join(","))
    } else if let Value::Array(items) = value {
        format!("[{}]", items.iter().map(|it| shuffled(it, rng)).collect::<Vec<_>>().join(","))
    } else {
        value.to_string()
    }
}
