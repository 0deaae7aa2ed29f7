//! Passwords on command lines, where only the program tells what a short flag means.

use std::ops::Range;

use super::cursor::{Cursor, Value, is_name_byte};
use super::values::Demand;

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

const MOST_WORDS: usize = 40;
const MOST_WORDS_BEFORE_SUBCOMMAND: usize = 4;

/// The passwords in the command whose program's name starts with `anchor`.
pub fn secrets(text: &str, anchor: Range<usize>, command: &Command) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let program = text[anchor.clone()].trim_end();
    let mut cursor = Cursor::new(text, anchor.start);
    // In `docker run --name mysql -p3306:3306`, it is not the program.
    if !cursor.starts_word() || cursor.behind().ends_with("--name ") {
        return found;
    }
    cursor.at += program.len();
    let rest_of_name = cursor.take(|byte| is_name_byte(byte) || byte == b'.');
    // `mysqldump` and `mariadb-dump` are of the family; `mysql-host` is not.
    let is_relative = program.len() >= 5
        && (rest_of_name.bytes().all(|byte| byte.is_ascii_lowercase()) || ["-dump", "-admin"].contains(&rest_of_name));
    if !(rest_of_name.is_empty() || rest_of_name == ".exe" || is_relative) {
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
            // In a sentence about a flag, an ordinary word follows it.
            let is_short_word =
                password.text.len() < 6 && !password.is_quoted && !password.text.contains(|c: char| c.is_ascii_digit());
            if !is_short_word && !password.text.starts_with('-') {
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
        // `-print` and `-password` are flags of their own, and only a one-letter flag can be joined without a sign.
        let has_sign = rest.starts_with('=');
        let is_joined = !rest.is_empty()
            && !["rint", "assword"].contains(&rest)
            && (has_sign || flag.len() == 2 || flag.ends_with(':'));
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
            if Demand::Random.check(key).is_some() && pair.text.len() - key.text.len() < 4 {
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
    cursor.eat_any(&["`\n", "`\r\n"]).then(|| cursor.skip_spaces());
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
    if word.text.starts_with(['-', '%']) && word.text.len() <= 3 {
        word = next_word(&mut cursor)?;
    }
    let has_user = &text[anchor] == "chpasswd";
    Demand::Chosen.check(if has_user { word.after(&[':'])? } else { word })
}
