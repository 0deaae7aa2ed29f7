//! Passwords on command lines, where only the program tells what a short flag means.

use std::ops::Range;

use super::cursor::{Cursor, Value, is_name_byte};
use super::values::Demand;
use super::words::has_digit;

pub struct Command {
    /// A word that must come before the password, such as the `login` of `docker login`.
    pub subcommand: Option<&'static str>,
    pub places: &'static [PasswordPlace],
}

/// Where a command takes a password.
pub enum PasswordPlace {
    /// After this flag, with or without a space.
    After(&'static str),
    /// Joined to this flag; what follows a space is something else.
    Joined(&'static str),
    /// After this flag and a user's name: `-u user:password`.
    AfterUser(&'static str),
    /// In `user/password@database`.
    OracleLogin,
    /// This many words after the subcommand, flags aside.
    Word(usize),
}

/// How far a command is read, which keeps the time linear.
const MOST_WORDS: usize = 40;
/// Only a few options stand between a program and its subcommand.
const MOST_WORDS_BEFORE_SUBCOMMAND: usize = 4;

/// A shorter name, such as `ssh`, starts many words that are no relatives of the program.
const SHORTEST_FAMILY_NAME: usize = 5;
/// In a sentence about a flag, an ordinary word follows it. One this long may be a password all the same.
const SHORTEST_PLAIN_PASSWORD: usize = 6;
/// Beside a key in the user's place, a password up to this long is a filler, such as `x`.
const LONGEST_FILLER: usize = 2;
/// The length of `-p`. Only such a flag can be joined to its value without a sign.
const SHORT_FLAG_LENGTH: usize = 2;

/// The passwords in the command whose program's name starts with `anchor`.
///
/// Its words are read up to the subcommand, if it needs one. Each later word is tried against the command's places.
pub fn secrets(text: &str, anchor: Range<usize>, command: &Command) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let program = text[anchor.clone()].trim_end();
    let mut cursor = Cursor::new(text, anchor.start);
    if !skip_program_name(&mut cursor, program) {
        return found;
    }

    let mut words_after_subcommand = command.subcommand.is_none().then_some(0);
    for number in 0..MOST_WORDS {
        if words_after_subcommand.is_none() && number >= MOST_WORDS_BEFORE_SUBCOMMAND {
            break;
        }
        let Some(word) = next_word(&mut cursor).filter(|word| word.text != program) else { break };
        let Some(count) = &mut words_after_subcommand else {
            words_after_subcommand = (Some(word.text) == command.subcommand).then_some(0);
            continue;
        };
        *count += usize::from(!word.text.starts_with('-'));
        for place in command.places {
            let Some(password) = password_at(place, word, *count, cursor) else { continue };
            if !is_ordinary_word(password) && !password.text.starts_with('-') {
                found.extend(Demand::Chosen.check(password));
            }
        }
        // `sshpass` goes on with another program and its flags.
        if !found.is_empty() || (program == "sshpass" && !word.text.starts_with('-')) {
            break;
        }
    }
    found
}

/// Steps over the name of `program` or of a relative. `false` if something else stands at the cursor.
fn skip_program_name(cursor: &mut Cursor, program: &str) -> bool {
    // In `docker run --name mysql -p3306:3306`, it is not the program.
    if !cursor.starts_word() || cursor.behind().ends_with("--name ") {
        return false;
    }
    cursor.at += program.len();
    let ending = cursor.take(|byte| is_name_byte(byte) || byte == b'.');
    // `mysqldump` and `mariadb-dump` are of the family; `mysql-host` is not.
    let is_family_ending =
        ending.bytes().all(|byte| byte.is_ascii_lowercase()) || ["-dump", "-admin"].contains(&ending);
    ending.is_empty() || ending == ".exe" || (program.len() >= SHORTEST_FAMILY_NAME && is_family_ending)
}

fn is_ordinary_word(word: Value) -> bool {
    word.text.len() < SHORTEST_PLAIN_PASSWORD && !word.is_quoted && !has_digit(word.text)
}

/// The password that `word` holds or announces. `count` is its number among the words that are not flags.
fn password_at<'a>(
    place: &PasswordPlace,
    word: Value<'a>,
    count: usize,
    mut after_word: Cursor<'a>,
) -> Option<Value<'a>> {
    let text = after_word.text;
    let joined = |flag: &str| {
        let rest = word.text.strip_prefix(flag)?;
        // `-print` and `-password` are flags of their own.
        let has_sign = rest.starts_with('=');
        let is_joined = !rest.is_empty()
            && !["rint", "assword"].contains(&rest)
            && (has_sign || flag.len() == SHORT_FLAG_LENGTH || flag.ends_with(':'));
        is_joined.then(|| shell_word(&mut Cursor::new(text, word.start + flag.len() + usize::from(has_sign))))
    };
    let mut after = |flag: &str| if word.text == flag { next_word(&mut after_word) } else { joined(flag) };
    match *place {
        PasswordPlace::After(flag) => after(flag),
        PasswordPlace::Joined(flag) => joined(flag),
        PasswordPlace::AfterUser(flag) => {
            let pair = after(flag)?;
            // Some services take a key as the user, and no password.
            let key = Value { text: pair.text.split(':').next()?, ..pair };
            if Demand::Random.check(key).is_some() && pair.text.len() - key.text.len() <= ":".len() + LONGEST_FILLER {
                return Some(key);
            }
            pair.after(&[':', '%'])
        }
        PasswordPlace::OracleLogin if count == 1 => {
            let login = word.text.rsplit_once('@').map_or(word.text, |(login, _)| login);
            Value { text: login, ..word }.after(&['/'])
        }
        PasswordPlace::OracleLogin => None,
        PasswordPlace::Word(number) => {
            let is_there = count == number && !word.text.starts_with('-');
            is_there.then_some(word).filter(|word| Demand::Mixed.check(*word).is_some())
        }
    }
}

