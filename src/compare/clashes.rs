//! Finds the items of a list that clash with one another.

use super::{Catalog, Statement};

/// Two items that cannot both hold, by their places in a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clash {
    pub earlier: usize,
    pub later: usize,
}

/// The clashes among `texts`, in the order of their later items.
pub fn clashes<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<Clash> {
    let mut catalog = Catalog::default();
    let mut found = Vec::new();
    for (later, text) in texts.into_iter().enumerate() {
        let statement = Statement::new(text);
        found.extend(catalog.contradicted_by(&statement).map(|earlier| Clash { earlier, later }));
        catalog.push(statement);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clash_names_both_places() {
        assert_eq!(clashes(["Use Redis", "Timeout is 30s", "Never use Redis"]), [Clash { earlier: 0, later: 2 }]);
    }
}
