//! Credentials in sentences: "the password for the staging db is …", "use … as the token".

use std::ops::Range;

use super::REDACTED;
use super::cursor::{Cursor, Value, is_quote};
use super::names::{Name, Role};
use super::syntax::{Binding, demand, value_on_next_line};
use super::values::Demand;
use super::vocabulary::SMALL_WORDS;
use super::words::{Words, is_hex, is_number, words_of};

/// The words after which the value comes.
static LINKS: Words =
    Words::new("is was are were be to now still just currently remains becomes as ist es est it's its");

/// The words with which a sentence about a credential goes on. After any other, as in "password reset", the sentence
/// is about something else.
static CONTINUATIONS: Words = Words::new(
    "for of on in at from with i we you they he she that which has have had got gets should might could may will \
     would must changed set rotated updated here below used lautet",
);

/// A sentence with one of these tells of a credential's handling, and the odd word in it is something else.
static OTHER_SUBJECTS: Words = Words::new(
    "commit hash digest checksum fingerprint id version branch ticket moved renamed named called sent passed added \
     written belongs refers points request trace",
);

/// In a brain, these stand between texts that were redacted one by one.
const FIELD_ENDS: &[&str] = &["—", "|"];

/// How far a sentence is read after the name, and before it. Words further off are about something else.
const MOST_WORDS_BETWEEN: usize = 10;
const MOST_WORDS_BACK: usize = 5;

pub fn secret<'a>(name: &Name<'a>, after_name: Cursor<'a>) -> Option<Range<usize>> {
    if name.ends_path() {
        return None;
    }
    let is_about_login = ["creds", "credentials"].iter().any(|word| name.text.eq_ignore_ascii_case(word));
    if is_about_login && let Some(span) = login_pair(after_name.text, name.span.clone()) {
        return Some(span);
    }
    after_the_name(name, after_name).or_else(|| before_the_name(name, after_name))
}

/// Walks the sentence after the name, and tries the first word and each one that follows a link. Any other word
/// counts only if it can be nothing but a key.
fn after_the_name<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Range<usize>> {
    if cursor.take(|byte| is_quote(byte) || byte == b'*') == "'" {
        cursor.eat("s");
    }
    // "Pass x86_64" and "pin 2024" are orders, unless a user's name came just before.
    let is_verb = name.role != Role::Password && words_of(name.text).any(|word| VERBS.has(word));
    // Whether the next word is linked to the name. What follows an identifier directly was judged as a setting.
    let mut is_linked = !name.is_identifier && (!is_verb || follows_user(name));
    if cursor.eat(",") {
        // In "a new password, …, which" the value stands between commas; in code, the next argument does.
        is_linked = !is_verb && !name.is_identifier && !name.line_before().contains(['(', '[', '{', ',']);
    }
    for position in 0..MOST_WORDS_BETWEEN {
        let is_first = position == 0;
        if !cursor.skip_spaces() {
            // A label may have its value below it.
            return if is_first { unlinked_word(name, value_on_next_line(cursor)?) } else { None };
        }
        if cursor.eat_any(&["-> ", "=> ", "= ", "- ", "— ", "– ", "→ "]) {
            // In a brain's item, a dash starts the reason, which is a text of its own.
            if cursor.follows("— ") && may_be_in_item(name) {
                return unlinked_word(name, cursor.value());
            }
            let follows_arrow = cursor.follows("> ") || cursor.follows("→ ");
            if follows_arrow && let Some(span) = stated(name, cursor) {
                return Some(span);
            }
            is_linked = true;
        }
        let opens_aside = cursor.eat("(");
        cursor.eat("**");
        let word = cursor.value();
        let found = if is_linked {
            linked_word(name, word)
        } else if is_first && name.is_identifier {
            None
        } else {
            unlinked_word(name, word)
        };
        if found.is_some() {
            return found;
        }

        let is_link = LINKS.has(word.text) && !(is_verb && ["to", "as"].contains(&word.text));
        let continues = if is_verb { word.text == "for" } else { CONTINUATIONS.has(word.text) };
        let may_follow_name = is_link || continues || opens_aside || is_part_of_label(word, cursor);
        if leaves_the_subject(word) || (is_first && !may_follow_name) {
            return None;
        }
        // The last two close an account in MySQL's `SET PASSWORD FOR`.
        cursor.eat_any(&[")", ",", "@'%'", "@'localhost'"]);
        let has_colon = cursor.eat(":");
        if has_colon && let Some(value) = value_on_next_line(cursor) {
            return demand(name.role, Binding::Loose).check(value);
        }
        is_linked = is_link || has_colon;
        let is_set_to = word.text == "to"
            && (tells_of_change(name) || (is_first && cursor.ahead().trim_start().starts_with(['"', '\''])));
        let states_value = is_link && (["is", "was", "now", "still"].contains(&word.text) || is_set_to);
        if states_value && let Some(span) = stated(name, cursor) {
            return Some(span);
        }
    }
    None
}

