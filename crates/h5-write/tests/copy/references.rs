//! References lead to the copies of their targets, which can come along.

use h5_write::{DType, Reference, ReferenceKind, sel};

use crate::*;

fn targets(file: &File, references: Vec<Reference>) -> Vec<String> {
    let path = |reference| file.dereference(reference).map_or("null".to_owned(), |target| target.path().to_owned());
    references.iter().map(path).collect()
}

/// Laid out as MATLAB does: a cell holds a number and a struct, whose member is a cell too.
fn cells() -> Result<File> {
    built(|out| {
        for (path, value) in [("#refs#/a", 1), ("#refs#/b", 2), ("#refs#/unused", 3), ("#subsystem#/MCOS", 4)] {
            out.dataset(path).write([value])?;
        }
        let inner = [out.reference("#refs#/b")?];
        out.dataset("#refs#/s/member").write(inner)?;
        let outer = [out.reference("#refs#/a")?, out.reference("#refs#/s")?, Reference::default()];
        out.dataset("cells").write(outer)?;
        out.dataset("object").write([0])?;
        out.set_attr("object", "MATLAB_object_decode", 3)
    })
}

#[test]
fn what_is_referred_to_comes_along() -> Result<()> {
    let (copy, notes) = copied(&cells()?, |copy| copy.only(["cells"]).expand_refs(true))?;
    assert_eq!(paths(&copy), ["/#refs#", "/#refs#/a", "/#refs#/b", "/#refs#/s", "/#refs#/s/member", "/cells"]);
    assert_eq!(targets(&copy, values(&copy, "cells")?), ["/#refs#/a", "/#refs#/s", "null"]);
    assert_eq!(targets(&copy, values(&copy, "#refs#/s/member")?), ["/#refs#/b"]);
    assert_eq!((values::<i32>(&copy, "#refs#/b")?, notes), (vec![2], vec![]));
    let (copy, _) = copied(&cells()?, |copy| copy.only(["object"]).expand_refs(true))?;
    assert_eq!(paths(&copy), ["/#subsystem#", "/#subsystem#/MCOS", "/object"]);
    Ok(())
}

#[test]
fn references_to_what_is_left_out_become_null() -> Result<()> {
    let (copy, notes) = copied(&cells()?, |copy| copy.only(["cells"]))?;
    assert_eq!(targets(&copy, values(&copy, "cells")?), ["null"; 3]);
    assert_eq!(notes, ["/cells: references to what is not copied become null: 2"]);
    let (copy, notes) = copied(&cells()?, |copy| copy.only(["cells"]).exclude(["#refs#/s"]).expand_refs(true))?;
    assert_eq!(paths(&copy), ["/#refs#", "/#refs#/a", "/cells"]);
    assert_eq!(notes, ["/cells: references to what is not copied become null: 1"]);
    Ok(())
}

#[test]
fn targets_outside_the_source_keep_their_paths_where_those_are_free() -> Result<()> {
    let source = cells()?.get("cells")?;
    let copy = built(|out| {
        out.dataset("#refs#/a").write([9])?;
        out.copy("new", &source).expand_refs(true).create().map(drop)
    })?;
    assert_eq!(targets(&copy, values(&copy, "new")?), ["/#refs#/a_1", "/#refs#/s", "null"]);
    assert_eq!((values::<i32>(&copy, "#refs#/a")?, values::<i32>(&copy, "#refs#/a_1")?), (vec![9], vec![1]));
    Ok(())
}

#[test]
fn a_reference_to_a_parent_does_not_bring_its_other_members() -> Result<()> {
    let file = built(|out| {
        out.dataset("g/big").write([1, 2, 3, 4])?;
        let parent = out.reference("g")?;
        let part = out.region_reference("g/big", sel![1..3])?;
        out.dataset("g/x").write([0])?;
        out.dataset("g/y").dtype(DType::reference(ReferenceKind::Region)).write([part])?;
        out.set_attr("g/x", "parent", parent)
    })?;
    let (copy, _) = copied(&file, |copy| copy.only(["g/x"]).expand_refs(true))?;
    assert_eq!(paths(&copy), ["/g", "/g/x"]);
    assert_eq!(targets(&copy, attribute(&copy, "g/x", "parent")?), ["/g"]);
    let (copy, _) = copied(&file, |copy| copy.only(["g/y"]).expand_refs(true))?;
    let region = copy.region(&values(&copy, "g/y")?[0])?;
    assert_eq!(region.dataset().read_slice::<i32>(region.selection()?)?.into_vec(), [2, 3]);
    Ok(())
}

#[test]
fn a_scale_forgets_the_users_that_are_left_out() -> Result<()> {
    let file = built(|out| {
        for name in ["depth", "salt", "heat"] {
            out.dataset(name).write([1, 2])?;
        }
        out.make_scale("depth", "below the surface")?;
        ["salt", "heat"].into_iter().try_for_each(|name| out.attach_scale(name, 0, "depth"))
    })?;
    let (copy, notes) = copied(&file, |copy| copy.only(["heat"]).expand_refs(true))?;
    let users = copy.get("depth")?.attr("REFERENCE_LIST")?.field("dataset")?.read()?.into_vec();
    assert_eq!((targets(&copy, users), notes), (vec!["/heat".to_owned()], vec![]));
    let (copy, _) = copied(&file, |copy| copy.only(["depth"]).expand_refs(true))?;
    assert_eq!((paths(&copy).len(), copy.get("depth")?.has_attr("REFERENCE_LIST")?), (1, false));
    // The file is not netCDF's, so nothing of the scale stays.
    assert_eq!(paths(&copied(&file, |copy| copy.exclude(["depth"]))?.0), ["/heat", "/salt"]);
    Ok(())
}

#[test]
fn a_fill_value_refers_to_the_copy_of_its_target() -> Result<()> {
    let file = built(|out| {
        let empty = out.dataset("#refs#/a").write([0])?;
        let fill = out.reference(&empty)?;
        out.dataset("cells").shape([2]).chunks([1]).fill_value(fill).create::<Reference>().map(drop)
    })?;
    let (copy, notes) = copied(&file, |copy| copy.only(["cells"]).expand_refs(true))?;
    assert_eq!((targets(&copy, values(&copy, "cells")?), notes), (vec!["/#refs#/a".to_owned(); 2], vec![]));
    Ok(())
}
