//! What is copied, and where it goes.

use h5_read::Link;
use h5_write::{DType, DynArray, Error, ErrorKind};

use crate::*;

fn original() -> Result<File> {
    built(|out| {
        let kelvin = out.datatype("types/kelvin").create(DType::of::<f32>())?;
        out.dataset("run/b").dtype(&kelvin).write([1.5f32, 2.5])?;
        out.dataset("run/a").dtype(&kelvin).write([3.5f32])?;
        out.dataset("run/inner/c").write([7, 8, 9])?;
        out.dataset("other").write([4, 5])?;
        out.set_attr("run", "number", 7)?;
        out.set_attr("run/inner", "depth", 2)?;
        out.hard_link("run/again", "run/b")?;
        out.hard_link("run/inner/up", "run")?;
        out.soft_link("run/soft", "/other")?;
        out.soft_link("run/dangling", "/nothing")
    })
}

#[test]
fn a_tree_goes_beside_what_the_writer_holds() -> Result<()> {
    let source = original()?.get("run")?;
    let copy = built(|out| {
        out.dataset("own").write([1])?;
        out.copy("backups/first", &source).create()?;
        out.copy("second", &source).create().map(drop)
    })?;
    assert_eq!(values::<i32>(&copy, "own")?, [1]);
    assert_ne!(copy.get("backups/first/b")?.id(), copy.get("second/b")?.id());
    let run = copy.group("backups/first")?;
    let names: Vec<_> = run.entries_by_creation()?.map(|entry| entry.name().to_owned()).collect();
    assert_eq!(names, ["b", "a", "inner", "again", "soft", "dangling"]);
    assert_eq!(values::<i32>(&copy, "backups/first/inner/c")?, [7, 8, 9]);
    assert_eq!(attribute::<i32>(&copy, "backups/first", "number")?, [7]);
    assert_eq!((run.get("again")?.id(), run.get("inner/up")?.id()), (run.get("b")?.id(), run.id()));
    assert_eq!(run.link("soft")?, Link::Soft(b"/other".into()));
    let [a, b] = ["a", "b"].map(|name| run.dataset(name).unwrap().committed_type().unwrap().unwrap().id());
    assert_eq!(a, b);
    Ok(())
}

#[test]
fn a_group_that_exists_takes_the_members_and_attributes() -> Result<()> {
    let source = original()?.group("run")?;
    let copy = built(|out| {
        let group = out.group("merged").create()?;
        out.dataset("merged/own").write([1])?;
        assert_eq!(out.copy(&group, &source).only(["a"]).create()?, group);
        Ok(())
    })?;
    assert_eq!(paths(&copy), ["/merged", "/merged/a", "/merged/own"]);
    assert_eq!(attribute::<i32>(&copy, "merged", "number")?, [7]);
    Ok(())
}

#[test]
fn h5pys_options_are_honoured() -> Result<()> {
    let source = original()?.get("run")?;
    let links = fixture("external_links.h5")?;
    let copy = built(|out| {
        out.copy("shallow", &source).shallow(true).create()?;
        out.copy("bare", &source).without_attrs(true).create()?;
        out.copy("expanded", &source).expand_soft(true).create().map(drop)
    })?;
    assert_eq!((copy.group("shallow/inner")?.entries()?.len(), values::<f32>(&copy, "shallow/a")?), (0, vec![3.5]));
    assert_eq!(attribute::<i32>(&copy, "shallow/inner", "depth")?, [2]);
    assert!(copy.get("bare")?.attrs()?.is_empty() && copy.get("bare/inner")?.attrs()?.is_empty());
    assert_eq!(values::<i32>(&copy, "expanded/soft")?, [4, 5]);
    assert_eq!(copy.link("expanded/dangling")?, Link::Soft(b"/nothing".into()));

    let is_external = |entry: &h5_read::Entry| matches!(entry.link(), Link::External { .. });
    let link = links.entries()?.filter(is_external).find(|entry| entry.open().is_ok()).unwrap();
    assert_eq!(&copied(&links, |copy| copy)?.0.link(link.name())?, link.link());
    let expanded = copied(&links, |copy| copy.expand_external(true))?.0;
    assert!(matches!(expanded.link(link.name())?, Link::Hard(_)));
    Ok(())
}

