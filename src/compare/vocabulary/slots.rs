//! Words that show where a sentence gives a value, of which a thing has only one.

/// Verbs whose object is the choice for a purpose: "use X for plugins".
pub const CHOOSING: &str = "use run prefer choose pick adopt usar usamos utilizar utilizamos";

/// Verbs that say where a thing is: "keep exceptions in X".
pub const PLACING: &str = "keep store live put go place save belong reside sit locate host define declare persist stay";

/// Verbs that hold of many things at once: what works with X can work with Y too.
pub const ADDING: &str = "
work integrate support need require depend include contain accept allow test check verify sync talk communicate conflict
fail break crash call import share ship come start end help comply interact connect link compare affect block cause
trigger review use see look familiarize coordinate discuss add fix update create mark tag log prefix";

/// Nouns for a thing that is named rather than described: "the model is X".
pub const NAMED_THINGS: &str = "
default name model library tool framework engine backend frontend format language provider vendor database runtime
driver branch version theme font editor shell compiler linter formatter bundler runner manager broker host region
license algorithm encoding protocol prefix locale timezone orm parser owner maintainer target platform scheduler
system";

/// Words that describe a thing, and have no ending that shows it. A thing can be many of these at once.
pub const QUALITIES: &str = "
slow fast quick cheap costly big small tiny large huge short long thin thick light heavy old new fresh stale good bad
great poor fine safe unsafe secure strict lax lazy eager pure clean dirty tidy messy noisy quiet flaky buggy brittle
fragile robust simple complex easy hard tricky clear vague ready busy idle free open private public weak strong stable
mature modern legacy wrong correct accurate verbose terse concise explicit implicit broken frozen hidden known unknown
written built done due late early deep flat narrow wide high low rare common unique separate consistent important urgent
efficient idempotent transient atomic deterministic static dynamic generic critical optional minimal internal external
experimental global local temporary mandatory necessary async sync mind order place line touch check date hand care
caution";
