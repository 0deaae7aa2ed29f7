//! Stores a run's history files as a fixture: with neutral paths, and without the text that the agent's makers wrote.

use std::fs;
use std::path::Path;

use globset::{GlobBuilder, GlobSetBuilder};
use rusqlite::types::Value as Cell;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use crate::programs::Program;
use crate::recording::{self, DUMP_ENDING, ERROR, Expected, NEUTRAL_ROOT, SUBAGENT_REPLY, SUBAGENT_TASK, WRITTEN_FILE};
use crate::sandbox::{PROGRAM, Sandbox, fixture};
use crate::script::{Text, Turn};

/// A text of more words than this is prose, and is cut unless it has some of the script's own.
const MOST_WORDS: usize = 12;
/// In bytes. Up to this, a text with the script's words is a tool's result with its framing, and stays whole.
const LONGEST_RESULT: usize = 700;
/// Importers know some injected texts by how they start.
const OPENING_WORDS: usize = 5;
const CUT: &str = "[cut]";
/// The tables that hold history. The others hold settings, logins, instructions and copies.
const TABLES: [&str; 6] = ["project", "session", "message", "part", "session_v2", "session_message"];

/// Replaces the program's recording. Returns the faults of importing it, which show whether too much was cut.
pub fn store(program: &Program, shop: &Sandbox, mut expected: Expected) -> Vec<String> {
    let folder = fixture("agents").join(program.name);
    let _ = fs::remove_dir_all(&folder);
    let home = shop.root.join("home");
    for file in history_files(program, &home) {
        let mut name = neutral(&file, shop);
        let text = if file.ends_with(".db") {
            name += DUMP_ENDING;
            dump(&home.join(file))
        } else {
            let text = fs::read_to_string(home.join(&file)).unwrap();
            match Path::new(&file).extension().and_then(|ending| ending.to_str()) {
                Some("json") if serde_json::from_str::<Value>(&text).is_ok() => trimmed(&text),
                // Qwen Code has JSON Lines under either ending.
                Some("json" | "jsonl") => text.lines().map(|line| trimmed(line) + "\n").collect(),
                _ => text,
            }
        };
        let path = folder.join("home").join(&name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, neutral(&text, shop)).unwrap();
        expected.files.push(name);
    }
    fs::write(folder.join("expected.json"), serde_json::to_string_pretty(&expected).unwrap() + "\n").unwrap();

    let (copy, expected) = recording::unpack(&folder);
    let faults = [expected.faults_in_history(&copy), expected.faults_in_cost(&copy)].concat();
    faults.into_iter().map(|fault| format!("in the recording, {fault}")).collect()
}

/// From `home`, oldest first.
fn history_files(program: &Program, home: &Path) -> Vec<String> {
    let mut globs = GlobSetBuilder::new();
    for glob in program.history {
        globs.add(GlobBuilder::new(glob).literal_separator(true).build().unwrap());
    }
    let globs = globs.build().unwrap();
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(home).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let name = entry.path().strip_prefix(home).unwrap().to_str().unwrap();
        if globs.is_match(name) {
            files.push((entry.metadata().unwrap().created().ok(), name.to_owned()));
        }
    }
    files.sort();
    files.into_iter().map(|(_, name)| name).collect()
}

/// Takes out this machine's paths, also where an agent has made a folder's name of one.
fn neutral(text: &str, shop: &Sandbox) -> String {
    let root = shop.root.to_str().unwrap();
    let mut text = text.replace(PROGRAM, "/usr/bin/brain").replace(env!("CARGO_MANIFEST_DIR"), "/brain");
    let spellings: [fn(&str) -> String; 4] = [
        str::to_owned,
        |path| path[1..].to_owned(),
        |path| path.replace('/', "-"),
        |path| path.replace(|letter: char| !letter.is_alphanumeric(), "-"),
    ];
    for spell in spellings {
        text = text.replace(&spell(root), &spell(NEUTRAL_ROOT));
    }
    text
}

