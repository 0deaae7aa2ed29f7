//! Charts of cost, tools, hours and files.

use chrono::{Datelike, Months, NaiveDate};
use maud::html;

use super::Screen;
use crate::error::Result;
use crate::reports::cost::{self, Group, Grouping};
use crate::reports::daily;
use crate::search::scope::Filter;
use crate::web::view::chart::{Amount, Point, Rest, bars, columns};
use crate::web::view::filters::Filters;
use crate::web::view::parts::{self, Tile};
use crate::web::visit::{Coverage, Visit};

/// The chart over time shows a week at least, so that one day is no wall.
const FEWEST_DAYS: u64 = 7;
/// Over a longer time, each column is a month.
const MOST_DAYS: i64 = 120;

pub fn page(visit: &Visit) -> Result<Screen> {
    let scope = visit.scope;
    let filters = Filters::of(visit, "30d")?;
    let filter = Filter { only_own: true, ..filters.filter.clone() };
    let sessions = cost::transcripts(scope, &filter)?;
    let stats = cost::stats_of(scope, &sessions, &filter, true)?;
    let cost_by = |grouping| -> Result<Vec<Point>> {
        let groups = cost::of_sessions(scope, &sessions, &filter, Some(grouping))?.groups;
        Ok(groups
            .into_iter()
            .map(|Group { key, line }| Point { label: key, amount: Amount::Spent(line.usd, line.gaps) })
            .collect())
    };
    let mut hours: Vec<Point> = (0..24).map(|hour| Point::counted(format!("{hour}:00"), 0)).collect();
    for busy in daily::busiest_hours(scope, &sessions, &filter.period)? {
        hours[busy.hour as usize].amount = Amount::Counted(busy.active_minutes as u64);
    }
    let tiles = [
        Tile::new("Cost", stats.total.in_words()),
        Tile::new("Sessions", stats.sessions),
        Tile::new("Messages", stats.messages),
        Tile::new("Cache hit rate", stats.cache_hit_rate.map_or("–".into(), |rate| format!("{:.0}%", 100.0 * rate))),
    ];
    let tools = stats.tools.into_iter().map(|(label, calls)| Point::counted(label, calls));
    let files = stats.files.into_iter().map(|(label, used)| Point::counted(label, used.sessions));
    let by_project = (visit.coverage == Coverage::AllProjects).then_some(Grouping::Project);
    let groupings = by_project.into_iter().chain([Grouping::Model, Grouping::Agent, Grouping::Branch, Grouping::Task]);
    let content = html! {
        h1 { "Charts" }
        form.filters #filters { (filters.fields()?) }
        div #results {
            @if sessions.is_empty() {
                (parts::empty("No sessions of yours in this period", "Choose a longer one."))
            } @else {
                (parts::tiles(&tiles))
                (parts::caveats("The cost", &stats.total))
                p.count {
                    (filters.as_command("stats"))
                    " Cost is at API list prices, and leaves out teammates' sessions. Messages, calls and files count \
                     the whole of each session that reaches into the period."
                }
                div.grid {
                    @let OverTime { unit, points } = over_time(cost_by(Grouping::Day)?);
                    (columns(&format!("Cost by {unit}"), &points))
                    (columns("Busiest hours, in active minutes", &hours))
                    @for grouping in groupings { (bars(&format!("Cost by {}", grouping.name()), cost_by(grouping)?, Rest::Summed)) }
                    (bars("Calls by tool", tools.collect(), Rest::Summed))
                    (bars("Most touched files, in sessions", files.collect(), Rest::OnlyCounted))
                }
            }
        }
    };
    Ok(Screen::still("Charts", content))
}

struct OverTime {
    unit: &'static str,
    points: Vec<Point>,
}

/// `busy_days`, which are in order, with the idle time filled in. What has no date comes first, so all of it is there.
fn over_time(busy_days: Vec<Point>) -> OverTime {
    let day_of = |point: &Point| point.label.parse::<NaiveDate>().ok();
    let (dated, mut points): (Vec<Point>, Vec<Point>) =
        busy_days.into_iter().partition(|point| day_of(point).is_some());
    let Some((first, last)) = dated.first().and_then(day_of).zip(dated.last().and_then(day_of)) else {
        return OverTime { unit: "day", points };
    };
    let is_monthly = (last - first).num_days() > MOST_DAYS;
    let labels: Vec<String> = if is_monthly {
        let months = std::iter::successors(first.with_day(1), |month| month.checked_add_months(Months::new(1)));
        months.take_while(|month| *month <= last).map(|month| month.format("%Y-%m").to_string()).collect()
    } else {
        let first = first.min(last - chrono::Days::new(FEWEST_DAYS - 1));
        first.iter_days().take_while(|day| *day <= last).map(|day| day.to_string()).collect()
    };
    let mut dated = dated.into_iter().peekable();
    for label in labels {
        let within = std::iter::from_fn(|| dated.next_if(|day| day.label.starts_with(&label)));
        let amount =
            within.map(|day| day.amount).reduce(Amount::and).unwrap_or(Amount::Spent(Some(0.0), Default::default()));
        points.push(Point { label, amount });
    }
    OverTime { unit: if is_monthly { "month" } else { "day" }, points }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(days: &[&str]) -> Vec<f64> {
        let spent = |day: &&str| Point { label: (*day).into(), amount: Amount::Spent(Some(1.0), Default::default()) };
        over_time(days.iter().map(spent).collect()).points.iter().map(|point| point.amount.value()).collect()
    }

    #[test]
    fn idle_days_are_filled_in_back_to_a_week() {
        assert_eq!(values(&["2026-01-08", "2026-01-10"]), [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0]);
    }

    #[test]
    fn a_long_time_goes_by_month_and_nothing_is_dropped() {
        assert_eq!(values(&["(none)", "2025-10-31", "2026-03-01", "2026-03-02"]), [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 2.0]);
    }
}
