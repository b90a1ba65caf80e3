//! Opening an SQLite file that is not trusted, so that none of its own SQL is ever run.

use std::io::Read;

use bytes::Bytes;
use farglobe_fetch::AssetFile;
use farglobe_memory::Claim;
use parking_lot::{Mutex, MutexGuard};
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use url::Url;

pub(crate) const MAGIC: &[u8] = b"SQLite format 3\0";
/// SQLite's cache of pages, and the schema.
const CONNECTION_BYTES: usize = 3 << 20;
const MAX_STATEMENT_BYTES: i32 = 8 << 10;
/// Enough for a schema of a few hundred tables.
const STEPS_TO_OPEN: u64 = 4000;
const STEPS_BETWEEN_CHECKS: u64 = 100;

/// What is wrong with a file. The caller adds its name.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

pub(crate) enum Stored {
    InPlace(AssetFile),
    Whole(Bytes),
}

pub(crate) struct Sqlite {
    connection: Mutex<Connection>,
    length: u64,
    pub(crate) byte_size: usize,
}

impl Sqlite {
    pub(crate) fn open(stored: Stored, max_row: usize, claim: &Claim) -> Result<Self, Cause> {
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
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, max_row.try_into().unwrap_or(i32::MAX))?;
        allow_steps(&mut connection, STEPS_TO_OPEN)?;
        let number = |name| {
            connection.pragma_query_value(None, name, |row| row.get(0).map(i64::unsigned_abs)).map_err(explained)
        };
        if number("page_count")? * number("page_size")? > length {
            return Err("it is truncated".into());
        }
        Ok(Self { connection: Mutex::new(connection), length, byte_size })
    }

    /// With enough steps for a few queries that have no index: a row takes more bytes than steps.
    pub(crate) fn lock(&self) -> Result<MutexGuard<'_, Connection>, Cause> {
        let mut connection = self.connection.lock();
        allow_steps(&mut connection, STEPS_TO_OPEN + 2 * self.length)?;
        Ok(connection)
    }
}

/// Views, virtual tables and generated columns are programs, which may take any time and memory.
pub(crate) fn has_plain_table(connection: &Connection, table: &str, columns: &[&str]) -> rusqlite::Result<bool> {
    let is_plain = "SELECT 1 FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE AND sql LIKE 'CREATE TABLE %'";
    let mut found = 0;
    if connection.prepare(is_plain)?.exists([table])? {
        connection.pragma(None, "table_xinfo", table, |column| {
            let name = column.get::<_, String>("name")?.to_ascii_lowercase();
            found += usize::from(columns.contains(&&*name) && column.get::<_, i64>("hidden")? == 0);
            Ok(())
        })?;
    }
    Ok(found == columns.len())
}

pub(crate) fn explained(error: rusqlite::Error) -> Cause {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => "the database takes more work to read than any package should".into(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            format!("it is truncated or corrupt: {error}").into()
        }
        _ => error.into(),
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

/// Pages that point at each other can make a small file endless.
fn allow_steps(connection: &mut Connection, mut steps: u64) -> rusqlite::Result<()> {
    let is_spent = move || {
        steps = steps.saturating_sub(STEPS_BETWEEN_CHECKS);
        steps == 0
    };
    connection.progress_handler(STEPS_BETWEEN_CHECKS as i32, Some(is_spent))
}
