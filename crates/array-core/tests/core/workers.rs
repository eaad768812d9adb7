//! Parallel work behaves like a loop.

use std::sync::atomic::{AtomicUsize, Ordering};

use array_core::internal::{ensure, parallel};

#[test]
fn results_arrive_in_order_with_a_bounded_backlog() {
    let started = AtomicUsize::new(0);
    let mut emitted = Vec::new();
    let work = |(): &mut (), item: usize| {
        started.fetch_add(1, Ordering::SeqCst);
        if item.is_multiple_of(50) {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        Ok(item)
    };
    let emit = |item| {
        assert!(started.load(Ordering::SeqCst) <= emitted.len() + 4);
        emitted.push(item);
        Ok(())
    };
    parallel::map_in_order(0..500, 4, || (), work, emit).unwrap();
    assert!(emitted.into_iter().eq(0..500));
}

#[test]
fn the_earliest_failure_is_reported() {
    let work = |(): &mut (), item: u64| {
        ensure!(item < 100, Corrupt, "item {item}");
        Ok(())
    };
    assert_eq!(parallel::for_each(0.., 8, || (), work).unwrap_err().to_string(), "item 100");
}
