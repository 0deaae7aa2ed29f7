//! Reads forward from an anchor: signs, words, and values with or without quotes.

use std::ops::Range;

use super::words::{has_digit, starts_with_any_case};

/// No single step reads further than this, which keeps the scan linear. It is ample to judge a value by.
pub const REACH: usize = 200;
/// A value of this length may go on beyond what was read of it.
pub const MAY_BE_CUT_SHORT: usize = REACH / 2;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

/// What stands where a credential could, without its quotes.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub text: &'a str,
    pub start: usize,
    pub is_quoted: bool,
}

impl Value<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn may_be_cut_short(&self) -> bool {
        self.text.len() >= MAY_BE_CUT_SHORT
    }

    /// What follows the first of `separators`, such as the password of `user:password`.
    pub fn after(self, separators: &[char]) -> Option<Self> {
        let (before, text) = self.text.split_once(separators)?;
        Some(Self { text, start: self.start + before.len() + 1, ..self })
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub fn last_line(text: &str) -> &str {
    memchr::memrchr(b'\n', text.as_bytes()).map_or(text, |newline| &text[newline + 1..])
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// What may stand before a string's quote in the common languages.
const STRING_PREFIXES: &[u8] = b"brufLNE@$";

fn closing_quote(opening: char) -> Option<char> {
    match opening {
        '"' | '\'' | '`' => Some(opening),
        '“' => Some('”'),
        '‘' => Some('’'),
        '«' => Some('»'),
        _ => None,
    }
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    /// What follows, as far as [`REACH`].
    pub fn ahead(&self) -> &'a str {
        &self.text[self.at..self.text.floor_char_boundary(self.at + REACH)]
    }

    /// What stands before, as far as [`REACH`].
    pub fn behind(&self) -> &'a str {
        &self.text[self.text.ceil_char_boundary(self.at.saturating_sub(REACH))..self.at]
    }

    pub fn line_behind(&self) -> &'a str {
        last_line(self.behind())
    }

    pub fn follows(&self, expected: &str) -> bool {
        self.text[..self.at].ends_with(expected)
    }

    /// The run of `allowed` bytes that ends here. They must be ASCII.
    pub fn run_behind(&self, allowed: impl Fn(u8) -> bool) -> &'a str {
        let length = self.behind().bytes().rev().take_while(|&byte| allowed(byte)).count();
        &self.text[self.at - length..self.at]
    }

    pub fn starts_word(&self) -> bool {
        match &self.text.as_bytes()[..self.at] {
            // An escape in a URL, such as `%20`, or the end of a terminal's colour code.
            [.., b'%', _, _] | [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[', _, b'0'..=b'9', b'm'] | [] => true,
            [.., last] => !last.is_ascii_alphanumeric(),
        }
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Steps over `expected`, in any letter case, if it comes next.
    #[inline]
    pub fn eat(&mut self, expected: &str) -> bool {
        let is_next = starts_with_any_case(&self.text[self.at..], expected);
        if is_next {
            self.at += expected.len();
        }
        is_next
    }

    #[inline]
    pub fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|choice| self.eat(choice))
    }

    pub fn take(&mut self, allowed: impl Fn(u8) -> bool) -> &'a str {
        self.take_up_to(REACH, allowed)
    }

    /// Reads without a limit, so it is only for a value that is known to be a hit: the scan goes on after those.
    pub fn take_all(&mut self, allowed: impl Fn(u8) -> bool) -> &'a str {
        self.take_up_to(usize::MAX, allowed)
    }

    pub fn take_up_to(&mut self, limit: usize, allowed: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        let length = self.text.as_bytes()[start..].iter().take(limit).take_while(|&&byte| allowed(byte)).count();
        self.at = self.text.floor_char_boundary(start + length);
        &self.text[start..self.at]
    }

    /// Steps over spaces and tabs, and says whether there were any.
    pub fn skip_spaces(&mut self) -> bool {
        !self.take(|byte| byte == b' ' || byte == b'\t').is_empty()
    }

    pub fn skip_whitespace(&mut self) {
        self.take(|byte| byte.is_ascii_whitespace());
    }

    /// Whether nothing but a comment is left on the line.
    pub fn ends_line(mut self) -> bool {
        self.skip_spaces();
        matches!(self.peek(), None | Some(b'\n' | b'\r' | b'#'))
    }

    pub fn value(&mut self) -> Value<'a> {
        self.quoted().unwrap_or_else(|| self.bare())
    }

    /// A string in quotes that closes on its line, with a prefix such as Python's `b` if it has one.
    pub fn quoted(&mut self) -> Option<Value<'a>> {
        let mut cursor = *self;
        if !cursor.eat("r#") && cursor.peek().is_some_and(|byte| STRING_PREFIXES.contains(&byte)) {
            cursor.at += 1;
        }
        let opening = cursor.text[cursor.at..].chars().next()?;
        let closing = closing_quote(opening)?;
        cursor.at += opening.len_utf8();
        cursor.eat_any(&["\"\"", "''"]);
        let ahead = cursor.ahead();
        let mut is_in_quotation = false;
        for (offset, c) in ahead.char_indices().take_while(|(_, c)| *c != '\n') {
            if c != closing {
                continue;
            }
            // Escapes are undone by now, so a quote inside the string is known by the letter that follows it. After
            // a space it opens a quotation, which the next quote closes unless that is the last one.
            if ahead[offset..].trim_start_matches(c).starts_with(|next: char| next.is_ascii_alphanumeric()) {
                is_in_quotation = ahead[..offset].ends_with(' ');
            } else if is_in_quotation
                && ahead[offset + c.len_utf8()..].lines().next().is_some_and(|rest| rest.contains(c))
            {
                is_in_quotation = false;
            } else {
                self.at = cursor.at + offset + c.len_utf8();
                return Some(Value { text: &ahead[..offset], start: cursor.at, is_quoted: true });
            }
        }
        None
    }

    /// A value without quotes, or with one that never closes, less the punctuation of what surrounds it.
    pub fn bare(&mut self) -> Value<'a> {
        if self.peek().is_some_and(is_quote) {
            self.at += 1;
        }
        let start = self.at;
        let ahead = self.ahead();
        let end = ahead.char_indices().find(|&(offset, c)| ends_bare_value(c, &ahead[offset + c.len_utf8()..]));
        let text = without_closing_signs(&ahead[..end.map_or(ahead.len(), |(offset, _)| offset)]);
        self.at += text.len();
        Value { text, start, is_quoted: false }
    }
}

