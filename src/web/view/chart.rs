//! Bars and columns as SVG, with every figure in text too.

use maud::{Markup, html};

use crate::transcript::spending::{Gaps, in_words};

/// What fits a card.
const MOST_BARS: usize = 8;
/// How many of the others can be unfolded.
const MOST_UNFOLDED: usize = 200;

#[derive(Clone)]
pub enum Amount {
    Counted(u64),
    /// The dollars that are known, and why they are not all.
    Spent(Option<f64>, Gaps),
}

impl Amount {
    pub fn value(&self) -> f64 {
        match self {
            Amount::Counted(number) => *number as f64,
            Amount::Spent(usd, _) => usd.unwrap_or(0.0),
        }
    }

    fn in_words(&self) -> String {
        match self {
            Amount::Counted(number) => number.to_string(),
            Amount::Spent(usd, gaps) => in_words(*usd, gaps),
        }
    }

    fn is_nothing(&self) -> bool {
        self.value() == 0.0 && !matches!(self, Amount::Spent(_, gaps) if !gaps.is_empty())
    }

    /// The sum of two of one kind.
    pub fn and(self, other: Amount) -> Amount {
        match (self, other) {
            (Amount::Spent(usd, gaps), Amount::Spent(more, more_gaps)) => {
                Amount::Spent(usd.into_iter().chain(more).reduce(|sum, usd| sum + usd), &gaps | &more_gaps)
            }
            (one, other) => Amount::Counted((one.value() + other.value()) as u64),
        }
    }
}

/// One bar or column.
pub struct Point {
    pub label: String,
    pub amount: Amount,
}

impl Point {
    pub fn counted(label: String, number: u64) -> Self {
        Self { label, amount: Amount::Counted(number) }
    }
}

/// Above zero, so that it can be divided by.
fn peak(points: &[Point]) -> f64 {
    points.iter().map(|point| point.amount.value()).fold(f64::MIN_POSITIVE, f64::max)
}

/// Each column has a slot that is 1 wide and 100 high, and hangs out of the picture at the bottom.
pub fn columns(title: &str, points: &[Point]) -> Markup {
    let peak = peak(points);
    let busy: Vec<&Point> = points.iter().filter(|point| !point.amount.is_nothing()).collect();
    let highest = busy.iter().max_by(|one, other| one.amount.value().total_cmp(&other.amount.value()));
    let top = |point: &Point| format!("{:.1}", 100.0 - 100.0 * point.amount.value() / peak);
    html! { section.card {
        h2 { (title) }
        svg.columns viewBox={ "0 0 " (points.len()) " 100" } preserveAspectRatio="none" role="img" aria-label=(title) {
            @for (slot, point) in points.iter().enumerate().filter(|(_, point)| point.amount.value() > 0.0) {
                rect x=(slot as f64 + 0.1) width="0.8" y=(top(point)) height="100" {
                    title { (point.label) ": " (point.amount.in_words()) }
                }
            }
        }
        p.axis {
            span { (points.first().map_or("", |first| &first.label)) }
            span { @if let Some(highest) = highest { "peak " (highest.amount.in_words()) } }
            span { (points.last().map_or("", |last| &last.label)) }
        }
        details { summary { "As a table" } table.bars { @for point in busy { (row(point, peak)) } } }
    } }
}

/// What the row for the lower amounts says, beside how many they are.
#[derive(PartialEq)]
pub enum Rest {
    /// The amounts are parts of a whole.
    Summed,
    OnlyCounted,
}

/// The highest, and a row for the others.
pub fn bars(title: &str, mut points: Vec<Point>, rest: Rest) -> Markup {
    points.sort_by(|one, other| other.amount.value().total_cmp(&one.amount.value()));
    let peak = peak(&points);
    let (highest, others) = points.split_at(points.len().min(MOST_BARS));
    let sum = others.iter().map(|point| point.amount.clone()).reduce(Amount::and);
    html! { section.card {
        h2 { (title) }
        table.bars { @for point in highest { (row(point, peak)) } }
        @if let Some(sum) = sum {
            details {
                summary.others { span { (others.len()) " more" } @if rest == Rest::Summed { span.figure { (sum.in_words()) } } }
                table.bars { @for point in others.iter().take(MOST_UNFOLDED) { (row(point, peak)) } }
                @if others.len() > MOST_UNFOLDED { p.note { "These are the first " (MOST_UNFOLDED) "." } }
            }
        }
    } }
}

fn row(point: &Point, peak: f64) -> Markup {
    let width = format!("{:.1}%", 100.0 * point.amount.value() / peak);
    html! { tr {
        th scope="row" { (point.label) }
        td { svg aria-hidden="true" { rect width=(width) height="100%" rx="3" {} } }
        td.figure { (point.amount.in_words()) }
    } }
}
