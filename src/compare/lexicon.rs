//! What the rules know about English and Spanish words and about common tools.

use std::collections::HashMap;
use std::sync::LazyLock;

/// What a word does in a sentence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Content,
    /// Carries no meaning of its own here.
    Filler,
    /// Too general to tell two subjects apart.
    Light,
    /// Denies its clause.
    Negator,
    /// Says that something was given up; it denies its clause unless it reads as an instruction.
    Abandon,
    /// Turns a negation before it back into an instruction: "do not forget".
    Omit,
    /// Says that one thing took another's place.
    Switch,
    /// Opens the part of a clause that says where it applies.
    Scope,
    /// Opens an explanation.
    Reason,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Entry {
    pub role: Role,
    /// The stem that stands for all of its synonyms.
    pub same_as: Option<&'static str>,
    /// The group of alternatives that it belongs to, and which of them it is.
    pub choice: Option<(u8, u8)>,
    /// Bit `n` is set when it only names what group `n` is for.
    pub describes: u128,
}

impl Entry {
    pub fn is_tool(&self) -> bool {
        self.role != Role::Light && self.choice.is_some_and(|(group, _)| group < *FIRST_OPPOSITE)
    }
}

const ROLES: [(Role, &str); 8] = [
    (
        Role::Filler,
        "a an the is are was were be been being am we our us i you your it its they their them this that these those and or of to as by with via through at from into do does did has have had having will would should must shall can could may might always now all any every each also too just only still very there here so then than which who what where more longer anymore again anywhere everywhere ever entirely completely please get gets got one own per out up over both either whole entire el la los las un una unos unas de del al y o se es son esta estan fue ser que con por lo le su sus ya siempre todo toda todos todas cada debe deben hay mas ahora",
    ),
    (
        Role::Light,
        "use make keep kept write written run go goes put live store set handle manage built done need want take work add new project repo repository app application code codebase library package tool framework file thing default current currently main primary sole standard whatever base based stay remain serve return call listen open provide rely allow ok fine prefer choose chose chosen pick adopt decide go went come happen give given hold sit define declare place locate generate create produce back power drive driven ship send sent land enforce follow apply value number size level layer system suite mode style format way time character char after about around usar usamos usa usan utilizar utilizamos hacer poner incluir proyecto van va",
    ),
    (
        Role::Negator,
        "not no never cannot nor neither none nobody nothing avoid ban forbid forbidden prohibit disallow discourage unsupported mistake nunca jamas evitar evitamos prohibido prohibida ni",
    ),
    (
        Role::Abandon,
        "stop quit drop remove delete deprecate abandon ditch retire discontinue scrap revert rip gone obsolete uninstall sunset kill axe reject dejamos dejar dejo eliminamos eliminado eliminada quitamos descartado abandonamos",
    ),
    (Role::Omit, "forget skip omit bypass neglect miss olvidar olvides"),
    (
        Role::Switch,
        "switch migrate migration move port replace supersede swap rewrite rewrote rewritten convert transition change upgrade downgrade rename went migramos cambiamos pasamos reemplazar reemplazamos reemplaza sustituye sustituimos migrado",
    ),
    (
        Role::Scope,
        "for in on when while during inside within against under if unless except across outside para en cuando",
    ),
    (Role::Reason, "because since due otherwise see porque pues"),
];

/// The first word of each line stands for the rest.
const SYNONYMS: &str = "
production prod produccion
development dev local locally
database db
configuration config configure configured
authentication auth authenticate
environment env
documentation docs doc
dependency deps
directory folder dir
maximum max limit cap capped most ceiling maximo
minimum min floor least above minimo
expire expiry expiration ttl lifetime valid last
deploy deployment host hosted hosting
indent indentation
pr pull
mail email
attempt retry try tries
javascript js
typescript ts
log logger
lint linter
bundle bundler
require requirement";

