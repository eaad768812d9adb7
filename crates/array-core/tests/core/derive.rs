//! `#[derive(Element)]`.

use array_core::{DType, DynArray, Element, ErrorKind, ReadArray, Result, ToArray};

#[derive(Element, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Quality {
    Good,
    #[element(rename = "not good")]
    Suspect = 7,
}

#[derive(Element, Clone, Debug, PartialEq)]
struct Metres(f32);

#[derive(Element, Clone, Debug, PartialEq)]
struct Site<T> {
    height: T,
    names: [String; 2],
}

#[derive(Element, Clone, Debug, PartialEq)]
struct Sample {
    r#type: Quality,
    #[element(rename = "where")]
    site: Site<Metres>,
    valid: bool,
}

fn samples() -> [Sample; 2] {
    let site = |height, a: &str, b: &str| Site { height: Metres(height), names: [a.into(), b.into()] };
    [
        Sample { r#type: Quality::Suspect, site: site(1.5, "Tromsø", ""), valid: true },
        Sample { r#type: Quality::Good, site: site(-2.0, "a", "Bodø"), valid: false },
    ]
}

fn with_fixed_strings(array: impl ToArray) -> Result<DType> {
    let array = array.to_raw()?;
    let mut widths = array_core::internal::TextWidths::new(array.dtype());
    widths.measure(&array);
    widths.fitting_dtype()
}

#[test]
#[cfg(target_endian = "little")]
fn a_struct_is_a_packed_record() -> Result<()> {
    let dtype = DType::of::<Sample>();
    let text = "{type: enum |u1 {Good = 0, not good = 7}, where: {height: <f4, names: string[2]}, valid: bool}";
    assert_eq!((dtype.to_string().as_str(), dtype.size()), (text, 38));
    assert_eq!(with_fixed_strings(samples())?.to_string(), text.replace("string", "<U6"));
    Ok(())
}

#[test]
fn members_match_by_name_and_may_be_left_out() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    struct Part {
        valid: u8,
        r#where: Site<f64>,
    }
    let array = DynArray::new(samples())?;
    let fixed = array.clone().astype(&with_fixed_strings(&array)?)?;
    for array in [array, fixed] {
        assert_eq!(array.read::<Sample>()?[..], samples());
        assert_eq!(
            array.read::<Part>()?[0],
            Part { valid: 1, r#where: Site { height: 1.5, names: ["Tromsø".into(), "".into()] } }
        );
        assert_eq!(array.field("where")?.field("names")?.read::<Vec<String>>()?[1], ["a", "Bodø"]);
        let error = array.read::<Site<f32>>().unwrap_err();
        assert!(
            error.kind() == ErrorKind::TypeMismatch && error.to_string().contains("\"height\" is missing"),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn enums_match_by_name_and_plain_integers_by_value() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    enum Renumbered {
        Good = -5,
    }
    assert_eq!(DynArray::new(Quality::Good)?.read_scalar::<Renumbered>()?, Renumbered::Good);
    assert_eq!(DynArray::new([7i64, 0])?.read::<Quality>()?[..], [Quality::Suspect, Quality::Good]);
    assert_eq!(DynArray::new(Quality::Suspect)?.read_scalar::<u8>()?, 7);
    Ok(())
}

#[test]
fn invalid_bytes_never_become_an_invalid_value() -> Result<()> {
    assert!(DynArray::new(263)?.read::<Quality>().is_err());
    assert!(DynArray::from_bytes([1], DType::of::<Quality>(), vec![3])?.read::<Quality>().is_err());
    assert_eq!(
        DynArray::from_bytes([2], DType::of::<bool>(), vec![0, 2])?
            .read::<bool>()?
            .iter()
            .map(|&b| b as u8)
            .sum::<u8>(),
        1
    );
    Ok(())
}

#[test]
fn records_keep_their_values_while_the_pages_behind_them_are_released() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    struct Trace {
        is_valid: bool,
        samples: [u64; 125],
    }
    let traces: Vec<_> = (1..14_000).map(|number| Trace { is_valid: true, samples: [!number; 125] }).collect();
    assert!(DynArray::new(&traces)?.read::<Trace>()?[..] == traces);
    Ok(())
}

#[test]
fn values_of_any_length_survive_the_steps_of_a_long_read() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    struct Narrow {
        name: String,
        counts: Vec<u8>,
    }
    #[derive(Element, Debug, PartialEq)]
    struct Wide {
        counts: Vec<u16>,
        name: String,
    }
    let name = |number: usize| number.to_string().repeat(if number % 700 == 9 { 100_000 } else { number % 5 });
    let narrow: Vec<_> = (0..3000).map(|n| Narrow { name: name(n), counts: vec![n as u8; n % 3] }).collect();
    let wide: Vec<_> = (0..3000).map(|n| Wide { name: name(n), counts: vec![n as u16 % 256; n % 3] }).collect();
    let array = DynArray::new(&narrow)?;
    assert!(array.read::<Narrow>()?[..] == narrow && array.read::<Wide>()?[..] == wide);
    Ok(())
}
