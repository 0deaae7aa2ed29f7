//! `brain sync`, `export` and `serve`.

use serde_json::json;

use super::args::{self, Filters};
use super::confirm::{self, Status};
use super::ui::Ui;
use super::{query, sessions};
use crate::error::{Error, Result};
use crate::ops::Project;
use crate::ops::history::{History, Opening};
use crate::sidecar::index::Freshness;
use crate::sync::Sync;
use crate::sync::database::Address;
use crate::text::count;

pub fn sync(ui: &mut Ui, project: &Project, args: args::Sync) -> Result<()> {
    let url = std::env::var("BRAIN_DATABASE_URL").ok().filter(|url| !url.is_empty());
    let url = url.ok_or_else(|| {
        Error::new("BRAIN_DATABASE_URL is not set")
            .hint("Set it to your team's PostgreSQL: postgres://USER:PASSWORD@HOST/DATABASE.")
    })?;
    let (address, consent) = (Address::parse(&url, std::env::var("PGPASSWORD").ok().as_deref())?, args.consent);
    let bar = query::Progress::new();
    let sync = Sync::plan(project, &address, &|stage, done, total| bar.show(stage, done, total))?;
    drop(bar);
    if let Some(author) = args.withdraw_author.map(|author| author.trim().to_lowercase()) {
        let number = sync.count_by(&author);
        ui.note(&format!("{author} has {} of {} in {}.", count(number, "session"), sync.origin, address.name));
        if number > 0
            && confirm::go_ahead(ui, consent, "Withdraw them for everyone, for good?", false)? == Status::Preview
        {
            return consent.after_preview();
        }
        let withdrawn = if number > 0 { sync.withdraw_author(&author)? } else { 0 };
        match ui.json {
            true => ui.print_json(&json!({"status": "withdrawn", "withdrawn": withdrawn})),
            false => ui.line(&format!(
                "Withdrew {}. Each machine deletes its copies at its next sync.",
                count(withdrawn, "session")
            )),
        }
        return Ok(());
    }
    if consent.dry_run || !sync.has_consent() {
        if !ui.json {
            ui.line(&format!(
                "{} of {} would go to {}, as {}:",
                count(sync.preview.len(), "session"),
                sync.origin,
                address.name,
                sync.author
            ));
            sync.preview.iter().for_each(|row| sessions::print_row(ui, row));
            ui.line("Each has its redacted prompts, replies, commands, error excerpts, file names and token counts.\n`brain show ID` prints one, and `brain forget ID` keeps it back. Later syncs push without asking.");
        }
        if confirm::go_ahead(ui, consent, "Share this project's sessions?", false)? == Status::Preview {
            if ui.json {
                ui.print_json(&json!({"status": "preview", "database": address.name, "project": sync.origin, "sessions": sync.preview}));
            }
            return consent.after_preview();
        }
    }
    let bar = query::Progress::new();
    let done = sync.perform(&|stage, done, total| bar.show(stage, done, total))?;
    drop(bar);
    ui.warn_all(&done.warnings);
    if ui.json {
        let mut json = json!(done);
        json["status"] = "synced".into();
        ui.print_json(&json);
    } else {
        ui.line(&format!(
            "Pushed {}, pulled {}, withdrew {}, and deleted {} that others withdrew.",
            count(done.pushed, "session"),
            done.pulled,
            done.withdrawn,
            done.deleted
        ));
    }
    Ok(())
}

pub fn export(ui: &mut Ui, project: &Project, filters: Filters) -> Result<()> {
    let filter = filters.filter(project)?;
    let opening = |freshness| Opening { all: filters.all, searches: false, freshness, ..Opening::default() };
    query::opened(ui, project, opening(Freshness::Current), |_| Ok(()))?;
    // What is printed cannot be taken back, so this query is never run a second time.
    let export = |history: &History| history.export(&filter, &mut |record| ui.print_json_line(&record));
    History::run(project, opening(Freshness::AsItIs), export).map(|((), notes)| ui.warn_all(&notes))
}

pub fn serve(ui: &mut Ui, project: &Project, args: args::Serve) -> Result<()> {
    query::opened(ui, project, Opening { all: args.all, ..Default::default() }, |_| Ok(()))?;
    let dashboard = crate::web::Dashboard::bind(project, args.port, args.all)?;
    if ui.json {
        ui.print_json_line(&json!({"url": dashboard.address()}))
    } else {
        ui.line(&dashboard.address())
    }
    ui.note("The address holds your private token. Ctrl-C stops the dashboard.");
    dashboard.run()
}
