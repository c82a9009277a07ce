//! From checked source to values.
