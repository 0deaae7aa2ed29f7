//! Charts of cost, tools, hours and files, as SVG with the figures in text too.

use maud::{Markup, html};

use super::Params;
use super::layout::{self, empty, tiles};
use crate::error::Result;
use crate::reports::{cost, daily};
use crate::search::scope::{Filter, Scope};
use crate::text::dollars;

const BARS: usize = 8;
const DAYS: usize = 366;

type Series = Vec<(String, f64)>;

fn money(usd: f64) -> String {
    dollars(Some(usd))
}

fn whole(number: f64) -> String {
    format!("{number:.0}")
}

pub fn page(scope: &Scope, params: &Params) -> Result<Markup> {
    let filter = Filter { only_own: true, ..params.filter(scope.project, Some("30d"))? };
    let sessions = scope.transcripts(&filter)?;
    let stats = cost::stats_of(scope, &sessions, &filter, true)?;
    let cost = |by| {
        Ok::<Series, crate::error::Error>(
            cost::cost_of(scope, &sessions, &filter, Some(by))?
                .groups
                .into_iter()
                .map(|group| (group.key, group.line.usd.unwrap_or(0.0)))
                .collect(),
        )
    };
    let busiest = daily::busiest_hours(scope, &sessions, &filter.period)?;
    let hours = (0..24)
        .map(|hour| {
            (
                format!("{hour}:00"),
                busiest.iter().find(|own| own.hour == hour).map_or(0.0, |own| own.active_minutes as f64),
            )
        })
        .collect();
    let hit_rate = stats.cache_hit_rate.map_or("–".into(), |rate| format!("{:.0}%", 100.0 * rate));
    Ok(html! {
        h1 { "Charts" }
        form { (layout::filters(params, "30d")) }
        div #results { @if sessions.is_empty() { (empty("No sessions of yours in this period", "Choose a longer one.")) } @else {
            (tiles(&[("Cost", money(stats.total_usd)), ("Sessions", stats.sessions.to_string()), ("Messages", stats.messages.to_string()), ("Cache hit rate", hit_rate)]))
            div.grid {
                (columns("Cost by day", &every_day(&cost("day")?), money))
                (columns("Busiest hours, in active minutes", &hours, whole))
                @for by in ["model", "branch", "task"] { (bars(&format!("Cost by {by}"), cost(by)?, money)) }
                (bars("Calls by tool", stats.tools.into_iter().map(|(name, calls)| (name, calls as f64)).collect(), whole))
                (bars("Most touched files, in sessions", stats.files.into_iter().map(|(path, used)| (path, used.sessions as f64)).collect(), whole))
            }
        } }
    })
}

/// From a week to a year of `series`, with the idle days filled in.
fn every_day(series: &Series) -> Series {
    let last = series.last().and_then(|(day, _)| day.parse::<chrono::NaiveDate>().ok());
    let days = std::iter::successors(last, chrono::NaiveDate::pred_opt).map(|day| day.to_string()).take(DAYS);
    let days = days.enumerate().take_while(|(age, day)| *age < 7 || *day >= series[0].0).map(|(_, day)| day);
    let value = |day: &String| series.binary_search_by(|(own, _)| own.cmp(day)).map_or(0.0, |at| series[at].1);
    let mut days: Series = days.map(|day| (day.clone(), value(&day))).collect();
    days.reverse();
    days
}

fn peak(series: &Series) -> f64 {
    series.iter().map(|(_, value)| *value).fold(f64::MIN_POSITIVE, f64::max)
}

fn columns(title: &str, series: &Series, figure: fn(f64) -> String) -> Markup {
    let peak = peak(series);
    html! { section.card { h2 { (title) }
        svg.columns viewBox={ "0 0 " (series.len()) " 100" } preserveAspectRatio="none" role="group" aria-label=(title) {
            @for (at, (label, value)) in series.iter().enumerate().filter(|(_, (_, value))| *value > 0.0) {
                rect role="img" x=(at as f64 + 0.1) width="0.8" y=(format!("{:.1}", 100.0 - 100.0 * value / peak)) height="100" { title { (label) ": " (figure(*value)) } }
            }
        }
        p.axis { span { (series.first().map_or("", |first| &first.0)) } span { "peak " (figure(peak)) } span { (series.last().map_or("", |last| &last.0)) } }
    } }
}

fn bars(title: &str, mut series: Series, figure: fn(f64) -> String) -> Markup {
    series.sort_by(|a, b| b.1.total_cmp(&a.1));
    let peak = peak(&series);
    html! { section.card { h2 { (title) }
        table.bars { @for (label, value) in series.iter().take(BARS) { tr {
            th scope="row" title=(label) { (label) }
            td { svg aria-hidden="true" { rect width=(format!("{:.1}%", 100.0 * value / peak)) height="100%" rx="3" {} } }
            td { (figure(*value)) }
        } } }
    } }
}
