//! Parts of arguments, such as `p.ka` or `w[0]`, that stand as inputs of their own.

use std::ops::Range;

use compiler::ir::{Atom, FailureKind, Op};
use itertools::{Itertools, izip};

use super::{Layout, Lowered, LoweredInput};

#[derive(Clone, Debug)]
pub struct Pick {
    /// Which of the arguments.
    pub input: usize,
    pub written: String,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Field(String),
    Index(i64),
}

impl Pick {
    /// Reads one of `names`, and then any fields and indices.
    pub fn parse(written: &str, names: &[String]) -> Option<Pick> {
        let with_name = |(input, name): (usize, &String)| {
            Some(Pick {
                input,
                written: written.into(),
                steps: steps(written.strip_prefix(name)?)?,
            })
        };
        names.iter().enumerate().filter_map(with_name).min_by_key(|pick| pick.steps.len())
    }

    pub fn is_whole(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether some number is in both.
    pub fn overlaps(&self, other: &Pick) -> bool {
        let agree = |are_indices: bool| {
            let [own, others] = [self, other].map(|pick| {
                pick.steps.iter().filter(move |it| matches!(it, Step::Index(_)) == are_indices)
            });
            own.zip(others).all(|(a, b)| a == b)
        };
        self.input == other.input && agree(true) && agree(false)
    }

    /// The part's layout, which of the whole's leaves it's in, and where in each.
    fn find(&self, whole: &Layout) -> Option<(Layout, Range<usize>, Vec<Atom>)> {
        let (mut layout, mut first, mut indices) = (whole.clone(), 0, Vec::new());
        for step in &self.steps {
            layout = match (step, layout) {
                (&Step::Index(index), Layout::Array(element)) => {
                    indices.push(Atom::i64(index));
                    *element
                }
                (Step::Index(_), _) => return None,
                (Step::Field(name), layout) => {
                    let (element, rank) = layout.element();
                    let fields = element.named_fields();
                    let at = fields.iter().position(|(own, _)| own == name)?;
                    first += fields[..at].iter().map(|it| it.1.leaf_count()).sum::<usize>();
                    fields[at].1.clone().array(rank)
                }
            };
        }
        let leaves = first..first + layout.leaf_count();
        Some((layout, leaves, indices))
    }
}

fn steps(mut text: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !text.is_empty() {
        text = if let Some(rest) = text.strip_prefix('.') {
            let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            steps.push(Step::Field(name.into()));
            rest
        } else {
            let (indices, rest) = text.strip_prefix('[')?.split_once(']')?;
            for index in indices.split(',') {
                steps.push(Step::Index(index.trim().parse().ok()?));
            }
            rest
        };
    }
    Some(steps)
}

impl Lowered {
    /// With the part as a last input, which the function puts in its place. Gives nothing if the
    /// argument's type has no such part.
    pub(crate) fn with_pick(mut self, pick: &Pick) -> Option<Lowered> {
        let whole = self.inputs.get(pick.input)?;
        let (layout, leaves, indices) = pick.find(&whole.layout)?;
        let (builder, arrays) = (&mut self.builder, &whole.atoms[leaves.clone()]);
        let message = format!("`{}` is out of bounds for a length of {{}}", pick.written);
        let mut proofs = Vec::new();
        for (axis, &index) in indices.iter().enumerate() {
            let extent = builder.extent(*arrays.first()?, axis);
            let is_inside = builder.in_bounds(index, extent);
            proofs.push(builder.check(FailureKind::BadIndex, is_inside, &message, &[extent]));
        }
        let read = |&array: &Atom| match indices[..] {
            [] => array,
            _ => builder.value_after(Op::Index { array, indices: indices.clone() }, &proofs),
        };
        let atoms = arrays.iter().map(read).collect_vec();

        let earlier: usize = self.inputs[..pick.input].iter().map(|it| it.atoms.len()).sum();
        let old = &self.function;
        let types = old.params.iter().map(|it| it.ty).chain(atoms.iter().map(|it| it.ty()));
        self.function = builder.body(types.collect_vec(), |builder, params| {
            let (arguments, parts) = params.split_at(old.params.len());
            let mut arguments = arguments.to_vec();
            for (array, &value) in izip!(&mut arguments[earlier..][leaves.clone()], parts) {
                *array = match indices[..] {
                    [] => value,
                    _ => {
                        let update = Op::Update { array: *array, indices: indices.clone(), value };
                        builder.value_after(update, &proofs)
                    }
                };
            }
            builder.inline(old, &arguments)
        });
        self.inputs.push(LoweredInput { layout, atoms });
        Some(self)
    }
}

impl LoweredInput {
    /// The [ways](Layout::paths) to its floats, but for those under a constructor.
    pub fn float_paths(&self) -> impl Iterator<Item = String> {
        let leaves = izip!(self.layout.paths(), &self.atoms);
        let floats = leaves.filter(|(_, atom)| atom.ty().prim().is_float());
        floats.map(|(path, _)| path).filter(|path| !path.contains('#'))
    }
}
