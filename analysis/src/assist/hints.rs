//! Inlay hints: the types and shapes that the text leaves out.

use itertools::Itertools;
use syntax::{TextRange, TextSize};

use crate::{Db, File};

/// In characters. A longer label is cut, and its tooltip has all of it.
const MAX_LABEL: usize = 40;
/// VS Code cuts what passes this many characters of hints on one line, unless the user says otherwise.
const MAX_LINE: usize = 43;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub kind: HintKind,
    pub offset: TextSize,
    pub side: Side,
    /// As it's shown, with any spaces that set it apart: `: [n]f32`.
    pub label: String,
    /// Plain text.
    pub tooltip: Option<String>,
    /// For an array, its shape alone, which is the label on a line that has no room for more.
    pub brief: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HintKind {
    Binding,
    /// Of a lambda or a function.
    Parameter,
    /// What one stage of a pipeline gives.
    Stage,
}

/// Where a hint stands, seen from what it describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// Those of the wanted kinds in a range, in source order.
pub fn inlay_hints(db: &dyn Db, file: File, range: TextRange, kinds: &[HintKind]) -> Vec<Hint> {
    if kinds.is_empty() {
        return Vec::new();
    }
    let [start, end] = [range.start(), range.end()].map(|offset| super::clamp(db, file, offset));
    let mut hints = super::assistance(db, file).hints(db, file, TextRange::new(start, end));
    hints.retain(|hint| kinds.contains(&hint.kind));
    hints.sort_by_key(|hint| hint.offset);
    hints.iter_mut().for_each(Hint::shorten);
    let index = crate::line_index(db, file);
    let lines = hints.into_iter().chunk_by(|hint| index.line_col(hint.offset).line);
    let fitted = lines.into_iter().flat_map(|(_, line)| fitted(line.collect()));
    fitted.filter(|hint| range.contains_inclusive(hint.offset)).collect()
}

/// The hints of one line. If they are too long together, arrays show only their shapes, and then the
/// hints that say least go: those of other values, those of parameters, and the longest.
fn fitted(mut hints: Vec<Hint>) -> Vec<Hint> {
    let width = |hint: &Hint| hint.label.encode_utf16().count();
    if hints.iter().map(width).sum::<usize>() <= MAX_LINE {
        return hints;
    }
    hints.iter_mut().for_each(Hint::abridge);
    hints.sort_by_key(|it| (it.brief.is_none(), it.kind == HintKind::Parameter, width(it)));
    let mut room = MAX_LINE;
    hints.retain(|hint| room.checked_sub(width(hint)).map(|left| room = left).is_some());
    hints.sort_by_key(|hint| hint.offset);
    hints
}

impl HintKind {
    pub const ALL: [Self; 3] = [Self::Binding, Self::Parameter, Self::Stage];
}

impl Hint {
    /// One that follows what it describes.
    pub fn after(kind: HintKind, offset: TextSize, label: String) -> Self {
        Self { kind, offset, side: Side::After, label, tooltip: None, brief: None }
    }

    /// The type of a stage, in a pipeline whose data flows from right to left.
    pub fn leftward(offset: TextSize, ty: &str) -> Self {
        let label = format!("{ty} ◂ ");
        Self {
            kind: HintKind::Stage,
            offset,
            side: Side::Before,
            label,
            tooltip: None,
            brief: None,
        }
    }

    /// Takes an array's shape, which is empty for any other value.
    pub fn or_briefly(self, shape: &str) -> Self {
        let brief = match self.side {
            Side::After => format!(":{shape}"),
            Side::Before => format!("{shape}◂"),
        };
        Self { brief: (!shape.is_empty()).then_some(brief), ..self }
    }

    fn abridge(&mut self) {
        if let Some(brief) = self.brief.clone().filter(|it| it.len() < self.label.len()) {
            let whole = std::mem::replace(&mut self.label, brief);
            self.tooltip.get_or_insert_with(|| whole.trim().to_owned());
        }
    }

    /// Cuts the middle, as the ends hold the outer sizes and the result.
    fn shorten(&mut self) {
        let characters: Vec<char> = self.label.chars().collect();
        if characters.len() > MAX_LABEL {
            let (start, end) = (MAX_LABEL * 2 / 3, characters.len() - MAX_LABEL / 3);
            let short =
                characters[..start].iter().chain(&['…']).chain(&characters[end..]).collect();
            self.tooltip = Some(std::mem::replace(&mut self.label, short).trim().to_owned());
        }
    }
}
