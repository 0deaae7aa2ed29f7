//! Words that say too little to search by, and forms that a stemmer does not connect.

const STOP_WORDS: &str = "a about after all also am an and any are as at be been before being both but by can could did do does doing \
    for from had has have he her hers him his how i if in into is it its me my of on or our s she should so some such t than that the their \
    them then there these they this those to us was we were what when where which while who whom whose why will with would you your";

pub fn is_stop_word(word: &str) -> bool {
    word.len() <= 6 && STOP_WORDS.split(' ').any(|stop| stop.eq_ignore_ascii_case(word))
}

/// The plain form of a common irregular verb or plural.
pub fn base_form(word: &str) -> &str {
    match word {
        "began" | "begun" => "begin",
        "bought" => "buy",
        "broke" | "broken" => "break",
        "brought" => "bring",
        "built" => "build",
        "came" => "come",
        "caught" => "catch",
        "children" => "child",
        "chose" | "chosen" => "choose",
        "drew" | "drawn" => "draw",
        "felt" => "feel",
        "forgot" | "forgotten" => "forget",
        "found" => "find",
        "froze" | "frozen" => "freeze",
        "gave" | "given" => "give",
        "got" | "gotten" => "get",
        "held" => "hold",
        "hid" | "hidden" => "hide",
        "hung" => "hang",
        "indices" => "index",
        "kept" => "keep",
        "lost" => "lose",
        "made" => "make",
        "met" => "meet",
        "paid" => "pay",
        "ran" => "run",
        "rebuilt" => "rebuild",
        "rewrote" | "rewritten" => "rewrite",
        "saw" | "seen" => "see",
        "sent" => "send",
        "spent" => "spend",
        "taught" => "teach",
        "threw" | "thrown" => "throw",
        "told" => "tell",
        "took" | "taken" => "take",
        "went" | "gone" => "go",
        "won" => "win",
        "wrote" | "written" => "write",
        other => other,
    }
}
