//! A range of a writer's file, as the process that is to fill it sees it.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};

use array_core::Result;
use array_core::internal::{Context, ensure, read_exact_at, write_all_at};
use h5_format::{Decoder, Encoder};

use super::envelope;

const SIGNATURE: &[u8; 4] = b"aioR";

/// Where the process runs that is to fill a [`Reservation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locality {
    /// On the writer's machine, so that both use one page cache.
    SameMachine,
    /// Anywhere. The range gets whole pages of 64 KiB, since NFS and Lustre can lose writes of two machines to one page,
    /// and both sides sync what they write.
    AnyMachine,
}

/// The random bytes that name a reservation. The writer puts them at the start of the range, so a worker that finds them
/// there has the writer's own file before it, and a range that nobody has filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Token(pub [u8; Self::LEN]);

impl Token {
    pub const LEN: usize = 16;

    pub fn random() -> Self {
        // Each such state has keys of its own, which stem from the system's random numbers.
        let half = || u128::from(RandomState::new().hash_one(0));
        Self((half() << 64 | half()).to_le_bytes())
    }

    pub fn encode(self, e: &mut Encoder<'_>) {
        e.bytes(&self.0);
    }

    pub fn decode(d: &mut Decoder<'_>) -> Result<Self> {
        let mut token = Self([0; Self::LEN]);
        token.0.copy_from_slice(d.bytes(Self::LEN)?);
        Ok(token)
    }
}

/// A range of a writer's file that another process may fill once; from [`Writer::reserve`](crate::Writer::reserve).
///
/// Give it to one attempt of one task, which calls [`EncodedChunks::place`](crate::EncodedChunks::place). A task that
/// runs again needs a new one.
#[derive(Clone, Debug)]
pub struct Reservation {
    pub(crate) token: Token,
    pub(super) path: String,
    /// From the first byte of the file.
    pub(super) offset: u64,
    pub(super) len: u64,
    pub(super) locality: Locality,
}

impl Reservation {
    /// The form in which it travels.
    pub fn to_bytes(&self) -> Vec<u8> {
        envelope::seal(SIGNATURE, |e| {
            self.token.encode(e);
            envelope::put_bytes(e, self.path.as_bytes());
            e.u64(self.offset).u64(self.len).u8((self.locality == Locality::SameMachine).into());
        })
    }

    /// Undoes [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    /// If the bytes are damaged, or something else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let opened = envelope::open(bytes, SIGNATURE, "reservation", |d| {
            Ok(Self {
                token: Token::decode(d)?,
                path: String::from_utf8_lossy(envelope::take_bytes(d)?).into(),
                offset: d.u64()?,
                len: d.u64()?,
                locality: if d.u8()? == 1 { Locality::SameMachine } else { Locality::AnyMachine },
            })
        });
        opened.map(|(reservation, _)| reservation)
    }

    /// Writes `bytes` to the range. Tells whether this process has found it.
    pub(crate) fn fill(&self, bytes: &[u8]) -> Result<bool> {
        let len = bytes.len() as u64;
        ensure!(len <= self.len, InvalidInput, "{len} bytes do not fit a reservation of {}", self.len);
        let Some(file) = self.find() else { return Ok(false) };
        write_all_at(&file, bytes, self.offset).context(|| &self.path)?;
        if self.locality == Locality::AnyMachine {
            file.sync_data().context(|| &self.path)?;
        }
        Ok(true)
    }

    /// `None` if the path leads to nothing that may be written, or to another file.
    fn find(&self) -> Option<File> {
        let file = File::options().read(true).write(true).open(&self.path).ok()?;
        let mut found = [0; Token::LEN];
        read_exact_at(&file, &mut found, self.offset).ok()?;
        (found == self.token.0).then_some(file)
    }
}
