//! `brain why`.

use super::args;
use super::ui::{BOLD, CYAN, DIM, Ui, YELLOW};
use crate::error::Result;
use crate::memory::why;
use crate::memory::why::Finding;
use crate::project::Project;
use crate::text::excerpt;

/// In characters. `--json` has the whole texts.
const TEXT_LENGTH: usize = 400;
const COMMIT_SUBJECT_LENGTH: usize = 60;
/// As wide as the column that names a finding's kind.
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
    let findings: Vec<&Finding> = why.items.iter().chain(&why.sessions).chain(&why.sources).collect();
    if findings.is_empty() {
        ui.line("The brain says nothing about that. `brain search` looks more widely.");
    }
    for finding in findings {
        print(ui, project, finding);
    }
    if why.more > 0 {
        ui.line(&format!("{} more; --limit 0 shows all.", why.more));
    }
    Ok(())
}

fn print(ui: &mut Ui, project: &Project, finding: &Finding) {
    ui.styled(CYAN, &format!("{:<9}", finding.kind));
    if finding.retired {
        ui.styled(YELLOW, "[retired] ");
    }
    ui.doubt_tag(&finding.doubt);
    ui.line(&excerpt(&finding.text, TEXT_LENGTH));
    ui.doubt_causes(INDENT, &finding.doubt);
    if finding.indirect {
        ui.styled_line(DIM, &format!("{INDENT}from a session that changed it"));
    }
    let mut print_detail =
        |label: &str, text: &str| ui.line(&format!("{INDENT}{label}: {}", excerpt(text, TEXT_LENGTH)));
    if let Some(detail) = &finding.detail {
        print_detail(if finding.kind == "key file" { "role" } else { "because" }, detail);
    }
    if let Some(newer) = &finding.replaced_by {
        print_detail("replaced by", newer);
    }
    for older in &finding.replaced {
        print_detail("replaced", older);
    }
    ui.styled_line(DIM, &format!("{INDENT}{}\n", whereabouts(project, finding)));
}

/// Its session or date, its line, and its commit.
fn whereabouts(project: &Project, finding: &Finding) -> String {
    let mut parts = Vec::from_iter(finding.session.clone().or(finding.date.map(|date| date.to_string())));
    let path = project.workspace.shown(&project.workspace.root.join(&finding.path));
    parts.push(format!("{path}:{}", finding.line));
    if let Some(commit) = &finding.commit {
        let subject = excerpt(&commit.subject, COMMIT_SUBJECT_LENGTH);
        parts.push(format!("{} by {}: {subject}", commit.short_id(), commit.author));
    }
    parts.join(" · ")
}
