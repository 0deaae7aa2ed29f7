//! A name and its value as two fields, as an element, or as two cells.

use super::{Binding, Bound, Cursor, Name, Value, Words, close_name, is_name_byte, is_quote, words_of};

static VALUE_FIELDS: Words = Words::new("value default defaultvalue parametervalue body secret-string");
/// What may stand between a name and its value in a declaration.
static OTHER_FIELDS: Words = Words::new("name key type string securestring sensitive true");

/// `name: NAME` and `value: …` in YAML, `key="name" value="…"` in XML, `variable "name" { default = "…" }` in
/// Terraform, `--name name --value …`, and a property list's `<key>name</key><string>…</string>`.
pub fn value_field<'a>(_: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    const MOST_FIELDS_BETWEEN: usize = 5;
    // "The password value is…" is a sentence, and `password=value` an assignment.
    if skip_to_next_field(&mut cursor).trim_matches([' ', '=']).is_empty() {
        return None;
    }
    for _ in 0..MOST_FIELDS_BETWEEN {
        let is_tag = cursor.follows("<");
        let is_flag = cursor.follows("--");
        cursor.eat("android:");
        let field = cursor.take(is_name_byte);
        if is_tag && ["value", "string"].contains(&field) && cursor.eat(">") {
            return element_text(cursor);
        }
        if VALUE_FIELDS.has(field) {
            return field_value(cursor, is_flag);
        }
        if !OTHER_FIELDS.has(field) {
            return None;
        }
        skip_to_next_field(&mut cursor);
    }
    None
}

/// Steps over punctuation and a comment, and returns the punctuation.
fn skip_to_next_field<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let gap = cursor.take(|byte| byte.is_ascii_whitespace() || b"\"',{<>/=-".contains(&byte));
    if cursor.eat("# ") {
        cursor.take(|byte| byte != b'\n');
        cursor.skip_whitespace();
    }
    gap
}

fn field_value(mut cursor: Cursor, is_flag: bool) -> Option<Bound> {
    cursor.take(is_quote);
    cursor.skip_spaces();
    if !cursor.eat_any(&[":", "="]) && !is_flag {
        return None;
    }
    cursor.skip_spaces();
    let value = cursor.value();
    Some(Bound { value, binding: Binding::literal_if(value.is_quoted || is_flag || cursor.ends_line()) })
}

/// The same fields the other way round: `value="…" name="name"`.
pub fn earlier_value_field<'a>(name: &Name<'a>, cursor: Cursor<'a>) -> Option<Bound<'a>> {
    let before = name.before_quote();
    let between = ["name: ", "name=", "key="].iter().find_map(|field| before.strip_suffix(field))?.trim_end();
    let field_end = between.rfind("value")? + "value".len();
    let at = name.span.start - name.before.len() + field_end;
    let bound = field_value(Cursor::new(cursor.text, at), false)?;
    // Anything else between the two, such as the dash of a list, starts another entry.
    let value_end = bound.value.span().end + usize::from(bound.value.is_quoted);
    (value_end == at + between.len() - field_end).then_some(bound)
}

/// `<name>value</name>`, `<entry key="name">value</entry>`.
pub fn element<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    let is_tag = name
        .before
        .trim_end_matches(|character: char| character.is_ascii_alphanumeric() || character == ':')
        .ends_with('<');
    let is_attribute = name.before_quote().ends_with("name=") || name.before_quote().ends_with("key=");
    if !is_tag && !is_attribute {
        return None;
    }
    cursor.take(|byte| !b"<>\n".contains(&byte));
    if cursor.eat(">") { element_text(cursor) } else { None }
}

fn element_text(mut cursor: Cursor) -> Option<Bound> {
    cursor.skip_whitespace();
    cursor.eat("<value>");
    let closing = if cursor.eat("<![CDATA[") { "]]>" } else { "</" };
    let ahead = cursor.ahead();
    let value = match ahead.find(closing) {
        Some(end) => Value { text: ahead[..end].trim_end(), start: cursor.at, is_quoted: true },
        None => Some(cursor.bare()).filter(Value::may_be_cut_short)?,
    };
    // If the element has no text of its own, the next closing tag belongs to another.
    let is_own_text = closing != "</" || !value.text.contains(['<', '\n', '—', '|']);
    is_own_text.then_some(Bound { value, binding: Binding::Literal })
}

/// `| name | value |`.
pub fn table_cell<'a>(name: &Name<'a>, mut cursor: Cursor<'a>) -> Option<Bound<'a>> {
    /// As in "Staging database password".
    const MOST_WORDS_BEFORE: usize = 3;
    close_name(&mut cursor);
    cursor.skip_spaces();
    if name.ends_path() || !cursor.eat("| ") {
        return None;
    }
    cursor.skip_spaces();
    let value = cursor.value();
    cursor.skip_spaces();
    let cell_before_name = name.line_before().rsplit('|').next().unwrap_or_default();
    let is_label = words_of(cell_before_name).count() <= MOST_WORDS_BEFORE && !cell_before_name.contains([':', '=']);
    let is_setting = value.text.trim_end_matches('=').contains('=');
    (is_label && !is_setting && cursor.eat("|")).then_some(Bound { value, binding: Binding::Loose })
}
