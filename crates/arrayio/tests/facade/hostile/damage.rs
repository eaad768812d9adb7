//! Random damage to a file. The quick sweep and `cargo xtask check damage` share it.

use fastrand::Rng;

/// A copy of `original` with a few changes of one kind. A seed always gives the same.
pub fn damaged(original: &[u8], seed: u64) -> Vec<u8> {
    let mut bytes = original.to_vec();
    let random = &mut Rng::with_seed(seed);
    let kind = random.u8(..8);
    for _ in 0..1 << random.u8(..4) {
        let at = place(original, random);
        let other = place(original, random);
        let new = match kind {
            0 => return original[..at].to_vec(),
            1 | 2 => vec![bytes.get(at).unwrap_or(&0) ^ 1 << random.u8(..8)],
            3 => vec![random.u8(..)],
            4 => vec![[0, 0x7f, 0x80, 0xff, b'9'][random.usize(..5)]; 1 << random.u8(..4)],
            5 => (random.u64(..) >> random.u8(..64)).to_le_bytes().into(),
            // The address of something else.
            6 => (other as u64 & !7).to_le_bytes().into(),
            _ => original[other..].iter().take(random.usize(1..64)).copied().collect(),
        };
        let start = if kind == 6 { at & !7 } else { at };
        bytes[start..].iter_mut().zip(new).for_each(|(old, new)| *old = new);
    }
    bytes
}

/// Favours the two ends of a file, where metadata gathers, and avoids unused space.
fn place(bytes: &[u8], random: &mut Rng) -> usize {
    let mut draw = || {
        let reach = bytes.len().min(1 << random.u8(8..24)).max(1);
        let distance = random.usize(..reach);
        if random.u8(..4) == 0 { bytes.len().saturating_sub(distance + 1) } else { distance }
    };
    let is_used = |&at: &usize| bytes[at.saturating_sub(4)..].iter().take(8).any(|&byte| byte != 0);
    (0..16).map(|_| draw()).find(is_used).unwrap_or(0)
}
