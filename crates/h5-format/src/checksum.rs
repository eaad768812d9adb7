//! Bob Jenkins' lookup3 hash, which checks metadata and orders names in dense storage (section I.A).

use array_core::Result;
use array_core::internal::{bail, ensure};

/// The bytes of a stored checksum.
pub const SIZE: usize = 4;

/// `hashlittle` with an initial value of zero.
#[inline]
pub fn lookup3(bytes: &[u8]) -> u32 {
    if bytes.is_empty() { SEED } else { Lookup3::new(bytes.len() as u64).finish(bytes) }
}

const SEED: u32 = 0xdead_beef;

/// Computes [`lookup3`] of bytes that come in parts.
#[derive(Debug)]
pub struct Lookup3([u32; 3]);

impl Lookup3 {
    /// `len` counts all parts, and is not zero.
    pub fn new(len: u64) -> Self {
        Self([SEED.wrapping_add(len as u32); 3])
    }

    /// Takes all but the last 1 to 12 bytes, since the last block of all is mixed differently. Returns how many it took.
    pub fn update(&mut self, bytes: &[u8]) -> usize {
        let blocks = bytes[..bytes.len().saturating_sub(1)].as_chunks::<12>().0;
        let mut state = self.0;
        for block in blocks {
            absorb(&mut state, block);
            for (step, rotation) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
                let x = step % 3;
                let y = (step + 1) % 3;
                let z = (step + 2) % 3;
                state[x] = state[x].wrapping_sub(state[z]) ^ state[z].rotate_left(rotation);
                state[z] = state[z].wrapping_add(state[y]);
            }
        }
        self.0 = state;
        size_of_val(blocks)
    }

    /// `bytes` are all that have not been taken.
    pub fn finish(mut self, bytes: &[u8]) -> u32 {
        let tail = &bytes[self.update(bytes)..];
        let mut last = [0; 12];
        let mut state = self.0;
        last[..tail.len()].copy_from_slice(tail);
        absorb(&mut state, &last);
        for (step, rotation) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
            let x = (step + 2) % 3;
            let y = (step + 1) % 3;
            state[x] = (state[x] ^ state[y]).wrapping_sub(state[y].rotate_left(rotation));
        }
        state[2]
    }
}

#[inline]
fn absorb(state: &mut [u32; 3], block: &[u8; 12]) {
    for (sum, word) in state.iter_mut().zip(block.as_chunks::<4>().0) {
        *sum = sum.wrapping_add(u32::from_le_bytes(*word));
    }
}

/// Compares a stored checksum with that of `covered`. Fuzz builds pass, to reach the code behind the check.
pub fn verify(covered: &[u8], stored: u32) -> Result<()> {
    let computed = lookup3(covered);
    ensure!(
        computed == stored || cfg!(fuzzing),
        Corrupt,
        "checksum mismatch: stored {stored:#010x}, computed {computed:#010x}"
    );
    Ok(())
}

/// Checks a block that ends in its checksum, and returns what is before that.
pub fn strip(block: &[u8]) -> Result<&[u8]> {
    let Some((covered, stored)) = block.split_last_chunk() else {
        bail!(Corrupt, "a block of {} bytes has no room for its checksum", block.len());
    };
    verify(covered, u32::from_le_bytes(*stored)).map(|()| covered)
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_the_values_published_with_lookup3() {
        assert_eq!(super::lookup3(b""), 0xdead_beef);
        assert_eq!(super::lookup3(b"Four score and seven years ago"), 0x1777_0551);
    }
}
