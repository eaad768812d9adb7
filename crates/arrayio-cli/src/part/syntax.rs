//! NumPy's slice syntax: `[0, 10:20, ::2]`, `[..., -1]`, `[[4, 0]]`, and h5py's `[:10, 'member']`.

use std::str::FromStr;

use anyhow::{Result, anyhow, bail, ensure};
use arrayio::{Selection, Selector};

/// What stands between the brackets. The default is the whole array.
#[derive(Clone, Default, PartialEq)]
pub struct Subscript {
    pub selection: Selection,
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

impl Subscript {
    pub fn parse(text: &str) -> Result<Self> {
        let (members, indices): (Vec<_>, Vec<_>) = items(text).partition(|item| unquoted(item).is_some());
        ensure!(members.len() <= 1, "it names more than one member");
        ensure!(indices.iter().filter(|&&index| index == "...").count() <= 1, "it has more than one `...`");
        // NumPy pairs the items of several lists, while the library crosses them. h5py refuses them too.
        ensure!(indices.iter().filter(|index| index.starts_with('[')).count() <= 1, "only one axis can have a list");
        Ok(Self {
            selection: indices.into_iter().map(selector).collect::<Result<_>>()?,
            member: members.into_iter().find_map(unquoted).map(String::from),
        })
    }
}

/// The names in a list such as `time,field[:, 0],'a,b'`.
pub fn split_names(text: &str) -> impl Iterator<Item = String> {
    items(text).map(|item| unquoted(item).unwrap_or(item).into())
}

/// Splits at the commas outside lists and quotes. As in Python, one may follow the last item.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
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

pub fn selector(item: &str) -> Result<Selector> {
    if let Some(list) = item.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return items(list).map(integer).collect::<Result<Vec<i64>>>().map(Selector::from);
    }
    let bound = |text: &str| (!text.is_empty()).then(|| integer::<i128>(text)).transpose();
    Ok(match item.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["..."] => Selector::ELLIPSIS,
        [position] if position.starts_with('-') => Selector::from(integer::<i64>(position)?),
        [position] => Selector::from(integer::<u64>(position)?),
        [start, stop] => Selector::slice(bound(start)?, bound(stop)?, 1),
        [start, stop, step] => match bound(step)?.unwrap_or(1) {
            0 => bail!("a step cannot be zero"),
            step => Selector::slice(bound(start)?, bound(stop)?, step),
        },
        _ => bail!("{item:?} has more than two colons"),
    })
}

fn integer<I: FromStr>(text: &str) -> Result<I> {
    text.parse().map_err(|_| anyhow!("{text:?} is no index"))
}
