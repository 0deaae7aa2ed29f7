//! Shortening a text to one line.

use unicode_normalization::char::is_combining_mark;

/// A word that is longer than this is rather an address, a path or a piece of code.
const LONGEST_WORD: usize = 30;

/// `text` on one line, cut to at most `limit` characters and an ellipsis.
///
/// The cut falls between words. But where spaces are far apart, stopping at the last one could leave next to
/// nothing, so there the text runs up to the limit.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut line = String::new();
    let mut length = 0;
    for word in text.split_whitespace() {
        let space = if line.is_empty() { "" } else { " " };
        let room = limit.saturating_sub(length + space.len());
        let word_length = word.chars().count();
        if word_length <= room {
            line.extend([space, word]);
            length += space.len() + word_length;
            continue;
        }
        let opening = opening_of(word, room);
        let leaves_little = word_length > LONGEST_WORD && length < limit / 2;
        if !opening.is_empty() && (line.is_empty() || leaves_little || opening.contains(is_written_without_spaces)) {
            line.extend([space, opening]);
        }
        line.push('…');
        break;
    }
    line
}

/// At most `characters` of `word`. A letter is not parted from the marks on it.
fn opening_of(word: &str, characters: usize) -> &str {
    let mut end = 0;
    for (at, character) in word.char_indices().take(characters + 1) {
        if !is_combining_mark(character) {
            end = at;
        }
    }
    &word[..end]
}

/// Whether `character` is of a script that puts no spaces between words.
fn is_written_without_spaces(character: char) -> bool {
    matches!(
        character,
        '\u{0e00}'..='\u{109f}' // Thai, Lao, Tibetan, Myanmar
            | '\u{1780}'..='\u{17ff}' // Khmer
            | '\u{3000}'..='\u{30ff}' // Chinese and Japanese punctuation, kana
            | '\u{3400}'..='\u{9fff}' // ideographs
            | '\u{f900}'..='\u{faff}' // compatibility ideographs
            | '\u{ff00}'..='\u{ff9f}' // full-width forms, half-width kana
            | '\u{20000}'..='\u{3ffff}' // rare ideographs
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaced_text_is_cut_between_words() {
        assert_eq!(excerpt(" Keep\n whole  cents ", 16), "Keep whole cents");
        assert_eq!(excerpt("Keep whole cents", 15), "Keep whole…");
        assert_eq!(excerpt("Use internationalisation", 20), "Use…");
        assert_eq!(excerpt("Internationalisation", 5), "Inter…");
        assert_eq!(excerpt("Keep", 0), "…");
    }

    #[test]
    fn text_without_spaces_runs_up_to_the_limit() {
        assert_eq!(excerpt("API 请求失败以后等待三秒再重试", 10), "API 请求失败以后…");
        assert_eq!(excerpt("Use the API リクエストを再試行する", 16), "Use the API リクエス…");
        assert_eq!(excerpt("API ลองอีกครั้ง", 8), "API ลอง…");
        assert_eq!(excerpt("API 请求", 4), "API…");
    }

    #[test]
    fn a_long_address_is_cut_only_where_little_would_be_left() {
        let address = "https://example.com/docs/guides/retries";
        assert_eq!(excerpt(&format!("See {address}"), 23), "See https://example.com…");
        assert_eq!(excerpt(&format!("See the guide at {address}"), 23), "See the guide at…");
    }
}
