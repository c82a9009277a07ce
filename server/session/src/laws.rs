//! The warning for a fold that breaks one of its laws.

use analysis::{Db, Diagnostic};
use engine::{BrokenLaw, Data, Law};

use crate::printing::Printed;

/// In bytes, for each value of the example.
const LONGEST_VALUE: usize = 80;

pub fn warning(db: &dyn Db, BrokenLaw { span, name, law }: &BrokenLaw) -> Diagnostic {
    let show =
        |data: &Data| Printed { language: span.file.language(db), data }.start(LONGEST_VALUE);
    let (message, example, cause) = match law {
        Law::Associativity { elements, groupings } => {
            let ([a, b, c], [left, right]) =
                (elements.each_ref().map(show), groupings.each_ref().map(show));
            (
                format!("the operator of this `{name}` isn't associative"),
                format!(
                    "with a = {a}, b = {b} and c = {c}, `op (op a b) c` is {left}, but `op a (op b c)` is {right}"
                ),
                "groups the elements in its own way",
            )
        }
        Law::Neutrality { operands, element, result } => {
            let [a, b] = operands.each_ref().map(show);
            (
                format!("the start of this `{name}` isn't neutral"),
                format!(
                    "the operator makes {} of {a} and {b}, where it should give {}",
                    show(result),
                    show(element)
                ),
                "may use the start any number of times",
            )
        }
    };
    Diagnostic::warning(BrokenLaw::CODE, *span, message)
        .with_label(example)
        .with_hint(format!("a GPU {cause}, and so may give another answer"))
        .with_hint("to go through the elements in order, use `foldl` or a `loop`")
}
