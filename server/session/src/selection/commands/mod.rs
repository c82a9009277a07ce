//! The commands that a worker runs on a selection. To add one, write its file and give it a row.

mod curve;
mod differentiate;
mod evaluate;
mod performance;
mod prompt;
mod tests;
mod watch;

use analysis::focus::Reach;

use super::{Context, Reply};

pub const EVALUATE: &str = "skald.evaluate";
pub const DIFFERENTIATE: &str = "skald.differentiate";
const SENSITIVITIES: &str = "skald.sensitivities";
const CHECK: &str = "skald.checkGradient";
const FIND_NAN: &str = "skald.findNaN";
pub const TRACE: &str = "skald.trace";
pub const CHECK_BINDING: &str = "skald.checkBinding";
pub const INPUTS: &str = "skald.inputs";
/// For the server's own use.
pub const FINGERPRINT: &str = "fingerprint";

pub struct Command {
    pub name: &'static str,
    /// Of its code action, and of its progress.
    pub title: &'static str,
    pub offer: Offer,
    /// What [`Context::resolve`] takes the selection to be.
    pub reach: Reach,
    pub run: fn(&mut Context<'_>) -> Reply,
}

/// Where a command is a code action.
#[derive(Clone, Copy, PartialEq)]
pub enum Offer {
    Always,
    /// On a selection that has inputs, in a language that has floats.
    WithInputs,
    Never,
    /// Nowhere, and it takes a whole file, which needn't be open, in place of a selection.
    OnFile,
}

pub const ALL: &[Command] = &[
    command(EVALUATE, "Evaluate", Offer::Always, Reach::InPlace, evaluate::run),
    command(DIFFERENTIATE, "Differentiate", Offer::WithInputs, Reach::Guarded, differentiate::run),
    command(
        SENSITIVITIES,
        "Sensitivities",
        Offer::WithInputs,
        Reach::Call,
        differentiate::sensitivities,
    ),
    command(CHECK, "Check gradient", Offer::WithInputs, Reach::Guarded, differentiate::check),
    command(FIND_NAN, "Find the NaN", Offer::WithInputs, Reach::Guarded, differentiate::find_nan),
    command(TRACE, "Trace", Offer::Always, Reach::Call, evaluate::trace),
    command("skald.curve", "Plot", Offer::Never, Reach::Guarded, curve::run),
    command(INPUTS, "Find inputs", Offer::Never, Reach::InPlace, prompt::inputs),
    command(
        "skald.normalForm",
        "Show normal form",
        Offer::Always,
        Reach::Guarded,
        performance::normal_form,
    ),
    command("skald.benchmark", "Benchmark", Offer::Always, Reach::Guarded, performance::benchmark),
    command(CHECK_BINDING, "Check inputs", Offer::Never, Reach::InPlace, prompt::check),
    command("skald.listTests", "List tests", Offer::OnFile, Reach::Alone, tests::list),
    command("skald.runTest", "Run test", Offer::OnFile, Reach::Alone, tests::run),
    command(FINGERPRINT, "", Offer::Never, Reach::InPlace, watch::fingerprint),
];

pub fn find(name: &str) -> Option<&'static Command> {
    ALL.iter().find(|command| command.name == name)
}

const fn command(
    name: &'static str,
    title: &'static str,
    offer: Offer,
    reach: Reach,
    run: fn(&mut Context<'_>) -> Reply,
) -> Command {
    Command { name, title, offer, reach, run }
}

/// The reach of the command that another is asked about, in its field `command`.
fn reach_asked_for(cx: &Context<'_>) -> Result<Reach, super::Refusal> {
    let name = cx.question.fields["command"].as_str().unwrap_or(EVALUATE);
    let unknown = || super::Refusal::Malformed(format!("there is no command `{name}`"));
    Ok(find(name).ok_or_else(unknown)?.reach)
}
