//! What the words of a heading or a note say about it, in English and a little of other languages.

use super::Why;
use super::pieces::first_line;
use crate::compare::is_instruction;
use crate::document::{ItemKind, is_placeholder, outline};
use crate::text::normalize::{fold, label};
use crate::text::time;
use crate::text::word_list::is_listed;

const DECISION: &str = "decision decisions decided choices adr adrs tradeoffs decisiones entscheidungen";
const GOTCHA: &str = "gotcha gotchas pitfall pitfalls trap traps caveat caveats quirk quirks warning warnings caution \
    constraint constraints limitation limitations bug bugs issues problems failure failures mistakes lesson lessons \
    learnings troubleshooting workaround workarounds footguns risks challenges debugging ends problemas restricciones \
    limitaciones lecciones advertencias probleme limitierungen einschrankungen";
const PATTERN: &str = "pattern patterns convention conventions rule rules guideline guidelines standards principles \
    practices style patrones convenciones reglas konvention konventionen regeln";
/// A heading of only these words and those of the kinds has no subject.
const GENERIC: &str = "a about accumulated active additional agent agents ai and architectural architecture assistant \
    auto bank best brain claude clave cline code codex coding common considerations context contexto copilot core \
    critical current cursor cursorrules clinerules de dead del design details differently do documentation facts file \
    for general gemini how implementation important in info information insights instructions key knowledge known \
    learned local log long made main md memories memory misc my notas note notes of other our overview preferences \
    project proyecto reference remember repo repository reusable summary system technical tecnicas term the things \
    this tips to use user y";

/// A heading that reports progress has one of these words, and otherwise only [`AROUND_STATUS`].
const STATUS: &str = "status progress completed complete done achievements accomplishments changelog changes history \
    milestone milestones roadmap focus blockers handoff commits metrics velocity position activity updates sprint \
    session sessions modified shipped deployed completions continuity progreso completado estado actividad \
    bloqueadores fortschritt";
const TO_DO: &str = "todo todos backlog tasks pending priorities questions deferred upcoming planned remaining \
    enhancements pendientes tareas aufgaben";
const AROUND_STATUS: &str = "active actual and archive branch concerns current development feature features files for \
    future goals implementation in items key last latest list log next notes of ongoing open optional overall phase \
    previous earlier project quick recent reciente recently summary the this tracker work";
const STATUS_OPENINGS: &str = "active context|current state|project state|current work|current step|current task|\
    current phase|current milestone|previous milestone|current session|active phase|active milestone|last action|\
    what works|what was|what s done|what s working|recent changes|recent work|latest change|work log|estado actual";
const TO_DO_OPENINGS: &str = "next step|next steps|next action|next actions|next session|next up|up next|to do list|\
    what s left|what s next|recommended next|future work|proximos pasos|nachste schritte";
/// With a number after it, such a word heads a report.
const NUMBERED_WORK: &str = "session sesion sprint phase task milestone day week";
const WITHDRAWN: &str = "retired superseded obsolete archived";
const PERSONAL_OPENINGS: &str = "user preferences|user preference|user profile|user info|about me|about the user|\
    my preferences|personal preferences|personal notes|communication style|preferencias del usuario";
const AGAINST: &str = "never|do not|don t|don ts|donts|avoid|forbidden|anti patterns|out of scope|non goals|not|bad|\
    wrong|deprecated|rejected|dont|antipatterns|anti pattern|antipattern|prohibited|banned|disallowed|no nos|mustn t|\
    shouldn t|nunca|evitar|prohibido|niemals|vermeiden|verboten";
const AGAINST_SIGNS: [char; 3] = ['❌', '🚫', '⛔'];
const AGAINST_UNSPACED: [&str; 4] = ["禁止", "不要", "避免", "금지"];
/// Such a heading may announce a report, or name a part of the project.
const REPORT_OR_SUBJECT: &str = "commits|session|sessions|metrics|history|tasks|changelog|status|updates|activity";
/// With these the subject of a commit or a task opens.
const WORK_VERBS: &str = "add|fix|implement|create|update|finish|merge|refactor|remove|bump|improve|write|build";

/// Japanese, Chinese and Korean words, which are looked for anywhere in a heading.
const UNSPACED: [(Role, &str); 5] = [
    (Role::Items(ItemKind::Decision), "決定|决定|决策|決策|결정"),
    (Role::Items(ItemKind::Gotcha), "注意|既知の問題|已知问题|已知問題|学び|教训|주의|학습"),
    (Role::Items(ItemKind::Pattern), "パターン|規約|规范|規範|原則|原则|패턴|규칙"),
    (Role::NoItems(Why::ToDo), "次のステップ|下一步|待办|待辦|다음 단계"),
    (Role::NoItems(Why::Status), "進捗|進度|进度|最近|現在の|当前|최근|현재|진행"),
];

