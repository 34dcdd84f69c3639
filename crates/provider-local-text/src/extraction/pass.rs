//! Takes a text through the model, a part at a time.

use nearside_engine::contracts::ExtractInput;
use nearside_evidence::parts;
use nearside_transformer::Token;

use super::assemble::Reading;
use super::judgements::{self, Judgement};
use super::plan::{Node, Plan, Shape, Target};
use super::reader::{Document, Part, Reader};
use super::search::Findings;
use super::{features, leaves, list, prompt};
use crate::conversation::Conversation;
use crate::error::Error;
use crate::generation::Session;

/// A small model loses track in a text that is longer than this.
const PART_BYTES: usize = 3000;

pub(super) struct Pass<'a> {
    input: &'a ExtractInput,
    plan: &'a Plan,
    /// Those that are wanted, in the schema's order.
    fields: &'a [&'a Node],
    judgements: Vec<Judgement<'a>>,
    /// What the model makes of each judgement with no text to go on.
    blanks: Vec<Findings>,
    /// Of all prompts with a part of the text.
    pub(super) tokens: usize,
}

impl<'a> Pass<'a> {
    pub(super) fn new(input: &'a ExtractInput, plan: &'a Plan, fields: &'a [&'a Node]) -> Self {
        let judgements = fields.iter().filter_map(|field| Judgement::of(field)).collect();
        Self { input, plan, fields, judgements, blanks: Vec::new(), tokens: 0 }
    }

    /// A reading of each field. `begun` is called once the model has given the first results.
    pub(super) fn read(
        &mut self,
        session: &mut Session,
        begun: impl FnOnce(),
    ) -> Result<Vec<Reading>, Error> {
        // A prompt for no text has all that the texts of a batch have in common.
        if !self.judgements.is_empty() {
            let blank = tokens(
                session,
                &judgements::conversation(self.input, self.plan, &self.judgements, ""),
            )?;
            session.share(&blank)?;
            self.blanks = judgements::search(&mut Reader::new(session, blank)?, &self.judgements)?;
        }
        if self.judgements.len() < self.fields.len() {
            session.share(&tokens(session, &prompt::conversation(self.input, self.plan, ""))?)?;
        }

        let document = Document::new(&self.input.text);
        let mut ranges = parts(document.text, PART_BYTES).into_iter();
        let first = ranges.next().expect("even an empty text is one part");
        let (mut covered, mut begun) = (first.end, Some(begun));
        let mut begun = || begun.take().into_iter().for_each(|begun| begun());
        let mut merged = self.part(session, &document.part(first), &mut begun)?;
        for range in ranges {
            let overlap = covered - range.start;
            covered = range.end;
            let readings = self.part(session, &document.part(range), &mut begun)?;
            merged
                .iter_mut()
                .zip(readings)
                .for_each(|(earlier, next)| earlier.merge(next, overlap));
        }
        Ok(merged)
    }

    fn part(
        &mut self,
        session: &mut Session,
        part: &Part<'_>,
        begun: &mut dyn FnMut(),
    ) -> Result<Vec<Reading>, Error> {
        let (mut judged, mut stated, mut lists) = (Vec::new(), Vec::new(), Vec::new());
        if !self.judgements.is_empty() {
            let prompt = tokens(
                session,
                &judgements::conversation(self.input, self.plan, &self.judgements, part.text),
            )?;
            self.tokens += prompt.len();
            let found = judgements::search(&mut Reader::new(session, prompt)?, &self.judgements)?;
            begun();
            for ((judgement, found), blank) in self.judgements.iter().zip(found).zip(&self.blanks) {
                let outcomes = features::judged(&found, blank, judgement.field.is_optional);
                judged.push(Reading::Leaf(outcomes.verdict(|_| true), outcomes));
            }
        }
        if self.judgements.len() < self.fields.len() {
            let prompt = tokens(session, &prompt::conversation(self.input, self.plan, part.text))?;
            self.tokens += prompt.len();
            let mut reader = Reader::new(session, prompt)?;
            begun();
            let mut leaves = Vec::new();
            for &field in self.fields {
                match &field.shape {
                    Shape::Leaf(Target::Judgement(_)) | Shape::Object(_) => {}
                    Shape::Leaf(target) => leaves.push((field, target)),
                    Shape::List { item, min, .. } => {
                        let min = if part.text.len() == self.input.text.len() { *min } else { 0 };
                        lists.push(Reading::List(list::read(&mut reader, part, field, item, min)?));
                    }
                }
            }
            let names =
                Vec::from_iter(self.plan.root.fields().into_iter().map(|it| it.name.as_str()));
            let outcomes = leaves::read(&mut reader, part, &leaves, &names)?;
            let verdicts = leaves::decide(part, &outcomes).into_iter().zip(outcomes);
            stated.extend(verdicts.map(|(verdict, outcomes)| Reading::Leaf(verdict, outcomes)));
        }
        let [mut judged, mut stated, mut lists] = [judged, stated, lists].map(Vec::into_iter);
        let readings = self.fields.iter().map(|field| match &field.shape {
            Shape::Leaf(Target::Judgement(_)) => judged.next(),
            Shape::Leaf(_) => stated.next(),
            Shape::List { .. } | Shape::Object(_) => lists.next(),
        });
        Ok(readings.map(|reading| reading.expect("each field has been read")).collect())
    }
}

fn tokens(session: &Session, conversation: &Conversation) -> Result<Vec<Token>, Error> {
    Ok(session.chat.prompt(conversation, &session.cancel)?.tokens)
}
