//! Cuts a text into words, of which a path or a qualified name is one.

use super::shapes::has_known_extension;
use crate::text::escape;
use crate::text::word_list::is_listed;

/// Scripts from here on put no space between a name and the words around it.
const FIRST_UNSPACED: char = '\u{2e80}';
/// The end of a string or a path is looked for within so many characters, which keeps the work in proportion.
const LONGEST_ENCLOSED: usize = 160;
/// These part words, but a file's name may have them.
const ODD_IN_A_PATH: [char; 7] = ['|', ',', '\'', '&', '$', '!', '%'];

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
    /// It is the first of several words in backticks.
    pub opens_code: bool,
    /// An opening bracket follows at once, or it is the method of `Class#method`.
    pub is_called: bool,
    /// The sign before it, such as the `#` of "#10" or the `=` of "MODE = fast".
    pub sign_before: Option<char>,
    /// All that stands between the quotation marks or backticks that open next, before any other word.
    pub quoted_next: Option<&'text str>,
    /// The code that it ends, if that may be one path with spaces, such as `my file.py`.
    pub spaced_path: Option<&'text str>,
    pub pause: Pause,
}

impl Word<'_> {
    /// Whether it is running text, and one of the lower-case words in `list`, which spaces part.
    pub fn is_among(&self, list: &str) -> bool {
        self.setting == Setting::Prose && is_listed(&self.lower, list)
    }
}

pub fn split(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut done = 0;
    for (span, code) in escape::code_spans(text) {
        add_words(&text[done..span.start], Setting::Prose, &mut words);
        done = span.end;
        if !code.contains(char::is_whitespace) || code.starts_with(['"', '\'']) {
            note_quoted(code.trim_matches(['"', '\'']), &mut words);
        }
        if code.contains('\n') {
            add_words(code, Setting::Prose, &mut words);
        } else if code.contains(' ') {
            let first = words.len();
            add_words(code, Setting::Code, &mut words);
            if let Some(word) = words.get_mut(first) {
                word.opens_code = true;
            }
            if let Some(last) = words.last_mut().filter(|_| may_be_spaced_path(code)) {
                last.spaced_path = Some(code.trim_start_matches("./"));
            }
        } else if is_path_with_brackets(code) || is_path_with_odd_marks(code) {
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
    (code.contains("/[") || code.contains("/(")) && has_only_words_and(&['[', ']', '(', ')'], code)
}

/// True of `lib/a,b.py` and `it's.py`, and not of the list `a.py,b.py`.
fn is_path_with_odd_marks(code: &str) -> bool {
    let Some((start, _)) = code.split_once(ODD_IN_A_PATH) else { return false };
    !start.is_empty()
        && !has_known_extension(start)
        && (start.contains('/') || has_known_extension(code))
        && has_only_words_and(&ODD_IN_A_PATH, code)
}

fn may_be_spaced_path(code: &str) -> bool {
    code.len() <= LONGEST_ENCLOSED && has_known_extension(code) && !code.contains(" -") && !code.contains('*')
}

fn has_only_words_and(marks: &[char], code: &str) -> bool {
    code.chars().all(|next| is_in_word(next, Setting::Alone) || marks.contains(&next))
}

fn word(text: &str, setting: Setting) -> Word<'_> {
    Word {
        text,
        lower: text.to_lowercase().replace('’', "'"),
        setting,
        opens_code: false,
        is_called: false,
        sign_before: None,
        quoted_next: None,
        spaced_path: None,
        pause: Pause::None,
    }
}

/// Backticks show where a name ends, so between them it may be in any script.
fn is_in_word(character: char, setting: Setting) -> bool {
    (character.is_alphanumeric() && (character < FIRST_UNSPACED || setting == Setting::Alone))
        || matches!(character, '_' | '-' | '.' | '/' | ':' | '@' | '*' | '\\' | '~' | '+')
}

/// The string that opens in `gap`, which is the start of `text`.
fn string_opened_in<'text>(gap: &str, text: &'text str) -> Option<&'text str> {
    let (at, quote) = gap.char_indices().find(|(_, mark)| matches!(mark, '"' | '\'' | '“'))?;
    // Right after a word, it is an apostrophe or the end of a string.
    if at == 0 {
        return None;
    }
    let inside = &text[at + quote.len_utf8()..];
    let closing = if quote == '“' { '”' } else { quote };
    let (end, _) = inside.char_indices().take(LONGEST_ENCLOSED).find(|(_, mark)| *mark == closing)?;
    Some(&inside[..end])
}

