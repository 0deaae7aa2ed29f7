//! The scripts, make targets and dependencies that a manifest declares.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::{extension, file_name, kinds};
use crate::evidence::NameKind;

#[derive(Debug, PartialEq, Eq)]
pub struct Declared {
    pub kind: NameKind,
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    Toml,
    /// A TOML file of mise's with a table for each task.
    Tasks,
    Make,
    Just,
    Taskfile,
    Rake,
    Requirements,
    GoModule,
    Pubspec,
    /// One that is code or XML, in which [`DEPENDENCY_CALL`] finds the dependencies.
    Calls,
}

/// How Bundler, Mix, Maven, NuGet, Gradle, SwiftPM, CMake and setup.py declare a dependency. One group matches.
static DEPENDENCY_CALL: LazyLock<Regex> = LazyLock::new(|| {
    let ways = [
        r#"(?:\bgem|\bpod|_dependency)[ (]+["']([\w.-]+)"#,
        r"\{:(\w+),",
        r"<artifactId>([\w.-]+)<",
        r#"<Package(?:Reference|Version)\s+Include="([\w.-]+)"#,
        r#"["'][\w.-]+:([\w.-]+)[:"']"#,
        r#"url:\s*"[^"]*/([\w.-]+?)(?:\.git)?""#,
        r"find_package\((\w+)",
        r#"["']([\w.-]+)(?:\[[\w,]+\])?\s*[<>=~]="#,
    ];
    Regex::new(&format!("(?-u){}", ways.join("|").replace(r#"[^"]"#, "[!#-~]"))).expect("the pattern is valid")
});

fn format_of(path: &str) -> Option<Format> {
    let name = file_name(path);
    Some(match (name, extension(name)) {
        ("package.json" | "composer.json" | "deno.json" | "vcpkg.json", _) => Format::Json,
        ("Cargo.toml" | "pyproject.toml" | "Pipfile" | "pixi.toml" | "mise.toml" | ".mise.toml", _) => Format::Toml,
        ("libs.versions.toml" | "Makefile.toml", _) => Format::Toml,
        ("tasks.toml", _) => Format::Tasks,
        ("Makefile" | "makefile" | "GNUmakefile", _) | (_, "mk" | "make") => Format::Make,
        ("justfile" | "Justfile" | ".justfile", _) | (_, "just") => Format::Just,
        ("Taskfile.yml" | "Taskfile.yaml" | "taskfile.yml" | "taskfile.yaml", _) => Format::Taskfile,
        ("Rakefile", _) | (_, "rake") => Format::Rake,
        ("go.mod", _) => Format::GoModule,
        ("pubspec.yaml", _) => Format::Pubspec,
        ("Gemfile" | "Podfile" | "mix.exs" | "pom.xml" | "Package.swift" | "CMakeLists.txt" | "setup.py", _)
        | ("build.gradle.kts" | "Project.swift" | "Directory.Packages.props", _)
        | (_, "gemspec" | "gradle" | "csproj" | "fsproj") => Format::Calls,
        (_, "txt" | "in") if path.contains("requirements") => Format::Requirements,
        _ if name.starts_with("Makefile.") => Format::Make,
        _ => return None,
    })
}

pub fn is_manifest(path: &str) -> bool {
    format_of(path).is_some() && !kinds::is_sample(path)
}

/// The task that a file is by its place, as `mise-tasks/db/seed.sh` is `db:seed`.
pub fn task_at(path: &str) -> Option<String> {
    let (above, below) = path.split_once("tasks/")?;
    if !["mise-", "mise/", "x"].iter().any(|start| above.ends_with(start)) {
        return None;
    }
    Some(below.rsplit_once('.').map_or(below, |(stem, _)| stem).replace('/', ":"))
}

/// What the package that the manifest describes is called, as a dependency would be.
pub fn own_name(path: &str, code: &str) -> Option<String> {
    match format_of(path)? {
        Format::Json => Some(dependency_key(serde_json::from_str::<Value>(code).ok()?["name"].as_str()?)),
        _ => None,
    }
}

/// A dependency's name as registries compare them.
pub fn dependency_key(name: &str) -> String {
    name.to_lowercase().replace('_', "-")
}

/// What the manifest at `path`, which has `code` without comments, declares. `None` if it cannot be parsed, as in the
/// middle of an edit or a merge.
pub fn declared(path: &str, code: &str) -> Option<Vec<Declared>> {
    let mut found = Found::default();
    match format_of(path)? {
        Format::Json => found.in_json(&serde_json::from_str(code.trim_start_matches(crate::text::BOM)).ok()?),
        Format::Toml => found.in_toml("", code.parse::<DocumentMut>().ok()?.as_item()),
        Format::Tasks => found.in_toml("tasks", code.parse::<DocumentMut>().ok()?.as_item()),
        Format::Make => found.in_makefile(code),
        Format::Just => found.in_justfile(code),
        Format::Taskfile => found.add_all(NameKind::Script, yaml_keys_under(code, "tasks:")),
        Format::Pubspec => found.add_all(NameKind::Dependency, yaml_keys_under(code, "dependencies:")),
        Format::Rake => found.in_rakefile(code),
        Format::Requirements => found.add_all(NameKind::Dependency, code.lines().map(leading_name)),
        Format::GoModule => found.in_go_module(code),
        Format::Calls => {
            let calls = DEPENDENCY_CALL.captures_iter(code);
            found.add_all(
                NameKind::Dependency,
                calls.filter_map(|call| Some(call.iter().skip(1).flatten().next()?.as_str())),
            );
        }
    }
    Some(found.declared)
}

#[derive(Default)]
struct Found {
    declared: Vec<Declared>,
}

impl Found {
    fn add_all<'a>(&mut self, kind: NameKind, names: impl IntoIterator<Item = &'a str>) {
        for name in names.into_iter().filter(|name| !name.is_empty()) {
            let name = if kind == NameKind::Dependency { dependency_key(name) } else { name.to_owned() };
            self.declared.push(Declared { kind, name });
        }
    }

    fn in_json(&mut self, manifest: &Value) {
        for (section, entries) in manifest.as_object().into_iter().flatten() {
            let keys = entries.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
            if matches!(section.as_str(), "scripts" | "tasks" | "bin") {
                self.add_all(NameKind::Script, keys);
            } else if section.ends_with("ependencies") || section.starts_with("require") {
                // Composer's `vendor/package` also goes by its second part.
                let short = keys.clone().filter(|key| !key.starts_with('@')).map(file_name);
                self.add_all(NameKind::Dependency, keys.chain(short));
                self.add_all(NameKind::Dependency, entries.as_array().into_iter().flatten().filter_map(Value::as_str));
            }
        }
    }

    /// Looks at `item`, whose key is `key`, and at all below it.
    fn in_toml(&mut self, key: &str, item: &Item) {
        let lists_dependencies = key.ends_with("dependencies")
            || matches!(key, "dependency-groups" | "packages" | "dev-packages" | "libraries");
        if lists_dependencies {
            self.add_requirements(item);
        }
        let Some(table) = item.as_table_like() else { return };
        for (name, child) in table.iter() {
            if matches!(key, "scripts" | "tasks") {
                self.add_all(NameKind::Script, [name]);
            } else if lists_dependencies && child.is_array() {
                self.add_requirements(child);
            } else if lists_dependencies {
                self.add_all(NameKind::Dependency, [name]);
            } else {
                self.in_toml(name, child);
            }
        }
    }

    /// An array of texts such as `requests>=2`.
    fn add_requirements(&mut self, item: &Item) {
        let requirements = item.as_array().into_iter().flatten().filter_map(toml_edit::Value::as_str);
        self.add_all(NameKind::Dependency, requirements.map(leading_name));
    }

    fn in_makefile(&mut self, code: &str) {
        for line in code.lines().filter(|line| !line.starts_with('\t')) {
            if let Some((targets, rest)) = line.split_once(':')
                && !targets.contains('=')
                && !rest.trim_start_matches(':').starts_with('=')
            {
                self.add_all(NameKind::MakeTarget, targets.split_whitespace());
            }
        }
    }

    /// A task goes by its own name, and by that with the namespaces that it is indented under.
    fn in_rakefile(&mut self, code: &str) {
        struct Namespace<'a> {
            name: &'a str,
            indent: usize,
        }
        let mut open: Vec<Namespace> = Vec::new();
        for line in code.lines() {
            let Some((keyword, rest)) = line.trim().split_once([' ', '(']) else { continue };
            let indent = line.len() - line.trim_start().len();
            let name = leading_name(rest.trim_start_matches([':', '"', '\'']));
            open.retain(|namespace| namespace.indent < indent);
            if keyword == "namespace" {
                open.push(Namespace { name, indent });
            } else if keyword == "task" {
                let parts: Vec<&str> = open.iter().map(|namespace| namespace.name).chain([name]).collect();
                self.add_all(NameKind::Script, [name, &parts.join(":")]);
            }
        }
    }

    fn in_justfile(&mut self, code: &str) {
        for line in code.lines() {
            let recipe =
                line.strip_prefix("alias ").or_else(|| (line.contains(':') && !line.contains(":=")).then_some(line));
            self.add_all(NameKind::Script, recipe.map(|recipe| leading_name(recipe.trim_start_matches('@'))));
        }
    }

    /// A module goes by its path, and by the last part of that which is no version.
    fn in_go_module(&mut self, code: &str) {
        for line in code.lines() {
            let mut words = line.split_whitespace().skip_while(|word| *word == "require");
            let Some(module) = words.next().filter(|module| module.contains('/')) else { continue };
            let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
            self.add_all(NameKind::Dependency, [module]);
            self.add_all(NameKind::Dependency, module.rsplit('/').find(|part| !is_version(part)));
        }
    }
}

fn leading_name(text: &str) -> &str {
    &text[..text.find(|next: char| !next.is_alphanumeric() && !"._-".contains(next)).unwrap_or(text.len())]
}

/// The keys one level below each top-level key that ends in `heading`.
fn yaml_keys_under<'a>(code: &'a str, heading: &str) -> Vec<&'a str> {
    let mut keys = Vec::new();
    let mut is_inside = false;
    let mut level = None;
    for line in code.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
        let indent = line.len() - line.trim_start().len();
        if indent == 0 {
            is_inside = line.ends_with(heading);
            level = None;
        } else if is_inside && *level.get_or_insert(indent) == indent {
            let key = line.split_once(": ").map_or(line, |(key, _)| key);
            keys.push(key.trim().trim_end_matches(':').trim_matches(['"', '\'']));
        }
    }
    keys
}
