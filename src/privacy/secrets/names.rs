//! What a name such as `dbPass` or `SECRET_KEY_FILE` says about the value that it is given.

use std::ops::Range;

use super::cursor::{Cursor, is_name_byte, last_line};
use super::words::{Words, before_suffix, is_shouted, starts_with_any_case, words_of};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// Holds something that a person chose: `password`, `JWT_SECRET`.
    Password,
    /// As often a label or something else: `confirmPassword`, `pass`.
    MaybePassword,
    /// Holds something that a service issued: `token`, `api_key`.
    Key,
    /// Holds a credential if the value looks generated: `OPENAI_KEY`, `sessionid`.
    MaybeKey,
    /// Mostly holds something else, digests included: `key`.
    Vague,
    Pin,
}

pub struct Name<'a> {
    /// Without the dashes of a flag.
    pub text: &'a str,
    pub span: Range<usize>,
    /// What stands before it, as far as a cursor reaches.
    pub before: &'a str,
    pub role: Role,
    pub is_flag: bool,
    /// Has several words or is in capitals, so it is no word of a sentence.
    pub is_identifier: bool,
}

/// The words that announce a credential.
static STEMS: [(Role, Words); 6] = [
    (Role::Password, Words::new("password passwd passphrase passcode passwort pwd pswd psk pw mnemonic")),
    (Role::MaybePassword, Words::new("pass")),
    (Role::Key, Words::new("secret token apikey authorization bearer credential credentials creds cred pepper")),
    (Role::MaybeKey, Words::new("auth jwt pat hmac salt sessid tokens secrets passwords apikeys")),
    (Role::Vague, Words::new("key keys")),
    (Role::Pin, Words::new("pin")),
];

/// Before `pass` or `pw`, these show that it is short for "password".
static ACCOUNTS: Words = Words::new(
    "db database pg postgres mysql mariadb mongo redis rabbitmq smtp mail email imap ftp sftp ssh sudo become ldap \
     bind proxy admin root user login auth basic store key keystore require master wifi wpa vpn app vault zip gpg \
     cert mqtt amqp git registry service",
);

/// Before `key`, these make it a credential.
static KEY_KINDS: Words = Words::new(
    "api access secret private priv auth account signing sign encryption encrypt crypto master license licence \
     service app application client consumer subscription shared preshared admin deploy write ingest hmac jwt aes \
     fernet pragma role server webhook security recovery unseal activation integration functions",
);

/// Before `secret`, these show that it holds the secret itself and not the name of a stored one.
static SECRET_KINDS: Words =
    Words::new("jwt session cookie client app api signing webhook shared auth nextauth consumer hmac token totp");

/// Before `key`, `token` or another stem, these show that it is no credential.
static NOT_SECRET: Words = Words::new(
    "public pub publishable site cache primary foreign partition sort range row shard hash unique index lookup map \
     object storage idempotency dedup dedupe routing group message translation locale project issue host gpg pgp \
     restore page next pagination continuation cursor sync cancel cancellation lock lease fencing design color eos \
     bos pad unk start end stop existing max min num total hashed commit type file gpio led websocket kms recv \
     request change",
);

/// Anywhere before a stem, these make it as likely a label, a switch or an action.
static LABELS: Words = Words::new(
    "forgot forgotten reset change confirm repeat retype show hide toggle enter invalid wrong incorrect missing weak \
     is has use no get read load fetch find check validate verify ask prompt label lbl btn txt err error msg allow \
     enable requires update route url path field input column col param header pref encrypted",
);

/// After a stem, these show that the value only describes the credential.
static DESCRIPTIONS: Words = Words::new(
    "file filename path dir name names id ids uuid url uri endpoint host arn ref reference type kind format length \
     len size count limit ttl expiry expires expiration timeout lifetime age at hash hashed digest sha checksum \
     fingerprint thumbprint prefix suffix header field param label hint placeholder title message error prompt regex \
     pattern policy algorithm alg method mode provider version alias env var command cmd stdin enabled required user \
     username email issuer audience scope address index store vault manager source location encoder strength rules \
     score status state by tenant kid template domain bucket backend cache",
);

