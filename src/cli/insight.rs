//! `brain errors`, `daily` and `watch`.

use std::collections::HashMap;

use super::args::{Daily, Listing, Watch};
use super::query::{self, short_id};
use super::ui::{BOLD, CYAN, DIM, GREEN, RED, Ui};
use super::{cost, sessions};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::reports::errors::ErrorGroup;
use crate::reports::{daily, errors};
use crate::search::meaning;
use crate::search::scope::Opening;
use crate::text::{count, dollars, excerpt, time};
use crate::upkeep;
use crate::upkeep::watch::Watcher;

pub fn errors(ui: &mut Ui, project: &Project, args: Listing) -> Result<()> {
    let groups = query::filtered(ui, project, &args.filters, errors::errors)?;
    ui.list("errors", &groups, args.limit(ui.json), "No tool failures match.", print_error);
    Ok(())
}

fn print_error(ui: &mut Ui, group: &ErrorGroup) {
    ui.styled(RED, &format!("{:>4}× ", group.count));
    ui.line(&group.example);
    let command = if group.command.is_empty() { &group.tool } else { &group.command };
    ui.styled_line(
        DIM,
        &format!(
            "      in {} · last from {} · {}:{}",
            count(group.sessions, "session"),
            excerpt(command, 60),
            short_id(&group.session),
            group.message
        ),
    );
    if let Some(fix) = &group.fix {
        ui.styled_line(
            GREEN,
            &if fix.steps.is_empty() {
                "      It worked on a retry.".into()
            } else {
                format!("      Before it next worked: {}", fix.steps.join("; "))
            },
        );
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
    let moment =
        [filter.period.start, filter.period.end.saturating_sub(1)].into_iter().find(|end| end.unsigned_abs() < 1 << 62);
    let date = time::local_day(moment.unwrap_or(now.timestamp_millis()));
    let daily = query::opened(
        ui,
        project,
        Opening { all: args.filters.all, searches: false, ..Opening::default() },
        |scope| daily::daily(scope, date, &filter),
    )?;
    if ui.json {
        ui.print_json(&daily);
        return Ok(());
    }
    let unpriced =
        if daily.unpriced.is_empty() { String::new() } else { format!(", without {}", daily.unpriced.join(", ")) };
    ui.styled_line(
        BOLD,
        &format!(
            "{}: {}, {}{unpriced}",
            daily.date,
            count(daily.sessions.len(), "session"),
            dollars(Some(daily.total_usd))
        ),
    );
    daily.sessions.iter().for_each(|row| sessions::print_row(ui, row));
    section(ui, "Decisions", &daily.decisions, sessions::print_known);
    section(ui, "Recurring errors", &daily.recurring_errors, print_error);
    section(ui, "Work that overlaps", &daily.duplicated, |ui, overlap| {
        let what = overlap.same_request.as_ref().map_or_else(
            || format!("both changed {}", overlap.files.join(", ")),
            |request| format!("both began with \"{request}\""),
        );
        ui.line(&format!(
            "{} and {} {}",
            short_id(&overlap.sessions[0]),
            short_id(&overlap.sessions[1]),
            excerpt(&what, 160)
        ));
    });
    section(ui, "Busiest hours", &daily.busiest_hours[..daily.busiest_hours.len().min(3)], |ui, hour| {
        ui.line(&format!("{:02}:00  {}", hour.hour, count(hour.active_minutes, "active minute")))
    });
    ui.generated("\n", daily.generated.as_deref());
    if let Some(spent) = daily.llm_spend {
        ui.styled_line(
            DIM,
            &format!("\nbrain's own LLM use today: {}, ${:.4}", count(spent.requests as usize, "request"), spent.usd),
        );
    }
    Ok(())
}

fn section<T>(ui: &mut Ui, title: &str, rows: &[T], print: impl Fn(&mut Ui, &T)) {
    if !rows.is_empty() {
        ui.styled_line(BOLD, &format!("\n{title}"));
        rows.iter().take(10).for_each(|row| print(ui, row));
    }
}

/// Prints a line, or with `--json` an object, each time that a running session's figures change.
pub fn watch(ui: &mut Ui, project: &Project, args: Watch) -> Result<()> {
    let mut watcher = Watcher::new(project)?;
    let mut shown: HashMap<String, String> = HashMap::new();
    ui.note("Watching the agents' transcripts. Ctrl-C stops; nothing else depends on it.");
    while !ui.is_closed {
        let project = Project::open(project.env.clone(), &project.workspace.cwd, project.wanted.clone())?;
        let mut is_behind = false;
        let running = query::opened(ui, &project, Opening { all: args.all, ..Opening::default() }, |scope| {
            is_behind = scope.index.is_behind;
            scope.notes.borrow_mut().retain(|_| shown.is_empty() && !is_behind);
            if scope.index.tally.new_messages > 0 && (meaning::has_model(scope) || scope.settings.chat.is_some()) {
                let _ = upkeep::start(&project);
            }
            crate::reports::cost::running(scope)
        })?;
        for current in running {
            let line = cost::live_line(&current);
            if shown.insert(current.row.id.clone(), line.clone()).as_ref() == Some(&line) {
                continue;
            } else if ui.json {
                ui.print_json_line(&current);
            } else {
                ui.styled(DIM, &project.env.now().format("%H:%M:%S ").to_string());
                ui.styled(
                    CYAN,
                    &format!("{} {} ", short_id(&current.row.id), current.row.agent.as_deref().unwrap_or_default()),
                );
                ui.line(&format!("{} · {line}", excerpt(&current.row.title, 40)));
            }
        }
        ui.flush();
        if is_behind { std::thread::sleep(std::time::Duration::from_millis(200)) } else { watcher.wait() }
    }
    Ok(())
}
