//! Finds the turns of phrase that give a clause its stance: a denial or a replacement.

use std::ops::Range;

use super::lexicon::Role;
use super::tokens::ARROW;

/// Pairs of words after which the replaced thing is named.
const INSTEAD_OF: [[&str; 2]; 7] = [
    ["instead", "of"],
    ["rather", "than"],
    ["place", "of"],
    ["lugar", "de"],
    ["vez", "de"],
    ["away", "from"],
    ["over", "from"],
];
const PREFERRING: [&str; 6] = ["prefer", "chose", "choose", "picked", "favor", "favour"];
/// The starts of verbs whose object is the thing that went.
const DISPLACING: [&str; 8] = ["took-over", "taken-over", "repla", "super", "swap", "rewr", "reemp", "susti"];
/// The last place at which a verb opens its clause: only "we" or the like comes before it.
const LEADING_VERB: usize = 1;
/// "Drop the cache" gives something up, but a longer order, such as "Drop events after a week", is a rule.
const LONGEST_ORDER_TO_ABANDON: usize = 3;
/// How soon after a negation a second one undoes it, as in "do not ever forget".
const REACH_OF_NEGATION: usize = 2;

/// The words of one clause, and the role of each.
#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub words: &'a [&'a str],
    pub roles: &'a [Role],
}

impl Wording<'_> {
    /// The word that denies the clause, if one does.
    pub fn denial(self) -> Option<usize> {
        match self.first_with(Role::Negator) {
            Some(at) => self.negator_denies(at).then_some(at),
            None => (0..self.words.len()).find(|&at| self.abandons(at) || self.opens_idiom_for_abandoning(at)),
        }
    }

    fn negator_denies(self, at: usize) -> bool {
        let mut next = (at + 1..self.words.len()).take(REACH_OF_NEGATION);
        // "Do not forget", "never deploy without".
        let is_undone = next.any(|at| self.roles[at] == Role::Omit || self.words[at] == "stop")
            || self.find(at, &["without", "until", "unless", "except"]).is_some();
        let is_condition = self.words[..at].iter().any(|word| matches!(*word, "if" | "when" | "unless" | "that"));
        let is_purpose = at > 0 && self.words[at - 1] == "to" && self.words[at] == "avoid";
        // "Not only", "no more than".
        let is_degree = self.is_at(at + 1, &["only", "just"])
            || self.is_at(at + 2, &["than"])
            || self.find_pair(["other", "than"]).is_some();
        !is_undone && !is_condition && !is_purpose && !is_degree
    }

    /// Whether the word at `at` gives something up, as "dropped" does in "We dropped X" and "X was dropped".
    fn abandons(self, at: usize) -> bool {
        if self.roles[at] != Role::Abandon {
            return false;
        }
        let word = self.words[at];
        let is_past = word.ends_with("ed") || word.ends_with("mos") || matches!(word, "gone" | "obsolete");
        let is_main_verb = at <= LEADING_VERB
            || at + 1 == self.words.len()
            || self.is_at(at - 1, &["was", "were", "been", "have", "has"]);
        let is_order = at == 0 && (self.words.len() <= LONGEST_ORDER_TO_ABANDON || word == "stop");
        (is_past && is_main_verb) || is_order || self.is_at(at + 1, &["using", "de"])
    }

    fn opens_idiom_for_abandoning(self, at: usize) -> bool {
        matches!(
            self.words[at..],
            ["taken" | "took" | "phased" | "backed", "out", ..]
                | ["is" | "are", "out"]
                | ["kept" | "keep" | "stay" | "stays" | "left" | "leave" | "took", .., "out", "of", _]
                | ["kept" | "keep" | "stay" | "stays" | "left" | "leave" | "took", .., "out", "of", _, _]
                | ["out", "of", "scope", ..]
                | ["gave", "up", ..]
                | ["got", "rid", ..]
                | ["decided", "against", ..]
        )
    }

    /// The words that name what was replaced. Each comment shows a wording, in which that is X.
    pub fn replaced(self) -> Option<Range<usize>> {
        // "Y instead of X", "away from X to Y".
        if let Some(at) = INSTEAD_OF.iter().find_map(|pair| self.find_pair(*pair)) {
            let object = self.until_scope(at + 2);
            let end = self.find(object.start, &["to"]).map_or(object.end, |to| to.min(object.end));
            return Some(object.start..end);
        }
        // "X in favour of Y", "X → Y".
        let in_favour = self.find_pair(["favor", "of"]).or(self.find_pair(["favour", "of"]));
        if let Some(at) = in_favour.or(self.find(1, &[ARROW])) {
            return Some(0..at);
        }
        // "Y does the work that X used to do".
        if let Some(at) = self.find_pair(["used", "to"]).filter(|at| at + 3 >= self.words.len()) {
            let that = self.words[..at].iter().rposition(|word| *word == "that");
            return Some(that.map_or(0, |that| that + 1)..at);
        }
        // "Prefer Y over X".
        if let Some(at) = self.find(1, &["over"])
            && self.words[..at].iter().any(|word| PREFERRING.contains(word))
        {
            return Some(self.until_scope(at + 1));
        }
        // "Dropped X for Y". With more words, "for" rather opens a scope.
        if let Some(verb) = self.first_with(Role::Abandon).filter(|verb| self.is_leading_past_verb(*verb)) {
            return matches!(self.words[verb + 1..], [_, "for", _]).then_some(verb + 1..verb + 2);
        }
        self.replaced_by_verb(self.first_with(Role::Switch)?)
    }

    /// As [`Self::replaced`], where the word at `verb` is "switched", "replaces" or the like.
    fn replaced_by_verb(self, verb: usize) -> Option<Range<usize>> {
        // "Moved from X to Y", "moved to Y from X", "moved off X".
        if let Some(from) = self.find(verb + 1, &["from", "off", "de"]) {
            if let Some(to) = self.find(from + 1, &["to", "onto", "a"]) {
                return Some(from + 1..to);
            }
            let is_switch = self.words[from] == "off" || self.find(verb + 1, &["to"]).is_some();
            return is_switch.then(|| self.until_scope(from + 1));
        }
        // "X was replaced by Y".
        let word = self.words[verb];
        let is_passive = word.ends_with("ed") && self.is_at(verb + 1, &["by", "with", "to", "for"]);
        if is_passive && self.roles[..verb].contains(&Role::Content) {
            return Some(0..verb);
        }
        let displaces = starts_with_any(word, &DISPLACING);
        match self.find(verb + 2, &["with", "for", "to", "in", "por", "con"]) {
            // "Replaced X with Y".
            Some(end) if displaces && !word.ends_with('s') => Some(verb + 1..end),
            // "Migrated X to Y".
            Some(end) if self.is_leading_past_verb(verb) && self.words[end] == "to" => Some(verb + 1..end),
            // "Y replaces X".
            _ => displaces.then(|| self.until_scope(verb + 1)),
        }
    }

    /// Whether the word at `at` is an "on" that means "enabled".
    pub fn says_enabled(self, at: usize) -> bool {
        let has_no_object = || at + 1 == self.words.len() || self.is_at(at + 1, &["for", "in", "by", "when", "on"]);
        self.words[at] == "on" && at > 0 && has_no_object()
    }

    fn is_leading_past_verb(self, at: usize) -> bool {
        at <= LEADING_VERB && self.words[at].ends_with("ed")
    }

    /// The words from `start` up to where a scope or a form opens.
    fn until_scope(self, start: usize) -> Range<usize> {
        let end = (start..self.words.len()).find(|&at| self.roles[at] == Role::Scope || self.words[at] == "as");
        start..end.unwrap_or(self.words.len())
    }

    fn is_at(self, at: usize, wanted: &[&str]) -> bool {
        self.words.get(at).is_some_and(|word| wanted.contains(word))
    }

    fn find(self, start: usize, wanted: &[&str]) -> Option<usize> {
        (start..self.words.len()).find(|&at| self.is_at(at, wanted))
    }

    fn find_pair(self, pair: [&str; 2]) -> Option<usize> {
        self.words.windows(2).position(|window| window == pair)
    }

    fn first_with(self, role: Role) -> Option<usize> {
        self.roles.iter().position(|own| *own == role)
    }
}