/// Labels of the parts of one note.
const REASONS: &str = "why|rationale|reason|reasons|reasoning|because|motivo|razon|por que|grund|begrundung";
const PARTS: &str = "how to apply|context|consequences|implications|implications details|implementation details|\
    alternatives|alternatives considered|considered options|trade offs|trade off|tradeoff|impact|outcome|result|\
    example|examples|action|cause|root cause|fix|solution|resolution|prevention|details|decision outcome|\
    context and problem statement|causa|solucion|contexto";
/// Labels that open a note which has further parts.
const OPENING_PARTS: &str = "decision|problem|symptom|symptoms|issue|lesson|problema";
const STATUS_LABELS: &str = "status|last updated|updated|last activity|date|created|progress|done|completed|\
    current focus|current phase|current status|in progress|wip|estado|fecha|ultima actualizacion";
const TO_DO_LABELS: &str = "todo|to do|next|next step|next steps|fixme";
const REPORTING_VERBS: &str = "added implemented fixed created completed updated finished merged refactored removed \
    shipped deployed verified started wrote resolved improved";
const LASTING_WORDS: &str = "is are must should never always need needs require requires can cannot because go goes";
const FILLER_OPENINGS: &str = "this file|this document|this memory|this page|este archivo|este documento|diese datei";

const DECIDING: &str = "decided|we chose|chose|chosen|opted|we picked|settled on|switched to|switched from|agreed|\
    went with|decidimos";
const WARNING: &str = "beware|careful|watch out|gotcha|fails|breaks|crashes|hangs|flaky|silently|workaround|\
    does not work|doesn t work|will fail|will break|times out|deadlocks|leaks|cuidado|symptom";

/// What a section holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Items(ItemKind),
    Personal,
    NoItems(Why),
}

/// The place that a labelled part has in its note.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartOfNote {
    Opening,
    Reason,
    Further,
}

pub fn is_one_of(words: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| phrase == words)
}

pub fn opens_with(words: &str, phrases: &str) -> bool {
    let opens = |phrase| words.strip_prefix(phrase).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    phrases.split('|').any(opens)
}

pub fn has_phrase(words: &str, phrases: &str) -> bool {
    let padded = format!(" {words} ");
    phrases.split('|').any(|phrase| padded.contains(&format!(" {phrase} ")))
}