fn note_quoted<'text>(quoted: &'text str, words: &mut [Word<'text>]) {
    if let Some(last) = words.last_mut().filter(|last| last.pause != Pause::Sentence) {
        last.quoted_next.get_or_insert(quoted);
    }
}

fn add_words<'text>(text: &'text str, setting: Setting, words: &mut Vec<Word<'text>>) {
    let mut rest = text;
    while !rest.is_empty() {
        let (gap, from_word) = rest.split_at(rest.find(|next| is_in_word(next, setting)).unwrap_or(rest.len()));
        if let Some(string) = string_opened_in(gap, rest) {
            note_quoted(string, words);
        }
        note_pause(gap, setting, words);
        let (run, after) = from_word.split_at(length_of_run(from_word, setting));
        rest = after;
        let core = without_punctuation(run, setting);
        if !core.contains(char::is_alphanumeric) {
            note_pause(run, setting, words);
            continue;
        }
        let is_a_type = |owner: &Word| owner.text.starts_with(char::is_uppercase) && !owner.text.contains(['.', '/']);
        let is_method = gap == "#" && words.last().is_some_and(is_a_type);
        let is_called = is_method || (after.starts_with('(') && run.ends_with(core) && !after.starts_with("(s)"));
        // In `logs/{date}` and `<name>`, the word only holds a place.
        let holds_a_place = gap.ends_with(['{', '<']) && core.chars().all(|next| next.is_lowercase() || next == '-');
        let own_setting = if holds_a_place && setting == Setting::Alone { Setting::Code } else { setting };
        words.push(Word { is_called, sign_before: gap.trim_end().chars().next_back(), ..word(core, own_setting) });
        note_pause(run.rsplit_once(core).map_or("", |(_, end)| end), setting, words);
    }
}

/// How far the word at the start of `text` goes. It takes in the "n't" of "don't", the comma of "10,000" and
/// the brackets of "pages/[id].tsx".
fn length_of_run(text: &str, setting: Setting) -> usize {
    let mut end = 0;
    loop {
        end += text[end..].find(|character| !is_in_word(character, setting)).unwrap_or(text.len() - end);
        let (run, rest) = text.split_at(end);
        if run.ends_with('/')
            && let Some(length) = length_of_route_part(rest)
        {
            end += length;
            continue;
        }
        let is_contraction = run.ends_with(['n', 'N']) && ["'t", "’t", "'T"].iter().any(|end| rest.starts_with(end));
        let digits_after_comma = rest.strip_prefix(',').map(|rest| rest.bytes().take_while(u8::is_ascii_digit).count());
        let is_thousands = digits_after_comma == Some(3) && run.starts_with(|first: char| first.is_ascii_digit());
        match rest.chars().next() {
            Some(mark) if is_contraction || is_thousands => end += mark.len_utf8(),
            _ => return end,
        }
    }
}

/// The length of the `[id]`, `[[...slug]]` or `(shop)` that `text` starts with, as part of a path.
fn length_of_route_part(text: &str) -> Option<usize> {
    const BRACKETS: [(&str, &str); 3] = [("[[", "]]"), ("[", "]"), ("(", ")/")];
    let (opening, closing) = BRACKETS.into_iter().find(|(opening, _)| text.starts_with(opening))?;
    let inside = &text[opening.len()..];
    let rest = inside.trim_start_matches(|next| is_in_word(next, Setting::Prose)).strip_prefix(closing)?;
    Some(text.len() - rest.len())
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
