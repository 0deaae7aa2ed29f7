//! `brain why`.

use super::args;
use super::ui::{BOLD, CYAN, DIM, Ui, YELLOW};
use crate::error::Result;
use crate::memory::why;
use crate::memory::why::Finding;
use crate::project::Project;
use crate::text::excerpt;

pub fn run(ui: &mut Ui, project: &Project, args: args::Why) -> Result<()> {
    let why = why::why(project, &args.subject.join(" "), args.limit)?;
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
    findings.into_iter().for_each(|finding| print(ui, project, finding));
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
    ui.line(&excerpt(&finding.text, 400));
    if finding.indirect {
        ui.styled_line(DIM, "         from a session that changed it");
    }
    let reason = if finding.kind == "key file" { "role" } else { "because" };
    let lines = finding
        .detail
        .iter()
        .map(|text| (reason, text))
        .chain(finding.replaced_by.iter().map(|text| ("replaced by", text)));
    for (label, text) in lines.chain(finding.replaced.iter().map(|text| ("replaced", text))) {
        ui.line(&format!("         {label}: {}", excerpt(text, 400)));
    }
    let place = format!("{}:{}", project.workspace.shown(&project.workspace.root.join(&finding.path)), finding.line);
    let commit = finding
        .commit
        .as_ref()
        .map(|commit| format!("{} by {}: {}", commit.short_id(), commit.author, excerpt(&commit.subject, 60)));
    let facts: Vec<String> =
        [finding.session.clone().or(finding.date.map(|date| date.to_string())), Some(place), commit]
            .into_iter()
            .flatten()
            .collect();
    ui.styled_line(DIM, &format!("         {}\n", facts.join(" · ")));
}
