//! The lists of English and Spanish words, and of common tools, that the lexicon is built from.

use super::lexicon::Role;

pub const ROLES: [(Role, &str); 8] = [
    (
        Role::Filler,
        "a an the is are was were be been being am we our us i you your it its they their them this that these
         those and or of to as by with via through at from into do does did has have had having will would should
         must shall can could may might always now all any every each also too just only still very there here so
         then than which who what where more longer anymore again anywhere everywhere ever entirely completely
         please get gets got one own per out up over both either whole entire el la los las un una unos unas de del
         al y o se es son esta estan fue ser que con por lo le su sus ya siempre todo toda todos todas cada debe
         deben hay mas ahora",
    ),
    (
        Role::Light,
        "use make keep kept write written run go goes put live store set handle manage built done need want take
         work add new project repo repository app application code codebase library package tool framework file
         thing default current currently main primary sole standard whatever base based stay remain serve return
         call listen open provide rely allow ok fine prefer choose chose chosen pick adopt decide go went come
         happen give given hold sit define declare place locate generate create produce back power drive driven
         ship send sent land enforce follow apply value number size level layer system suite mode style format way
         time character char after about around usar usamos usa usan utilizar utilizamos hacer poner incluir
         proyecto van va",
    ),
    (
        Role::Negator,
        "not no never cannot nor neither none nobody nothing avoid ban forbid forbidden prohibit disallow
         discourage unsupported mistake nunca jamas evitar evitamos prohibido prohibida ni",
    ),
    (
        Role::Abandon,
        "stop quit drop remove delete deprecate abandon ditch retire discontinue scrap revert rip gone obsolete
         uninstall sunset kill axe reject dejamos dejar dejo eliminamos eliminado eliminada quitamos descartado
         abandonamos",
    ),
    (Role::Omit, "forget skip omit bypass neglect miss olvidar olvides"),
    (
        Role::Switch,
        "switch migrate migration move port replace supersede swap rewrite rewrote rewritten convert transition
         change upgrade downgrade rename went migramos cambiamos pasamos reemplazar reemplazamos reemplaza
         sustituye sustituimos migrado",
    ),
    (
        Role::Scope,
        "for in on when while during inside within against under if unless except across outside para en cuando",
    ),
    (Role::Reason, "because since due otherwise see porque pues"),
];

/// The first word of each line stands for the rest.
pub const SYNONYMS: &str = "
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

/// Tools and other things of which a project picks one. Each line is a group: words that name the choice, then the
/// alternatives, with `/` between spellings of one.
pub const TOOLS: &str = "
install manager dependency: npm yarn pnpm bun
install manager dependency python: pip poetry uv pipenv conda pdm
database data storage engine: postgres/postgresql mysql mariadb sqlite mongodb/mongo dynamodb cockroachdb \
    firestore oracle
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
export: named anonymous";

/// Opposites in plain language, written as [`TOOLS`] are.
pub const OPPOSITES: &str = "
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

/// Names of tools that are ordinary words too.
pub const ALSO_ORDINARY_WORDS: &str =
    "render fetch squash rebase resend express develop offset debug warn double name bootstrap";