fn starts_with_any(word: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| word.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::super::lexicon::look_up;
    use super::*;

    fn with_wording<T>(text: &str, read: impl Fn(Wording) -> T) -> T {
        let words: Vec<&str> = text.split(' ').collect();
        let roles: Vec<Role> = words.iter().map(|word| look_up(word).role).collect();
        read(Wording { words: &words, roles: &roles })
    }

    #[test]
    fn each_wording_of_a_replacement_names_what_went() {
        for text in [
            "use vips instead of pillow for thumbnails",
            "pillow → vips",
            "vips does the work that pillow used to do",
            "prefer vips over pillow",
            "dropped pillow for vips",
            "moved from pillow to vips",
            "moved off pillow",
            "pillow replaced by vips",
            "replaced pillow with vips",
            "vips replaces pillow",
        ] {
            let gone = with_wording(text, |wording| wording.replaced().map(|range| wording.words[range].join(" ")));
            assert_eq!(gone.as_deref(), Some("pillow"), "{text}");
        }
    }

    #[test]
    fn not_every_negation_denies() {
        for text in ["never retry", "we dropped retries", "stop retrying the failed uploads", "we gave up retries"] {
            assert!(with_wording(text, |wording| wording.denial().is_some()), "{text}");
        }
        for text in ["do not forget retries", "no more than ten", "retry if not done", "drop events after a week"] {
            assert!(with_wording(text, |wording| wording.denial().is_none()), "{text}");
        }
    }
}
