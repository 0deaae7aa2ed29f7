//! The value that a name is given, in the syntax of settings files, command lines, source code and markup.

mod code;
mod markup;
mod settings;
mod spaced;

use std::ops::Range;

pub use code::skip_wrappers;
pub use settings::value_on_next_line;

use super::cursor::{Cursor, Value, is_name_byte, is_quote};
use super::names::{Name, Role};
use super::prose;
use super::values::Demand;
use super::words::{Words, before_suffix, is_hex, is_shouted, words_of};

/// How surely the syntax says that a value is data, and is the name's.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    /// Beyond doubt: `name="value"`, `NAME=value`, `<name>value</name>`.
    Literal,
    /// It could also be a variable or the next of a list: `name = value`, `("name", "value")`.
    Likely,
    /// It only stands near the name.
    Loose,
}

impl Binding {
    fn literal_if(is_literal: bool) -> Self {
        if is_literal { Self::Literal } else { Self::Likely }
    }
}

struct Bound<'a> {
    value: Value<'a>,
    binding: Binding,
}

/// Reads one syntax, from the end of the name.
type Syntax = for<'a> fn(&Name<'a>, Cursor<'a>) -> Option<Bound<'a>>;

const SYNTAXES: &[Syntax] = &[
    settings::assignment,
    settings::unquoted_words,
    settings::shell_default,
    settings::connection_string,
    code::comparison,
    code::typed_declaration,
    code::method_argument,
    code::next_argument,
    code::fallback,
    markup::value_field,
    markup::earlier_value_field,
    markup::element,
    markup::table_cell,
    spaced::flag,
    spaced::directive,
];

/// Most names in a sentence are followed by a plain word, and then only these can apply.
const SYNTAXES_BEFORE_A_WORD: &[Syntax] = &[code::typed_declaration, code::fallback, spaced::flag, spaced::directive];

/// The credential that is given to `name`.
///
/// Each syntax is tried in turn, until one gives a value that meets its demand. Failing that, it is read as a sentence.
pub fn secret<'a>(text: &'a str, name: &Name<'a>) -> Option<Range<usize>> {
    let after_name = Cursor::new(text, name.span.end);
    let is_before_word = matches!(after_name.ahead().as_bytes(), [b' ', b'a'..=b'z', ..]);
    let syntaxes = if is_before_word && !name.is_identifier { SYNTAXES_BEFORE_A_WORD } else { SYNTAXES };
    for syntax in syntaxes {
        let Some(Bound { value, binding }) = syntax(name, after_name) else { continue };
        if is_innocent_for(name, value.text) {
            return None;
        }
        let may_be_chosen = binding == Binding::Literal && is_chosen_key(name, value);
        let demand = if may_be_chosen { Demand::Chosen } else { demand(name.role, binding) };
        if let Some(span) = demand.check(value) {
            return Some(span);
        }
    }
    prose::secret(name, after_name)
}

pub fn demand(role: Role, binding: Binding) -> Demand {
    match (role, binding) {
        (Role::Password, Binding::Literal) => Demand::Chosen,
        (Role::Password | Role::MaybePassword, _) => Demand::Mixed,
        (Role::Key, Binding::Literal | Binding::Likely) => Demand::LongMixed,
        (Role::Key | Role::MaybeKey, _) => Demand::Random,
        (Role::Vague, _) => Demand::RandomButNoDigest,
        (Role::Pin, _) => Demand::Pin,
    }
}

/// People make up the keys of their own services: `ADMIN_TOKEN=letmein-please-now`, `secret: "keyboard cat"`. A single
/// short word is more often a lexer's token, and a `…_SECRET` without quotes the name of a stored one.
fn is_chosen_key(name: &Name, value: Value) -> bool {
    const SHORTEST: usize = 12;
    // In `privateKey: RsaPrivateKey`, the value is a type.
    let may_be_type = !is_shouted(name.text) && value.text.contains(char::is_uppercase);
    let is_setting = name.is_identifier && !may_be_type && before_suffix(name.text, "secret").is_none();
    name.role == Role::Key
        && (value.is_quoted || is_setting)
        && value.text.len() >= SHORTEST
        && !value.text.contains('.')
}

/// A value that only repeats its name, as in `REDIS_PASSWORD=redis`, or the identifier of a GPG key.
fn is_innocent_for(name: &Name, value: &str) -> bool {
    let repeats_name = name.role == Role::Password && words_of(name.text).any(|word| word.eq_ignore_ascii_case(value));
    let is_gpg_key_id = ["signingkey", "default-key"].iter().any(|end| before_suffix(name.text, end).is_some())
        && is_hex(value)
        && is_shouted(value);
    repeats_name || is_gpg_key_id
}

/// Steps over what closes a name: a quote, the bracket of a subscript, the stars of bold text.
fn close_name(cursor: &mut Cursor) {
    cursor.take(|byte| is_quote(byte) || b"[]*".contains(&byte));
}

static SCHEMES: Words = Words::new("bearer basic token apikey api-key key bot ssws oauth splunk negotiate ntlm jwt");

/// The credential of `Bearer credential`, or else `value` itself. `after_value` moves to the end of what is returned.
fn without_scheme<'a>(name: &Name, value: Value<'a>, after_value: &mut Cursor<'a>) -> Value<'a> {
    /// A service may make up its own scheme, but none is longer.
    const LONGEST_SCHEME: usize = 15;
    let mut cursor = Cursor::new(after_value.text, value.start);
    let scheme = cursor.take(is_name_byte);
    let is_header = before_suffix(name.text, "authorization").is_some() && scheme.len() <= LONGEST_SCHEME;
    if name.role != Role::Password && (is_header || SCHEMES.has(scheme)) && cursor.eat_any(&[" ", "%20"]) {
        cursor.skip_whitespace();
        let credential = cursor.value();
        *after_value = cursor;
        return credential;
    }
    value
}