/// After a stem, these only say which one it is, or how it is written.
static VARIANTS: Words = Words::new(
    "prod production staging stage dev development test live local old new current previous primary secondary backup \
     base value val plain plaintext raw b hex str string data v admin root db default confirmation code",
);

impl<'a> Name<'a> {
    /// The name around `anchor`, if it could be that of a credential.
    pub fn around(text: &'a str, anchor: Range<usize>) -> Option<Self> {
        /// Anything longer is data.
        const LONGEST: usize = 80;
        let in_name = |byte| is_name_byte(byte) || byte == b'.';
        let mut cursor = Cursor::new(text, anchor.start);
        let start = anchor.start - cursor.run_behind(in_name).len();
        cursor.take(in_name);
        let with_dashes = text[start..cursor.at].trim_end_matches(['.', '-']);
        if with_dashes.len() > LONGEST {
            return None;
        }
        let name = with_dashes.trim_start_matches(['-', '.']);
        let end = start + with_dashes.len();
        let at_start = Cursor::new(text, end - name.len());
        let before = at_start.behind();

        // In a sentence, the word before is part of the name: "API key", "public key".
        let mut word_before = "";
        if before.ends_with(' ') && name.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            word_before = Cursor::new(text, start - 1).run_behind(|byte| byte.is_ascii_alphabetic());
        }
        let role = role(name, word_before)?;
        let is_user_in_url = before.ends_with("://");
        let is_in_arn = before.ends_with(':') && at_start.run_behind(|byte| byte.is_ascii_graphic()).contains("arn:");
        if is_user_in_url || is_in_arn {
            return None;
        }
        let mut name = Self {
            text: name,
            span: at_start.at..end,
            before,
            role,
            is_flag: with_dashes.starts_with('-'),
            is_identifier: words_of(name).nth(1).is_some() || is_shouted(name),
        };
        name.raise_by_surroundings(word_before, &text[end..]);
        Some(name)
    }

    /// Gives a weak name a more definite role where the text around it speaks of a credential.
    fn raise_by_surroundings(&mut self, word_before: &str, after: &str) {
        if self.role == Role::Vague {
            // `key` holds a credential in a URL's query, and in "my OpenWeather key".
            let owner = self.before.trim_end().trim_end_matches(word_before);
            let is_owned = ["my ", "our ", "your "].iter().any(|word| before_suffix(owner, word).is_some());
            if self.before.ends_with(['?', '&']) || (is_owned && word_before.starts_with(char::is_uppercase)) {
                self.role = Role::MaybeKey;
            }
        }
        // After `user: …`, a `pass: …` is the password.
        if self.text == "pass" && after.starts_with([':', '=']) && self.before.contains("user") {
            self.role = Role::Password;
        }
    }

    pub fn line_before(&self) -> &'a str {
        last_line(self.before)
    }

    /// What stands before the name and the quote that opens it, if any.
    pub fn before_quote(&self) -> &'a str {
        self.before.trim_end_matches(['"', '\''])
    }

    /// What follows the last dot.
    pub fn last_part(&self) -> &'a str {
        self.text.rsplit('.').next().unwrap_or(self.text)
    }

    pub fn ends_path(&self) -> bool {
        self.before.trim_end_matches('.').ends_with('/')
    }
}

/// The last word of a name that is a stem.
struct Stem<'a> {
    word: &'static str,
    role: Role,
    /// The word before it, whether joined to it or not.
    qualifier: &'a str,
    /// Its number among the words of the name.
    position: usize,
}

fn last_stem<'a>(name: &'a str, word_before: &'a str) -> Option<Stem<'a>> {
    let mut last = None;
    let mut previous = word_before;
    for (position, word) in words_of(name).enumerate() {
        if let Some(stem) = stem_in(word, previous, position) {
            last = Some(stem);
        }
        previous = word;
    }
    last
}

