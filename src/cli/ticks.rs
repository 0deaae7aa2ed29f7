//! A list with ticks that fills the terminal, for hundreds of long texts. The one under the cursor is shown whole.

use std::io::{self, Write};
use std::time::Duration;

use anstyle::Style;
use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{cursor, execute, queue};
use unicode_width::UnicodeWidthChar;

use super::prompt;
use super::ui::{BOLD, DIM, Ui, YELLOW};
use crate::error::{Error, Result};
use crate::text::printable;

/// The title, the rule above the whole text, and the help.
const FIXED_LINES: usize = 3;
/// For a terminal that does not say its size.
const USUAL_SIZE: (u16, u16) = (80, 24);

/// What a list says of itself.
pub struct Wording<'a> {
    pub title: &'a str,
    /// What its groups are, such as "file".
    pub group: &'a str,
}

pub struct Row {
    /// Neighbours with the same group can be ticked together.
    pub group: String,
    pub label: &'static str,
    /// A warning before the text, or empty.
    pub tag: String,
    pub text: String,
    /// Shown below the whole text.
    pub details: Vec<String>,
    pub is_ticked: bool,
}

struct List<'a> {
    rows: &'a mut [Row],
    cursor: usize,
    /// The first row on the screen.
    top: usize,
    /// The page of the whole text that is shown.
    page: usize,
    /// How many rows fit on the screen.
    height: usize,
}

/// Lets the user change the ticks of `rows`, of which there is at least one.
pub fn choose(ui: &mut Ui, wording: &Wording, rows: &mut [Row]) -> Result<()> {
    ui.flush();
    let mut list = List { rows, cursor: 0, top: 0, page: 0, height: 1 };
    let is_accepted = Screen::enter().and_then(|_screen| list.run(wording));
    match is_accepted {
        Ok(true) => Ok(()),
        Ok(false) => Err(prompt::cancelled()),
        Err(error) => Err(Error::new(format!("Cannot ask: {error}")).hint("Preview with --dry-run, then pass --yes.")),
    }
}

/// The terminal's second screen in raw mode, until it is dropped.
struct Screen;

impl Screen {
    fn enter() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let screen = Screen;
        // An Enter that was typed during the wait must not accept a list that nobody has seen.
        while event::poll(Duration::ZERO)? {
            event::read()?;
        }
        execute!(io::stderr(), terminal::EnterAlternateScreen, terminal::DisableLineWrap, cursor::Hide)?;
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(io::stderr(), cursor::Show, terminal::EnableLineWrap, terminal::LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}

impl List<'_> {
    /// False if the user cancels.
    fn run(&mut self, wording: &Wording) -> io::Result<bool> {
        loop {
            self.draw(wording)?;
            let Event::Key(KeyEvent { code, modifiers, kind: KeyEventKind::Press, .. }) = event::read()? else {
                continue;
            };
            match code {
                KeyCode::Enter => return Ok(true),
                KeyCode::Esc | KeyCode::Char('q') => return Ok(false),
                KeyCode::Char('c' | 'd') if modifiers.contains(KeyModifiers::CONTROL) => return Ok(false),
                code => self.press(code),
            }
        }
    }

    fn press(&mut self, code: KeyCode) {
        let group = self.group();
        match code {
            KeyCode::Char(' ' | 'x') => self.rows[self.cursor].is_ticked ^= true,
            KeyCode::Char('f') => self.toggle(group),
            KeyCode::Char('a') => self.toggle(0..self.rows.len()),
            KeyCode::Right | KeyCode::Char('l') => self.page += 1,
            KeyCode::Left | KeyCode::Char('h') => self.page = self.page.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => self.go_to(self.cursor + 1),
            KeyCode::Up | KeyCode::Char('k') => self.go_to(self.cursor.saturating_sub(1)),
            KeyCode::PageDown => self.go_to(self.cursor + self.height),
            KeyCode::PageUp => self.go_to(self.cursor.saturating_sub(self.height)),
            KeyCode::Home | KeyCode::Char('g') => self.go_to(0),
            KeyCode::End | KeyCode::Char('G') => self.go_to(self.rows.len()),
            KeyCode::Tab => self.go_to(group.end % self.rows.len()),
            KeyCode::BackTab => self.go_to(group.start.saturating_sub(1)),
            _ => {}
        }
    }

    fn go_to(&mut self, row: usize) {
        self.cursor = row.min(self.rows.len() - 1);
        self.page = 0;
    }

    /// The rows of the cursor's group.
    fn group(&self) -> std::ops::Range<usize> {
        let is_same = |row: &&Row| row.group == self.rows[self.cursor].group;
        let (before, after) = self.rows.split_at(self.cursor);
        self.cursor - before.iter().rev().take_while(is_same).count()
            ..self.cursor + after.iter().take_while(is_same).count()
    }

    /// Unticks them all if any is ticked, and else ticks those without a warning. The others are ticked one by one.
    fn toggle(&mut self, rows: std::ops::Range<usize>) {
        let rows = &mut self.rows[rows];
        let ticks = !rows.iter().any(|row| row.is_ticked);
        for row in rows {
            row.is_ticked = ticks && row.tag.is_empty();
        }
    }

