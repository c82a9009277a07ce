//! The one table of what generated code may call. Each signature is read off the Rust function itself.

use std::sync::LazyLock;

use kernels::Function;

use super::{Type, Value};
use crate::runtime::array::{self, Strided};
use crate::runtime::heap::{self, Buffer};
use crate::runtime::{self, Context, Status, contract, region, scalar};

/// A position in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine(u16);

struct Entry {
    name: String,
    address: usize,
    params: Vec<Type>,
    result: Option<Type>,
    /// In simple operations; for a block, of each float.
    cost: f32,
    is_arithmetic: bool,
}

/// A Rust type that travels in one register, or `()`.
trait Passed {
    const TYPE: Option<Type> = Some(Type::WORD);
}

impl Passed for u64 {}
impl Passed for i64 {}
impl Passed for usize {}
impl Passed for Status {}
impl Passed for Buffer {}
impl Passed for Strided<'_> {}
impl Passed for &mut Context<'_> {}
impl<T> Passed for *const T {}
impl<T> Passed for *mut T {}

impl Passed for f32 {
    const TYPE: Option<Type> = Some(Type::F32);
}

impl Passed for f64 {
    const TYPE: Option<Type> = Some(Type::F64);
}

impl Passed for () {
    const TYPE: Option<Type> = None;
}

trait Callable {
    fn entry(self, name: String, cost: f32, is_arithmetic: bool) -> Entry;
}

macro_rules! callable {
    ($(($($param:ident),*))*) => {$(
        impl<R: Passed, $($param: Passed),*> Callable for unsafe extern "C" fn($($param),*) -> R {
            fn entry(self, name: String, cost: f32, is_arithmetic: bool) -> Entry {
                let params = [$($param::TYPE),*].into_iter().flatten().collect();
                let address = (self as *const ()).expose_provenance();
                Entry { name, address, params, result: R::TYPE, cost, is_arithmetic }
            }
        }
    )*};
}

callable!((A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(A, B, C, D, E, F));

macro_rules! routines {
    ($($is_arithmetic:literal {
        $($name:ident = $module:ident::$function:ident($($param:tt),*), $cost:literal;)*
    })*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "they only number the constants")]
        enum Position { $($($name,)*)* FirstKernel }

        impl Routine {
            $($(pub const $name: Routine = Routine(Position::$name as u16);)*)*
        }

        fn of_the_runtime() -> Vec<Entry> {
            vec![$($(
                ($module::$function as unsafe extern "C" fn($($param),*) -> _)
                    .entry(stringify!($function).into(), $cost, $is_arithmetic),
            )*)*]
        }
    };
}

routines! {
    false {
        FAIL_CHECK = runtime::fail_check(_, _, _, _), 0.0;
        FAIL_DEPTH = runtime::fail_depth(_), 0.0;
        TRACE = runtime::trace(_, _), 0.0;
        PROBE = runtime::probe(_, _, _), 100.0;
        WORKSPACE = runtime::workspace(_, _), 10.0;
        NEW_BOX = heap::new_box(_, _, _), 40.0;
        RETAIN = heap::retain(_, _), 10.0;
        RELEASE = heap::release(_, _), 30.0;
        RELEASE_ALL = heap::release_all(_, _, _), 100.0;
        ALLOCATE = array::allocate(_, _, _), 40.0;
        MAKE_UNIQUE = array::make_unique(_, _), 200.0;
        COMPARE_SHAPES = array::compare_shapes(_, _), 50.0;
        COPY = array::copy(_, _), 120.0;
        JOIN = array::join(_, _, _), 250.0;
        ACCUMULATE = array::accumulate(_, _), 150.0;
        CONTRACT = contract::contract(_, _), 2000.0;
        DIVIDE = region::divide(_, _, _, _, _), 30.0;
        DIVIDE_PLACES = region::divide_places(_, _, _, _), 20.0;
        IS_SHORT = region::is_short(_, _, _), 10.0;
        RUN_CHUNKS = region::run_chunks(_, _, _, _, _, _), 100.0;
        RUN_STEPS = region::run_steps(_, _, _, _, _), 100.0;
        IS_IN_ORDER = region::is_in_order(_), 10.0;
    }
    true {
        UNARY = scalar::unary(_, _, _), 150.0;
        BINARY = scalar::binary(_, _, _, _), 150.0;
        FMA = scalar::fma(_, _, _, _), 100.0;
        CONVERT = scalar::convert(_, _, _), 60.0;
        POWER = scalar::power(_, _), 30.0;
        FLOAT_MOD = scalar::float_mod(_, _), 80.0;
    }
}

static TABLE: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut table = of_the_runtime();
    for &function in Function::ALL {
        let name = |suffix: &str| format!("{}_{suffix}", function.name());
        let cost = 60.0 * function.arity() as f32;
        table.extend([
            kernels::scalar_kernel::<f32>(function).entry(name("f32"), 0.8 * cost, true),
            kernels::scalar_kernel::<f64>(function).entry(name("f64"), cost, true),
            kernels::block_kernel::<f32>(function).entry(name("f32s"), cost / 16.0, false),
            kernels::block_kernel::<f64>(function).entry(name("f64s"), cost / 8.0, false),
        ]);
    }
    table
});

static ADDRESSES: LazyLock<Vec<usize>> =
    LazyLock::new(|| TABLE.iter().map(|entry| entry.address).collect());

impl Routine {
    /// An elementary function of floats of this type: of one, or of a block if it's a vector.
    pub fn elementary(function: Function, ty: Type) -> Routine {
        let version = 2 * u16::from(ty.is_vector()) + u16::from(ty.width() == 8);
        Routine(Position::FirstKernel as u16 + 4 * function as u16 + version)
    }

    pub fn named(name: &str) -> Option<Routine> {
        TABLE.iter().position(|entry| entry.name == name).map(|at| Routine(at as u16))
    }

    /// Every routine's address, by its position.
    pub fn addresses() -> &'static [usize] {
        &ADDRESSES
    }

    pub fn position(self) -> usize {
        self.0.into()
    }

    pub fn name(self) -> &'static str {
        &TABLE[self.position()].name
    }

    pub fn params(self) -> &'static [Type] {
        &TABLE[self.position()].params
    }

    pub fn result(self) -> Option<Type> {
        TABLE[self.position()].result
    }

    /// Whether it touches no memory.
    pub fn is_arithmetic(self) -> bool {
        TABLE[self.position()].is_arithmetic
    }

    pub(super) fn cost(self, args: &[Value]) -> f32 {
        let entry = &TABLE[self.position()];
        match args {
            [_, _, count] if self.0 >= Position::FirstKernel as u16 => {
                40.0 + entry.cost * count.known().unwrap_or(1) as f32
            }
            _ => entry.cost,
        }
    }
}
