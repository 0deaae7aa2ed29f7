//! Joins the pieces that make one note, and gives each note its subject and its kind.

use std::collections::HashSet;

use super::cues::{self, PartOfNote, Role};
use super::halves::{decision_of, item_of_row};
use super::pieces::{self, Piece, Section, Shape, first_line};
use super::runs::{is_lead, joined, list_length, note_length, part_of, parts_length};
use super::{Find, FrontMatter, Harvest, PassedOver, Setting, Why};
use crate::document::{Item, ItemKind, decision_record, outline};
use crate::text::normalize::{kebab, label};
use crate::text::subject::AFTER_SUBJECT;
use crate::text::time;

/// In bytes. A memory file or a list that is longer than this is cut into its parts.
const LONGEST_WHOLE: usize = 1500;
/// In bytes. A longer label over nested bullets, or sentence over a list, is not repeated before each bullet.
const LONGEST_LEAD: usize = 120;
/// A bullet of no more words is only a name, unless it gives an order.
const WORDS_OF_A_NAME: usize = 3;
/// So many names in a row are one list.
const LEAST_NAMES: usize = 3;
/// A longer title describes the file, and is no subject of its notes.
const WORDS_OF_A_TITLE: usize = 4;
/// A file with more sections is about the whole project, and its title is no subject.
const SECTIONS_OF_ONE_SUBJECT: usize = 6;
/// An item's text opens with no more headings than this.
const MOST_SUBJECTS: usize = 2;
/// Bullets that are nested deeper stay with the one above them.
const DEEPEST_GROUP: usize = 4;
/// Words that start with so many of the same letters count as one, as "deploy" and "deploying" do.
const STEM_LENGTH: usize = 5;

/// What the headings above a piece say about it.
#[derive(Clone, Default)]
struct Context {
    level: u8,
    heading: String,
    role: Option<Role>,
    is_personal: bool,
    /// A heading has a date, so the notes may be a diary's whatever stands above that.
    is_dated: bool,
    /// How many bullets above the piece were read like sections.
    groups: usize,
    /// The headings that name a subject, outermost first.
    subjects: Vec<String>,
    /// The subject of the whole file, for notes that have no other.
    title: Option<String>,
}

struct Gatherer<'a> {
    setting: Setting<'a>,
    harvest: Harvest,
}

pub fn gather(text: &str, front: &FrontMatter, setting: Setting) -> Harvest {
    let mut gatherer = Gatherer { setting, harvest: Harvest::default() };
    let sections = with_parts_joined(pieces::sections(text));
    let mut file = gatherer.context_of_file(front);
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

/// Makes one section of a note whose parts have headings, such as Context, Decision and Consequences.
fn with_parts_joined(sections: Vec<Section>) -> Vec<Section> {
    let is_part = |section: &Section| {
        let name = label(&section.title);
        cues::part_named(&name).is_some() || name == "status"
    };
    let mut has_parts = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        let inner: Vec<&Section> = sections[index + 1..].iter().take_while(|own| own.level > section.level).collect();
        let names: HashSet<String> = inner.iter().map(|part| label(&part.title)).collect();
        // A part that comes twice belongs to two notes.
        has_parts
            .push(section.level > 0 && inner.len() > 1 && names.len() == inner.len() && inner.into_iter().all(is_part));
    }
    let mut joined: Vec<Section> = Vec::new();
    let mut note_level = None;
    for (mut section, has_parts) in sections.into_iter().zip(has_parts) {
        let is_inside = note_level.is_some_and(|level| section.level > level);
        let part = |section: &Section| cues::part_named(&label(&section.title));
        let follows = |last: &Section| {
            last.level == section.level
                && part(last) == Some(PartOfNote::Opening)
                && part(&section).is_some_and(|part| part != PartOfNote::Opening)
                && section.pieces.iter().any(|piece| !piece.words.is_empty())
        };
        match joined.last_mut().filter(|last| is_inside || follows(last)) {
            Some(note) => {
                note.is_one_note = true;
                note.pieces.push(Piece::label(&cues::tidied(&section.title), section.line));
                note.pieces.append(&mut section.pieces);
            }
            None => {
                note_level = has_parts.then_some(section.level);
                section.is_one_note = has_parts;
                joined.push(section);
            }
        }
    }
    joined
}

