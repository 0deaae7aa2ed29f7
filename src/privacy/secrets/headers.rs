//! The parts of a web request that carry credentials under names that do not say so.

use std::ops::Range;

use super::cursor::{Cursor, Value, is_name_byte, is_quote};
use super::values::Demand;
use super::words::{Words, words_of};

static SESSION_COOKIES: Words =
    Words::new("session sessionid sessid jsessionid phpsessid sid sess ssid auth token remember jwt");

/// The values in a `Cookie` or `Set-Cookie` header that could let someone in.
pub fn cookies(text: &str, anchor: Range<usize>) -> Vec<Range<usize>> {
    const MOST_COOKIES: usize = 20;
    let mut found = Vec::new();
    let mut cursor = Cursor::new(text, anchor.end);
    cursor.take(|byte| is_quote(byte) || b":=, ".contains(&byte));
    if cursor.behind().ends_with(char::is_alphabetic) {
        return found;
    }
    for _ in 0..MOST_COOKIES {
        let name = cursor.take(|byte| is_name_byte(byte) || byte == b'.');
        if name.is_empty() || !cursor.eat("=") {
            break;
        }
        let start = cursor.at;
        let content = cursor.take(|byte| byte.is_ascii_graphic() && !is_quote(byte) && !b";,<".contains(&byte));
        let is_session = words_of(name).any(|word| SESSION_COOKIES.has(word));
        let demand = if is_session { Demand::LongMixed } else { Demand::RandomButNoDigest };
        found.extend(demand.check(Value { text: content, start, is_quoted: true }));
        if !cursor.eat(";") {
            break;
        }
        cursor.skip_spaces();
    }
    found
}

/// The value of a query parameter that signs a URL or grants a login.
pub fn signed_parameter(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    Demand::Random.check(Cursor::new(text, anchor.end).bare())
}
