//! The options of `#[derive(Element)]`, and the everyday types of fields.

use std::marker::PhantomData;

use array_core::{DType, DynArray, Element, ErrorKind, ReadArray, Result};

fn message<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}

#[derive(Element, Debug, PartialEq)]
struct Old {
    id: u8,
}

#[test]
fn defaults_stand_in_for_missing_members_at_any_depth() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    struct Numbers {
        #[element(default = -1.5)]
        gain: f32,
        id: u16,
    }
    #[derive(Element, Debug, PartialEq)]
    struct Texts {
        #[element(default = vec![1, 2])]
        counts: Vec<u8>,
        #[element(default = "none")]
        label: String,
    }
    let old = DynArray::new((0..=255).cycle().take(70_000).map(|id| Old { id }).collect::<Vec<_>>())?;
    let texts = || Texts { counts: vec![1, 2], label: "none".into() };
    assert!(
        old.read::<Numbers>()?
            .into_iter()
            .zip(0..)
            .all(|(new, at)| new == Numbers { gain: -1.5, id: (at % 256) as u16 })
    );
    assert_eq!(old.read::<Texts>()?.iter().filter(|new| **new == texts()).count(), 70_000);

    let nested = DynArray::new((Old { id: 1 }, [Old { id: 2 }], vec![Old { id: 3 }]))?;
    let (first, [second], third): (Numbers, [Texts; 1], Vec<Numbers>) = nested.read_scalar()?;
    assert_eq!((first.gain, second, &third[..]), (-1.5, texts(), &[Numbers { gain: -1.5, id: 3 }][..]));
    assert!(message(old.astype_checked(&DType::of::<Numbers>())).contains("\"gain\" is missing"));
    Ok(())
}

#[test]
fn a_stored_member_of_the_wrong_type_does_not_get_the_default() -> Result<()> {
    #[derive(Element, Debug)]
    struct New {
        #[element(default)]
        id: String,
    }
    assert!(message(DynArray::new(Old { id: 1 })?.read::<New>()).contains("member \"id\""));
    Ok(())
}

#[test]
fn some_never_turns_into_none() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    struct Gaps {
        #[element(none = u8::MAX)]
        count: Option<u8>,
        #[element(none = -9999.0)]
        level: Option<f32>,
    }
    let stored = DynArray::new([Gaps { count: None, level: Some(f32::NAN) }, Gaps { count: Some(0), level: None }])?;
    assert_eq!(stored.to_string(), "[{count: 255, level: NaN}, {count: 0, level: -9999}]");
    let read = stored.read::<Gaps>()?;
    assert!(read[0].count.is_none() && read[0].level.is_some_and(f32::is_nan));
    assert_eq!(read[1], Gaps { count: Some(0), level: None });
    assert!(message(DynArray::new(Gaps { count: Some(255), level: None })).starts_with("member \"count\": a `Some`"));
    assert_eq!(DynArray::new(Some(f64::NAN)).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(DynArray::new([-f32::NAN, 0.5])?.read::<Option<f64>>()?[..], [None, Some(0.5)]);
    Ok(())
}

