//! The words for a gradient check and for a search for a NaN. `names` are those of the inputs.

use engine::gradient::{Check, Direction, Fault, Search};
use serde_json::{Value, json};

use crate::printing::float_json;

pub fn of_check(check: &Check, names: &[String]) -> String {
    let Some(worst) = &check.worst else { return "the inputs have no elements to compare".into() };
    let subject = if check.is_weighted {
        "the gradient of a weighted sum of the result"
    } else {
        "the gradient"
    };
    let verdict = if check.agrees() { "agrees with" } else { "differs from" };
    let extent = match (check.compared, check.elements) {
        (1, 1) => "1 element".into(),
        (compared, elements) if compared == elements => format!("{elements} elements"),
        (compared, elements) => format!("{compared} of {elements} elements"),
    };
    format!(
        "{subject} {verdict} central differences ({extent})\n\
         worst: {}{} has the derivative {:?} and the difference {:?}, a relative error of {:.1e}",
        names[worst.input], worst.path, worst.derivative, worst.difference, worst.error
    )
}

pub fn worst_json(check: &Check, names: &[String]) -> Option<Value> {
    let worst = check.worst.as_ref()?;
    Some(json!({
        "input": names[worst.input],
        "path": worst.path,
        "index": worst.index,
        "derivative": float_json(worst.derivative),
        "difference": float_json(worst.difference),
        "error": float_json(worst.error),
    }))
}

pub fn of_search(search: &Search, names: &[String]) -> String {
    let subject = |is_in_gradient| if is_in_gradient { "gradient" } else { "value" };
    match search {
        Search::Finite { has_gradient: true } => "the value and the gradient are finite".into(),
        Search::Finite { has_gradient: false } => "the value is finite".into(),
        Search::Input(input) => format!("the input `{}` isn't finite to begin with", names[*input]),
        Search::Unexplained { is_in_gradient } => {
            format!(
                "the {} isn't finite, but no single operation made it so",
                subject(*is_in_gradient)
            )
        }
        Search::Found(fault) => {
            let (what, result) = (applied(fault), fault.result);
            let cause = match (fault.seed, fault.direction) {
                (None, _) => format!("{what} gives {result}"),
                (Some(seed), Direction::Adjoint) => {
                    format!("the slope of {what} turns the adjoint {seed} into {result}")
                }
                (Some(seed), _) => {
                    format!("the slope of {what} turns the tangent {seed} into {result}")
                }
            };
            format!(
                "{cause}, in the {} pass\nso the {} isn't finite",
                pass(fault),
                subject(fault.is_in_gradient)
            )
        }
    }
}

pub fn pass(fault: &Fault) -> &'static str {
    if fault.direction == Direction::Adjoint { "backward" } else { "forward" }
}

fn applied(Fault { operation, operands, .. }: &Fault) -> String {
    match operands[..] {
        [a, b] if !operation.starts_with(char::is_alphabetic) => format!("{a} {operation} {b}"),
        _ => format!("{operation}({})", itertools::join(operands, ", ")),
    }
}
