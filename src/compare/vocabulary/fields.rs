//! Words that belong to one field of software, which link items that have no word in common.

/// Each line is a field. A tool belongs to the field of the first word that says what it is for.
pub const FIELDS: &str = "
database sql table column row query orm schema migration index transaction replica shard upsert join
test suite fixture mock stub fake coverage assertion flaky e2e snapshot
login authentication password session jwt oauth sso saml mfa totp cookie anonymous signup logout account
permission role acl authorization privilege administrator rbac
pr review reviewer approve merge branch main trunk push commit rebase squash git
repository monorepo polyrepo workspace submodule
release version tag changelog semver publish hotfix lts
deploy rollback canary production host region cluster container pod instance autoscale
ci pipeline runner workflow
dependency lockfile vendor third-party install upgrade
api endpoint route handler controller middleware backend server
network http internet offline online connection socket dns tls traffic
browser chrome firefox safari explorer polyfill
analytics telemetry tracking consent
log trace metric monitor alert on-call dashboard
error crash panic throw failure
cache expire invalidate evict stale memoize cdn
queue job worker consumer broker cron schedule background
payment money price amount currency cent invoice billing refund charge tax subscription total
timestamp timezone utc clock date datetime
translation locale language english translator
accessibility wcag aria contrast keyboard screen-reader
css style stylesheet theme color font typeface spacing
render ssr prerender hydration template page
component widget view screen dialog modal button
mobile ios android iphone phone tablet
documentation readme guide tutorial wiki docstring comment
format lint indent whitespace semicolon
type typescript annotation nullable
build bundle compiler artifact binary minify
secret encrypt vault certificate plaintext kms
storage disk filesystem bucket upload blob
backup restore archive retain
delete remove soft-delete cascade
stateless stateful sticky
thread async concurrent lock mutex parallel
memory heap allocate malloc garbage
mail newsletter smtp inbox notification sms
license gpl copyright open-source
train dataset epoch checkpoint gradient label inference
firmware bootloader flash interrupt mcu sensor";
