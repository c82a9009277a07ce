//! Types and sizes as a user would write them.

use itertools::Itertools;

use super::{Arg, Arrow, Head, Param, PathStep, Scheme, Selector, Size, Ty, Unique, Var, is_tuple};
use crate::Db;
use crate::futhark::hir::{Liftedness, Prim};

/// How tightly something binds. An operator's level lies between `LOOSEST` and `PREFIX`.
type Level = u8;
const LOOSEST: Level = 0;
const BACKTICKS: Level = 1;
const PREFIX: Level = 20;
const APPLICATION: Level = 21;
const ATOM: Level = 22;

impl Ty {
    pub fn display(&self, db: &dyn Db) -> String {
        self.show(db, &Unique::No, LOOSEST)
    }

    /// In parentheses, unless it can stand as an argument without.
    pub(super) fn display_atom(&self, db: &dyn Db) -> String {
        self.show(db, &Unique::No, ATOM)
    }

    fn show(&self, db: &dyn Db, unique: &Unique, context: Level) -> String {
        if *unique == Unique::All && !matches!(self, Self::Prim(_)) {
            return wrap(format!("*{}", self.show(db, &Unique::No, PREFIX)), PREFIX, context);
        }
        let (text, level) = match self {
            Self::Error | Self::Open(_) => ("_".to_owned(), ATOM),
            Self::Prim(prim) => (prim.name().to_owned(), ATOM),
            Self::Param(var, _) => (var.name.to_string(), ATOM),
            Self::Array(size, element) => {
                (size.bracketed(db) + &element.show(db, &Unique::No, PREFIX), PREFIX)
            }
            Self::Record(fields) => {
                let parts = fields
                    .iter()
                    .map(|(name, ty)| (name, ty.show(db, unique.field(name), LOOSEST)));
                (record(parts.collect(), ":"), ATOM)
            }
            Self::Sum(constructors) => {
                let mut parts = constructors.iter().map(|(name, payload)| {
                    let payload = payload.iter().map(|ty| ty.show(db, &Unique::No, ATOM));
                    std::iter::once(format!("#{name}")).chain(payload).join(" ")
                });
                (parts.join(" | "), LOOSEST)
            }
            Self::Function(arrow) => (arrow.show(db), LOOSEST),
            Self::Abstract(name, _, args) => {
                let shown = args.iter().map(|arg| match arg {
                    Arg::Size(size) => size.bracketed(db),
                    Arg::Type(ty) => ty.show(db, &Unique::No, ATOM),
                });
                let text =
                    std::iter::once(name.qualified_name(db).to_string()).chain(shown).join(" ");
                (text, if args.is_empty() { ATOM } else { APPLICATION })
            }
        };
        wrap(text, level, context)
    }
}

impl Arrow {
    fn show(&self, db: &dyn Db) -> String {
        format!("{} -> {}", self.display_param(db), self.display_result(db))
    }

    /// What precedes the arrow, with its name and `*`.
    pub fn display_param(&self, db: &dyn Db) -> String {
        let consumed = if self.consumes { Unique::All } else { Unique::No };
        match &self.name {
            Some(name) => format!("({}: {})", name.name, self.param.show(db, &consumed, LOOSEST)),
            None => self.param.show(db, &consumed, PREFIX),
        }
    }

    /// What follows the arrow, with its `?[n].` and `*`s.
    pub fn display_result(&self, db: &dyn Db) -> String {
        quantified(db, &self.exists, &self.result, &self.unique)
    }
}

impl Scheme {
    /// As a `val` spec has it, without the keyword: `reverse [n] 't : [n]t -> [n]t`.
    pub fn display(&self, db: &dyn Db, name: &str) -> String {
        let separator = if self.params.is_empty() { ":" } else { " :" };
        format!("{name}{}{separator} {}", self.display_params(), self.display_type(db))
    }

    /// Each with a space before it.
    pub fn display_params(&self) -> String {
        self.params.iter().map(|param| format!(" {}", param.display())).join("")
    }

