//! `brain tidy`: lists the findings, acts on flags, or goes through the findings in a terminal.

mod walk;

use serde_json::json;

use super::ui::{BOLD, CYAN, DIM, GREEN, Ui, YELLOW};
use super::{args, edit};
use crate::error::Result;
use crate::plan::Answers;
use crate::project::Project;
use crate::save::tidy::{Finding, Subject, Tidy};
use crate::text::{count, excerpt};
use crate::workspace::Snapshot;

/// Two items of this many characters still fit on one screen.
const LONGEST_TEXT: usize = 400;

pub fn run(ui: &mut Ui, project: &mut Project, args: args::Tidy) -> Result<()> {
    let brain = edit::chosen(ui, project)?;
    let mut tidy = Tidy::start(project, &brain)?;
    for request in &args.actions.requests {
        tidy.choose(request)?;
    }
    if tidy.chosen() == 0 {
        // `--yes` says not to ask, and no finding has an answer that is safe to assume.
        if !ui.interactive || args.consent.yes || tidy.findings.is_empty() {
            list(ui, &tidy);
            return Ok(());
        }
        Tidy::ensure_writable(&brain)?;
        ui.warn_all(&tidy.warnings);
        walk::through(ui, &mut tidy)?;
    }
    let planner = |snapshot: &Snapshot, _: &Answers| tidy.plan(project, snapshot);
    edit::run(ui, project, &brain, &planner, Answers::default(), args.consent)
}

fn list(ui: &mut Ui, tidy: &Tidy) {
    if ui.json {
        return ui.print_json(&json!({"findings": tidy.findings, "warnings": tidy.warnings}));
    }
    for finding in &tidy.findings {
        show(ui, &finding.id, finding);
        ui.line("");
    }
    ui.warn_all(&tidy.warnings);
    if tidy.findings.is_empty() {
        ui.line("There is nothing to tidy.");
    } else {
        let findings = count(tidy.findings.len(), "finding");
        ui.note(&format!("{findings}. Run `brain tidy` in a terminal, or act with flags such as --confirm ID --yes."));
    }
}

/// A heading that starts with `label`, then the items, the reasons and any suggestion.
fn show(ui: &mut Ui, label: &str, finding: &Finding) {
    ui.styled(CYAN, &format!("{label} "));
    ui.styled_line(BOLD, finding.kind.word());
    for (number, item) in (1..).zip(&finding.items) {
        ui.print(&if finding.is_pair() { format!("  {number}. ") } else { "  ".to_owned() });
        ui.print(&excerpt(&item.sentence(), LONGEST_TEXT));
        ui.styled_line(DIM, &format!("  ({})", particulars(item)));
    }
    for reason in &finding.reasons {
        ui.styled_line(YELLOW, &format!("  {reason}"));
    }
    if let Some(suggestion) = &finding.suggestion {
        ui.styled_line(GREEN, &format!("  → {}", excerpt(&suggestion.describe(), LONGEST_TEXT)));
    }
}

/// As in `decision, 2026-01-30, pinned`.
fn particulars(item: &Subject) -> String {
    let mut particulars = vec![item.noun().to_owned()];
    particulars.extend(item.date.map(|date| date.to_string()));
    particulars.extend(item.pinned.then(|| "pinned".to_owned()));
    particulars.join(", ")
}
