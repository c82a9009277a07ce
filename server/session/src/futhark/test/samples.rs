//! Random values of a property's parameters, and the way from one to smaller ones.
//!
//! Arrays whose types share a size keep one length, while they are made and while they shrink.

use std::ops::Range;

use analysis::futhark::ty::{Head, Size, Ty, tuple_field};
use engine::ir::{Prim, Scalar, Value, element_count};
use engine::{Data, Layout};
use fastrand::Rng;
use itertools::Itertools;

/// Where a value would have more, its arrays are made shorter.
const MOST_ELEMENTS: usize = 1 << 20;
/// Floats lie within 2 to this power, so that sums and products of a few stay finite.
const FLOAT_EXPONENT: u32 = 10;

/// All the values that a property can be given.
pub struct Domain {
    layout: Layout,
    leaves: Vec<Leaf>,
    /// Those that may vary. Nothing stands for one that no other array shares.
    sizes: Vec<Option<Size>>,
}

#[derive(Clone)]
struct Leaf {
    prim: Prim,
    axes: Vec<Axis>,
    /// For a sum's tag, or the unit's one value: how many values it has.
    choices: Option<u64>,
    /// For each sum around it, the leaf of the tag and the constructor that it belongs to.
    constructors: Vec<(usize, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Fixed(usize),
    /// By its position in the domain's sizes.
    Varying(usize),
}

#[derive(Clone)]
pub struct Sample {
    lengths: Vec<usize>,
    /// Each leaf's, in row-major order.
    elements: Vec<Vec<Scalar>>,
}

/// Tells whether a sample is still a counterexample, or gives nothing when it's time to stop.
type Test<'a> = &'a mut dyn FnMut(&Sample) -> Option<bool>;

impl Domain {
    /// Takes a function's type. Several parameters make a tuple.
    pub fn of<'a>(
        mut ty: &Ty,
        parameters: impl Iterator<Item = &'a Layout>,
    ) -> Result<Domain, String> {
        let layouts = parameters.cloned().collect_vec();
        let layout =
            if let [only] = &layouts[..] { only.clone() } else { Layout::Tuple(layouts.clone()) };
        let mut domain = Domain { layout, leaves: Vec::new(), sizes: Vec::new() };
        let outside =
            Leaf { prim: Prim::Bool, axes: Vec::new(), choices: None, constructors: Vec::new() };
        let mut names = Vec::new();
        for layout in &layouts {
            let Ty::Function(arrow) = ty else { return Err(needs_generator("this type")) };
            domain.add(&arrow.param, layout, outside.clone())?;
            names.extend(&arrow.name);
            ty = &arrow.result;
        }
        match domain.sizes.iter().flatten().filter_map(Size::as_var).any(|it| names.contains(&it)) {
            true => Err(needs_generator("a size that is a parameter")),
            false => Ok(domain),
        }
    }

    /// `around` has the axes and the constructors that lead to it.
    fn add(&mut self, ty: &Ty, layout: &Layout, mut around: Leaf) -> Result<(), String> {
        let field = |name: &str| ty.field(name).unwrap_or(&Ty::Error);
        match (ty, layout) {
            (Ty::Prim(_), &Layout::Scalar(prim)) => self.leaves.push(Leaf { prim, ..around }),
            (Ty::Array(size, element), Layout::Array(row)) => {
                around.axes.push(self.axis(size)?);
                self.add(element, row, around)?;
            }
            (Ty::Record(_), Layout::Tuple(all)) if all.is_empty() => {
                self.leaves.push(Leaf { choices: Some(1), ..around });
            }
            (Ty::Record(_), Layout::Tuple(all)) => {
                for (at, layout) in all.iter().enumerate() {
                    self.add(field(&tuple_field(at)), layout, around.clone())?;
                }
            }
            (Ty::Record(_), Layout::Record(all)) => {
                for (name, layout) in all {
                    self.add(field(name), layout, around.clone())?;
                }
            }
            (Ty::Sum(_), Layout::Sum(all)) => {
                let (tag, choices) = (self.leaves.len(), Some(all.len() as u64));
                self.leaves.push(Leaf { prim: Prim::U8, choices, ..around.clone() });
                for ((name, payload), number) in all.iter().zip(0..) {
                    let mut inside = around.clone();
                    inside.constructors.push((tag, number));
                    for (ty, layout) in ty.payload(name).unwrap_or_default().iter().zip(payload) {
                        self.add(ty, layout, inside.clone())?;
                    }
                }
            }
            _ => return Err(needs_generator("a type that a module hides")),
        }
        Ok(())
    }

