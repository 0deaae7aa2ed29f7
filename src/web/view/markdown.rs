//! Markdown as HTML. Raw HTML is shown as text, an image becomes a link that nothing fetches, and the stars and
//! underscores of a name stay as they were written.

use std::collections::HashMap;
use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

use super::marks::Marks;
use crate::text::{BOM, emphasis};

/// The id of the place in a document that an address points to by its line.
pub const PLACE: &str = "place";
/// Starts the id of each heading, so that none is taken for a part of the page.
const HEADING_PREFIX: &str = "h-";
const LINKED_SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];
const EXTENSIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// What a file has that a message has not.
pub struct AsDocument<'a> {
    /// Where a relative link leads, given its path without any anchor.
    pub address_of: &'a dyn Fn(&str) -> String,
    /// The offset that gets the id [`PLACE`].
    pub place: Option<usize>,
    /// What to put after a heading with this text.
    pub after_heading: &'a dyn Fn(&str) -> Markup,
}

pub struct Heading {
    pub level: usize,
    pub text: String,
    pub id: String,
}

pub struct Document {
    pub html: Markup,
    pub headings: Vec<Heading>,
}

/// Comments and front matter are left out, as on GitHub.
pub fn document(text: &str, marks: &Marks, settings: &AsDocument) -> Document {
    let (html, headings) = Renderer::new(text, marks, Some(settings)).finish();
    Document { html, headings }
}

/// An agent's reply. Its line breaks stay, and so do its comments.
pub fn reply(text: &str, marks: &Marks) -> Markup {
    Renderer::new(text, marks, None).finish().0
}

/// A person's words, as typed. They paste logs and scripts that are no Markdown, so only fenced code is set apart.
pub fn prompt(text: &str, marks: &Marks) -> Markup {
    let typed =
        |text: &str| html! { @if !text.trim().is_empty() { p.typed { (marks.with_code(text.trim_matches('\n'))) } } };
    let is_fence = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    let starts_line = |span: &Range<usize>| span.start == 0 || text[..span.start].ends_with('\n');
    let fences = Parser::new(text).into_offset_iter().filter(|(event, span)| is_fence(event) && starts_line(span));
    let mut shown_until = 0;
    html! {
        @for (_, span) in fences {
            (typed(&text[std::mem::replace(&mut shown_until, span.end)..span.start]))
            (reply(&text[span], marks))
        }
        (typed(&text[shown_until..]))
    }
}

/// The id of the heading that a link's `#anchor` means.
pub fn heading_id(anchor: &str) -> String {
    format!("{HEADING_PREFIX}{}", anchor.to_lowercase())
}

/// Turns the parser's events into those that are safe to write.
struct Renderer<'a> {
    text: &'a str,
    marks: &'a Marks,
    document: Option<&'a AsDocument<'a>>,
    events: Vec<Event<'a>>,
    headings: Vec<Heading>,
    /// How many headings have had each anchor.
    anchors: HashMap<String, usize>,
    /// The position of the open heading's event, and its words so far.
    heading: Option<(usize, String)>,
    /// For each link that is open, whether it is written as one.
    links: Vec<bool>,
    /// The HTML block that is being read.
    html_block: String,
    is_in_front_matter: bool,
    place: Option<usize>,
}

impl<'a> Renderer<'a> {
    fn new(text: &'a str, marks: &'a Marks, document: Option<&'a AsDocument<'a>>) -> Self {
        Self {
            text: text.trim_start_matches(BOM),
            marks,
            document,
            events: Vec::new(),
            headings: Vec::new(),
            anchors: HashMap::new(),
            heading: None,
            links: Vec::new(),
            html_block: String::new(),
            is_in_front_matter: false,
            place: document.and_then(|document| document.place),
        }
    }

