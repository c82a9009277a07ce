//! Which values a list of patterns misses, and which patterns no value reaches.
//!
//! The patterns are the rows of a matrix, which is split by the constructors of one column at a time.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::futhark::hir::{Body, Literal, Name, Pat, PatId, Prim};
use crate::futhark::ty::{Ty, is_tuple};
use crate::with_stack;

/// How many patterns one match may look at. The problem is NP-hard, so there has to be a limit.
pub(super) const WORK_LIMIT: usize = 5_000_000;
/// One more than this many missing patterns may be given, to show that there are more.
pub(super) const MISSING_LIMIT: usize = 16;

pub(super) struct Coverage {
    pub missing: Vec<String>,
    /// For each pattern, whether it's the first to match some value.
    pub reached: Vec<bool>,
}

pub(super) enum Failure {
    /// A pattern is broken or has the wrong type, which has been reported.
    IllTyped,
    TooComplex,
}

pub(super) fn cover(body: &Body, ty: &Ty, pats: &[PatId]) -> Result<Coverage, Failure> {
    let mut search = Search { body, reached: vec![false; pats.len()], work: 0 };
    let rows =
        pats.iter().enumerate().map(|(case, &pat)| Row { case, pats: vec![search.test(pat)] });
    let missing = search.split(rows.collect(), vec![ty])?;
    let missing = missing.into_iter().flatten().map(|example| example.text).collect();
    Ok(Coverage { missing, reached: search.reached })
}

/// Columns are kept last to first, here and in their types and examples. `None` matches anything.
struct Row {
    case: usize,
    pats: Vec<Option<PatId>>,
}

/// A pattern for values that no row matches.
#[derive(Clone)]
struct Example {
    text: String,
    needs_parentheses: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Head {
    Record,
    Constructor(Name),
    Literal(Literal),
    /// Any number that no row names.
    Other,
}

struct Search<'a> {
    body: &'a Body,
    reached: Vec<bool>,
    work: usize,
}

impl Search<'_> {
    /// Gives rows of examples, one for each column.
    fn split(
        &mut self,
        mut rows: Vec<Row>,
        mut types: Vec<&Ty>,
    ) -> Result<Vec<Vec<Example>>, Failure> {
        self.work += (rows.len() + 1) * types.len();
        if self.work > WORK_LIMIT {
            return Err(Failure::TooComplex);
        }
        let Some(first) = rows.first() else {
            return Ok(vec![vec![Example::atom("_"); types.len()]]);
        };
        if first.pats.iter().all(Option::is_none) {
            self.reached[first.case] = true;
            return Ok(Vec::new());
        }
        let ty = types.pop().expect("the first row has a pattern");
        let column = rows.iter_mut().map(|row| row.pats.pop().flatten()).collect_vec();
        let (named, wild) = self.group(&column, ty)?;
        let mut missing = Vec::new();
        for (head, group) in &named {
            let fields = head.fields(ty).ok_or(Failure::IllTyped)?;
            let narrowed = group.iter().merge(&wild).map(|&index| {
                let inner = self.inner(column[index], ty, fields.len())?;
                let pats =
                    rows[index].pats.iter().copied().chain(inner.into_iter().rev()).collect();
                Ok(Row { case: rows[index].case, pats })
            });
            let narrowed = narrowed.try_collect()?;
            let types = types.iter().chain(fields.iter().rev()).copied().collect();
            for mut examples in with_stack(|| self.split(narrowed, types))? {
                let inner = examples.split_off(examples.len() - fields.len());
                examples.push(head.example(ty, inner.into_iter().rev()));
                missing.push(examples);
            }
        }
        let absent = absent_heads(ty, &named);
        if !absent.is_empty() {
            let rest =
                rows.into_iter().zip(column).filter(|(_, pat)| pat.is_none()).map(|(row, _)| row);
            let rest = with_stack(|| self.split(rest.collect(), types))?;
            for (head, mut examples) in
                absent.iter().cartesian_product(rest).take(MISSING_LIMIT + 1)
            {
                let blanks = head.fields(ty).into_iter().flatten().map(|_| Example::atom("_"));
                examples.push(head.example(ty, blanks));
                missing.push(examples);
            }
        }
        missing.truncate(MISSING_LIMIT + 1);
        Ok(missing)
    }

    /// The rows that have each head in this column, and those that match anything.
    fn group(&self, column: &[Option<PatId>], ty: &Ty) -> Result<(Groups, Vec<usize>), Failure> {
        let (mut named, mut wild) = (Groups::new(), Vec::new());
        for (index, pat) in column.iter().enumerate() {
            let head = match (pat.map(|pat| &self.body[pat]), ty) {
                (None, _) => {
                    wild.push(index);
                    continue;
                }
                (Some(Pat::Tuple(_) | Pat::Record(_)), _) => Head::Record,
                (Some(Pat::Constructor { name, .. }), _) => Head::Constructor(name.clone()),
                (Some(&Pat::Literal(literal)), &Ty::Prim(prim))
                    if matches!(literal, Literal::Bool(_)) == (prim == Prim::Bool) =>
                {
                    Head::Literal(without_suffix(literal))
                }
                _ => return Err(Failure::IllTyped),
            };
            named.entry(head).or_default().push(index);
        }
        Ok((named, wild))
    }

    /// The `count` patterns directly inside one, in the order of its type's parts.
    fn inner(
        &self,
        pat: Option<PatId>,
        ty: &Ty,
        count: usize,
    ) -> Result<Vec<Option<PatId>>, Failure> {
        let pats = match (pat.map(|pat| &self.body[pat]), ty) {
            (None, _) => return Ok(vec![None; count]),
            (Some(Pat::Tuple(pats) | Pat::Constructor { payload: pats, .. }), _) => pats.clone(),
            (Some(Pat::Record(written)), Ty::Record(fields)) => {
                let written: IndexMap<_, _> = written.iter().cloned().collect();
                fields.iter().filter_map(|(name, _)| written.get(name).copied()).collect()
            }
            _ => Vec::new(),
        };
        let tests = pats.into_iter().map(|pat| self.test(pat)).collect_vec();
        if tests.len() == count { Ok(tests) } else { Err(Failure::IllTyped) }
    }

    /// The pattern without its ascriptions, unless it matches anything.
    fn test(&self, pat: PatId) -> Option<PatId> {
        match self.body[pat] {
            Pat::Wildcard | Pat::Bind(_) => None,
            Pat::Ascribe { pat, .. } => self.test(pat),
            _ => Some(pat),
        }
    }
}

