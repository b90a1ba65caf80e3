//! Reading rows of the table `media(key, content)`.

use farglobe_memory::Claim;
use rusqlite::{Connection, OptionalExtension};

use super::Room;
use crate::sqlite::{Cause, Sqlite, Stored, explained, has_plain_table};

const MAX_KEY_BYTES: usize = 64 << 10;

pub(super) struct Database(pub(super) Sqlite);

impl Database {
    pub(super) fn open(stored: Stored, max_entry: usize, claim: &Claim) -> Result<Self, Cause> {
        let file = Sqlite::open(stored, max_entry + MAX_KEY_BYTES, claim)?;
        let fault = fault_of(&*file.lock()?).map_err(explained)?;
        fault.map_or(Ok(Self(file)), |fault| Err(fault.into()))
    }

    /// No bytes where there is no such row.
    pub(super) fn read(&self, path: &str, room: &Room) -> Result<Vec<u8>, Cause> {
        let connection = self.0.lock()?;
        let size = "SELECT octet_length(content) FROM media WHERE key = ?1";
        let size = connection.query_row(size, [path], |row| row.get::<_, Option<i64>>(0)).optional();
        let Some(size) = size.map_err(explained)?.flatten() else { return Ok(Vec::new()) };
        // SQLite makes a copy of its own.
        room.scratch.grow(room.claim_entry(size.unsigned_abs())?)?;
        let content = "SELECT CAST(content AS BLOB) FROM media WHERE key = ?1 AND octet_length(content) = ?2";
        connection.query_row(content, (path, size), |row| row.get(0)).map_err(explained)
    }
}

fn fault_of(connection: &Connection) -> rusqlite::Result<Option<&'static str>> {
    if has_plain_table(connection, "media", &["key", "content"])? {
        return Ok(None);
    }
    let kind = "SELECT type = 'view', sql LIKE 'CREATE TABLE %' FROM sqlite_schema \
                WHERE name = 'media' COLLATE NOCASE AND type IN ('table', 'view')";
    Ok(Some(match connection.query_row(kind, [], |row| Ok((row.get(0)?, row.get(1)?))).optional()? {
        None => "it has no table media",
        Some((true, _)) => "media is a view, and must be a table",
        Some((false, false)) => "media is a virtual table, and must be a plain one",
        Some((false, true)) => "media must have the plain columns key and content",
    }))
}
