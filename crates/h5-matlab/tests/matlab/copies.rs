//! A copy has the items and objects of the values that it has, and no others.

use array_core::MemorySource;

use crate::*;

fn copied(choose: impl FnOnce(h5::CopyBuilder<'_>) -> h5::CopyBuilder<'_>) -> Result<(File, Vec<u8>)> {
    let source = h5::File::open(OBJECTS)?;
    let mut out = h5::Writer::options().like(&source)?.in_memory()?;
    choose(out.copy("/", &source)).create()?;
    let bytes = out.into_bytes()?;
    Ok((File::new(&h5::File::options().open_source(MemorySource::new(bytes.clone()), "copy.mat")?), bytes))
}

#[test]
fn what_is_excluded_leaves_no_contents() -> Result<()> {
    let (copy, bytes) = copied(|copy| copy.exclude(["secret", "runs/label", "log"]))?;
    assert_eq!(
        ["not for others", "second", "Tromsø", "last"].map(|text| spells(&bytes, text)),
        [false, false, false, true]
    );
    assert_eq!(members(&copy, "runs")?, ["gain"]);
    assert_eq!(values::<String>(&copy, "mixed/1")?, ["text"]);
    assert_eq!(values::<String>(&copy, "grades")?, ["low", "", "high", "low"]);
    Ok(())
}

#[test]
fn a_picked_table_brings_its_own_objects_only() -> Result<()> {
    let (copy, bytes) = copied(|copy| copy.only(["log"]).expand_refs(true))?;
    assert!(!spells(&bytes, "not for others"));
    assert_eq!(copy.variable("log")?.array()?.field("site name")?.read::<String>()?[1], "Tromsø");
    Ok(())
}

#[test]
fn cells_go_into_a_file_with_cells_and_objects_only_into_one_without() -> Result<()> {
    let source = File::open(OBJECTS)?;
    let mut out = in_memory()?;
    out.write("own", &texts(&["mine"]))?;
    let mut editor = Editor::new(out.hdf5());
    editor.copy("s/gains", &source.variable("runs/gain")?, |copy| copy.create())?;
    editor.copy("s/mixed", &source.variable("mixed")?, |copy| copy.create())?;
    let refusal = editor.copy("words", &source.variable("words")?, |copy| copy.create()).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unsupported, "{refusal}");
    let file = view(out.hdf5())?;
    assert_eq!(
        (file.names()?, members(&file, "s")?),
        (vec!["own".into(), "s".into()], vec!["gains".into(), "mixed".into()])
    );
    assert_eq!(
        (values::<f64>(&file, "s/gains")?, values::<String>(&file, "s/mixed/1")?),
        (vec![0.5, 2.0], vec!["text".into()])
    );
    Ok(())
}