    fn draw(&mut self, wording: &Wording) -> io::Result<()> {
        let (columns, lines) = terminal::size().ok().filter(|size| size.0 > 0 && size.1 > 0).unwrap_or(USUAL_SIZE);
        let room = usize::from(lines).saturating_sub(FIXED_LINES).max(2);
        self.height = (room / 2).min(self.rows.len());
        self.top = self.top.clamp((self.cursor + 1).saturating_sub(self.height), self.cursor);
        let width = usize::from(columns);

        let Wording { title, group } = wording;
        let ticked = self.rows.iter().filter(|row| row.is_ticked).count();
        let mut screen = vec![styled(BOLD, &format!("{title} {ticked} of {} ticked", self.rows.len()), width)];
        screen.extend((self.top..self.top + self.height).map(|index| self.line_of(index, width)));
        screen.extend(self.whole_text(room - self.height, width));
        let help = format!("enter done · esc cancel · space tick · f {group} · a all · tab next · ←→ read on");
        screen.push(styled(DIM, &help, width));

        let mut frame = Vec::new();
        for (number, line) in (0..).zip(&screen) {
            queue!(frame, cursor::MoveTo(0, number), Clear(ClearType::CurrentLine))?;
            frame.extend(line.as_bytes());
        }
        queue!(frame, Clear(ClearType::FromCursorDown))?;
        io::stderr().write_all(&frame)
    }

    fn line_of(&self, index: usize, width: usize) -> String {
        let Some(row) = self.rows.get(index) else { return String::new() };
        let pointer = if index == self.cursor { '>' } else { ' ' };
        let tick = if row.is_ticked { 'x' } else { ' ' };
        let tag = if row.tag.is_empty() { String::new() } else { format!("[{}] ", row.tag) };
        let opening: String = row.text.chars().take(width).collect();
        let style = if row.tag.is_empty() { Style::new() } else { YELLOW };
        let style = if index == self.cursor { style.bold() } else { style };
        styled(style, &format!("{pointer} [{tick}] {:<8} {tag}{opening}", row.label), width)
    }

    /// A rule, and below it `height` lines of the cursor's row.
    fn whole_text(&mut self, height: usize, width: usize) -> Vec<String> {
        let row = &self.rows[self.cursor];
        let mut lines: Vec<String> = wrapped(&row.text, width);
        lines
            .extend(row.details.iter().flat_map(|detail| wrapped(detail, width)).map(|line| styled(DIM, &line, width)));
        let pages = lines.len().div_ceil(height).max(1);
        self.page = self.page.min(pages - 1);
        let more = if pages > 1 { format!(", page {} of {pages}", self.page + 1) } else { String::new() };
        let group = if row.group.is_empty() { String::new() } else { format!(" · {}", row.group) };
        let rule = format!("── {} of {}{more}{group} {}", self.cursor + 1, self.rows.len(), "─".repeat(width));
        let shown = lines.into_iter().skip(self.page * height).chain(std::iter::repeat(String::new())).take(height);
        std::iter::once(styled(DIM, &rule, width)).chain(shown).collect()
    }
}

/// One line, cut to the screen's width.
fn styled(style: Style, text: &str, width: usize) -> String {
    let is_coloured = anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never;
    let style = if is_coloured { style } else { Style::new() };
    let line = printable(text).replace(['\n', '\t'], " ");
    format!("{style}{}{style:#}", &line[..fitting(&line, width)])
}

/// How many bytes of `line` fit in `width` columns.
fn fitting(line: &str, width: usize) -> usize {
    let mut used = 0;
    let overflows = |character: char| {
        used += character.width().unwrap_or(0);
        used > width
    };
    line.find(overflows).unwrap_or(line.len())
}

/// Breaks lines between words where it can.
fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for mut rest in printable(text).replace('\t', "  ").split('\n') {
        loop {
            let end = fitting(rest, width.max(2));
            let end = if end == rest.len() { end } else { rest[..end].rfind(' ').map_or(end, |space| space + 1) };
            lines.push(rest[..end].to_owned());
            rest = &rest[end..];
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_space_ticks_a_row_with_a_warning() {
        let (group, text, tag) = (String::new(), String::new(), "personal".to_owned());
        let mut rows = [Row { group, label: "pattern", tag, text, details: Vec::new(), is_ticked: false }];
        let mut list = List { rows: &mut rows, cursor: 0, top: 0, page: 0, height: 1 };
        for (key, is_ticked) in [('f', false), ('a', false), (' ', true), ('f', false)] {
            list.press(KeyCode::Char(key));
            assert_eq!(list.rows[0].is_ticked, is_ticked, "{key}");
        }
    }

    #[test]
    fn wrapping_loses_nothing_and_counts_wide_letters_twice() {
        assert_eq!(wrapped("one two three\n記憶記憶記憶", 8), ["one two ", "three", "記憶記憶", "記憶"]);
    }
}
