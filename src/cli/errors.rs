//! `brain errors`.

use super::args::Listing;
use super::query::{self, short_id};
use super::ui::{DIM, GREEN, RED, Ui};
use crate::error::Result;
use crate::project::Project;
use crate::reports::errors::{self, ErrorGroup};
use crate::text::{count, excerpt};

pub fn run(ui: &mut Ui, project: &Project, args: Listing) -> Result<()> {
    let groups = query::filtered(ui, project, &args.filters, errors::errors)?;
    ui.list("errors", &groups, args.limit(ui.json), "No tool failures match.", print_error);
    Ok(())
}

pub fn print_error(ui: &mut Ui, group: &ErrorGroup) {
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