/// Alternatives of which a project picks one: words that name the choice, then the alternatives,
/// with `/` between spellings of one.
const CHOICES: &str = "
install manager dependency: npm yarn pnpm bun
install manager dependency python: pip poetry uv pipenv conda pdm
database data storage engine: postgres/postgresql mysql mariadb sqlite mongodb/mongo dynamodb cockroachdb firestore oracle
cache: redis memcached valkey
queue broker message event: kafka rabbitmq sqs nats pubsub
job background task queue: celery rq sidekiq bullmq dramatiq resque
orm query database access: prisma drizzle typeorm sequelize knex kysely sqlalchemy diesel sqlx gorm
test runner unit: jest vitest mocha jasmine ava
test runner unit: pytest unittest nose
test e2e browser end-to-end: cypress playwright selenium puppeteer
bundle build frontend: webpack vite rollup esbuild parcel turbopack rspack
lint formatter: eslint biome oxlint tslint
lint formatter: flake8 ruff pylint
frontend ui component: react vue svelte angular solid
state global client management: redux zustand mobx jotai recoil pinia vuex
css styling: tailwind bootstrap sass/scss styled-components emotion
http api web server backend: flask fastapi django express fastify koa hono nestjs rails axum actix gin
http client request: axios fetch ky got
api protocol: rest graphql grpc trpc soap
deploy site platform: heroku vercel netlify fly.io railway cloudflare render
deploy cloud provider infrastructure: aws gcp azure hetzner digitalocean
ci pipeline: jenkins circleci travis buildkite actions
infrastructure provision: terraform pulumi cloudformation cdk
authentication provider login: auth0 clerk cognito okta keycloak nextauth
mail transactional provider: sendgrid resend mailgun postmark ses
payment provider billing: stripe paypal adyen paddle braintree
error monitor report track: sentry rollbar bugsnag datadog
validation validate schema: zod yup joi valibot
hash algorithm: bcrypt argon2/argon2id scrypt pbkdf2
hash algorithm checksum: md5 sha1/sha-1 sha256/sha-256 blake3
sign algorithm: hs256 rs256 es256 eddsa
name case key field body: camelcase snake_case kebab-case pascalcase
indent: tab space
quote string: single double
line ending: lf crlf
encoding encode: utf-8 utf-16 latin-1
key id identifier table: uuid/uuidv4 uuidv7 ulid auto-increment/serial/autoincrement cuid nanoid
configuration serialize: json yaml toml xml protobuf
timestamp timezone zone persist: utc wall-clock
language: english/ingles spanish/espanol german french
language backend service: javascript typescript python rust golang java kotlin ruby
license licence: mit apache/apache-2.0 gpl/gplv3 agpl bsd
version scheme release: semver calver
merge branch commit: squash rebase
branch workflow: gitflow trunk-based/trunk
branch target request pr: main/master develop
paginate pagination: offset cursor/keyset
money amount price: cent float decimal
structure: monorepo polyrepo
day: monday tuesday wednesday thursday friday saturday sunday
schedule: hourly daily/nightly weekly monthly quarterly yearly
log: debug info warn/warning
export: named anonymous
turn feature flag: enable/activado/habilitado disable/desactivado/deshabilitado
field parameter: require/mandatory/obligatorio optional/opcional
access: public/publico private/privado
access: sync/synchronous/synchronously/blocking async/asynchronous/asynchronously/non-blocking
trigger: manual/manually/hand automatic/automatically/automated
load: eager/eagerly lazy/lazily
order sort: ascending/oldest descending/newest
list: include/inclusive exclude/exclusive
: mutable immutable
: stateless stateful
: case-sensitive case-insensitive
: uppercase lowercase
: absolute relative
: client-side server-side
: static/statically dynamic/dynamically
: soft hard
: optimistic pessimistic
: parallel/concurrent/concurrently sequential/sequentially/serially
: encrypted plaintext/unencrypted
: pinned/pin/exact unpinned/floating
: visible/show/shown hidden/hide
: opt-in opt-out
: read-only writable
: allowlist/whitelist denylist/blocklist/blacklist
: commit/tracked gitignored/ignore/untracked
: dark light
: strict lenient/loose/lax
: internal external
: accept deny/refuse
: shared isolated/separate
: true false
: closed fail-open";

/// Groups from this one on are opposites in plain language, not names of tools.
pub static FIRST_OPPOSITE: LazyLock<u8> =
    LazyLock::new(|| CHOICES.trim().lines().position(|line| line.contains("enable")).unwrap_or(0) as u8);

