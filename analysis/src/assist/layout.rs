//! How a file lays out its lines, so that new text can follow suit.

use syntax::TextSize;

/// What precedes an offset on its line.
pub fn line_before(text: &str, offset: TextSize) -> &str {
    text[..offset.into()].rsplit('\n').next().unwrap_or_default()
}

/// The white space that starts the line of an offset.
pub fn indentation(text: &str, offset: TextSize) -> &str {
    let line = line_before(text, offset);
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn starts_line(text: &str, offset: TextSize) -> bool {
    indentation(text, offset) == line_before(text, offset)
}

/// That of the line of an offset or, for a last line without one, of the line before.
pub fn line_end(text: &str, offset: TextSize) -> &'static str {
    let offset = usize::from(offset);
    let feed = text[offset..].find('\n').map(|at| offset + at).or_else(|| text.rfind('\n'));
    if feed.is_some_and(|feed| text[..feed].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// One level of indentation: that of the file's first indented line.
pub fn indentation_step(text: &str) -> &str {
    let mut indented = text.lines().filter_map(|line| {
        let code = line.trim_start_matches([' ', '\t']);
        (!code.is_empty() && code.len() < line.len()).then(|| &line[..line.len() - code.len()])
    });
    indented.next().filter(|step| step.len() <= 4).unwrap_or("  ")
}

/// A line break, and the indentation that lines up with `offset` if that starts its line.
/// Otherwise a space. A fix puts this between what it adds and the text at `offset`.
pub fn separator_at(text: &str, offset: TextSize) -> &str {
    let before = &text[..offset.into()];
    let line = before.trim_end_matches([' ', '\t']);
    match line.strip_suffix("\r\n").or(line.strip_suffix('\n')) {
        Some(earlier) => &before[earlier.len()..],
        None => " ",
    }
}
