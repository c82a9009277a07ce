//! The IR's text form, which `docs/ir.md` describes. Sites are not part of it.

mod lex;
mod parse;
mod print;
#[cfg(test)]
mod tests;

pub use parse::parse;

use super::Order;

const ORDERS: [(Order, &str); 4] = [
    (Order::Disjoint, "disjoint"),
    (Order::Sequential, "sequential"),
    (Order::Associative, "associative"),
    (Order::Commutative, "commutative"),
];
