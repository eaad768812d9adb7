//! Huffman codes of a limited length (RFC 1951, 3.2.2).

use crate::alphabet::{FIXED_MAIN, MAX_CODE_BITS, count_lengths, first_codes, reversed};

const MAX_SYMBOLS: usize = FIXED_MAIN.len();

/// The length of each symbol's code, zero if it does not occur. There are at least two codes, as some decoders need.
pub(super) fn lengths<const N: usize>(counts: &[u32; N], limit: usize) -> [u8; N] {
    // A leaf is a count above its symbol's 16 bits, so that leaves sort by count. An unused one is overwritten.
    let mut leaves = [0u64; N];
    let mut used = 0;
    for (symbol, &count) in counts.iter().enumerate() {
        leaves[used] = u64::from(count) << 16 | symbol as u64;
        used += usize::from(count > 0);
    }
    let leaves = &mut leaves[..used];
    let mut lengths = [0; N];
    if used < 2 {
        lengths[0] = 1;
        lengths[leaves.first().map_or(1, |&leaf| usize::from(leaf as u16).max(1))] = 1;
        return lengths;
    }
    leaves.sort_unstable();
    let by_length = leaves_by_depth(leaves, limit);
    let mut rarest_first = leaves.iter();
    for length in (1..=limit).rev() {
        rarest_first
            .by_ref()
            .take(by_length[length])
            .for_each(|&leaf| lengths[usize::from(leaf as u16)] = length as u8);
    }
    lengths
}

/// Builds Huffman's tree, and counts its leaves at each depth. The leaves are sorted and inner nodes are made in order of
/// weight, so the lightest item is always the first unused leaf or the first unused node.
fn leaves_by_depth(leaves: &[u64], limit: usize) -> [usize; MAX_CODE_BITS + 1] {
    let mut weights = [u64::MAX; MAX_SYMBOLS];
    let mut parents = [0u16; MAX_SYMBOLS];
    let mut leaf = 0;
    let mut node = 0;
    let root = leaves.len() - 2;
    for parent in 0..=root {
        let mut sum = 0;
        for _ in 0..2 {
            let leaf_weight = leaves.get(leaf).map_or(u64::MAX, |leaf| leaf >> 16);
            let is_leaf = leaf_weight <= weights[node];
            sum += leaf_weight.min(weights[node]);
            // If the node is not taken now, a later parent overwrites this.
            parents[node] = parent as u16;
            leaf += usize::from(is_leaf);
            node += usize::from(!is_leaf);
        }
        weights[parent] = sum;
    }
    // From the root down, each inner node replaces a leaf with two that are a level deeper. Where those would pass the
    // limit, it replaces the deepest leaf that has room below it instead.
    let mut depths = [0; MAX_SYMBOLS];
    let mut by_depth = [0; MAX_CODE_BITS + 1];
    by_depth[1] = 2;
    for node in (0..root).rev() {
        depths[node] = depths[usize::from(parents[node])] + 1;
        let mut depth = depths[node].min(limit - 1);
        while by_depth[depth] == 0 {
            depth -= 1;
        }
        by_depth[depth] -= 1;
        by_depth[depth + 1] += 2;
    }
    by_depth
}

/// The bits of a code as they are written.
#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    pub value: u32,
    pub bits: u32,
}

/// The code of each symbol. The array may be longer than the alphabet.
pub(super) fn words<const N: usize>(lengths: &[u8]) -> [Word; N] {
    let mut next = first_codes(&count_lengths(lengths));
    let mut words = [Word::default(); N];
    for (word, &length) in words.iter_mut().zip(lengths).filter(|(_, length)| **length > 0) {
        let code = &mut next[usize::from(length)];
        *word = Word { value: reversed(*code, length.into()).into(), bits: length.into() };
        *code += 1;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_is_complete_and_within_the_limit_where_the_tree_is_deeper() {
        let doubling: [u32; 19] = std::array::from_fn(|symbol| 1 << symbol);
        assert_eq!(lengths(&[1, 0, 2, 4, 8], 15), [3, 0, 3, 2, 1]);
        for limit in 5..=15 {
            let lengths = lengths(&doubling, limit);
            assert_eq!(usize::from(lengths[0]), limit);
            assert!(lengths.is_sorted_by(|rarer, other| rarer >= other));
            assert_eq!(lengths.iter().map(|length| 1 << (15 - length)).sum::<u32>(), 1 << 15);
        }
    }

    #[test]
    fn a_lone_symbol_gets_a_companion() {
        assert_eq!(
            [[0, 0, 0], [5, 0, 0], [0, 0, 5]].map(|counts| lengths(&counts, 15)),
            [[1, 1, 0], [1, 1, 0], [1, 0, 1]]
        );
    }
}
