//! Edits a damaged file in every way. Each call may fail, but none may panic or hang.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};

use h5_read::{Dataset, File, Link, MemorySource, Object, OpenOptions, ReadArray, Result, Selection, Selector};
use h5_write::{Storage, Writer};

use crate::survey::limits;
use crate::{Target, files};

/// More objects would make each input slow, and repeat the same code.
const MOST_OBJECTS: usize = 12;
const MOST_ATTRIBUTES: usize = 3;

pub struct Edit;

impl Target for Edit {
    fn seeds(&self) -> Vec<Vec<u8>> {
        files::Hdf5.seeds()
    }

    fn run(&self, input: &[u8]) {
        _ = edit(input);
    }
}

pub fn reading() -> OpenOptions {
    File::options().fill_missing(true).limits(limits())
}

fn edit(input: &[u8]) -> Result<()> {
    let file = reading().open_source(MemorySource::new(input.to_vec()), "")?;
    let mut entries = Vec::from_iter(file.walk().take(200).flatten());
    // The input also chooses the edits, so that it always takes the same path.
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let mut rng = fastrand::Rng::with_seed(hasher.finish());
    rng.shuffle(&mut entries);
    entries.truncate(MOST_OBJECTS);

    let out = Writer::options().reading(reading()).chunk_cache(rng.usize(..4000)).edit_on(SmallDisk(input.to_vec()))?;
    let mut editor = Editor { out, rng };
    editor.change(b"/", &file.get("/")?);
    for entry in entries.iter().filter(|entry| matches!(entry.link(), Link::Hard(_))) {
        entry.open().iter().for_each(|object| editor.change(entry.path_bytes(), object));
    }
    for entry in &entries {
        editor.move_or_remove(entry.path_bytes());
    }
    editor.out.finish()
}

/// The first write to a contiguous dataset takes all its space, which a damaged shape can make any size.
pub struct SmallDisk(pub Vec<u8>);

impl Storage for SmallDisk {
    fn len(&self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        let stored = self.0.get(offset as usize..).and_then(|rest| rest.get(..bytes.len()));
        stored.map(|stored| bytes.copy_from_slice(stored)).ok_or(ErrorKind::UnexpectedEof.into())
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.set_len(offset.saturating_add(bytes.len() as u64).max(self.0.len() as u64))?;
        self.0[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        const CAPACITY: u64 = 16 << 20;
        if len > CAPACITY {
            return Err(ErrorKind::StorageFull.into());
        }
        self.0.resize(len as usize, 0);
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Editor {
    out: Writer,
    rng: fastrand::Rng,
}

impl Editor {
    fn change(&mut self, path: &[u8], object: &Object) {
        for attribute in object.attrs().into_iter().flatten().take(MOST_ATTRIBUTES) {
            let name = attribute.name_bytes();
            _ = match self.rng.u8(..4) {
                0 => self.out.remove_attr(path, name),
                1 => self.out.rename_attr(path, name, "renamed"),
                2 => self.out.set_attr(path, name, "replaced"),
                _ => Ok(()),
            };
        }
        for number in 0..self.count() {
            _ = self.out.set_attr(path, format!("new {number}"), number);
        }
        match object {
            Object::Group(_) => self.add_links(path),
            Object::Dataset(dataset) => self.change_elements(path, dataset),
            _ => {}
        }
        _ = match self.rng.u8(..8) {
            0 => self.out.flush(),
            1 => self.out.view(path).and_then(|view| view.attrs()).map(drop),
            _ => Ok(()),
        };
    }

    /// How often to repeat an edit, which is at times enough to make storage dense.
    fn count(&mut self) -> u8 {
        [0, 0, 1, 1, 1, 10][self.rng.usize(..6)]
    }

    fn add_links(&mut self, group: &[u8]) {
        for number in 0..self.count() {
            let path = [group, format!("/new {number}").as_bytes()].concat();
            _ = match self.rng.u8(..8) {
                0 => self.out.external_link(path, "other.h5", "/"),
                1 => self.out.dataset(path).write(["text".to_owned()]).map(drop),
                2 => self.out.hard_link(path, group),
                _ => self.out.soft_link(path, "/"),
            };
        }
    }

    fn change_elements(&mut self, path: &[u8], dataset: &Dataset) {
        let shape = dataset.shape();
        let mut any_element = || -> Selection {
            let starts = shape.iter().map(|&extent| self.rng.u64(..extent.max(1)));
            starts.map(|start| Selector::from(start..start + 1)).collect()
        };
        let from = any_element();
        let to = any_element();
        if let Ok(element) = dataset.read_slice_dyn(from) {
            _ = self.out.write_slice(path, &to, &element);
            _ = self.out.append(path, &element);
        }
        let change = |&extent: &u64| [extent / 2, extent, extent.saturating_add(3)][self.rng.usize(..3)];
        _ = self.out.resize(path, Vec::from_iter(shape.iter().map(change)));
        _ = match self.rng.u8(..6) {
            0 => self.out.view(path).and_then(|view| view.into_dataset()?.read_slice_dyn(to)).map(drop),
            1 => self.out.dataset("new scale").write([1]).and_then(|scale| self.out.attach_scale(path, 0, scale)),
            _ => Ok(()),
        };
    }

    fn move_or_remove(&mut self, path: &[u8]) {
        _ = match self.rng.u8(..6) {
            0 => self.out.rename(path, format!("moved {}", self.rng.u8(..))),
            1 => self.out.remove_with_scales(path, true),
            2 | 3 => self.out.remove(path),
            _ => Ok(()),
        };
    }
}
