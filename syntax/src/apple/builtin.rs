//! The one table of builtins, from which the lexer, the parser, hover and completion all read.

/// Where a builtin stands among its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A function value like any other.
    Prefix,
    Infix(Fixity),
    /// An infix operator whose left operand is already there: `ℯ` and `⅟`.
    Shorthand(Fixity),
    /// After a function and before this many single items: `f/ₒ z v`.
    Adverb(usize),
    /// `u f⊗ v`.
    Outer,
    /// `t->N`.
    Postfix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixity {
    pub level: u8,
    pub left_associative: bool,
}

impl Fixity {
    /// Whether, in `a p b q c` where this is `p`, `p` is applied first.
    pub fn applies_before(self, next: Fixity) -> bool {
        self.level > next.level
            || self.level == next.level && self.left_associative && next.left_associative
    }
}

const fn left(level: u8) -> Form {
    Form::Infix(Fixity { level, left_associative: true })
}

const fn right(level: u8) -> Form {
    Form::Infix(Fixity { level, left_associative: false })
}

const AS_POWER: Form = Form::Shorthand(Fixity { level: 8, left_associative: false });
const AS_DIVISION: Form = Form::Shorthand(Fixity { level: 7, left_associative: true });

struct Entry {
    name: &'static str,
    spellings: &'static [&'static str],
    form: Form,
    usage: &'static str,
    description: &'static str,
}

impl Builtin {
    pub fn from_spelling(text: &str) -> Option<Builtin> {
        Self::ALL.iter().copied().find(|builtin| builtin.spellings().contains(&text))
    }

    /// Its name in English.
    pub fn name(self) -> &'static str {
        self.entry().name
    }

    /// The usual spelling, then the one in ASCII if that differs.
    pub fn spellings(self) -> &'static [&'static str] {
        self.entry().spellings
    }

    pub fn glyph(self) -> &'static str {
        self.spellings()[0]
    }

    /// The form of [`Builtin::glyph`].
    pub fn form(self) -> Form {
        self.entry().form
    }

    /// The builtin among the operands that [`Builtin::description`] names.
    pub fn usage(self) -> &'static str {
        self.entry().usage
    }

    /// Markdown.
    pub fn description(self) -> &'static str {
        self.entry().description
    }

    fn entry(self) -> &'static Entry {
        &ENTRIES[self as usize]
    }
}

macro_rules! builtins {
    ($($variant:ident $name:literal $spellings:tt $form:expr, $usage:literal $text:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin { $($variant),* }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];
        }

        const ENTRIES: &[Entry] = &[$(Entry {
            name: $name, spellings: &$spellings, form: $form, usage: $usage, description: $text,
        }),*];
    };
}

use Form::{Adverb, Outer, Postfix, Prefix};

