//! All output. Results go to stdout and commentary to stderr, and stored text never drives the terminal.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::memory::Doubt;
use crate::privacy::secrets;
use crate::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Output of more lines than this is paged.
const SCREEN: usize = 24;
/// Lines of JSON are written out once this many bytes wait, so that an export never gathers in memory.
const MOST_BUFFERED: usize = 64 << 10;

pub struct Ui {
    pub json: bool,
    /// Whether questions can be asked.
    pub interactive: bool,
    /// Nobody reads the output any more.
    pub is_closed: bool,
    /// Whether long output may go through the pager.
    pub pages: bool,
    coloured: bool,
    buffer: String,
    failure: Option<io::Error>,
}

impl Ui {
    pub fn new(json: bool) -> Self {
        let coloured = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let interactive = !json && io::stdin().is_terminal() && io::stderr().is_terminal();
        Self { json, interactive, is_closed: false, pages: false, coloured, buffer: String::new(), failure: None }
    }

    pub fn print(&mut self, text: &str) {
        self.buffer.push_str(&printable(text));
    }

    pub fn line(&mut self, text: &str) {
        self.print(text);
        self.buffer.push('\n');
    }

    pub fn styled(&mut self, style: Style, text: &str) {
        let style = if self.coloured { style } else { Style::new() };
        let _ = write!(self.buffer, "{style}{}{style:#}", printable(text));
    }

    pub fn styled_line(&mut self, style: Style, text: &str) {
        self.styled(style, text);
        self.buffer.push('\n');
    }

    pub fn print_json(&mut self, value: &impl Serialize) {
        self.json_text(&serde_json::to_string_pretty(value).expect("reports have only text keys"));
    }

    pub fn print_json_line(&mut self, value: &impl Serialize) {
        self.json_text(&serde_json::to_string(value).expect("reports have only text keys"));
        if self.buffer.len() > MOST_BUFFERED {
            self.flush();
        }
    }

    /// Text that an LLM wrote is always labelled so.
    pub fn generated(&mut self, lead: &str, text: Option<&str>) {
        if let Some(text) = text {
            self.styled(YELLOW, &format!("{lead}Written by an LLM: "));
            self.line(&text.replace('\n', &format!("\n{}  ", lead.trim_matches('\n'))));
        }
    }

    fn json_text(&mut self, json: &str) {
        // JSON escapes the first control characters but not these.
        for part in json.split_inclusive(|character| ('\u{7f}'..='\u{9f}').contains(&character)) {
            match part.chars().next_back().filter(|last| last.is_control()) {
                Some(control) => {
                    _ = write!(self.buffer, "{}\\u{:04x}", &part[..part.len() - control.len_utf8()], u32::from(control))
                }
                None => self.buffer.push_str(part),
            }
        }
        self.buffer.push('\n');
    }

    /// Prints at most `limit` of `rows`: as JSON under `name`, or each through `print`.
    pub fn list<T: Serialize>(
        &mut self,
        name: &str,
        rows: &[T],
        limit: usize,
        when_empty: &str,
        print: impl Fn(&mut Ui, &T),
    ) {
        let shown = &rows[..rows.len().min(limit)];
        if self.json {
            return self.print_json(&std::collections::BTreeMap::from([(name, shown)]));
        }
        for row in shown {
            print(self, row);
        }
        if rows.is_empty() {
            self.note(when_empty);
        } else if shown.len() < rows.len() {
            self.note("There are more; --limit 0 lists all.");
        }
    }

    pub fn diff(&mut self, diff: &str) {
        for line in diff.lines() {
            let style = match line.as_bytes() {
                [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => BOLD,
                [b'+', ..] => GREEN,
                [b'-', ..] => RED,
                [b'@', ..] => CYAN,
                _ => Style::new(),
            };
            self.styled_line(style, line);
        }
    }

    pub fn note(&mut self, text: &str) {
        self.comment(Style::new(), "", text);
    }

    pub fn warn(&mut self, text: &str) {
        self.comment(YELLOW.bold(), "Warning: ", text);
    }

    /// What goes before a doubtful item's text.
    pub fn doubt_tag(&mut self, doubt: &Doubt) {
        if let Some(tag) = doubt.tag() {
            self.styled(YELLOW, &format!("[{tag}] "));
        }
    }

    /// What goes below it, a line for each cause.
    pub fn doubt_causes(&mut self, indent: &str, doubt: &Doubt) {
        for cause in doubt.causes() {
            self.styled_line(YELLOW, &format!("{indent}{cause}"));
        }
    }

    pub fn warn_all(&mut self, warnings: &[String]) {
        for warning in warnings {
            self.warn(warning);
        }
    }

    fn comment(&mut self, style: Style, label: &str, text: &str) {
        self.flush();
        let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}{}", printable(&secrets::redact(text)));
    }

    pub fn flush(&mut self) {
        let text = std::mem::take(&mut self.buffer);
        let wants_pager = self.pages && self.interactive && io::stdout().is_terminal();
        if wants_pager && text.lines().nth(SCREEN).is_some() && page(&text).is_some() {
            return;
        }
        let written = if self.coloured {
            anstream::stdout().write_all(text.as_bytes())
        } else {
            io::stdout().write_all(text.as_bytes())
        };
        if let Err(failure) = written.and_then(|()| io::stdout().flush()) {
            self.is_closed = true;
            // A reader that has seen enough, such as `head`, is no failure.
            if failure.kind() != io::ErrorKind::BrokenPipe {
                self.failure.get_or_insert(failure);
            }
        }
    }

    pub fn finish(mut self, result: Result<()>) -> ExitCode {
        self.flush();
        let unprinted = self.failure.take().map(|cause| Error::new(format!("Cannot write the output: {cause}")));
        let Some(error) = result.err().or(unprinted) else { return ExitCode::SUCCESS };
        match error.kind {
            ErrorKind::Declined => self.note(&error.message),
            _ => self.comment(RED.bold(), "Error: ", &error.message),
        }
        if let Some(hint) = &error.hint {
            self.comment(CYAN.bold(), "Hint: ", hint);
        }
        ExitCode::from(error.kind as u8)
    }
}

/// Shows `text` in `$PAGER`, else `less`, as git does. `None` if there is no such program.
fn page(text: &str) -> Option<()> {
    let pager = std::env::var("PAGER").unwrap_or_else(|_| "less".into());
    let mut words = pager.split_whitespace();
    let mut command = std::process::Command::new(words.next()?);
    command.args(words).env("LESS", std::env::var("LESS").unwrap_or_else(|_| "FX".into()) + " -R");
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().ok()?;
    let _ = child.stdin.take()?.write_all(text.as_bytes());
    child.wait().ok().map(drop)
}

/// Clap's message repeats the argument that it could not read, which may hold a secret.
pub fn usage_error(error: &clap::Error) -> ExitCode {
    let _ = write!(io::stderr(), "{}", printable(&secrets::redact(&error.render().to_string())));
    ExitCode::from(ErrorKind::Usage as u8)
}
