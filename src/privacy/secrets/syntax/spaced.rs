//! A name and its value with only spaces between them.

use super::{Binding, Bound, Cursor, Demand, Name, Role, Value, Words, before_suffix, without_scheme};

/// `--name value`.
pub fn flag<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    if !name.is_flag || !cursor.peek()?.is_ascii_whitespace() {
        return None;
    }
    // The value may be on a continued line, or the next item of a YAML list.
    let is_on_next_line = cursor.ends_line();
    cursor.skip_whitespace();
    if is_on_next_line {
        // A line that is not indented, or an item of a brain, is a text of its own.
        let is_indented = cursor.follows(" ") || cursor.follows("\t");
        cursor.eat("- ");
        if !is_indented {
            return Some(Bound { value: cursor.value(), binding: Binding::Likely });
        }
    }
    let value = cursor.value();
    if value.text.starts_with('-') {
        return None;
    }
    // "Pass --password when asked" goes on as a sentence; a command goes on with a flag, or ends.
    cursor.skip_spaces();
    let is_in_command = cursor.ends_line() || matches!(cursor.peek(), Some(b'-' | b'`' | b'&' | b'|'));
    Some(Bound { value, binding: Binding::literal_if(value.is_quoted || is_in_command) })
}

/// The words that come before such a name in Dockerfiles, C, shells and SQL.
static DIRECTIVES: Words = Words::new("env arg define set setx setenv login user role with encrypted");

/// `ENV NAME value`, `WITH PASSWORD 'value'`, and the lines of `.netrc` and `redis.conf`.
pub fn directive<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    if name.is_flag || name.role == Role::Vague || name.ends_path() || !cursor.skip_spaces() {
        return None;
    }
    let is_code_span = cursor.peek() == Some(b'`');
    let value = without_scheme(name, cursor.value(), &mut cursor);
    let word_before = name.line_before().split_ascii_whitespace().next_back();
    let follows_directive = word_before.is_some_and(|word| DIRECTIVES.has(word.trim_start_matches('#')));

    // Redis's `AUTH` and a router's `enable secret` take a password.
    if (name.text == "AUTH" || word_before == Some("enable")) && cursor.ends_line() {
        return Demand::Mixed.check(value).map(|_| Bound { value, binding: Binding::Likely });
    }
    // In C, a number is a constant, and the rest a declaration: `SymKey *derive(`.
    let is_constant = word_before.is_some_and(|word| word.ends_with("define")) && !value.is_quoted;
    if is_constant || is_declared(value, cursor) {
        return None;
    }
    let is_joined = before_suffix(name.text, "pass").is_some_and(|start| !start.is_empty());
    let is_setting =
        (name.is_identifier || is_joined) && (follows_directive || word_before.is_none()) && cursor.ends_line();
    let is_string = value.is_quoted && !is_code_span && (follows_directive || name.is_identifier);
    let binding = if is_setting || is_string || is_in_netrc(name) {
        Binding::Literal
    } else if name.is_identifier && name.role != Role::MaybePassword {
        Binding::Loose
    } else {
        return None;
    };
    Some(Bound { value, binding })
}

/// Whether the name follows `machine HOST login USER`.
fn is_in_netrc(name: &Name) -> bool {
    let mut words = name.before.split_ascii_whitespace();
    name.text == "password"
        && words.nth_back(1) == Some("login")
        && words.nth_back(1).is_some_and(|word| word.ends_with("machine"))
}

/// Whether `value` is what a type before it declares.
fn is_declared(value: Value, mut after_value: Cursor) -> bool {
    after_value.skip_spaces();
    let is_function = after_value.peek() == Some(b'(')
        && !value.text.contains(|character: char| character.is_ascii_digit() || character.is_ascii_punctuation());
    !value.is_quoted && (value.text.starts_with(['*', '(', '&']) || is_function)
}
