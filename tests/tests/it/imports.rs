//! No crate's files import each other in a circle.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use syn::visit_mut::{self, VisitMut};

type Name = Vec<String>;

/// What one file names. A `use` counts where it is used, so a re-export alone is no import.
#[derive(Default)]
struct File {
    uses: HashMap<String, Name>,
    paths: BTreeSet<Name>,
}

impl File {
    fn add_use(&mut self, before: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [before, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(it) => self.add_use(&with(&it.ident), &it.tree),
            syn::UseTree::Group(it) => it.items.iter().for_each(|it| self.add_use(before, it)),
            syn::UseTree::Name(it) => drop(self.uses.insert(it.ident.to_string(), with(&it.ident))),
            syn::UseTree::Rename(it) => {
                drop(self.uses.insert(it.rename.to_string(), with(&it.ident)))
            }
            syn::UseTree::Glob(_) => {}
        }
    }
}

impl VisitMut for File {
    fn visit_item_use_mut(&mut self, item: &mut syn::ItemUse) {
        let mut own = Self::default();
        own.add_use(&[], &item.tree);
        if matches!(item.vis, syn::Visibility::Inherited) {
            self.paths.extend(own.uses.values().cloned());
        }
        self.uses.extend(own.uses);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        self.paths.insert(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit_mut::visit_path_mut(self, path);
    }

    fn visit_visibility_mut(&mut self, _: &mut syn::Visibility) {}

    /// Modules within a file are its tests.
    fn visit_item_mod_mut(&mut self, _: &mut syn::ItemMod) {}
}

/// The module that defines what `path` names in the module `at`. For another crate's item, that is `at`.
fn resolve(files: &HashMap<Name, File>, at: &[String], path: &[String]) -> Name {
    let Some((first, rest)) = path.split_first() else { return at.to_vec() };
    let child = [at, std::slice::from_ref(first)].concat();
    match (first.as_str(), files[at].uses.get(first)) {
        ("crate", _) => resolve(files, &[], rest),
        ("self", _) if !rest.is_empty() => resolve(files, at, rest),
        ("super", _) => resolve(files, &at[..at.len() - 1], rest),
        _ if files.contains_key(&child) => resolve(files, &child, rest),
        (name, Some(used)) if name != "self" && used[0] != name => {
            resolve(files, at, &[used, rest].concat())
        }
        _ => at.to_vec(),
    }
}

fn circles(source: &Path) -> Vec<Vec<String>> {
    let mut files = HashMap::new();
    let is_ours = |it: &walkdir::DirEntry| {
        it.path().file_stem().is_some_and(|it| it != "generated" && it != "tests")
    };
    for entry in walkdir::WalkDir::new(source).into_iter().filter_entry(is_ours) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|it| it == "rs")
            && !path.parent().unwrap().ends_with("contracts/src/runtime")
        {
            let relative = path.strip_prefix(source).unwrap().with_extension("");
            let mut name: Name = relative.iter().map(|it| it.display().to_string()).collect();
            name.pop_if(|it| ["mod", "lib", "main"].contains(&it.as_str()));
            let mut syntax = syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap();
            File::visit_file_mut(files.entry(name).or_default(), &mut syntax);
        }
    }
    let mut graph = DiGraph::<_, ()>::new();
    let nodes: HashMap<_, _> = files.keys().map(|it| (it, graph.add_node(it.join("/")))).collect();
    for (name, file) in &files {
        // A lone name that no `use` brought in is a variable, also if a module shares it.
        for path in file.paths.iter().filter(|it| it.len() > 1 || file.uses.contains_key(&it[0])) {
            graph.update_edge(nodes[name], nodes[&resolve(&files, name, path)], ());
        }
    }
    let circles = tarjan_scc(&graph).into_iter().filter(|it| it.len() > 1);
    circles.map(|it| it.iter().map(|&node| graph[node].clone()).collect()).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let crates = xtask::workspace_root().join("crates").read_dir().unwrap();
    let found = crates.map(|it| it.unwrap().path()).map(|it| (circles(&it.join("src")), it));
    assert_eq!(found.filter(|(circles, _)| !circles.is_empty()).collect::<Vec<_>>(), []);

    let folder = tempfile::tempdir().unwrap();
    for (name, code) in
        [("lib", "pub use b::B;"), ("a", "use crate::B;"), ("b", "type B = super::a::A;")]
    {
        std::fs::write(folder.path().join(name).with_extension("rs"), code).unwrap();
    }
    assert_eq!(circles(folder.path()).concat().len(), 2);
}
