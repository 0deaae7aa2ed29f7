//! Cuts inline Markdown into escapes, code spans, comments and the plain text between them, in linear time.

use std::collections::HashMap;
use std::ops::Range;

pub const COMMENT_START: &str = "<!--";
pub const COMMENT_END: &str = "-->";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// A backslash and the punctuation after it.
    Escape,
    Code,
    Comment,
}

pub struct Stretch {
    pub kind: Kind,
    pub span: Range<usize>,
}

/// The stretches of `raw`, with no gaps. Plain text ends wherever another kind could start.
pub fn stretches(raw: &str) -> impl Iterator<Item = Stretch> {
    let backticks = Backticks::of(raw);
    // Knowing this spares each comment that never closes a search to the end.
    let last_comment_end = raw.rfind(COMMENT_END).unwrap_or(0);
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at;
        let rest = &raw.as_bytes()[start..];
        let (kind, end) = match rest {
            [] => return None,
            [b'\\', next, ..] if next.is_ascii_punctuation() => (Kind::Escape, start + 2),
            [b'`', ..] => {
                let length = run_length(raw, start);
                backticks.close(start, length).map_or((Kind::Plain, start + length), |end| (Kind::Code, end))
            }
            [b'<', b'!', b'-', b'-', ..] if start + COMMENT_START.len() <= last_comment_end => {
                let content = start + COMMENT_START.len();
                let length = raw[content..].find(COMMENT_END)?;
                (Kind::Comment, content + length + COMMENT_END.len())
            }
            [_, after @ ..] => {
                let length = memchr::memchr3(b'\\', b'`', b'<', after).unwrap_or(after.len());
                (Kind::Plain, start + 1 + length)
            }
        };
        at = end;
        Some(Stretch { kind, span: start..end })
    })
}

/// Finds where code spans close without rescanning the text for each opener.
pub struct Backticks {
    /// Where the runs of backticks start, by their length.
    runs: HashMap<usize, Vec<usize>>,
}

impl Backticks {
    pub fn of(text: &str) -> Self {
        let mut runs: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut end_of_run = 0;
        for at in memchr::memchr_iter(b'`', text.as_bytes()) {
            if at >= end_of_run {
                let length = run_length(text, at);
                runs.entry(length).or_default().push(at);
                end_of_run = at + length;
            }
        }
        Self { runs }
    }

    /// The end of the code span that `length` backticks open at `at`.
    pub fn close(&self, at: usize, length: usize) -> Option<usize> {
        let starts = self.runs.get(&length)?;
        starts.get(starts.partition_point(|&start| start <= at)).map(|start| start + length)
    }

    pub fn longest_run(&self) -> usize {
        self.runs.keys().copied().max().unwrap_or(0)
    }
}

/// How many backticks stand in a row from `at`.
pub fn run_length(text: &str, at: usize) -> usize {
    text[at..].bytes().take_while(|&byte| byte == b'`').count()
}
