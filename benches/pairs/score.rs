//! Counts right and wrong verdicts.

use std::fmt::{self, Display};
use std::fs;

use brain::compare::classifier::Net;
use brain::compare::{Catalog, Statement, Verdict, clashes};

use crate::data::{Label, Pair};

const ITEMS_PER_BRAIN: usize = 240;

#[derive(Default)]
struct Share {
    part: usize,
    whole: usize,
}

impl Share {
    fn count(&mut self, holds: bool) {
        self.part += usize::from(holds);
        self.whole += 1;
    }
}

impl Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let percent = 100.0 * self.part as f64 / self.whole.max(1) as f64;
        write!(out, "{} of {} ({percent:.1}%)", self.part, self.whole)
    }
}

/// How often one label is given to the pairs that have it, and to the others.
#[derive(Default)]
struct Rates {
    right: Share,
    wrong: Share,
}

impl Rates {
    fn count(&mut self, has_label: bool, is_flagged: bool) {
        if has_label { &mut self.right } else { &mut self.wrong }.count(is_flagged);
    }
}

impl Display for Rates {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "found {}, other pairs flagged {}", self.right, self.wrong)
    }
}

#[derive(Default)]
pub struct Verdicts {
    contradictions: Rates,
    duplicates: Rates,
}

impl Verdicts {
    pub fn add(&mut self, net: &Net, pairs: &[Pair]) {
        for pair in pairs {
            let verdict = net.judge(&Statement::new(&pair.old), &Statement::new(&pair.new));
            self.contradictions.count(pair.label == Label::Contradiction, verdict == Verdict::Contradicts);
            self.duplicates.count(pair.label == Label::Duplicate, matches!(verdict, Verdict::Same | Verdict::Similar));
        }
    }
}

impl Display for Verdicts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "  Contradictions: {}\n  Duplicates: {}", self.contradictions, self.duplicates)
    }
}

/// What happens when new items meet a whole brain.
#[derive(Default)]
pub struct Saves {
    asked: Rates,
    marked: Rates,
    partner_shown: Share,
    asked_about_another: Share,
    /// These two count new items from another file, whose partners are absent.
    stranger_asked: Share,
    stranger_shown_nothing: Share,
    random_pairs_flagged: Share,
    clashes_among_olds: Share,
}

impl Display for Saves {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "In brains of {ITEMS_PER_BRAIN} items")?;
        for (title, figure) in [
            ("Contradictions asked about at a save", &self.asked as &dyn Display),
            ("Contradictions marked unasked", &self.marked),
            ("Contradicted item among the related", &self.partner_shown),
            ("New items asked about another pair's item, of which some do clash", &self.asked_about_another),
            ("New items from another file that are asked about", &self.stranger_asked),
            ("New items from another file with nothing related", &self.stranger_shown_nothing),
            ("Random pairs that are judged to contradict", &self.random_pairs_flagged),
            ("Clashes among the old items, of which some are real, for each item", &self.clashes_among_olds),
        ] {
            writeln!(out, "  {title}: {figure}")?;
        }
        Ok(())
    }
}

impl Saves {
    /// Deals `pairs` into brains of their old items, and sets the new items of `pairs` and `strangers` against those.
    pub fn add(&mut self, net: Net<'static>, pairs: &[Pair], strangers: &[Pair]) {
        let brains = (pairs.len() / ITEMS_PER_BRAIN).max(1);
        for brain in 0..brains {
            let dealt: Vec<&Pair> = pairs.iter().skip(brain).step_by(brains).take(ITEMS_PER_BRAIN).collect();
            let mut catalog = Catalog::default().judged_by(net);
            for pair in &dealt {
                let old = Statement::new(&pair.old);
                self.clashes_among_olds.part += catalog.clashing_with(&old).count();
                self.clashes_among_olds.whole += 1;
                catalog.push(old);
            }
            self.add_partners(&catalog, &dealt);
            for (stranger, random) in strangers.iter().skip(brain).step_by(brains).zip(&dealt) {
                let new = Statement::new(&stranger.new);
                self.stranger_asked.count(catalog.contradicted_by(&new).next().is_some());
                self.stranger_shown_nothing.count(catalog.related(&new).is_empty());
                self.random_pairs_flagged.count(net.judge(&Statement::new(&random.old), &new) == Verdict::Contradicts);
            }
        }
    }

    fn add_partners(&mut self, catalog: &Catalog, pairs: &[&Pair]) {
        for (own, pair) in pairs.iter().enumerate() {
            let new = Statement::new(&pair.new);
            let contradicts = pair.label == Label::Contradiction;
            let asked: Vec<usize> = catalog.contradicted_by(&new).collect();
            self.asked.count(contradicts, asked.contains(&own));
            self.asked_about_another.count(asked.iter().any(|index| *index != own));
            self.marked.count(contradicts, catalog.clashing_with(&new).any(|index| index == own));
            if contradicts {
                self.partner_shown.count(catalog.related(&new).contains(&own));
            }
        }
    }
}

/// Takes every bullet for an item, logs and task lists included, which is harder than a brain's items alone.
pub fn lists(paths: &[&str]) {
    let mut marked = Share::default();
    let mut asked = Share::default();
    for path in paths {
        let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        let bullets: Vec<&str> = text.lines().filter_map(bullet_text).collect();
        for clash in clashes(bullets.iter().copied()) {
            println!("{path}\n  {}\n  {}", bullets[clash.earlier], bullets[clash.later]);
            marked.part += 1;
        }
        marked.whole += bullets.len();
        let mut earlier = Catalog::default();
        for bullet in bullets {
            let statement = Statement::new(bullet);
            asked.count(earlier.contradicted_by(&statement).next().is_some());
            earlier.push(statement);
        }
    }
    println!("Clashes for each bullet: {marked}");
    println!("Bullets that a save would ask about: {asked}");
}

fn bullet_text(line: &str) -> Option<&str> {
    let line = line.trim();
    line.strip_prefix("- ").or_else(|| line.strip_prefix("* "))
}
