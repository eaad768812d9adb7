//! Text from a file, made safe for a terminal, and Python's spelling of strings and shapes.

use std::fmt::{Display, Write};

/// Whether a terminal would obey `c` rather than show it: control characters and overrides of the writing direction.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out control characters and bytes that are not UTF-8.
pub fn escaped(bytes: impl AsRef<[u8]>) -> String {
    escape(bytes.as_ref(), &[])
}

/// As Python's `repr`.
pub fn quoted(bytes: &[u8]) -> String {
    let quote = if bytes.contains(&b'\'') && !bytes.contains(&b'"') { '"' } else { '\'' };
    format!("{quote}{}{quote}", escape(bytes, &[quote, '\\']))
}

fn escape(bytes: &[u8], special: &[char]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                _ if special.contains(&c) => text.extend(['\\', c]),
                _ if !steers(c) => text.push(c),
                '\n' | '\r' | '\t' => text.extend(c.escape_default()),
                '\0'..='\u{ff}' => _ = write!(text, "\\x{:02x}", u32::from(c)),
                _ => _ = write!(text, "\\u{:04x}", u32::from(c)),
            }
        }
        _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}

/// As Python prints a tuple: `()`, `(3,)`, `(3, 4)`.
pub fn tuple(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// Two digits for each byte.
pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
