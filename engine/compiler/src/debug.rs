//! Switches for finding out which pass is wrong.

/// Whether `SKALD_DEBUG` lists this switch. Only a debug build looks.
pub fn debugging(switch: &str) -> bool {
    cfg!(debug_assertions)
        && std::env::var("SKALD_DEBUG")
            .is_ok_and(|switches| switches.split(',').any(|on| on == switch))
}
