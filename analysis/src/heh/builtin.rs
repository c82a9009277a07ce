//! The two names that always mean a built-in, whatever binds them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Reduce,
    Filter,
}

impl Builtin {
    pub const ALL: [Self; 2] = [Self::Reduce, Self::Filter];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|builtin| builtin.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Reduce => "reduce",
            Self::Filter => "filter",
        }
    }

    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Reduce => &["f", "start", "array"],
            Self::Filter => &["keep", "vector"],
        }
    }

    /// Markdown.
    pub fn documentation(self) -> String {
        let meaning = match self {
            Self::Reduce => {
                "folds every element of a finite array into `start`, in row-major order"
            }
            Self::Filter => {
                "gives the elements for which `keep` holds, lazily if the vector is infinite"
            }
        };
        format!("`{}` {meaning}.", self.usage())
    }

    pub fn usage(self) -> String {
        format!("{} {}", self.name(), self.parameters().join(" "))
    }
}
