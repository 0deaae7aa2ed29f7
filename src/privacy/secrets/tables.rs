//! Credentials in SQL, and in the columns of tables.

use std::ops::Range;

use super::calls::skip_argument;
use super::cursor::Cursor;
use super::names::role_of;
use super::syntax::{Binding, demand};
use super::values::Demand;
use super::words::is_shouted;

/// The strings in the first row of an `INSERT` whose columns are named for credentials.
pub fn inserted(text: &str, anchor: Range<usize>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut cursor = Cursor::new(text, anchor.end);
    cursor.take(|byte| byte != b'(');
    let columns = cursor.take(|byte| byte != b')');
    cursor.take(|byte| byte == b')' || byte.is_ascii_whitespace());
    if !cursor.eat("values") {
        return found;
    }
    cursor.take(|byte| byte == b'(' || byte.is_ascii_whitespace());
    for column in columns.split(',') {
        cursor.skip_whitespace();
        let mut at_value = cursor;
        at_value.eat_any(&["crypt(", "md5(", "sha2(", "password("]);
        if let Some(role) = role_of(column)
            && let Some(value) = at_value.quoted()
        {
            found.extend(demand(role, Binding::Likely).check(value));
        }
        if skip_argument(&mut cursor).is_none() {
            break;
        }
    }
    found
}

/// The cells of a Markdown table under a heading such as "Password". The anchor starts the line below the headings.
pub fn column(text: &str, anchor: Range<usize>) -> Vec<Range<usize>> {
    const MOST_ROWS: usize = 50;
    let mut found = Vec::new();
    let mut cursor = Cursor::new(text, anchor.start);
    let Some(above) = cursor.behind().strip_suffix('\n') else { return found };
    let headings = above.rsplit('\n').next().unwrap_or_default();
    for (number, heading) in headings.split('|').enumerate() {
        let Some(role) = role_of(heading) else { continue };
        cursor.at = anchor.start;
        for _ in 0..MOST_ROWS {
            cursor.take(|byte| byte != b'\n');
            if !cursor.eat("\n") || cursor.peek() != Some(b'|') {
                break;
            }
            let mut cell = cursor;
            for _ in 0..number {
                cell.take(|byte| byte != b'|' && byte != b'\n');
                cell.eat("|");
            }
            cell.skip_spaces();
            let value = cell.value();
            cell.skip_spaces();
            if cell.eat("|") {
                found.extend(demand(role, Binding::Loose).check(value));
            }
        }
    }
    found
}

/// The password of SQL's `IDENTIFIED BY 'password'`, with or without a plug-in's name before `BY`.
pub fn identified_by(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let mut cursor = Cursor::new(text, anchor.end);
    cursor.skip_whitespace();
    if cursor.eat("with ") {
        cursor.value();
        cursor.skip_whitespace();
    }
    if !cursor.eat("by ") {
        return None;
    }
    let is_sql = is_shouted(&text[anchor.clone()]);
    let about_a_user = Cursor::new(text, anchor.start).line_behind().contains("user ");
    let value = cursor.value();
    let demand = if is_sql || (about_a_user && value.is_quoted) { Demand::Chosen } else { Demand::Mixed };
    if is_sql || about_a_user || text[..anchor.start].ends_with("' ") { demand.check(value) } else { None }
}
