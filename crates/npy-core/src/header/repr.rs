//! Values as Python's `repr` spells them.

pub(super) fn tuple(extents: &[u64]) -> String {
    let items: Vec<String> = extents.iter().map(u64::to_string).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// Nothing in `text` can end the literal early.
pub(super) fn string(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut literal = String::from(quote);
    for character in text.chars() {
        let code = u32::from(character);
        match character {
            _ if character == quote || character == '\\' => literal.extend(['\\', character]),
            '\t' | '\n' | '\r' => literal.extend(character.escape_default()),
            _ if is_printable(character) => literal.push(character),
            ..='\u{ff}' => literal += &format!("\\x{code:02x}"),
            '\u{100}'..='\u{ffff}' => literal += &format!("\\u{code:04x}"),
            _ => literal += &format!("\\U{code:08x}"),
        }
    }
    literal.push(quote);
    literal
}

/// Rust escapes the same Unicode categories as Python, and combining marks too at the start of a string.
fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~') || format!("a{character}").escape_debug().count() == 2
}
