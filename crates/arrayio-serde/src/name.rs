//! Any text as the name of a link, an attribute or a member. Nearly all text stays as it is.

use std::borrow::Cow;

use crate::form::MARK_NAME;

/// Goes in front of a reserved name, and stands for nothing.
const GUARD: &str = "%_";
const RESERVED: [&str; 4] = ["", ".", "..", MARK_NAME];
const ESCAPES: [(&str, &str); 4] = [("%2F", "/"), ("%00", "\0"), ("%25", "%"), (GUARD, "")];

/// The escape that `text` starts with, and what it stands for.
fn leading_escape(text: &str) -> Option<(&'static str, &'static str)> {
    ESCAPES.into_iter().find(|&(escape, _)| match escape {
        GUARD => text.strip_prefix(GUARD).is_some_and(|rest| RESERVED.contains(&rest)),
        _ => text.starts_with(escape),
    })
}

pub fn escape(text: Cow<'_, str>) -> Cow<'_, str> {
    if RESERVED.contains(&&*text) {
        return format!("{GUARD}{text}").into();
    }
    if !text.bytes().any(|byte| matches!(byte, b'/' | b'\0' | b'%')) {
        return text;
    }
    let mut name = String::new();
    for (at, character) in text.char_indices() {
        match character {
            '/' => name.push_str("%2F"),
            '\0' => name.push_str("%00"),
            '%' if leading_escape(&text[at..]).is_some() => name.push_str("%25"),
            _ => name.push(character),
        }
    }
    name.into()
}

pub fn unescape(name: &str) -> Cow<'_, str> {
    if !name.contains('%') {
        return name.into();
    }
    let mut text = String::new();
    let mut rest = name;
    while let Some(at) = rest.find('%') {
        let (escape, meaning) = leading_escape(&rest[at..]).unwrap_or(("%", "%"));
        text.extend([&rest[..at], meaning]);
        rest = &rest[at + escape.len()..];
    }
    (text + rest).into()
}

/// The path of a member. That of the root is empty.
pub fn join(group: &str, name: &str) -> String {
    if group.is_empty() { name.into() } else { [group, name].join("/") }
}

/// A caller's path without empty parts and without `.`, so that the root's is empty.
pub fn normalize(path: &str) -> String {
    path.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}
