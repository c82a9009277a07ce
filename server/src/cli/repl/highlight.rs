//! Colours for the line being typed, from its tokens alone, so that a key costs no checking.

use analysis::Language;
use analysis::entries::{self, TokenClass};
use anstyle::{AnsiColor, Style};

pub fn highlighted(language: Language, line: &str) -> String {
    let painted = entries::classified(language, line).into_iter().map(|(range, class)| {
        let style = match class {
            TokenClass::Keyword => AnsiColor::Magenta.on_default(),
            TokenClass::Number => AnsiColor::Cyan.on_default(),
            TokenClass::Text => AnsiColor::Green.on_default(),
            TokenClass::Comment => Style::new().dimmed(),
            TokenClass::Space | TokenClass::Other => Style::new(),
        };
        format!("{style}{}{style:#}", &line[range])
    });
    painted.collect()
}
