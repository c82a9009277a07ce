//! Every builtin: on vectors, above rank 1, on tuples, on empty arrays, and where it fails.

use syntax::apple::{Builtin, ast, parse};

use super::*;

const SCALARS: &str = "
    (7+5, 7-5, 7*5, 7%2, 0x7fffffffffffffff+1) ⇒ (12, 2, 35, 3.5, -9223372036854775808)
    (17/.5, _17/.5, 17|5, _17|5, 17|_5) ⇒ (3, -3, 2, -2, 2)
    (3^4, 3^0, 3^_2, 2.0^_2, 1.5^3, 81**½) ⇒ (81, 1, 1, 0.25, 3.375, 9.0)
    (2^)'⟨_1,0,70⟩ ⇒ Vec 3 [1, 1, 0]
    (_2.0^)'⟨_1,0,3⟩ ⇒ Vec 3 [-0.5, 1.0, -8.0]
    (ℯ0, _.1, √49, ⅟8, sin.0, cos.0, tan.0) ⇒ (1.0, 0.0, 7.0, 0.125, 0.0, 1.0, 0.0)
    (_ 3, _ 1.5, abs._3, abs._1.5, 4⋉9, 4⋊9, ⌊_2.5, ℝ3) ⇒ (-3, -1.5, 3, 1.5, 9, 4, -3, 3.0)
    (1<2, 2≤2, 1>2, 1≥2, 1=1, 1≠1, 0%0=0%0) ⇒ (#t, #t, #f, #f, #t, #f, #f)
    (#t∧#f, #t∨#f, #t⊻#t, ¬#f, 6∧3, 6∨3, 6⊻3, ¬0) ⇒ (#f, #t, #f, #t, 2, 7, 5, -1)
    (3<<4, _33>>1, 1<<65, even._4, odd._4, odd._3) ⇒ (48, -17, 2, #t, #f, #t)
    (⟨⟨1,2⟩⟩=⟨⟨1,2⟩⟩, ⟨⟨1,2⟩⟩≠⟨⟨1,3⟩⟩, (1,⟨#t⟩)=(1,⟨#f⟩)) ⇒ (#t, #t, #f)
    ⟨1.0,2⟩ = 𝒻 1 2 (⌊3.0) ⇒ #f
    (((1,2),3)->1->2, ((*2)∴(+1)) 4, ((+1),5)->1 7) ⇒ (2, 10, 8)
    5/.0 ⇒ at /.: 5 is divided by zero
    (9|)'⟨2,0⟩ ⇒ at |: 9 is divided by zero";

const MAKING: &str = "
    (⍳ 3 11 4, ⍳ 5 0 _2, ⍳ 4 1 1, ⍳ 1 4 _1) ⇒ (Vec 3 [3, 7, 11], Vec 3 [5, 3, 1], Vec 0 [], Vec 0 [])
    ⍳ _0x7fffffffffffffff 0x7fffffffffffffff 0x7fffffffffffffff˙1 ⇒ 0
    (𝒻 0 1 5, 𝒻 2 9 1, 𝒻 2 9 _1) ⇒ (Vec 5 [0.0, 0.25, 0.5, 0.75, 1.0], Vec 1 [2.0], Vec 0 [])
    (re: 2 #t, re: _1 ⟨1,2⟩, re: 2 (1,0.5)) ⇒ (Vec 2 [#t, #t], Arr (0×2) [], Vec 2 [(1*0.5), (1*0.5)])
    (gen. 3 (*2) 4, gen. 3 (1/.) 1, gen. 3 (*2) 0) ⇒ (Vec 4 [3, 6, 12, 24], Vec 1 [3], Vec 0 [])
    gen. ⟨1,2,3⟩ (1⊖) 3 ⇒ Arr (3×3) [ [1, 2, 3], [2, 3, 1], [3, 1, 2] ]
    gen. (0,⟨1,2⟩) (λ(n,v). (n+1,~v)) 2 ⇒ Vec 2 [(0*Vec 2 [1, 2]), (1*Vec 2 [2, 1])]
    (𝓕 5 3 (-) 5, 𝓕 5 3 (-) 1, 𝓕 5 3 (-) 0) ⇒ (Vec 5 [5, 3, 2, 1, 1], Vec 1 [5], Vec 0 [])
    ⟨⟨3,4⟩⟩ %. 👁️ ⇒ Arr (1×2) [ [3, 4] ]
    𝔯 4 4 :: M ₁,₂ int ⇒ Arr (1×2) [ [4, 4] ]
    𝔯 4 3 ⇒ at 𝔯: there is no integer from 4 to 3
    𝓉(⍳ 1 2 0) ⇒ at ⍳: a step of 0 never gets from 1 to 2
    𝓉eye. ⇒ at eye.: the shape of this comes from its type, so give it constant lengths, as in `:: M ₃,₃ float`
    ⟨sin.⟩ ⇒ at ⟨sin.⟩: a function can't be kept in an array, or carried through a loop";

const STRUCTURE: &str = "
    {m←⟨⟨1,2,3⟩,⟨4,5,6⟩⟩; (:m, 𝓉m, :7, {.m, }.m)} ⇒ (6, 2, 1, Vec 3 [1, 2, 3], Vec 3 [4, 5, 6])
    {v←⟨5,6,7⟩; ({:v, }:v, {.?v, }.?v, v˙1)} ⇒ (Vec 2 [6, 7], Vec 2 [5, 6], 5, 7, 6)
    {v←re: 0 ⟨1,2⟩; ({:?v, }:?v, 3⊖v, ~v, v⊙2)} ⇒ (Arr (0×2) [], Arr (0×2) [], Arr (0×2) [], Arr (0×2) [], Arr (0×2) [])
    (0⊲⟨1⟩, 0⊳⟨1⟩, ⟨1⟩⧺⟨2,3⟩) ⇒ (Vec 2 [0, 1], Vec 2 [1, 0], Vec 3 [1, 2, 3])
    ⟨1,2⟩⊳⟨⟨3,4⟩⟩ ⇒ Arr (2×2) [ [3, 4], [1, 2] ]
    (#t,1)⊲⟨(#f,2)⟩ ⇒ Vec 2 [(#t*1), (#f*2)]
    (7⊖⟨1,2,3⟩, _4⊖⟨1,2,3⟩, ~⟨1,2⟩) ⇒ (Vec 3 [2, 3, 1], Vec 3 [3, 1, 2], Vec 2 [2, 1])
    (⟨⟨1,2⟩⟩⊙2, cyc. ⟨1⟩ _3) ⇒ (Arr (2×2) [ [1, 2], [1, 2] ], Vec 0 [])
    (⍉⟨⟨⟨1,2⟩,⟨3,4⟩,⟨5,6⟩⟩⟩, ⍉8) ⇒ (Arr (2×3×1) [1, 3, 5, 2, 4, 6], 8)
    ⍉⟨⟨(1,#t),(2,#f)⟩⟩ ⇒ Arr (2×1) [ [(1*#t)], [(2*#f)] ]
    (♭(⍉⟨⟨1,2⟩,⟨3,4⟩⟩), ♭8, ♮8, di.⟨⟨1,2⟩,⟨3,4⟩⟩) ⇒ (Vec 4 [1, 3, 2, 4], 8, Vec 1 [8], Vec 2 [1, 4])
    ⟨⟨1.0,2⟩,⟨3,4⟩⟩%.⍉⟨⟨5,6⟩⟩ ⇒ Arr (2×1) [ [17.0], [39.0] ]
    (⟨⟨1,2⟩,⟨3,4⟩⟩%:⟨5,6⟩, ⍉(re: 0 ⟨1.0⟩)%.re: 0 ⟨1⟩) ⇒ (Vec 2 [17, 39], Arr (1×1) [ [0.0] ])
    ⟨1,2⟩˙2 ⇒ at ˙: index 2 is out of bounds for a length of 2
    }.?(odd.§⟨2⟩) ⇒ at }.?: this needs an item, but the array has a length of 0
    ⟨1.0,2⟩⊲⟨𝒻 0 1 (⌊3.0)⟩ ⇒ at ⊲: lengths 2 and 3 must be equal";

const FOLDS: &str = "
    {v←⟨20,3,1⟩; ((-)/v, (-)/ₒ 50 v, (-)/l 50 v, (-)/* 50 v)} ⇒ (16, 26, -32, -32)
    {v←⟨6,3,7⟩; ((*)/v, (⋉)/v, (⋊)/v, (∧)/v, (∨)/v, (⊻)/v, (∧)/⟨#t⟩, (λa.λb.a+a)/v)} ⇒ (126, 7, 3, 2, 7, 2, #t, 24)
    {m←⟨⟨9,8⟩,⟨1,2⟩⟩; ((-)/m, (-)/l 0 m, (+)/* 100 m, [y*10+x]/* 0 m, (+)/* 1 2)} ⇒ (Vec 2 [8, 6], Vec 2 [8, 6], 120, 9812, 3)
    (+)/ₒ 7 (re: 0 ⟨1,2⟩) ⇒ Vec 2 [7, 7]
    [(x->1+y->1, x->2⋉y->2)]/⟨(1,5),(2,9),(3,4)⟩ ⇒ (6, 9)
    ((+)Λ⟨4,1,2⟩, (-)Λ⟨4,1,2⟩, (-)Λₒ 9 ⟨4,1⟩) ⇒ (Vec 3 [4, 5, 7], Vec 3 [4, 3, 1], Vec 3 [9, 5, 4])
    (-)Λₒ 0 ⟨⟨1,2⟩,⟨3,4⟩⟩ ⇒ Arr (3×2) [ [0, 0], [-1, -2], [-4, -6] ]
    [x∨y>1]Λₒ #f ⟨1,2⟩ ⇒ Vec 3 [#f, #f, #t]
    (λv.λk.(+k)'v)Λₒ ⟨0,10⟩ ⟨1,2⟩ ⇒ Arr (3×2) [ [0, 10], [1, 11], [3, 13] ]
    ((-)\\~⟨2,3,7⟩, (-)\\~⟨⟨1,2⟩⟩) ⇒ (Vec 2 [1, 4], Arr (0×2) [])
    ((*2)^:5 1, (*2)^:_1 1, (λ(a,b).(b,a+b))^:6 (0,1)) ⇒ (32, 1, (8, 13))
    (+)/(𝒻 0 1 (⌊½)) ⇒ at /: this needs an item, but the array has a length of 0
    (-)Λ(𝒻 0 1 (⌊½)) ⇒ at Λ: this needs an item, but the array has a length of 0";

const LIFTING: &str = "
    ([(x,x*x)]'⟨2,3⟩, (-)`⟨5,7⟩ ⟨1,2⟩) ⇒ (Vec 2 [(2*4), (3*9)], Vec 2 [4, 5])
    [x⊲⟨0,0⟩]'⍳ 1 0 1 ⇒ Arr (0×3) []
    (λn.[0⊲⍳ 1 n 1]'⍳ 3 n 1) 2 ⇒ Arr (0×3) []
    [odd.§x]'⟨⟨1,2,3⟩,⟨4,5,7⟩⟩ ⇒ Arr (2×2) [ [1, 3], [5, 7] ]
    [odd.§x]'⟨⟨1,2,3⟩,⟨4,5,6⟩⟩ ⇒ at ': the results must have one shape, but a length of 1 follows one of 2
    {v←⟨4,7,2,9⟩; ((>3)§v, (>3)⩪v, (>4)@.v, (>9)@.v, (>9)§v)} ⇒ (Vec 3 [4, 7, 9], Vec 3 [0, 1, 3], 1, -1, Vec 0 [])
    [(+)/x>3]§⟨⟨1,2⟩,⟨3,4⟩⟩ ⇒ Arr (1×2) [ [3, 4] ]
    ([6/.x=3]@.⟨1,2,0⟩, odd.@.⍳ 1 0 1, odd.⩪⍳ 1 0 1) ⇒ (1, -1, Vec 0 [])
    (⟨1,2⟩ [⟨x,y⟩]⊗ ⟨7⟩, 10 (-)⊗ ⟨1,2⟩) ⇒ (Arr (2×1×2) [1, 7, 2, 7], Vec 2 [9, 8])
    ~\\`2 ⟨1,2,3⟩ ⇒ Arr (2×2) [ [2, 1], [3, 2] ]
    ((+)/)\\`2 ⟨⟨1,2⟩,⟨3,4⟩,⟨5,6⟩⟩ ⇒ Arr (2×2) [ [4, 6], [8, 10] ]
    ♭⨳{1,2} ⟨⟨1,2,3⟩,⟨4,5,6⟩⟩ ⇒ Arr (2×2×2) [1, 2, 2, 3, 4, 5, 5, 6]
    [:x]\\`3 (𝒻 0 1 (⌊2.0)) ⇒ at \\`3: a window of 3 doesn't fit in a length of 2
    {m←⟨⟨1,2⟩,⟨3,4⟩⟩; (((+)/)`{1} m, ((+)/)`{1∘[2]} m, di.`{2} m)} ⇒ (Vec 2 [4, 6], Vec 2 [3, 7], Vec 2 [1, 4])
    ♭`{2∘[3,1]} ⟨⟨⟨1,2⟩,⟨3,4⟩⟩,⟨⟨5,6⟩,⟨7,8⟩⟩⟩ ⇒ Arr (2×4) [ [1, 2, 5, 6], [3, 4, 7, 8] ]
    [(+)/x*(+)/y]`{1,1∘[2]} ⟨⟨1,2⟩⟩ ⟨⟨1,1,1⟩,⟨2,2,2⟩⟩ ⇒ Vec 2 [3, 12]
    (+)`⟨1,2⟩ (𝒻 0 1 (⌊3.0)) ⇒ at `: lengths 2 and 3 must be equal";

#[test]
fn scalars() {
    check(SCALARS);
}

#[test]
fn making_arrays() {
    check(MAKING);
}

#[test]
fn structure() {
    check(STRUCTURE);
}

#[test]
fn folds_and_scans() {
    check(FOLDS);
}

#[test]
fn maps_cells_and_windows() {
    check(LIFTING);
}

#[test]
fn a_view_too_long_to_count_is_refused() {
    let db = Database::default();
    let outcome = Engine::default().evaluate(&db, &request(&db, "⟨1,2⟩⊙0x7fffffffffffffff", &[]));
    assert!(
        matches!(outcome, Err(Error::Failed { diagnostic, .. }) if diagnostic.message.contains("too many"))
    );
}

#[test]
fn no_builtin_is_left_out() {
    let cases = [SCALARS, MAKING, STRUCTURE, FOLDS, LIFTING].into_iter().flat_map(str::lines);
    let sources = cases.filter_map(|case| Some(case.split_once(" ⇒ ")?.0));
    let nodes = sources.flat_map(|source| ast::root(&parse(source)).descendants());
    let used: Vec<Builtin> = nodes.filter_map(|node| ast::builtin(&node)).collect();
    assert_eq!(Builtin::ALL.iter().find(|builtin| !used.contains(builtin)), None);
}

#[test]
fn values_print_as_in_the_repl() {
    let text = |source| {
        let db = Database::default();
        let data = Engine::default().evaluate(&db, &request(&db, source, &[])).unwrap();
        format!("{}\n{}", AppleNotation.type_text(data.part()), printed(&data))
    };
    assert_eq!(
        text("⟨⟨1,2⟩,⟨3,_4⟩⟩"),
        "Arr (2 × 2) int\nArr (2×2) [ [1, 2]\n          , [3, -4] ]"
    );
    assert_eq!(text("(⟨#t⟩, ½)"), "(Vec 1 bool * float)\n(Vec 1 [#t], 0.5)");
    assert!(text("re: 4 (0.1+0.2)").ends_with("04\n      , 0.30000000000000004 ]"));
    check(
        "(0.1, 0.099, 9999999.0, 1.0e7, _2.5e-9) ⇒ (0.1, 9.9e-2, 9999999.0, 1.0e7, -2.5e-9)
        (0%0, 1%0, _1%0, 0.0) ⇒ (NaN, Infinity, -Infinity, 0.0)
        [x*y]   -- a product ⇒ (λx. λy. x*y) : (IsNum a) :=> a → a → a",
    );
}
