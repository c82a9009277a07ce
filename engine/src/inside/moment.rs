//! A path in the user's terms: the stack, the turn of each loop, and the variables.

use std::fmt;

use analysis::Span;
use compiler::ir::{Op, element_count};
use compiler::replay::{Path, Step, index_of};
use itertools::Itertools;

use super::{Result, Run};
use crate::request::{Data, FIRST_MARK, Spans, Variable};

/// A variable with more elements is computed only when it's asked for by name.
const MOST_LISTED: usize = 1 << 22;

pub struct Moment {
    pub path: Path,
    /// Innermost first.
    pub frames: Vec<StackFrame>,
}

pub struct StackFrame {
    /// Empty outside any definition.
    pub name: String,
    pub at: Span,
    /// Of the loops and maps in this function, outermost first.
    pub turns: Vec<Turn>,
    /// The mark that has its variables, and which of that mark's frames it is.
    source: Option<(Path, usize)>,
}

pub struct Turn {
    /// Of the variable that holds it, if one does.
    pub name: Option<String>,
    pub index: i64,
    /// Unknown for a `while` loop.
    pub count: Option<i64>,
    pub is_element: bool,
    /// Its place in the path.
    pub level: usize,
}

/// What is known of a variable without asking for it by name.
pub type Listed = Result<std::result::Result<Data, Vec<usize>>>;

impl Moment {
    /// Outermost first.
    pub fn turns(&self) -> impl Iterator<Item = &Turn> {
        self.frames.iter().rev().flat_map(|frame| &frame.turns)
    }

    /// As `t = 300, i = 17`. It's empty outside any loop.
    pub fn when(&self) -> String {
        self.turns().join(", ")
    }
}

impl StackFrame {
    /// As `lap (i = 17, j = 4)`.
    pub fn title(&self, unnamed: &str) -> String {
        let name = if self.name.is_empty() { unnamed } else { &self.name };
        if self.turns.is_empty() {
            name.into()
        } else {
            format!("{name} ({})", self.turns.iter().join(", "))
        }
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name} = {}", self.index),
            None if self.is_element => write!(f, "element {}", self.index),
            None => write!(f, "iteration {}", self.index),
        }
    }
}

