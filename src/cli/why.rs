//! `brain why`.

use super::args;
use super::ui::{BOLD, CYAN, DIM, Ui, YELLOW};
use crate::error::Result;
use crate::memory::unsaved::{self, Note};
use crate::memory::why;
use crate::memory::why::{Reason, ReasonKind};
use crate::project::Project;
use crate::text::excerpt;

/// In characters. `--json` has the whole texts.
const TEXT_LENGTH: usize = 400;
const COMMIT_SUBJECT_LENGTH: usize = 60;
/// As wide as the column that names a reason's kind.
const INDENT: &str = "         ";

pub fn run(ui: &mut Ui, project: &Project, args: args::Why) -> Result<()> {
    let why = why::why(project, &args.subject.join(" "), args.limit)?;
    ui.warn_all(&why.warnings);
    if ui.json {
        ui.print_json(&why);
        return Ok(());
    }
    if let [path, earlier @ ..] = &why.paths[..] {
        ui.styled(BOLD, path);
        ui.line(&if earlier.is_empty() { "\n".into() } else { format!(" (earlier: {})\n", earlier.join(", ")) });
    }
    if !why.defined_in.is_empty() {
        ui.styled_line(BOLD, &format!("Defined in {}\n", excerpt(&why.defined_in.join(", "), TEXT_LENGTH)));
    }
    let reasons: Vec<&Reason> = why.items.iter().chain(&why.sessions).chain(&why.sources).collect();
    if reasons.is_empty() && why.unsaved.is_empty() {
        ui.line("The brain says nothing about that. `brain search` looks more widely.");
    }
    for reason in reasons {
        print(ui, project, reason);
    }
    for note in &why.unsaved {
        print_note(ui, note);
    }
    if why.more > 0 {
        ui.line(&format!("{} more; --limit 0 shows all.", why.more));
    }
    Ok(())
}

fn print(ui: &mut Ui, project: &Project, reason: &Reason) {
    ui.styled(CYAN, &format!("{:<9}", reason.kind.noun()));
    if reason.retired {
        ui.styled(YELLOW, "[retired] ");
    }
    ui.doubt_tag(&reason.doubt);
    ui.line(&excerpt(&reason.text, TEXT_LENGTH));
    ui.doubt_causes(INDENT, &reason.doubt);
    if reason.indirect {
        ui.styled_line(DIM, &format!("{INDENT}from a session that changed it"));
    }
    let mut print_detail =
        |label: &str, text: &str| ui.line(&format!("{INDENT}{label}: {}", excerpt(text, TEXT_LENGTH)));
    if let Some(detail) = &reason.detail {
        print_detail(if reason.kind == ReasonKind::KeyFile { "role" } else { "because" }, detail);
    }
    if let Some(newer) = &reason.replaced_by {
        print_detail("replaced by", newer);
    }
    for older in &reason.replaced {
        print_detail("replaced", older);
    }
    ui.styled_line(DIM, &format!("{INDENT}{}\n", whereabouts(project, reason)));
}

fn print_note(ui: &mut Ui, note: &Note) {
    ui.styled(CYAN, &format!("{:<8} ", note.kind.noun()));
    ui.styled(YELLOW, &format!("[{}] ", unsaved::LABEL));
    ui.line(&excerpt(&note.sentence(), TEXT_LENGTH));
    for older in &note.replaces {
        ui.line(&format!("{INDENT}to replace: {}", excerpt(older, TEXT_LENGTH)));
    }
    let date = note.date.map(|date| format!("{date} · ")).unwrap_or_default();
    ui.styled_line(DIM, &format!("{INDENT}{date}in the draft of {}\n", note.session));
}

/// Its session or date, its line, and its commit.
fn whereabouts(project: &Project, reason: &Reason) -> String {
    let mut parts = Vec::from_iter(reason.session.clone().or(reason.date.map(|date| date.to_string())));
    let path = project.workspace.shown(&project.workspace.root.join(&reason.path));
    parts.push(format!("{path}:{}", reason.line));
    if let Some(commit) = &reason.commit {
        let subject = excerpt(&commit.subject, COMMIT_SUBJECT_LENGTH);
        parts.push(format!("{} by {}: {subject}", commit.short_id(), commit.author));
    }
    parts.join(" · ")
}
