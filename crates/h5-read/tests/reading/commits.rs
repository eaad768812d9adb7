//! Commits that come in the middle of a read, at points that the test chooses.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use h5_read::{File, FileSource, Locking, ReadArray, Result, Source, sel};
use h5_write::{Format, Writer};

const LEN: usize = 3000;

/// Is given the size of a read from the file, and runs that read.
type Hook = Box<dyn FnMut(usize, &mut dyn FnMut()) + Send>;

struct Hooked {
    file: FileSource,
    hook: Mutex<Option<Hook>>,
}

impl Hooked {
    fn open(path: &Path) -> Result<(Arc<Self>, File)> {
        let source = Arc::new(Self { file: FileSource::open(path)?, hook: Mutex::default() });
        Ok((source.clone(), File::options().open_source(source, "hooked")?))
    }

    fn set(&self, hook: impl FnMut(usize, &mut dyn FnMut()) + Send + 'static) {
        *self.hook.lock().unwrap() = Some(Box::new(hook));
    }
}

impl Source for Hooked {
    fn len(&self) -> io::Result<u64> {
        self.file.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let len = buffer.len();
        let mut result = Ok(0);
        let mut read = || result = self.file.read_at(buffer, offset);
        match &mut *self.hook.lock().unwrap() {
            Some(hook) => hook(len, &mut read),
            None => read(),
        }
        result
    }

    fn as_file(&self) -> Option<&fs::File> {
        self.file.as_file()
    }
}

fn start(path: &Path, is_chunked: bool, locking: Locking) -> Result<Writer> {
    let mut out = Writer::options().format(Format::V1_10).locking(locking).sync(false).create(path)?;
    let builder = out.dataset("x");
    if is_chunked { builder.chunks([LEN as u64]) } else { builder }.write(vec![1_i64; LEN])?;
    // This keeps the space of `x` from being cut off the end.
    out.flush()?;
    out.dataset("last").write(vec![7_u8; 100_000])?;
    out.flush().map(|()| out)
}

fn overwrite(out: &mut Writer, value: i64) {
    out.write_slice("x", sel![..], vec![value; LEN]).unwrap();
}

fn set_modified(path: &Path, time: SystemTime) {
    fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_chunk_that_leaves_its_place_and_returns_is_read_again() -> Result<()> {
    for locking in [Locking::BestEffort, Locking::Off] {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("run.h5");
        let mut out = start(&path, true, locking)?;
        let long_ago = SystemTime::now() - Duration::from_secs(60);
        set_modified(&path, long_ago);
        let (source, file) = Hooked::open(&path)?;
        let x = file.dataset("x")?;
        let mut value = 1;
        source.set(move |len, read| {
            if len != 8 * LEN || value == 11 {
                return read();
            }
            overwrite(&mut out, value + 1);
            out.flush().unwrap();
            read();
            value += 2;
            overwrite(&mut out, value);
            out.flush().unwrap();
            set_modified(&path, long_ago);
        });
        assert_eq!(x.read::<i64>()?[..], [11; LEN]);
    }
    Ok(())
}

#[test]
fn a_commit_before_any_request_of_a_read_gives_the_values_of_a_flush() -> Result<()> {
    for (is_chunked, is_followed) in [(false, false), (false, true), (true, false), (true, true)] {
        for first in 0..12 {
            let folder = tempfile::tempdir()?;
            let path = folder.path().join("run.h5");
            let mut out = start(&path, is_chunked, Locking::BestEffort)?;
            if is_followed {
                out.start_swmr()?;
            }
            let (source, file) = Hooked::open(&path)?;
            let x = file.dataset("x")?;
            overwrite(&mut out, 2);
            out.flush()?;
            let mut requests = 0..;
            source.set(move |_, read| {
                if requests.next().is_some_and(|request| request == first || request == first + 2) {
                    overwrite(&mut out, 3);
                    out.flush().unwrap();
                    // These values take the freed space, and no flush ever has them.
                    overwrite(&mut out, -1);
                }
                read();
            });
            let found = x.read::<i64>()?;
            assert!(found[..] == [2; LEN] || found[..] == [3; LEN], "{:?} at request {first}", &found[..3]);
        }
    }
    Ok(())
}

#[test]
fn an_editor_that_comes_and_goes_during_a_read_is_noticed() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.h5");
    start(&path, true, Locking::BestEffort)?.finish()?;
    let (source, file) = Hooked::open(&path)?;
    let x = file.dataset("x")?;
    assert_eq!(x.read::<i64>()?[..], [1; LEN]);
    let mut unedited = Some(path);
    source.set(move |_, read| {
        if let Some(path) = unedited.take() {
            let mut out = Writer::options().sync(false).edit(path).unwrap();
            overwrite(&mut out, 2);
            out.finish().unwrap();
        }
        read();
    });
    assert_eq!(x.read::<i64>()?[..], [2; LEN]);
    Ok(())
}

#[test]
fn an_editor_leaves_a_later_time_even_if_the_clock_has_not_passed_the_last() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.h5");
    start(&path, false, Locking::BestEffort)?.finish()?;
    set_modified(&path, SystemTime::now() + Duration::from_secs(1));
    let before = path.metadata()?.modified()?;
    let mut out = Writer::options().sync(false).edit(&path)?;
    overwrite(&mut out, 2);
    out.finish()?;
    assert!(path.metadata()?.modified()? > before);
    Ok(())
}

/// Stands for the file at each point of a commit, which a reader can meet.
struct Recorded {
    bytes: Vec<u8>,
    states: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl h5_write::Storage for Recorded {
    fn len(&self) -> io::Result<u64> {
        Ok(self.bytes.len() as u64)
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.bytes.read_at(bytes, offset)
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.bytes.write_at(bytes, offset)
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        h5_write::Storage::set_len(&mut self.bytes, len)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.states.lock().unwrap().push(self.bytes.clone());
        Ok(())
    }
}

#[test]
fn handles_outlast_the_layout_that_a_commit_shows_for_contiguous_elements() -> Result<()> {
    let mut values = Vec::from_iter(0..3 * 301 * 700);
    let mut out = Writer::in_memory();
    out.dataset("x").write(h5_read::Array::from_shape_vec([3, 301, 700], values.clone())?)?;
    let bytes = out.into_bytes()?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.h5");
    fs::write(&path, &bytes)?;
    let mut handles = vec![File::options().swmr(true).open(&path)?.dataset("x")?];

    let states = Arc::<Mutex<_>>::default();
    let mut out = Writer::options().edit_on(Recorded { bytes, states: Arc::clone(&states) })?;
    out.write_slice("x", sel![1, 300], vec![-1; 700])?;
    out.flush()?;
    values[601 * 700..602 * 700].fill(-1);
    // The first state is the one before the commit.
    for state in &states.lock().unwrap()[1..] {
        fs::write(&path, state)?;
        handles.push(File::options().swmr(true).open(&path)?.dataset("x")?);
        for handle in &handles {
            assert!(handle.read::<i32>()?[..] == values);
            assert_eq!(handle.read_slice::<i32>(sel![.., 300, 5])?[..], [210_005, -1, 631_405]);
        }
    }
    assert!(handles.iter().any(|handle| handle.chunk_shape().is_some()));
    Ok(())
}
