//! sled takes whatever it cannot read for the torn end of its log, and silently cuts it off. These checks make
//! damage an error instead.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::flow::BoxError;

const SEGMENT_BYTES: usize = 512 << 10;
const TALLY_KEY: &str = "tally";

/// Checks, before sled can change anything, that each segment of its file is unused or begins with a true checksum.
pub(super) fn check_segments(mut data: &File) -> Result<(), BoxError> {
    let mut any_used = false;
    for start in (0..data.metadata()?.len().saturating_sub(20)).step_by(SEGMENT_BYTES) {
        let mut header = [0; 20];
        data.seek(SeekFrom::Start(start))?;
        data.read_exact(&mut header)?;
        let is_used = header != [0; 20];
        if is_used && header[..4] != (!crc32fast::hash(&header[4..])).to_le_bytes() {
            return Err(format!("sled/db is damaged at byte {start}; restore the folder from a backup").into());
        }
        any_used |= is_used;
    }
    if any_used { Ok(()) } else { Err("sled/db is damaged: it holds nothing; restore the folder from a backup".into()) }
}

/// Counts batches twice: inside each batch, and in a file once the batch is synced. So the file is never ahead,
/// even after a crash, unless sled has lost a batch.
pub(super) struct Tally {
    file: File,
    batches: u64,
}

impl Tally {
    pub fn open(folder: &Path, db: &sled::Db) -> Result<Self, BoxError> {
        let number = |bytes: &[u8]| bytes.try_into().map_or(0, u64::from_be_bytes);
        let path = folder.join("sled/tally");
        let file = File::options().write(true).create(true).truncate(false).open(&path)?;
        let batches = db.get(TALLY_KEY)?.map_or(0, |stored| number(&stored));
        match number(&std::fs::read(path)?).saturating_sub(batches) {
            0 => Ok(Self { file, batches }),
            lost => Err(format!(
                "sled/db is damaged: its last {lost} writes are gone; restore the folder from a backup, or delete the \
                 file sled/tally to go on without them"
            )
            .into()),
        }
    }

    pub fn count(&mut self, batch: &mut sled::Batch) {
        self.batches += 1;
        batch.insert(TALLY_KEY, &self.batches.to_be_bytes());
    }

    pub fn confirm(&mut self) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(&self.batches.to_be_bytes())
    }
}
