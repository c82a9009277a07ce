//! An array's shape as hover shows it: in the program's own sizes, and in the numbers of the last run.

use std::fmt;

use itertools::Itertools;
use syntax::TextRange;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// The known leading extents, such as `n` and `m + 1`.
    pub extents: Vec<String>,
    /// The name of any further axes, for a shape-polymorphic array.
    pub rest: Option<String>,
    pub measured: Measured,
}

/// What a run made of some sizes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Measured {
    /// The expression or the bound name that has them.
    pub at: Option<TextRange>,
    /// The numbers. There are several sets where it was reached with several.
    pub lengths: Vec<Vec<u64>>,
}

/// Something that goes into a function or comes out of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// "in", "out", or the name of a parameter.
    pub role: String,
    pub ty: String,
    pub shape: Option<Shape>,
}

impl Shape {
    pub fn of(self, at: Option<TextRange>) -> Self {
        Self { measured: Measured { at, lengths: Vec::new() }, ..self }
    }
}

impl Port {
    /// A line for each, in columns.
    pub(super) fn table(ports: &[Self]) -> String {
        let widest =
            |part: fn(&Self) -> &str| ports.iter().map(|it| part(it).chars().count()).max();
        let (roles, types) = (widest(|it| &it.role).unwrap_or(0), widest(|it| &it.ty).unwrap_or(0));
        let line = |Self { role, ty, shape }: &Self| match shape {
            Some(shape) => format!("{role:roles$}  {ty:types$}  -- {shape}"),
            None => format!("{role:roles$}  {ty}"),
        };
        ports.iter().map(line).join("\n")
    }
}

impl fmt::Display for Shape {
    /// `rank 2, n × (m + 1); 600 × 801 in the last run`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alone = self.extents.len() == 1 && self.rest.is_none();
        let extents = self.extents.iter().map(|extent| match extent.contains(' ') && !alone {
            true => format!("({extent})"),
            false => extent.clone(),
        });
        let axes = extents.chain(self.rest.iter().map(|rest| format!("…{rest}"))).join(" × ");
        let bound = if self.rest.is_some() { " or more" } else { "" };
        write!(f, "rank {}{bound}, {axes}", self.extents.len())?;
        match &self.measured.lengths[..] {
            [] => Ok(()),
            [only] if only.iter().join(" × ") == axes => Ok(()),
            _ => write!(f, "; {}", self.measured),
        }
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 3;
        let shown = self.lengths.iter().take(MOST_SHOWN).map(|it| it.iter().join(" × "));
        let others = (self.lengths.len() > MOST_SHOWN).then(|| "others".to_owned());
        write!(f, "{} in the last run", shown.chain(others).format(" and "))
    }
}
