//! What a project's own files say about it, for its first brain.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::document::outline::{self, Kind};
use crate::document::{Field, FieldValue, ListedFile};
use crate::files::Markdown;
use crate::files::confine::Boundary;
use crate::text::{BOM, escape, excerpt, normalize};
use crate::workspace::Workspace;
use crate::{files, git};

/// Manifests with the language that each shows.
const MANIFESTS: [(&str, &str); 14] = [
    ("Cargo.toml", "Rust"),
    ("package.json", "JavaScript"),
    ("pyproject.toml", "Python"),
    ("requirements.txt", "Python"),
    ("go.mod", "Go"),
    ("pom.xml", "Java"),
    ("build.gradle", "Java"),
    ("build.gradle.kts", "Kotlin"),
    ("Gemfile", "Ruby"),
    ("composer.json", "PHP"),
    ("mix.exs", "Elixir"),
    ("Package.swift", "Swift"),
    ("pubspec.yaml", "Dart"),
    ("CMakeLists.txt", "C/C++"),
];

/// Dependencies that are worth naming in the stack.
const FRAMEWORKS: [(&str, &str); 14] = [
    ("next", "Next.js"),
    ("react", "React"),
    ("vue", "Vue"),
    ("svelte", "Svelte"),
    ("@angular/core", "Angular"),
    ("express", "Express"),
    ("tailwindcss", "Tailwind CSS"),
    ("django", "Django"),
    ("flask", "Flask"),
    ("fastapi", "FastAPI"),
    ("axum", "Axum"),
    ("actix-web", "Actix Web"),
    ("tokio", "Tokio"),
    ("laravel/framework", "Laravel"),
];

const ENTRY_POINTS: [&str; 10] = [
    "src/main.rs",
    "src/lib.rs",
    "src/index.ts",
    "src/main.ts",
    "src/index.js",
    "index.js",
    "main.py",
    "app.py",
    "manage.py",
    "main.go",
];
const SOURCE_FOLDERS: [&str; 13] = [
    "src",
    "lib",
    "app",
    "apps",
    "packages",
    "crates",
    "cmd",
    "internal",
    "pkg",
    "migrations",
    "tests",
    "test",
    "docs",
];

/// The tables in which manifests describe their package, as JSON pointers.
const PACKAGE_TABLES: [&str; 5] = ["", "/package", "/project", "/tool/poetry", "/workspace/package"];
const DEPENDENCY_KEYS: [&str; 3] = ["dependencies", "devDependencies", "require"];
/// The purpose stands in a table cell.
const LONGEST_PURPOSE: usize = 200;

/// What a first brain can take from the project's own files.
pub struct Inferred {
    pub identity: Vec<FieldValue>,
    pub key_files: Vec<ListedFile>,
}

pub fn infer(workspace: &Workspace) -> Inferred {
    let survey = Survey::of(workspace);
    let candidates = [
        (Field::Name, survey.stated("name")),
        (Field::Purpose, survey.purpose()),
        (Field::Stack, Some(survey.stack().join(", "))),
        (Field::Repository, workspace.git().and_then(|git| git::plain_address(&git.origin_url()?))),
        (Field::KeyPaths, Some(survey.source_folders().join(", "))),
    ];
    let mut identity = Vec::new();
    for (field, value) in candidates {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            identity.push(FieldValue { field, value });
        }
    }
    Inferred { identity, key_files: survey.key_files() }
}

/// What lies at the top of a project.
struct Survey<'a> {
    base: &'a Path,
    boundary: Boundary,
    readme: Option<PathBuf>,
    /// The [`PACKAGE_TABLES`] that its manifests have.
    tables: Vec<Value>,
}

impl<'a> Survey<'a> {
    fn of(workspace: &'a Workspace) -> Self {
        let base = workspace.base();
        let is_readme = |path: &PathBuf| files::file_name(path).eq_ignore_ascii_case("readme.md");
        let readme = files::list(base).into_iter().find(is_readme);
        let mut survey = Self { base, boundary: workspace.boundary(), readme, tables: Vec::new() };
        for (name, _) in MANIFESTS {
            if survey.has_file(name)
                && let Some(manifest) = read_manifest(&base.join(name))
            {
                survey.tables.extend(PACKAGE_TABLES.iter().filter_map(|table| manifest.pointer(table)).cloned());
            }
        }
        survey
    }

    fn has_file(&self, name: &str) -> bool {
        self.boundary.metadata(&self.base.join(name)).is_some_and(|found| found.is_file())
    }

    fn has_folder(&self, name: &str) -> bool {
        self.boundary.metadata(&self.base.join(name)).is_some_and(|found| found.is_dir())
    }

