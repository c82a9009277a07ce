//! The words for a gradient check and for a search for a NaN. `names` are those of the inputs.

use engine::gradient::{Check, Culprit, Direction, Quantity, Search, Verdict};

use crate::protocol::{Comparison, GradientCheck};

pub fn of_check(check: &Check, names: &[String]) -> String {
    let Some(worst) = &check.worst else { return "the inputs have no elements to compare".into() };
    let subject = if check.is_weighted {
        "the gradient of a weighted sum of the result"
    } else {
        "the gradient"
    };
    let verdict = match check.verdict() {
        Verdict::Agrees => format!("{subject} agrees with central differences"),
        Verdict::Differs => format!("{subject} differs from central differences"),
        Verdict::Inconclusive => {
            format!("can't tell at this precision or step whether {subject} is right")
        }
    };
    let extent = match (check.compared, check.elements) {
        (1, 1) => "1 element".into(),
        (compared, elements) if compared == elements => format!("{elements} elements"),
        (compared, elements) => format!("{compared} of {elements} elements"),
    };
    format!(
        "{verdict} ({extent})\n\
         worst: {}{} has the derivative {:?} and the difference {:?}, a relative error of {:.1e}",
        names[worst.input], worst.path, worst.derivative, worst.difference, worst.error
    )
}

pub fn check_details(check: &Check, names: &[String]) -> GradientCheck {
    let worst = check.worst.as_ref().map(|worst| Comparison {
        input: names[worst.input].clone(),
        path: worst.path.clone(),
        index: worst.index.clone(),
        derivative: worst.derivative.into(),
        difference: worst.difference.into(),
        error: worst.error.into(),
    });
    GradientCheck { agrees: check.agrees(), conclusive: check.is_conclusive(), worst }
}

pub fn of_search(search: &Search, names: &[String]) -> String {
    let subject = |quantity| match quantity {
        Quantity::Value => "value",
        Quantity::Gradient => "gradient",
        Quantity::Hessian => "Hessian",
    };
    match search {
        Search::Finite(Quantity::Value) => "the value is finite".into(),
        Search::Finite(Quantity::Gradient) => "the value and the gradient are finite".into(),
        Search::Finite(Quantity::Hessian) => {
            "the value, the gradient and the Hessian are finite".into()
        }
        Search::Input(input) => format!("the input `{}` isn't finite to begin with", names[*input]),
        Search::Unexplained(quantity) => {
            format!("the {} isn't finite, but no single operation made it so", subject(*quantity))
        }
        Search::Found(culprit) => {
            let (what, result) = (applied(culprit.operation, &culprit.operands), culprit.result);
            let cause = match (culprit.seed, culprit.direction) {
                (None, _) => format!("{what} gives {result}"),
                (Some(seed), Direction::Adjoint) => {
                    format!("the slope of {what} turns the adjoint {seed} into {result}")
                }
                (Some(seed), _) => {
                    format!("the slope of {what} turns the tangent {seed} into {result}")
                }
            };
            let (pass, subject) = (pass(culprit), subject(culprit.quantity));
            format!("{cause}, in the {pass} pass\nso the {subject} isn't finite")
        }
    }
}

/// A line to add, with the calls and the loops around a moment, if it's in any.
pub fn of_moment(moment: &engine::Moment) -> String {
    let named = moment.frames.iter().filter(|it| !it.name.is_empty() || !it.turns.is_empty());
    let frames = named.map(|frame| frame.title("the expression")).collect::<Vec<_>>();
    if frames.is_empty() {
        String::new()
    } else {
        format!("\nin {}", frames.join(", called from "))
    }
}

fn pass(culprit: &Culprit) -> &'static str {
    if culprit.direction == Direction::Adjoint { "backward" } else { "forward" }
}

pub fn applied(operation: &str, operands: &[engine::ir::Scalar]) -> String {
    match operands {
        [a, b] if !operation.starts_with(char::is_alphabetic) => format!("{a} {operation} {b}"),
        _ => format!("{operation}({})", itertools::join(operands, ", ")),
    }
}
