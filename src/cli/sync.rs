//! `brain sync`.

use serde::Serialize;
use serde_json::json;

use super::args::{self, Consent};
use super::bar::Bar;
use super::ui::Ui;
use super::{confirm, sessions};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::sync::database::Address;
use crate::sync::{Done, Options, Selection, Sync};
use crate::text::count;

/// The `status` in JSON of a sync that went ahead.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Synced,
    Withdrawn,
    Incomplete,
}

pub fn sync(ui: &mut Ui, project: &Project, args: args::Sync) -> Result<()> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let url = variable("BRAIN_DATABASE_URL").ok_or_else(|| {
        Error::new("BRAIN_DATABASE_URL is not set")
            .hint("Set it to your team's PostgreSQL: postgres://USER:PASSWORD@HOST/DATABASE.")
    })?;
    let address = Address::parse(&url, &variable)?;
    let options = Options { stands_alone: args.separate };
    let bar = Bar::new();
    let sync = Sync::plan(project, &address, options, &|progress| bar.show(progress))?;
    drop(bar);
    match args.withdraw_author {
        Some(author) => withdraw(ui, sync, &address, &Selection::Author(author.trim().to_lowercase()), args.consent),
        None if !args.withdraw.is_empty() => withdraw(ui, sync, &address, &Selection::Ids(args.withdraw), args.consent),
        None => exchange(ui, sync, &address, args.consent),
    }
}

fn exchange(ui: &mut Ui, sync: Sync, address: &Address, consent: Consent) -> Result<()> {
    if let Some(obstacle) = sync.obstacle.as_ref().filter(|_| consent.dry_run) {
        return Err(obstacle.clone());
    }
    if consent.dry_run || sync.needs_consent() {
        if !ui.json {
            print_preview(ui, &sync, address);
        }
        if !confirm::may_go_ahead(ui, consent, "Share this project's sessions?", false)? {
            if ui.json {
                ui.print_json(&json!({
                    "status": "preview",
                    "database": address.name,
                    "project": sync.origin,
                    "other_names": sync.other_names(),
                    "sessions": sync.preview,
                    "withdrawals": sync.pending_withdrawals().len(),
                }));
            }
            return consent.after_preview();
        }
    }
    let bar = Bar::new();
    let done = sync.perform(&|progress| bar.show(progress))?;
    drop(bar);
    let summary = format!(
        "Pushed {}, pulled {}, withdrew {}, and deleted {} that others withdrew.",
        count(done.pushed, "session"),
        done.pulled,
        done.withdrawn,
        done.deleted
    );
    finish(ui, &done, Outcome::Synced, &summary)
}

fn print_preview(ui: &mut Ui, sync: &Sync, address: &Address) {
    let sessions = count(sync.preview.len(), "session");
    ui.line(&format!("{sessions} of {} would go to {}, as {}:", sync.origin, address.name, sync.author));
    for row in &sync.preview {
        sessions::print_row(ui, row);
    }
    ui.line("Each has its redacted prompts, replies, commands, error excerpts, file names and token counts.");
    ui.line("`brain show ID` prints one, and `brain forget ID` keeps it back. Later syncs push without asking.");
    let other_names = sync.other_names();
    if !other_names.is_empty() {
        ui.line(&format!(
            "It shares one history with {}, as a renamed repository. If it is another project, pass --separate.",
            other_names.join(" and ")
        ));
    }
    let withdrawals = sync.pending_withdrawals().len();
    if withdrawals > 0 {
        ui.line(&format!("{} that you forgot would be withdrawn.", count(withdrawals, "session")));
    }
}

fn withdraw(ui: &mut Ui, mut sync: Sync, address: &Address, selection: &Selection, consent: Consent) -> Result<()> {
    let keys = sync.select(selection)?;
    let sessions = count(keys.len(), "session");
    ui.note(&match selection {
        Selection::Author(author) => format!("{author} has {sessions} of {} in {}.", sync.origin, address.name),
        Selection::Ids(_) => format!("That is {sessions} in {}.", address.name),
    });
    let question = "Withdraw them for everyone, for good?";
    if !keys.is_empty() && !confirm::may_go_ahead(ui, consent, question, false)? {
        return consent.after_preview();
    }
    let done = sync.withdraw_selected(&keys)?;
    let summary =
        format!("Withdrew {}. Each machine deletes its copies at its next sync.", count(done.withdrawn, "session"));
    finish(ui, &done, Outcome::Withdrawn, &summary)
}

/// Says what was done, and fails if anything was not.
fn finish(ui: &mut Ui, done: &Done, success: Outcome, summary: &str) -> Result<()> {
    let outcome = done.outcome();
    ui.warn_all(&done.warnings);
    if ui.json {
        let mut json = json!(done);
        json["status"] = json!(if outcome.is_ok() { success } else { Outcome::Incomplete });
        ui.print_json(&json);
    } else {
        ui.line(summary);
    }
    outcome
}
