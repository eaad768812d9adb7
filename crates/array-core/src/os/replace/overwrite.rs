//! Copies a finished file into the one that it replaces, in the order that risks least.

use std::fs::File;
use std::io;
use std::ops::Range;

use crate::model::{Context, Result};
use crate::os::close::check_close;
use crate::os::overwritten;
use crate::os::positional::{read_exact_at, write_all_at};
use crate::os::temporary::{Temporary, delay_discarding};

const BLOCK_BYTES: u64 = 1 << 20;
/// Every format has its signature within this many bytes, MATLAB's behind its header.
const HEAD_BYTES: u64 = 4096;

/// `name` is that of `new`, which is kept if the old contents are lost without it having taken their place.
pub(super) fn overwrite(old: &File, new: &File, name: &Temporary, syncs: bool) -> Result<()> {
    let _not_while_discarding = delay_discarding()?;
    let settle = || if syncs { old.sync_data() } else { check_close(old) };
    let old_len = old.metadata()?.len();
    let new_len = new.metadata()?.len();

    // What takes new space comes first, so that a full disk leaves the old file as it was.
    if new_len > old_len {
        let extended = copy(new, old, old_len..new_len, Zeros::Skip).and_then(|()| old.set_len(new_len));
        extended.and_then(|()| settle()).inspect_err(|_| _ = old.set_len(old_len))?;
    }

    // The head is blank meanwhile, so that after a crash no reader takes a mix of the two for a file.
    let replace = || {
        overwritten::announce(old)?;
        let head = HEAD_BYTES.min(new_len);
        write_all_at(old, &[0; HEAD_BYTES as usize][..head as usize], 0)?;
        settle()?;
        copy(new, old, head..old_len.min(new_len), Zeros::Write)?;
        old.set_len(new_len)?;
        settle()?;
        copy(new, old, 0..head, Zeros::Write)?;
        settle()
    };
    replace()
        .inspect_err(|_| name.keep())
        .context(|| format!("it is incomplete, but {} is whole", name.path().display()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zeros {
    Write,
    /// Leaves out blocks of zeros where the file reads as zeros anyway, which keeps a sparse file sparse.
    Skip,
}

fn copy(from: &File, to: &File, range: Range<u64>, zeros: Zeros) -> io::Result<()> {
    let mut buffer = vec![0; range.end.saturating_sub(range.start).min(BLOCK_BYTES) as usize];
    for start in range.clone().step_by(BLOCK_BYTES as usize) {
        let block = &mut buffer[..(range.end - start).min(BLOCK_BYTES) as usize];
        read_exact_at(from, block, start)?;
        if zeros == Zeros::Write || block.iter().any(|&byte| byte != 0) {
            write_all_at(to, block, start)?;
        }
    }
    Ok(())
}
