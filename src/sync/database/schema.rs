//! Finds brain's tables, creates them, and brings them up to date.
//!
//! They live in the schema `brain`. Version 1 put them wherever the search path led, usually `public`.

use postgres::error::SqlState;
use postgres::types::Type;
use postgres::{Client, GenericClient, Transaction};

use super::access::{self, Rights};
use crate::error::{Error, Result};

/// Add a file for each change, and never edit one that was released.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];
const SCHEMA: &str = "brain";
/// The tables that are there for users' own SQL.
const FOR_USERS: [&str; 2] = ["session_messages", "session_files"];
/// From PostgreSQL 15, a view can check the rights of whoever reads it instead of its owner's.
const HAS_INVOKER_VIEWS: i32 = 150_000;

/// Brain's tables as they stand in a database. Names of schemas and roles are quoted for SQL.
pub struct Tables {
    pub schema: String,
    version: usize,
    owner: String,
    /// Whether the connected role has the owner's rights.
    is_ours: bool,
}

impl Tables {
    /// `None` for a database that brain never used. Tables that this client or this role cannot work with are an error.
    pub fn find(client: &mut impl GenericClient) -> Result<Option<Self>> {
        // The catalog is open to every role, so this finds the tables even for one that may not read them.
        let mut found = client.query_typed(
            "SELECT relnamespace::regnamespace::text AS schema, relowner::regrole::text AS owner,
                    pg_has_role(relowner, 'USAGE') AS is_ours, pg_table_is_visible(oid) AS is_on_path,
                    has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT') AS may_read,
                    quote_ident(current_user) AS role
             FROM pg_class
             WHERE relname = 'brain_migrations' AND relkind = 'r'
                 AND relnamespace IN (SELECT pronamespace FROM pg_proc WHERE proname = 'brain_is_owner')",
            &[],
        )?;
        // Tables in another schema count only if version 1 would use them from this connection, or there
        // are no others.
        let schema_of = |row: &postgres::Row| row.get::<_, String>("schema");
        let is_in_use = |row: &postgres::Row| row.get("is_on_path") || schema_of(row) == SCHEMA;
        if found.iter().any(is_in_use) {
            found.retain(is_in_use);
        }
        let row = match &found[..] {
            [] => return Ok(None),
            [row] => row,
            _ => return Err(several_histories(&found.iter().map(schema_of).collect::<Vec<_>>())),
        };
        let mut tables =
            Self { schema: schema_of(row), version: 1, owner: row.get("owner"), is_ours: row.get("is_ours") };
        if tables.schema == SCHEMA {
            if !row.get::<_, bool>("may_read") {
                return Err(access::not_a_member(row.get("role"), &tables.owner));
            }
            let count = client.query_typed("SELECT count(*) FROM brain.brain_migrations", &[])?;
            tables.version = count[0].get::<_, i64>(0) as usize;
        }
        tables.ensure_usable()?;
        Ok(Some(tables))
    }

    /// Fails if the tables are too new for this client, or need an upgrade that this role may not make.
    fn ensure_usable(&self) -> Result<()> {
        if self.version > MIGRATIONS.len() {
            return Err(Error::new("The team database was set up by a newer version").hint("Upgrade brain."));
        }
        if !self.is_current() && !self.is_ours {
            let cause = "The team database was set up by an earlier version, and only its owner can upgrade it";
            return Err(Error::new(cause).hint(format!(
                "Ask whoever connects as the role {} to upgrade brain and run `brain sync` once. \
                 Nothing is lost meanwhile.",
                self.owner
            )));
        }
        Ok(())
    }

    pub fn is_current(&self) -> bool {
        self.version == MIGRATIONS.len()
    }
}

fn several_histories(schemas: &[String]) -> Error {
    Error::new(format!(
        "The team database holds brain's tables more than once, in the schemas {}",
        schemas.join(" and ")
    ))
    .hint("A database holds one history. Move the others to databases of their own, with `pg_dump --schema`.")
}

pub struct Migrated {
    pub tables: Tables,
    /// What the owner should know of an upgrade.
    pub notes: Vec<String>,
}

/// Creates or upgrades the tables in one transaction.
pub fn migrate(client: &mut Client) -> Result<Migrated> {
    let mut transaction = client.transaction()?;
    transaction.batch_execute("SELECT pg_advisory_xact_lock(hashtext('brain_migrations'))")?;
    let notes = match Tables::find(&mut transaction)? {
        // Another client was first.
        Some(tables) if tables.is_current() => Vec::new(),
        Some(tables) => upgrade(&mut transaction, &tables)?,
        None => create(&mut transaction).map(|()| Vec::new())?,
    };
    let tables = Tables::find(&mut transaction)?.expect("the tables were just made");
    transaction.commit()?;
    Ok(Migrated { tables, notes })
}

fn create(transaction: &mut Transaction) -> Result<()> {
    let rows = transaction.query_typed(
        "SELECT quote_ident(current_user) AS owner, (
             SELECT quote_ident(name) FROM unnest(current_schemas(false)) AS name WHERE name <> 'brain' LIMIT 1
         ) AS default_schema",
        &[],
    )?;
    let owner: String = rows[0].get("owner");
    let default_schema: Option<String> = rows[0].get("default_schema");
    enter_schema(transaction, &owner)?;
    transaction.batch_execute("CREATE TABLE brain_migrations (version INTEGER PRIMARY KEY)").map_err(name_taken)?;
    apply_migrations(transaction, 0)?;
    access::close(transaction, SCHEMA, &access::TABLES)?;
    match default_schema {
        Some(schema) => leave_views(transaction, &schema, &Rights::default()),
        None => Ok(()),
    }
}

