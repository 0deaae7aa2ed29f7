//! `brain index`.

use serde_json::json;

use super::bar::Bar;
use super::ui::Ui;
use super::{args, query};
use crate::agents::Format;
use crate::agents::discover::Found;
use crate::error::{Error, IoContext, Result};
use crate::files::stamp::Stamp;
use crate::project::{Project, background};
use crate::reports::coverage::{Coverage, coverage};
use crate::search::index::Freshness;
use crate::search::meaning::{self, HOW_TO_GET_IT};
use crate::search::scope::ScopeOptions;
use crate::store::ingest::Tally;
use crate::text::count;
use crate::upkeep;

pub fn index(ui: &mut Ui, project: &Project, args: args::Index) -> Result<()> {
    if args.background {
        return upkeep::run_detached(project);
    }
    let mut extra = Vec::new();
    for typed in &args.import {
        let path = project.workspace.absolute(typed);
        extra.push(Found { stamp: Stamp::of(&path.metadata().cannot("read", &path)?), format: Format::GENERIC, path });
    }
    let freshness = if args.rebuild { Freshness::Rebuilt } else { Freshness::Thorough };
    let options = ScopeOptions { all: true, freshness, extra: &extra, ..ScopeOptions::default() };
    let mut tally = Tally::default();
    let report = query::opened(ui, project, options, |scope| {
        tally = scope.index.tally.clone();
        tally.problems.extend(scope.index.unread.iter().map(Error::with_hint));
        coverage(scope)
    })?;
    ui.warn_all(&tally.problems);
    let done = slow_work(ui, project, &args)?;
    if ui.json {
        let mut json = json!(report);
        json["this_run"] = json!(tally);
        json["waited_for"] = json!(done);
        ui.print_json(&json);
    } else {
        print_report(ui, &report, &tally);
        if let Some(done) = done {
            ui.line(&format!("Embedded {}.", count(done.embedded, "passage")));
        }
    }
    ui.warn_all(&report.warnings());
    Ok(())
}

/// With `--embed`, does the embedding and the LLM's share. Otherwise leaves them to a background process.
fn slow_work(ui: &mut Ui, project: &Project, args: &args::Index) -> Result<Option<upkeep::Done>> {
    let settings = project.settings(None)?;
    let has_slow_work = meaning::model_name(project, &settings).is_some() || settings.chat.is_some();
    if !args.embed {
        if has_slow_work && let Err(error) = background::start(project) {
            ui.warn(&format!("Background work stopped: {error}"));
        }
        return Ok(None);
    }
    if !has_slow_work {
        return Err(Error::new("The keyword index is current, but there is no model to embed with").hint(HOW_TO_GET_IT));
    }
    let bar = Bar::new();
    upkeep::run(project, &|progress| bar.show(progress)).map(Some)
}

fn print_report(ui: &mut Ui, report: &Coverage, tally: &Tally) {
    let files = count(tally.files_read as usize, "changed file");
    ui.line(&format!("Read {files} with {}.", count(tally.new_messages as usize, "new message")));
    let agents: Vec<String> = report.agents.iter().map(|(agent, sessions)| format!("{sessions} {agent}")).collect();
    let agents = if agents.is_empty() { String::new() } else { format!(" ({})", agents.join(", ")) };
    ui.line(&format!("The index has {}{agents}.", count(report.sessions, "transcript")));
}
