//! Calls a program's function for each item of a list.

use super::prelude::*;

/// Stops when `visit` returns anything but zero, and returns that.
pub fn until_stopped<T>(items: impl IntoIterator<Item = T>, mut visit: impl FnMut(T) -> Result<i32>) -> Result<i32> {
    for item in items {
        match visit(item)? {
            0 => {}
            status => return Ok(status),
        }
    }
    Ok(0)
}

/// Like [`until_stopped`], from the index at `position` on. That is left at the item after the last one visited.
pub fn resume<T, I>(items: &[T], position: &Out<I>, mut visit: impl FnMut(&T) -> Result<i32>) -> Result<i32>
where
    I: Copy + Default + TryFrom<usize> + TryInto<usize>,
{
    let start = position.get().unwrap_or_default().try_into().unwrap_or(usize::MAX);
    ensure!(start == 0 || start < items.len(), OutOfBounds, "the iteration starts beyond the last item");
    until_stopped(items.iter().enumerate().skip(start), |(index, item)| {
        let status = visit(item);
        position.set(I::try_from(index + 1).unwrap_or_default());
        status
    })
}

pub fn required<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| error!(InvalidInput, "the callback is NULL"))
}
