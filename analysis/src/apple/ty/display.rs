//! Types in Apple's notation. One printer gives distinct variables distinct names throughout.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Axes, Class, Length, Sort, Table, Ty, Var};

pub struct Printer<'t> {
    table: &'t Table,
    names: FxHashMap<Var, String>,
    taken: FxHashSet<String>,
    /// How many names of each sort have been made up.
    counts: FxHashMap<Sort, usize>,
}

impl<'t> Printer<'t> {
    pub fn new(table: &'t Table) -> Self {
        Self {
            table,
            names: FxHashMap::default(),
            taken: FxHashSet::default(),
            counts: FxHashMap::default(),
        }
    }

    /// A type after the constraints on its variables.
    pub fn qualified(&mut self, ty: &Ty) -> String {
        let text = self.ty(ty);
        let table = self.table;
        let vars = table.with_field_vars(table.resolve(ty).vars());
        let classes = vars
            .into_iter()
            .flat_map(|var| table[var].classes.iter().map(move |class| (class, var)));
        let constraints = classes
            .filter_map(|(class, var)| Some(format!("{} {}", class.name()?, self.name(var))));
        match constraints.collect::<Vec<_>>().join(", ") {
            constraints if constraints.is_empty() => text,
            constraints => format!("({constraints}) :=> {text}"),
        }
    }

    pub fn ty(&mut self, ty: &Ty) -> String {
        let ty = self.table.resolve(ty);
        // The user's names come first, so that no made-up one takes their place.
        for var in ty.vars().into_iter().filter(|&var| self.table[var].name.is_some()) {
            self.name(var);
        }
        self.resolved(&ty)
    }

    fn resolved(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Error => "?".into(),
            Ty::Int => "int".into(),
            Ty::Count(length) => format!("int({})", self.length(length)),
            Ty::Float => "float".into(),
            Ty::Bool => "bool".into(),
            Ty::Var(var) if self.table[*var].fields.is_empty() => self.name(*var),
            Ty::Var(var) => {
                let fields = self.table[*var].fields.iter();
                let mut fields =
                    fields.map(|(number, field)| format!("{number}: {}", self.ty(field)));
                format!("{{ρ | {}}}", fields.join(","))
            }
            Ty::Array(shape, element) => {
                let (keyword, shape) = match &shape[..] {
                    [Axes::One(length)] => ("Vec", self.length(length)),
                    _ => ("Arr", self.shape(shape)),
                };
                format!("{keyword} {} {}", grouped(shape), self.operand(element))
            }
            Ty::Tuple(fields) => {
                format!("({})", fields.iter().map(|field| self.operand(field)).join(" * "))
            }
            Ty::Function(param, result) => {
                format!("{} → {}", self.operand(param), self.resolved(result))
            }
        }
    }

    fn operand(&mut self, ty: &Ty) -> String {
        let text = self.resolved(ty);
        if matches!(ty, Ty::Function(..)) { format!("({text})") } else { text }
    }

    pub fn shape(&mut self, shape: &[Axes]) -> String {
        match shape {
            [] => "Nil".into(),
            [Axes::One(length)] => format!("{} `Cons` Nil", self.length(length)),
            _ if shape.iter().all(|axes| axes.length().is_some()) => {
                shape.iter().filter_map(Axes::length).map(|length| self.length(length)).join(" × ")
            }
            [Axes::One(length), rest @ ..] => {
                format!("{} `Cons` {}", self.length(length), self.shape(rest))
            }
            [Axes::Var(var)] => self.name(*var),
            [Axes::Reversed(var)] => format!("rev {}", self.name(*var)),
            [Axes::Product(inner)] => format!("Π {}", grouped(self.shape(inner))),
            [first, rest @ ..] => {
                let (first, text) = (self.shape(std::slice::from_ref(first)), self.shape(rest));
                format!(
                    "{first} ⧺ {}",
                    if rest[0].length().is_some() { grouped(text) } else { text }
                )
            }
        }
    }

    pub fn length(&mut self, length: &Length) -> String {
        let (constant, products): (Vec<_>, Vec<_>) =
            length.terms().partition(|term| term.0.is_empty());
        let mut terms = products.into_iter().chain(constant).map(|(product, coefficient)| {
            let factor = (coefficient != 1 || product.is_empty()).then(|| coefficient.to_string());
            product.iter().map(|&var| self.name(var)).chain(factor).join(" * ")
        });
        Some(terms.join(" + ")).filter(|text| !text.is_empty()).unwrap_or("0".into())
    }

    pub fn name(&mut self, var: Var) -> String {
        if let Some(name) = self.names.get(&var) {
            return name.clone();
        }
        let info = &self.table[var];
        let mut name = info.name.as_ref().map(ToString::to_string);
        let name = loop {
            match name.filter(|name| self.taken.insert(name.clone())) {
                Some(free) => break free,
                None => name = Some(self.next_name(info.sort)),
            }
        };
        self.names.insert(var, name.clone());
        name
    }

    fn next_name(&mut self, sort: Sort) -> String {
        let stems: &[&str] = match sort {
            Sort::Type => &["a", "b", "c", "d", "e"],
            Sort::Shape => &["sh"],
            Sort::Length => &["i", "j", "k", "l"],
            Sort::Existential => &["#n", "#m"],
        };
        let count = self.counts.entry(sort).or_default();
        let (round, stem) = (*count / stems.len(), stems[*count % stems.len()]);
        *count += 1;
        if round == 0 { stem.into() } else { format!("{stem}{round}") }
    }
}

impl Class {
    /// `None` for the one that Apple's notation leaves implicit.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Class::Ord => Some("IsOrd"),
            Class::Num => Some("IsNum"),
            Class::Eq => Some("IsEq"),
            Class::Bits => Some("HasBits"),
            Class::Element => None,
        }
    }
}

fn grouped(text: String) -> String {
    if text.contains(' ') { format!("({text})") } else { text }
}
