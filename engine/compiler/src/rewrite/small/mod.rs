//! Dissolves small arrays of a fixed shape into scalars, which stay in registers and suit lanes.

mod state;
mod unroll;
mod webs;

pub use state::take_apart;
pub use unroll::unroll;