    pub fn display_type(&self, db: &dyn Db) -> String {
        quantified(db, &self.exists, &self.ty, &Unique::No)
    }
}

impl Param {
    pub fn display(&self) -> String {
        match self {
            Self::Size(var) => format!("[{}]", var.name),
            Self::Type(var, Liftedness::Unlifted) => format!("'{}", var.name),
            Self::Type(var, Liftedness::SizeLifted) => format!("'~{}", var.name),
            Self::Type(var, Liftedness::Lifted) => format!("'^{}", var.name),
        }
    }
}

impl Size {
    pub fn display(&self, db: &dyn Db) -> String {
        self.show(db, LOOSEST)
    }

    /// In parentheses, unless it's a single name, number or the like.
    pub fn display_atom(&self, db: &dyn Db) -> String {
        self.show(db, ATOM)
    }

    pub(super) fn bracketed(&self, db: &dyn Db) -> String {
        if *self.head() == Head::Any { "[]".to_owned() } else { format!("[{}]", self.display(db)) }
    }

    fn show(&self, db: &dyn Db, context: Level) -> String {
        let operand = |index: usize, level| self.operands()[index].show(db, level);
        let all = |level| self.operands().iter().map(move |operand| operand.show(db, level));
        let infix = |operator: &str, first: usize| {
            let level = operator_level(operator);
            (
                format!("{} {operator} {}", operand(first, level), operand(first + 1, level + 1)),
                level,
            )
        };
        let (text, level) = match self.head() {
            Head::Any => ("_".to_owned(), ATOM),
            Head::Int(value, _) => (value.to_string(), if *value < 0 { PREFIX } else { ATOM }),
            Head::Float(bits, Prim::F64) => (format!("{:?}", f64::from_bits(*bits)), ATOM),
            Head::Float(bits, prim) => {
                (format!("{:?}{}", f64::from_bits(*bits), prim.name()), ATOM)
            }
            Head::Bool(value) => (value.to_string(), ATOM),
            Head::Var(_) | Head::Global(_) | Head::Builtin(_) => match self.symbol(db) {
                Some(symbol) => (format!("({symbol})"), ATOM),
                None => (self.name(db).unwrap_or_default(), ATOM),
            },
            Head::Existential(constant, index) => {
                (format!("<{}>{}", constant.qualified_name(db), "'".repeat(*index)), ATOM)
            }
            Head::Binary(operator) => infix(operator.name(), 0),
            Head::Negate => (format!("-{}", operand(0, APPLICATION)), PREFIX),
            Head::Not => (format!("!{}", operand(0, APPLICATION)), PREFIX),
            Head::Apply => match self.operands()[0].symbol(db) {
                Some(symbol) if self.operands().len() == 3 => infix(&symbol, 1),
                _ => (all(ATOM).join(" "), APPLICATION),
            },
            Head::RightSection => {
                let operator = self.operands()[0]
                    .symbol(db)
                    .unwrap_or_else(|| format!("`{}`", operand(0, ATOM)));
                (format!("({operator} {})", operand(1, PREFIX)), ATOM)
            }
            Head::PathSection(path) => {
                let mut operands = all(BACKTICKS);
                let steps = path.iter().map(|step| match step {
                    PathStep::Field(name) => format!(".{name}"),
                    PathStep::Index(selectors) => {
                        format!("[{}]", subscripts(selectors, &mut operands))
                    }
                });
                (format!("(.{})", steps.collect::<String>().trim_start_matches('.')), ATOM)
            }
            Head::Update(path) => {
                let [record, value] = [0, 1].map(|index| operand(index, ATOM));
                (format!("{record} with {} = {value}", path.join(".")), LOOSEST)
            }
            Head::Record(names) => (record(names.iter().zip(all(LOOSEST)).collect(), " ="), ATOM),
            Head::Field(name) => (format!("{}.{name}", operand(0, ATOM)), ATOM),
            Head::Array => (format!("[{}]", all(LOOSEST).join(", ")), ATOM),
            Head::Index(selectors) => (
                format!("{}[{}]", operand(0, ATOM), subscripts(selectors, all(BACKTICKS).skip(1))),
                ATOM,
            ),
            Head::Range(kind) => {
                let mut bounds: Vec<String> = all(ATOM).collect();
                let end = bounds.pop().unwrap_or_default();
                (format!("{}{}{end}", bounds.join(".."), kind.symbol()), LOOSEST)
            }
            Head::Constructor(name) => (
                std::iter::once(format!("#{name}")).chain(all(ATOM)).join(" "),
                if self.operands().is_empty() { ATOM } else { APPLICATION },
            ),
            Head::If => {
                let [condition, then, otherwise] = [0, 1, 2].map(|index| operand(index, LOOSEST));
                (format!("if {condition} then {then} else {otherwise}"), LOOSEST)
            }
        };
        wrap(text, level, context)
    }

