//! The pages, by their paths.

mod charts;
mod document;
mod inbox;
mod items;
mod now;
mod review;
mod search;
mod session;
mod tidy;
mod timeline;

use maud::Markup;
pub use review::dismiss;

use super::address::{Link, Params};
use super::visit::Visit;
use super::writes::Offer;
use crate::error::Result;

pub struct Page {
    pub path: &'static str,
    /// The path of the page in the navigation that it belongs under.
    pub section: &'static str,
    pub render: fn(&Visit) -> Result<Screen>,
    /// Whether it needs the keywords, which take longer to bring up to date.
    pub searches: fn(&Params) -> bool,
}

impl Page {
    const fn new(path: &'static str, render: fn(&Visit) -> Result<Screen>) -> Self {
        Self { path, section: path, render, searches: |_| false }
    }
}

pub const REVIEW: Page = Page::new("review", review::page);

const PAGES: [Page; 9] = [
    Page::new("", now::page),
    Page::new("brain", items::page),
    Page { section: "brain", ..Page::new("document", document::page) },
    REVIEW,
    Page::new("tidy", tidy::page),
    Page::new("timeline", timeline::page),
    Page { section: "timeline", searches: session::searches, ..Page::new("session", session::page) },
    Page { searches: |_| true, ..Page::new("search", search::page) },
    Page::new("charts", charts::page),
];

pub fn at(path: &str) -> Option<&'static Page> {
    PAGES.iter().find(|page| page.path == path)
}

/// What a page gives.
pub struct Screen {
    pub title: String,
    pub content: Markup,
    /// Where it is fetched anew, if it keeps itself current.
    pub live: Option<Link>,
    /// The write that it previews.
    pub offer: Option<Offer>,
}

impl Screen {
    fn still(title: impl Into<String>, content: Markup) -> Self {
        Self { title: title.into(), content, live: None, offer: None }
    }

    fn live(visit: &Visit, title: impl Into<String>, content: Markup) -> Self {
        Self { live: Some(visit.here()), ..Self::still(title, content) }
    }
}
