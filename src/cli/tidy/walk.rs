//! Goes through the findings in a terminal, one key each.

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal;

use crate::cli::prompt;
use crate::cli::ui::{BOLD, DIM, Ui, YELLOW};
use crate::error::{Error, ErrorKind, Result};
use crate::save::tidy::{Action, Finding, FindingKind, Request, Tidy};

const EDIT_HELP: &str = "enter to accept, esc to go back";

/// What a key does.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    Act(Action),
    /// Of a pair, keep the item at this index.
    Keep(usize),
    Skip,
    Back,
    Stop,
}

struct Key {
    letter: char,
    label: &'static str,
    does: Move,
}

/// A finding that was shown, to go back to.
struct Visit {
    index: usize,
    chosen_before: usize,
}

/// Ends at the last finding or when the user stops. Either way, `tidy` has the choices made so far.
pub fn through(ui: &mut Ui, tidy: &mut Tidy) -> Result<()> {
    let mut visits: Vec<Visit> = Vec::new();
    let mut index = 0;
    while let Some(finding) = tidy.findings.get(index).cloned() {
        if tidy.has_overtaken(&finding) {
            index += 1;
            continue;
        }
        super::show(ui, &format!("\n[{}/{}]", index + 1, tidy.findings.len()), &finding);
        let pressed = ask(ui, &keys(&finding))?;
        // A pin does not settle whether an outdated item holds.
        let is_still_open =
            matches!(pressed, Move::Act(Action::Pin | Action::Unpin)) && finding.kind == FindingKind::Outdated;
        let requests = match pressed {
            Move::Stop => break,
            Move::Back => {
                if let Some(visit) = visits.pop() {
                    tidy.take_back(visit.chosen_before);
                    index = visit.index;
                }
                continue;
            }
            Move::Skip => Ok(Vec::new()),
            Move::Keep(kept) => Ok(vec![keep(&finding, kept)]),
            Move::Act(action) => act(ui, &finding, action),
        };
        let chosen_before = tidy.chosen();
        match requests.and_then(|requests| requests.iter().try_for_each(|request| tidy.choose(request))) {
            Ok(()) => {
                visits.push(Visit { index, chosen_before });
                index += usize::from(!is_still_open);
            }
            // The finding is shown again.
            Err(error) => {
                tidy.take_back(chosen_before);
                if error.kind != ErrorKind::Declined {
                    ui.warn(&error.message);
                }
            }
        }
    }
    ui.line("");
    Ok(())
}

fn keys(finding: &Finding) -> Vec<Key> {
    let key = |letter, label, does| Key { letter, label, does };
    let mut keys = Vec::new();
    if finding.is_pair() {
        keys.extend([key('1', "keep 1st", Move::Keep(0)), key('2', "keep 2nd", Move::Keep(1))]);
    }
    for &action in &finding.actions {
        let does = Move::Act(action);
        keys.push(match action {
            Action::Retire if finding.is_pair() => continue,
            Action::Retire if finding.kind == FindingKind::Finished => key('r', "remove, it is done", does),
            _ => key(action.word().chars().next().unwrap_or_default(), action.word(), does),
        });
    }
    keys.extend([key('s', "skip", Move::Skip), key('b', "back", Move::Back), key('q', "finish", Move::Stop)]);
    keys
}

/// The other of a clash is false, so nothing of it is taken over. The other of a repeat is merged.
fn keep(finding: &Finding, kept: usize) -> Request {
    match finding.kind {
        FindingKind::Clash => Request::new(Action::Retire, finding.id_of_item(1 - kept)),
        _ => Request::new(Action::Merge, finding.id_of_item(kept)),
    }
}