fn follows_user(name: &Name) -> bool {
    name.line_before().rsplit(' ').take(MOST_WORDS_BACK).any(|word| ["user", "username", "login"].contains(&word))
}

/// As the last word of "Unseal Key 1:" or "Secret Key [None]:" is.
fn is_part_of_label(word: Value, after_word: Cursor) -> bool {
    word.text.starts_with('[') || (is_number(word.text) && after_word.peek() == Some(b':'))
}

fn leaves_the_subject(word: Value) -> bool {
    OTHER_SUBJECTS.has(word.text) || word.text.is_empty() || word.text == REDACTED
}

/// Names of credentials that are verbs too.
static VERBS: Words = Words::new("pass pin");

/// Whether the name follows a verb such as "changed", after which "to" leads to the new value.
fn tells_of_change(name: &Name) -> bool {
    static CHANGES: Words = Words::new("set reset change changed update updated rotated switched");
    let words = name.line_before().rsplit(' ').take(MOST_WORDS_BACK);
    words.take_while(|word| !FIELD_ENDS.contains(word)).any(|word| CHANGES.has(word))
}

/// An item may have line breaks in it, and may start further back than can be seen.
fn may_be_in_item(name: &Name) -> bool {
    let opens_item =
        |line: &str| line.starts_with(|character: char| "-*+|".contains(character) || character.is_ascii_digit());
    name.before.len() < name.span.start || name.before.lines().any(opens_item)
}

/// A word that the sentence ties to the name, as by "is" or a colon.
fn linked_word(name: &Name, word: Value) -> Option<Range<usize>> {
    if is_short_commit(word.text) {
        return None;
    }
    // `user "…" and password "…"` cites it; `the password "field"` does not.
    let is_cited = word.is_quoted && word.start == name.span.end + " \"".len() && name.before.ends_with("and ");
    let is_code = name.text.eq_ignore_ascii_case("passcode") && is_number(word.text);
    demand(name.role, if is_cited || is_code { Binding::Literal } else { Binding::Loose }).check(word)
}

fn is_short_commit(word: &str) -> bool {
    const LENGTHS: std::ops::RangeInclusive<usize> = 7..=8;
    LENGTHS.contains(&word.len()) && is_hex(word) && !is_number(word)
}

/// A word that merely stands near the name, and so must be unmistakable.
fn unlinked_word(name: &Name, word: Value) -> Option<Range<usize>> {
    /// The identifiers of most services are shorter, or have a prefix and an underscore.
    const SHORTEST: usize = 24;
    let is_bare_key = word.text.len() >= SHORTEST && word.text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if is_bare_key && matches!(name.role, Role::Password | Role::Key) {
        Demand::RandomButNoDigest.check(word)
    } else {
        None
    }
}

/// The word after "is", "changed to" or an arrow, of which less is demanded if it stands out from the sentence.
fn stated(name: &Name, mut cursor: Cursor) -> Option<Range<usize>> {
    const SHORTEST_TOKEN: usize = 12;
    cursor.skip_spaces();
    cursor.eat("**");
    let word = cursor.value();
    let binding = match name.role {
        Role::Password if stands_out(word) => Binding::Literal,
        Role::Key if word.text.len() >= SHORTEST_TOKEN => Binding::Likely,
        _ => return None,
    };
    if is_short_commit(word.text) { None } else { demand(name.role, binding).check(word) }
}

/// A word in quotes, a long number, or several words run together that do not form a description.
fn stands_out(word: Value) -> bool {
    const SHORTEST_NUMBER: usize = 6;
    let text = word.text;
    if text.contains(['_', '.']) {
        return false;
    }
    let is_description = text.split('-').any(|part| CONTINUATIONS.has(part) || LINKS.has(part) || part == "per");
    let is_passphrase = match text.split('-').count() {
        1 => is_unusual_word(text) || (is_number(text) && text.len() >= SHORTEST_NUMBER),
        // Two words with a hyphen are mostly a description: "read-only".
        2 => false,
        3 => text.starts_with(char::is_alphabetic) && !text.split('-').any(ends_like_a_description),
        _ => true,
    };
    word.is_quoted || (is_passphrase && !is_description)
}