impl Run<'_> {
    pub fn moment(&mut self, path: &[Step]) -> Result<Moment> {
        let statements = self.replay.statements(path);
        let ends = statements.iter().positions(|stmt| matches!(stmt.op, Op::Call { .. }));
        let ends = ends.chain([path.len() - 1]).collect_vec();
        let (mut frames, mut start) = (Vec::new(), 0);
        for (end, mark) in ends.into_iter().zip(self.replay.last_probes(path, FIRST_MARK)) {
            frames.extend(self.frames_of_function(&path[..=end], start, mark)?);
            start = end + 1;
        }
        frames.reverse();
        Ok(Moment { path: path.to_vec(), frames })
    }

    /// Outermost first, for the steps of a path from `start` on, which are in one IR function.
    fn frames_of_function(
        &mut self,
        path: &[Step],
        start: usize,
        mark_path: Option<Path>,
    ) -> Result<Vec<StackFrame>> {
        let counts: Vec<i64> = (start..path.len() - 1)
            .map(|level| self.replaying(|it| it.most_turns(&path[..level], path[level].stmt)))
            .try_collect()?;
        let statements = self.replay.statements(path);
        let place = |level: usize| statements[level].site.spans().next();
        let mark = mark_path.as_ref().and_then(|it| self.mark(self.key_at(it)?));
        let known = mark.map_or(&[][..], |mark| &mark.frames);
        let mut frames = (known.iter().enumerate().rev())
            .map(|(number, frame)| StackFrame {
                name: frame.name.clone(),
                at: frame.at,
                turns: Vec::new(),
                source: mark_path.clone().map(|path| (path, number)),
            })
            .collect_vec();
        let at = place(path.len() - 1).unwrap_or(self.whole);
        match frames.last_mut() {
            Some(_) if mark_path.as_deref() == Some(path) => {}
            Some(innermost) => innermost.at = at,
            None => {
                frames.push(StackFrame { name: String::new(), at, turns: vec![], source: None })
            }
        }

        let shown = mark_path.as_ref().map(|it| self.replay.shown(it)).unwrap_or_default();
        let variables = known.iter().rev().flat_map(|frame| &frame.variables);
        let scalars = variables.filter(|it| it.leaves.len() == 1).collect_vec();
        let atoms = scalars.iter().map(|it| shown[it.leaves.start]).collect_vec();
        let origins = self.replay.origins(path, &atoms);
        let mut owner = 0;
        for (level, count) in (start..).zip(counts) {
            let op = &statements[level].op;
            let Some(index) = index_of(op) else { continue };
            let is_around = |whole: Span| {
                place(level)
                    .is_some_and(|it| it.file == whole.file && whole.range.contains_range(it.range))
            };
            owner += known.iter().rev().skip(owner).position(|it| is_around(it.whole)).unwrap_or(0);
            let holder = origins.iter().position(|&origin| origin == index.into());
            frames[owner].turns.push(Turn {
                name: holder.map(|at| scalars[at].name.clone()),
                index: path[level].turn,
                count: Some(count).filter(|&count| count < i64::MAX),
                is_element: !matches!(op, Op::Loop { .. }),
                level,
            });
        }
        Ok(frames)
    }

    fn variables_of(&self, frame: &StackFrame) -> Vec<Variable> {
        let own = frame.source.as_ref().and_then(|(path, number)| {
            Some(self.mark(self.key_at(path)?)?.frames[*number].variables.clone())
        });
        own.unwrap_or_default()
    }

    /// Each with its value or, if that is large, its shape. One that the run never uses may fail.
    pub fn variables(&mut self, frame: &StackFrame) -> Vec<(String, Listed)> {
        let Some((path, _)) = &frame.source else { return Vec::new() };
        let variables = self.variables_of(frame);
        let listed: Vec<Listed> = match self.listed(path, &variables) {
            Ok(all) => all.into_iter().map(Ok).collect(),
            Err(_) => (variables.chunks(1))
                .map(|one| self.listed(path, one).map(|mut only| only.remove(0)))
                .collect(),
        };
        variables.into_iter().map(|variable| variable.name).zip(listed).collect()
    }

    fn listed(
        &mut self,
        path: &[Step],
        variables: &[Variable],
    ) -> Result<Vec<std::result::Result<Data, Vec<usize>>>> {
        let shown = self.replay.shown(path);
        let atoms =
            variables.iter().flat_map(|it| &shown[it.leaves.clone()]).copied().collect_vec();
        let mut shapes = self.replaying(|replay| replay.shapes(path, &atoms))?.into_iter();
        let large = variables.iter().map(|variable| {
            let own = shapes.by_ref().take(variable.leaves.len());
            own.max_by_key(|it| element_count(it)).filter(|it| element_count(it) > MOST_LISTED)
        });
        let large = large.collect_vec();
        let small = variables.iter().zip(&large).filter(|it| it.1.is_none()).map(|it| it.0);
        let mut values = self.read(path, &small.collect_vec())?.into_iter();
        Ok(large
            .into_iter()
            .filter_map(|it| it.map(Err).or_else(|| values.next().map(Ok)))
            .collect())
    }

    /// An expression's value in a frame.
    pub fn evaluate(&mut self, frame: &StackFrame, text: &str) -> Result<Data> {
        let source =
            frame.source.as_ref().and_then(|(path, it)| Some((path, self.key_at(path)?, *it)));
        let (path, key, number) =
            source.ok_or_else(|| self.refusal("no variables are known here"))?;
        if let Some(variable) = self.variables_of(frame).iter().find(|it| it.name == text.trim()) {
            return Ok(self.read(path, &[variable])?.remove(0));
        }
        let (expression, layout) = self.expression(key, number, text, Some(path))?;
        Ok(Data { layout, leaves: self.replaying(|replay| replay.evaluate(path, &expression))? })
    }
}
