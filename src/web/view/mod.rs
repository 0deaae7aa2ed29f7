//! The parts that pages are made of.

pub mod chart;
pub mod conversation;
pub mod filters;
pub mod frame;
pub mod markdown;
pub mod marks;
pub mod paging;
pub mod parts;
pub mod places;
pub mod preview;
pub mod rows;
