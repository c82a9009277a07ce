//! Hover: what is known of a name or an expression, and how it's laid out.

use itertools::Itertools;
use syntax::{Language, TextRange, TextSize};

use super::{Measured, Port, Shape};
use crate::navigate::embedded::Splice;
use crate::{Db, File};

/// What hover shows. Types are in the language's own notation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    pub range: TextRange,
    /// Source-like text: `ys: [n + n]f32`, or a bare type. Types are as instantiated here.
    pub signature: String,
    /// The type with the arithmetic in its sizes done, if that is shorter.
    pub simplified: Option<String>,
    /// Present for arrays.
    pub shape: Option<Shape>,
    /// For a function that is used on arrays, or as a stage of a pipeline: what goes in and comes out here.
    pub flow: Vec<Port>,
    /// For a function where it's defined: its arrays, which are shown once a run has measured them.
    pub arrays: Vec<Port>,
    /// For the name of a size.
    pub size: Measured,
    /// The declaration of a polymorphic name, where `signature` is one instance of it.
    pub declared: Option<String>,
    /// Each size or type parameter of `declared`, and what stands for it here.
    pub arguments: Vec<(String, String)>,
    /// Markdown.
    pub documentation: Option<String>,
}

pub fn hover(db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
    let (language, offset) = (super::assistance(db, file), super::clamp(db, file, offset));
    let Some(splice) = Splice::at(db, file, offset) else {
        return language.describe(db, file, offset);
    };
    let offset = splice.best_offset(offset)?;
    let found = language.describe(&splice.db, splice.file, offset);
    let found =
        found.filter(|it| splice.is_in_code(it.range) && it.range.contains_inclusive(offset))?;
    let mut found = Description { range: splice.original_range(found.range), ..found };
    found.measurements().for_each(|it| it.at = None);
    Some(found)
}

impl Description {
    /// Adds the numbers that a run found for the expression or the name at each place.
    pub fn measure(&mut self, lengths_at: impl Fn(TextRange) -> Vec<Vec<u64>>) {
        self.measurements().for_each(|it| it.lengths = it.at.map(&lengths_at).unwrap_or_default());
    }

    fn measurements(&mut self) -> impl Iterator<Item = &mut Measured> {
        let ports = self.flow.iter_mut().chain(&mut self.arrays).flat_map(|port| &mut port.shape);
        ports.chain(&mut self.shape).map(|shape| &mut shape.measured).chain([&mut self.size])
    }

    pub fn markdown(&self, language: Language) -> String {
        self.paragraphs(|code| fenced(code, language.name()), |text| escaped(text, r"*_"))
    }

    pub fn plain_text(&self) -> String {
        self.paragraphs(str::to_owned, str::to_owned)
    }

    fn paragraphs(&self, code: impl Fn(&str) -> String, text: impl Fn(&str) -> String) -> String {
        let values = self.arguments.iter().map(|(name, value)| format!("{name} = {value}"));
        // Beside the flow, `with n = m, m = n` would only say the same in a harder way.
        let values = Some(values.format(", ").to_string())
            .filter(|it| !it.is_empty() && self.flow.is_empty());
        let is_measured = |port: &Port| port.shape.iter().any(|it| !it.measured.lengths.is_empty());
        let simplified = self.simplified.iter().map(|ty| format!("\n-- that is {ty}")).join("");
        let paragraphs = [
            (!self.flow.is_empty()).then(|| code(&Port::table(&self.flow))),
            (self.flow.is_empty() || self.declared.is_none())
                .then(|| code(&(self.signature.clone() + &simplified))),
            self.arrays.iter().any(is_measured).then(|| code(&Port::table(&self.arrays))),
            (!self.size.lengths.is_empty()).then(|| self.size.to_string()),
            self.shape.as_ref().map(|shape| text(&shape.to_string())),
            values.map(|values| text(&format!("with {values} in"))),
            self.declared.as_deref().map(code),
            self.documentation.clone(),
        ];
        paragraphs.into_iter().flatten().join("\n\n")
    }
}

/// Keeps a comment's code and emphasis, and shows its links, images and HTML as text.
pub fn inert_markdown(comment: &str) -> String {
    let mut in_fence = false;
    let lines = comment.split(['\n', '\r']).map(|line| {
        if line.trim_start().starts_with("```") {
            in_fence = !in_fence;
            return "```".to_owned();
        }
        if in_fence { line.to_owned() } else { inert_line(line) }
    });
    lines.collect::<Vec<_>>().join("\n") + if in_fence { "\n```" } else { "" }
}

fn inert_line(line: &str) -> String {
    if line.contains("``") || line.matches('`').count() % 2 == 1 {
        return escaped(line, "");
    }
    let parts = line.split('`').enumerate();
    parts
        .map(|(index, part)| if index % 2 == 0 { escaped(part, "") } else { part.into() })
        .join("`")
}

/// Escapes what could make code, a link or a tag, and the characters in `also`.
fn escaped(text: &str, also: &str) -> String {
    let escape = |c| (r"\`[]<>&~|".contains(c) || also.contains(c)).then_some('\\');
    text.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
}

/// The fence is longer than any run of backticks in the code, so the code can't close it.
fn fenced(code: &str, language: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}")
}

#[test]
fn the_users_text_is_never_read_as_markdown() {
    let description = Description {
        signature: "a ``` b".into(),
        shape: Some(Shape { extents: vec!["a*b*c[0](x)".into()], ..Shape::default() }),
        ..Description::default()
    };
    let expected = "````apple\na ``` b\n````\n\nrank 1, a\\*b\\*c\\[0\\](x)";
    assert_eq!(description.markdown(Language::Apple), expected);
}
