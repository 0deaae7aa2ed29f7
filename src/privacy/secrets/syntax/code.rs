//! The ways in which source code gives a string to a name, other than a plain assignment.

use super::{Binding, Bound, Cursor, Name, Words, close_name, is_quote, is_shouted, without_scheme, words_of};

/// `name == "value"`.
pub fn comparison<'a>(_: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    close_name(&mut cursor);
    cursor.skip_spaces();
    if !cursor.eat_any(&["===", "!==", "==", "!=", ".equals("]) {
        return None;
    }
    cursor.skip_spaces();
    Some(Bound { value: cursor.quoted()?, binding: Binding::Loose })
}

/// Functions and types that hold a string without looking anything up by it.
static WRAPPERS: Words = Words::new(
    "some string str from new secret secretstr secretstring securestring byte bytes b64decode atob of \
     unsafeplaintext plaintext sensitive field password text utf8 getbytes",
);

/// Steps into `Some(`, `new String(`, `[]byte(`, `[` and the like, and says whether there were any.
pub fn skip_wrappers(cursor: &mut Cursor) -> bool {
    const DEEPEST: usize = 3;
    let start = cursor.at;
    for _ in 0..DEEPEST {
        let mut inside = *cursor;
        inside.eat_any(&["new ", "[]", "&"]);
        let path = inside.take(|byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte));
        let function = path.rsplit(['.', ':']).next().unwrap_or_default();
        let opens_call = (path.is_empty() || WRAPPERS.has(function)) && inside.eat("(");
        let opens_list = path.is_empty() && inside.eat_any(&["[ ", "["]) && inside.peek().is_some_and(is_quote);
        if !opens_call && !opens_list {
            break;
        }
        inside.skip_whitespace();
        inside.eat("default=");
        *cursor = inside;
    }
    cursor.at > start
}

/// The string that comes next, inside any wrappers.
fn string(mut cursor: Cursor, binding: Binding) -> Option<Bound> {
    cursor.skip_whitespace();
    skip_wrappers(&mut cursor);
    Some(Bound { value: cursor.quoted()?, binding })
}

/// The `u` is that of `u8`.
static TEXT_TYPES: Words = Words::new("str string bytes u char varchar text");

/// `api_key: str = "value"`, `var token string = "value"`, `char password[32] = "value"`.
pub fn typed_declaration<'a>(_: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    const LONGEST_TYPE: usize = 32;
    /// A colon shows that a type follows. Without one, more words than these are a sentence.
    const MOST_WORDS_AFTER_COLON: usize = 4;
    const MOST_WORDS_WITHOUT_COLON: usize = 2;
    cursor.eat("?");
    let most_words = if cursor.eat(":") { MOST_WORDS_AFTER_COLON } else { MOST_WORDS_WITHOUT_COLON };
    let in_type = |byte: u8| byte.is_ascii_alphanumeric() || b" _&'[]<>|?.;()".contains(&byte);
    let written_type = cursor.take_up_to(LONGEST_TYPE, in_type);
    if !cursor.eat_any(&["=", ":="]) {
        return None;
    }
    // A bar is that of `str | None`, or else it ends a table's cell.
    if written_type.split_once('|').is_some_and(|(_, other)| !["None", "null", "undefined"].contains(&other.trim())) {
        return None;
    }
    let words = words_of(written_type).count();
    let is_array = written_type.starts_with('[') && words <= 1;
    let is_text = words <= most_words && words_of(written_type).any(|word| TEXT_TYPES.has(word));
    if is_array || is_text { string(cursor, Binding::Literal) } else { None }
}

/// `setPassword("value")`, `.token("value")`.
pub fn method_argument<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    if !cursor.eat("(") {
        return None;
    }
    let is_setter = name.last_part().starts_with("set") || name.last_part().starts_with("with");
    string(cursor, if is_setter { Binding::Literal } else { Binding::Loose })
}

/// What leads from a name in quotes to its value. The longer ones are how browser tests fill a field.
const TO_NEXT_ARGUMENT: &[&str] = &[",", "]',", "]\",", ").fill(", ").type(", ").send_keys(", ")).sendKeys("];

/// `define('NAME', 'value')`, `getenv("NAME", "value")`, `["--name", "value"]`.
pub fn next_argument<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    /// In a list of fields, the next may well be `email2`.
    const SHORTEST_IN_LIST: usize = 8;
    let is_copied_into = name.before.ends_with("cpy(");
    if (cursor.take(is_quote).is_empty() && !is_copied_into) || !cursor.eat_any(TO_NEXT_ARGUMENT) {
        return None;
    }
    cursor.skip_whitespace();
    let value = without_scheme(name, cursor.quoted()?, &mut cursor);
    let binding = if name.is_flag {
        Binding::Literal
    } else if name.before_quote().ends_with('(') {
        // The name of an environment variable, and its default.
        Binding::literal_if(is_shouted(name.text) && !is_shouted(value.text))
    } else if value.text.len() >= SHORTEST_IN_LIST {
        Binding::Loose
    } else {
        return None;
    };
    Some(Bound { value, binding })
}

const TO_FALLBACK: &[&str] =
    &["||", "??", "?:", "or ", "{", ".unwrap_or(", ".unwrap_or_else(|_|", ".orElse(", "| default(", "| default "];

/// `env.NAME || "value"`, `var("NAME").unwrap_or("value")`, `getName() { return "value"`.
pub fn fallback<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    cursor.take(|byte| is_quote(byte) || b"()]".contains(&byte));
    cursor.skip_whitespace();
    if !cursor.eat_any(TO_FALLBACK) {
        return None;
    }
    cursor.skip_whitespace();
    cursor.eat("return ");
    string(cursor, Binding::literal_if(is_shouted(name.last_part())))
}
