//! `brain watch`.

use std::collections::HashMap;
use std::time::Duration;

use super::args::Watch;
use super::cost;
use super::query::{self, short_id};
use super::ui::{CYAN, DIM, Ui};
use crate::error::Result;
use crate::project::{Project, background};
use crate::reports::cost::Current;
use crate::search::meaning;
use crate::search::scope::ScopeOptions;
use crate::text::excerpt;
use crate::upkeep::watch::Watcher;

/// While another process writes the index, `watch` looks again this soon, as no file may change to wake it.
const RETRY: Duration = Duration::from_millis(200);

/// Prints a line, or with `--json` an object, each time that a running session's figures change.
pub fn run(ui: &mut Ui, project: &Project, args: Watch) -> Result<()> {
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
            ui.warn_all(&round.warnings);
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