    /// What the first manifest that has `key` says.
    fn stated(&self, key: &str) -> Option<String> {
        let text = self.tables.iter().find_map(|table| table[key].as_str())?;
        (!text.trim().is_empty()).then(|| text.to_owned())
    }

    fn purpose(&self) -> Option<String> {
        let text = self.stated("description").or_else(|| first_paragraph(self.readme.as_ref()?))?;
        Some(excerpt(&text, LONGEST_PURPOSE))
    }

    /// The languages, then the frameworks.
    fn stack(&self) -> Vec<&'static str> {
        let mut stack = Vec::new();
        for (manifest, language) in MANIFESTS {
            if self.has_file(manifest) {
                let is_typescript = language == "JavaScript" && self.has_file("tsconfig.json");
                stack.push(if is_typescript { "TypeScript" } else { language });
            }
        }
        stack.dedup();

        let mut dependencies = Vec::new();
        for table in &self.tables {
            dependencies.extend(DEPENDENCY_KEYS.iter().flat_map(|key| package_names(&table[*key])));
        }
        for (package, framework) in FRAMEWORKS {
            if dependencies.iter().any(|name| name == package) {
                stack.push(framework);
            }
        }
        stack
    }

    fn source_folders(&self) -> Vec<String> {
        SOURCE_FOLDERS.iter().filter(|name| self.has_folder(name)).map(|name| format!("{name}/")).collect()
    }

    fn key_files(&self) -> Vec<ListedFile> {
        let mut key_files = Vec::new();
        if let Some(readme) = &self.readme {
            key_files.push(ListedFile::new(files::file_name(readme), "Project overview"));
        }
        for (manifest, _) in MANIFESTS {
            if self.has_file(manifest) {
                key_files.push(ListedFile::new(manifest, "Manifest and dependencies"));
            }
        }
        for path in ENTRY_POINTS {
            if self.has_file(path) {
                key_files.push(ListedFile::new(path, "Entry point"));
            }
        }
        key_files
    }
}

/// A manifest in JSON or TOML. `None` for another kind, and for one that does not parse.
fn read_manifest(path: &Path) -> Option<Value> {
    let text = Markdown::read(path).ok()??.text;
    let text = text.trim_start_matches(BOM);
    match path.extension()?.to_str()? {
        "json" => serde_json::from_str(text).ok(),
        "toml" => Some(toml_as_json(text.parse::<toml_edit::DocumentMut>().ok()?.as_item())),
        _ => None,
    }
}

/// Keeps the tables, strings and lists of strings, which is all that is read of a manifest.
fn toml_as_json(item: &toml_edit::Item) -> Value {
    if let Some(table) = item.as_table_like() {
        table.iter().map(|(key, item)| (key, toml_as_json(item))).collect()
    } else if let Some(list) = item.as_array() {
        list.iter().filter_map(toml_edit::Value::as_str).collect()
    } else {
        item.as_str().into()
    }
}

/// The package names of a dependency table, or of a list of requirements such as `Django>=5`.
fn package_names(dependencies: &Value) -> Vec<String> {
    let ends_name = |character: char| !character.is_alphanumeric() && character != '-';
    let name_of = |requirement: &Value| Some(requirement.as_str()?.split(ends_name).next()?.to_lowercase());
    match dependencies {
        Value::Object(table) => table.keys().map(|name| name.to_lowercase()).collect(),
        Value::Array(list) => list.iter().filter_map(name_of).collect(),
        _ => Vec::new(),
    }
}

/// The first prose before the README's first subheading. Badges, images and HTML are passed over.
fn first_paragraph(readme: &Path) -> Option<String> {
    let text = Markdown::read(readme).ok()??.text;
    for block in outline::blocks(&text) {
        if matches!(block.kind, Kind::Heading(2..)) {
            break;
        }
        let source = text[block.span.clone()].trim();
        if block.kind == Kind::Paragraph && !source.starts_with(['!', '<']) && !source.starts_with("[!") {
            return Some(normalize::without_links(&escape::decode(source)));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_in_toml_gives_the_name_purpose_and_stack() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = "[project]\nname = 'shop'\ndescription = 'Sells'\ndependencies = ['Django>=5']\n\
                        [tool.poetry]\ndependencies = { flask = { version = '3' } }\n";
        std::fs::write(folder.path().join("pyproject.toml"), manifest).unwrap();
        let workspace = Workspace::find(folder.path(), None, &folder.path().join("memos")).unwrap();
        let values: Vec<String> = infer(&workspace).identity.into_iter().map(|guess| guess.value).collect();
        assert_eq!(values, ["shop", "Sells", "Python, Django, Flask"]);
    }
}
