//! NumPy's slice syntax: `[0, 10:20, ::2]`, `[..., -1]`, `[[4, 0]]`, and h5py's `[:10, 'member']`.

use std::str::FromStr;

use anyhow::{Error, Result, bail};

use crate::failure::WrongCall;

/// What is taken from one axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Index {
    One(i128),
    Range { start: Option<i128>, stop: Option<i128>, step: i128 },
    List(Vec<i128>),
    Ellipsis,
}

impl Index {
    pub const ALL: Self = Self::Range { start: None, stop: None, step: 1 };
}

/// What stands between the brackets. The default is the whole array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slice {
    pub indices: Vec<Index>,
    pub member: Option<String>,
}

/// Splits `PATH[SLICE]` at the bracket that matches the last one.
pub fn split_brackets(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let inner = text.strip_suffix(b"]")?;
    let mut depth = 1;
    let open = inner.iter().rposition(|byte| {
        match byte {
            b']' => depth += 1,
            b'[' => depth -= 1,
            _ => {}
        }
        depth == 0
    })?;
    Some((&inner[..open], &inner[open + 1..]))
}

impl FromStr for Slice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).map_err(|why| WrongCall(format!("[{text}] is no slice: {why}")).into())
    }
}

impl Slice {
    fn parse(text: &str) -> Result<Self> {
        let mut slice = Self::default();
        for item in items(text) {
            match unquoted(item) {
                Some(_) if slice.member.is_some() => bail!("it names more than one member"),
                Some(name) => slice.member = Some(name.to_owned()),
                None => slice.indices.push(index(item)?),
            }
        }
        if slice.indices.iter().filter(|index| **index == Index::Ellipsis).count() > 1 {
            bail!("it has more than one `...`");
        }
        // NumPy pairs the items of several lists, while the library crosses them. h5py refuses them too.
        if slice.indices.iter().filter(|index| matches!(index, Index::List(_))).count() > 1 {
            bail!("only one axis can have a list");
        }
        Ok(slice)
    }
}

/// Splits at the commas outside lists and quotes. As in Python, one may follow the last item.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut closer = None;
    let is_separator = move |c| {
        match (closer, c) {
            (None, '[') => closer = Some(']'),
            (None, '"' | '\'') => closer = Some(c),
            (Some(awaited), _) if awaited == c => closer = None,
            _ => {}
        }
        closer.is_none() && c == ','
    };
    text.trim().split_terminator(is_separator).map(str::trim)
}

fn unquoted(item: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| item.strip_prefix(quote)?.strip_suffix(quote))
}

fn index(item: &str) -> Result<Index> {
    if let Some(list) = item.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return items(list).map(integer).collect::<Result<_>>().map(Index::List);
    }
    let bound = |text: &str| (!text.is_empty()).then(|| integer(text)).transpose();
    Ok(match item.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["..."] => Index::Ellipsis,
        [position] => Index::One(integer(position)?),
        [start, stop] => Index::Range { start: bound(start)?, stop: bound(stop)?, step: 1 },
        [start, stop, step] => match bound(step)?.unwrap_or(1) {
            0 => bail!("a step cannot be zero"),
            step => Index::Range { start: bound(start)?, stop: bound(stop)?, step },
        },
        _ => bail!("{item:?} has more than two colons"),
    })
}

fn integer(text: &str) -> Result<i128> {
    match text.parse::<i128>() {
        Ok(number) if number.unsigned_abs() <= u64::MAX.into() => Ok(number),
        _ => bail!("{text:?} is no index"),
    }
}
