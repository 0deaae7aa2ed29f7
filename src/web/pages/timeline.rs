//! The sessions by day. One that went on over several days stands under each.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::NaiveDate;
use maud::{Markup, html};

use super::Screen;
use crate::error::Result;
use crate::memory::episode::Episode;
use crate::reports::sessions::{self, Paired};
use crate::search::scope::{Filter, filter};
use crate::text::{count, time};
use crate::web::view::conversation::{ON_DAY, day_anchor};
use crate::web::view::filters::{EVER, Filters};
use crate::web::view::paging::Paging;
use crate::web::view::{parts, rows};
use crate::web::visit::Visit;

const ROWS: usize = 50;

/// A session on one of its days.
struct Sitting<'a> {
    /// `None` if it has no time at all.
    day: Option<NaiveDate>,
    pair: &'a Paired,
    is_first_day: bool,
    is_last_day: bool,
}

pub fn page(visit: &Visit) -> Result<Screen> {
    let filters = Filters::of(visit, EVER)?;
    let pairs = sessions::paired(visit.scope, &filters.filter, usize::MAX)?;
    let mut sittings = Vec::new();
    for pair in &pairs {
        sittings.extend(sittings_of(visit, pair, &filters.filter)?);
    }
    sittings.sort_by_key(|sitting| Reverse(sitting.day));
    let paging = Paging::of(visit, ROWS);
    let content = html! {
        h1 { "Timeline" }
        form.filters #filters { (filters.fields()?) }
        div #results {
            @if pairs.is_empty() {
                (parts::empty("No sessions match", "Widen the filters, or work with an agent in this project."))
            } @else {
                p.count { strong { (count(pairs.len(), "session")) } ". " (filters.as_command("sessions --limit 0")) }
            }
            @for of_one_day in sittings[paging.range(sittings.len())].chunk_by(|one, next| one.day == next.day) {
                (day(visit, of_one_day))
            }
            (paging.links(visit, sittings.len()))
        }
    };
    Ok(Screen::live(visit, "Timeline", content))
}

/// Its days within the period. One that only lay idle through the period has none, and stands under its last day.
fn sittings_of<'a>(visit: &Visit, pair: &'a Paired, filter: &Filter) -> Result<Vec<Sitting<'a>>> {
    let days = match (&pair.transcript, &pair.saved) {
        (Some(transcript), _) => sessions::active_days(visit.scope, transcript)?,
        (None, entry) => BTreeSet::from_iter(
            entry.as_ref().and_then(|own| own.time()).map(|ended| time::local_day(ended.timestamp_millis())),
        ),
    };
    let on = |day: Option<&NaiveDate>| Sitting {
        day: day.copied(),
        pair,
        is_first_day: day == days.first(),
        is_last_day: day == days.last(),
    };
    let is_in_period = |day: &&NaiveDate| {
        let whole_day = filter::days(**day, day.succ_opt().unwrap_or(**day));
        whole_day.start < filter.period.end && filter.period.start < whole_day.end
    };
    let sittings: Vec<Sitting> = days.iter().filter(is_in_period).map(|day| on(Some(day))).collect();
    Ok(if sittings.is_empty() { vec![on(days.last())] } else { sittings })
}

fn day(visit: &Visit, sittings: &[Sitting]) -> Markup {
    let day = sittings[0].day;
    html! { section.day id=(day.map_or("undated".into(), day_anchor)) {
        h2 { @match day { Some(day) => (day.format(parts::DAY).to_string()), None => "Without a date" } }
        ul.rows.card { @for sitting in sittings { (row(visit, sitting)) } }
    } }
}

fn row(visit: &Visit, Sitting { day, pair, is_first_day, is_last_day }: &Sitting) -> Markup {
    let row = pair.row(visit.scope);
    let link = rows::link_to(visit, pair);
    let id = crate::text::hash(format!("{link} {day:?}"));
    let link = match day {
        Some(day) if !is_first_day => link.with(ON_DAY, day).at(day_anchor(*day)),
        _ => link,
    };
    html! { li id={ "s" (id) } {
        (rows::title(&row, &link))
        @if !is_first_day { " " span.tag { "continued" } } @else if !is_last_day { " " span.tag { "begun" } }
        (rows::facts(visit, &row, pair.saved.as_ref(), pair.transcript.as_ref()))
        @if let Some(episode) = pair.saved.as_ref().filter(|_| *is_last_day).and_then(Episode::of) {
            div.episode {
                p { span.tag { "episode" } " " (parts::with_code(&episode.summary)) }
                @for lesson in &episode.lessons { p { strong { "Lesson: " } (parts::with_code(lesson)) } }
            }
        }
    } }
}