/// Units as a dimension and a size in its smallest unit.
pub fn unit(word: &str) -> Option<(u8, f64)> {
    Some(match word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(word) {
        "ms" | "millisecond" => (1, 0.001),
        "s" | "sec" | "second" | "segundo" => (1, 1.0),
        "m" | "min" | "minute" | "minuto" => (1, 60.0),
        "h" | "hr" | "hour" | "hora" => (1, 3600.0),
        "d" | "day" | "dia" => (1, 86_400.0),
        "week" | "semana" => (1, 604_800.0),
        "month" => (1, 2_592_000.0),
        "year" => (1, 31_536_000.0),
        "byte" => (2, 1.0),
        "kb" | "kib" => (2, 1024.0),
        "mb" | "mib" => (2, 1_048_576.0),
        "gb" | "gib" => (2, 1_073_741_824.0),
        "%" | "percent" => (3, 1.0),
        "px" | "pixel" => (4, 1.0),
        "k" => (0, 1000.0),
        _ => return None,
    })
}

pub fn spelled_number(word: &str) -> Option<f64> {
    let numbers = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    numbers.iter().position(|number| *number == word).map(|at| at as f64 + 2.0)
}

/// Strips common endings, enough for `retries`, `retried` and `retrying` to meet.
pub fn stem(word: &str) -> &str {
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word;
    }
    let cut = |word: &'_ str, endings: &[&str], least: usize| -> usize {
        endings
            .iter()
            .find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() >= least))
            .map_or(word.len(), str::len)
    };
    let mut word = if word.ends_with("ss") || word.ends_with("us") { word } else { &word[..cut(word, &["s"], 2)] };
    word = &word[..cut(word, &["ing", "ed"], 2 + usize::from(!word.starts_with("us")))];
    word = &word[..cut(word, &["ie", "e", "y", "i"], 2 + usize::from(!word.starts_with("us")))];
    match word.as_bytes() {
        [_, _, .., a, b] if a == b => &word[..word.len() - 1],
        _ => word,
    }
}

static WORDS: LazyLock<HashMap<&'static str, Entry>> = LazyLock::new(|| {
    let mut words: HashMap<&str, Entry> = HashMap::with_capacity(1024);
    for (role, list) in ROLES {
        for word in list.split(' ') {
            // Small words are matched as written: `uses` is no form of `us`.
            let exact = matches!(role, Role::Filler | Role::Scope | Role::Reason)
                || (role == Role::Negator && word.len() <= 4 && word != "ban");
            words.entry(if exact { word } else { stem(word) }).or_default().role = role;
        }
    }
    for line in SYNONYMS.trim().lines() {
        let head = line.split(' ').next().map(stem);
        for word in line.split(' ') {
            words.entry(stem(word)).or_default().same_as = head;
        }
    }
    for (group, line) in CHOICES.trim().lines().enumerate() {
        let (names, alternatives) = line.split_once(':').unwrap_or_default();
        for name in names.split_whitespace() {
            words.entry(stem(name)).or_default().describes |= 1 << group;
        }
        for (alternative, spellings) in alternatives.split_whitespace().enumerate() {
            for spelling in spellings.split('/') {
                words.entry(stem(spelling)).or_default().choice = Some((group as u8, alternative as u8));
            }
        }
    }
    words
});

/// What is known about a lower-case word, and the stem that stands for it.
pub fn look_up(word: &str) -> (&str, Entry) {
    let small = |entry: &Entry| matches!(entry.role, Role::Filler | Role::Scope | Role::Reason);
    if let Some(entry) = WORDS.get(word).filter(|entry| small(entry)) {
        return (word, *entry);
    }
    let stem = if matches!(word, "use" | "uses" | "used" | "using") { "usa" } else { stem(word) };
    let mut entry = WORDS.get(stem).copied().unwrap_or_default();
    if small(&entry) || (entry.role == Role::Negator && matches!(stem, "not" | "no" | "nor") && stem != word) {
        entry.role = Role::Content;
    }
    if let Some(head) = entry.same_as.and_then(|head| WORDS.get(head)) {
        (entry.describes, entry.choice) = (head.describes, entry.choice.or(head.choice));
    }
    (entry.same_as.unwrap_or(stem), entry)
}
