//! The array in a member, and when its checksum is compared.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use array_core::internal::parallel::lock;
use array_core::internal::{Axis, Backend, Context, Plan, StoredOrder, Target, element_count, ensure, error, strides};
use array_core::{DType, Limits, ReadArray, Result};
use npy_core::{Header, View};

use super::Member;
use super::contents::{Contents, Stored};

/// An array in an archive, read through [`ReadArray`].
///
/// The member's checksum is compared by a read of the whole array, and by the last of reads that go through all of it
/// in C order, as those of [`blocks`](ReadArray::blocks) do.
///
/// A slice of a stored member reads only its own bytes. A deflated member is inflated up to the slice: from the last
/// whole MiB before it if [`Writer`](crate::Writer) wrote it, and else from its start. The handle keeps its place, so
/// slices that go forward in the file take one pass together. Clones share that place; [`Member::array`] gives a handle
/// with its own.
#[derive(Clone, Debug)]
pub struct MemberArray {
    member: Member,
    stored: Stored,
    header: Header,
    /// Taken out while it is used, so that no thread waits for another.
    progress: Arc<Mutex<Option<Progress>>>,
}

/// How far the reads so far have come.
#[derive(Debug)]
struct Progress {
    contents: Contents,
    /// For a stored member, how many elements have been read in C order. `contents` may lag behind them.
    elements: u64,
}

impl MemberArray {
    pub(super) fn open(member: Member, stored: Stored) -> Result<Self> {
        let header = if stored.is_deflated {
            let header = Header::read_next(&mut Contents::new(stored.clone()), member.limits())?;
            header.ok_or_else(|| error!(Corrupt, "not an .npy file: it is empty"))?
        } else {
            Header::read_at_start(&stored.input, member.limits())?.0
        };
        header.check_fits(stored.size)?;
        Ok(Self { member, stored, header, progress: Arc::default() })
    }

    /// The member that holds it.
    pub fn member(&self) -> &Member {
        &self.member
    }

    /// What the member says about its array.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Where the elements start in the archive, unless they are compressed.
    pub fn offset_in_archive(&self) -> Option<u64> {
        (!self.stored.is_deflated).then(|| self.stored.input.start() + self.header.data_offset())
    }

    /// See [`npy_core::File::in_stored_order`].
    #[must_use]
    pub fn in_stored_order(mut self) -> Self {
        self.header.use_stored_order();
        Self { progress: Arc::default(), ..self }
    }

    /// The elements where they lie in an archive that is in memory, such as a [`Mapping`](crate::Mapping) in a
    /// [`MemorySource`](crate::MemorySource). The checksum is not compared. [`Writer`](crate::Writer) aligns stored
    /// members for this; NumPy does not.
    ///
    /// # Errors
    /// If the member is compressed, or the archive is not in memory.
    pub fn view(&self) -> Result<View<&[u8]>> {
        let view = || {
            ensure!(!self.stored.is_deflated, InvalidInput, "it is compressed, so it can be read but not viewed");
            let bytes = self.stored.input.as_bytes();
            let bytes =
                bytes.ok_or_else(|| error!(InvalidInput, "only an archive in memory or mapped can be viewed"))?;
            View::with_header(bytes, self.header.clone())
        };
        view().context(|| self.member.place())
    }

    fn contents(&self) -> Contents {
        Contents::new(self.stored.clone())
    }

    /// Where an element starts in the member's contents.
    fn offset_of(&self, position: u64) -> u64 {
        self.header.data_offset() + position * self.header.dtype().size() as u64
    }

    fn fill_inflating(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let kept = lock(&self.progress).take().filter(|_| !plan.is_whole());
        let mut contents = kept.map_or_else(|| self.contents(), |progress| progress.contents);
        if plan.is_whole() {
            contents.announce_rest();
        }
        let mut read = |offset, buffer: &mut [u8]| contents.seek(offset).and_then(|()| contents.fill(buffer));
        match (run_of(plan).filter(|_| self.header.is_c_contiguous()), target.as_stretch()) {
            // In one piece, it can be shared among threads.
            (Some(run), Some(result)) => read(self.offset_of(run.start), result)?,
            _ => self.header.fill_forward(plan, target, &mut read)?,
        }
        if plan.is_whole() || contents.position() == self.header.data_end() {
            return contents.finish();
        }
        *lock(&self.progress) = Some(Progress { contents, elements: 0 });
        Ok(())
    }

    /// Sums what was just read of a stored member, if it goes on from the reads before. What the result does not hold
    /// as it is stored is read once more at the end.
    fn sum_stored(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let Some(run) = run_of(plan) else { return Ok(()) };
        let mut contents = if run.start == 0 {
            self.contents()
        } else if let Some(progress) = lock(&self.progress).take_if(|progress| progress.elements == run.start) {
            progress.contents
        } else {
            return Ok(());
        };
        let is_last = run.end == element_count(plan.extent())?;
        if let Some(bytes) = target.as_stretch().filter(|_| self.header.is_c_contiguous()) {
            // The header is read for its sum only once there is reason to expect that the end will be reached.
            if is_last || run.start > 0 || bytes.len() >= WORTH_SUMMING_BYTES {
                contents.skip_to(self.offset_of(run.start))?;
                contents.pass(bytes);
            }
        }
        if is_last {
            return contents.finish();
        }
        *lock(&self.progress) = Some(Progress { contents, elements: run.end });
        Ok(())
    }
}

/// A first block of this size is summed at once; a smaller one is read again if a second follows.
const WORTH_SUMMING_BYTES: usize = 1 << 20;

/// The positions in C order that a plan takes, if they follow each other.
fn run_of(plan: &Plan) -> Option<Range<u64>> {
    if plan.is_whole() {
        return Some(0..plan.len());
    }
    if plan.is_empty() || plan.points().is_some() || plan.axes().iter().any(|axis| matches!(axis, Axis::List(_))) {
        return None;
    }
    let axes = plan.axes().iter().zip(strides(plan.extent()));
    let span = axes.fold(0..1, |span, (axis, stride)| {
        span.start + axis.at(0) * stride..span.end + axis.at(axis.count() - 1) * stride
    });
    (span.end - span.start == plan.len()).then_some(span)
}

impl Backend for MemberArray {
    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        if self.stored.is_deflated {
            return self.fill_inflating(plan, target);
        }
        self.header.fill(plan, target, &self.stored.input)?;
        self.sum_stored(plan, target)
    }

    fn stored_shape(&self) -> &[u64] {
        self.header.shape()
    }

    fn stored_dtype(&self) -> &DType {
        self.header.dtype()
    }

    fn error_place(&self) -> String {
        self.member.place()
    }

    fn stored_order(&self) -> Option<StoredOrder> {
        Some(StoredOrder { is_fortran: !self.header.is_c_contiguous(), is_stream: self.stored.is_deflated })
    }

    fn read_limits(&self) -> &Limits {
        self.member.limits()
    }
}

impl ReadArray for MemberArray {}
