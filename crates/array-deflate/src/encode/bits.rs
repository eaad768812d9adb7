//! The output as bits, the lowest of each byte first (RFC 1951, 3.1.1).

/// The bytes after the end that may be overwritten.
const SLACK: usize = 8;

pub(super) struct Bits<'a> {
    bytes: &'a mut [u8],
    /// The bytes that are complete.
    len: usize,
    pending: u64,
    pending_count: u32,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, len: 0, pending: 0, pending_count: 0 }
    }

    /// Appends up to 56 bits.
    #[inline(always)]
    pub fn put(&mut self, value: u64, count: u32) {
        self.pending |= value << self.pending_count;
        self.pending_count += count;
        // Storing a whole word every time is quicker than asking how many bytes are complete.
        self.bytes[self.len..self.len + SLACK].copy_from_slice(&self.pending.to_le_bytes());
        self.len += (self.pending_count / 8) as usize;
        self.pending >>= self.pending_count & 56;
        self.pending_count %= 8;
    }

    /// Lends a copy that a loop can keep in registers.
    #[inline(always)]
    pub fn in_registers(&mut self, write: impl FnOnce(&mut Bits<'_>)) {
        let mut copy = Bits { bytes: self.bytes, ..*self };
        write(&mut copy);
        self.len = copy.len;
        self.pending = copy.pending;
        self.pending_count = copy.pending_count;
    }

    pub fn is_aligned(&self) -> bool {
        self.pending_count == 0
    }

    /// Fills up the last byte, and returns the length.
    pub fn align(&mut self) -> usize {
        self.put(0, (8 - self.pending_count) % 8);
        self.len
    }

    /// The output must be aligned.
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }
}
