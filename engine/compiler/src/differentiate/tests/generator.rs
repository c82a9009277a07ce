//! Writes random programs, as IR text, that nest every construct in every other.
//!
//! Vectors have `n` elements and matrices `n` rows of them, so any two fit. Values stay small and
//! every branch compares with an odd constant, so that central differences are a fair oracle.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// An integer below `n`.
    Index,
    Float,
    Vector,
    Matrix,
}

/// In a form, `I`, `F`, `V` and `M` stand for an expression of each kind, and `C` for a condition.
/// `⟨a:F v:V | F V⟩` is the inside of a body that sees those names and gives those kinds. `«…»` makes one
/// operation of statements that give a float, as `‹…›` does for a vector, and each `'` becomes a number that makes the form's names its own.
const FLOATS: &[&str] = &[
    "add F F",
    "mul (sin F) F",
    "tanh (sub F F)",
    "div F (add 2.0 (cos F))",
    "sqrt (add 1.5 (sin F))",
    "max F F",
    "select C F F",
    "index V [I]",
    "index V [I]",
    "index M [I, I]",
    "index (flatten M) [(add (mul I n) I)]",
    "if C { ⟨| F⟩ } else { ⟨| F⟩ }",
    "«j' = add I 0; ok' = assert (lt j' n) [\"bounds\"]; index V [j'] after ok'»",
    "reduce commutative n [F] { i' => ⟨i':I | F⟩ } { s', x' => add s' x' }",
    "reduce commutative I [F] { i' => ⟨i':I | F⟩ } { s', x' => max s' x' }",
    "reduce commutative n [F] { i' => ⟨i':I | F⟩ } { s', x' => min s' x' }",
    "sin (reduce commutative n [F] { i' => sin («⟨i':I | F⟩») } { s', x' => mul s' x' })",
    "reduce commutative n [F] { i' => select (eq i' I) 0.0 (cos (index V [i'])) } { s', x' => mul s' x' }",
    "reduce sequential n [F] { i' => index V [i'] } { s', x' => sin («⟨s':F x':F | F⟩») }",
    "«p', q' = reduce associative n [F, F] { i' => (sin (index V [i'])), (index V [i']) }
       { a', b', c', d' => (mul a' c'), (add (mul b' c') d') }; add p' q'»",
    "«p', q' = reduce commutative n [F, F] { i' => ⟨i':I | F F⟩ }
       { a', b', c', d' => (add a' c'), (max b' d') }; sub p' q'»",
    "for I [F] { s', i' => ⟨s':F i':I | F⟩ }",
    "«c' = copy F; reduce commutative n [0.0] { i' =>
       p', q' = for 3 [(index V [i']), 0.5] { s', u', k' => (sin (mul s' u')), (max (add s' c') u') }; mul p' q' } { a', b' => add a' b' }»",
    "sin (for (stripmine 2 5) [F] { s', k' => i' = mod k' n; sin («⟨s':F i':I | F⟩») })",
    "«r', k' = while [F, 0] { a', b' => and (lt b' 3) (lt (sin a') 0.7123) }
       { s', j' => («⟨s':F | F⟩»), (add j' 1) }; r'»",
    "«r', w' = while [F, V] { a', b' => lt 0 (extent b' 0) }
       { s', v' => x' = index v' [0]; (sin («⟨s':F x':F | F⟩»)), (view v' [1] [(sub (extent v' 0) 1) along 0]) }; r'»",
    // A filter, and then the sum of what passed.
    "«v' = copy V;
       c' = scan associative n [0] { i' => select (lt (index v' [i']) 0.4567) 1 0 } { a', b' => add a' b' };
       m' = index c' [(sub n 1)];
       w' = scatter n [(build m' { j' => 0.0 })] { k' => (select (lt (index v' [k']) 0.4567) (sub (index c' [k']) 1) -1), (index v' [k']) };
       reduce commutative m' [0.0] { l' => sin (index w' [l']) } { s', x' => add s' x' }»",
    // A value of a sum type, and a match on it.
    "«t', a', v' = if C { 0u8, F, (build n { i' => 0.0 }) } else { 1u8, 0.0, V };
       if (eq t' 0u8) { ⟨a':F | F⟩ } else { ⟨v':V | F⟩ }»",
    "custom 1 [F] { x' => (cos x'), (sin x') } { c', d' => mul c' d' }",
    "«y', d' = jvp [F] [F] { x' => ⟨x':F | F⟩ }; sin (add y' d')»",
    "«y', d' = vjp [F] [F] { x' => ⟨x':F | F⟩ }; sin (add y' d')»",
    "«v', a' = call R [n, V, F, I]; a'»",
];

