//! The commands that a worker runs on a selection. To add one, write its file and give it a row.

mod curve;
mod debug;
mod differentiate;
mod entry;
mod evaluate;
mod performance;
mod prompt;
mod tests;
mod visits;
mod watch;

use analysis::focus::Reach;

use super::Invocation;
use crate::protocol::{
    Curve, CurveRequest, DebugRequest, Debugging, DerivativeRequest, Derivatives, Entered,
    EntryRequest, Evaluation, Fingerprint, GradientCheck, NanSearch, NormalForm, OnBehalf,
    PerformanceRequest, Plain, Profile, Refusal, TestList, TestRequest, TestRun, TimedRequest,
    Timing, VariableRequest, commands,
};

commands! {
    /// A command on a selection, with its request.
    enum Command(&mut Invocation<'_>): Traits {
        Evaluate "skald.evaluate" (Plain) -> Evaluation = evaluate::run,
            traits("Evaluate", Offer::Always, Reach::InPlace);
        Differentiate "skald.differentiate" (DerivativeRequest) -> Derivatives = differentiate::run,
            traits("Differentiate", Offer::WithInputs, Reach::Guarded);
        Sensitivities "skald.sensitivities" (DerivativeRequest) -> Plain = differentiate::sensitivities,
            traits("Sensitivities", Offer::WithInputs, Reach::Call);
        CheckGradient "skald.checkGradient" (DerivativeRequest) -> GradientCheck = differentiate::check,
            traits("Check gradient", Offer::WithInputs, Reach::Guarded);
        FindNan "skald.findNaN" (DerivativeRequest) -> NanSearch = differentiate::find_nan,
            traits("Find the NaN", Offer::WithInputs, Reach::Guarded);
        Trace "skald.trace" (Plain) -> Evaluation = evaluate::trace,
            traits("Trace", Offer::Always, Reach::Call);
        Curve "skald.curve" (CurveRequest) -> Curve = curve::run,
            traits("Plot", Offer::Never, Reach::Guarded);
        Inputs "skald.inputs" (OnBehalf) -> Plain = prompt::inputs,
            traits("Find inputs", Offer::Never, Reach::InPlace);
        NormalForm "skald.normalForm" (PerformanceRequest) -> NormalForm = performance::normal_form,
            traits("Show normal form", Offer::Always, Reach::Guarded);
        Benchmark "skald.benchmark" (TimedRequest) -> Timing = performance::benchmark,
            traits("Benchmark", Offer::Always, Reach::Guarded);
        Profile "skald.profile" (TimedRequest) -> Profile = performance::profile,
            traits("Profile", Offer::Always, Reach::Guarded);
        CheckBinding "skald.checkBinding" (OnBehalf) -> Plain = prompt::check,
            traits("Check inputs", Offer::Never, Reach::InPlace);
        ListTests "skald.listTests" (Plain) -> TestList = tests::list,
            traits("List tests", Offer::OnFile, Reach::Alone);
        RunTest "skald.runTest" (TestRequest) -> TestRun = tests::run,
            traits("Run test", Offer::OnFile, Reach::Alone);
        Entry "entry" (EntryRequest) -> Entered = entry::run,
            traits("", Offer::Internal, Reach::Alone);
        Variable "skald.variable" (VariableRequest) -> Plain = debug::variable,
            traits("Find the variable", Offer::Never, Reach::Call);
        Debug "debug" (DebugRequest) -> Debugging = debug::run,
            traits("", Offer::Internal, Reach::Call);
        Fingerprint "fingerprint" (OnBehalf) -> Fingerprint = watch::fingerprint,
            traits("", Offer::Internal, Reach::InPlace);
    }
}

pub const EVALUATE: Command = Command::Evaluate(Plain {});

#[derive(Clone, Copy)]
pub struct Traits {
    /// Of its code action, and of its progress.
    pub title: &'static str,
    pub offer: Offer,
    /// What [`Invocation::resolve`] takes the selection to be.
    pub reach: Reach,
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
    /// Nowhere, and only a front end itself may ask for it.
    Internal,
}

pub fn find(name: &str) -> Option<Traits> {
    Command::ALL.iter().find(|(own, _)| *own == name).map(|&(_, traits)| traits)
}

const fn traits(title: &'static str, offer: Offer, reach: Reach) -> Traits {
    Traits { title, offer, reach }
}

fn reach_of(request: &OnBehalf) -> Result<Reach, Refusal> {
    let name = request.command.as_deref().unwrap_or(EVALUATE.name());
    let unknown = || Refusal::Malformed(format!("there is no command `{name}`"));
    Ok(find(name).ok_or_else(unknown)?.reach)
}
