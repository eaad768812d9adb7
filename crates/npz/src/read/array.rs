//! The array in a member, and when its checksum is compared.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use array_core::internal::parallel::lock;
use array_core::internal::{Axis, Backend, Context, Plan, ReadForward, StoredOrder, Target, ensure, error, strides};
use array_core::{DType, Limits, ReadArray, Result};
use npy_core::{Header, View};

use super::Member;
use super::contents::{CHEAP_BYTES, Contents, Stored};
use super::cursor::Cursor;

/// An array in an archive, read through [`ReadArray`].
///
/// A read compares the member's checksum whenever that costs little beside it: if the member has up to 4 MiB, if the
/// reads so far have covered most of it, or if it is deflated and the slice lies in its second half. In a deflated
/// member that [`Writer`](crate::Writer) wrote, each MiB has a checksum, and every read compares those that it touches.
/// For any other slice, [`Member::verify`] checks the whole member.
///
/// A slice of a stored member reads only its own bytes. A deflated member is inflated up to the slice: from the last
/// whole MiB before it if [`Writer`](crate::Writer) wrote it, and else from its start. The handle keeps its place, so
/// slices that go forward in the file take one pass together. Clones share that place; [`Member::array`] gives a handle
/// with its own.
///
/// ```
/// use npz::{ReadArray, sel};
///
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # let mut out = npz::Writer::create("run.npz")?;
/// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
/// # out.array("labels").write([7, 8])?;
/// # out.finish()?;
/// let grid = npz::File::open("run.npz")?.array("grid")?;
/// assert_eq!(grid.shape(), [2, 3]);
/// assert_eq!(grid.read_slice::<i32>(sel![1])?[..], [4, 5, 6]);
/// # Ok::<(), npz::Error>(())
/// ```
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
enum Progress {
    Deflated(Cursor),
    /// The first `elements_read` in C order have been read. The checksum in `contents` may lag behind them.
    Stored {
        contents: Contents,
        elements_read: u64,
    },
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

    /// Reads a Fortran-order array as it is stored, with its axes reversed; see [`npy_core::File::in_stored_order`].
    ///
    /// Without this, a deflated member in Fortran order needs the selected elements twice in memory, and each slice
    /// takes a pass of its own.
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

    /// `read` fills a buffer from an offset in the contents.
    fn fill_with(&self, plan: &Plan, target: &mut Target<'_>, read: &mut ReadForward<'_>) -> Result<()> {
        match (run_of(plan), target.as_stretch()) {
            // In one piece, it can be shared among threads.
            (Some(run), Some(result)) if self.header.is_c_contiguous() => read(self.offset_of(run.start), result),
            _ => self.header.fill_forward(plan, target, read),
        }
    }

    fn inflate_whole(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let mut contents = self.contents();
        contents.announce_rest();
        self.fill_with(plan, target, &mut |offset, buffer| contents.seek(offset).and_then(|()| contents.fill(buffer)))?;
        contents.finish()
    }

    fn inflate_slice(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let kept = lock(&self.progress).take();
        let mut cursor =
            if let Some(Progress::Deflated(kept)) = kept { kept } else { Cursor::new(self.stored.clone()) };
        self.fill_with(plan, target, &mut |offset, buffer| cursor.read(offset, buffer))?;
        let coverage = self.member.coverage();
        if cursor.settle(coverage.is_verified())? {
            coverage.set_verified();
        }
        *lock(&self.progress) = Some(Progress::Deflated(cursor));
        Ok(())
    }

    /// Follows a read of a stored member. If that goes on from the reads before, it is summed at once. What the results
    /// do not hold as it is stored is read once more when the checksum is due.
    fn check_stored(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let coverage = self.member.coverage();
        if !plan.is_whole() && (plan.is_empty() || coverage.is_verified()) {
            return Ok(());
        }
        let all = self.header.data_len();
        let now = plan.len().saturating_mul(self.header.dtype().size() as u64);
        let so_far = coverage.add(now);
        let is_cheap = self.stored.size <= CHEAP_BYTES || now >= all / 2;
        let Some((run, mut contents)) = run_of(plan).and_then(|run| Some((run.clone(), self.summed_up_to(run.start)?)))
        else {
            return if is_cheap || so_far >= all / 2 { self.finish_sum(self.contents()) } else { Ok(()) };
        };
        // A pass from front to back is likely to reach the end by itself, so what is left has to be little.
        let rest = self.header.data_end() - self.offset_of(run.end);
        let is_due = is_cheap || rest <= if self.stored.input.is_distant() { CHEAP_BYTES } else { all / 4 };
        if self.header.is_c_contiguous()
            && let Some(bytes) = target.as_stretch()
        {
            // The header is read for its sum only once there is reason to expect that the end will be reached.
            if is_due || run.start > 0 || bytes.len() >= WORTH_SUMMING_BYTES {
                contents.skip_to(self.offset_of(run.start))?;
                contents.pass(bytes);
            }
        }
        if is_due || (run.start == 0 && so_far >= all / 2) {
            return self.finish_sum(contents);
        }
        *lock(&self.progress) = Some(Progress::Stored { contents, elements_read: run.end });
        Ok(())
    }

    /// The sum of a pass that has come as far as the element at `position`.
    fn summed_up_to(&self, position: u64) -> Option<Contents> {
        let has_arrived = |progress: &mut Progress| matches!(progress, Progress::Stored { elements_read, .. } if *elements_read == position);
        match lock(&self.progress).take_if(has_arrived) {
            Some(Progress::Stored { contents, .. }) => Some(contents),
            _ => (position == 0).then(|| self.contents()),
        }
    }

    fn finish_sum(&self, contents: Contents) -> Result<()> {
        contents.finish().map(|()| self.member.coverage().set_verified())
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
        match self.stored.is_deflated {
            true if plan.is_whole() => self.inflate_whole(plan, target),
            true => self.inflate_slice(plan, target),
            false => self.header.fill(plan, target, &self.stored.input).and_then(|()| self.check_stored(plan, target)),
        }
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
