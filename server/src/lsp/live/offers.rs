//! The commands as lenses and code actions, and their results as messages: the way to them in a
//! client that knows nothing of skald.

use std::collections::HashMap;

use analysis::{File, Language, Span, TextRange};
use itertools::Itertools;
use serde_json::json;
use session::protocol::{Answer, DerivativeRequest, InputSource};
use session::selection::commands::{self, EVALUATE, Offer};
use session::selection::comments::{self, Comment};
use tower_lsp::lsp_types::{CodeLens, Command, Location, Range, Url};

use super::commands::{UNWATCH, WATCH, WRITE_RESULT};
use super::watches::{Shown, Watches};
use crate::lsp::workspace::Workspace;

/// How many notes a message lists.
const MOST_NOTES: usize = 40;

const WRITE_TITLE: &str = "Write result";

pub(super) fn lenses(workspace: &Workspace, watches: &Watches, uri: &Url) -> Option<Vec<CodeLens>> {
    let (db, file) = (&workspace.db, workspace.open_file(uri)?);
    let place = |range: TextRange| workspace.positions(file).range(TextRange::empty(range.start()));
    let lens = |range, command| CodeLens { range, command: Some(command), data: None };
    let mut lenses = Vec::new();
    let definitions = analysis::support(file.language(db)).definitions(db, file);
    let on_each_line = definitions.iter().counts_by(|it| place(it.name_range).start.line);
    for definition in definitions {
        let range = place(definition.name_range);
        let is_alone = on_each_line[&range.start.line] == 1;
        let subject = if is_alone { String::new() } else { format!(" {}", definition.name) };
        let differentiate = commands::Command::Differentiate(DerivativeRequest::default());
        for offered in
            [EVALUATE].into_iter().chain(definition.differentiable.then_some(differentiate))
        {
            let (name, title) = (offered.name(), offered.traits().title.to_owned() + &subject);
            lenses.push(lens(range, command(workspace, file, name, &title, range)));
        }
    }
    for Shown { id, is_pin, range, inline } in watches.shown(file.path(db)) {
        // A client that shows watches has the result beside the line already.
        let result = inline.filter(|_| !workspace.abilities.watches);
        let titled =
            |action: &str| result.as_ref().map_or(action.into(), |it| format!("{it} | {action}"));
        let range = place(range);
        if !is_pin {
            lenses.push(lens(
                range,
                command(workspace, file, WRITE_RESULT, &titled(WRITE_TITLE), range),
            ));
        } else if !workspace.abilities.watches {
            let argument = vec![json!({ "id": id })];
            lenses
                .push(lens(range, Command::new(titled("Unwatch"), UNWATCH.into(), Some(argument))));
        }
    }
    number_repeats(&mut lenses);
    Some(lenses)
}

/// One line may define a name twice, or hold two pins of one value.
fn number_repeats(lenses: &mut [CodeLens]) {
    let mut seen = HashMap::new();
    for CodeLens { range, command, .. } in lenses {
        let Some(Command { title, .. }) = command else { continue };
        let count = seen.entry((range.start.line, title.clone())).or_insert(0);
        *count += 1;
        if *count > 1 {
            *title += &format!(" ({count})");
        }
    }
}

/// What can be done with a selection, or with the `>>>` comment there.
pub fn actions(workspace: &Workspace, file: File, range: Range) -> Vec<Command> {
    let (db, selected) = (&workspace.db, workspace.positions(file).text_range(range));
    let is_comment = comment_at(workspace, file, selected).is_some();
    let (support, span) = (analysis::support(file.language(db)), Span { file, range: selected });
    let has_inputs = match support.unit(db, file, selected) {
        _ if is_comment => true,
        Ok(unit) => !unit.inputs.is_empty(),
        // A parametric module that this file doesn't apply. The worker finds it an instance.
        Err(_)
            if support.is_in_module(db, span) && support.definition_around(db, span).is_some() =>
        {
            true
        }
        Err(_) => return Vec::new(),
    };
    let can_vary = has_inputs && file.language(db) != Language::Heh;
    let offered = commands::Command::ALL
        .iter()
        .filter(|(_, it)| it.offer == Offer::Always || it.offer == Offer::WithInputs && can_vary);
    let mut all =
        offered.map(|(name, it)| command(workspace, file, name, it.title, range)).collect_vec();
    if is_comment {
        all.insert(0, command(workspace, file, WRITE_RESULT, WRITE_TITLE, range));
    } else if workspace.abilities.watches || workspace.abilities.refreshes_lenses {
        all.push(command(workspace, file, WATCH, "Watch", range));
    }
    all
}

pub(super) fn comment_at(workspace: &Workspace, file: File, range: TextRange) -> Option<Comment> {
    let (text, language) = (file.text(&workspace.db), file.language(&workspace.db));
    comments::at(text, analysis::support(language).comment_marker(), range)
}

fn command(workspace: &Workspace, file: File, name: &str, title: &str, range: Range) -> Command {
    let (uri, version) = (workspace.uri(file), workspace.version(file));
    let argument = json!({ "uri": uri, "range": range, "version": version, "show": true });
    Command::new(title.into(), name.into(), Some(vec![argument]))
}

/// All of an answer that fits in a message.
pub(super) fn message(answer: &Answer<Location, Range>) -> String {
    let generated = answer.inputs.iter().flatten().filter(|it| it.source == InputSource::Generated);
    let mut chosen =
        generated.map(|it| format!("{} = {}", it.name, session::printing::summary(&it.text)));
    let head = match (&answer.origin, chosen.join(", ").as_str()) {
        (None, _) => answer.summary.clone(),
        (Some(origin), "") => format!("{} ({origin})", answer.summary),
        (Some(origin), chosen) => format!("{} ({origin}: {chosen})", answer.summary),
    };
    let notes = answer.notes.iter().take(MOST_NOTES);
    let lines =
        notes.map(|note| format!("line {}: {}", note.location.range.end.line + 1, note.inline));
    [head].into_iter().chain(lines).join("\n")
}