fn dump(path: &Path) -> String {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    let mut sql = String::new();
    for table in TABLES {
        let definition = "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ?";
        let Ok(definition) = database.query_row(definition, [table], |row| row.get::<_, String>(0)) else { continue };
        sql += &format!("{};\n", definition.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut statement = database.prepare(&format!("SELECT * FROM {table} ORDER BY rowid")).unwrap();
        let width = statement.column_count();
        let mut rows = statement.query([]).unwrap();
        while let Some(row) = rows.next().unwrap() {
            let cells: Vec<String> = (0..width).map(|column| literal(row.get(column).unwrap())).collect();
            sql += &format!("INSERT INTO {table} VALUES ({});\n", cells.join(", "));
        }
    }
    sql
}

fn literal(cell: Cell) -> String {
    match cell {
        Cell::Null => "NULL".to_owned(),
        Cell::Integer(number) => number.to_string(),
        Cell::Real(number) => format!("{number:?}"),
        Cell::Text(text) => format!("'{}'", trimmed(&text).replace('\'', "''")),
        Cell::Blob(_) => panic!("a history table has a blob, which cannot be trimmed"),
    }
}

/// `text` without other people's prose. It may be JSON, which may hold more JSON in its strings.
fn trimmed(text: &str) -> String {
    if let Ok(mut value @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        trim(&mut value);
        return value.to_string();
    }
    if text.split_whitespace().count() <= MOST_WORDS || (text.len() <= LONGEST_RESULT && is_ours(text)) {
        return text.to_owned();
    }
    // A result may be one paragraph amid the program's instructions.
    let result = text.split("\n\n").find(|paragraph| paragraph.len() <= LONGEST_RESULT && paragraph.contains(ERROR));
    if let Some(result) = result
        && let Some((before, after)) = text.split_once(result)
    {
        return [&trimmed(before), result, &trimmed(after)].join("\n\n").trim().to_owned();
    }
    let mut kept: Vec<String> = Vec::new();
    for (number, line) in text.trim().lines().enumerate() {
        let is_tag = line.starts_with('<') && line.ends_with('>') && line.matches('<').count() == 1;
        let closing = line.rfind("</").filter(|_| line.ends_with('>')).map_or("", |start| &line[start..]);
        if is_tag || (line.len() <= LONGEST_RESULT && is_ours(line)) {
            kept.push(line.to_owned());
        } else if number == 0 {
            let opening: Vec<&str> = line.split(' ').take(OPENING_WORDS).collect();
            kept.push(format!("{} {CUT}{closing}", opening.join(" ").trim_end_matches(closing)));
        } else if !closing.is_empty() {
            kept.push(format!("{CUT}{closing}"));
        } else if !line.is_empty() && !kept.last().is_some_and(|last| last.ends_with(CUT)) {
            kept.push(CUT.to_owned());
        }
    }
    kept.join("\n")
}

fn trim(value: &mut Value) {
    match value {
        Value::String(text) => *text = trimmed(text),
        Value::Array(items) => {
            items.retain(|item| !describes_a_tool(item));
            items.iter_mut().for_each(trim);
        }
        Value::Object(fields) => fields.values_mut().for_each(trim),
        _ => {}
    }
}

fn describes_a_tool(value: &Value) -> bool {
    let has_schema = ["parameters", "input_schema", "inputSchema", "schema"].iter().any(|key| value[key].is_object());
    has_schema && value["description"].is_string()
}

/// Whether `text` has words of the script or of the project's brain.
fn is_ours(text: &str) -> bool {
    let said = Turn::ALL.into_iter().flat_map(|turn| [turn.prompt(), turn.reply()]);
    let injected = Text::INJECTED.map(Text::words);
    said.chain(injected).chain([ERROR, SUBAGENT_TASK, SUBAGENT_REPLY, WRITTEN_FILE]).any(|words| text.contains(words))
}
