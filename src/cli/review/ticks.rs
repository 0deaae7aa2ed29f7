//! Unticking what is proposed: the items of one session, or many sessions with their items.

use crate::cli::prompt;
use crate::cli::ui::{BOLD, DIM, Ui};
use crate::document::Listed;
use crate::error::Result;
use crate::plan::Record;
use crate::save::review::Unsaved;

/// A line for each thing in `record` that can be left out on its own, in the order of [`keep_only`].
pub fn labels(record: &Record) -> Vec<String> {
    let mut labels = Vec::new();
    for item in record.items() {
        let reason = if item.detail().is_empty() { String::new() } else { format!(" — {}", item.detail()) };
        labels.push(format!("{}: {}{reason}", item.kind.noun(), item.text));
    }
    labels.extend(record.discoveries.iter().map(|text| format!("discovery: {text}")));
    labels.extend(record.still_open.iter().map(|text| format!("still open: {text}")));
    labels
}

/// `is_kept` answers for each of the [`labels`] in turn.
fn keep_only(record: &mut Record, mut is_kept: impl FnMut() -> bool) {
    for items in [&mut record.decisions, &mut record.patterns, &mut record.gotchas] {
        items.retain(|_| is_kept());
    }
    for texts in [&mut record.discoveries, &mut record.still_open] {
        texts.retain(|_| is_kept());
    }
}

/// Whether each of `rows` stays ticked.
fn ask(ui: &mut Ui, message: &str, rows: &[String]) -> Result<impl Iterator<Item = bool> + use<>> {
    let mut is_ticked = vec![false; rows.len()];
    for index in prompt::keep(ui, message, rows)? {
        is_ticked[index] = true;
    }
    Ok(is_ticked.into_iter())
}

pub fn untick_items(ui: &mut Ui, record: &mut Record) -> Result<()> {
    let mut ticks = ask(ui, "Which items should be kept?", &labels(record))?;
    keep_only(record, || ticks.next() == Some(true));
    Ok(())
}

/// Shows every proposal whole, then takes the unticked items out of them. Returns whether each session is ticked.
pub fn untick_sessions(ui: &mut Ui, inbox: &mut [Unsaved]) -> Result<Vec<bool>> {
    let mut rows = Vec::new();
    for Unsaved { record, .. } in inbox.iter() {
        let day = record.ended.map(|ended| ended.date_naive().to_string()).unwrap_or_default();
        ui.styled(DIM, &format!("\n{day} "));
        ui.styled_line(BOLD, &record.summary);
        rows.push(format!("{day} {}", record.details.title.as_ref().unwrap_or(&record.summary)));
        for label in labels(record) {
            ui.line(&format!("  {label}"));
            rows.push(format!("└ {label}"));
        }
    }
    ui.line("");
    let mut ticks = ask(ui, "Which sessions and items should be saved?", &rows)?;
    let mut sessions = Vec::new();
    for unsaved in inbox {
        sessions.push(ticks.next() == Some(true));
        keep_only(&mut unsaved.record, || ticks.next() == Some(true));
    }
    Ok(sessions)
}
