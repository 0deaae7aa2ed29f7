//! `brain errors`, `daily` and `watch`.

use std::collections::HashMap;
use std::time::Duration;

use chrono::NaiveDate;

use super::args::{Daily, Listing, Watch};
use super::query::{self, short_id};
use super::ui::{BOLD, CYAN, DIM, GREEN, RED, Ui};
use super::{cost, sessions};
use crate::error::{Error, Result};
use crate::project::{Project, background};
use crate::reports::cost::Current;
use crate::reports::daily::Overlap;
use crate::reports::errors::ErrorGroup;
use crate::reports::{daily, errors};
use crate::search::meaning;
use crate::search::scope::{Filter, ScopeOptions};
use crate::text::{count, dollars, excerpt, time};
use crate::transcript::Millis;
use crate::upkeep::watch::Watcher;

/// How much of each part of a digest is printed.
const MOST_ROWS: usize = 10;
const MOST_HOURS: usize = 3;
/// While another process writes the index, `watch` looks again this soon, as no file may change to wake it.
const RETRY: Duration = Duration::from_millis(200);

pub fn errors(ui: &mut Ui, project: &Project, args: Listing) -> Result<()> {
    let groups = query::filtered(ui, project, &args.filters, errors::errors)?;
    ui.list("errors", &groups, args.limit(ui.json), "No tool failures match.", print_error);
    Ok(())
}

fn print_error(ui: &mut Ui, group: &ErrorGroup) {
    ui.styled(RED, &format!("{:>4}× ", group.count));
    ui.line(&group.example);
    let command = if group.command.is_empty() { &group.tool } else { &group.command };
    let sessions = count(group.sessions, "session");
    let last = format!("{} · {}:{}", excerpt(command, 60), short_id(&group.session), group.message);
    ui.styled_line(DIM, &format!("      in {sessions} · last from {last}"));
    match &group.fix {
        Some(fix) if fix.steps.is_empty() => ui.styled_line(GREEN, "      It worked on a retry."),
        Some(fix) => ui.styled_line(GREEN, &format!("      Before it next worked: {}", fix.steps.join("; "))),
        None => {}
    }
    ui.generated("      ", group.generated.as_deref());
}

pub fn daily(ui: &mut Ui, project: &Project, args: Daily) -> Result<()> {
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
    let unpriced =
        if daily.unpriced.is_empty() { String::new() } else { format!(", without {}", daily.unpriced.join(", ")) };
    let totals = format!("{}, {}", count(daily.sessions.len(), "session"), dollars(Some(daily.total_usd)));
    ui.styled_line(BOLD, &format!("{}: {totals}{unpriced}", daily.date));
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

/// Prints a line, or with `--json` an object, each time that a running session's figures change.
pub fn watch(ui: &mut Ui, project: &Project, args: Watch) -> Result<()> {
    let mut watcher = Watcher::new(project)?;
    let mut last_lines: HashMap<String, String> = HashMap::new();
    ui.note("Watching the agents' transcripts. Ctrl-C stops; nothing else depends on it.");
    while !ui.is_closed {
        // A brain may have been made or moved since the last round.
        let project = Project::open(project.env.clone(), &project.workspace.cwd, project.wanted.clone())?;
        let mut is_behind = false;
        let round =
            query::with_progress(&project, ScopeOptions { all: args.all, ..ScopeOptions::default() }, |scope| {
                is_behind = scope.index.is_behind;
                if scope.index.tally.new_messages > 0 && (meaning::has_model(scope) || scope.settings.chat.is_some()) {
                    let _ = background::start(&project);
                }
                crate::reports::cost::running(scope)
            })?;
        // Later on, the notes would be repeated between the lines of every round.
        if !is_behind && last_lines.is_empty() {
            for note in &round.notes {
                ui.note(note);
            }
        }
        for current in round.answer {
            let line = cost::live_line(&current);
            if last_lines.get(&current.row.id) != Some(&line) {
                print_running(ui, &project, &current, &line);
                last_lines.insert(current.row.id, line);
            }
        }
        ui.flush();
        if is_behind { std::thread::sleep(RETRY) } else { watcher.wait() }
    }
    Ok(())
}

fn print_running(ui: &mut Ui, project: &Project, current: &Current, figures: &str) {
    if ui.json {
        return ui.print_json_line(current);
    }
    let row = &current.row;
    ui.styled(DIM, &project.env.now().format("%H:%M:%S ").to_string());
    ui.styled(CYAN, &format!("{} {} ", short_id(&row.id), row.agent.as_deref().unwrap_or_default()));
    ui.line(&format!("{} · {figures}", excerpt(&row.title, 40)));
}
