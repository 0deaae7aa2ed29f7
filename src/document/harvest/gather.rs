//! Walks through a text's sections, and takes each run of pieces as an item or passes it over.

use super::context::Context;
use super::cues::{self, Role, word_count};
use super::halves::{decision_of, item_of_row};
use super::links::link_of;
use super::parts::with_parts_joined;
use super::pieces::{self, Piece, Section, Shape};
use super::runs::{is_lead, joined, list_length, note_length, part_of, parts_length};
use super::sorting::{LONGEST_WHOLE, heads_one_item, is_one_list, kind_of, why_no_item};
use super::subjects::{all_subjects, heading_with_negations, mentions, with_subject};
use super::{FileContext, Find, FrontMatter, Harvest, PassedOver, Why, personal};
use crate::document::{Item, ItemKind, decision_record, outline};

/// In bytes. A longer label over nested bullets, or sentence over a list, is not repeated before each bullet.
const LONGEST_LEAD: usize = 120;
/// A longer title describes the file, and is no subject of its notes.
const WORDS_OF_A_TITLE: usize = 4;
/// A file with more sections is about the whole project, and its title is no subject.
const SECTIONS_OF_ONE_SUBJECT: usize = 6;
/// Bullets that are nested deeper stay with the one above them.
const DEEPEST_GROUP: usize = 4;

#[derive(Default)]
struct Gatherer {
    harvest: Harvest,
}

pub fn gather(text: &str, front: &FrontMatter, file: FileContext) -> Harvest {
    let mut gatherer = Gatherer::default();
    let sections = with_parts_joined(pieces::sections(text));
    let mut file = Context::of_file(file, front);
    let blocks = outline::blocks(text);
    let is_one_note = sections.iter().filter(|section| !section.pieces.is_empty()).count() <= 1;
    if is_one_note && decision_record::is_record(text, &blocks) {
        let is_withdrawn = decision_record::withdrawal(text, &blocks).is_some();
        file.role = Some(if is_withdrawn { Role::NoItems(Why::Withdrawn) } else { Role::Items(ItemKind::Decision) });
    }
    if is_one_note && front.value("type").is_some() && gatherer.read_one_memory(&sections, front, &file) {
        return gatherer.harvest;
    }
    if let Some(markdown) = front.value("description") {
        gatherer.harvest.passed_over.push(PassedOver { why: Why::Filler, line: 1, heading: String::new(), markdown });
    }
    gatherer.read_sections(&sections, file);
    gatherer.harvest
}

impl Gatherer {
    /// Reads a file that holds one memory as one item. False if it is too long for that.
    fn read_one_memory(&mut self, sections: &[Section], front: &FrontMatter, file: &Context) -> bool {
        let mut note: Vec<Piece> = sections.iter().flat_map(|section| section.pieces.iter().cloned()).collect();
        let body = joined(&note);
        let is_list = note.len() > 1 && note.iter().all(|piece| piece.is_bullet() && part_of(piece).is_none());
        if is_list || (body.len() > LONGEST_WHOLE && !note.iter().any(|piece| part_of(piece).is_some())) {
            return false;
        }
        if let Some(description) = front.value("description") {
            let (words, body) = (cues::subject_words(&description, ""), cues::plain(&body));
            let summary = Piece::paragraph(&description, note.first().map_or(1, |first| first.line));
            if 2 * words.iter().filter(|word| mentions(&body, word)).count() < words.len() || note.is_empty() {
                note.insert(0, summary);
            } else {
                self.pass_over(&[Piece { line: 1, ..summary }], Why::Filler, file);
            }
        }
        let titled = sections.iter().filter(|section| section.level > 0);
        let context = titled.fold(file.clone(), |outer, section| outer.under(&section.title));
        if !note.is_empty() {
            self.take(&note, &context);
        }
        true
    }

