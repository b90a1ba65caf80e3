//! The file that work writes, within its share of the disk.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use farglobe_memory::Claim;
use farglobe_protocol::Problem;
use parking_lot::Mutex;

/// It has no buffer, and a position of its own.
pub struct WorkFile {
    shared: Arc<Shared>,
    position: u64,
}

struct Shared {
    /// With its length.
    file: Mutex<(File, u64)>,
    room: Claim,
}

pub fn cannot_write(error: io::Error) -> Problem {
    let status = if error.kind() == io::ErrorKind::StorageFull { 507 } else { 500 };
    Problem::new(status, format!("cannot write the result: {error}"))
}

impl WorkFile {
    /// `file` is empty, and `room` grows with it.
    pub fn new(file: File, room: Claim) -> Self {
        Self { shared: Arc::new(Shared { file: Mutex::new((file, 0)), room }), position: 0 }
    }

    /// The same file, from its start.
    pub fn reopened(&self) -> Self {
        Self { shared: self.shared.clone(), position: 0 }
    }

    pub fn size(&self) -> u64 {
        self.shared.file.lock().1
    }

    /// An error if a write has been refused.
    pub(super) fn check_room(&self) -> Result<(), Problem> {
        let full = Problem::new(507, "the result does not fit beside the others that are kept (--job-disk-mb)");
        self.shared.room.refusal().map_or(Ok(()), |_| Err(full))
    }
}

impl Write for WorkFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let ((file, length), end) = (&mut *self.shared.file.lock(), self.position + bytes.len() as u64);
        self.shared.room.grow(end.saturating_sub(*length) as usize).map_err(|_| io::ErrorKind::StorageFull)?;
        *length = end.max(*length);
        file.seek(SeekFrom::Start(self.position))?;
        file.write_all(bytes)?;
        self.position = end;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for WorkFile {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let (file, _) = &mut *self.shared.file.lock();
        file.seek(SeekFrom::Start(self.position))?;
        file.read(bytes).inspect(|&read| self.position += read as u64)
    }
}

impl Seek for WorkFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.size().checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