/// Whether `c` ends a value. A sign may be part of a password, as in `Tr0ub4dor&3`, unless the next setting follows.
fn ends_bare_value(c: char, after: &str) -> bool {
    match c {
        '"' | '`' => true,
        '\'' => !after.starts_with(|next: char| next.is_ascii_alphanumeric()),
        '<' => after.starts_with(['/', '!']),
        ',' | ';' | '&' | '|' => {
            // A connection string's keys have spaces, as `User Id=` does.
            let in_key = |byte| is_name_byte(byte) || byte == b'.' || (c == ';' && byte == b' ');
            let key = after.bytes().take_while(|&byte| in_key(byte)).count();
            after.starts_with([c, ' ']) || (is_worded(&after[..key]) && after[key..].starts_with(['=', ':']))
        }
        _ if c.is_ascii() => c <= ' ',
        _ => !c.is_alphanumeric() && !"£€§…•".contains(c),
    }
}

fn is_worded(key: &str) -> bool {
    let is_scrambled = has_digit(key) && key.contains(char::is_uppercase) && key.contains(char::is_lowercase);
    !key.is_empty() && !is_scrambled
}

fn without_closing_signs(mut value: &str) -> &str {
    // An ellipsis shows that the value was cut short.
    while !value.ends_with("...") {
        // Two stars close bold text; more are a mask.
        if !value.ends_with("***") {
            value = value.strip_suffix("**").unwrap_or(value);
        }
        let is_closing = match value.as_bytes() {
            [.., b'.' | b',' | b';' | b':' | b'|'] => true,
            [.., b')'] => !value.contains('('),
            [.., b']'] => !value.contains('['),
            [.., b'}'] => !value.contains('{'),
            [.., b'>'] => !value.contains('<'),
            _ => false,
        };
        if !is_closing {
            break;
        }
        value = &value[..value.len() - 1];
    }
    value
}
