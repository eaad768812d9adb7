//! libhdf5's conversion between strings of fixed length.

use crate::model::Padding;

pub fn convert(from: &[u8], old: Padding, to: &mut [u8], new: Padding) {
    let length = match old {
        Padding::SpacePadded => from.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1),
        _ => from.iter().position(|&byte| byte == 0).unwrap_or(from.len()),
    };
    let room = to.len() - usize::from(new == Padding::NullTerminated);
    let (text, rest) = to.split_at_mut(length.min(room));
    text.copy_from_slice(&from[..text.len()]);
    rest.fill(if new == Padding::SpacePadded { b' ' } else { 0 });
}