    fn read_sections(&mut self, sections: &[Section], file: Context) {
        let has_title = sections.get(1).is_some_and(|first| first.level == 1)
            && sections.iter().filter(|section| section.level == 1).count() == 1;
        let mut open = vec![file];
        for (index, section) in sections.iter().enumerate() {
            if section.level > 0 {
                open.retain(|outer| outer.level < section.level);
                let outer = open.last().expect("the file's own context stays");
                let mut context = Context { level: section.level, ..outer.under(&section.title) };
                if has_title && section.level == 1 && !section.is_one_note && !cues::is_against(&section.title) {
                    context.hides_title = context.file.is_brain || sections.len() > SECTIONS_OF_ONE_SUBJECT;
                    let is_subject =
                        |title: &String| word_count(title) <= WORDS_OF_A_TITLE && !cues::names_a_store(title);
                    context.title = context.subjects.pop().filter(is_subject);
                }
                open.push(context);
            }
            let context = open.last().expect("the file's own context stays");
            let has_inner = sections.get(index + 1).is_some_and(|next| next.level > section.level);
            if section.is_one_note || heads_one_item(section, context) {
                self.take(&section.pieces, context);
            } else if section.pieces.is_empty() && section.level > 0 && !has_inner {
                self.read_bare_heading(section, &open[open.len() - 2]);
            } else {
                self.read_pieces(&section.pieces, context);
            }
        }
    }

    /// A heading with nothing under it is a note if it is as long as a sentence.
    fn read_bare_heading(&mut self, section: &Section, outer: &Context) {
        let note = [Piece::paragraph(&cues::tidied(&section.title), section.line)];
        let is_sentence = word_count(&note[0].words) > WORDS_OF_A_TITLE || cues::gives_an_order(&note[0].words);
        if is_sentence && section.level > 1 {
            self.take(&note, outer)
        } else {
            self.pass_over(&note, Why::Filler, outer)
        }
    }

    /// Goes through a section, and takes from the front of `rest` what belongs together.
    fn read_pieces(&mut self, mut rest: &[Piece], context: &Context) {
        while let [first, after @ ..] = rest {
            let listed = list_length(after);
            let length = if first.shape == Shape::Markup {
                self.pass_over(&rest[..1], Why::Filler, context);
                1
            } else if first.shape == Shape::Header {
                self.read_table(rest, context)
            } else if is_lead(first) && cues::is_against(&first.words) && opens_table(after) {
                1 + self.read_table(after, &context.under(&first.words))
            } else if is_lead(first) && listed > 0 && part_of(first).is_none() {
                let length = 1 + listed + parts_length(&after[listed..]);
                self.read_led_list(&rest[..length], context);
                length
            } else if first.is_bullet() && is_one_list(&rest[..list_length(rest)], context) {
                let length = list_length(rest) + parts_length(&rest[list_length(rest)..]);
                self.take(&rest[..length], context);
                length
            } else if first.is_bullet() {
                self.read_bullets(rest, context)
            } else {
                let length = note_length(rest);
                self.take(&rest[..length], context);
                length
            };
            rest = &rest[length..];
        }
    }

    /// Takes each row of the table at the front of `pieces` as a note, and returns how many pieces that used.
    fn read_table(&mut self, pieces: &[Piece], context: &Context) -> usize {
        let header = pieces.iter().take(2).take_while(|piece| piece.shape == Shape::Header).count();
        let rows = pieces[header..].iter().take_while(|piece| matches!(piece.shape, Shape::Row { .. })).count();
        let each_row = pieces[header..header + rows].chunks(1);
        // The header goes with the rows that are passed over. The others name their columns.
        if rows == 0 || each_row.clone().any(|row| why_no_item(row, context).is_some()) {
            self.pass_over(&pieces[..header], Why::Filler, context);
        }
        for row in each_row {
            self.take(row, context);
        }
        header + rows
    }