builtins! {
    Add "add" ["+"] left(6), "a+b" "Adds two numbers. Integers wrap round.";
    Subtract "subtract" ["-"] left(6), "a-b" "Takes `b` from `a`. To negate, write `_`.";
    Multiply "multiply" ["*"] left(7), "a*b" "Multiplies two numbers. Integers wrap round.";
    Divide "divide" ["%"] left(7), "a%b" "Divides one float by another.";
    Quotient "quotient" ["/."] left(7), "a/.b"
        "Divides integers, dropping the fraction. Fails if `b` is 0.";
    Remainder "remainder" ["|"] left(7), "a|b"
        "What `a/.b` leaves over, signed like `a`. Fails if `b` is 0.";
    IntegerPower "integer power" ["^"] right(8), "a^n"
        "Raises `a` to a whole power. An integer to a negative power is 1.";
    Power "power" ["**"] right(8), "a**b" "Raises a float to any power.";
    Exponential "exponential" ["ℯ", "e:"] AS_POWER, "ℯ a"
        "Raises e to the power `a`. It binds as `**` does, so `ℯa^2` squares first.";
    Reciprocal "reciprocal" ["⅟"] AS_DIVISION, "⅟ a" "Divides 1 by `a`. As a function, write `(⅟)`.";
    Log "logarithm" ["_."] Prefix, "_. a" "The logarithm to base e.";
    Sqrt "square root" ["√"] Prefix, "√ a" "The square root of a float.";
    Sin "sine" ["sin."] Prefix, "sin. a" "The sine of an angle in radians.";
    Cos "cosine" ["cos."] Prefix, "cos. a" "The cosine of an angle in radians.";
    Tan "tangent" ["tan."] Prefix, "tan. a" "The tangent of an angle in radians.";
    Negate "negate" ["_"] Prefix, "_ a" "Flips the sign of a number.";
    Abs "absolute value" ["abs."] Prefix, "abs. a" "A number without its sign.";
    Max "maximum" ["⋉", ">."] left(6), "a⋉b" "The larger of two numbers.";
    Min "minimum" ["⋊", "<."] left(6), "a⋊b" "The smaller of two numbers.";
    Floor "floor" ["⌊", "|."] Prefix, "⌊ a" "The largest integer that isn't above a float.";
    ToFloat "to float" ["ℝ", "itof"] Prefix, "ℝ n" "Turns an integer into a float.";
    Less "less than" ["<"] right(4), "a<b" "Whether `a` is below `b`.";
    AtMost "less or equal" ["≤", "<="] right(4), "a≤b" "Whether `a` is at most `b`.";
    Greater "greater than" [">"] right(4), "a>b" "Whether `a` is above `b`.";
    AtLeast "greater or equal" ["≥", ">="] right(4), "a≥b" "Whether `a` is at least `b`.";
    Equal "equal" ["="] right(4), "a=b"
        "Whether two values are the same. Two arrays give a single boolean.";
    NotEqual "not equal" ["≠", "!="] right(4), "a≠b" "Whether two values differ anywhere.";
    And "and" ["∧"] right(3), "a∧b"
        "Whether both hold, or the bits that two integers share. Both sides are evaluated.";
    Or "or" ["∨"] right(2), "a∨b"
        "Whether either holds, or the bits set in either integer. Both sides are evaluated.";
    Xor "exclusive or" ["⊻"] left(6), "a⊻b"
        "Whether just one holds, or the bits in which two integers differ.";
    Not "not" ["¬"] Prefix, "¬ a" "Flips a boolean, or every bit of an integer.";
    ShiftLeft "shift left" ["<<"] left(8), "a<<n" "Moves the bits of `a` up by `n` modulo 64.";
    ShiftRight "shift right" [">>"] left(8), "a>>n"
        "Moves the bits of `a` down by `n` modulo 64, keeping its sign.";
    Even "even" ["even."] Prefix, "even. n" "Whether 2 divides an integer.";
    Odd "odd" ["odd."] Prefix, "odd. n" "Whether 2 leaves a remainder.";
    Field "field" ["->"] Postfix, "t->2" "Picks a field of a tuple. The first is number 1.";
    Compose "compose" ["∴"] right(9), "f∴g" "The function that applies `g`, and `f` to the outcome.";

    Range "integer range" ["⍳", "irange"] Prefix, "⍳ a b s"
        "Counts from `a` by `s`, as far as `b` inclusive. Fails if `s` is 0.";
    Linspace "float range" ["𝒻", "frange"] Prefix, "𝒻 a b k"
        "`k` floats at equal distances, the first being `a` and the last `b`.";
    Replicate "replicate" ["re:"] Prefix, "re: k v" "An array of `k` items, each of them `v`.";
    Generate "generate" ["gen."] Prefix, "gen. v f k"
        "An array of `k` items: `v`, and then `f` of the item before.";
    Recurrence "fibonacci" ["𝓕"] Prefix, "𝓕 u v f k"
        "An array of `k` items: `u`, `v`, and then `f` of the two items before, in their order.";
    Identity "identity matrix" ["👁️", "eye."] Prefix, "👁️ :: M ₃,₃ float"
        "Ones on the diagonal and zeros elsewhere, at the size that its type gives.";
    Random "random" ["𝔯", "rand."] Prefix, "𝔯 a b"
        "Uniform random numbers from `a` to `b`, in the shape that its type gives. \
         Only integers can reach `b`.";

    Size "size" [":"] Prefix, ": v" "How many elements `v` holds in all.";
    Length "length" ["𝓉"] Prefix, "𝓉 v" "How many items `v` has along its first axis.";
    First "first" ["{."] Prefix, "{. v" "The first item of an array whose type says that it has one.";
    Last "last" ["}."] Prefix, "}. v" "The last item of an array whose type says that it has one.";
    TryFirst "first, checked" ["{.?"] Prefix, "{.? v" "The first item. Fails if there is none.";
    TryLast "last, checked" ["}.?"] Prefix, "}.? v" "The last item. Fails if there is none.";
    Tail "tail" ["{:"] Prefix, "{: v" "Drops the first item, which the type must promise.";
    Init "init" ["}:"] Prefix, "}: v" "Drops the last item, which the type must promise.";
    TryTail "tail, if any" ["{:?"] Prefix, "{:? v" "Drops the first item, if there is one.";
    TryInit "init, if any" ["}:?"] Prefix, "}:? v" "Drops the last item, if there is one.";
    Index "index" ["˙"] left(9), "v˙k" "The item at `k`, counting from 0. Fails out of bounds.";
    Cons "prepend" ["⊲", "<|"] right(4), "e⊲v" "`v` with the item `e` before it.";
    Snoc "append" ["⊳", "|>"] right(4), "e⊳v" "`v` with the item `e` after it. `e` is written first.";
    Concatenate "concatenate" ["⧺", "++"] right(5), "u⧺v" "The items of `u`, then those of `v`.";
    Rotate "rotate" ["⊖"] right(5), "k⊖v"
        "Moves the first `k` items to the back. A negative `k` moves the last to the front.";
    Cycle "cycle" ["⊙", "cyc."] left(5), "v⊙k"
        "The items of `v`, `k` times over. In ASCII it is a prefix: `cyc. v k`.";
    Reverse "reverse" ["~"] Prefix, "~ v" "The items from last to first.";
    Transpose "transpose" ["⍉", "|:"] Prefix, "⍉ v"
        "Puts the axes in the opposite order, so that a matrix's rows become its columns.";
    Flatten "flatten" ["♭"] Prefix, "♭ v" "One vector of all the elements, row after row.";
    Enclose "add axis" ["♮"] Prefix, "♮ v" "An array whose only item is `v`.";
    Diagonal "diagonal" ["di."] Prefix, "di. m" "The diagonal of a square matrix, from the top left.";
    MatrixProduct "matrix product" ["%."] left(7), "a%.b" "Multiplies two matrices.";
    MatrixVector "matrix times vector" ["%:"] right(7), "a%:v"
        "The dot product of each row of `a` with `v`.";

    Map "map" ["'"] right(5), "f'v" "Applies `f` to each item.";
    Zip "zip" ["`"] Adverb(2), "f`u v" "Applies `f` to the items at each index of `u` and `v`.";
    Fold "fold" ["/"] right(9), "f/v"
        "Combines the items from the left, as `f total item`. The type must promise a first one.";
    FoldFrom "fold from seed" ["/ₒ", "/o"] Adverb(2), "f/ₒ z v"
        "Combines the items from the left, as `f total item`, with `z` as the first total.";
    FoldRight "fold right" ["/l"] Adverb(2), "f/l z v"
        "Combines the items from the right, as `f item total`, with `z` as the first total.";
    FoldAll "fold all" ["/*"] Adverb(2), "f/* z v"
        "Combines every element, row after row, as `f element total`, with `z` as the first total.";
    Scan "scan" ["Λ", "/\\"] Adverb(1), "f Λ v" "The running totals of `f/v`, one for each item.";
    ScanFrom "scan from seed" ["Λₒ", "/\\o"] Adverb(2), "f Λₒ z v"
        "`z`, and then the running total after each item.";
    Successive "successive pairs" ["\\~"] right(9), "f\\~v"
        "Applies `f` to each item and the one before it, so `(-)\\~v` gives the differences.";
    Iterate "iterate" ["^:"] Adverb(2), "f^:k v" "Passes `v` through `f`, `k` times.";
    Filter "filter" ["§", "#."] right(6), "p§v" "The items for which `p` holds.";
    Indices "indices where" ["⩪"] right(6), "p⩪v" "The index of each item for which `p` holds.";
    Find "find" ["@."] right(6), "p@.v" "The lowest index at which `p` holds, or else -1.";
    OuterProduct "outer product" ["⊗"] Outer, "u f⊗ v"
        "A table of `f` for every pairing of an element of `u` with one of `v`.";
    Windows "sliding windows" ["\\`"] right(9), "f\\`3 v"
        "Applies `f` to every run of that many neighbouring items.";
    Convolve "convolve" ["⨳"] right(9), "f⨳{3,3} v"
        "Applies `f` to every block of that size that fits inside the leading axes.";
    Rank "rank" ["`{"] Adverb(1), "f`{0,1∘[2]} u v"
        "Applies `f` to cells of each argument: `0` takes elements, `r` the first `r` axes, and \
         `r∘[…]` the listed axes. The other axes must agree, and come first in the result.";
}
