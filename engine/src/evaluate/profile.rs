//! Which of the user's lines and functions a request's time goes to.

use std::time::Duration;

use analysis::{Db, Definition, File, Span, TextRange, TextSize, line_index};
use compiler::codegen::profile::{self as sampled, Allocated, Stack};
use compiler::ir::Site;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::normal_form::hindrances;
use super::{Engine, Error, Request, Spans};
use crate::languages::evaluator;

/// Shares are of the time, from 0 to 1. Lines and functions come by their own share, the greatest first.
pub struct Profile {
    pub runs: u32,
    /// Of one run.
    pub time: Duration,
    pub samples: usize,
    pub lines: Vec<ProfiledLine>,
    pub functions: Vec<ProfiledFunction>,
}

pub struct ProfiledLine {
    /// Without the space around it.
    pub span: Span,
    /// What it wrote itself, with the prelude's functions that it called.
    pub own: f64,
    /// With the user's functions that it called, too.
    pub total: f64,
    /// The part of `own` that is a backward pass.
    pub backward: f64,
    /// In one run.
    pub allocated: Allocated,
    /// Clauses on what holds back the loop in which it spends most of its time.
    pub hindrances: Vec<String>,
}

pub struct ProfiledFunction {
    pub name: String,
    pub span: Span,
    pub own: f64,
    pub total: f64,
    /// The name of each function that calls it, and the part of `total` that is for that one.
    pub callers: Vec<(String, f64)>,
}

impl ProfiledLine {
    /// From 1.
    pub fn number(&self, db: &dyn Db) -> u32 {
        line_index(db, self.span.file).line_col(self.span.range.start()).line + 1
    }
}

impl Engine {
    /// The error inside says why there can be no profile.
    pub fn profile(
        &mut self,
        db: &dyn Db,
        request: &Request,
        of_gradient: bool,
    ) -> Result<Result<Profile, String>, Error> {
        if evaluator(request.subject.file().language(db)).is_some() {
            return Ok(Err("a language that is evaluated lazily can't be profiled".into()));
        }
        let prepared = self.prepare(db, request, of_gradient)?;
        let sampled = prepared.executable.profile(db, &prepared.leaves)?;
        Ok(sampled.map(|it| Profile::of(db, &it, request.subject.span(db))))
    }
}

/// A stack, with its places in the user's code from the innermost. There is one at least.
type Placed<'a> = (&'a Stack, Vec<Span>);

impl Profile {
    /// `whole` has the time that none of the user's code does.
    fn of(db: &dyn Db, sampled: &sampled::Profile, whole: Span) -> Profile {
        let places = |sites: &[Site]| {
            let spans = sites.iter().flat_map(Site::spans).filter(|it| !it.file.embedded(db));
            spans.pad_using(1, |_| whole).collect_vec()
        };
        let stacks = sampled.stacks.iter().map(|it| (it, places(&it.sites))).collect_vec();
        let allocated =
            sampled.allocated.iter().map(|(site, it)| (places(std::slice::from_ref(site))[0], *it));
        let sampled::Profile { runs, time, samples, .. } = *sampled;
        let (lines, functions) = (lines(db, &stacks, allocated, runs), functions(db, &stacks));
        Profile { runs, time, samples, lines, functions }
    }
}