fn act(ui: &mut Ui, finding: &Finding, action: Action) -> Result<Vec<Request>> {
    match action {
        Action::Edit if finding.is_pair() => {
            let which = |letter, label, index| Key { letter, label, does: Move::Keep(index) };
            match ask(ui, &[which('1', "edit 1st", 0), which('2', "edit 2nd", 1)])? {
                Move::Keep(index) => reword(ui, finding, index),
                _ => Err(prompt::cancelled()),
            }
        }
        Action::Edit => reword(ui, finding, 0),
        // Two items that clash become one only in new words, which start from the later one's.
        Action::Merge if finding.kind == FindingKind::Clash => {
            Ok(vec![edit(ui, finding, 1)?, Request::new(action, finding.id_of_item(1))])
        }
        _ => Ok(vec![Request::new(action, &finding.id)]),
    }
}

/// An edit that changes nothing would confirm the item, which the user did not ask for.
fn reword(ui: &mut Ui, finding: &Finding, index: usize) -> Result<Vec<Request>> {
    let request = edit(ui, finding, index)?;
    let item = &finding.items[index];
    let has_new_scope = finding.suggestion.as_ref().is_some_and(|suggestion| !suggestion.about.is_empty());
    if request.text.as_ref() == Some(&item.text) && request.reason.as_ref() == Some(&item.reason) && !has_new_scope {
        return Err(Error::new("That changes nothing."));
    }
    Ok(vec![request])
}

/// Asks for the item's text, and for its reason if it has one, starting from the suggestion.
fn edit(ui: &mut Ui, finding: &Finding, index: usize) -> Result<Request> {
    let item = &finding.items[index];
    let suggestion = finding.suggestion.as_ref();
    let mut text = suggestion.map_or(&item.text, |suggestion| &suggestion.text).clone();
    let mut reason = suggestion.map_or(&item.reason, |suggestion| &suggestion.reason).clone();
    for lapse in suggestion.iter().flat_map(|suggestion| &suggestion.unmended) {
        ui.styled_line(YELLOW, &format!("  Still to mend: {lapse}"));
    }
    prompt::text(ui, "Text:", EDIT_HELP, &mut text)?;
    if !reason.is_empty() {
        prompt::text(ui, if item.is_step() { "Context:" } else { "Reason:" }, EDIT_HELP, &mut reason)?;
    }
    Ok(Request { text: Some(text), reason: Some(reason), ..Request::new(Action::Edit, finding.id_of_item(index)) })
}

/// Shows the keys, waits for one of them, and says which it was.
fn ask(ui: &mut Ui, keys: &[Key]) -> Result<Move> {
    let cannot_ask = |error| Error::new(format!("Cannot ask: {error}")).hint("Act with flags and --yes instead.");
    ui.flush();
    // Once the keys are shown, Ctrl-C must be a key like any other.
    terminal::enable_raw_mode().map_err(cannot_ask)?;
    for key in keys {
        ui.styled(BOLD, &format!("  {}", key.letter));
        ui.styled(DIM, &format!(" {}", key.label));
    }
    ui.flush();
    let pressed = wait_for(keys);
    terminal::disable_raw_mode().map_err(cannot_ask)?;
    ui.line("");
    let does = pressed.map_err(cannot_ask)?;
    if let Some(key) = keys.iter().find(|key| key.does == does) {
        ui.line(&format!("  > {}", key.label));
    }
    Ok(does)
}

fn wait_for(keys: &[Key]) -> std::io::Result<Move> {
    loop {
        let Event::Key(KeyEvent { code, modifiers, kind: KeyEventKind::Press, .. }) = event::read()? else { continue };
        let letter = match code {
            KeyCode::Esc => return Ok(Move::Stop),
            KeyCode::Char('c' | 'd') if modifiers.contains(KeyModifiers::CONTROL) => return Ok(Move::Stop),
            KeyCode::Enter | KeyCode::Char(' ') | KeyCode::Right => 's',
            KeyCode::Backspace | KeyCode::Left => 'b',
            KeyCode::Char(letter) if !modifiers.contains(KeyModifiers::CONTROL) => letter.to_ascii_lowercase(),
            _ => continue,
        };
        if let Some(key) = keys.iter().find(|key| key.letter == letter) {
            return Ok(key.does);
        }
    }
}
