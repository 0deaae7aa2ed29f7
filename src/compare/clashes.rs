//! Finds the items of a list that clash with one another.

use super::{Catalog, Statement};

/// Two items that cannot both hold, by their places in a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Clash {
    pub earlier: usize,
    pub later: usize,
}

/// The clashes among `texts`, in the order of their later items.
///
/// A list has far more pairs than a save has, and nobody is there to ask, so only the surest count.
pub fn clashes<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<Clash> {
    let mut catalog = Catalog::default();
    let mut found = Vec::new();
    for (later, text) in texts.into_iter().enumerate() {
        let statement = Statement::new(text);
        found.extend(catalog.clashing_with(&statement).map(|earlier| Clash { earlier, later }));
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

    #[test]
    fn rival_values_clash_and_the_entries_of_a_list_do_not() {
        for pair in [["Use yarn", "Use pnpm"], ["Timeout is 30s", "Timeout is 300s"], ["Use Node 18", "Use Node 22"]] {
            assert_eq!(clashes(pair).len(), 1, "{pair:?}");
        }
        let list =
            ["Use Kafka for audit events", "Use SQS for email", "Added `Cart`", "Added `Order`", "Step 1", "Step 2"];
        assert_eq!(clashes(list), []);
    }
}
