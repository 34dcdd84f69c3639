//! A Rust module, which is written as a folder or as one file.

/// A module and those within it.
#[derive(Default)]
pub(crate) struct Module {
    pub(crate) name: String,
    pub(crate) is_public: bool,
    /// Inner attributes and documentation, which have to come before the modules within.
    pub(crate) head: String,
    pub(crate) children: Vec<Self>,
    pub(crate) body: String,
}

impl Module {
    pub(crate) fn new(name: &str, body: String) -> Self {
        Self { name: name.to_owned(), body, ..Self::default() }
    }

    pub(crate) fn public(self, is_public: bool) -> Self {
        Self { is_public, ..self }
    }

    fn declaration(&self) -> String {
        format!("{}mod {}", if self.is_public { "pub " } else { "" }, self.name)
    }

    fn text(&self, child: impl Fn(&Self) -> String) -> String {
        let children: String = self.children.iter().map(child).collect();
        let blocks = [&self.head, &children, &self.body].into_iter().filter(|it| !it.is_empty());
        blocks.map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    /// Its contents, with those of the modules within it in place.
    pub(crate) fn contents(&self) -> String {
        self.text(Self::inline)
    }

    /// It is not indented, since that would change the strings that span lines.
    pub(crate) fn inline(&self) -> String {
        format!("{} {{\n{}}}\n", self.declaration(), self.contents())
    }

    /// The files of its folder, each with a notice in its first line.
    pub(crate) fn files(&self, notice: &str) -> Vec<(String, String)> {
        let index = ("mod.rs".to_owned(), self.text(|child| child.declaration() + ";\n"));
        let children =
            self.children.iter().map(|child| (format!("{}.rs", child.name), child.contents()));
        children
            .chain([index])
            .map(|(name, text)| (name, format!("// {notice}\n\n{text}")))
            .collect()
    }
}
