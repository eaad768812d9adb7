//! NumPy's nested brackets around words that arrive in C order.

use std::io::{self, Write};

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
}

impl<'a> Grid<'a> {
    /// `shape` has at least one axis, and none is empty.
    pub fn new(out: &'a mut dyn Write, shape: &'a [u64], gaps: &'a [Option<u64>], indent: &'a str) -> Self {
        Self { out, shape, gaps, indent, next: vec![0; shape.len()], line: "[".repeat(shape.len()) }
    }

    pub fn push(&mut self, word: &str) -> io::Result<()> {
        self.add_word(word)?;
        let rank = self.shape.len();
        // The last axis that has a further position. Those after it start again, so their brackets close and open.
        let Some(axis) = (0..rank).rfind(|&axis| self.next[axis] + 1 < self.shape[axis]) else {
            self.line += &"]".repeat(rank);
            return self.end_line(1);
        };
        self.next[axis] += 1;
        self.next[axis + 1..].fill(0);
        let closed = rank - 1 - axis;
        let has_gap = self.gaps[axis] == Some(self.next[axis]);
        if closed == 0 {
            self.line.push(' ');
            if has_gap {
                self.add_word("...")?;
                self.line.push(' ');
            }
            return Ok(());
        }
        self.line += &"]".repeat(closed);
        self.end_line(closed)?;
        if has_gap {
            self.line = " ".repeat(axis + 1) + "...";
            self.end_line(closed)?;
        }
        self.line = " ".repeat(axis + 1) + &"[".repeat(closed);
        Ok(())
    }

    fn add_word(&mut self, word: &str) -> io::Result<()> {
        let rank = self.shape.len();
        let used = measure_text_width(&self.line);
        if used > rank && used + measure_text_width(word) + rank > LINE_WIDTH {
            self.end_line(1)?;
            self.line = " ".repeat(rank);
        }
        self.line += word;
        Ok(())
    }

    fn end_line(&mut self, newlines: usize) -> io::Result<()> {
        write!(self.out, "{}{}{}", self.indent, self.line.trim_end(), "\n".repeat(newlines))
    }
}
