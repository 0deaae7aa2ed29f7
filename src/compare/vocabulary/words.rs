//! English and Spanish words by what they do in a sentence.

use crate::compare::lexicon::{Marker, Role};

pub const ROLES: [(Role, &str); 9] = [
    (
        Role::Filler,
        "a an the be been being am we our us i you your it its they their them this that these those and or of to as by
         with via through at from into having always now all any every each also too just only still very there here so
         then than which who what where how more longer anymore again anywhere everywhere ever entirely completely
         please own per out up over both either whole entire instead rather sole solely exclusively purely else
         everything anything something anyone everyone someone itself themselves yet even already some such like but
         well however whenever whatever before after about around once onto currently today really simply strictly
         actually we're we've they're you're e.g i.e etc additionally plus regardless el la los las un una unos unas de
         del al y o que con por lo le su sus ya siempre todo toda todos todas cada mas ahora solo tambien tampoco ademas
         antes despues desde como pero nuestro nuestra",
    ),
    (
        Role::Auxiliary,
        "is are was were do does did has have had will would should must shall can could may might get gets got se es
         son esta estan fue ser debe deben hay puede pueden tiene tienen",
    ),
    (
        Role::Light,
        "use make made keep kept write written run go goes put live store set handle manage built done need want take
         taken work add new project repo repository app application code codebase library package tool framework file
         thing default current main primary standard base stay remain serve call provide rely allow ok okay fine prefer
         choose chose chosen pick adopt decide come happen give given hold held sit define declare place locate generate
         create produce back power drive driven ship send sent land enforce follow apply value number size level layer
         system suite mode style format way time support offer include contain carry exist welcome acceptable permit
         available perform plain directly kind part end-up consist belong reside touch involve affect able possible
         accept look-like name usar usamos usan utilizar utilizamos utiliza hacer hace hacen poner incluir proyecto van
         va permite permiten",
    ),
    (
        Role::Negator,
        "not no never cannot nor neither none nobody nothing nowhere avoid ban forbid forbidden prohibit disallow
         discourage unsupported unavailable unnecessary unused impossible mistake lack off-limits stay-away steer-clear
         refrain refuse free-of nunca jamas evitar evitamos evita prohibido prohibida ni ningun ninguna nadie nada",
    ),
    (
        Role::Abandon,
        "stop quit drop remove delete deprecate abandon abolish ditch retire discontinue scrap revert rip gone obsolete
         uninstall sunset kill axe reject eliminate decommission withdrawn shut-down turned-down dejamos dejar dejo
         eliminamos eliminado eliminada quitamos descartado abandonamos",
    ),
    (Role::Omit, "forget skip omit bypass neglect miss olvidar olvides"),
    (
        Role::Switch,
        "switch migrate move port replace supersede swap rewrite rewrote rewritten convert transition change take-over
         rebuilt bump upgrade downgrade rename went migramos cambiamos pasamos reemplazar reemplazamos reemplaza
         sustituye sustituimos migrado",
    ),
    (
        Role::Scope,
        "for in on when while during inside within against under if unless except across outside until para en cuando si
         durante",
    ),
    (Role::Reason, "because since due otherwise porque pues"),
];

/// Words that colour a whole item. They are matched as written.
pub const MARKERS: [(Marker, &str); 10] = [
    (Marker::Exclusive, "only sole solely exclusively purely else nowhere one single just solo unico unica"),
    (
        Marker::Universal,
        "all every always everything everywhere anywhere anything anyone everyone any entirely whole whenever whatever
         regardless ever todo toda todos todas siempre",
    ),
    (Marker::Additive, "also too either additionally plus well tambien tampoco ademas"),
    (
        Marker::Change,
        "now instead anymore longer switched moved migrated replaced replaces renamed rewrote rewritten changed bumped
         raised lowered increased reduced upgraded downgraded cut dropped doubled halved ahora ya",
    ),
    (Marker::Permission, "can may allowed fine ok okay welcome free freely optional permitted puede pueden"),
    (Marker::Obligation, "must required requires require need needs mandatory should debe deben"),
    (Marker::Absence, "without sin"),
    (Marker::Condition, "if when unless until except while once si cuando"),
    (
        Marker::Obstruction,
        "block blocks blocked prevent prevents prevented reject rejects rejected ignore ignores ignored disabled off
         fail fails skip skips skipped deprecated removed uninstalled",
    ),
    (Marker::Naming, "named called name prefix prefixed path format port version default defaults lives live under"),
];

