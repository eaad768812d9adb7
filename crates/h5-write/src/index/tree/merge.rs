//! Takes a sorted batch of changes down a tree.

use std::cmp::Ordering;

use array_core::Result;

use super::{NodeFormat, NodeId, Side, Tree};
use crate::store::Disk;

/// Orders a record of the tree against a change.
pub type Compare<'a, R, C> = &'a dyn Fn(&R, &C) -> Result<Ordering>;

struct Merge<'a, R, C> {
    compare: Compare<'a, R, C>,
    into_record: &'a dyn Fn(C) -> Option<R>,
    displaced: Vec<R>,
}

impl<F: NodeFormat> Tree<F> {
    /// Each of the sorted `changes` displaces the record that is equal to it, if there is one, and leaves the record
    /// that `into_record` makes of it, if any. Returns the displaced records.
    pub fn merge<C>(
        &mut self,
        changes: Vec<C>,
        compare: Compare<'_, F::Record, C>,
        into_record: &dyn Fn(C) -> Option<F::Record>,
        disk: &mut Disk,
    ) -> Result<Vec<F::Record>> {
        let mut merge = Merge { compare, into_record, displaced: Vec::new() };
        let split_off = self.merge_under(self.root, changes, &mut merge, disk)?;
        self.grow(split_off)?;
        if self.is_empty() {
            self.nodes[self.root].depth = F::LINKED_FROM.unwrap_or(0);
        } else if F::LINKED_FROM.is_none() {
            self.shrink(disk)?;
        }
        Ok(merge.displaced)
    }

    /// Returns the nodes that were split off to the right.
    fn merge_under<C>(
        &mut self,
        id: NodeId,
        mut changes: Vec<C>,
        merge: &mut Merge<'_, F::Record, C>,
        disk: &mut Disk,
    ) -> Result<Vec<NodeId>> {
        self.load(id, disk)?;
        if self[id].depth == 0 {
            self.nodes[id].records = merge.apply(std::mem::take(&mut self.nodes[id].records), changes)?;
            return self.divide(id);
        }
        if self[id].children.is_empty() {
            let child = self.add(self[id].depth - 1, Vec::new(), Vec::new());
            self.nodes[id].children.push(child);
        }
        let mut right = None;
        for position in (0..self[id].children.len()).rev() {
            let child = self[id].children[position];
            let left = position.checked_sub(1).map(|position| self[id].children[position]);
            let share = changes.split_off(self.count_before(left, child, &changes, merge)?);
            if !share.is_empty() {
                // They point to this child and repeat its keys, so they may change with it.
                left.map_or(Ok(()), |left| self.load_edge(left, Side::Right, disk))?;
                right.map_or(Ok(()), |right| self.load_edge(right, Side::Left, disk))?;
                let split_off = self.merge_under(child, share, merge, disk)?;
                self.nodes[id].children.splice(position + 1..position + 1, split_off);
            }
            right = Some(child);
        }
        self.balance_children(id, disk)?;
        self.divide(id)
    }

    /// How many of `changes` belong to the left of `child`.
    fn count_before<C>(
        &self,
        left: Option<NodeId>,
        child: NodeId,
        changes: &[C],
        merge: &Merge<'_, F::Record, C>,
    ) -> Result<usize> {
        let keys_are_lowest = F::KEY_SIDE == Side::Left;
        let Some(border) = left.and_then(|left| self.key(if keys_are_lowest { child } else { left })) else {
            return Ok(0);
        };
        partition_point(changes, |change| {
            (merge.compare)(border, change).map(|order| if keys_are_lowest { order.is_gt() } else { order.is_ge() })
        })
    }
}

impl<R, C> Merge<'_, R, C> {
    fn apply(&mut self, records: Vec<R>, changes: Vec<C>) -> Result<Vec<R>> {
        let mut merged = Vec::with_capacity(records.len() + changes.len());
        let mut rest = records.into_iter();
        for change in changes {
            let before = partition_point(rest.as_slice(), |record| Ok((self.compare)(record, &change)?.is_lt()))?;
            merged.extend(rest.by_ref().take(before));
            if rest.as_slice().first().map_or(Ok(false), |next| (self.compare)(next, &change).map(Ordering::is_eq))? {
                self.displaced.extend(rest.next());
            }
            merged.extend((self.into_record)(change));
        }
        merged.extend(rest);
        Ok(merged)
    }
}

/// As the method of slices, where looking at an item can fail.
fn partition_point<T>(items: &[T], is_before: impl Fn(&T) -> Result<bool>) -> Result<usize> {
    let mut failure = None;
    let point = items.partition_point(|item| is_before(item).unwrap_or_else(|error| failure.replace(error).is_some()));
    failure.map_or(Ok(point), Err)
}