type Groups = IndexMap<Head, Vec<usize>>;

/// The forms of the type's values that no row names.
fn absent_heads(ty: &Ty, named: &Groups) -> Vec<Head> {
    let mut heads = match ty {
        _ if named.is_empty() => vec![Head::Other],
        Ty::Record(_) => vec![Head::Record],
        Ty::Sum(constructors) => {
            constructors.iter().map(|c| Head::Constructor(c.0.clone())).collect()
        }
        Ty::Prim(Prim::Bool) => {
            [true, false].map(|value| Head::Literal(Literal::Bool(value))).into()
        }
        _ => vec![Head::Other],
    };
    heads.retain(|head| !named.contains_key(head));
    heads
}

fn without_suffix(literal: Literal) -> Literal {
    match literal {
        Literal::Bool(_) => literal,
        Literal::Int { value, .. } => Literal::Int { value, suffix: None },
        Literal::Float { bits, .. } => Literal::Float { bits, suffix: None },
    }
}

impl Head {
    /// The types of its parts. `None` if the type has no such values.
    fn fields<'t>(&self, ty: &'t Ty) -> Option<Vec<&'t Ty>> {
        match self {
            Self::Record => matches!(ty, Ty::Record(_)).then(|| ty.children()),
            Self::Constructor(name) => Some(ty.payload(name)?.iter().collect()),
            Self::Literal(_) | Self::Other => Some(Vec::new()),
        }
    }

    fn example(&self, ty: &Ty, inner: impl Iterator<Item = Example>) -> Example {
        match (self, ty) {
            (Self::Record, Ty::Record(fields)) if is_tuple(fields.iter().map(|(name, _)| name)) => {
                Example::atom(format!("({})", inner.map(|part| part.text).join(", ")))
            }
            (Self::Record, Ty::Record(fields)) => {
                let mut fields = fields
                    .iter()
                    .zip(inner)
                    .map(|((name, _), part)| format!("{name} = {}", part.text));
                Example::atom(format!("{{{}}}", fields.join(", ")))
            }
            (Self::Constructor(name), _) => {
                inner.fold(Example::atom(format!("#{name}")), |all, part| {
                    let part =
                        if part.needs_parentheses { format!("({})", part.text) } else { part.text };
                    Example { text: format!("{} {part}", all.text), needs_parentheses: true }
                })
            }
            (Self::Literal(Literal::Bool(value)), _) => Example::atom(value.to_string()),
            (Self::Literal(Literal::Int { value, .. }), _) => Example::atom(value.to_string()),
            (Self::Literal(Literal::Float { bits, .. }), _) => {
                Example::atom(format!("{:?}", f64::from_bits(*bits)))
            }
            _ => Example::atom("_"),
        }
    }
}

impl Example {
    fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), needs_parentheses: false }
    }
}
