//! `brain daily`.

use chrono::NaiveDate;

use super::args::Daily;
use super::errors::print_error;
use super::query::{self, short_id};
use super::sessions;
use super::ui::{BOLD, DIM, Ui};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::reports::daily::{self, Overlap};
use crate::search::scope::{Filter, ScopeOptions};
use crate::text::{count, excerpt, time};
use crate::transcript::Millis;

/// How much of each part of a digest is printed.
const MOST_ROWS: usize = 10;
const MOST_HOURS: usize = 3;

pub fn run(ui: &mut Ui, project: &Project, args: Daily) -> Result<()> {
    let now = project.env.now();
    let mut filter = args.filters.filter(project)?;
    filter.keep_between(args.date.as_deref(), None, now)?;
    if args.filters.week || args.filters.month {
        return Err(Error::usage("A digest covers one day")
            .hint("Give a date, or use `brain cost --week` and `brain sessions --week`."));
    }
    let date = day_of(&filter, now.timestamp_millis());
    let options = ScopeOptions { all: args.filters.all, searches: false, ..ScopeOptions::default() };
    let daily = query::opened(ui, project, options, |scope| daily::daily(scope, date, &filter))?;
    if ui.json {
        ui.print_json(&daily);
    } else {
        print_daily(ui, &daily);
    }
    Ok(())
}

/// The day on which the filter's period starts, else that on which it ends, else today.
fn day_of(filter: &Filter, now: Millis) -> NaiveDate {
    time::local_day(match (filter.period.start, filter.period.end) {
        (Millis::MIN, Millis::MAX) => now,
        (Millis::MIN, end) => end - 1,
        (start, _) => start,
    })
}

fn print_daily(ui: &mut Ui, daily: &daily::Daily) {
    let sessions = count(daily.sessions.len(), "session");
    ui.styled_line(BOLD, &format!("{}: {sessions}, {}", daily.date, daily.total.in_words()));
    super::cost::print_caveats(ui, &daily.total);
    for row in &daily.sessions {
        sessions::print_row(ui, row);
    }
    section(ui, "Decisions", &daily.decisions, sessions::print_known);
    section(ui, "Recurring errors", &daily.recurring_errors, print_error);
    section(ui, "Work that overlaps", &daily.duplicated, print_overlap);
    let busiest = &daily.busiest_hours[..daily.busiest_hours.len().min(MOST_HOURS)];
    section(ui, "Busiest hours", busiest, |ui, hour| {
        ui.line(&format!("{:02}:00  {}", hour.hour, count(hour.active_minutes, "active minute")))
    });
    ui.generated("\n", daily.generated.as_deref());
    if let Some(spent) = daily.llm_spend {
        let requests = count(spent.requests as usize, "request");
        ui.styled_line(DIM, &format!("\nbrain's own LLM use today: {requests}, ${:.4}", spent.usd));
    }
}

fn print_overlap(ui: &mut Ui, overlap: &Overlap) {
    let what = match &overlap.same_request {
        Some(request) => format!("both began with \"{request}\""),
        None => format!("both changed {}", overlap.files.join(", ")),
    };
    let [earlier, later] = &overlap.sessions;
    ui.line(&format!("{} and {} {}", short_id(earlier), short_id(later), excerpt(&what, 160)));
}

fn section<T>(ui: &mut Ui, title: &str, rows: &[T], print: impl Fn(&mut Ui, &T)) {
    if !rows.is_empty() {
        ui.styled_line(BOLD, &format!("\n{title}"));
    }
    for row in rows.iter().take(MOST_ROWS) {
        print(ui, row);
    }
}