/// Nearly all long words that can describe a password end in one of a few ways. Words run together seldom do.
pub fn is_unusual_word(word: &str) -> bool {
    const SHORTEST: usize = 10;
    const LONGER_THAN_WORDS: usize = 17;
    word.len() >= LONGER_THAN_WORDS || (word.len() >= SHORTEST && !ends_like_a_description(word))
}

fn ends_like_a_description(word: &str) -> bool {
    const ENDINGS: &str = "ed ly ing ion ble ive ous ent ant ory ary al ic less ity ate ten ful ward where ure ace ase";
    ENDINGS.split(' ').any(|ending| word.ends_with(ending))
}

/// "… is the password", "use … as the API key".
fn before_the_name(name: &Name, mut after_name: Cursor) -> Option<Range<usize>> {
    after_name.skip_spaces();
    let next_word = after_name.take(|byte| byte.is_ascii_alphabetic());
    let ends_phrase = next_word.is_empty() || next_word == "and" || CONTINUATIONS.has(next_word);
    if !name.before.ends_with(' ') || !ends_phrase {
        return None;
    }
    let line = name.line_before();
    let mut words = line.trim_end().rsplit(' ').take(MOST_WORDS_BACK).take_while(|word| !FIELD_ENDS.contains(word));
    words.find(|word| {
        ["as", "is"].contains(word) || (*word == "for" && (line.contains("use ") || line.contains("try ")))
    })?;
    let start = name.span.start - line.len() + line.rfind(words.next()?)?;
    linked_word(name, Cursor::new(after_name.text, start).value())
}

/// Four or more plain words without quotes that end a line or a sentence: "the passphrase is …".
pub fn passphrase(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    const FEWEST_WORDS: usize = 4;
    let mut cursor = Cursor::new(text, anchor.end);
    if !cursor.eat_any(&[" is:", " is ", ":", "=", " ="]) {
        return None;
    }
    cursor.skip_spaces();
    let words = plain_words(&mut cursor, FEWEST_WORDS)?;
    let is_whole = cursor.ends_line() || cursor.eat_any(&[".", ","]);
    if is_whole { Demand::Chosen.check(words) } else { None }
}

/// At least `fewest` words in small letters that do not read as the rest of a sentence.
pub fn plain_words<'a>(cursor: &mut Cursor<'a>, fewest: usize) -> Option<Value<'a>> {
    let start = cursor.at;
    let text = cursor.take(|byte| byte.is_ascii_lowercase() || byte == b' ').trim_end();
    let goes_on_with_verb = text.split(' ').next().is_some_and(|first| first.ends_with("ed") || first.ends_with("ly"));
    let is_sentence = goes_on_with_verb || text.split(' ').any(|word| SMALL_WORDS.has(word));
    (!is_sentence && text.split(' ').count() >= fewest).then_some(Value { text, start, is_quoted: true })
}

/// The second of a pair: "log in with admin / …", "credentials: admin:…".
pub fn login_pair(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let mut cursor = Cursor::new(text, anchor.end);
    let mut is_linked = cursor.eat_any(&[":", " ="]);
    for _ in 0..MOST_WORDS_BETWEEN / 2 {
        if !cursor.skip_spaces() {
            return None;
        }
        let word = cursor.value();
        if is_linked {
            let password = if cursor.eat(" / ") { Some(cursor.value()) } else { word.after(&['/', ':']) };
            if let Some(password) = password.filter(|password| !password.text.contains('/')) {
                return Demand::Mixed.check(password);
            }
        }
        is_linked = cursor.eat(":") || LINKS.has(word.text) || ["with", "using"].contains(&word.text);
    }
    None
}

/// The value after the word for "password" in another language.
pub fn after_foreign_label(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let mut cursor = Cursor::new(text, anchor.end);
    cursor.take(|byte| is_quote(byte) || byte == b' ');
    if !cursor.eat_any(&[":", "=", "：", "est ", "es ", "ist ", "é ", "是", "は"]) {
        return None;
    }
    cursor.skip_spaces();
    Demand::Mixed.check(cursor.value()).filter(|span| text[span.clone()].is_ascii())
}
