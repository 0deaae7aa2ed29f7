//! A small neural net that turns the features of a pair into odds. `benches/pairs/` trains it.

use super::alignment::Alignment;
use super::{Statement, features, weights};

pub const HIDDEN_UNITS: usize = 64;

/// One hidden layer of rectified units, and three outputs. Each table has a row for each input, and one for the bias.
#[derive(Clone, Copy)]
pub struct Net<'a> {
    pub hidden: &'a [[f32; HIDDEN_UNITS]],
    pub contradiction: &'a [f32],
    pub repetition: &'a [f32],
    pub unrelated: &'a [f32],
}

/// Log-odds: 0 is as likely as not.
#[derive(Debug, Clone, Copy)]
pub struct Odds {
    pub contradiction: f32,
    pub repetition: f32,
    /// That the two are on different subjects.
    pub unrelated: f32,
}

/// One number that describes a pair.
#[derive(Debug, Clone, Copy)]
pub struct Feature {
    pub name: &'static str,
    pub value: f32,
}

impl Default for Net<'static> {
    fn default() -> Self {
        Net::TRAINED
    }
}

impl Net<'_> {
    /// The weights that are built in.
    pub const TRAINED: Net<'static> = Net {
        hidden: &weights::HIDDEN,
        contradiction: &weights::CONTRADICTION,
        repetition: &weights::REPETITION,
        unrelated: &weights::UNRELATED,
    };

    pub(super) fn odds(&self, pair: &Alignment) -> Odds {
        let mut units = self.hidden[self.hidden.len() - 1];
        let mut rows = self.hidden.iter();
        features::describe(pair, &mut |_, value| {
            // Most features are 0.
            if let Some(row) = rows.next().filter(|_| value != 0.0) {
                for (unit, weight) in units.iter_mut().zip(row) {
                    *unit += value * weight;
                }
            }
        });
        let output = |weights: &[f32]| {
            let sum: f32 = units.iter().zip(weights).map(|(unit, weight)| unit.max(0.0) * weight).sum();
            sum + weights[HIDDEN_UNITS]
        };
        Odds {
            contradiction: output(self.contradiction),
            repetition: output(self.repetition),
            unrelated: output(self.unrelated),
        }
    }
}

/// What the net is told about a pair, for training it.
pub fn features_of(old: &Statement, new: &Statement) -> Vec<Feature> {
    let mut found = Vec::new();
    features::describe(&Alignment::new(old, new), &mut |name, value| found.push(Feature { name, value }));
    found
}

#[cfg(test)]
mod tests {
    use super::super::{Verdict, judge};
    use super::*;

    const TRAIN_AGAIN: &str = "run `cargo bench --bench pairs -- train`";

    #[test]
    fn there_is_a_row_of_weights_for_each_feature() {
        let empty = Statement::new("");
        let names: Vec<&str> = features_of(&empty, &empty).iter().map(|feature| feature.name).chain(["bias"]).collect();
        let rows: Vec<&str> =
            include_str!("weights.rs").lines().filter_map(|line| line.strip_prefix("    // ")).collect();
        assert_eq!(names, rows, "{TRAIN_AGAIN}");
    }

    #[test]
    fn the_weights_fit_the_pairs_that_they_were_trained_on() {
        let contradicting = ["negation", "replacement", "slot-value", "antonym", "implicit"];
        let mut contradictions = Vec::new();
        let mut others = Vec::new();
        for number in 1..=3 {
            let path = format!("{}/fixtures/pairs/train-{number}.txt", env!("CARGO_MANIFEST_DIR"));
            for line in std::fs::read_to_string(path).unwrap().lines() {
                let fields: Vec<&str> = line.split(" | ").collect();
                let is_flagged = judge(&Statement::new(fields[1]), &Statement::new(fields[2])) == Verdict::Contradicts;
                if contradicting.contains(&fields[0]) { &mut contradictions } else { &mut others }.push(is_flagged);
            }
        }
        let percent = |flags: &[bool]| 100 * flags.iter().filter(|flag| **flag).count() / flags.len();
        assert!(percent(&contradictions) >= 73, "{}% found: {TRAIN_AGAIN}", percent(&contradictions));
        assert!(percent(&others) < 5, "{}% flagged: {TRAIN_AGAIN}", percent(&others));
    }
}
