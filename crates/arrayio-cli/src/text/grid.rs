//! NumPy's nested brackets around words that arrive in C order.

use std::io::{self, Write};
use std::iter::repeat_n;

use console::measure_text_width;

/// NumPy's `linewidth`.
const LINE_WIDTH: usize = 75;

pub struct Grid<'a> {
    out: &'a mut dyn Write,
    shape: &'a [u64],
    /// On each axis, the position before which values were left out.
    gaps: &'a [Option<u64>],
    indent: &'a str,
    next: Vec<u64>,
    line: String,
    /// The columns that `line` takes in a terminal.
    used: usize,
}

impl<'a> Grid<'a> {
    /// `shape` has at least one axis, and none is empty.
    pub fn new(out: &'a mut dyn Write, shape: &'a [u64], gaps: &'a [Option<u64>], indent: &'a str) -> Self {
        Self { out, shape, gaps, indent, next: vec![0; shape.len()], line: "[".repeat(shape.len()), used: shape.len() }
    }

    pub fn push(&mut self, word: &str) -> io::Result<()> {
        self.add_word(word)?;
        let rank = self.shape.len();
        // The last axis that has a further position. Those after it start again, so their brackets close and open.
        let Some(axis) = (0..rank).rfind(|&axis| self.next[axis] + 1 < self.shape[axis]) else {
            self.add_repeated(']', rank);
            return self.end_line(1);
        };
        self.next[axis] += 1;
        self.next[axis + 1..].fill(0);
        let closed = rank - 1 - axis;
        let has_gap = self.gaps[axis] == Some(self.next[axis]);
        if closed == 0 {
            self.add_repeated(' ', 1);
            if has_gap {
                self.add_word("...")?;
                self.add_repeated(' ', 1);
            }
            return Ok(());
        }
        self.add_repeated(']', closed);
        self.end_line(closed)?;
        if has_gap {
            self.add_repeated(' ', axis + 1);
            self.add_repeated('.', 3);
            self.end_line(closed)?;
        }
        self.add_repeated(' ', axis + 1);
        self.add_repeated('[', closed);
        Ok(())
    }

    fn add_word(&mut self, word: &str) -> io::Result<()> {
        let rank = self.shape.len();
        let width = measure_text_width(word);
        if self.used > rank && self.used + width + rank > LINE_WIDTH {
            self.end_line(1)?;
            self.add_repeated(' ', rank);
        }
        self.line += word;
        self.used += width;
        Ok(())
    }

    fn add_repeated(&mut self, sign: char, count: usize) {
        self.line.extend(repeat_n(sign, count));
        self.used += count;
    }

    fn end_line(&mut self, newlines: usize) -> io::Result<()> {
        self.line.truncate(self.line.trim_end().len());
        self.add_repeated('\n', newlines);
        self.out.write_all(self.indent.as_bytes())?;
        self.out.write_all(self.line.as_bytes())?;
        self.line.clear();
        self.used = 0;
        Ok(())
    }
}
