//! Matches the names of two files as they are listed, so that neither listing is ever in memory.

use std::cmp::Ordering;
use std::iter;

pub enum Pair<T> {
    OnlyA(T),
    OnlyB(T),
    Both(T, T),
}

/// Merges two sequences that are sorted by key.
pub fn paired<K: Ord, T>(
    a: impl IntoIterator<Item = (K, T)>,
    b: impl IntoIterator<Item = (K, T)>,
) -> impl Iterator<Item = (K, Pair<T>)> {
    let mut a = a.into_iter().peekable();
    let mut b = b.into_iter().peekable();
    iter::from_fn(move || {
        let order = match (a.peek(), b.peek()) {
            (Some((key_a, _)), Some((key_b, _))) => key_a.cmp(key_b),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        match order {
            Ordering::Less => a.next().map(|(key, a)| (key, Pair::OnlyA(a))),
            Ordering::Greater => b.next().map(|(key, b)| (key, Pair::OnlyB(b))),
            Ordering::Equal => a.next().zip(b.next()).map(|((key, a), (_, b))| (key, Pair::Both(a, b))),
        }
    })
}

/// A path that sorts as a walk lists it, name by name: `a/b` comes before `a-b`, although `-` is the lesser byte.
#[derive(PartialEq, Eq)]
pub struct TreePath(pub Vec<u8>);

impl TreePath {
    fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|&byte| byte == b'/')
    }
}

impl Ord for TreePath {
    fn cmp(&self, other: &Self) -> Ordering {
        // Most paths are equal, which is far quicker to see.
        if self == other { Ordering::Equal } else { self.names().cmp(other.names()) }
    }
}

impl PartialOrd for TreePath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