    fn axis(&mut self, size: &Size) -> Result<Axis, String> {
        if let Some(length) = size.as_int().and_then(|it| usize::try_from(it).ok()) {
            return Ok(Axis::Fixed(length));
        }
        let shared = match size.head() {
            Head::Var(_) => Some(size.clone()),
            Head::Any => None,
            _ => return Err(needs_generator("a size that is computed")),
        };
        let known = self.sizes.iter().position(|it| shared.is_some() && *it == shared);
        Ok(Axis::Varying(known.unwrap_or_else(|| {
            self.sizes.push(shared);
            self.sizes.len() - 1
        })))
    }

    /// No array is longer than `size`, and no number further from 0 than `bound`.
    pub fn sample(
        &self,
        rng: &mut Rng,
        size: usize,
        bound: Option<usize>,
    ) -> Result<Sample, String> {
        let mut lengths = self.sizes.iter().map(|_| rng.usize(..=size)).collect_vec();
        let count = |leaf: &Leaf, lengths: &[usize]| element_count(&leaf.shape(lengths));
        while self.leaves.iter().any(|leaf| count(leaf, &lengths) > MOST_ELEMENTS) {
            let longest = lengths.iter_mut().max().filter(|length| **length > 1);
            *longest.ok_or_else(|| needs_generator("so large an array"))? /= 2;
        }
        // In some samples all numbers are small, so that equal ones are likely.
        let most_bits = [2, 4, 8, 16, 64][rng.usize(..5)];
        let elements = |leaf: &Leaf| {
            let scalar = |_| match leaf.choices {
                Some(choices) => Scalar::from_bits(leaf.prim, rng.u64(..choices)),
                None => number(rng, leaf.prim, most_bits, bound),
            };
            (0..count(leaf, &lengths)).map(scalar).collect()
        };
        Ok(Sample { elements: self.leaves.iter().map(elements).collect(), lengths })
    }

    /// The payloads of the constructors that a sum doesn't hold are zero, as in the program's own values.
    pub fn data(&self, Sample { lengths, elements }: &Sample) -> Data {
        let value = |(leaf, own): (&Leaf, &Vec<Scalar>)| {
            let is_held = |at: usize| {
                let tag_at = |tags: &[Scalar]| tags[at / (own.len() / tags.len())].bits();
                leaf.constructors.iter().all(|&(tag, number)| tag_at(&elements[tag]) == number)
            };
            let scalar = |at| if is_held(at) { own[at] } else { Scalar::zero(leaf.prim) };
            Value::from_scalars(leaf.prim, leaf.shape(lengths), (0..own.len()).map(scalar))
        };
        match self.leaves.is_empty() {
            true => Data::tuple(Vec::new()),
            false => Data {
                layout: self.layout.clone(),
                leaves: self.leaves.iter().zip(elements).map(value).collect(),
            },
        }
    }

    /// Cuts rows out and moves numbers towards 0, for as long as either helps.
    pub fn shrink(&self, sample: &mut Sample, test: Test<'_>) -> Option<()> {
        while self.cut_rows(sample, test)? | self.lower_numbers(sample, test)? {}
        Some(())
    }

    fn cut_rows(&self, sample: &mut Sample, test: Test<'_>) -> Option<bool> {
        let before = sample.lengths.clone();
        for (size, &length) in before.iter().enumerate() {
            for run in halvings(length as i128).map(|run| run as usize) {
                let mut start = 0;
                while start + run <= sample.lengths[size] {
                    let smaller = self.without(sample, size, start..start + run);
                    if test(&smaller)? { *sample = smaller } else { start += run }
                }
            }
        }
        Some(sample.lengths != before)
    }

