//! What earlier preludes had, and how to write it now.

use syntax::TextRange;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode};

use crate::{Db, Diagnostic, Edit, Span};

pub struct Former {
    name: &'static str,
    /// Follows the name in a sentence.
    pub fate: &'static str,
    /// By how many arguments a call has, what takes its place. `$1` is its first.
    rewrites: &'static [(usize, &'static str)],
}

const LOST_SIZES: &str = "no longer takes sizes as arguments, but reads them from its array's type";
const LOST_STREAM: &str = "has left the prelude: use `map` and `reduce`";

const FORMER: &[Former] = &[
    Former {
        name: "flatten_to",
        fate: "has left the prelude: use `flatten`, and `sized` to name the length",
        rewrites: &[(2, "sized $1 (flatten $2)"), (1, "(flatten >-> sized $1)")],
    },
    Former {
        name: "concat_to",
        fate: "has left the prelude: use `concat`, and `sized` to name the length",
        rewrites: &[(3, "sized $1 (concat $2 $3)"), (1, "(\\as bs -> sized $1 (concat as bs))")],
    },
    Former {
        name: "unflatten",
        fate: LOST_SIZES,
        rewrites: &[(3, "unflatten (sized ($1 * $2) $3)"), (2, "(sized ($1 * $2) >-> unflatten)")],
    },
    Former {
        name: "unflatten_3d",
        fate: LOST_SIZES,
        rewrites: &[
            (4, "unflatten_3d (sized ($1 * $2 * $3) $4)"),
            (3, "(sized ($1 * $2 * $3) >-> unflatten_3d)"),
        ],
    },
    Former {
        name: "unflatten_4d",
        fate: LOST_SIZES,
        rewrites: &[
            (5, "unflatten_4d (sized ($1 * $2 * $3 * $4) $5)"),
            (4, "(sized ($1 * $2 * $3 * $4) >-> unflatten_4d)"),
        ],
    },
    Former {
        name: "split",
        fate: LOST_SIZES,
        rewrites: &[(2, "(take $1 $2, drop $1 $2)"), (1, "(\\as -> (take $1 as, drop $1 as))")],
    },
    Former {
        name: "gen_reduce",
        fate: "is now called `reduce_by_index`",
        rewrites: &[(0, "reduce_by_index")],
    },
    Former {
        name: "unsafe",
        fate: "is now the attribute `#[unsafe]`",
        rewrites: &[(0, "#[unsafe]")],
    },
    Former {
        name: "reshape",
        fate: "has left the language: use `flatten` and `unflatten`",
        rewrites: &[],
    },
    Former { name: "rearrange", fate: "has left the language: use `transpose`", rewrites: &[] },
    Former { name: "map_stream", fate: LOST_STREAM, rewrites: &[] },
    Former { name: "map_stream_per", fate: LOST_STREAM, rewrites: &[] },
    Former { name: "reduce_stream", fate: LOST_STREAM, rewrites: &[] },
    Former { name: "reduce_stream_per", fate: LOST_STREAM, rewrites: &[] },
    Former { name: "stream_map", fate: LOST_STREAM, rewrites: &[] },
    Former { name: "stream_red", fate: LOST_STREAM, rewrites: &[] },
];

pub const FIX_TITLE: &str = "Rewrite for today's prelude";

pub fn former(name: &str) -> Option<&'static Former> {
    FORMER.iter().find(|it| it.name == name)
}

/// The error for a name that is gone.
pub fn removed(db: &dyn Db, span: Span) -> Option<Diagnostic> {
    let Former { name, fate, .. } = former(&span.file.text(db)[span.range])?;
    let error = Diagnostic::error("unknown-name", span, format!("`{name}` {fate}"));
    Some(rewrite(db, span).into_iter().fold(error, |it, edit| it.with_fix(FIX_TITLE, vec![edit])))
}

/// Replaces the use of the name at `span`, with the arguments that it's given.
pub fn rewrite(db: &dyn Db, span: Span) -> Option<Edit> {
    let text = span.file.text(db);
    let args = arguments(db, span);
    let rewrites = former(&text[span.range])?.rewrites;
    let &(count, template) = rewrites.iter().find(|(count, _)| *count <= args.len())?;
    let mut pieces = template.split('$');
    let mut filled = pieces.next()?.to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at(1);
        filled.extend([&text[args[number.parse::<usize>().ok()? - 1]], rest]);
    }
    let range = args[..count].iter().fold(span.range, |range, arg| range.cover(*arg));
    Some(Edit { range, text: filled })
}

fn arguments(db: &dyn Db, Span { file, range }: Span) -> Vec<TextRange> {
    let root = SyntaxNode::new_root(file.parse(db).green.clone());
    let call = root.covering_element(range).ancestors().find(|it| it.text_range() != range);
    let call = call.filter(|it| {
        it.kind() == SyntaxKind::ApplyExpr && it.text_range().start() == range.start()
    });
    let parts =
        call.iter().flat_map(SyntaxNode::children).filter(|it| ast::Expr::can_cast(it.kind()));
    parts.skip(1).map(|it| it.text_range()).collect()
}
