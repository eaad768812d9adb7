//! Bad calls are errors that name the place, and leave the writer usable.

use h5_write::{Array, DType, Encoding, ErrorKind, Result, Unnamed, Writer, sel};

use crate::{counting, open, values, written};

type Mistake = fn(&mut Writer) -> Result<()>;

/// Each mistake has to fail as `kind` with its words in the message, and to leave no trace.
fn expect(kind: ErrorKind, mistakes: &[(&str, Mistake)]) -> Result<()> {
    let file = open(written(Writer::options(), |out| {
        out.dataset("group/fixed").write(counting(4))?;
        out.dataset("log").shape([1, 2]).max_shape([2, 2]).chunks([1, 2]).write(counting(2))?;
        out.soft_link("soft", "group")?;
        for (words, mistake) in mistakes {
            let error = mistake(out).expect_err(words);
            assert!(error.kind() == kind && error.to_string().contains(words), "{error:?} lacks {words}");
        }
        out.append("log", [2, 3])
    })?)?;
    assert_eq!(
        file.walk().map(|entry| entry.unwrap().path().to_owned()).collect::<Vec<_>>(),
        ["/group", "/group/fixed", "/log", "/soft"]
    );
    assert_eq!([values::<u32>(&file, "group/fixed")?, values(&file, "log")?], [counting(4), counting(4)]);
    assert!(file.attrs()?.is_empty());
    Ok(())
}

#[test]
fn names_must_be_valid_and_free() -> Result<()> {
    expect(
        ErrorKind::InvalidInput,
        &[
            ("/group/fixed: the name exists", |out| out.dataset("group/fixed").write(1).map(drop)),
            ("exists already", |out| out.group("soft").create().map(drop)),
            ("is no group", |out| out.group("log/below").create().map(drop)),
            ("needs a name", |out| out.dataset("/./").write(1).map(drop)),
            ("needs a name", |out| out.soft_link(Unnamed, "/")),
            ("NUL", |out| out.group("new/a\0b").create().map(drop)),
            ("NUL", |out| out.external_link("new/link", "a\0", "/")),
            ("65536 bytes", |out| out.soft_link("new/link", vec![b'x'; 65_536])),
            ("attribute \"\": a name cannot be empty", |out| out.set_attr("/", "", 1)),
            ("name cannot take", |out| out.set_attr("/", vec![b'x'; 65_535], 1)),
            ("another writer", |out| out.set_attr(Writer::in_memory().root(), "a", 1)),
        ],
    )
}

#[test]
fn objects_must_exist() -> Result<()> {
    expect(
        ErrorKind::NotFound,
        &[
            ("/group/missing: there is no \"missing\"", |out| out.set_attr("group/missing", "a", 1)),
            ("\"missing\"", |out| out.hard_link("new/link", "missing")),
            ("\"missing\"", |out| out.append("missing", 1)),
        ],
    )
}

#[test]
fn a_dataset_must_be_possible() -> Result<()> {
    expect(
        ErrorKind::InvalidInput,
        &[
            ("needs a `shape`", |out| out.dataset("new/data").create::<u8>().map(drop)),
            ("needs a `dtype`", |out| out.dataset("new/data").shape([1]).create_dyn().map(drop)),
            ("negative", |out| out.dataset("new/data").shape([-1]).create::<u8>().map(drop)),
            ("32 axes", |out| out.dataset("new/data").shape([1; 33]).create::<u8>().map(drop)),
            ("no axis 1", |out| out.dataset("new/data").unlimited(1).write([1]).map(drop)),
            ("maximum shape", |out| out.dataset("new/data").max_shape([1]).write([1, 2]).map(drop)),
            ("are empty", |out| out.dataset("new/data").chunks([0]).write([1]).map(drop)),
            ("axes of shape", |out| out.dataset("new/data").chunks([1, 1]).write([1]).map(drop)),
            ("larger than", |out| out.dataset("new/data").chunks([2]).write([1]).map(drop)),
            ("4 GiB", |out| out.dataset("new/data").unlimited(0).chunks([1 << 30]).write([1]).map(drop)),
            ("scalar", |out| out.dataset("new/data").deflate(1).write(1).map(drop)),
            ("deflate", |out| out.dataset("new/data").deflate(10).write([1]).map(drop)),
            ("compact", |out| out.dataset("new/data").compact().unlimited(0).write([1]).map(drop)),
            ("64 KiB", |out| out.dataset("new/data").compact().write(counting(20_000)).map(drop)),
            ("fill value", |out| out.dataset("new/data").fill_value([1, 2]).write([1]).map(drop)),
            ("no committed datatype", |out| {
                let root = out.root();
                out.dataset("new/data").dtype(root).write([1]).map(drop)
            }),
        ],
    )
}

#[test]
fn data_must_fit() -> Result<()> {
    expect(
        ErrorKind::InvalidInput,
        &[
            ("[3] does not fit shape [2, 2]", |out| out.dataset("new/data").shape([2, 2]).write([1, 2, 3]).map(drop)),
            ("[2, 2] does not fit", |out| {
                out.write_slice("group/fixed", sel![..], Array::from_shape_vec([2, 2], vec![9; 4])?)
            }),
            ("does not continue", |out| out.append("log", [9, 9, 9])),
            ("maximum shape", |out| out.append("log", [9; 4])),
            ("only a chunked dataset", |out| out.append("group/fixed", 9)),
            ("maximum shape", |out| out.resize("log", [1])),
            ("no dataset", |out| out.resize("group", [1])),
            ("has 8 bytes, not 1", |out| out.write_chunk("log", [0, 0], &[9], 0)),
            ("starts at [0, 1]", |out| out.write_chunk("log", [0, 1], &[9; 8], 0)),
            ("NUL", |out| out.dataset("new/data").write("a\0b").map(drop)),
            ("belongs to another file", |out| out.set_attr("/", "a", Writer::in_memory().reference("/")?)),
            ("of its own", |out| out.attach_scale("log", 0, "log")),
        ],
    )?;
    expect(ErrorKind::OutOfBounds, &[("/group/fixed", |out| out.write_slice("group/fixed", sel![4], 9))])
}

#[test]
fn no_value_is_changed_or_cut() -> Result<()> {
    expect(
        ErrorKind::TypeMismatch,
        &[
            ("/log", |out| out.append("log", [9, -1])),
            ("/log", |out| out.write_slice("log", sel![0], ["a", "b"])),
            ("attribute \"a\"", |out| out.set_attr_as("/", "a", "long", DType::fixed_string(2, Encoding::Ascii)?)),
        ],
    )
}

#[test]
fn an_error_through_a_handle_names_the_path() -> Result<()> {
    let mut out = Writer::in_memory();
    let data = out.dataset("a/b/data").write([1])?;
    assert!(out.append(&data, 2).unwrap_err().to_string().starts_with("/a/b/data: "));
    Ok(())
}
