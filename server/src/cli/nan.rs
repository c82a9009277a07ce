//! `--find-nan`, on `skald eval` and `skald grad`.

use std::io::Write;

use analysis::Db;
use engine::Engine;
use engine::gradient::{Problem, Quantity, Search};
use serde_json::json;
use session::verdicts;

use super::Options;
use super::arguments::Context;
use super::evaluate::typed_request;
use super::failure::Failure;

/// With arguments, it searches the gradient too.
pub fn run(
    context: &Context,
    text: &str,
    arguments: &[String],
    options: Options,
) -> Result<(), Failure> {
    let db: &dyn Db = &*super::database();
    let (request, mut engine) =
        (&typed_request(db, context, text, arguments, options)?, Engine::default());
    let last = if arguments.is_empty() { Quantity::Value } else { Quantity::Gradient };
    let search = engine.find_nan(Problem { db, request, with: None }, last);
    let search = search.map_err(|error| Failure::report(db, error))?;
    let names: Vec<String> = (1..=arguments.len()).map(|it| format!("<argument {it}>")).collect();
    let is_finite = matches!(search, Search::Finite(_));
    let (mut text, mut reply) =
        (verdicts::of_search(&search, &names), json!({ "finite": is_finite }));
    if let Search::Found(culprit) = &search {
        let (file, start) = (culprit.span.file, culprit.span.range.start());
        let (path, line) =
            (file.path(db).display(), analysis::line_index(db, file).line_col(start).line + 1);
        text = format!("{path}:{line}: {text}");
        (reply["file"], reply["line"]) = (path.to_string().into(), line.into());
        if let Some(moment) = &culprit.moment {
            text += &verdicts::of_moment(moment);
            reply["when"] = moment.when().into();
        }
    }
    reply["text"] = text.as_str().into();
    writeln!(std::io::stdout(), "{}", if context.json { reply.to_string() } else { text })?;
    if is_finite { Ok(()) } else { Err(Failure::Reported) }
}