#[test]
fn paths_can_be_picked_and_excluded() -> Result<()> {
    let file = original()?;
    let (copy, _) = copied(&file, |copy| copy.only(["run/inner/c", "/other", "run//inner"]).exclude(["run/inner/up"]))?;
    assert_eq!(paths(&copy), ["/other", "/run", "/run/inner", "/run/inner/c"]);
    assert_eq!(attribute::<i32>(&copy, "run", "number")?, [7]);
    assert_eq!(paths(&copied(&file, |copy| copy.exclude(["run", "types/kelvin"]))?.0), ["/other", "/types"]);
    Ok(())
}

#[test]
fn progress_adds_up_to_what_was_announced() -> Result<()> {
    let mut out = Writer::in_memory();
    let mut announced = Vec::new();
    let mut done = 0;
    let count = |event: CopyEvent<'_>| {
        match event {
            CopyEvent::Elements { path, bytes, .. } => announced.push((path.to_vec(), bytes)),
            CopyEvent::Progress(bytes) => done += bytes,
            _ => {}
        }
        Ok(())
    };
    out.copy("c", &original()?.dataset("run/inner/c")?).on_event(count).create()?;
    assert_eq!((announced, done), (vec![(b"/run/inner/c".to_vec(), 12)], 12));
    Ok(())
}

#[test]
fn a_cancelled_copy_leaves_no_name_and_a_usable_writer() -> Result<()> {
    let source = original()?.get("run")?;
    let cancel = |event: CopyEvent<'_>| match event {
        CopyEvent::Progress(_) => Err(Error::new(ErrorKind::Limit, "enough")),
        _ => Ok(()),
    };
    let copy = built(|out| {
        assert_eq!(out.copy("a/b", &source).on_event(cancel).create().unwrap_err().to_string(), "enough");
        out.copy_array("x", &DynArray::new([1, 2])?).create().map(drop)
    })?;
    assert_eq!((paths(&copy), values::<i32>(&copy, "x")?), (vec!["/x".to_owned()], vec![1, 2]));
    Ok(())
}

#[test]
fn mistakes_are_refused_before_anything_is_made() -> Result<()> {
    let file = original()?;
    let dataset = file.dataset("other")?;
    let copy = built(|out| {
        out.dataset("taken").write([1])?;
        let kind = |copy: CopyBuilder<'_>| copy.create().unwrap_err().kind();
        assert_eq!(kind(out.copy("taken", &file)), ErrorKind::InvalidInput);
        assert_eq!(kind(out.copy("/", &dataset)), ErrorKind::InvalidInput);
        assert_eq!(kind(out.copy("a", &dataset).only(["x"])), ErrorKind::InvalidInput);
        assert_eq!(kind(out.copy("a", &dataset).chunks([1]).contiguous()), ErrorKind::InvalidInput);
        assert_eq!(kind(out.copy("a", &file).only(["nothing"])), ErrorKind::NotFound);
        assert_eq!(kind(out.copy("a", &file).exclude(["nothing"])), ErrorKind::NotFound);
        Ok(())
    })?;
    assert_eq!(paths(&copy), ["/taken"]);
    Ok(())
}

#[test]
fn a_missing_virtual_source_is_named() -> Result<()> {
    let strict = fixture("virtual_missing_sources.h5")?;
    assert!(copied(&strict, |copy| copy).unwrap_err().to_string().contains("is missing"));
    let file = File::options().fill_missing(true).open(strict.filename())?;
    let datasets = file.entries()?.filter_map(|entry| entry.open().ok()?.into_dataset().ok());
    let missing: Vec<_> = datasets.flat_map(|dataset| dataset.missing_sources().unwrap()).collect();
    let (_, notes) = copied(&file, |copy| copy)?;
    assert!(!missing.is_empty());
    assert!(missing.iter().all(|source| notes.iter().any(|note| note.contains(source.file_name()))), "{notes:?}");
    Ok(())
}
