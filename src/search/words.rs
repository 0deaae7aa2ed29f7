//! Words that say too little to search by, and forms that a stemmer does not connect.

const STOP_WORDS: &str = "\
    a about after all also am an and any are as at be been before being both but by can could did do does doing for \
    from had has have he her hers him his how i if in into is it its me my of on or our s she should so some such t \
    than that the their them then there these they this those to us was we were what when where which while who whom \
    whose why will with would you your";
const LONGEST_STOP_WORD: usize = 6;

pub fn is_stop_word(word: &str) -> bool {
    word.len() <= LONGEST_STOP_WORD && STOP_WORDS.split(' ').any(|stop| stop.eq_ignore_ascii_case(word))
}

/// The plain form of an irregular verb or plural that is common in talk about code.
pub fn base_form(word: &str) -> &str {
    match word {
        "began" | "begun" => "begin",
        "broke" | "broken" => "break",
        "built" => "build",
        "caught" => "catch",
        "children" => "child",
        "chose" | "chosen" => "choose",
        "forgot" | "forgotten" => "forget",
        "found" => "find",
        "froze" | "frozen" => "freeze",
        "held" => "hold",
        "hid" | "hidden" => "hide",
        "hung" => "hang",
        "indices" => "index",
        "kept" => "keep",
        "lost" => "lose",
        "made" => "make",
        "ran" => "run",
        "rebuilt" => "rebuild",
        "rewrote" | "rewritten" => "rewrite",
        "sent" => "send",
        "threw" | "thrown" => "throw",
        "wrote" | "written" => "write",
        other => other,
    }
}