    /// Takes each bullet at the front of `pieces` as a note, and returns how many pieces that used.
    fn read_bullets(&mut self, pieces: &[Piece], context: &Context) -> usize {
        let mut used = 0;
        while pieces.get(used).is_some_and(Piece::is_bullet) {
            let note = &pieces[used..used + note_length(&pieces[used..])];
            used += note.len();
            // A long bullet that only heads others is read like a section.
            let is_group = note.len() == 1 && note[0].words.len() > LONGEST_WHOLE / 2 && context.groups < DEEPEST_GROUP;
            match if is_group { note[0].inner() } else { Vec::new() }.as_slice() {
                [lead, inner @ ..] if is_lead(lead) && part_of(lead).is_none() && list_length(inner) > 1 => {
                    let group = context.under(&lead.words);
                    self.read_pieces(inner, &Context { groups: context.groups + 1, ..group });
                }
                _ => self.take(note, context),
            }
        }
        used
    }

    /// Reads a list under a line such as "Never:". A short lead goes before each bullet, as a heading does.
    fn read_led_list(&mut self, pieces: &[Piece], context: &Context) {
        let (lead, list) = (&pieces[0], &pieces[1..]);
        let inner = context.under(&lead.words);
        let has_parts = list.len() > list_length(list);
        let is_short = joined(pieces).len() <= LONGEST_WHOLE;
        // Such bullets only finish the lead's sentence.
        let are_clauses = list.iter().all(|piece| piece.words.starts_with(char::is_lowercase));
        if is_short && (has_parts || are_clauses || lead.words.len() > LONGEST_LEAD || is_one_list(list, &inner)) {
            self.take(pieces, &Context { role: inner.role, is_personal: inner.is_personal, ..context.clone() });
        } else if lead.words.len() > LONGEST_LEAD && !cues::is_against(&lead.words) {
            self.take(&pieces[..1], context);
            self.read_pieces(list, context);
        } else {
            let mut of_list = Gatherer::default();
            of_list.read_pieces(list, &Context { heading: context.heading.clone(), ..inner });
            // Items would open with it.
            if of_list.harvest.finds.is_empty() {
                self.pass_over(&pieces[..1], Why::Filler, context);
            }
            self.harvest.finds.extend(of_list.harvest.finds);
            self.harvest.passed_over.extend(of_list.harvest.passed_over);
        }
    }

    /// Makes an item of one note, or passes it over.
    fn take(&mut self, note: &[Piece], context: &Context) {
        if let Some(why) = why_no_item(note, context) {
            return self.pass_over(note, why, context);
        }
        let first = &note[0];
        let kind = kind_of(note, context);
        let mut item = match &first.shape {
            Shape::Row { header, cells } if note.len() == 1 => item_of_row(kind, header, cells),
            _ if kind == ItemKind::Decision => decision_of(note),
            _ => Item::new(kind, joined(note)),
        };
        for piece in note {
            item.pinned |= piece.pinned;
            item.marks.add_all(&piece.marks);
        }
        let own_words = item.text.clone();
        item.text = with_subject(&own_words, context);
        if item.text.is_empty() {
            item.text = std::mem::take(&mut item.reason);
        }
        let is_negated = context.is_negated();
        let link = link_of(&own_words).filter(|_| note.len() == 1 && !own_words.contains('\n') && !is_negated);
        let is_personal = context.is_personal
            || link.as_deref().is_some_and(|link| personal::is_personal_file(link.trim_end_matches(".md")))
            || personal::is_about_the_user(&own_words)
            || (context.file.is_private && personal::is_private_note(&own_words));
        let own_words = if own_words.is_empty() { item.text.clone() } else { own_words };
        let subjects = all_subjects(context);
        self.harvest.finds.push(Find { item, own_words, subjects, is_negated, line: first.line, is_personal, link });
    }

    fn pass_over(&mut self, pieces: &[Piece], why: Why, context: &Context) {
        for piece in pieces {
            let (heading, markdown) = (heading_with_negations(context), piece.markdown.clone());
            self.harvest.passed_over.push(PassedOver { why, line: piece.line, heading, markdown });
        }
    }
}

fn opens_table(pieces: &[Piece]) -> bool {
    pieces.first().is_some_and(|first| first.shape == Shape::Header)
}