#[test]
fn none_is_found_in_floats_of_another_width() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    struct Wide(#[element(none = -999.9)] Option<f64>);
    #[derive(Element, Debug, PartialEq)]
    struct Narrow(#[element(none = -999.9)] Option<f32>);
    #[derive(Element, Debug, PartialEq)]
    struct Huge(#[element(none = f64::MAX)] Option<f64>);

    let singles = DynArray::new([-999.9f32, 1.0])?;
    let swapped = singles.clone().astype(&DType::of::<f32>().with_order(array_core::ByteOrder::Big))?;
    assert_eq!(singles.read::<Wide>()?[..], [Wide(None), Wide(Some(1.0))]);
    assert_eq!(swapped.read_scalar::<[Wide; 2]>()?, [Wide(None), Wide(Some(1.0))]);
    assert_eq!(DynArray::new([(-999.9f32, "a")])?.read::<(Wide, String)>()?[0].0, Wide(None));
    assert_eq!(DynArray::new([-999.9f64, 1.0])?.checked().read::<Narrow>()?[..], [Narrow(None), Narrow(Some(1.0))]);
    assert_eq!(DynArray::new(Wide(None))?.astype_checked(singles.dtype())?.read_scalar::<f32>()?, -999.9);
    assert_eq!(DynArray::new(f32::INFINITY)?.read_scalar::<Huge>()?, Huge(Some(f64::INFINITY)));
    Ok(())
}

#[derive(Element, Debug, PartialEq)]
#[element(with = as_number)]
enum Trigger {
    Manual,
    Channel(u8),
}

mod as_number {
    use super::Trigger;

    pub type Stored = i16;

    pub fn to_stored(trigger: &Trigger) -> Result<i16, String> {
        Ok(if let Trigger::Channel(channel) = trigger { (*channel).into() } else { -1 })
    }

    pub fn from_stored(number: i16) -> Result<Trigger, String> {
        match number {
            -1 => Ok(Trigger::Manual),
            _ => number.try_into().map(Trigger::Channel).map_err(|_| format!("{number} is no trigger")),
        }
    }
}

#[test]
fn a_whole_type_is_stored_as_another() -> Result<()> {
    assert_eq!(DynArray::new([Trigger::Manual, Trigger::Channel(4)])?.read::<i16>()?[..], [-1, 4]);
    assert_eq!(DynArray::new([4i8, -1])?.read::<Trigger>()?[..], [Trigger::Channel(4), Trigger::Manual]);
    assert_eq!(message(DynArray::new(300i16)?.read::<Trigger>()), "300 is no trigger");
    Ok(())
}

#[test]
fn only_stored_fields_need_to_be_elements() -> Result<()> {
    struct Tag;
    #[derive(Element)]
    struct Id<T>(u32, #[element(skip)] PhantomData<T>);
    #[derive(Element)]
    struct Sample<T, const N: usize> {
        #[element(default)]
        value: Option<T>,
        #[element(skip, default = 5)]
        retries: u8,
        ids: [Id<Tag>; N],
    }
    let stored = DynArray::new(Sample { value: Some(0.5f32), retries: 0, ids: [Id(7, PhantomData)] })?;
    assert_eq!(stored.to_string(), "{value: 0.5, ids: [7]}");
    let Sample { value, retries, ids } = stored.read_scalar::<Sample<f64, 1>>()?;
    assert_eq!((value, retries, ids[0].0), (Some(0.5), 5, 7));
    Ok(())
}

#[test]
fn a_packed_struct_and_one_from_a_macro_take_options() -> Result<()> {
    macro_rules! packed {
        ($level:ty) => {
            #[derive(Element)]
            #[repr(C, packed)]
            struct Packed(u8, #[element(none = 0)] $level);
        };
    }
    packed!(Option<u32>);
    assert_eq!(DynArray::new([Packed(1, None), Packed(2, Some(3))])?.read::<(u8, u32)>()?[..], [(1, 0), (2, 3)]);
    Ok(())
}

#[test]
fn tuples_match_by_name_or_else_by_position() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    struct Pair(u8, String);
    #[derive(Element)]
    struct Swapped(#[element(rename = "f1")] String, #[element(rename = "f0")] u8);

    let named = DynArray::from_fields((), [("id", DynArray::new(3u8)?), ("name", DynArray::new("c")?)])?;
    assert_eq!(named.read_scalar::<Pair>()?, Pair(3, "c".into()));
    assert_eq!(DynArray::new(Swapped("c".into(), 3))?.read_scalar::<(u8, char)>()?, (3, 'c'));
    assert_eq!(DynArray::new((4, "d"))?.astype_checked(named.dtype())?.to_string(), r#"{id: 4, name: "d"}"#);
    assert!(message(named.read::<(u8,)>()).contains("\"f0\" is missing"));
    Ok(())
}

#[test]
fn a_longer_string_is_no_character() -> Result<()> {
    assert_eq!(message(DynArray::new("ab")?.read::<char>()), "a string of 2 characters is no `char`");
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_path_keeps_bytes_that_are_not_utf8() -> Result<()> {
    use std::os::unix::ffi::OsStrExt;
    let path = std::path::Path::new(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    assert_eq!(DynArray::new(path)?.read_scalar::<Vec<u8>>()?, b"caf\xe9");
    assert_eq!(DynArray::new(path)?.read_scalar::<std::path::PathBuf>()?, path);
    Ok(())
}

#[test]
fn enums_read_as_their_names() -> Result<()> {
    #[derive(Element)]
    #[repr(u8)]
    enum State {
        Idle = 2,
    }
    assert_eq!(DynArray::new([(1, State::Idle)])?.read::<(i32, String)>()?[0].1, "Idle");
    let unnamed = DynArray::from_bytes((), DType::of::<State>(), vec![3])?;
    assert_eq!(message(unnamed.read::<String>()), "the value 3 has no name in its enum");
    Ok(())
}
