//! A name, a sign and a value.

use super::code::skip_wrappers;
use super::prose::{is_unusual_word, plain_words};
use super::{Binding, Bound, Cursor, Name, Role, Value, close_name, is_quote, is_shouted, without_scheme, words_of};

const SIGNS: &[&str] = &[":=", "=>", "?=", "||=", "<-", "=", ":", "%3D", "："];

/// `name=value`, `"name": "value"`, `env["NAME"] = value`, `name := value`.
pub fn assignment<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    close_name(&mut cursor);
    let sign_start = cursor.at;
    cursor.skip_spaces();
    let is_shell_default = name.before.ends_with("${");
    if cursor.peek()?.is_ascii_alphanumeric() || cursor.eat_any(&["::", "== ", "==="]) || is_shell_default {
        return None;
    }
    if !cursor.eat_any(SIGNS) {
        return None;
    }
    // The end of a bold label: `**Password:** value`.
    cursor.eat_any(&["** ", "* "]);
    cursor.skip_spaces();
    let sign = &cursor.text[sign_start..cursor.at];
    if let Some(value) = value_on_next_line(cursor) {
        // `NAME=` with nothing after it is an empty setting.
        return (sign != "=").then_some(Bound { value, binding: Binding::Loose });
    }

    cursor.eat_any(&["!!str ", "!unsafe "]);
    let is_wrapped = skip_wrappers(&mut cursor);
    let is_code_span = cursor.peek() == Some(b'`') && !sign.contains('=');
    let value = without_scheme(name, cursor.value(), &mut cursor);
    let is_literal = if value.is_quoted {
        // `ok ? "password" : "text"` is a choice between two strings.
        !is_code_span && !name.before_quote().ends_with("? ")
    } else if sign == "=" {
        // A keyword argument may be given a variable.
        let is_in_call = name.before.ends_with(['(', ' ']) && matches!(cursor.peek(), Some(b',' | b')'));
        is_shouted(name.text) || !is_in_call
    } else {
        !is_wrapped && cursor.ends_line() && is_setting(name, sign, value.text)
    };
    let is_form_field = !is_literal && ["password1", "password2"].contains(&value.text);
    (!is_form_field).then_some(Bound { value, binding: Binding::literal_if(is_literal) })
}

/// Whether `name: value` or `name = value` at the end of a line is a setting, and not code or a sentence.
fn is_setting(name: &Name, sign: &str, value: &str) -> bool {
    /// More capitalised words than in `SecretString` are a made-up phrase.
    const MOST_WORDS_OF_TYPE: usize = 2;
    let starts_line = !name.line_before().contains(char::is_alphabetic);
    // Below a user's name, "Password: Lighthouse" is no field and its type.
    let line_above = name.before.lines().next_back().unwrap_or_default().to_ascii_lowercase();
    let is_login =
        name.text == "Password" && ["user", "login", "email"].iter().any(|label| line_above.starts_with(label));
    let is_type = value.starts_with(char::is_uppercase)
        && words_of(value).count() <= MOST_WORDS_OF_TYPE
        && !is_shouted(name.text);
    let is_camel_case = value.starts_with(char::is_lowercase) && value.contains(char::is_uppercase);
    let is_variable = sign.contains('=') && (is_camel_case || value.contains('_'));
    (starts_line || name.is_identifier || is_unusual_word(value))
        && !name.ends_path()
        && (is_login || !is_type)
        && !is_variable
}

/// `db_password: several plain words`, which YAML and settings files take without quotes.
pub fn unquoted_words<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    const FEWEST_WORDS: usize = 3;
    if name.role != Role::Password || !name.is_identifier || !cursor.eat_any(&[": ", "=", " = "]) {
        return None;
    }
    let value = plain_words(&mut cursor, FEWEST_WORDS)?;
    cursor.ends_line().then_some(Bound { value, binding: Binding::Literal })
}

/// A value that has the next line to itself, as after YAML's `|` or in a fenced block.
pub fn value_on_next_line(mut cursor: Cursor) -> Option<Value> {
    cursor.eat_any(&["|-", ">-", "|", ">"]);
    if !matches!(cursor.peek(), Some(b'\r' | b'\n')) {
        return None;
    }
    cursor.skip_whitespace();
    if cursor.eat("```") {
        cursor.take(|byte| byte.is_ascii_alphabetic());
        cursor.skip_whitespace();
    }
    let value = cursor.value();
    cursor.eat_any(&[",", ";"]);
    let is_next_setting = value.text.trim_end_matches('=').contains('=');
    ((cursor.ends_line() || value.may_be_cut_short()) && !is_next_setting).then_some(value)
}

/// `${NAME:-value}`, and Spring's `${name:value}`.
pub fn shell_default<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    // `:?` gives an error message.
    if !name.before.ends_with("${") || cursor.eat(":?") || !cursor.eat_any(&[":-", ":=", ":"]) {
        return None;
    }
    Some(Bound { value: cursor.value(), binding: Binding::Literal })
}

/// `;Password=value;`, where a sign is never code, and ODBC's `;Pwd={value}`, which may hold a semicolon too.
pub fn connection_string<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    if !name.before.ends_with(';') || !cursor.eat("=") {
        return None;
    }
    let has_braces = cursor.eat("{");
    let start = cursor.at;
    let text = if has_braces {
        cursor.take(|byte| byte != b'}' && byte != b'\n')
    } else {
        cursor.take(|byte| byte > b' ' && byte != b';' && !is_quote(byte))
    };
    Some(Bound { value: Value { text, start, is_quoted: !has_braces }, binding: Binding::Likely })
}
