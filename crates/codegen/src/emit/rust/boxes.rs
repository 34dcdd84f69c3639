//! Where a `Box` goes: wherever a type would hold itself, or grow too large for the stack.

use std::collections::{HashMap, HashSet};

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use crate::ir::{Program, Shape, Type};

/// Each holder with a part of it that is boxed. An `Option` is a holder too.
pub(super) struct Boxes {
    boxed: HashSet<(Type, Type)>,
    max_words: usize,
}

impl Boxes {
    pub(super) fn new(program: &Program, max_inline_bytes: usize) -> Self {
        let (mut boxes, mut sizes) =
            (Self { boxed: HashSet::new(), max_words: max_inline_bytes / 8 }, HashMap::new());
        boxes.cut_fields_in_cycles(program);
        for id in program.definitions.keys() {
            boxes.size(program, &Type::Named(*id), &mut sizes);
        }
        boxes
    }

    pub(super) fn is_boxed(&self, holder: &Type, part: &Type) -> bool {
        self.boxed.contains(&(holder.clone(), part.clone()))
    }

    /// Every cycle runs through a field, since a schema can't refer to itself without entering the value.
    fn cut_fields_in_cycles(&mut self, program: &Program) {
        let edges = program.definitions.keys().flat_map(|id| {
            let holder = Type::Named(*id);
            let parts = inline_parts(program, &holder).into_iter().map(without_null);
            parts
                .filter_map(
                    |part| if let Type::Named(part) = part { Some((id.0, part.0)) } else { None },
                )
                .collect::<Vec<_>>()
        });
        let cycles = tarjan_scc(&DiGraph::<(), (), usize>::from_edges(edges));
        let cycle_of: HashMap<_, _> = cycles
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.iter().map(move |node| (node.index(), at)))
            .collect();
        for (id, _) in program
            .definitions
            .iter()
            .filter(|(_, it)| matches!(it.shape, Shape::Record(_) | Shape::Tuple(_)))
        {
            let holder = Type::Named(*id);
            for part in inline_parts(program, &holder) {
                if matches!(without_null(part), Type::Named(it) if cycle_of.get(&it.0) == cycle_of.get(&id.0))
                {
                    self.boxed.insert(if let Type::Nullable(inner) = part {
                        (part.clone(), (**inner).clone())
                    } else {
                        (holder.clone(), part.clone())
                    });
                }
            }
        }
    }

    /// About how many words a type takes, once its large parts are boxed.
    fn size(&mut self, program: &Program, ty: &Type, sizes: &mut HashMap<Type, usize>) -> usize {
        if let Some(size) = sizes.get(ty) {
            return *size;
        }
        let parts = inline_parts(program, ty).into_iter().map(|part| {
            let size = if self.is_boxed(ty, part) { 1 } else { self.size(program, part, sizes) };
            if size <= self.max_words || matches!(program.shape(ty), Some(Shape::Newtype(_))) {
                return size;
            }
            self.boxed.insert((ty.clone(), part.clone()));
            1
        });
        let size = match program.shape(ty) {
            Some(Shape::Record(_) | Shape::Tuple(_)) => parts.sum::<usize>() + 4,
            Some(Shape::Enum(_)) => 1,
            Some(Shape::Tagged(_) | Shape::Union(_) | Shape::Newtype(_)) | None => {
                parts.max().unwrap_or(3)
            }
        };
        sizes.insert(ty.clone(), size);
        size
    }
}

/// The parts that are not on the heap already.
fn inline_parts<'a>(program: &'a Program, ty: &'a Type) -> Vec<&'a Type> {
    match (ty, program.shape(ty)) {
        (Type::Nullable(inner), _) => vec![inner],
        (_, Some(Shape::Record(record))) => record.fields().map(|(_, ty)| ty).collect(),
        (_, Some(Shape::Tuple(tuple))) => tuple.items.iter().collect(),
        (_, shape) => shape.map(Shape::parts).unwrap_or_default(),
    }
}

fn without_null(ty: &Type) -> &Type {
    if let Type::Nullable(inner) = ty { inner } else { ty }
}
