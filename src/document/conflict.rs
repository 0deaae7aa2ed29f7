//! Git's conflict markers: finding them, and reading the sides back.

use std::ops::Range;

use crate::text::lines_at;

/// One conflict, as places in the marked text.
#[derive(Debug, Clone)]
pub struct Conflict {
    pub span: Range<usize>,
    pub ours: Range<usize>,
    /// Present in the `diff3` styles.
    pub base: Option<Range<usize>>,
    pub theirs: Range<usize>,
}

fn is_marker(line: &str, mark: char) -> bool {
    let rest = line.trim_start_matches(crate::text::BOM).trim_start_matches(mark);
    line.len() - rest.len() >= 7 && (rest.trim().is_empty() || (mark != '=' && rest.starts_with(' ')))
}

/// Every complete conflict, except those that a closed code fence holds as an example.
pub fn find(text: &str) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    if !text.contains("<<<<<<<") {
        return conflicts;
    }
    let mut marks: Vec<Range<usize>> = Vec::new();
    let mut fenced: Option<Vec<Conflict>> = None;
    for (at, line) in lines_at(text, 0..text.len()) {
        let span = at..at + line.len();
        let last = marks.last().map(|mark| text[mark.clone()].trim_start_matches(crate::text::BOM).as_bytes()[0]);
        match last {
            _ if is_marker(line, '<') => marks = vec![span],
            Some(b'<') if is_marker(line, '|') => marks.push(span),
            Some(b'<' | b'|') if is_marker(line, '=') => marks.push(span),
            Some(b'=') if is_marker(line, '>') => {
                let between = |index: usize| marks[index].end..marks.get(index + 1).unwrap_or(&span).start;
                let base = (marks.len() == 3).then(|| between(1));
                let conflict = Conflict {
                    span: marks[0].start..span.end,
                    ours: between(0),
                    base,
                    theirs: between(marks.len() - 1),
                };
                fenced.as_mut().unwrap_or(&mut conflicts).push(conflict);
                marks.clear();
            }
            None if line.starts_with("```") || line.starts_with("~~~") => fenced = fenced.is_none().then(Vec::new),
            _ => {}
        }
    }
    conflicts.extend(fenced.into_iter().flatten());
    conflicts
}

/// Where each conflict starts, and each marker that a half-finished resolution left behind.
pub fn marker_lines(text: &str) -> Vec<usize> {
    let conflicts = find(text);
    let mut fenced = false;
    let strays = lines_at(text, 0..text.len()).filter(|(at, line)| {
        fenced ^= line.starts_with("```") || line.starts_with("~~~");
        let is_side_marker = is_marker(line, '<') || (is_marker(line, '>') && !line.starts_with(">>>>>>>>"));
        !fenced && is_side_marker && !conflicts.iter().any(|conflict| conflict.span.contains(at))
    });
    strays.map(|(at, _)| at).chain(conflicts.iter().map(|conflict| conflict.span.start)).collect()
}

/// The text with each conflict replaced by the lines that `pick` gives.
pub fn choose(text: &str, conflicts: &[Conflict], mut pick: impl FnMut(&Conflict) -> String) -> String {
    let splices =
        conflicts.iter().map(|conflict| super::splice::Splice::replace(conflict.span.clone(), pick(conflict)));
    super::splice::apply(text, splices.collect())
}

/// The text with both sides of each conflict and no markers, every line where it was.
pub fn both_sides(text: &str) -> std::borrow::Cow<'_, str> {
    let conflicts = find(text);
    if conflicts.is_empty() {
        return super::conflict_jj::all_sides(text);
    }
    let blank = |span: Range<usize>| "\n".repeat(text[span].lines().count());
    let united = |Conflict { span, ours, theirs, .. }: &Conflict| {
        [
            blank(span.start..ours.start),
            text[ours.clone()].into(),
            blank(ours.end..theirs.start),
            text[theirs.clone()].into(),
            blank(theirs.end..span.end),
        ]
        .concat()
    };
    choose(text, &conflicts, united).into()
}

/// The text from which both sides came, as well as markers can tell. Where they give no base, two like lines
/// are taken for two edits of one, made of the words that they share.
pub fn ancestor(text: &str, conflicts: &[Conflict]) -> String {
    let guess = |conflict: &Conflict| {
        let (ours, theirs) = (&text[conflict.ours.clone()], &text[conflict.theirs.clone()]);
        let alike = ours.lines().count() == 1
            && theirs.lines().count() == 1
            && !ours.starts_with(['#', '>'])
            && strsim::sorensen_dice(ours, theirs) > 0.6;
        let shared = ours.split_whitespace().filter(|word| theirs.split_whitespace().any(|other| other == *word));
        if alike { shared.collect::<Vec<_>>().join(" ") + "\n" } else { String::new() }
    };
    choose(text, conflicts, |conflict| conflict.base.clone().map_or_else(|| guess(conflict), |base| text[base].into()))
}
