//! What a project's own files say about it, for its first brain.

use std::path::Path;

use serde_json::Value;

use super::Workspace;
use crate::document::outline::{self, Kind};
use crate::document::{Fact, Field};
use crate::files::Markdown;
use crate::text::{escape, excerpt, normalize};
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

/// The identity fields that can be inferred, and suggested key files.
pub fn infer(workspace: &Workspace) -> (Vec<(Field, String)>, Vec<Fact>) {
    let base = workspace.base();
    let boundary = workspace.boundary();
    let has_file = |name: &str| boundary.metadata(&base.join(name)).is_some_and(|found| found.is_file());
    let has_folder = |name: &str| boundary.metadata(&base.join(name)).is_some_and(|found| found.is_dir());
    let manifests: Vec<_> = MANIFESTS.into_iter().filter(|(name, _)| has_file(name)).collect();
    let contents: Vec<Value> = manifests.iter().filter_map(|(name, _)| structured(&base.join(name))).collect();
    let tables = || {
        contents.iter().flat_map(|manifest| {
            ["", "/package", "/project", "/tool/poetry", "/workspace/package"]
                .into_iter()
                .filter_map(|at| manifest.pointer(at))
        })
    };
    let stated = |key: &str| {
        tables().find_map(|table| table[key].as_str()).map(str::to_owned).filter(|text| !text.trim().is_empty())
    };

    let typed = has_file("tsconfig.json");
    let mut stack: Vec<&str> = manifests
        .iter()
        .map(|(_, language)| if typed && *language == "JavaScript" { "TypeScript" } else { language })
        .collect();
    stack.dedup();
    let dependencies: Vec<String> = tables()
        .flat_map(|table| ["dependencies", "devDependencies", "require"].map(|key| names(&table[key])))
        .flatten()
        .collect();
    stack.extend(
        FRAMEWORKS.iter().filter(|(package, _)| dependencies.iter().any(|name| name == package)).map(|(_, name)| *name),
    );

    let readme = files::list(base).into_iter().find(|path| files::file_name(path).eq_ignore_ascii_case("readme.md"));
    let folders: Vec<String> =
        SOURCE_FOLDERS.iter().filter(|name| has_folder(name)).map(|name| format!("{name}/")).collect();
    let fields = [
        (Field::Name, stated("name")),
        (
            Field::Purpose,
            stated("description").or_else(|| first_paragraph(readme.as_ref()?)).map(|text| excerpt(&text, 200)),
        ),
        (Field::Stack, Some(stack.join(", "))),
        (Field::Repository, workspace.git().and_then(|git| git::plain_address(&git.origin_url()?))),
        (Field::KeyPaths, Some(folders.join(", "))),
    ];
    let mut key_files: Vec<Fact> =
        readme.iter().map(|path| Fact::new(files::file_name(path), "Project overview")).collect();
    key_files.extend(manifests.iter().map(|(name, _)| Fact::new(*name, "Manifest and dependencies")));
    key_files.extend(ENTRY_POINTS.iter().filter(|path| has_file(path)).map(|path| Fact::new(*path, "Entry point")));
    (
        fields
            .into_iter()
            .filter_map(|(field, value)| Some((field, value.filter(|value| !value.is_empty())?)))
            .collect(),
        key_files,
    )
}

fn structured(path: &Path) -> Option<Value> {
    let text = Markdown::read(path).ok()??.text;
    let text = text.trim_start_matches(crate::text::BOM);
    match path.extension()?.to_str()? {
        "json" => serde_json::from_str(text).ok(),
        "toml" => toml::from_str(text).ok(),
        _ => None,
    }
}

/// The package names of a dependency table or list.
fn names(dependencies: &Value) -> Vec<String> {
    let requirement =
        |line: &Value| Some(line.as_str()?.split(|c: char| !c.is_alphanumeric() && c != '-').next()?.to_lowercase());
    match dependencies {
        Value::Object(table) => table.keys().map(|name| name.to_lowercase()).collect(),
        Value::Array(list) => list.iter().filter_map(requirement).collect(),
        _ => Vec::new(),
    }
}

fn first_paragraph(readme: &Path) -> Option<String> {
    let text = Markdown::read(readme).ok()??.text;
    let blocks = outline::blocks(&text);
    let opening = blocks.iter().take_while(|block| !matches!(block.kind, Kind::Heading(2..)));
    let mut paragraphs =
        opening.filter(|block| block.kind == Kind::Paragraph).map(|block| text[block.span.clone()].trim());
    paragraphs
        .find(|paragraph| !paragraph.starts_with(['!', '<']) && !paragraph.starts_with("[!"))
        .map(|paragraph| normalize::without_links(&escape::decode(paragraph)))
}
