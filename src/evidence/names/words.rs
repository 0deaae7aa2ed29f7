//! Cuts a text into words, of which a path or a qualified name is one.

use crate::text::escape;

/// Scripts from here on put no space between a name and the words around it.
const FIRST_UNSPACED: char = '\u{2e80}';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// In running text, or in a block of code.
    Prose,
    /// In backticks with others, as in a command.
    Code,
    /// In backticks with no space.
    Alone,
}

/// The strongest punctuation between a word and the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pause {
    None,
    Comma,
    /// A colon, dash, bracket or line break.
    Clause,
    Sentence,
}

#[derive(Debug)]
pub struct Word<'text> {
    pub text: &'text str,
    pub lower: String,
    pub setting: Setting,
    /// An opening bracket follows at once, or it is the method of `Class#method`.
    pub is_called: bool,
    /// It stands between quotation marks.
    pub is_quoted: bool,
    pub pause: Pause,
}

impl Word<'_> {
    /// Whether it is running text, and one of the lower-case words in `list`, which spaces part.
    pub fn is_among(&self, list: &str) -> bool {
        self.setting == Setting::Prose && is_listed(&self.lower, list)
    }
}

/// Whether `word` is one of those in `list`, which spaces part.
pub fn is_listed(word: &str, list: &str) -> bool {
    let is_edge = |at: Option<usize>| at.and_then(|at| list.as_bytes().get(at)).is_none_or(|byte| *byte == b' ');
    !word.is_empty()
        && list.contains(word)
        && list.match_indices(word).any(|(at, _)| is_edge(at.checked_sub(1)) && is_edge(Some(at + word.len())))
}

pub fn split(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut done = 0;
    for (span, code) in escape::code_spans(text) {
        add_words(&text[done..span.start], Setting::Prose, &mut words);
        done = span.end;
        if code.contains('\n') {
            add_words(code, Setting::Prose, &mut words);
        } else if code.contains(' ') {
            add_words(code, Setting::Code, &mut words);
        } else if is_path_with_brackets(code) {
            words.push(word(code, Setting::Alone));
        } else {
            add_words(code, Setting::Alone, &mut words);
        }
    }
    add_words(&text[done..], Setting::Prose, &mut words);
    words
}

/// Web frameworks have paths such as `app/(shop)/[id]/page.tsx`.
fn is_path_with_brackets(code: &str) -> bool {
    (code.contains("/[") || code.contains("/(")) && code.chars().all(|next| is_in_word(next) || "[]()".contains(next))
}

fn word(text: &str, setting: Setting) -> Word<'_> {
    let lower = text.to_lowercase().replace('’', "'");
    Word { text, lower, setting, is_called: false, is_quoted: false, pause: Pause::None }
}

fn is_in_word(character: char) -> bool {
    (character.is_alphanumeric() && character < FIRST_UNSPACED)
        || matches!(character, '_' | '-' | '.' | '/' | ':' | '@' | '*' | '\\' | '~' | '+')
}

fn add_words<'text>(text: &'text str, setting: Setting, words: &mut Vec<Word<'text>>) {
    let mut rest = text;
    while !rest.is_empty() {
        let (gap, from_word) = rest.split_at(rest.find(is_in_word).unwrap_or(rest.len()));
        note_pause(gap, setting, words);
        let (run, after) = from_word.split_at(length_of_run(from_word));
        rest = after;
        let core = without_punctuation(run, setting);
        if !core.contains(char::is_alphanumeric) {
            note_pause(run, setting, words);
            continue;
        }
        let quote = gap.chars().next_back().filter(|mark| matches!(mark, '"' | '\'' | '“'));
        let is_quoted = quote.is_some() && after.starts_with(['"', '\'', '”']);
        let is_a_type = |owner: &Word| owner.text.starts_with(char::is_uppercase) && !owner.text.contains(['.', '/']);
        let is_method = gap == "#" && words.last().is_some_and(is_a_type);
        let is_called = is_method || (after.starts_with('(') && run.ends_with(core) && !after.starts_with("(s)"));
        // In `logs/{date}` and `<name>`, the word only holds a place.
        let holds_a_place = gap.ends_with(['{', '<']) && core.chars().all(|next| next.is_lowercase() || next == '-');
        let own_setting = if holds_a_place && setting == Setting::Alone { Setting::Code } else { setting };
        words.push(Word { is_called, is_quoted, ..word(core, own_setting) });
        note_pause(run.rsplit_once(core).map_or("", |(_, end)| end), setting, words);
    }
}

/// How far the word at the start of `text` goes. It takes in the "n't" of "don't" and the comma of "10,000".
fn length_of_run(text: &str) -> usize {
    let mut end = 0;
    loop {
        end += text[end..].find(|character| !is_in_word(character)).unwrap_or(text.len() - end);
        let (run, rest) = text.split_at(end);
        let is_contraction = run.ends_with(['n', 'N']) && ["'t", "’t", "'T"].iter().any(|end| rest.starts_with(end));
        let digits_after_comma = rest.strip_prefix(',').map(|rest| rest.bytes().take_while(u8::is_ascii_digit).count());
        let is_thousands = digits_after_comma == Some(3) && run.starts_with(|first: char| first.is_ascii_digit());
        match rest.chars().next() {
            Some(mark) if is_contraction || is_thousands => end += mark.len_utf8(),
            _ => return end,
        }
    }
}

/// Without the sentence's punctuation and the stars of emphasis. A glob keeps its stars.
fn without_punctuation(run: &str, setting: Setting) -> &str {
    let run = run.trim_end_matches(['.', ':']);
    let is_glob = run.starts_with("*.") || run.starts_with("**/") || run.ends_with("/*") || run.ends_with("_*");
    if setting != Setting::Prose || is_glob {
        return run;
    }
    run.trim_start_matches("~~").trim_start_matches('*').trim_end_matches(['*', '~', '.', ':'])
}

/// Punctuation inside backticks is code, and parts no clauses.
fn note_pause(gap: &str, setting: Setting, words: &mut [Word]) {
    let Some(last) = words.last_mut().filter(|_| setting == Setting::Prose) else { return };
    // The brackets of a call belong to its name.
    for mark in gap.strip_prefix("()").unwrap_or(gap).chars() {
        let pause = match mark {
            '.' | ';' | '!' | '?' | '。' => Pause::Sentence,
            ':' | '-' | '—' | '–' | '(' | ')' | '|' | '\n' | '#' => Pause::Clause,
            ',' => Pause::Comma,
            _ => Pause::None,
        };
        last.pause = last.pause.max(pause);
    }
    if gap.contains("\n\n") {
        last.pause = Pause::Sentence;
    }
}