/// The first word of each line stands for the rest.
pub const SYNONYMS: &str = "
production prod produccion
development dev
database db
configuration config configure
authentication auth authenticate
login log-in sign-in signin logon
logout log-out sign-out
signup sign-up registration
environment env
variable var
documentation docs doc
dependency deps dep
directory folder dir
maximum max limit cap ceiling at-most exceed maximo
minimum min floor at-least minimo
expire expiry expiration ttl lifetime
timeout time-out deadline
deploy deployment rollout roll-out
rollback roll-back
backup back-up
indent indentation
pr prs pull-request merge-request
mail email e-mail correo
attempt retry try tries
log logger
lint linter
require requirement
delete deletion erase purge wipe
error exception
image picture photo
function func
parameter param argument arg
identifier id ids
message msg
specification spec
administrator admin
organization org organisation
frontend front-end
backend back-end
e2e end-to-end
translation translate i18n localization localisation l10n
accessibility a11y
color colour
license licence
analytics analytic
timezone time-zone
website web-site site
filename file-name
changelog release-note
lockfile lock-file
start begin launch startup boot
finish complete
show display shown reveal
check verify verification
approve approval sign-off
alert alarm
retain retention
persist persistence persistent
rotate rotation
choose choice
sign signature
build builds compile compilation
respond response reply
pay payment paid
engineer developer
customer buyer shopper
memory ram
bug defect
secret credential
toggle feature-flag flag
publish emit
large big huge
small tiny
quick fast
git version-control source-control
on-call oncall pager
ota over-the-air
job task
edit modify alter
previous prior earlier
checkout check-out
setup set-up
cleanup clean-up
lookup look-up
fallback fall-back
freeze frozen
ownership owner
test prueba";

/// Verbs that often carry an item. Light words and those with another role count as verbs too.
pub const VERBS: &str = "
accept access ack acquire aggregate alert allocate appear append approve archive arrive ask assert assign assume attach
authenticate await batch become begin bill bind block boot broadcast buffer build bump bundle cache calculate cancel
capture cast catch charge check clean clear close collect commit communicate compare compile compress compute configure
connect consume copy cost count cover crash cut debounce decode default deliver depend deploy derive describe detect
disable discard dispatch display document download drain draw edit embed emit enable encode encrypt end escape evaluate
evict execute exit expect expire export expose extend fail fall fetch fill filter find finish fire fit fix flush forward
free freeze gate grant group guard hash hide host ignore implement import index inherit initialize inject insert inspect
install invalidate invoke issue join last launch leave let limit link lint list listen load lock log look loop maintain
map mark mask match mean measure merge mirror mock monitor mount mutate name notify open operate order override own page
paginate panic parse pass patch pause pay persist pin play point poll post prefix prepare preserve prevent print process
promote prompt protect proxy prune publish pull push query queue raise reach read rebase reboot rebuild receive record
recover redact redirect reference refresh refuse register release reload render repeat replay replicate report represent
request require reserve reset resize resolve respect respond restart restore restrict resume retain retry return reuse
review revoke roll rotate round route sample sanitize save say scale scan schedule search see seed select serialize
settle shard share show sign simulate sleep sort speak spawn split squash start stream strip submit subscribe sync tag
talk target tell test throttle throw tolerate touch trace track train transform translate treat trigger trim truncate
trust turn update upload validate verify version wait wake warn watch win wire wrap";

/// Words that most projects' notes have, so that sharing one says little.
pub const COMMON: &str = "
account action address api array asset base body branch browser bug button case change channel child class cli client
cluster column command comment component condition config connection container content context customer dashboard data
database date day dependency design detail developer device different directory disk documentation domain email empty
endpoint engine entry environment error event example failure feature field first flag flow form full function global
good hand handler header helper history hook hour http identifier image input instance integration interface item job
key label language large last layout least length line link little local logic long low high machine manager many
maximum member memory message method metric minimum minute model module month most much multiple network next node
normal note object old open operation option other output page parameter path pattern people person pipeline plan
platform point policy pr problem product production property provider public range rate raw real reason resource
response result right role root row rule runtime same schema screen script second section separate server service
session setting several shared short side simple single small source space specific stage state status step storage
string structure table team template text threshold token top total two type ui unit url user variable view web week
window worker workflow year";
