//! Python's string literals ("Lexical analysis" in the language reference).

use std::borrow::Cow;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n};
use nom::character::complete::{anychar, one_of};
use nom::combinator::opt;
use nom::{IResult, Parser};

const INVALID: nom::Err<()> = nom::Err::Error(());

/// Borrows the text unless it has escapes.
pub(super) fn string(input: &str) -> IResult<&str, Cow<'_, str>, ()> {
    let quotes = alt((tag("'''"), tag("\"\"\""), tag("'"), tag("\"")));
    let (mut input, (prefix, quote)) = (opt(one_of("uUrR")), quotes).parse(input)?;
    let mut text = Cow::Borrowed("");
    loop {
        let stop = input.bytes().position(|byte| byte == quote.as_bytes()[0] || matches!(byte, b'\\' | b'\n'));
        let (plain, rest) = input.split_at(stop.ok_or(INVALID)?);
        text += plain;
        if let Some(rest) = rest.strip_prefix(quote) {
            return Ok((rest, text));
        }
        input = match anychar(rest)? {
            (rest, '\\') if matches!(prefix, Some('r' | 'R')) => {
                let (rest, kept) = anychar(rest)?;
                text.to_mut().extend(['\\', kept]);
                rest
            }
            (rest, '\\') => {
                let (rest, meant) = escape(rest)?;
                text.to_mut().extend(meant);
                rest
            }
            (rest, character) if quote.len() == 3 => {
                text.to_mut().push(character);
                rest
            }
            _ => return Err(INVALID),
        };
    }
}

/// What follows a backslash.
fn escape(input: &str) -> IResult<&str, Option<char>, ()> {
    let (rest, letter) = anychar(input)?;
    let meant = match letter {
        '\n' => return Ok((rest, None)),
        '0'..='7' => return code(input, 1, 3, 8),
        'x' => return code(rest, 2, 2, 16),
        'u' => return code(rest, 4, 4, 16),
        'U' => return code(rest, 8, 8, 16),
        'N' => return Err(INVALID),
        '\\' | '\'' | '"' => letter,
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        _ => return Ok((input, Some('\\'))),
    };
    Ok((rest, Some(meant)))
}

/// A lone surrogate, which Rust's strings cannot hold, becomes U+FFFD.
fn code(input: &str, least: usize, most: usize, radix: u32) -> IResult<&str, Option<char>, ()> {
    let (rest, digits) = take_while_m_n(least, most, |digit: char| digit.is_digit(radix)).parse(input)?;
    let code = u32::from_str_radix(digits, radix).ok().filter(|&code| code <= char::MAX.into()).ok_or(INVALID)?;
    Ok((rest, Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))))
}
