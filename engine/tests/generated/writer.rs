//! What is in scope while a program is written, and the choices that every kind of expression needs.

use compiler::ir::Prim;
use fastrand::Rng;

const INTEGERS: [Prim; 8] =
    [Prim::I64, Prim::I32, Prim::U32, Prim::U8, Prim::I16, Prim::U64, Prim::I8, Prim::U16];
/// About how often the innermost code may run, which keeps the interpreter quick.
const MOST_RUNS: usize = 2500;

pub struct Writer {
    pub rng: Rng,
    pub has_floats: bool,
    pub may_fail: bool,
    /// How many more compound expressions may be written.
    pub fuel: usize,
    pub scope: Scope,
    /// The types and functions that go before `main`.
    pub definitions: Vec<String>,
    /// The types that this program mostly uses, so that its values meet.
    palette: [Prim; 3],
    /// About how often the code in hand runs.
    runs: usize,
    names: usize,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub scalars: Vec<(String, Prim)>,
    /// Each is below a size.
    pub counters: Vec<(String, Size)>,
    pub vectors: Vec<Vector>,
    /// As the vector that each row is, with the number of rows.
    pub matrices: Vec<(Vector, Size)>,
    pub sizes: Vec<Size>,
}

/// A name or a number.
#[derive(Clone, PartialEq)]
pub struct Size {
    pub text: String,
    pub about: usize,
}

#[derive(Clone)]
pub struct Vector {
    pub name: String,
    pub prim: Prim,
    pub size: Size,
}

impl Size {
    pub fn new(text: impl ToString, about: usize) -> Size {
        Size { text: text.to_string(), about }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl Writer {
    pub fn new(seed: u64) -> Writer {
        let mut rng = Rng::with_seed(seed);
        let (has_floats, may_fail) = (rng.u8(..3) > 0, rng.u8(..4) == 0);
        let mut palette = [(); 3].map(|()| INTEGERS[rng.usize(..8).min(rng.usize(..10))]);
        if has_floats {
            palette[0] = if rng.bool() { Prim::F32 } else { Prim::F64 };
            palette[1] = [palette[0], palette[1], Prim::F32, Prim::F64][rng.usize(..4)];
        }
        let (scope, definitions) = (Scope::default(), Vec::new());
        Writer {
            rng,
            has_floats,
            may_fail,
            fuel: 0,
            scope,
            definitions,
            palette,
            runs: 1,
            names: 0,
        }
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.rng.usize(..count) == 0
    }

    /// Whether to write something that may fail.
    pub fn dares(&mut self) -> bool {
        self.may_fail && self.one_in(5)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// One that passes a test. The latest are the likeliest.
    pub fn recent<T: Clone>(
        &mut self,
        list: impl Fn(&Scope) -> &Vec<T>,
        test: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let fitting: Vec<&T> = list(&self.scope).iter().filter(|it| test(it)).collect();
        let last = fitting.len().checked_sub(1)?;
        Some(fitting[self.rng.usize(..=last).max(self.rng.usize(..=last))].clone())
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn number_type(&mut self) -> Prim {
        self.palette[self.rng.usize(..3)]
    }

    pub fn integer_type(&mut self) -> Prim {
        Some(self.number_type()).filter(|it| it.is_integer()).unwrap_or(self.palette[2])
    }

    pub fn any_type(&mut self) -> Prim {
        match self.rng.u8(..12) {
            0 => Prim::Bool,
            1 => self.pick(&INTEGERS),
            _ => self.number_type(),
        }
    }

    /// Whether a compound expression may go here, which then is paid for.
    pub fn spends(&mut self, depth: usize) -> bool {
        let may = depth > 0 && self.fuel > 0;
        self.fuel -= usize::from(may);
        may
    }

    pub fn affords(&self, rounds: usize) -> bool {
        self.runs * rounds <= MOST_RUNS
    }

    /// What `write` puts in scope is gone afterwards.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.repeated(1, write)
    }

    /// Likewise, for code that runs about so many times.
    pub fn repeated<T>(&mut self, rounds: usize, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.scope.clone(), self.runs);
        self.runs *= rounds;
        let written = write(self);
        (self.scope, self.runs) = outer;
        written
    }

    pub fn bind(&mut self, prim: Prim) -> String {
        let name = self.name("x");
        self.scope.scalars.push((name.clone(), prim));
        name
    }

    pub fn bind_counter(&mut self, size: &Size) -> String {
        let name = self.bind(Prim::I64);
        self.scope.counters.push((name.clone(), size.clone()));
        name
    }

    pub fn bind_vector(&mut self, prim: Prim, size: &Size) -> String {
        let name = self.name("a");
        self.scope.vectors.push(Vector { name: name.clone(), prim, size: size.clone() });
        name
    }

    /// `tabulate`, around what `element` writes.
    pub fn tabulate(&mut self, size: &Size, element: impl FnOnce(&mut Self) -> String) -> String {
        self.repeated(size.about, |w| {
            let index = w.bind_counter(size);
            format!("(tabulate {size} (\\{index} -> {}))", element(w))
        })
    }

    /// Lends `write` a size above zero: a constant, one in scope, or one that is computed here.
    pub fn with_size(&mut self, write: impl FnOnce(&mut Self, &Size) -> String) -> String {
        let (most, runs) = (self.pick(&[2, 3, 4, 4, 5, 9]), self.runs);
        let known = self.recent(|it| &it.sizes, |it| runs * it.about <= MOST_RUNS);
        match (self.rng.u8(..6), known) {
            (0 | 1, Some(size)) => write(self, &size),
            (2, _) => self.scoped(|w| {
                let most = if w.affords(20) && w.one_in(3) { 45 } else { most };
                let (value, size) = (w.scalar(Prim::I64, 1), Size::new(w.name("k"), most / 2 + 1));
                w.scope.sizes.push(size.clone());
                format!("(let {size} = 1 + {value} % {most} in {})", write(w, &size))
            }),
            _ => write(self, &Size::new(most, most)),
        }
    }

    /// The name of a new function that isn't inlined. It sees only what `write` binds, and `write` gives all
    /// that follows its name.
    pub fn function(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let rest = self.scoped(|w| {
            w.scope = Scope::default();
            write(w)
        });
        let name = self.name("function");
        self.definitions.push(format!("#[noinline]\ndef {name} {rest}"));
        name
    }
}
