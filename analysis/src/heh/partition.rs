//! Whether the parts of an imap tile its frame. The checker and the evaluator both ask.

use std::fmt;

use itertools::Itertools;

use super::Ordinal;

/// The indices `i` with `lower[k] <= i[k] < upper[k]` on every axis `k`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub lower: Vec<Ordinal>,
    pub upper: Vec<Ordinal>,
}

/// Parts are known by their positions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    Outside(usize),
    Gap(Block),
    Overlap(usize, usize, Block),
}

impl Block {
    pub fn whole(frame: &[Ordinal]) -> Self {
        Self { lower: vec![Ordinal::ZERO; frame.len()], upper: frame.to_vec() }
    }

    pub fn is_empty(&self) -> bool {
        self.lower.iter().zip(&self.upper).any(|(lower, upper)| lower >= upper)
    }

    pub fn contains(&self, index: &[Ordinal]) -> bool {
        let mut axes = itertools::izip!(&self.lower, index, &self.upper);
        axes.all(|(lower, entry, upper)| lower <= entry && entry < upper)
    }

    fn intersection(&self, other: &Self) -> Self {
        let lower = self.lower.iter().zip(&other.lower).map(|(a, b)| a.max(b).clone());
        let upper = self.upper.iter().zip(&other.upper).map(|(a, b)| a.min(b).clone());
        Self { lower: lower.collect(), upper: upper.collect() }
    }
}

/// Each part has as many axes as the frame.
pub fn check(frame: &[Ordinal], parts: &[Block]) -> Result<(), Flaw> {
    let occupied = (0..parts.len()).filter(|&part| !parts[part].is_empty()).collect_vec();
    let exceeds = |&&part: &&usize| parts[part].upper.iter().zip(frame).any(|(a, b)| a > b);
    if let Some(&part) = occupied.iter().find(exceeds) {
        return Err(Flaw::Outside(part));
    }
    let mut slab = Block::whole(frame);
    if slab.is_empty() { Ok(()) } else { sweep(parts, occupied, &mut slab, 0) }
}

/// Cuts `slab` across `axis` wherever a part starts or ends. The `active` parts are those that span
/// the slab on every earlier axis.
fn sweep(
    parts: &[Block],
    mut active: Vec<usize>,
    slab: &mut Block,
    axis: usize,
) -> Result<(), Flaw> {
    match active[..] {
        [] => return Err(Flaw::Gap(slab.clone())),
        [_] if axis == slab.lower.len() => return Ok(()),
        [a, b, ..] if axis == slab.lower.len() => {
            return Err(Flaw::Overlap(a.min(b), a.max(b), parts[a].intersection(&parts[b])));
        }
        _ => {}
    }
    let extent = slab.upper[axis].clone();
    let edges = active.iter().flat_map(|&it| [&parts[it].lower[axis], &parts[it].upper[axis]]);
    let cuts = edges.chain([&Ordinal::ZERO, &extent]).sorted().dedup().cloned().collect_vec();
    active.sort_by_key(|&part| &parts[part].lower[axis]);
    let (mut waiting, mut spanning) = (active.into_iter().peekable(), Vec::new());
    for (lower, upper) in cuts.into_iter().tuple_windows() {
        spanning.extend(waiting.peeking_take_while(|&part| parts[part].lower[axis] <= lower));
        spanning.retain(|&part| parts[part].upper[axis] > lower);
        (slab.lower[axis], slab.upper[axis]) = (lower, upper);
        crate::with_stack(|| sweep(parts, spanning.clone(), slab, axis + 1))?;
    }
    (slab.lower[axis], slab.upper[axis]) = (Ordinal::ZERO, extent);
    Ok(())
}

impl Flaw {
    pub fn message(&self, frame: &[Ordinal], parts: &[Block]) -> String {
        match self {
            Self::Outside(part) => {
                format!("the part {} reaches outside the frame {}", parts[*part], listed(frame))
            }
            Self::Gap(block) => format!("no part covers {block}"),
            Self::Overlap(_, _, block) => format!("two parts cover {block}"),
        }
    }

    /// The part to blame, if one is.
    pub fn part(&self) -> Option<usize> {
        match *self {
            Self::Outside(part) | Self::Overlap(_, part, _) => Some(part),
            Self::Gap(_) => None,
        }
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} <= i < {}", listed(&self.lower), listed(&self.upper))
    }
}

/// A shape or an index, as Heh writes it.
pub fn listed(entries: impl IntoIterator<Item = impl fmt::Display>) -> String {
    format!("[{}]", entries.into_iter().format(", "))
}

#[test]
fn the_sweep_agrees_with_counting_the_owners_of_each_index() {
    let mut rng = fastrand::Rng::with_seed(9);
    let mut tiled = 0;
    for _ in 0..5000 {
        let rank = rng.usize(..3);
        let frame = vec![Ordinal::Finite(2); rank];
        let count = rng.usize(1..5);
        let mut corner =
            |from| (0..rank).map(|_| Ordinal::Finite(rng.u64(from..from + 2))).collect();
        let parts = (0..count).map(|_| Block { lower: corner(0), upper: corner(1) }).collect_vec();
        let owners = |index: &[Ordinal]| parts.iter().filter(|part| part.contains(index)).count();
        let mut indices = (0..rank).map(|_| (0..2).map(Ordinal::Finite)).multi_cartesian_product();
        match check(&frame, &parts) {
            Ok(()) => {
                assert!(indices.all(|index| owners(&index) == 1));
                tiled += 1;
            }
            Err(Flaw::Gap(block)) => assert_eq!(owners(&block.lower), 0),
            Err(Flaw::Overlap(_, _, block)) => assert!(owners(&block.lower) > 1),
            Err(flaw) => panic!("{flaw:?}"),
        }
    }
    assert!(tiled > 500);
}