    fn finish(mut self) -> (Markup, Vec<Heading>) {
        let mut options = EXTENSIONS;
        // The parser would also take what stands between two rules further down for front matter.
        options
            .set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, self.document.is_some() && self.text.starts_with("---"));
        for (event, span) in TextMergeWithOffset::new(Parser::new_ext(self.text, options).into_offset_iter()) {
            self.take(event, span);
        }
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, self.events.into_iter());
        (PreEscaped(html), self.headings)
    }

    fn push(&mut self, markup: Markup) {
        self.events.push(Event::InlineHtml(markup.into_string().into()));
    }

    fn push_tags(&mut self, tags: &'static str) {
        self.events.push(Event::InlineHtml(tags.into()));
    }

    fn take(&mut self, event: Event<'a>, span: Range<usize>) {
        match event {
            Event::Start(Tag::MetadataBlock(_)) if span.start == 0 => self.is_in_front_matter = true,
            Event::End(TagEnd::MetadataBlock(_)) if self.is_in_front_matter => self.is_in_front_matter = false,
            _ if self.is_in_front_matter => {}
            Event::Start(Tag::MetadataBlock(_)) => self.push_tags("<pre>"),
            Event::End(TagEnd::MetadataBlock(_)) => self.push_tags("</pre>"),
            Event::Text(text) => self.words(&text, span.end),
            Event::Code(code) => {
                self.push_tags("<code>");
                self.words(&code, span.end);
                self.push_tags("</code>");
            }
            Event::SoftBreak if self.document.is_none() => self.events.push(Event::HardBreak),
            Event::InlineHtml(html) => self.inline_html(&html, span.end),
            Event::Start(Tag::HtmlBlock) => {}
            Event::Html(line) => self.html_block.push_str(&line),
            Event::End(TagEnd::HtmlBlock) => self.end_html_block(span.end),
            Event::Start(Tag::Link { dest_url, link_type: LinkType::Email, .. }) => {
                self.start_link(&format!("mailto:{dest_url}"));
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => self.start_link(&dest_url),
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let is_link = self.links.pop() == Some(true);
                self.push_tags(if is_link { "</a>" } else { "</span>" });
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough)
                if !emphasis::is_meant(self.text, span.clone()) =>
            {
                let is_single = matches!(event, Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis));
                let written = &self.text[span.clone()];
                let length = if is_single || (written.starts_with('~') && !written.starts_with("~~")) { 1 } else { 2 };
                self.words(&written[..length], span.start);
            }
            Event::Start(Tag::Heading { .. }) => {
                self.heading = Some((self.events.len(), String::new()));
                self.events.push(event);
            }
            Event::End(TagEnd::Heading(level)) => self.end_heading(level),
            // A wide table scrolls by itself, for which it needs the focus.
            Event::Start(Tag::Table(columns)) => {
                self.push_tags(r#"<div class="table" tabindex="0">"#);
                // An alignment would be written as a style, which the content security policy forbids.
                self.events.push(Event::Start(Tag::Table(vec![pulldown_cmark::Alignment::None; columns.len()])));
            }
            Event::End(TagEnd::Table) => {
                self.events.push(event);
                self.push_tags("</div>");
            }
            other => self.events.push(other),
        }
    }

    /// `end` is where they end in the source.
    fn words(&mut self, words: &str, end: usize) {
        if self.place.take_if(|place| *place < end).is_some() {
            self.push(html! { span id=(PLACE) {} });
        }
        if let Some((_, so_far)) = &mut self.heading {
            so_far.push_str(words);
        }
        self.push(self.marks.text(words));
    }

    fn inline_html(&mut self, html: &str, end: usize) {
        match self.document {
            Some(_) if html.starts_with("<!--") => {}
            _ if ["<br>", "<br/>", "<br />"].contains(&html) => self.events.push(Event::HardBreak),
            _ => self.words(html, end),
        }
    }

    fn end_html_block(&mut self, end: usize) {
        let mut block = std::mem::take(&mut self.html_block);
        while self.document.is_some()
            && let Some((_comment, after)) =
                block.trim_start().strip_prefix("<!--").and_then(|rest| rest.split_once("-->"))
        {
            block = after.to_owned();
        }
        if !block.trim().is_empty() {
            self.push_tags(r#"<p class="typed">"#);
            self.words(block.trim_end(), end);
            self.push_tags("</p>");
        }
    }

    /// Where it cannot or may not lead anywhere, its target is shown on hovering.
    fn start_link(&mut self, target: &str) {
        let address = self.address_of(target).filter(|_| !self.links.contains(&true));
        self.links.push(address.is_some());
        let escaped = |text: &str| html! { (text) }.into_string();
        self.push(PreEscaped(match address {
            Some(address) => format!(r#"<a href="{}">"#, escaped(&address)),
            None => format!(r#"<span title="{}">"#, escaped(target)),
        }));
    }

    fn address_of(&self, target: &str) -> Option<String> {
        if LINKED_SCHEMES.iter().any(|scheme| target.to_ascii_lowercase().starts_with(scheme)) {
            return Some(target.to_owned());
        }
        let document = self.document.filter(|_| !target.contains(':') && !target.starts_with("//"))?;
        let (path, anchor) = target.split_once('#').unwrap_or((target, ""));
        let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        let page = if path.is_empty() { String::new() } else { (document.address_of)(&path) };
        Some(if anchor.is_empty() { page } else { format!("{page}#{}", heading_id(anchor)) })
    }

    /// The page's own headings stand above a text's, so those are moved down.
    fn end_heading(&mut self, level: HeadingLevel) {
        let Some((start, text)) = self.heading.take() else { return };
        let level = level as usize;
        let moved =
            HeadingLevel::try_from(level + if self.document.is_some() { 1 } else { 2 }).unwrap_or(HeadingLevel::H6);
        let mut id = None;
        if let Some(document) = self.document {
            self.push((document.after_heading)(&text));
            let own = self.unused_id(&text);
            id = Some(own.clone().into());
            self.headings.push(Heading { level, text, id: own });
        }
        self.events[start] = Event::Start(Tag::Heading { level: moved, id, classes: Vec::new(), attrs: Vec::new() });
        self.events.push(Event::End(TagEnd::Heading(moved)));
    }

    /// With the anchor that GitHub gives a heading, so that a document's own links work.
    fn unused_id(&mut self, heading: &str) -> String {
        let kept = heading.trim().chars().filter(|character| character.is_alphanumeric() || " -_".contains(*character));
        let anchor = kept.collect::<String>().replace(' ', "-").to_lowercase();
        let earlier = self.anchors.entry(anchor.clone()).or_default();
        *earlier += 1;
        heading_id(&if *earlier == 1 { anchor } else { format!("{anchor}-{}", *earlier - 1) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(text: &str) -> Document {
        let address_of = |path: &str| format!("document?path={path}");
        document(
            text,
            &Marks::default(),
            &AsDocument { address_of: &address_of, place: None, after_heading: &|_| html! {} },
        )
    }

    #[test]
    fn names_keep_their_marks_and_html_stays_text() {
        let shown =
            reply("*Do* edit __init__.py, src/*/a*.rs <b onclick=x> <!-- too -->", &Marks::default()).into_string();
        assert_eq!(shown, "<p><em>Do</em> edit __init__.py, src/*/a*.rs &lt;b onclick=x&gt; &lt;!-- too --&gt;</p>\n");
    }

    #[test]
    fn only_web_mail_and_relative_links_lead_anywhere() {
        let shown = file("[a](JavaScript:x) [b](//x.dev) ![c](https://x.dev/\") [d](my%20adr.md#Why) [e](#top)")
            .html
            .into_string();
        let addresses: Vec<&str> = shown.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
        assert_eq!(addresses, ["https://x.dev/&quot;", "document?path=my adr.md#h-why", "#h-top"]);
        assert!(!shown.contains("<img"));
    }

    #[test]
    fn front_matter_and_comments_are_hidden_and_headings_get_githubs_anchors() {
        let shown = file("\u{feff}---\r\ntitle: Hidden\r\n---\r\n<!-- Hidden -->\r\n# A `b`: c\r\n\r\n## A b c\r\n");
        assert!(!shown.html.into_string().contains("Hidden"));
        assert_eq!(Vec::from_iter(shown.headings.iter().map(|heading| &heading.id)), ["h-a-b-c", "h-a-b-c-1"]);
    }

    #[test]
    fn a_prompt_is_as_typed_but_for_its_fences() {
        let shown = prompt("# not a heading\n  at *main*\n```sh\nls\n```\nWhy?", &Marks::default()).into_string();
        assert!(shown.starts_with("<p class=\"typed\"># not a heading\n  at *main*</p><pre>"), "{shown}");
        assert!(shown.ends_with("<p class=\"typed\">Why?</p>"), "{shown}");
    }
}
