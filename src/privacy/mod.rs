//! What must not be written, stored or sent, and the one redactor that takes it out.

pub mod redactor;
pub mod secrets;
