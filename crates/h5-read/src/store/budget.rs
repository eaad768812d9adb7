//! Ends a traversal that meets the same structures again and again.

use array_core::Result;
use array_core::internal::error;

/// The bytes that a traversal may still visit. Distinct structures cannot add up to more than their file, so this
/// catches cycles and shared subtrees without a set of what was seen.
pub(crate) struct Budget(pub(super) u64);

impl Budget {
    pub fn spend(&mut self, bytes: u64) -> Result<()> {
        let left = self.0.checked_sub(bytes);
        self.0 =
            left.ok_or_else(|| error!(Corrupt, "its parts add up to more than the file: they repeat or overlap"))?;
        Ok(())
    }
}
