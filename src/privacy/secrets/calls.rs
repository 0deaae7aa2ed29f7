//! Passwords as arguments of functions, where only the position tells what they are.

use std::ops::Range;

use super::cursor::{Cursor, is_quote};
use super::syntax::skip_wrappers;
use super::values::Demand;

/// The string that is argument number `argument`, counted from 1, of the function whose name ends with `anchor`.
pub fn secret(text: &str, anchor: Range<usize>, argument: usize) -> Option<Range<usize>> {
    let mut cursor = Cursor::new(text, anchor.end);
    for _ in 1..argument {
        skip_argument(&mut cursor)?;
    }
    cursor.skip_whitespace();
    skip_wrappers(&mut cursor);
    Demand::Mixed.check(cursor.quoted()?)
}

/// Steps over one argument and the comma after it.
pub fn skip_argument(cursor: &mut Cursor) -> Option<()> {
    let mut depth = 0_usize;
    let mut open_quote = None;
    for (offset, byte) in cursor.ahead().bytes().enumerate() {
        match byte {
            _ if open_quote == Some(byte) => open_quote = None,
            _ if open_quote.is_some() => {}
            _ if is_quote(byte) => open_quote = Some(byte),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            b',' if depth == 0 => {
                cursor.at += offset + 1;
                return Some(());
            }
            _ => {}
        }
    }
    None
}
