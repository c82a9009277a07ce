"""Fits the polynomials of src/elementary/fits.rs. Run it here, with mpmath, and then `cargo fmt`.

Each is a weighted least-squares fit at Chebyshev nodes, which is close to minimax. Coefficients are
rounded to the format one at a time, and the later ones fitted again to make up for it. A polynomial
has the fewest terms that keep its weighted error within its bound.
"""

from collections.abc import Callable
from itertools import count

from mpmath import asin, atan, atanh, cbrt, cospi, erf, erfc, euler, exp, fdot, log, loggamma
from mpmath import lu_solve, matrix, mp, mpf, pi, sqrt, workprec

mp.dps = 90
NODES = 120
Curve = Callable[[mpf], mpf]


def fit(curve: Curve, weight: Curve, low: float, high: float, bits: int, bound: float) -> list[mpf]:
    xs = [low + (high - low) * (1 + cospi(mpf(2 * i + 1) / (2 * NODES))) / 2 for i in range(NODES)]
    weights = [weight(x) for x in xs]
    targets = [w * curve(x) for w, x in zip(weights, xs)]
    columns: list[list[mpf]] = []
    for size in count(1):
        columns.append([w * x ** (size - 1) for w, x in zip(weights, xs)])
        gram = matrix([[fdot(a, b) for a in columns] for b in columns])
        terms, errors = [], targets
        for at, column in enumerate(columns):
            best = lu_solve(gram[at:, at:], [fdot(c, errors) for c in columns[at:]])[0]
            with workprec(bits):
                terms.append(+best)
            errors = [error - terms[-1] * c for error, c in zip(errors, column)]
        if max(map(abs, errors)) < bound:
            return terms
        assert size < 30, "the bound is out of reach"


def odd_tail(function: Curve) -> Curve:
    """`P`, where `function(x) = x + x³ P(x²)`."""
    return lambda z: (function(sqrt(z)) / sqrt(z) - 1) / z


def erfc_curve(t: mpf) -> mpf:
    v = t + 0.5
    a = 3 * v / (1 - v)
    return (erfc(a) * exp(a * a) * (a + 0.625) - 0.625) / v


def stirling_curve(w: mpf) -> mpf:
    x = 1 / sqrt(w)
    return x * (loggamma(x) - (x - 0.5) * log(x) + x - log(2 * pi) / 2)


def fits(bits: int) -> list[tuple[str, str, Curve, Curve, float, float, float]]:
    unit, single = 2.0**-bits, bits == 24
    log_tail = odd_tail(lambda u: 2 * atanh(u / 2))
    erf_limit, erfc_limit = (4, 10.25) if single else (6, 27.5)
    return [
        ("LOG", "`2 atanh(u/2) = u + u³ P(u²)`", log_tail, lambda z: z, 0, 0.118, unit / 8),
        ("LONG_LOG", "`2 atanh(u/2) = u + u³/12 + u⁵ P(u²)`",
         lambda z: (log_tail(z) - mpf(1) / 12) / z, lambda z: z * z, 0, 0.118,
         unit / (1024 if single else 8192)),
        ("ATAN", "`atan t = t + t³ P(t²)`", odd_tail(atan), lambda z: z, 0, 0.25, unit / 6),
        ("ASIN", "`asin t = t + t³ P(t²)`", odd_tail(asin), lambda z: z, 0, 0.25, unit / 6),
        ("CBRT", "`cbrt(1 + f) = P(f)`, to a third of the bits", lambda f: cbrt(1 + f),
         lambda f: 1, -0.293, 0.415, unit ** (1 / 3) / 4),
        ("NEAR_ERF", "`erf a = a + a P(a²)`, up to one", lambda z: erf(sqrt(z)) / sqrt(z) - 1,
         lambda z: 1, 0, 1, unit / 4),
        ("FAR_ERF", "`erf a = 1 - exp(P(a - 1) - a²)`, from one",
         lambda t: log(erfc(t + 1)) + (t + 1) ** 2, lambda t: erfc(t + 1), 0, erf_limit - 1,
         unit / 6),
        ("ERFC", "`exp(a²) erfc a = (5/8 + v P(v - ½)) / (5/8 + a)`, where `v = a / (a + 3)`",
         erfc_curve, lambda t: t + 0.5, -0.5, erfc_limit / (erfc_limit + 3) - 0.5, unit / 8),
        ("NEAR_LOG_GAMMA", "`log Γ(2 + z) = z (1 - γ + z P(z))`, within a half",
         lambda z: (loggamma(2 + z) / z - 1 + euler) / z, abs, -0.5, 0.5, unit / 12),
        ("STIRLING", "`log Γ(x) = (x - ½) log x - x + ½ log 2π + P(1/x²) / x`, from 2.5",
         stirling_curve, lambda w: sqrt(w) / loggamma(1 / sqrt(w)), 0, 0.16, unit / 4),
    ]


def spell(term: mpf, bits: int) -> str:
    """The shortest decimal that rounds to it."""
    with workprec(bits):
        spellings = (f"{float(term):.{digits}e}" for digits in range(1, 17))
        return next(text for text in spellings if mpf(text) == term)


with open("src/elementary/fits.rs", "w", encoding="utf-8") as out:
    out.write("//! Polynomials `P`, lowest term first. `fit.py` writes this file, and says how.\n\n")
    out.write("use super::number::Fit;\n")
    for single, double in zip(fits(24), fits(53)):
        out.write(f"\n/// {single[1]}.\npub const {single[0]}: Fit = Fit {{\n")
        for field, bits, (_, _, *problem, bound) in ("single", 24, single), ("double", 53, double):
            terms = fit(*problem, bits, bound)
            out.write(f"{field}: &[{', '.join(spell(term, bits) for term in terms)}],\n")
        out.write("};\n")
