//! The parameters of an address or a form, and links that carry them.

use std::collections::BTreeMap;
use std::fmt;

use url::form_urlencoded;

#[derive(Clone, Default)]
pub struct Params(BTreeMap<String, String>);

impl Params {
    pub fn parse(encoded: &[u8]) -> Self {
        // A browser sends the line breaks of a form as CRLF.
        let pairs = form_urlencoded::parse(encoded).map(|(name, value)| (name.into(), value.replace("\r\n", "\n")));
        Self(pairs.collect())
    }

    /// Trimmed, and `None` if that leaves nothing.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.as_typed(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn as_typed(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.get(name)?.parse().ok()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }
}

/// An address within the dashboard. It is relative, so it never spells out the token.
#[derive(Clone)]
pub struct Link {
    page: &'static str,
    params: Params,
    anchor: Option<String>,
}

impl Link {
    pub fn to(page: &'static str) -> Self {
        Self { page, params: Params::default(), anchor: None }
    }

    pub fn with_all(page: &'static str, params: &Params) -> Self {
        Self { params: params.clone(), ..Self::to(page) }
    }

    pub fn with(self, name: &str, value: impl ToString) -> Self {
        self.with_any(name, Some(value))
    }

    /// Sets the parameter, or with `None` takes it out.
    pub fn with_any(mut self, name: &str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.params.0.insert(name.to_owned(), value.to_string()),
            None => self.params.0.remove(name),
        };
        self
    }

    pub fn without(self, name: &str) -> Self {
        self.with_any(name, None::<&str>)
    }

    pub fn at(self, anchor: impl Into<String>) -> Self {
        Self { anchor: Some(anchor.into()), ..self }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if self.page.is_empty() { "./" } else { self.page })?;
        let filled = self.params.0.iter().filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish();
        if !query.is_empty() {
            write!(out, "?{query}")?;
        }
        self.anchor.as_ref().map_or(Ok(()), |anchor| write!(out, "#{anchor}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_from_a_link() {
        let text = "a&b=c #1 +ü\n\"";
        let link = Link::to("search").with("q", text).at("m1").to_string();
        let query = link.strip_prefix("search?").unwrap().strip_suffix("#m1").unwrap();
        assert_eq!(Params::parse(query.as_bytes()).get("q"), Some(text));
    }
}