/// Moves the tables of version 1, which keeps their rows, policies and whatever users built on them.
fn upgrade(transaction: &mut Transaction, old: &Tables) -> Result<Vec<String>> {
    let Tables { schema, owner, .. } = old;
    let rights = Rights::of_version_1(transaction, schema)?;
    enter_schema(transaction, owner)?;
    if schema != SCHEMA {
        let moves = format!(
            "ALTER TABLE {schema}.brain_migrations SET SCHEMA brain;
             ALTER TABLE {schema}.sessions SET SCHEMA brain;
             ALTER TABLE {schema}.session_messages SET SCHEMA brain;
             ALTER TABLE {schema}.session_files SET SCHEMA brain;
             ALTER FUNCTION {schema}.brain_is_owner() SET SCHEMA brain"
        );
        transaction.batch_execute(&moves).map_err(name_taken)?;
    }
    apply_migrations(transaction, old.version)?;
    transaction.batch_execute(&format!("ALTER TABLE renames OWNER TO {owner}"))?;
    access::close(transaction, SCHEMA, &access::TABLES)?;
    rights.restore(transaction)?;
    if schema != SCHEMA {
        leave_views(transaction, schema, &rights)?;
    }
    let upgraded = "The team database was upgraded: its tables are in the schema `brain`, \
                    and teammates must upgrade brain to sync.";
    Ok([vec![upgraded.to_owned()], rights.report()].concat())
}

/// Makes `brain` the search path until the transaction ends, and creates it unless an administrator has.
fn enter_schema(transaction: &mut Transaction, owner: &str) -> Result<()> {
    let rows = transaction
        .query_typed("SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = 'brain'", &[])?;
    let refused = |step: String| {
        Error::new(format!("The role {owner} may not create brain's tables in a schema `brain`"))
            .hint(format!("Sync first as the database's owner, or have them run: {step};"))
    };
    let may_create_tables: Option<bool> = rows.first().map(|row| row.get(0));
    match may_create_tables {
        Some(true) => {}
        Some(false) => return Err(refused(format!("ALTER SCHEMA brain OWNER TO {owner}"))),
        None => {
            let create = format!("CREATE SCHEMA brain AUTHORIZATION {owner}");
            match transaction.batch_execute(&create) {
                Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => return Err(refused(create)),
                outcome => outcome?,
            }
            access::close_schema(transaction)?;
        }
    }
    Ok(transaction.batch_execute("SET LOCAL search_path = brain")?)
}

fn apply_migrations(transaction: &mut Transaction, applied: usize) -> Result<()> {
    for (version, sql) in (1..).zip(MIGRATIONS).skip(applied) {
        transaction.batch_execute(sql).map_err(name_taken)?;
        transaction.batch_execute(&format!("INSERT INTO brain_migrations VALUES ({version})"))?;
    }
    Ok(())
}

fn name_taken(cause: postgres::Error) -> Error {
    let is_taken = cause.code() == Some(&SqlState::DUPLICATE_TABLE);
    let error = Error::from(cause);
    if is_taken {
        error.hint("Something else uses the schema `brain`. Give brain a database of its own.")
    } else {
        error
    }
}

/// Puts views of the tables in `schema`, which is where SQL that names no schema looks.
/// A name that is taken is skipped.
///
/// `brain_migrations` tells a client of version 1 to upgrade; finding nothing, it would create open tables of its own.
/// The others keep users' queries short, and show nothing to a role that may not read the tables behind them.
fn leave_views(transaction: &mut Transaction, schema: &str, rights: &Rights) -> Result<()> {
    let server = transaction.query_typed("SELECT current_setting('server_version_num')::int", &[])?;
    let has_invoker_views = server[0].get::<_, i32>(0) >= HAS_INVOKER_VIEWS;
    let options = if has_invoker_views { "WITH (security_invoker)" } else { "" };
    let mut create_view = |name: &str, query: &str, readers: &[&str]| -> Result<()> {
        let is_free = transaction.query_typed(
            "SELECT has_schema_privilege($1::regnamespace, 'CREATE') AND to_regclass($1 || '.' || $2) IS NULL",
            &[(&schema, Type::TEXT), (&name, Type::TEXT)],
        )?;
        if is_free[0].get(0) {
            transaction.batch_execute(&format!("CREATE VIEW {schema}.{name} {options} AS {query}"))?;
            access::close(transaction, schema, &[name])?;
            for reader in readers {
                transaction.batch_execute(&format!("GRANT SELECT ON {schema}.{name} TO {reader}"))?;
            }
        }
        Ok(())
    };
    create_view("brain_migrations", "SELECT * FROM (VALUES (1), (2)) AS applied (version)", &["PUBLIC"])?;
    if has_invoker_views {
        for table in FOR_USERS {
            create_view(table, &format!("SELECT * FROM brain.{table}"), &rights.kept_roles())?;
        }
    }
    Ok(())
}
