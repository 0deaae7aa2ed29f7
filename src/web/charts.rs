//! Charts of cost, tools, hours and files, as SVG with the figures in text too.

use maud::{Markup, html};

use super::Params;
use super::layout::{self, empty, tiles};
use crate::error::Result;
use crate::reports::cost::{Group, Grouping};
use crate::reports::{cost, daily};
use crate::search::scope::{Filter, Scope};
use crate::text::dollars;
use crate::transcript::spending::in_words;

/// What fits a card.
const MOST_BARS: usize = 8;
/// The daily chart shows a week at least, so that one day is no wall, and a year at most.
const FEWEST_DAYS: usize = 7;
const MOST_DAYS: usize = 366;

/// One bar or column.
#[derive(Clone)]
struct Point {
    label: String,
    value: f64,
    /// The value in words.
    figure: String,
}

impl Point {
    fn counted(label: String, number: u64) -> Self {
        Self { label, value: number as f64, figure: number.to_string() }
    }

    fn spent(Group { key, line }: Group) -> Self {
        Self { label: key, value: line.usd.unwrap_or(0.0), figure: in_words(line.usd, &line.gaps) }
    }
}

pub fn page(scope: &Scope, params: &Params) -> Result<Markup> {
    let filter = Filter { only_own: true, ..params.filter(scope.project, Some("30d"))? };
    let sessions = cost::transcripts(scope, &filter)?;
    let stats = cost::stats_of(scope, &sessions, &filter, true)?;
    let cost_by = |grouping| -> Result<Vec<Point>> {
        let groups = cost::of_sessions(scope, &sessions, &filter, Some(grouping))?.groups;
        Ok(groups.into_iter().map(Point::spent).collect())
    };
    let mut hours: Vec<Point> = (0..24).map(|hour| Point::counted(format!("{hour}:00"), 0)).collect();
    for busy in daily::busiest_hours(scope, &sessions, &filter.period)? {
        let point = &mut hours[busy.hour as usize];
        *point = Point::counted(point.label.clone(), busy.active_minutes as u64);
    }
    let figures = [
        ("Cost", stats.total.in_words()),
        ("Sessions", stats.sessions.to_string()),
        ("Messages", stats.messages.to_string()),
        ("Cache hit rate", stats.cache_hit_rate.map_or("–".into(), |rate| format!("{:.0}%", 100.0 * rate))),
    ];
    let tools = stats.tools.into_iter().map(|(label, calls)| Point::counted(label, calls));
    let files = stats.files.into_iter().map(|(label, used)| Point::counted(label, used.sessions));
    Ok(html! {
        h1 { "Charts" }
        form { (layout::filters(params, "30d")) }
        div #results {
            @if sessions.is_empty() {
                (empty("No sessions of yours in this period", "Choose a longer one."))
            } @else {
                (tiles(&figures))
                (layout::caveats("The cost", &stats.total))
                div.grid {
                    (columns("Cost by day", &every_day(&cost_by(Grouping::Day)?)))
                    (columns("Busiest hours, in active minutes", &hours))
                    @for grouping in [Grouping::Model, Grouping::Branch, Grouping::Task] {
                        (bars(&format!("Cost by {}", grouping.name()), cost_by(grouping)?))
                    }
                    (bars("Calls by tool", tools.collect()))
                    (bars("Most touched files, in sessions", files.collect()))
                }
            }
        }
    })
}

/// `busy_days`, which are labelled with their dates and in order, with the idle days filled in.
fn every_day(busy_days: &[Point]) -> Vec<Point> {
    let last = busy_days.last().and_then(|day| day.label.parse::<chrono::NaiveDate>().ok());
    let mut days = Vec::new();
    for day in std::iter::successors(last, chrono::NaiveDate::pred_opt).take(MOST_DAYS) {
        let label = day.to_string();
        if days.len() >= FEWEST_DAYS && label < busy_days[0].label {
            break;
        }
        days.push(match busy_days.binary_search_by(|busy| busy.label.cmp(&label)) {
            Ok(at) => busy_days[at].clone(),
            Err(_) => Point { label, value: 0.0, figure: dollars(0.0) },
        });
    }
    days.reverse();
    days
}

/// Above zero, so that it can be divided by.
fn peak(points: &[Point]) -> f64 {
    points.iter().map(|point| point.value).fold(f64::MIN_POSITIVE, f64::max)
}

/// Each column has a slot that is 1 wide and 100 high, and hangs out of the picture at the bottom.
fn columns(title: &str, points: &[Point]) -> Markup {
    let peak = peak(points);
    // Of equals the last is taken, so where no day has a cost, that is a busy one.
    let highest = points.iter().max_by(|one, other| one.value.total_cmp(&other.value));
    let top = |point: &Point| format!("{:.1}", 100.0 - 100.0 * point.value / peak);
    html! { section.card {
        h2 { (title) }
        svg.columns viewBox={ "0 0 " (points.len()) " 100" } preserveAspectRatio="none" role="group"
            aria-label=(title) {
            @for (slot, point) in points.iter().enumerate().filter(|(_, point)| point.value > 0.0) {
                rect role="img" x=(slot as f64 + 0.1) width="0.8" y=(top(point)) height="100" {
                    title { (point.label) ": " (point.figure) }
                }
            }
        }
        p.axis {
            span { (points.first().map_or("", |first| &first.label)) }
            span { "peak " (highest.map_or("", |highest| &highest.figure)) }
            span { (points.last().map_or("", |last| &last.label)) }
        }
    } }
}

fn bars(title: &str, mut points: Vec<Point>) -> Markup {
    points.sort_by(|one, other| other.value.total_cmp(&one.value));
    let peak = peak(&points);
    let width = |point: &Point| format!("{:.1}%", 100.0 * point.value / peak);
    html! { section.card {
        h2 { (title) }
        table.bars {
            @for point in points.iter().take(MOST_BARS) {
                tr {
                    th scope="row" title=(point.label) { (point.label) }
                    td { svg aria-hidden="true" { rect width=(width(point)) height="100%" rx="3" {} } }
                    td { (point.figure) }
                }
            }
        }
    } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_days_are_filled_in_back_to_a_week() {
        let busy = ["2026-01-08", "2026-01-10"].map(|day| Point::counted(day.into(), 1));
        let values: Vec<f64> = every_day(&busy).iter().map(|day| day.value).collect();
        assert_eq!(values, [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0]);
    }
}
