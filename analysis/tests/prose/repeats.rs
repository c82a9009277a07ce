//! The shorthand in which a document writes a very long program.

/// Writes out each `⟪text⟫×count`.
pub fn expand(text: &str) -> String {
    let Some((before, rest)) = text.split_once('⟪') else { return text.to_owned() };
    let (repeated, rest) = rest.split_once("⟫×").expect("a repeat ends with `⟫×`");
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let count = rest[..rest.len() - after.len()].parse().expect("a repeat has a count");
    format!("{before}{}{}", repeated.repeat(count), expand(after))
}