impl Gatherer<'_> {
    fn context_of_file(&self, front: &FrontMatter) -> Context {
        let stem = self.setting.file_stem;
        let name = kebab(stem).replace('-', " ");
        let is_personal = match front.value("type") {
            Some(kind) => kind.eq_ignore_ascii_case("user"),
            None => cues::is_personal_file(stem),
        };
        let is_report = |role: &Role| matches!(role, Role::NoItems(_));
        // A single memory is named after its subject, which may well be "task_status".
        let has_any_name = self.setting.is_rules || front.value("type").is_some();
        let role = cues::role_of(&name).filter(|role| !(has_any_name && is_report(role)));
        Context { role, is_personal: is_personal || role == Some(Role::Personal), ..Context::default() }
    }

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
        let context = titled.fold(file.clone(), |outer, section| self.context_under(&outer, &section.title));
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
                let mut context = Context { level: section.level, ..self.context_under(outer, &section.title) };
                if has_title && section.level == 1 && !section.is_one_note && !cues::is_against(&section.title) {
                    let has_one_subject = !self.setting.is_brain && sections.len() <= SECTIONS_OF_ONE_SUBJECT;
                    let is_subject =
                        |title: &String| word_count(title) <= WORDS_OF_A_TITLE && !cues::names_a_store(title);
                    context.title = context.subjects.pop().filter(|title| has_one_subject && is_subject(title));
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

    fn context_under(&self, outer: &Context, heading: &str) -> Context {
        let mut context = Context { heading: heading.to_owned(), ..outer.clone() };
        context.is_dated |= time::find_date(heading).is_some();
        let is_diary = outer.role.is_none() && context.is_dated;
        let is_in_items = matches!(outer.role, Some(Role::Items(_)));
        let is_list_of_items = |role| matches!(role, Role::Items(_)) && label(heading).ends_with('s');
        match cues::role_of(heading) {
            _ if outer.role == Some(Role::NoItems(Why::Withdrawn)) => {}
            Some(Role::Personal) => {
                context.is_personal = true;
                context.role = None;
            }
            // "Decisions" may be grouped by phase, and one of them may be about a pattern.
            Some(role)
                if is_in_items
                    && outer.level > 1
                    && !is_list_of_items(role)
                    && !cues::subject_words(heading, "").is_empty() => {}
            // Rules may be about commits or tasks.
            Some(Role::NoItems(_)) if self.setting.is_rules && word_count(heading) == 1 => {}
            Some(role) => {
                if matches!(outer.role, Some(Role::NoItems(_))) {
                    // "Session 4" is no subject of the decisions that it lists.
                    context.subjects.clear();
                    context.title = None;
                }
                context.role = Some(role);
            }
            None if is_diary && !self.setting.is_rules => context.role = Some(Role::NoItems(Why::Status)),
            None => {}
        }
        let subject = cues::tidied(heading);
        if cues::is_against(&subject) || !cues::subject_words(&subject, self.setting.project).is_empty() {
            context.subjects.push(subject);
        }
        context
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
            } else if is_lead(first) && listed > 0 && part_of(first).is_none() {
                let length = 1 + listed + parts_length(&after[listed..]);
                self.read_led_list(&rest[..length], context);
                length
            } else if first.is_bullet() && self.is_one_list(&rest[..list_length(rest)], context) {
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
        let passed = self.harvest.passed_over.len();
        self.pass_over(&pieces[..header], Why::Filler, context);
        for row in pieces[header..header + rows].chunks(1) {
            self.take(row, context);
        }
        // The header goes with the rows that are passed over. The others name their columns.
        if rows > 0 && self.harvest.passed_over.len() == passed + header {
            self.harvest.passed_over.truncate(passed);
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
                    let group = self.context_under(context, &lead.words);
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
        let inner = self.context_under(context, &lead.words);
        let has_parts = list.len() > list_length(list);
        let is_short = joined(pieces).len() <= LONGEST_WHOLE;
        // Such bullets only finish the lead's sentence.
        let are_clauses = list.iter().all(|piece| piece.words.starts_with(char::is_lowercase));
        if is_short && (has_parts || are_clauses || lead.words.len() > LONGEST_LEAD || self.is_one_list(list, &inner)) {
            self.take(pieces, &Context { role: inner.role, is_personal: inner.is_personal, ..context.clone() });
        } else if lead.words.len() > LONGEST_LEAD && !cues::is_against(&lead.words) {
            self.take(&pieces[..1], context);
            self.read_pieces(list, context);
        } else {
            let found = self.harvest.finds.len();
            let passed = self.harvest.passed_over.len();
            self.pass_over(&pieces[..1], Why::Filler, context);
            self.read_pieces(list, &Context { heading: context.heading.clone(), ..inner });
            // The items open with it.
            if self.harvest.finds.len() > found {
                self.harvest.passed_over.remove(passed);
            }
        }
    }

    /// Whether the bullets mean little apart: the steps of a procedure, or a list of names.
    fn is_one_list(&self, list: &[Piece], context: &Context) -> bool {
        let is_name =
            |piece: &Piece| word_count(&piece.words) <= WORDS_OF_A_NAME && !cues::gives_an_order(&piece.words);
        let is_step =
            |piece: &Piece| piece.shape == Shape::Bullet { is_numbered: true } && !piece.words.contains("\n- ");
        let has_subject = !context.subjects.is_empty() || context.title.is_some();
        let lists_items =
            cues::role_of(&context.heading).is_some() || context.role == Some(Role::Items(ItemKind::Decision));
        let are_steps = has_subject && !lists_items && list.len() > 1 && list.iter().all(is_step);
        let are_names = has_subject && list.len() >= LEAST_NAMES && list.iter().all(is_name);
        (are_steps || are_names)
            && list.iter().all(|piece| cues::never_an_item(&piece.words).is_none() && link_of(&piece.words).is_none())
            && joined(list).len() <= LONGEST_WHOLE
    }

    /// Makes an item of one note, or passes it over.
    fn take(&mut self, note: &[Piece], context: &Context) {
        if let Some(why) = self.why_no_item(note, context) {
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
        item.text = self.with_subject(&own_words, context);
        if item.text.is_empty() {
            item.text = std::mem::take(&mut item.reason);
        }
        let link = link_of(&own_words).filter(|_| note.len() == 1 && !own_words.contains('\n'));
        let leads_to_personal =
            link.as_deref().is_some_and(|link| cues::is_personal_file(link.trim_end_matches(".md")));
        let is_personal = context.is_personal || leads_to_personal || cues::is_about_the_user(&own_words);
        let own_words = if own_words.is_empty() { item.text.clone() } else { own_words };
        self.harvest.finds.push(Find { item, own_words, line: first.line, is_personal, link });
    }

    fn why_no_item(&self, note: &[Piece], context: &Context) -> Option<Why> {
        let first = &note[0];
        let words = match &first.shape {
            Shape::Row { cells, .. } if note.len() == 1 => cells.join(" "),
            _ => joined(note),
        };
        if let Some(why) = cues::never_an_item(&words) {
            return Some(why);
        }
        let is_alone = note.len() == 1;
        let is_bare_label =
            is_alone && cues::labelled(&words).is_some_and(|(_, rest)| rest.is_empty() && is_lead(first));
        let names_its_kind = cues::names_its_kind(&words) && !is_bare_label;
        match context.role {
            Some(Role::NoItems(why)) if why == Why::Withdrawn || !names_its_kind => Some(why),
            // A brain's table of settings stays one, since its layout may be all that shows a value to be secret.
            None | Some(Role::Personal) if self.setting.is_brain && matches!(first.shape, Shape::Row { .. }) => {
                Some(Why::Filler)
            }
            _ if is_alone && first.shape == Shape::Code && cues::is_diagram(&words) => Some(Why::Diagram),
            _ if is_alone && first.shape == Shape::Paragraph && cues::is_preamble(&words) => Some(Why::Filler),
            _ if is_bare_label && word_count(&words) <= WORDS_OF_A_NAME => Some(Why::Filler),
            _ if is_alone && cues::has_status_label(&words) => Some(Why::Status),
            Some(Role::Items(ItemKind::Gotcha)) if context.is_dated && is_alone && cues::reports_progress(&words) => {
                Some(Why::Status)
            }
            None if !self.setting.is_rules && is_alone && (cues::reports_progress(&words) || tracks_status(first)) => {
                Some(Why::Status)
            }
            _ => None,
        }
    }

    /// `words` after the headings that they do not mention themselves.
    fn with_subject(&self, words: &str, context: &Context) -> String {
        let nearest = &context.subjects[context.subjects.len().saturating_sub(MOST_SUBJECTS)..];
        let subjects = if nearest.is_empty() { context.title.as_slice() } else { nearest };
        let opening = cues::plain(first_line(words));
        let needs_heading = words.starts_with("```") || outline::marker_length(words).is_some();
        let adds_something = |subject: &&String| {
            let is_missing = |word: &String| !mentions(&opening, word);
            needs_heading
                || (cues::is_against(subject) && !cues::is_denial(&opening))
                || cues::subject_words(subject, self.setting.project).iter().any(is_missing)
        };
        let needed: Vec<&str> = subjects.iter().filter(adds_something).map(String::as_str).collect();
        match needed.join(" / ") {
            subject if subject.is_empty() || words.is_empty() => subject + words,
            subject if needs_heading => format!("{subject}:\n{words}"),
            // "Never" is part of what the note says.
            subject if cues::is_against(&subject) => format!("{subject}: {words}"),
            subject => format!("{subject}{AFTER_SUBJECT}{words}"),
        }
    }

    fn pass_over(&mut self, pieces: &[Piece], why: Why, context: &Context) {
        for piece in pieces {
            let (heading, markdown) = (context.heading.clone(), piece.markdown.clone());
            self.harvest.passed_over.push(PassedOver { why, line: piece.line, heading, markdown });
        }
    }
}

/// Whether the section is one of several under a heading such as "Decisions", and tells of its own in prose.
fn heads_one_item(section: &Section, context: &Context) -> bool {
    matches!(context.role, Some(Role::Items(ItemKind::Decision | ItemKind::Gotcha)))
        && section.level > 1
        && cues::role_of(&section.title).is_none()
        && context.subjects.last() == Some(&cues::tidied(&section.title))
        && section.pieces.first().is_some_and(|first| first.shape == Shape::Paragraph && !is_lead(first))
        && section
            .pieces
            .iter()
            .all(|piece| !matches!(piece.shape, Shape::Markup | Shape::Header) && !piece.words.starts_with("[ ]"))
        && joined(&section.pieces).len() <= LONGEST_WHOLE
}

fn word_count(text: &str) -> usize {
    // Chinese and Japanese have no spaces, and about two characters to a word.
    text.split_whitespace().count() + text.chars().filter(|own| ('\u{3040}'..='\u{9fff}').contains(own)).count() / 2
}

/// Whether `plain` words have `word`, or another form of it.
fn mentions(plain: &str, word: &str) -> bool {
    let stem = |word: &'_ str| word.trim_end_matches('s').chars().take(STEM_LENGTH).collect::<String>();
    let wanted = stem(word);
    plain.split(' ').any(|own| stem(own) == wanted)
}

fn tracks_status(piece: &Piece) -> bool {
    let Shape::Row { header, cells } = &piece.shape else { return false };
    // A column of numbers under "Status" lists HTTP codes.
    header
        .iter()
        .zip(cells)
        .any(|(name, cell)| label(name) == "status" && !cell.contains(|own: char| own.is_ascii_digit()))
}

/// The Markdown file that a line such as `[Deploys](deploys.md) — how we ship` or "See `deploys.md`" points to.
fn link_of(words: &str) -> Option<String> {
    let words = words.trim_start_matches('*');
    let rest = ["See ", "see "].into_iter().find_map(|verb| words.strip_prefix(verb)).unwrap_or(words);
    let target = match rest.strip_prefix('[') {
        Some(linked) => linked.split_once("](")?.1.split([')', '#']).next()?,
        None => rest.trim_start_matches('`').split(['`', ' ', ':', '*']).next()?,
    };
    let is_local = target.to_lowercase().ends_with(".md") && !target.contains("://");
    is_local.then(|| target.trim_start_matches("./").replace("%20", " "))
}

fn kind_of(note: &[Piece], context: &Context) -> ItemKind {
    let words = &note[0].words;
    let by_label = note.iter().find_map(|piece| cues::kind_by_label(&piece.words));
    let by_heading = match context.role {
        Some(Role::Items(kind)) => Some(kind),
        _ => None,
    };
    // Nearly anything is called a pattern or a rule, so such a heading says least.
    let by_clear_heading = by_heading.filter(|kind| *kind != ItemKind::Pattern);
    let by_wording = || cues::kind_by_wording(words).filter(|_| by_heading.is_none() || context.level <= 1);
    by_label.or(by_clear_heading).or_else(by_wording).unwrap_or(ItemKind::Pattern)
}
