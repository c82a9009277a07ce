//! Inlay hints: the types and shapes that the text leaves out.

use syntax::{TextRange, TextSize};

use crate::{Db, File};

/// In characters. A longer label is cut, and its tooltip has all of it.
const MAX_LABEL: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub kind: HintKind,
    pub offset: TextSize,
    pub side: Side,
    /// As it's shown, with any spaces that set it apart: `: [n]f32`.
    pub label: String,
    /// Plain text.
    pub tooltip: Option<String>,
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
    hints.retain(|hint| kinds.contains(&hint.kind) && range.contains_inclusive(hint.offset));
    hints.sort_by_key(|hint| hint.offset);
    hints.iter_mut().for_each(Hint::shorten);
    hints
}

impl HintKind {
    pub const ALL: [Self; 3] = [Self::Binding, Self::Parameter, Self::Stage];
}

impl Hint {
    /// One that follows what it describes.
    pub fn after(kind: HintKind, offset: TextSize, label: String) -> Self {
        Self { kind, offset, side: Side::After, label, tooltip: None }
    }

    /// The type of a stage, in a pipeline whose data flows from right to left.
    pub fn leftward(offset: TextSize, ty: &str) -> Self {
        let label = format!("{ty} ◂ ");
        Self { kind: HintKind::Stage, offset, side: Side::Before, label, tooltip: None }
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
