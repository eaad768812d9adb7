//! A value on the command line: JSON, or else plain text.

mod typed;
mod typing;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::value::RawValue;

pub use self::typed::Typed;

/// HDF5's 32 axes, and as many levels within an element.
const MAX_DEPTH: usize = 64;

enum Literal {
    Null,
    Bool(bool),
    /// A number stays text, since only the type that it is to get tells how it is read.
    Number(String),
    Text(String),
    List(Vec<Literal>),
    Record(BTreeMap<String, Literal>),
}

impl Literal {
    /// `None` if it is no JSON.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        serde_json::from_str(text).ok().map(|json| Self::from_json(json, MAX_DEPTH)).transpose()
    }

    fn from_json(json: &RawValue, levels_left: usize) -> Result<Self> {
        ensure!(levels_left > 0, "the value is nested more than {MAX_DEPTH} deep");
        let json = json.get();
        let inner = |json| Self::from_json(json, levels_left - 1);
        Ok(match json.as_bytes() {
            b"null" => Self::Null,
            b"true" | b"false" => Self::Bool(json == "true"),
            [b'"', ..] => Self::Text(serde_json::from_str(json)?),
            [b'[', ..] => {
                Self::List(serde_json::from_str::<Vec<_>>(json)?.into_iter().map(inner).collect::<Result<_>>()?)
            }
            [b'{', ..] => {
                let members = serde_json::from_str::<BTreeMap<String, _>>(json)?.into_iter();
                Self::Record(members.map(|(name, json)| Ok((name, inner(json)?))).collect::<Result<_>>()?)
            }
            _ => Self::Number(json.into()),
        })
    }

    /// How many lists lie within each other.
    fn depth(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// The shape of the outermost `rank` levels of lists, and what they hold in C order.
    fn flattened(&self, rank: usize) -> Result<(Vec<u64>, Vec<&Self>)> {
        let mut shape = Vec::new();
        let mut items = vec![self];
        for _ in 0..rank {
            let length = items.first().and_then(|first| first.as_list()).map_or(0, <[_]>::len);
            let is_even = items.iter().all(|item| item.as_list().is_some_and(|list| list.len() == length));
            ensure!(is_even, "the lists of the value do not form an array with {rank} axes");
            items = items.iter().filter_map(|item| item.as_list()).flatten().collect();
            shape.push(length as u64);
        }
        Ok((shape, items))
    }

    fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    fn is_all_text(&self) -> bool {
        self.as_list().map_or(matches!(self, Self::Text(_)), |items| items.iter().all(Self::is_all_text))
    }

    fn has_special_floats(&self) -> bool {
        self.as_list().map_or(self.as_special_float().is_some(), |items| items.iter().any(Self::has_special_floats))
    }

    /// The floats that JSON has no numbers for, as the JSON dump or NumPy spells them.
    pub fn as_special_float(&self) -> Option<f64> {
        let Self::Text(text) = self else { return None };
        let is_special = matches!(&text[..], "NaN" | "Infinity" | "-Infinity" | "nan" | "inf" | "-inf");
        if is_special { text.parse().ok() } else { None }
    }

    /// What an error calls the value.
    fn describe(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string(),
            Self::Number(digits) => digits.clone(),
            Self::Text(text) => format!("the text {:.40}", format!("{text:?}")),
            Self::List(_) => "a list".into(),
            Self::Record(_) => "an object".into(),
        }
    }
}
