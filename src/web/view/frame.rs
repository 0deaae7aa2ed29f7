//! What stands around every page: the navigation, the project switcher and the state of live updates.

use maud::{DOCTYPE, Markup, html};

use super::filters;
use crate::web::address::{Link, Params};
use crate::web::projects::Projects;
use crate::web::visit::PROJECT;

struct Section {
    path: &'static str,
    title: &'static str,
}

const SECTIONS: [Section; 7] = [
    Section { path: "", title: "Now" },
    Section { path: "brain", title: "Brain" },
    Section { path: "review", title: "Review" },
    Section { path: "tidy", title: "Tidy" },
    Section { path: "timeline", title: "Timeline" },
    Section { path: "search", title: "Search" },
    Section { path: "charts", title: "Charts" },
];

pub struct Frame<'a> {
    pub title: &'a str,
    /// Of the project.
    pub name: &'a str,
    /// The path of the section that the page belongs to.
    pub section: Option<&'static str>,
    pub params: &'a Params,
    /// With `--all`.
    pub projects: Option<&'a Projects>,
    /// Where the page is fetched anew, if it keeps itself current.
    pub live: Option<Link>,
}

impl Frame<'_> {
    pub fn around(&self, content: Markup) -> Markup {
        let chosen = self.params.get(PROJECT).and_then(|id| Some(self.projects?.with_id(id).ok()?.id.as_str()));
        let link = |path| Link::to(path).with_any(PROJECT, chosen);
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · " (self.name) " · brain" }
                    link rel="stylesheet" href="style.css";
                    link rel="icon" href="icon.svg";
                    script type="module" src="main.js" {}
                }
                body {
                    header {
                        a.skip href="#main" { "Skip to the content" }
                        a.brand href=(link("")) { img src="icon.svg" alt="" width="22" height="22"; "brain" }
                        @match self.projects {
                            Some(projects) => (self.switcher(projects, chosen)),
                            None => span.project { (self.name) },
                        }
                        nav aria-label="Pages" {
                            @for Section { path, title } in SECTIONS {
                                a href=(link(path)) aria-current=[(Some(path) == self.section).then_some("page")] { (title) }
                            }
                        }
                        p #status role="status" {}
                    }
                    main #main tabindex="-1" data-live=[&self.live] { (content) }
                }
            }
        }
    }

    /// It leads to the same section of the other project, with the same period and query.
    fn switcher(&self, projects: &Projects, chosen: Option<&str>) -> Markup {
        let section = self.section.unwrap_or_default();
        let link = |id: Option<&str>| {
            let mut link = Link::to(section).with_any(PROJECT, id);
            for name in filters::OF_PERIOD.into_iter().chain((section == "search").then_some("q")) {
                link = link.with_any(name, self.params.get(name));
            }
            link
        };
        html! { details.switcher #switcher {
            summary { span.unseen { "Project: " } (self.name) }
            ul {
                li { a href=(link(None)) aria-current=[chosen.is_none().then_some("true")] { "All projects" } }
                @for known in projects.in_order() {
                    @let is_chosen = chosen == Some(&known.id);
                    li { a href=(link(Some(&known.id))) aria-current=[is_chosen.then_some("true")] { (known.label) } }
                }
            }
        } }
    }
}