const VECTORS: &[&str] = &[
    "build n { i' => ⟨i':I | F⟩ }",
    "build n { i' => x' = index V [i']; ⟨i':I x':F | F⟩ }",
    "update V [I] F",
    "update V [I] F",
    "‹k' = copy I; update_view V [0] [k' along 0] (view V [(sub n k')] [k' along 0])›",
    "index M [I]",
    "view M [0, I] [n along 0]",
    "view V [(sub n 1)] [n along 0 by -1]",
    "view (concat [V, (literal [F, F])]) [2] [n along 0]",
    "if C { ⟨| V⟩ } else { ⟨| V⟩ }",
    "if C { copy V } else { copy V }",
    "scan associative n [F] { i' => ⟨i':I | F⟩ } { s', x' => add s' x' }",
    "scan associative n [F] { i' => index V [i'] } { s', x' => max s' x' }",
    "scan sequential n [F] { i' => index V [i'] } { s', x' => sin («⟨s':F x':F | F⟩») }",
    "‹p', q' = scan associative n [F, F] { i' => (sin (index V [i'])), (index V [i']) }
       { a', b', c', d' => (mul a' c'), (add (mul b' c') d') }; q'›",
    "scatter n [V] { i' => (sub (mod (mul i' 2) 3) I), («⟨i':I | F⟩») }",
    "histogram n [V] { i' => (sub (mod i' 2) I), («⟨i':I | F⟩») } { a', b' => add a' b' }",
    "histogram n [V] { i' => (sub (mod i' 2) I), (index V [i']) } { a', b' => max a' b' }",
    "histogram n [V] { i' => (mod i' 2), (sin (index V [i'])) } { a', b' => mul a' b' }",
    "for n [V] { v', i' => update v' [i'] (sin («⟨v':V i':I | F⟩»)) }",
    "for I [V] { v', i' => ⟨v':V i':I | V⟩ }",
    "‹m' = copy M; for n [V] { v', i' => if C { index m' [i'] } else { view v' [(sub n 1)] [n along 0 by -1] } }›",
    "for (stripmine 3 n) [V] { v', i' => if C { update v' [i'] (sin (index v' [I])) } else { v' } }",
    "‹p', q' = for 2 [V, V] { v', w', i' => (‹⟨v':V w':V | V⟩›), v' }; q'›",
    "view (while [V] { a' => lt (extent a' 0) (add n 2) } { v' => concat [(literal [(sin (index v' [0]))]), v'] }) [0] [n along 0]",
    "reduce commutative I [V] { i' => ⟨i':I | V⟩ } { s', x' => build n { j' => add (index s' [j']) (index x' [j']) } }",
    "‹a' = open V; r' = build n { i' => accumulate a' [I] (sin (index V [i'])); ⟨i':I | F⟩ };
       accumulate a' [] r'; close a'›",
    "‹y', d' = vjp [V] [F] { v' => ⟨v':V | F⟩ }; build n { i' => sin (index d' [i']) }›",
    "‹y', d' = jvp [V] [V] { v' => ⟨v':V | V⟩ }; build n { i' => sin (index d' [i']) }›",
    "‹v', a' = call R [n, V, F, I]; v'›",
];

const MATRICES: &[&str] = &[
    "build n of [[n]] { i' => ⟨i':I | V⟩ }",
    "view M [0, 0] [n along 1, n along 0]",
    "view V [0] [n, n along 0]",
    "contract M M",
    "update M [I] V",
    "update M [I, I] F",
    "if C { ⟨| M⟩ } else { ⟨| M⟩ }",
    "for I [M] { m', i' => update m' [i'] (‹⟨m':M i':I | V⟩›) }",
    "scan associative n [V] { i' => index M [i'] } { s', x' => build n { j' => add (index s' [j']) (index x' [j']) } }",
    "histogram n [M] { i' => (mod i' 2), (index M [i']) } { s', x' => build n { j' => add (index s' [j']) (index x' [j']) } }",
];

/// The rest of a function `S` of `n`, `xs`, `a` and `k`, for when `k` is positive.
const RECURSIONS: &[&str] = &[
    "v', b' = call S [n, V, F, (sub k 1)]; ⟨v':V b':F | V F⟩",
    "call S [n, (update xs [k] F), F, (sub k 1)]",
    "v', b' = call S [n, xs, F, (sub k 1)]; w', c' = call S [n, v', b', (sub k 2)]; ⟨w':V c':F | V F⟩",
    "w' = build k { i' => v', b' = call S [n, V, F, i']; b' }; c' = index w' [0]; ⟨c':F | V F⟩",
];

const PARAMETERS: [(&str, Kind); 3] =
    [("xs", Kind::Vector), ("a", Kind::Float), ("m", Kind::Matrix)];

/// `main` takes `xs`, `a` and `m`, and gives a float and a vector.
pub fn program(random: &mut Rng) -> String {
    let fuel = random.usize(2..9);
    let mut writer =
        Writer { random, scope: Vec::new(), names: 0, fuel, functions: Vec::new(), calling: 0 };
    writer.scope = PARAMETERS.map(|(name, kind)| (name.into(), kind)).into();
    let body = writer.expand("⟨| F V⟩", "");
    format!(
        "{}\nfn main(xs: []f64, a: f64, m: [][]f64) {{ n = extent xs 0; {body} }}",
        writer.functions.join("\n")
    )
}

struct Writer<'a> {
    random: &'a mut Rng,
    scope: Vec<(String, Kind)>,
    names: usize,
    /// How many more forms may be used.
    fuel: usize,
    functions: Vec<String>,
    /// The number of the function that is being written.
    calling: usize,
}

impl Writer<'_> {
    fn number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn form(&mut self, forms: &[&str]) -> String {
        let (form, number) = (forms[self.random.usize(..forms.len())], self.number());
        self.expand(form, &number.to_string())
    }

    fn expand(&mut self, form: &str, number: &str) -> String {
        let (mut text, form) = (String::new(), form.replace('\'', number));
        let mut rest = form.chars();
        while let Some(next) = rest.next() {
            match next {
                '⟨' => {
                    text +=
                        &self.body(&rest.by_ref().take_while(|&it| it != '⟩').collect::<String>())
                }
                'C' => text += &format!("(lt (sin {}) 0.5321)", self.operand(Kind::Float)),
                '«' | '‹' => text += "if true { ",
                '»' => text += " } else { 0.0 }",
                '›' => text += " } else { xs }",
                'R' => text += &self.function(),
                'S' => text += &format!("f{}", self.calling),
                'I' | 'F' | 'V' | 'M' => text += &self.operand(kind(next)),
                _ => text.push(next),
            }
        }
        text
    }

    /// A name, most often a recent one, or a form.
    fn operand(&mut self, kind: Kind) -> String {
        if kind != Kind::Index && self.fuel > 0 && self.random.u8(..4) == 0 {
            return format!("({})", self.operation(kind));
        }
        let names: Vec<&String> =
            self.scope.iter().filter(|it| it.1 == kind).map(|it| &it.0).collect();
        match (kind, names.len()) {
            (Kind::Index, count) if count == 0 || self.random.bool() => {
                format!("(mod {} n)", self.random.u8(..6))
            }
            (Kind::Float, _) if self.random.u8(..12) == 0 => "0.25".into(),
            (Kind::Vector, _) if self.random.u8(..16) == 0 => {
                format!("(build n {{ i{} => 0.5 }})", self.number())
            }
            (Kind::Matrix, 0) => "(view xs [0] [n along 0, n])".into(),
            (_, count) => names[self.random.usize(..count).max(self.random.usize(..count))].clone(),
        }
    }

    fn operation(&mut self, kind: Kind) -> String {
        self.fuel = self.fuel.saturating_sub(1);
        self.form(match kind {
            Kind::Vector => VECTORS,
            Kind::Matrix => MATRICES,
            _ => FLOATS,
        })
    }

    fn body(&mut self, outline: &str) -> String {
        let (names, results) = outline.split_once('|').expect("a body has results");
        let depth = self.scope.len();
        for (name, letter) in names.split_whitespace().filter_map(|it| it.split_once(':')) {
            self.scope.extend(letter.chars().map(|letter| (name.into(), kind(letter))));
        }
        let results: Vec<Kind> =
            results.split_whitespace().flat_map(str::chars).map(kind).collect();
        let extras = [Kind::Float, Kind::Vector, Kind::Vector, Kind::Matrix];
        let extra = self.random.bool().then(|| extras[self.random.usize(..extras.len())]);
        let mut text = String::new();
        for &kind in extra.iter().chain(&results) {
            let value = match (self.fuel, kind) {
                (0, Kind::Float) => self.expand("add (mul (sin F) F) (index V [I])", ""),
                (0, _) => continue,
                _ => self.operation(kind),
            };
            let name = format!("t{}", self.number());
            text += &format!("{name} = {value}; ");
            self.scope.push((name, kind));
        }
        let last = |kind| self.scope.iter().rfind(|it| it.1 == kind).map(|it| it.0.clone());
        let mut operands: Vec<Option<String>> = results.iter().copied().map(last).collect();
        for (operand, &kind) in operands.iter_mut().zip(&results) {
            if operand.is_none() || self.random.u8(..6) == 0 {
                *operand = Some(self.operand(kind));
            }
        }
        self.scope.truncate(depth);
        text + &itertools::join(operands.into_iter().flatten(), ", ")
    }

    /// Writes a recursive function, and gives its name.
    fn function(&mut self) -> String {
        let own = PARAMETERS[..2].iter().map(|&(name, kind)| (name.into(), kind)).collect();
        let number = self.number();
        let outer =
            (std::mem::replace(&mut self.scope, own), std::mem::replace(&mut self.calling, number));
        let (step, base) = (self.form(RECURSIONS), self.expand("⟨| V F⟩", ""));
        self.functions.push(format!(
            "fn f{number}(n: i64, xs: []f64, a: f64, k: i64) -> ([]f64, f64) {{ if (le k 0) {{ {base} }} else {{ {step} }} }}"
        ));
        (self.scope, self.calling) = outer;
        format!("f{number}")
    }
}

fn kind(letter: char) -> Kind {
    match letter {
        'I' => Kind::Index,
        'F' => Kind::Float,
        'V' => Kind::Vector,
        _ => Kind::Matrix,
    }
}
