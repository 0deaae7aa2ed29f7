//! What tells a credential from the other things that stand in its place.

pub fn has_letters_and_digits(value: &str) -> bool {
    value.bytes().any(|b| b.is_ascii_digit()) && value.bytes().any(|b| b.is_ascii_alphabetic())
}

/// Says how a password is handled rather than what it is.
pub fn names_a_method(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    ["argon2", "pbkdf2", "sha", "md5", "base64", "aes", "scram", "utf", "1password", "vec", "varchar"]
        .iter()
        .any(|name| value.starts_with(name))
}

/// Changes between letter case and digits as often as generated text does.
pub fn looks_random(value: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let pairs = value.as_bytes().windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    let changes = pairs.filter(|pair| class(pair[0]) != class(pair[1])).count();
    let long_run = value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|run| run.len() >= 16 && run.bytes().filter(u8::is_ascii_digit).count() >= 4);
    long_run || (has_letters_and_digits(value) && changes * 4 >= value.len())
}

/// Made of words, as a variable or setting name is.
pub fn is_identifier(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-./".contains(&byte))
        && value
            .split(['_', '-', '.', '/'])
            .all(|word| word.len() < 16 || word.bytes().filter(u8::is_ascii_uppercase).count() * 4 < word.len())
}

/// Stands for a secret without being one: a variable, a template slot, a path or a mask.
pub fn is_reference(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let variable = value
        .strip_prefix('$')
        .is_some_and(|name| name.starts_with(['{', '(']) || name.bytes().all(|b| b.is_ascii_alphabetic() || b == b'_'));
    variable
        || value.starts_with(['<', '{', '[', '%', '…'])
        || ["./", "~/", "/run/", "/etc/", "your", "process.env", "os.env", "env."]
            .iter()
            .any(|start| lower.starts_with(start))
        || lower.bytes().all(|byte| b"*x.".contains(&byte))
        || ["password", "true", "false", "null", "none", "string"].contains(&lower.as_str())
}
