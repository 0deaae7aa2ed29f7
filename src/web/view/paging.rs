//! Cuts a long list into pages.

use std::ops::Range;

use maud::{Markup, html};

use crate::web::visit::Visit;

const PAGE: &str = "page";

pub struct Paging {
    /// From 0.
    number: usize,
    size: usize,
}

impl Paging {
    pub fn of(visit: &Visit, size: usize) -> Self {
        Self { number: (visit.params.number(PAGE).unwrap_or(1) as usize).saturating_sub(1), size }
    }

    /// The page that has the row at `position`.
    pub fn holding(position: usize, size: usize) -> Self {
        Self { number: position / size, size }
    }

    /// How many rows there are up to this page's end.
    pub fn reach(&self) -> usize {
        (self.number + 1).saturating_mul(self.size)
    }

    /// This page's part of `total` rows. Past the end, it is the last page's.
    pub fn range(&self, total: usize) -> Range<usize> {
        let start = self.number.min(total.saturating_sub(1) / self.size) * self.size;
        start..total.min(start + self.size)
    }

    /// Nothing if all rows fit on one page.
    pub fn links(&self, visit: &Visit, total: usize) -> Markup {
        let number = self.range(total).start / self.size + 1;
        let pages = total.div_ceil(self.size);
        let link = |number: usize| visit.here().without("item").without("typing").with(PAGE, number);
        html! { @if pages > 1 {
            nav.paging aria-label="Pages of this list" {
                @if number > 1 { a href=(link(number - 1)) rel="prev" { "← Previous" } }
                span { "Page " (number) " of " (pages) }
                @if number < pages { a href=(link(number + 1)) rel="next" { "Next →" } }
            }
        } }
    }
}