/// The next word of a command, which goes on over a line break if the next line is indented or starts with a flag.
/// A list of arguments in a program, `["mysql", "-p…"]`, is read as a command too.
fn next_word<'a>(cursor: &mut Cursor<'a>) -> Option<Value<'a>> {
    cursor.eat_any(&["\",", "',", ","]);
    let gap = cursor.take(|byte| byte.is_ascii_whitespace());
    if gap.is_empty() && !cursor.behind().ends_with(',') {
        return None;
    }
    let starts_with_flag = matches!(cursor.ahead().as_bytes(), [b'-', next, ..] if *next != b' ');
    if gap.ends_with('\n') && !starts_with_flag {
        return None;
    }
    // PowerShell continues a line with a backtick.
    if cursor.eat_any(&["`\n", "`\r\n"]) {
        cursor.skip_spaces();
    }
    let word = shell_word(cursor);
    let is_end = ["|", "||", "&&", ";", "#", "—"].contains(&word.text) || (word.text.is_empty() && !word.is_quoted);
    (!is_end).then_some(word)
}

fn shell_word<'a>(cursor: &mut Cursor<'a>) -> Value<'a> {
    if cursor.peek() != Some(b'`')
        && let Some(word) = cursor.quoted()
    {
        return word;
    }
    let start = cursor.at;
    let word = cursor.take(|byte| byte > b' ' && byte != b'`');
    // What closes the string or the sentence around the command is not part of the word.
    let text = word.split("\",").next().unwrap_or(word).trim_end_matches(['"', '\'', ';', ',', '.', ')', ']', '}']);
    let text = if text.is_empty() { word } else { text };
    if word[text.len()..].starts_with(';') {
        cursor.at = start + text.len();
    }
    Value { text, start, is_quoted: false }
}

/// The password that `echo` pipes to the program at `anchor`.
pub fn piped(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let line = Cursor::new(text, anchor.start).line_behind();
    let before_pipe = &line[..line.rfind("| ").or_else(|| line.rfind('|'))?];
    let echo = before_pipe.rfind("echo ").or_else(|| before_pipe.rfind("printf "))?;
    let mut cursor = Cursor::new(text, anchor.start - line.len() + echo);
    cursor.take(|byte| byte.is_ascii_alphabetic());
    let mut word = next_word(&mut cursor)?;
    // An option such as `-ne`, or a format such as `%s`.
    if word.text.starts_with(['-', '%']) && word.text.len() <= "-ne".len() {
        word = next_word(&mut cursor)?;
    }
    let has_user = &text[anchor] == "chpasswd";
    Demand::Chosen.check(if has_user { word.after(&[':'])? } else { word })
}
