//! The Python literals that a header is made of, parsed and never evaluated.

use std::borrow::Cow;

use array_core::internal::{bail, error};
use array_core::{Limit, Limits, Result};
use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_while1};
use nom::character::complete::one_of;
use nom::combinator::{opt, value};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::string::string;

/// What one value counts against the limit on a header's size: about the memory that it comes to take.
const VALUE_BYTES: u64 = 128;

#[derive(Clone, Debug)]
pub(super) enum Literal<'a> {
    None,
    Bool(bool),
    Int(i128),
    Str(Cow<'a, str>),
    Tuple(Vec<Self>),
    List(Vec<Self>),
    Dict(Vec<(Self, Self)>),
}

impl Literal<'_> {
    pub(super) fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }
}

pub(super) fn parse<'a>(text: &'a str, limits: &Limits) -> Result<Literal<'a>> {
    let mut cursor = Cursor { text, rest: text, values: 0, limits };
    let literal = cursor.value(0)?;
    cursor.skip_blanks();
    if cursor.rest.is_empty() { Ok(literal) } else { Err(cursor.expected("the end")) }
}

struct Cursor<'a, 'l> {
    text: &'a str,
    rest: &'a str,
    values: u64,
    limits: &'l Limits,
}

impl<'a> Cursor<'a, '_> {
    fn value(&mut self, depth: u64) -> Result<Literal<'a>> {
        self.values += 1;
        self.limits.check(Limit::HeaderBytes, self.values.saturating_sub(1024) * VALUE_BYTES)?;
        // A level of a type takes two brackets, and the dictionary and a title one more each.
        self.limits.check(Limit::TypeDepth, depth.saturating_sub(2) / 2)?;
        if self.take('(') {
            let (mut items, has_comma) = self.items(')', |cursor| cursor.value(depth + 1))?;
            Ok(if items.len() == 1 && !has_comma { items.remove(0) } else { Literal::Tuple(items) })
        } else if self.take('[') {
            Ok(Literal::List(self.items(']', |cursor| cursor.value(depth + 1))?.0))
        } else if self.take('{') {
            Ok(Literal::Dict(self.items('}', |cursor| cursor.entry(depth + 1))?.0))
        } else {
            self.atom()
        }
    }

    fn entry(&mut self, depth: u64) -> Result<(Literal<'a>, Literal<'a>)> {
        let key = self.value(depth)?;
        if self.take(':') { Ok((key, self.value(depth)?)) } else { Err(self.expected("':'")) }
    }

    /// The items up to `close`, and whether a comma follows the last.
    fn items<T>(&mut self, close: char, item: impl Fn(&mut Self) -> Result<T>) -> Result<(Vec<T>, bool)> {
        let mut items = Vec::new();
        let mut has_comma = true;
        while !self.take(close) {
            if !has_comma {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
            items.push(item(self)?);
            has_comma = self.take(',');
        }
        Ok((items, has_comma))
    }

    fn atom(&mut self) -> Result<Literal<'a>> {
        let Ok((rest, mut atom)) = alt((string.map(Literal::Str), integer.map(Literal::Int), keyword)).parse(self.rest)
        else {
            if self.rest.contains("\\N{") {
                bail!(Unsupported, "a string names a character with \\N{{..}}");
            }
            return Err(self.expected("a value"));
        };
        self.rest = rest;
        // Strings that follow each other are one.
        while let Literal::Str(text) = &mut atom {
            self.skip_blanks();
            let Ok((rest, more)) = string(self.rest) else { break };
            text.to_mut().push_str(&more);
            self.rest = rest;
        }
        Ok(atom)
    }

    fn take(&mut self, symbol: char) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_ascii_start();
            match self.rest.as_bytes() {
                [b'#', ..] => self.rest = self.rest.trim_start_matches(|character| character != '\n'),
                [b'\\', b'\n', ..] => self.rest = &self.rest[2..],
                _ => return,
            }
        }
    }

    fn expected(&self, what: &str) -> array_core::Error {
        let found: String = self.rest.chars().take(20).collect();
        error!(Corrupt, "expected {what} at byte {} of the text, found {found:?}", self.text.len() - self.rest.len())
    }
}

fn keyword(input: &str) -> IResult<&str, Literal<'_>, ()> {
    let yes = value(Literal::Bool(true), tag("True"));
    let no = value(Literal::Bool(false), tag("False"));
    alt((no, yes, value(Literal::None, tag("None")))).parse(input)
}

/// An integer, which may end in Python 2's `L`. A leading zero meant octal there and is an error in Python 3, so it is refused.
fn integer(input: &str) -> IResult<&str, i128, ()> {
    let base = alt((value(16, tag_no_case("x")), value(8, tag_no_case("o")), value(2, tag_no_case("b"))));
    let (input, (sign, radix)) = (opt(one_of("+-")), opt(preceded(tag("0"), base))).parse(input)?;
    let radix = radix.unwrap_or(10);
    let is_digit = |character: char| character.is_digit(radix) || character == '_';
    let (input, (digits, _)) = (take_while1(is_digit), opt(one_of("Ll"))).parse(input)?;
    let add = |number: i128, digit: u32| number.checked_mul(radix.into())?.checked_add(digit.into());
    let number = digits.chars().filter_map(|digit| digit.to_digit(radix)).try_fold(0, add);
    let is_valid =
        |number: &i128| radix != 10 || !digits.starts_with('_') && (*number == 0 || !digits.starts_with('0'));
    let number = number.filter(is_valid).ok_or(nom::Err::Error(()))?;
    Ok((input, if sign == Some('-') { -number } else { number }))
}