fn lines(
    db: &dyn Db,
    stacks: &[Placed<'_>],
    allocated: impl Iterator<Item = (Span, Allocated)>,
    runs: u32,
) -> Vec<ProfiledLine> {
    let line_of = |it: &Span| (it.file, line_index(db, it.file).line_col(it.range.start()).line);
    let allocated = allocated.map(|(span, it)| (line_of(&span), it)).into_group_map();
    let own = stacks.iter().map(|(stack, spans)| (line_of(&spans[0]), *stack)).into_group_map();
    let passing = stacks.iter().flat_map(|(stack, spans)| {
        spans.iter().map(line_of).unique().map(|line| (line, stack.share))
    });
    let line = |(key @ (file, number), total): ((File, u32), f64)| {
        let own = own.get(&key).map_or(&[][..], Vec::as_slice);
        let is_backward = |stack: &&&Stack| stack.sites.iter().any(Site::is_backward);
        let by_loop = own.iter().map(|it| (held_back_by(it), it.share)).into_grouping_map().sum();
        let in_a_run = |part: fn(&Allocated) -> u64| {
            allocated.get(&key).into_iter().flatten().map(part).sum::<u64>() / u64::from(runs)
        };
        ProfiledLine {
            span: text_of_line(db, file, number),
            own: own.iter().fold(0.0, |sum, it| sum + it.share).min(1.0),
            total: total.min(1.0),
            backward: own.iter().filter(is_backward).fold(0.0, |sum, it| sum + it.share).min(1.0),
            allocated: Allocated {
                buffers: in_a_run(|it| it.buffers),
                bytes: in_a_run(|it| it.bytes),
            },
            hindrances: greatest_first(by_loop).next().map(|it| it.0).unwrap_or_default(),
        }
    };
    let lines = passing.into_grouping_map().sum().into_iter().map(line);
    let lines = lines.sorted_by_key(|it| it.span.range.start());
    lines.sorted_by(|a, b| b.own.total_cmp(&a.own).then(b.total.total_cmp(&a.total))).collect()
}

fn held_back_by(stack: &Stack) -> Vec<String> {
    match &stack.remark {
        Some(remark) => hindrances(remark),
        None if stack.is_sequential => {
            vec!["not vectorised or threaded: each round of its loop needs the one before".into()]
        }
        None => Vec::new(),
    }
}

fn text_of_line(db: &dyn Db, file: File, number: u32) -> Span {
    let whole = line_index(db, file).line(number).unwrap_or_default();
    let text = &file.text(db)[whole];
    let start = whole.end() - TextSize::of(text.trim_start());
    Span { file, range: TextRange::at(start, TextSize::of(text.trim())) }
}

fn functions(db: &dyn Db, stacks: &[Placed<'_>]) -> Vec<ProfiledFunction> {
    let mut definitions = FxHashMap::<File, Vec<Definition>>::default();
    // Code that is in no definition goes by its file's name.
    let mut function_at = |&Span { file, range }: &Span| {
        let support = analysis::support(file.language(db));
        let all = definitions.entry(file).or_insert_with(|| support.definitions(db, file));
        let around = all.iter().filter(|it| it.range.contains_range(range));
        let of_file = file.path(db).file_name().unwrap_or_default().to_string_lossy();
        match around.min_by_key(|it| it.range.len()) {
            Some(it) => (it.name.clone(), Span { file, range: it.name_range }),
            None => (of_file.into_owned(), Span { file, range: TextRange::default() }),
        }
    };
    let mut found = FxHashMap::<_, (f64, f64, Vec<(String, f64)>)>::default();
    for &(&Stack { share, .. }, ref spans) in stacks {
        let chain = spans.iter().map(&mut function_at).dedup().collect_vec();
        // One that is on the stack twice, as a function with a lambda may be, counts at its outermost call.
        for (at, function) in chain.iter().enumerate().rev().unique_by(|it| it.1) {
            let (own, total, callers) = found.entry(function.clone()).or_default();
            *own += if *function == chain[0] { share } else { 0.0 };
            *total += share;
            callers.extend(chain.get(at + 1).map(|(caller, _)| (caller.clone(), share)));
        }
    }
    let functions = found.into_iter().map(|((name, span), (own, total, callers))| {
        let callers = greatest_first(callers.into_iter().into_grouping_map().sum()).collect();
        ProfiledFunction { name, span, own: own.min(1.0), total: total.min(1.0), callers }
    });
    let functions = functions.sorted_by_key(|it| it.span.range.start());
    functions.sorted_by(|a, b| b.own.total_cmp(&a.own).then(b.total.total_cmp(&a.total))).collect()
}

fn greatest_first<T>(shares: impl IntoIterator<Item = (T, f64)>) -> impl Iterator<Item = (T, f64)> {
    shares.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1))
}
