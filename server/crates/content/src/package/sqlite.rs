//! Reading rows of the table `media(key, content)`. The file is not trusted, so none of its own SQL is ever run.

use std::io::Read;

use farglobe_memory::Claim;
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, OptionalExtension};
use url::Url;

use super::{Cause, Room, Stored};

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";
/// SQLite's cache of pages, and the schema.
const CONNECTION_BYTES: usize = 3 << 20;
const MAX_STATEMENT_BYTES: i32 = 8 << 10;
const MAX_KEY_BYTES: usize = 64 << 10;
/// Enough for a schema of a few hundred tables.
const STEPS_TO_OPEN: u64 = 4000;
const STEPS_BETWEEN_CHECKS: u64 = 100;

pub(super) struct Database {
    connection: Mutex<Connection>,
    length: u64,
    pub(super) byte_size: usize,
}

impl Database {
    pub(super) fn open(stored: Stored, max_entry: usize, claim: &Claim) -> Result<Self, Cause> {
        let (length, byte_size) = match &stored {
            Stored::InPlace(asset) => (asset.length, CONNECTION_BYTES),
            Stored::Whole(bytes) => (bytes.len() as u64, CONNECTION_BYTES + bytes.len()),
        };
        claim.grow(byte_size)?;
        let mut connection = connect(stored)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, MAX_STATEMENT_BYTES)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, (max_entry + MAX_KEY_BYTES).try_into().unwrap_or(i32::MAX))?;
        allow_steps(&mut connection, STEPS_TO_OPEN)?;
        if let Some(fault) = fault_of(&connection, length).map_err(explained)? {
            return Err(fault.into());
        }
        Ok(Self { connection: Mutex::new(connection), length, byte_size })
    }

    /// No bytes where there is no such row.
    pub(super) fn read(&self, path: &str, room: &Room) -> Result<Vec<u8>, Cause> {
        let mut connection = self.connection.lock();
        // With no index, each query visits every row, and a row takes more bytes than steps.
        allow_steps(&mut connection, 2 * self.length)?;
        let size = "SELECT octet_length(content) FROM media WHERE key = ?1";
        let size = connection.query_row(size, [path], |row| row.get::<_, Option<i64>>(0)).optional();
        let Some(size) = size.map_err(explained)?.flatten() else { return Ok(Vec::new()) };
        // SQLite makes a copy of its own.
        room.scratch.grow(room.claim_entry(size.unsigned_abs())?)?;
        let content = "SELECT CAST(content AS BLOB) FROM media WHERE key = ?1 AND octet_length(content) = ?2";
        connection.query_row(content, (path, size), |row| row.get(0)).map_err(explained)
    }
}

fn connect(stored: Stored) -> Result<Connection, Cause> {
    match stored {
        Stored::InPlace(asset) => {
            // Immutable, so that no journal beside it is read or made.
            let mut uri = Url::from_file_path(&asset.path).map_err(|()| "its path is not absolute")?;
            uri.set_query(Some("immutable=1"));
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NOFOLLOW;
            // The error would give away the folder's path.
            Ok(Connection::open_with_flags(uri.as_str(), flags).map_err(|_| "it cannot be opened")?)
        }
        Stored::Whole(bytes) => {
            // Bytes 18 and 19 may ask for a write-ahead log, which a database in memory cannot have.
            let (before, after) = bytes.get(..18).zip(bytes.get(20..)).ok_or("it is truncated")?;
            let mut connection = Connection::open_in_memory()?;
            connection.deserialize_read_exact(MAIN_DB, before.chain(&[1, 1][..]).chain(after), bytes.len(), true)?;
            Ok(connection)
        }
    }
}

/// Views, virtual tables and generated columns are programs, which may take any time and memory.
fn fault_of(connection: &Connection, length: u64) -> rusqlite::Result<Option<&'static str>> {
    let number = |name| connection.pragma_query_value(None, name, |row| row.get(0).map(i64::unsigned_abs));
    if number("page_count")? * number("page_size")? > length {
        return Ok(Some("it is truncated"));
    }
    let kind = "SELECT type = 'view', sql LIKE 'CREATE TABLE %' FROM sqlite_schema \
                WHERE name = 'media' COLLATE NOCASE AND type IN ('table', 'view')";
    match connection.query_row(kind, [], |row| Ok((row.get(0)?, row.get(1)?))).optional()? {
        None => return Ok(Some("it has no table media")),
        Some((true, _)) => return Ok(Some("media is a view, and must be a table")),
        Some((false, false)) => return Ok(Some("media is a virtual table, and must be a plain one")),
        Some((false, true)) => {}
    }
    let mut plain_columns = 0;
    connection.pragma(None, "table_xinfo", "media", |column| {
        let name = column.get::<_, String>("name")?.to_ascii_lowercase();
        plain_columns += u8::from(matches!(&*name, "key" | "content") && column.get::<_, i64>("hidden")? == 0);
        Ok(())
    })?;
    Ok((plain_columns != 2).then_some("media must have the plain columns key and content"))
}

/// Pages that point at each other can make a small file endless.
fn allow_steps(connection: &mut Connection, mut steps: u64) -> rusqlite::Result<()> {
    let is_spent = move || {
        steps = steps.saturating_sub(STEPS_BETWEEN_CHECKS);
        steps == 0
    };
    connection.progress_handler(STEPS_BETWEEN_CHECKS as i32, Some(is_spent))
}

fn explained(error: rusqlite::Error) -> Cause {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => "the database takes more work to read than any package should".into(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            format!("it is truncated or corrupt: {error}").into()
        }
        _ => error.into(),
    }
}
