//! Who may use brain's tables: their owner, and the roles that were let in on purpose.
//!
//! Names of schemas and roles are quoted for SQL throughout.

use std::collections::BTreeSet;

use postgres::Transaction;
use postgres::types::Type;

use crate::error::{Error, Result};

pub const TABLES: [&str; 5] = ["sessions", "session_messages", "session_files", "renames", "brain_migrations"];

/// The statements that make `role` a member of the team.
fn membership(role: &str) -> String {
    format!(
        "GRANT USAGE ON SCHEMA brain TO {role}; GRANT SELECT ON brain.brain_migrations TO {role}; \
         GRANT SELECT, INSERT, UPDATE, DELETE ON brain.sessions, brain.session_messages, brain.session_files, \
         brain.renames TO {role};"
    )
}

pub fn not_a_member(role: &str, owner: &str) -> Error {
    Error::new(format!("The role {role} has no access to brain's tables in the team database"))
        .hint(format!("Ask whoever connects as {owner} to run: {}", membership(role)))
}

/// Takes every right on `relations` from all but their owner. New ones start with the database's default grants.
pub fn close(transaction: &mut Transaction, schema: &str, relations: &[&str]) -> Result<()> {
    let revocations = transaction.query_typed(
        "SELECT DISTINCT format('REVOKE ALL ON %s.%I FROM %s CASCADE', $1, relname,
                                CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
         FROM pg_class, aclexplode(relacl)
         WHERE relnamespace = $1::regnamespace AND relname = ANY($2) AND grantee <> relowner",
        &[(&schema, Type::TEXT), (&relations, Type::TEXT_ARRAY)],
    )?;
    run_each(transaction, &revocations)
}

/// As [`close`], for the schema `brain` itself.
pub fn close_schema(transaction: &mut Transaction) -> Result<()> {
    let revocations = transaction.query_typed(
        "SELECT DISTINCT format('REVOKE ALL ON SCHEMA brain FROM %s CASCADE',
                                CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
         FROM pg_namespace, aclexplode(nspacl)
         WHERE nspname = 'brain' AND grantee <> nspowner",
        &[],
    )?;
    run_each(transaction, &revocations)
}

fn run_each(transaction: &mut Transaction, statements: &[postgres::Row]) -> Result<()> {
    for statement in statements {
        transaction.batch_execute(statement.get(0))?;
    }
    Ok(())
}

/// One right of one role on one table.
struct Grant {
    role: String,
    table: String,
    privilege: String,
}

/// The rights on the tables of version 1, sorted into those that an upgrade keeps and those that it drops.
#[derive(Default)]
pub struct Rights {
    kept: Vec<Grant>,
    /// Roles that have pushed sessions by a right that is dropped. They become members in their own name.
    members: BTreeSet<String>,
    dropped: BTreeSet<String>,
}

impl Rights {
    /// PostgreSQL does not record why a right was given, so a role keeps its rights if both of these hold:
    ///
    /// - It has a right that default grants would not have given it.
    /// - Someone can log in with its rights. That drops PUBLIC, and the anonymous role of a web API.
    ///
    /// Whoever has pushed a session, and still may, is a member in any case.
    pub fn of_version_1(transaction: &mut Transaction, schema: &str) -> Result<Self> {
        let grants = transaction.query_typed(
            "SELECT CASE held.grantee WHEN 0 THEN 'PUBLIC' ELSE held.grantee::regrole::text END AS role,
                    relname::text AS table, held.privilege_type AS privilege,
                    NOT EXISTS (
                        SELECT FROM pg_default_acl, aclexplode(defaclacl) AS given
                        WHERE defaclrole = relowner AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace)
                            AND given.grantee = held.grantee AND given.privilege_type = held.privilege_type
                    ) AS is_deliberate,
                    held.grantee <> 0 AND EXISTS (
                        SELECT FROM pg_roles AS login
                        WHERE rolcanlogin AND NOT pg_has_role(login.oid, relowner, 'USAGE')
                            AND pg_has_role(login.oid, nullif(held.grantee, 0), 'USAGE')
                    ) AS has_login
             FROM pg_class, aclexplode(relacl) AS held
             WHERE relnamespace = $1::regnamespace AND held.grantee <> relowner
                 AND relname IN ('sessions', 'session_messages', 'session_files', 'brain_migrations')",
            &[(&schema, Type::TEXT)],
        )?;
        let keeps_its_rights = |row: &&postgres::Row| row.get("is_deliberate") && row.get("has_login");
        let kept_roles: BTreeSet<String> = grants.iter().filter(keeps_its_rights).map(|row| row.get("role")).collect();

