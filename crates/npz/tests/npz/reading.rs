use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use npz::ErrorKind::{Corrupt, InvalidInput, NotFound, Unsupported};
use npz::{Compression, File, FileSource, ReadArray, Result, Source, sel};

use crate::{ARCHIVES, archive, assert_error, fixture, grid, open, wave};

#[test]
fn numpys_archives_are_read_whole_and_in_slices() -> Result<()> {
    for name in ARCHIVES {
        let file = File::open(fixture(name))?;
        assert_eq!(file.array("names.npy")?.read::<String>()?[..], ["Tromsø", ""]);
        assert_eq!(file.array("wave")?.read::<f32>()?[..], wave());
        for array in [file.array("grid")?, file.array("fortran")?] {
            assert_eq!(array.read_slice::<i64>(sel![1, [2, 0], 1..3])?[..], [21, 22, 13, 14]);
            assert_eq!(array.read_slice::<i32>(sel![0, 0])?[..], [0, 1, 2, 3]);
            assert_eq!(array.read::<i32>()?[..], grid());
        }
        assert_eq!(file.array("fortran")?.in_stored_order().read::<i32>()?[..3], [0, 12, 4]);
    }
    assert_eq!(File::open(fixture("zip64.npz"))?.array("fortran")?.read::<i32>()?[..], grid());
    assert_eq!(File::open(fixture("no_members.npz"))?.members().len(), 0);
    Ok(())
}

#[test]
fn members_are_arrays_by_content_and_names_stay_names() -> Result<()> {
    let file = File::open(fixture("mixed.npz"))?;
    let listed: Vec<_> = file.members().map(|member| (member.name().to_owned(), member.is_array().unwrap())).collect();
    let expected = [("run 1/größe", true), ("../up", true), ("bare", true), ("text", false)];
    assert_eq!(listed, expected.map(|(name, is_array)| (name.to_owned(), is_array)));
    assert_eq!(file.array("../up")?.read::<i32>()?[..], grid());
    let mut text = String::new();
    file.member("text")?.reader()?.read_to_string(&mut text)?;
    assert_eq!(text, "no array");
    assert_error(file.array("text").err(), Corrupt, "mixed.npz: member \"text.npy\": not an .npy file");
    assert_error(file.array("bare.npy").err(), NotFound, "mixed.npz: no member is named \"bare.npy\"");
    Ok(())
}

#[test]
fn members_tell_how_and_where_they_are_stored() -> Result<()> {
    let array = File::open(fixture("stored.npz"))?.array("wave")?;
    let member = array.member();
    let offset = array.offset_in_archive().unwrap() as usize;
    assert_eq!((member.compression(), member.size(), member.stored_size()), (Compression::Stored, 12_128, 12_128));
    assert_eq!(std::fs::read(fixture("stored.npz"))?[offset + 8..][..4], 2f32.to_le_bytes());
    assert_error(array.view().err(), InvalidInput, "in memory");
    let array = File::open(fixture("deflated.npz"))?.array("wave")?;
    assert_eq!((array.member().compression(), array.offset_in_archive()), (Compression::Deflated, None));
    assert_error(array.view().err(), InvalidInput, "compressed");
    Ok(())
}

#[test]
fn an_object_array_leaves_the_other_members_readable() -> Result<()> {
    let file = File::open(fixture("refused/objects.npz"))?;
    assert_error(file.array("objects").err(), Unsupported, "member \"objects.npy\": .npy header: an object array");
    file.member("objects")?.verify()?;
    assert_eq!(file.array("grid")?.read::<i32>()?[..], grid());
    Ok(())
}

#[test]
fn many_threads_share_an_archive_and_an_array() -> Result<()> {
    let file = File::open(fixture("deflated.npz"))?;
    let arrays = file.read_arrays::<f64>(["wave", "fortran", "grid"])?;
    assert_eq!(arrays.iter().map(|array| array[array.len() - 1]).collect::<Vec<_>>(), [238.0, 23.0, 23.0]);
    let array = file.array("wave")?;
    let wave = wave();
    let read_rows =
        || (0..60).for_each(|row| assert_eq!(array.read_slice::<f32>(sel![row]).unwrap()[..], wave[row * 50..][..50]));
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(read_rows))));
    Ok(())
}

/// Adds up the bytes that are read.
struct Metered(Vec<u8>, AtomicUsize);

impl Source for Metered {
    fn len(&self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.1.fetch_add(buffer.len(), Ordering::Relaxed);
        (&self.0[offset as usize..]).read(buffer)
    }
}

#[test]
fn blocks_in_c_order_take_one_pass_and_a_stored_slice_only_its_bytes() -> Result<()> {
    let values: Vec<u32> = (0..2_000_000).collect();
    let bytes = archive(|writer| {
        writer.array("deflated").deflate(0).write(&values).and(writer.array("stored").write(&values))
    })?;
    let source = Arc::new(Metered(bytes, AtomicUsize::new(0)));
    let file = File::options().open_source(source.clone(), "metered")?;
    let taken = || source.1.swap(0, Ordering::Relaxed);
    for array in [file.array("deflated")?, file.array("stored")?] {
        let mut found = Vec::new();
        taken();
        for block in array.blocks(80_000) {
            found.extend(array.read_slice::<u32>(block.selection())?);
        }
        // The last quarter of a stored member is read early too, for the checksum.
        assert!(found == values && (8_000_000..10_200_000).contains(&taken()));
    }
    let stored = File::options().open_source(source.clone(), "metered")?.array("stored")?;
    taken();
    assert_eq!((&stored.read_slice::<u32>(sel![500..502])?[..], taken()), (&[500, 501][..], 8));
    Ok(())
}

#[test]
fn direct_reads_find_members_off_block_boundaries() -> Result<()> {
    for name in ARCHIVES {
        match FileSource::open_direct(fixture(name)) {
            Ok(source) => {
                assert_eq!(File::options().open_source(source, name)?.array("wave")?.read::<f32>()?[..], wave())
            }
            refused => assert_error(refused.err(), Unsupported, "direct I/O"),
        }
    }
    Ok(())
}

#[test]
fn other_files_are_no_archives() -> Result<()> {
    assert_error(File::open(fixture("c_order.npy")).err(), Corrupt, "c_order.npy: not an .npz archive");
    assert_error(open(Vec::new()).err(), Corrupt, "not an .npz archive");
    Ok(())
}

/// The expected values are what `np.load` gives for each name.
#[test]
fn repeated_names_are_resolved_as_in_numpy() -> Result<()> {
    let names = ["first", "other", "fir_t", "o"];
    let mut bytes = archive(|writer| (0u8..).zip(names).try_for_each(|(value, name)| writer.array(name).write(value)))?;
    for (old, new) in [(b"fir_t".as_slice(), b"first"), (b"o.npy", b"other")] {
        while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
            bytes[at..][..new.len()].copy_from_slice(new);
        }
    }
    let file = open(bytes)?;
    let expected = [("first", 2), ("other.npy", 1), ("other", 3)];
    assert_eq!(file.members().len(), expected.len());
    for (member, (name, value)) in file.members().zip(expected) {
        assert_eq!((member.name(), member.array()?.read_scalar::<u8>()?), (name, value));
        assert_eq!(file.array(name)?.read_scalar::<u8>()?, value);
    }
    assert_eq!(file.array("first.npy")?.read_scalar::<u8>()?, 2);
    Ok(())
}
