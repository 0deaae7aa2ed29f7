//! Writes transcripts in the agents' own formats.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// A Claude Code session in the sandbox's current folder. Each record is appended at once, a second after the last.
pub struct Claude {
    pub path: PathBuf,
    pub id: String,
    pub branch: String,
    pub cwd: String,
    clock: chrono::DateTime<chrono::Utc>,
    count: u32,
}

impl Claude {
    pub fn start(shop: &Sandbox, id: &str, time: &str) -> Self {
        let path = shop.root.join(format!("home/.claude/projects/-shop/{id}.jsonl"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let clock = time.parse().unwrap_or_else(|_| chrono::Utc::now() - chrono::Duration::minutes(1));
        Self { path, id: id.into(), branch: "main".into(), cwd: shop.dir.to_str().unwrap().into(), clock, count: 0 }
    }

    pub fn append(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        std::fs::File::options().create(true).append(true).open(&self.path).unwrap().write_all(bytes.as_ref()).unwrap();
        self
    }

    pub fn record(&mut self, mut record: Value) -> &mut Self {
        (self.count, self.clock) = (self.count + 1, self.clock + chrono::Duration::seconds(1));
        let common = json!({"uuid": format!("{}-{}", self.id, self.count), "sessionId": self.id, "cwd": self.cwd, "gitBranch": self.branch, "timestamp": self.clock});
        record.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        self.append(jsonl(&[record]))
    }

    pub fn user(&mut self, content: impl Into<Value>) -> &mut Self {
        self.record(json!({"type": "user", "message": {"role": "user", "content": content.into()}}))
    }

    pub fn response(&mut self, id: &str, model: &str, block: Value, output: u64) -> &mut Self {
        let usage = json!({"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 300});
        self.record(
            json!({"type": "assistant", "message": {"id": id, "model": model, "content": [block], "usage": usage}}),
        )
    }

    fn respond(&mut self, block: Value) -> &mut Self {
        self.response(&format!("msg-{}-{}", self.id, self.count), "claude-sonnet-4-5-20250929", block, 10)
    }

    pub fn reply(&mut self, text: &str) -> &mut Self {
        self.respond(json!({"type": "text", "text": text}))
    }

    pub fn tool(&mut self, name: &str, input: Value, output: Result<&str, &str>) -> &mut Self {
        let id = format!("tool-{}-{}", self.id, self.count);
        self.respond(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        self.user(json!([{"type": "tool_result", "tool_use_id": id, "content": output.unwrap_or_else(|text| text), "is_error": output.is_err()}]))
    }

    pub fn run(&mut self, command: &str, output: Result<&str, &str>) -> &mut Self {
        self.tool("Bash", json!({"command": command}), output)
    }

    pub fn edit(&mut self, path: &str) -> &mut Self {
        self.tool("Edit", json!({"file_path": format!("{}/{path}", self.cwd)}), Ok("Updated"))
    }
}

impl Sandbox {
    #[track_caller]
    pub fn hits(&self, args: &[&str]) -> Value {
        self.json(&[&["search"], args].concat())["hits"].clone()
    }

    #[track_caller]
    pub fn found(&self, query: &str, key: &str) -> Vec<String> {
        crate::sandbox::column(&self.hits(&[query]), key)
    }

    pub fn configure(&self, yaml: &str) {
        self.write(self.root.join("home/.config/brain/config.yaml").to_str().unwrap(), yaml);
    }

    /// Whether `text` is anywhere in the sidecar, compressed or not.
    pub fn sidecar_holds(&self, text: &str) -> bool {
        !holding(&self.root.join("sidecar"), text).is_empty()
    }
}

/// The files under `folder` whose names or content have `text` in any letter case. Archive frames and the keyword
/// index's stored passages and terms are decompressed, without the product's own readers.
pub fn holding(folder: &Path, text: &str) -> Vec<PathBuf> {
    let wanted = text.to_lowercase();
    let has_it = |bytes: &[u8]| String::from_utf8_lossy(bytes).to_lowercase().contains(&wanted);
    let holds = |path: &PathBuf| {
        let bytes = std::fs::read(path).unwrap_or_default();
        has_it(path.file_name().unwrap().as_encoded_bytes())
            || has_it(&bytes)
            || has_it(&zstd_frames_in(&bytes))
            || (path.ends_with("meta.json") && has_it(&keyword_index(path.parent().unwrap()).unwrap_or_default()))
    };
    let paths = walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten().map(|entry| entry.into_path());
    paths.filter(holds).collect()
}

/// The content of every zstd frame that starts anywhere in `bytes`.
pub fn zstd_frames_in(bytes: &[u8]) -> Vec<u8> {
    let mut content = Vec::new();
    for start in memchr::memmem::find_iter(bytes, &[0x28, 0xb5, 0x2f, 0xfd]) {
        // What was read before a fault counts too.
        let _ = zstd::Decoder::new(&bytes[start..]).unwrap().single_frame().read_to_end(&mut content);
    }
    content
}

/// Every term and stored value of a tantivy index, those of deleted documents included.
fn keyword_index(folder: &Path) -> tantivy::Result<Vec<u8>> {
    use tantivy::schema::Value as _;
    let index = tantivy::Index::open_in_dir(folder)?;
    let mut content = Vec::new();
    for segment in index.searchable_segments()? {
        let segment = tantivy::SegmentReader::open(&segment)?;
        for document in segment.get_store_reader(0)?.iter::<tantivy::TantivyDocument>(None) {
            for (_, value) in document?.field_values() {
                content.extend(value.as_bytes().or(value.as_str().map(str::as_bytes)).unwrap_or_default());
            }
        }
        for (field, _) in index.schema().fields().filter(|(_, entry)| entry.is_indexed()) {
            let inverted = segment.inverted_index(field)?;
            let mut terms = inverted.terms().stream()?;
            while let Some((term, _)) = terms.next() {
                content.extend(term.iter().chain(b" "));
            }
        }
    }
    Ok(content)
}
