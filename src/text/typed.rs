//! An item and its detail, typed on one line.

use super::escape;

/// Stands between an item and its detail.
pub const SEPARATOR: &str = " -- ";

/// An item as it is typed on one line.
#[derive(Debug, PartialEq)]
pub struct Halves<'a> {
    pub text: &'a str,
    pub detail: Option<&'a str>,
}

/// Splits `TEXT -- DETAIL`, unless the dashes are in code or pass options on, as in `npm test -- --watch`.
pub fn halves(item: &str) -> Halves<'_> {
    let after = |at: usize| &item[at + SEPARATOR.len()..];
    match escape::separators(item, SEPARATOR).find(|at| !after(*at).starts_with('-')) {
        Some(at) => Halves { text: item[..at].trim(), detail: Some(after(at).trim()) },
        None => Halves { text: item, detail: None },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dashes_that_pass_options_on_do_not_split_an_item() {
        assert_eq!(halves("Use Redis -- It is fast"), Halves { text: "Use Redis", detail: Some("It is fast") });
        assert_eq!(halves("Run npm test -- --watch").detail, None);
        assert_eq!(halves("Run npm test -- --watch -- It is quick").text, "Run npm test -- --watch");
    }
}