    fn name(&self, db: &dyn Db) -> Option<String> {
        match self.head() {
            Head::Var(var) => Some(var.name.to_string()),
            Head::Global(global) => Some(global.qualified_name(db).to_string()),
            Head::Builtin(operator) => Some(operator.name().to_owned()),
            _ => None,
        }
    }

    /// Its name, if it's an operator. An unknown size ends in `>` too, but is never one.
    fn symbol(&self, db: &dyn Db) -> Option<String> {
        let is_symbol = |c: char| "+-*/%=!><|&^.".contains(c);
        self.name(db).filter(|name| {
            !name.starts_with('<') && name.ends_with(is_symbol) || name.chars().all(is_symbol)
        })
    }
}

fn wrap(text: String, level: Level, context: Level) -> String {
    if level < context { format!("({text})") } else { text }
}

fn quantified(db: &dyn Db, exists: &[Var], ty: &Ty, unique: &Unique) -> String {
    if exists.is_empty() {
        return ty.show(db, unique, LOOSEST);
    }
    format!(
        "?{}.{}",
        exists.iter().map(|var| format!("[{}]", var.name)).join(""),
        ty.show(db, unique, PREFIX)
    )
}

fn record(fields: Vec<(&super::Name, String)>, separator: &str) -> String {
    if is_tuple(fields.iter().map(|(name, _)| *name)) {
        return format!("({})", fields.iter().map(|(_, part)| part).join(", "));
    }
    format!(
        "{{{}}}",
        fields.iter().map(|(name, part)| format!("{name}{separator} {part}")).join(", ")
    )
}

fn subscripts(selectors: &[Selector], mut operands: impl Iterator<Item = String>) -> String {
    let mut next = |present: bool| present.then(|| operands.next()).flatten().unwrap_or_default();
    let mut shown = selectors.iter().map(|selector| match *selector {
        Selector::At => next(true),
        Selector::Slice { start, end, stride: false } => format!("{}:{}", next(start), next(end)),
        Selector::Slice { start, end, stride } => {
            format!("{}:{}:{}", next(start), next(end), next(stride))
        }
    });
    shown.join(", ")
}

/// An operator binds as the built-in one that it starts with.
fn operator_level(operator: &str) -> Level {
    const LEVELS: [(&str, Level); 18] = [
        ("||", 2),
        ("&&", 3),
        ("<<", 6),
        (">>", 6),
        ("|>", BACKTICKS),
        ("<|", BACKTICKS),
        ("**", 9),
        ("<", 4),
        (">", 4),
        ("=", 4),
        ("!", 4),
        ("&", 5),
        ("^", 5),
        ("|", 5),
        ("+", 7),
        ("-", 7),
        ("*", 8),
        ("/", 8),
    ];
    let symbol = operator
        .trim_start_matches(|c: char| c.is_alphanumeric() || "_'.".contains(c))
        .replace('%', "/");
    LEVELS
        .iter()
        .find(|(prefix, _)| symbol.starts_with(prefix))
        .map_or(BACKTICKS, |(_, level)| *level)
}
