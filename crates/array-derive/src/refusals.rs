//! What must not compile.
//!
//! The macro's own refusals are tested with their messages below. Those that only the compiler can make are doc tests,
//! each after a twin that compiles, so that it cannot fail for another reason.
//!
//! Every field is an element:
//!
//! ```
//! #[derive(array_core::Element)]
//! struct Reading { grade: u8 }
//! ```
//! ```compile_fail,E0277
//! #[derive(array_core::Element)]
//! struct Reading { grade: std::fs::File }
//! ```
//!
//! So is every type argument:
//!
//! ```
//! #[derive(array_core::Element)]
//! struct Pair<T> { low: T, high: T }
//! array_core::DType::of::<Pair<u8>>();
//! ```
//! ```compile_fail,E0277
//! #[derive(array_core::Element)]
//! struct Pair<T> { low: T, high: T }
//! array_core::DType::of::<Pair<std::fs::File>>();
//! ```
//!
//! A value fits the stored integer, which is `i32` without a `#[repr]`:
//!
//! ```
//! #[derive(array_core::Element)]
//! enum Size { Large = 1 << 30 }
//! ```
//! ```compile_fail,E0080
//! #[derive(array_core::Element)]
//! enum Size { Large = 1 << 31 }
//! ```
//!
//! The fields of a packed struct can be copied:
//!
//! ```
//! #[derive(array_core::Element)]
//! #[repr(C, packed)]
//! struct Station { name: [u8; 8] }
//! ```
//! ```compile_fail,E0507
//! #[derive(array_core::Element)]
//! #[repr(C, packed)]
//! struct Station { name: String }
//! ```

#[test]
fn what_cannot_be_an_element_is_told_why() {
    for (source, words) in [
        ("union U { a: u8 }", "a union cannot be an element"),
        ("struct Unit;", "needs a field"),
        ("struct S { #[element(skip)] a: u8 }", "needs a field that is stored"),
        (r#"struct S(#[element(rename = "a")] u8);"#, "`rename` and `default` do not apply"),
        ("struct S(#[element(default)] u8);", "`rename` and `default` do not apply"),
        ("struct S { a: u8, #[element(skip, with = m)] b: u8 }", "only `default` applies"),
        ("struct S { #[element(none = 0)] a: u8 }", "`none` needs"),
        ("struct S { #[element(default)] #[element(default = 1)] a: u8 }", "given twice"),
        ("#[element(with = m)] struct S { #[element(skip)] a: u8 }", "no option applies"),
        ("enum Never {}", "needs variants"),
        ("enum Shape { Dot, Circle(f32) }", "all without fields"),
        (r#"struct S { a: u8, #[element(rename = "a")] b: u8 }"#, r#""a" is empty or taken"#),
        (r#"enum E { #[element(rename = "")] A }"#, r#""" is empty or taken"#),
        ("enum E { #[element(skip)] A }", "the options here are `rename`"),
        ("struct S { #[element(rename = a)] a: u8 }", "expected string literal"),
        (r#"#[element(rename = "T")] struct S { a: u8 }"#, "the options here are `crate`, `with`"),
    ] {
        let error = crate::expand(&syn::parse_str(source).unwrap(), syn::parse_quote!(array_core)).expect_err(source);
        assert!(error.to_string().contains(words), "{source}: {error}");
    }
}