fn stem_in<'a>(word: &'a str, previous: &'a str, position: usize) -> Option<Stem<'a>> {
    for (role, stems) in &STEMS {
        if stems.has(word) {
            let word = stems.iter().find(|stem| stem.eq_ignore_ascii_case(word))?;
            return Some(Stem { word, role: *role, qualifier: previous, position });
        }
    }
    for &(stem, role) in JOINED_STEMS {
        let Some(qualifier) = before_suffix(word, stem) else { continue };
        if stem.len() >= SHORTEST_UNMISTAKABLE_STEM || ACCOUNTS.has(qualifier) || KEY_KINDS.has(qualifier) {
            return Some(Stem { word: stem, role, qualifier, position });
        }
    }
    None
}

/// A shorter stem needs a known word before it, or `bypass` and `monkey` would count.
const SHORTEST_UNMISTAKABLE_STEM: usize = 5;

/// The stems that may be joined to the word before them, as in `PGPASSWORD`.
const JOINED_STEMS: &[(&str, Role)] = &[
    ("password", Role::Password),
    ("passwd", Role::Password),
    ("pwd", Role::Password),
    ("pass", Role::MaybePassword),
    ("pw", Role::MaybePassword),
    ("secret", Role::Key),
    ("token", Role::Key),
    ("auth", Role::Key),
    ("sessid", Role::MaybeKey),
    ("key", Role::Vague),
];

/// Whether `name` says that its value is no credential: `user`, `requestId`, `cacheKey`.
pub fn is_about_something_else(name: &str) -> bool {
    let Some(last) = words_of(name).last() else { return false };
    DESCRIPTIONS.has(last) || (last_stem(name, "").is_some() && role_of(name).is_none())
}

/// The role of a name that stands by itself, such as that of a column.
pub fn role_of(name: &str) -> Option<Role> {
    role(name, "")
}

/// The stem sets the role, and the words before and after it raise it, lower it or rule it out.
fn role(name: &str, word_before: &str) -> Option<Role> {
    let stem = last_stem(name, word_before)?;
    // In Vault, this is the password of an application.
    if before_suffix(name, "secret_id").is_some() {
        return Some(Role::MaybeKey);
    }
    let before = || words_of(name).take(stem.position);
    let after = || words_of(name).skip(stem.position + 1);

    let is_public = (stem.role == Role::Vague || stem.qualifier == "Key")
        && before().any(|word| word.eq_ignore_ascii_case("public"));
    // Any service has a password, so only `hashedPassword` is ruled out by the word before.
    let is_other_kind = match stem.role {
        Role::Password => stem.qualifier.eq_ignore_ascii_case("hashed"),
        _ => {
            matches!(stem.word, "key" | "keys" | "token" | "tokens" | "secret" | "pin")
                && NOT_SECRET.has(stem.qualifier)
        }
    };
    if is_public || is_other_kind || after().any(|word| DESCRIPTIONS.has(word)) {
        return None;
    }

    let is_label = before().any(|word| LABELS.has(word));
    let has_strange_ending = after().any(|word| !VARIANTS.has(word));
    match raised_role(name, &stem) {
        Role::Password if is_label || has_strange_ending => Some(Role::MaybePassword),
        Role::Key if is_label || has_strange_ending => Some(Role::MaybeKey),
        Role::MaybeKey if has_strange_ending => Some(Role::Vague),
        Role::Vague | Role::Pin if has_strange_ending => None,
        role => Some(role),
    }
}

/// The role of a stem that the word before it makes more definite: `DB_PASS`, `jwtSecret`, "API key".
fn raised_role(name: &str, stem: &Stem) -> Role {
    let is_compound = !starts_with_any_case(name, stem.word);
    match stem.word {
        "pass" | "pw" if is_compound && (ACCOUNTS.has(stem.qualifier) || is_shouted(name)) => Role::Password,
        "secret" if is_compound && SECRET_KINDS.has(stem.qualifier) => Role::Password,
        "key" if name.len() > stem.word.len() && stem.qualifier.eq_ignore_ascii_case("secret") => Role::Password,
        "key" | "keys" if KEY_KINDS.has(stem.qualifier) => Role::Key,
        "key" | "keys" if is_compound || is_shouted(name) => Role::MaybeKey,
        "auth" if name.ends_with("AUTH") || name == "_auth" => Role::Key,
        _ => stem.role,
    }
}