        let mut rights = Self::default();
        for row in &grants {
            let grant = Grant { role: row.get("role"), table: row.get("table"), privilege: row.get("privilege") };
            if kept_roles.contains(&grant.role) {
                rights.kept.push(grant);
            } else {
                rights.dropped.insert(grant.role);
            }
        }
        rights.members = rights.pushers_without_kept_role(transaction, schema)?;
        rights.dropped.retain(|role| !rights.members.contains(role));
        Ok(rights)
    }

    /// The logins that have pushed a session and still may, but would not through the kept roles alone.
    fn pushers_without_kept_role(&self, transaction: &mut Transaction, schema: &str) -> Result<BTreeSet<String>> {
        let pushers = transaction.query_typed(
            &format!(
                "SELECT login.oid::regrole::text FROM pg_roles AS login, pg_class AS sessions
                 WHERE sessions.oid = ($1 || '.sessions')::regclass AND rolcanlogin
                     AND rolname IN (SELECT pushed_by FROM {schema}.sessions)
                     AND has_table_privilege(login.oid, sessions.oid, 'INSERT')
                     AND NOT pg_has_role(login.oid, relowner, 'USAGE')
                     AND NOT EXISTS (SELECT FROM unnest($2) AS kept
                                     WHERE pg_has_role(login.oid, kept::regrole, 'USAGE'))"
            ),
            &[(&schema, Type::TEXT), (&self.pushing_roles(), Type::TEXT_ARRAY)],
        )?;
        Ok(pushers.iter().map(|row| row.get(0)).collect())
    }

    /// The kept roles that may add sessions.
    fn pushing_roles(&self) -> Vec<&str> {
        let to_push = self.kept.iter().filter(|grant| grant.table == "sessions" && grant.privilege == "INSERT");
        to_push.map(|grant| grant.role.as_str()).collect()
    }

    pub fn kept_roles(&self) -> Vec<&str> {
        let roles = self.kept.iter().map(|grant| &grant.role).chain(&self.members);
        BTreeSet::from_iter(roles.map(String::as_str)).into_iter().collect()
    }

    /// Gives the kept rights back, on the tables in `brain`.
    pub fn restore(&self, transaction: &mut Transaction) -> Result<()> {
        let mut statements = String::new();
        for role in self.kept_roles() {
            statements += &format!("GRANT USAGE ON SCHEMA brain TO {role};");
        }
        for Grant { role, table, privilege } in &self.kept {
            statements += &format!("GRANT {privilege} ON brain.{table} TO {role};");
            if table == "sessions" {
                statements += &format!("GRANT {privilege} ON brain.renames TO {role};");
            }
        }
        for role in &self.members {
            statements += &membership(role);
        }
        Ok(transaction.batch_execute(&statements)?)
    }

    /// What the owner should check.
    pub fn report(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let kept = self.kept_roles();
        if !kept.is_empty() {
            notes.push(format!("These roles keep their access: {}.", kept.join(", ")));
        }
        if !self.dropped.is_empty() {
            notes.push(format!(
                "These roles lost their access, which came from default grants or served no login: {}. \
                 To let one in again, run: {}",
                Vec::from_iter(self.dropped.iter().map(String::as_str)).join(", "),
                membership("ROLE")
            ));
        }
        notes
    }
}