/// Its words in lower case, with one space between them.
pub fn plain(text: &str) -> String {
    let folded = fold(text);
    let words: Vec<&str> = folded.split(|own: char| !own.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join(" ")
}

fn kind_named(word: &str) -> Option<ItemKind> {
    let lists = [(DECISION, ItemKind::Decision), (GOTCHA, ItemKind::Gotcha), (PATTERN, ItemKind::Pattern)];
    lists.into_iter().find(|(list, _)| is_listed(word, list)).map(|(_, kind)| kind)
}

/// What a heading says of its section. Each side of a colon or dash is read on its own.
pub fn role_of(heading: &str) -> Option<Role> {
    let parts = heading.split([':', '—', '–', '|']).flat_map(|part| part.split(" - "));
    let unspaced = || UNSPACED.iter().find(|(_, words)| words.split('|').any(|word| heading.contains(word)));
    let role = parts.map(label).find_map(|words| role_of_words(&words)).or_else(|| Some(unspaced()?.0));
    role.or(heading.contains('✅').then_some(Role::NoItems(Why::Status)).filter(|_| !has_phrase(&plain(heading), "do")))
}

fn role_of_words(heading: &str) -> Option<Role> {
    let words: Vec<&str> = heading.split(' ').collect();
    let is_made_of = |core: &str| {
        let is_known = |word: &&str| [STATUS, TO_DO, AROUND_STATUS].iter().any(|list| is_listed(word, list));
        words.iter().any(|word| is_listed(word, core)) && words.iter().all(is_known)
    };
    let is_numbered_work = is_listed(words[0], NUMBERED_WORK)
        && words.iter().skip(1).take(2).any(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    if opens_with(heading, PERSONAL_OPENINGS) || heading == "personal" {
        Some(Role::Personal)
    } else if is_listed(words[0], WITHDRAWN) && words[1..].iter().all(|word| is_generic(word)) {
        Some(Role::NoItems(Why::Withdrawn))
    } else if let Some(kind) = words.iter().find_map(|word| kind_named(word)) {
        Some(Role::Items(kind))
    } else if opens_with(heading, TO_DO_OPENINGS) || heading == "to do" || is_made_of(TO_DO) {
        Some(Role::NoItems(Why::ToDo))
    } else if opens_with(heading, STATUS_OPENINGS) || is_made_of(STATUS) || is_numbered_work {
        Some(Role::NoItems(Why::Status))
    } else {
        None
    }
}

fn is_generic(word: &str) -> bool {
    is_listed(word, GENERIC) || kind_named(word).is_some()
}

/// The words of a heading that name a subject.
pub fn subject_words(heading: &str, project: &str) -> Vec<String> {
    let project = plain(project);
    let says_something = |word: &&str| {
        !word.is_empty() && !is_generic(word) && !is_listed(word, &project) && *word != project.replace(' ', "")
    };
    plain(heading).split(' ').filter(says_something).map(str::to_owned).collect()
}

/// Whether a title says what sort of file it heads, as "Acme Project Memory" does.
pub fn names_a_store(title: &str) -> bool {
    has_phrase(&plain(title), "brain|memory|project|instructions|md")
}

/// Whether what stands under the heading is what not to do, and would say the opposite without it.
pub fn is_against(heading: &str) -> bool {
    has_phrase(&plain(heading), AGAINST)
        || heading.contains(AGAINST_SIGNS)
        || AGAINST_UNSPACED.iter().any(|word| heading.contains(word))
}

/// Whether the plain `opening` of a note repeats its heading, as "Never push" does under "Never".
pub fn repeats_denial(opening: &str, heading: &str) -> bool {
    opens_with(opening, "never|do not|don t|avoid") && opens_with(opening, &plain(heading))
}

/// A heading without its emphasis, emoji, number, date and closing colon. A sign that forbids stays.
pub fn tidied(heading: &str) -> String {
    let bare = heading.replace("**", "");
    let is_decoration = |own: char| !own.is_alphanumeric() && !"`.\"/@_".contains(own) && !AGAINST_SIGNS.contains(&own);
    let mut rest = bare.trim_start_matches(is_decoration);
    if let Some((_, after)) = time::leading_date(rest) {
        rest = after.trim_start_matches(is_decoration);
    }
    if let Some((number, after)) = rest.split_once(' ')
        && number.contains(['.', ')'])
        && number.chars().all(|own| own.is_ascii_digit() || ".)".contains(own))
        && number.ends_with(['.', ')'])
    {
        rest = after.trim_start_matches(is_decoration);
    }
    rest.trim_end_matches([':', ' ']).to_owned()
}

/// The label that `words` open with, in plain form, and what follows it.
pub fn labelled(words: &str) -> Option<(String, &str)> {
    let found = outline::label(words)?;
    Some((plain(found.name), words[found.end..].trim_start()))
}

pub fn part_named(name: &str) -> Option<PartOfNote> {
    let lists = [(REASONS, PartOfNote::Reason), (PARTS, PartOfNote::Further), (OPENING_PARTS, PartOfNote::Opening)];
    lists.into_iter().find(|(list, _)| is_one_of(name, list)).map(|(_, part)| part)
}

/// The kind that a note's own label gives it, as in `Gotcha: …`.
pub fn kind_by_label(words: &str) -> Option<ItemKind> {
    let (name, _) = labelled(words)?;
    let is_trouble = is_one_of(&name, "problem|symptom|symptoms|problema");
    kind_named(&name).filter(|_| !is_one_of(&name, "style|issues")).or(is_trouble.then_some(ItemKind::Gotcha))
}

/// Whether a note is labelled as an item. In a report, a mere "Problem:" is one that was solved.
pub fn names_its_kind(words: &str) -> bool {
    kind_by_label(words).is_some() && labelled(words).is_some_and(|(name, _)| kind_named(&name).is_some())
}

/// The kind that a note's wording suggests, if any.
pub fn kind_by_wording(words: &str) -> Option<ItemKind> {
    let opening = plain(first_line(words));
    if has_phrase(&opening, DECIDING) {
        Some(ItemKind::Decision)
    } else {
        (has_phrase(&opening, WARNING) || words.starts_with('⚠')).then_some(ItemKind::Gotcha)
    }
}

/// Why a note is no item wherever it stands.
pub fn never_an_item(words: &str) -> Option<Why> {
    let is_enclosed = |open, close| {
        let inside = words.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inside.is_some_and(|inside| !inside.contains([open, close]))
    };
    let is_empty = !words.contains(char::is_alphanumeric) || is_placeholder(words);
    if words.starts_with("[ ]") || labelled(words).is_some_and(|(name, _)| is_one_of(&name, TO_DO_LABELS)) {
        Some(Why::ToDo)
    } else if words.starts_with("[x]") || words.starts_with("[X]") {
        Some(Why::Status)
    } else if words.starts_with("~~") && words.trim_end_matches('.').ends_with("~~") {
        Some(Why::Withdrawn)
    } else if is_empty || is_enclosed('(', ')') || is_enclosed('[', ']') {
        Some(Why::Filler)
    } else {
        None
    }
}

/// Whether a paragraph describes the file that it stands in.
pub fn is_preamble(words: &str) -> bool {
    let words = plain(words);
    opens_with(&words, FILLER_OPENINGS) && !has_phrase(&words, "must|never|do not|always")
}

/// Whether a note opens with a label such as `Status:` or `Last updated:`.
pub fn has_status_label(words: &str) -> bool {
    labelled(words.trim_start_matches('_')).is_some_and(|(name, _)| is_one_of(&name, STATUS_LABELS))
}

/// Whether a note tells what was done or is under way, and nothing that lasts.
pub fn reports_progress(words: &str) -> bool {
    let after_label = outline::label(words).filter(|label| label.bold).map_or(words, |label| &words[label.end..]);
    let opening = plain(first_line(after_label));
    let opening = opening.trim_start_matches(|own: char| !own.is_alphabetic());
    let is_past = opening.split(' ').next().is_some_and(|verb| is_listed(verb, REPORTING_VERBS));
    words.starts_with(['✅', '✓', '🚧', '🔄', '⏳', '☐'])
        || opens_with(opening, "currently working|working on|we are currently|todo")
        || (is_past && !opening.split(' ').any(|word| is_listed(word, LASTING_WORDS)))
}

/// Whether a short bullet tells the reader what to do, and so is more than a name in a list.
pub fn gives_an_order(words: &str) -> bool {
    opens_with(&plain(words), "use|never|always|no|avoid|prefer|do|don t|keep|run|write")
}

/// Whether a note or a heading opens with an order that is never done with.
pub fn holds_always(words: &str) -> bool {
    let after_label = labelled(words).map_or("", |(_, rest)| rest);
    [words, after_label].iter().any(|own| opens_with(&plain(first_line(own)), "never|always|do not|don t|don ts|avoid"))
}

/// Whether a note gives a lasting order or says what must be, so that it is no report under any heading.
pub fn lays_down_a_rule(words: &str) -> bool {
    let opening = plain(first_line(words));
    let is_past = opening.split(' ').next().is_some_and(|verb| is_listed(verb, REPORTING_VERBS));
    holds_always(words)
        || (opens_with(&opening, "use|prefer|keep") && !opens_with(&opening, "use case|use cases|use of|keep alive"))
        || (has_phrase(&opening, "must|mustn t|should always|should never") && !is_past)
}

/// Whether a heading that sounds like a report's may as well name what its rules are about.
pub fn may_be_a_subject(heading: &str) -> bool {
    is_one_of(&label(heading), REPORT_OR_SUBJECT)
}

/// Under such a heading less makes a rule: any order but one to do some work.
pub fn may_be_a_rule(words: &str) -> bool {
    let is_order = is_instruction(first_line(words)) && !opens_with(&plain(words), WORK_VERBS);
    lays_down_a_rule(words) || is_order || has_phrase(&plain(first_line(words)), "should|never|always")
}

pub fn has_a_rules_word(words: &str) -> bool {
    has_phrase(&plain(words), "must|mustn t|should|never|always|do not|don t|has to|have to|needs to")
}

/// Whether the words go on from a subject to say what it must be.
pub fn opens_with_a_duty(words: &str) -> bool {
    opens_with(&plain(words), "must|should|has to|needs to")
}

pub fn word_count(text: &str) -> usize {
    // Chinese and Japanese have no spaces, and about two characters to a word.
    text.split_whitespace().count() + text.chars().filter(|own| ('\u{3040}'..='\u{9fff}').contains(own)).count() / 2
}

/// Whether a paragraph goes on from the one before it.
pub fn refers_back(words: &str) -> bool {
    opens_with(&plain(first_line(words)), "this|that|it|these|they|so|otherwise|then|however|instead|for example")
        || words.starts_with(char::is_lowercase)
}

pub fn is_diagram(code: &str) -> bool {
    let has_box = |line: &&str| line.contains(['┌', '┐', '╔', '▼', '►']) || line.contains("+---");
    first_line(code).contains("mermaid") || code.lines().any(|line| has_box(&line))
}