    /// Without these positions, along every axis that has this size.
    fn without(&self, sample: &Sample, size: usize, cut: Range<usize>) -> Sample {
        let kept = |(leaf, own): (&Leaf, &Vec<Scalar>)| {
            let shape = leaf.shape(&sample.lengths);
            let is_kept = |mut at: usize| {
                leaf.axes.iter().zip(&shape).rev().all(|(&axis, extent)| {
                    let index = at % extent;
                    at /= extent;
                    axis != Axis::Varying(size) || !cut.contains(&index)
                })
            };
            (0..own.len()).filter(|&at| is_kept(at)).map(|at| own[at]).collect()
        };
        let mut lengths = sample.lengths.clone();
        lengths[size] -= cut.len();
        Sample { lengths, elements: self.leaves.iter().zip(&sample.elements).map(kept).collect() }
    }

    fn lower_numbers(&self, sample: &mut Sample, test: Test<'_>) -> Option<bool> {
        let mut is_lower = false;
        for leaf in 0..self.leaves.len() {
            for at in 0..sample.elements[leaf].len() {
                'lowering: loop {
                    let old = sample.elements[leaf][at];
                    for simpler in simpler(old) {
                        sample.elements[leaf][at] = simpler;
                        if test(sample)? {
                            is_lower = true;
                            continue 'lowering;
                        }
                    }
                    sample.elements[leaf][at] = old;
                    break;
                }
            }
        }
        Some(is_lower)
    }
}

impl Leaf {
    fn shape(&self, lengths: &[usize]) -> Vec<usize> {
        let extent = |axis: &Axis| match *axis {
            Axis::Fixed(length) => length,
            Axis::Varying(size) => lengths[size],
        };
        self.axes.iter().map(extent).collect()
    }
}

fn needs_generator(what: &str) -> String {
    format!("no values can be made for {what}: name a generator, as in `#[prop(gen(f))]`")
}

/// Every order of magnitude is as likely as any other. A float is always finite.
fn number(rng: &mut Rng, prim: Prim, most_bits: u32, bound: Option<usize>) -> Scalar {
    let bound = bound.map_or(i128::MAX, |it| it as i128);
    if prim == Prim::Bool {
        return Scalar::from_bool(rng.bool());
    } else if prim.is_float() {
        let size = (1 << rng.u32(..=most_bits.min(FLOAT_EXPONENT))).min(bound) as f64;
        let value = (2.0 * rng.f64() - 1.0) * size;
        return Scalar::from_f64(prim, if rng.u8(..4) == 0 { value.trunc() + 0.0 } else { value });
    }
    let (lowest, highest) = (Scalar::lowest(prim).to_i128(), Scalar::highest(prim).to_i128());
    let size = (1 << rng.u32(..=most_bits.min(8 * prim.bytes() as u32))).min(bound);
    // What lies past the type's range becomes its end, which is a likely place for a fault.
    let least = if lowest == 0 { 0 } else { -size };
    Scalar::from_i128(prim, rng.i128(least..=size).clamp(lowest, highest))
}

/// The simplest first. Each is nearer to 0, or positive, or has fewer digits.
fn simpler(scalar: Scalar) -> Vec<Scalar> {
    let prim = scalar.prim();
    let whole = if prim.is_float() { scalar.to_f64() as i128 } else { scalar.to_i128() };
    let lower = halvings(whole).map(|step| whole - step);
    let positive =
        (whole < 0 && (prim.is_float() || scalar != Scalar::lowest(prim))).then_some(-whole);
    if !prim.is_float() {
        return lower.chain(positive).map(|it| Scalar::from_bits(prim, it as u64)).collect();
    }
    let value = scalar.to_f64();
    let rounded = [1.0, 10.0, 100.0, 1000.0].map(|scale| (value * scale).round() / scale + 0.0);
    let rounded =
        rounded.into_iter().map(|it| Scalar::from_f64(prim, it)).take_while(|&it| it != scalar);
    let wholes =
        [0].into_iter().chain(lower).chain(positive).map(|it| Scalar::from_f64(prim, it as f64));
    wholes.filter(|&it| it != scalar).chain(rounded).collect()
}

/// From the number itself down to 1, or up to -1.
fn halvings(number: i128) -> impl Iterator<Item = i128> {
    std::iter::successors(Some(number), |it| Some(it / 2)).take_while(|&it| it != 0)
}
