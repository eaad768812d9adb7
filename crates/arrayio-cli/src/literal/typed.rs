//! Reads what a person has typed, in the light of the type that it is to get.

use anyhow::{Result, bail};
use arrayio::{DType, DynArray, Kind};

use super::Literal;

#[derive(Clone, Copy)]
pub struct Typed<'a> {
    pub text: &'a str,
    /// Whether numbers count only as JSON spells them, and so not `.5` or `+1`.
    pub is_only_json: bool,
}

impl Typed<'_> {
    /// The values of an attribute that has no type to keep. `old` is the type of the one that it replaces.
    pub fn in_own_type(self, old: Option<&DType>, note: impl FnOnce(&str)) -> Result<DynArray> {
        // With a leading zero, digits are more likely a code than a number.
        let is_code = self.text.starts_with('0') && self.text.bytes().all(|byte| byte.is_ascii_digit());
        let literal = if is_code { Literal::parse(self.text)? } else { self.parse()? };
        if let Some(literal) = literal {
            return literal.to_array(&literal.own_type()?);
        }
        if self.text.starts_with(['[', '{']) {
            note("the value is no JSON, so it is stored as text");
        }
        let literal = Literal::Text(self.text.into());
        match old {
            Some(float) if matches!(float.kind(), Kind::Float(_)) && literal.as_special_float().is_some() => {
                literal.to_array(float)
            }
            _ => literal.to_array(&DType::of::<String>()),
        }
    }

    /// For text, a list counts as one only if it holds texts, so that `[1, 2]` can be a title.
    pub fn as_attribute(self, dtype: &DType) -> Result<DynArray> {
        if dtype.is_text() && !Literal::parse(self.text)?.is_some_and(|json| json.is_all_text()) {
            return Literal::Text(self.text.into()).to_array(dtype);
        }
        self.as_elements(Some(dtype))
    }

    /// Without a type, numbers get the one that holds them exactly, and dates stay text.
    pub fn as_elements(self, dtype: Option<&DType>) -> Result<DynArray> {
        let literal = if dtype.is_some_and(DType::is_text) {
            Literal::parse(self.text)?.filter(|json| matches!(json, Literal::Text(_) | Literal::List(_)))
        } else if let Some(literal) = self.parse()? {
            Some(literal)
        } else if self.is_only_json {
            None
        } else {
            Literal::parse(&as_json(self.text, true))?
        };
        let literal = literal.unwrap_or_else(|| Literal::Text(self.text.into()));
        // NaN is the way to say that an enum is missing.
        let is_gap = |dtype: &DType| matches!(dtype.kind(), Kind::Enum(..)) && literal.has_special_floats();
        match dtype.filter(|dtype| !is_gap(dtype)) {
            Some(dtype) => literal.to_array(dtype),
            None if literal.has_special_floats() => literal.to_array(&DType::of::<f64>()),
            None => literal.to_array(&literal.own_type()?),
        }
    }

    /// `None` if it is neither JSON, nor numbers as people write them.
    fn parse(self) -> Result<Option<Literal>> {
        let json = Literal::parse(self.text)?;
        if json.is_some() || self.is_only_json {
            return Ok(json);
        }
        let parts: Vec<_> = self.text.trim().split(',').map(as_json_number).collect();
        if parts.len() > 1 && parts.iter().all(Option::is_some) {
            bail!("{} is ambiguous: write a decimal point, brackets around a list, or quotes around text", self.text);
        }
        Literal::parse(&as_json(self.text, false))
    }
}

/// Respells the numbers between brackets and commas as JSON wants them. With `quotes_words`, other words become strings.
fn as_json(text: &str, quotes_words: bool) -> String {
    const MARKS: [char; 3] = ['[', ']', ','];
    let mut json = String::new();
    for piece in text.split_inclusive(MARKS) {
        let word = piece.trim_end_matches(MARKS);
        match (word.trim(), as_json_number(word.trim())) {
            (_, Some(number)) => json += &number,
            (bare, None) if quotes_words && !bare.is_empty() && !matches!(Literal::parse(bare), Ok(Some(_))) => {
                json += &serde_json::Value::from(bare).to_string();
            }
            _ => json += word,
        }
        json += &piece[word.len()..];
    }
    json
}

/// Takes a plus, the minus of typeset text, leading zeros, and a point without digits on one side.
fn as_json_number(word: &str) -> Option<String> {
    let word = word.replace('\u{2212}', "-");
    if word.parse::<f64>().is_err() || !word.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let sign = if word.starts_with('-') { "-" } else { "" };
    let unsigned = word.trim_start_matches(['+', '-']);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = digits.split_once('.').map_or((digits, String::new()), |(a, b)| (a, format!(".{b:0<1}")));
    Some(format!("{sign}{:0>1}{fraction}{exponent}", whole.trim_start_matches('0')))
}
