//! Groups, links, attributes and dimension scales.

use h5_read::Link;
use h5_write::{ReadArray, Result, Writer};

use crate::{counting, in_each_format, values};

fn scattered_names(count: u32) -> Vec<String> {
    (0..count).map(|index| format!("{:x}", index.wrapping_mul(0x9e37_79b9))).collect()
}

#[test]
fn links_of_all_kinds_lead_where_they_should() -> Result<()> {
    let long = "x".repeat(65_535);
    let write = |out: &mut Writer| {
        let data = out.dataset("/a//b/./data").write([1u32, 2])?;
        let other = out.group(b"caf\xe9").create()?;
        out.hard_link((&other, "same"), &data)?;
        out.hard_link("a/b/up", "a")?;
        out.soft_link("a/soft", "b/data")?;
        out.soft_link("long/soft", &long)?;
        out.external_link("outside/link", "other.h5", "/data")
    };
    in_each_format(write, |file| {
        assert_eq!([values::<u32>(file, "a/b/up/b/data")?, values(file, "a/soft")?], [[1, 2]; 2]);
        assert_eq!(file.dataset(b"caf\xe9/same")?.id(), file.dataset("a/b/data")?.id());
        assert_eq!(file.link("long/soft")?, Link::Soft(long.clone().into()));
        assert_eq!(file.link("outside/link")?, Link::External { file: b"other.h5".into(), path: b"/data".into() });
        Ok(())
    })
}

#[test]
fn large_groups_grow_over_several_flushes() -> Result<()> {
    let names = scattered_names(3000);
    // Long enough for the heap to nest its indirect blocks, to skip blocks that are too small, and to hold huge objects.
    let target = |index: usize| "t".repeat(if index.is_multiple_of(500) { 3000 + index } else { 1 + index % 400 });
    let write = |out: &mut Writer| {
        out.group("ordered").track_order(true).create()?;
        names.iter().enumerate().try_for_each(|(index, name)| {
            out.soft_link(format!("plain/{name}"), target(index))?;
            out.soft_link(format!("ordered/{name}"), "/")?;
            if [3, 8, 9, 70, 2000, 2001].contains(&index) { out.flush() } else { Ok(()) }
        })
    };
    in_each_format(write, |file| {
        let plain = file.group("plain")?;
        let ordered = file.group("ordered")?;
        for (index, name) in names.iter().enumerate() {
            assert_eq!(plain.link(name)?, Link::Soft(target(index).into()));
        }
        assert_eq!(plain.entries()?.count(), names.len());
        assert!(ordered.entries_by_creation()?.map(|entry| entry.name().to_owned()).eq(names.iter().cloned()));
        Ok(())
    })
}

#[test]
fn attributes_of_any_size_and_number_can_be_replaced() -> Result<()> {
    let names = scattered_names(200);
    let write = |out: &mut Writer| {
        let ordered = out.group("ordered").track_attr_order(true).create()?;
        let large = out.dataset("large").write(0)?;
        for round in 0..4 {
            names[..50 * (round + 1)]
                .iter()
                .try_for_each(|name| out.set_attr(&ordered, name, format!("{name} {round}")))?;
            out.set_attr(&large, "table", counting(10_000 * round as u32))?;
            out.flush()?;
        }
        (0..30).try_for_each(|index| out.set_attr("/", format!("huge {index}"), counting(1100 + index)))
    };
    in_each_format(write, |file| {
        let attributes = file.group("ordered")?.attrs_by_creation()?;
        assert!(attributes.iter().map(|attribute| attribute.name()).eq(&names));
        for name in &names {
            assert_eq!(file.group("ordered")?.attr(name)?.read_scalar::<String>()?, format!("{name} 3"));
        }
        assert_eq!(file.dataset("large")?.attr("table")?.read::<u32>()?.into_vec(), counting(30_000));
        (0..30).try_for_each(|index| {
            file.attr(format!("huge {index}"))?.read::<u32>().map(|found| assert_eq!(found[..], counting(1100 + index)))
        })
    })
}

#[test]
fn a_header_of_any_size_keeps_its_address_as_it_grows_and_shrinks() -> Result<()> {
    let write = |out: &mut Writer| {
        for first in (0..500).step_by(7) {
            let group = out.group(first.to_string()).create()?;
            out.set_attr(&group, "bytes", vec![1u8; first])?;
        }
        out.flush()?;
        (0..500).step_by(7).try_for_each(|first| {
            out.set_attr(first.to_string(), "bytes", vec![2u8; first + first % 23].split_off(first.min(17)))
        })
    };
    in_each_format(write, |file| {
        (0..500).step_by(7).try_for_each(|first| {
            let found = file.group(first.to_string())?.attr("bytes")?.read::<u8>()?;
            assert_eq!(found[..], vec![2; first + first % 23 - first.min(17)]);
            Ok(())
        })
    })
}

#[test]
fn axes_have_scales_and_labels() -> Result<()> {
    let write = |out: &mut Writer| {
        out.dataset("time").write([0.0, 0.5])?;
        out.dataset("x").write([1, 2, 3])?;
        out.make_scale("time", "time")?;
        for name in ["u", "v"] {
            let field = out.dataset(name).shape([2, 3]).write(counting(6))?;
            out.attach_scale(&field, 0, "time")?;
            out.flush()?;
            out.attach_scale(&field, 1, "x")?;
            out.attach_scale(&field, 1, "x")?;
        }
        out.set_label("v", 1, "distance")
    };
    in_each_format(write, |file| {
        let v = file.dataset("v")?;
        let time = file.dataset("time")?;
        assert_eq!((v.scales(0)?[0].id(), v.scales(1)?.len()), (time.id(), 1));
        assert_eq!((time.scale_name()?.as_deref(), v.label(1)?.as_deref()), (Some("time"), Some("distance")));
        assert_eq!(time.attr("REFERENCE_LIST")?.field("dimension")?.read::<i32>()?[..], [0, 0]);
        Ok(())
    })
}
