//! The lines that `diff` prints for one pair of objects.

use std::fmt::Display;
use std::io::Write;

use anyhow::Result;
use console::style;

use super::values::{Comparison, Tolerance, distance};
use crate::context::Context;
use crate::escape::escaped;
use crate::input::Node;
use crate::part::View;
use crate::text::{self, inline, number};

pub struct Report<'a> {
    pub context: &'a Context,
    pub out: &'a mut dyn Write,
    pub tolerance: Tolerance,
    pub compares_types: bool,
    pub max_values: u64,
}

impl Report<'_> {
    pub fn only_in(&mut self, side: &str, path: &[u8]) -> Result<()> {
        self.differ(path, format!("only in {side}"))
    }

    /// Compares two objects that are not both arrays.
    pub fn objects(&mut self, a: &Node, b: &Node) -> Result<()> {
        let what_a = a.description();
        let what_b = b.description();
        if what_a == what_b { Ok(()) } else { self.differ(&a.path, in_each(what_a, what_b)) }
    }

    pub fn arrays(&mut self, path: &[u8], a: &View, b: &View) -> Result<()> {
        if (a.shape(), a.is_null()) != (b.shape(), b.is_null()) {
            return self.differ(path, format!("shape {}", in_each(text::shape(a), text::shape(b))));
        }
        if self.compares_types {
            let a = a.clone().with_integers_kept()?;
            let b = b.clone().with_integers_kept()?;
            if a.dtype() != b.dtype() {
                self.differ(path, format!("type {}", in_each(a.dtype(), b.dtype())))?;
            }
        }
        let comparison = Comparison { tolerance: self.tolerance, targets: [a.targets(), b.targets()] };
        let mut count = 0;
        let mut furthest = None::<f64>;
        let mut examples = String::new();
        // The blocks of the wider type are small enough for both.
        let leader = if b.block_length() < a.block_length() { b } else { a };
        self.context.note_caveats(a);
        self.context.note_caveats(b);
        self.context.progress.start(path, a.bytes())?;
        for block in leader.blocks() {
            let in_a = a.read_keeping_integers(&block)?;
            let in_b = b.read_keeping_integers(&block)?;
            comparison.blocks(&in_a, &in_b, |index, value_a, value_b| {
                count += 1;
                if let Some(distance) = distance(&value_a, &value_b) {
                    furthest = Some(furthest.map_or(distance, |so_far| so_far.max(distance)));
                }
                if count <= self.max_values {
                    let shown_a = inline(&value_a, in_a.dtype(), a.targets())?;
                    let both = in_each(shown_a, inline(&value_b, in_b.dtype(), b.targets())?);
                    examples += &format!("\n  {:?}  {both}", a.coordinates(block.origin(), block.shape(), index));
                }
                Ok(())
            })?;
            self.context.progress.advance(a.bytes_in(&block))?;
        }
        let by = furthest.filter(|by| !by.is_nan()).map(|by| format!(", by up to {}", number(by))).unwrap_or_default();
        let verb = if count == 1 { "differs" } else { "differ" };
        if count == 0 { Ok(()) } else { self.differ(path, format!("{count} of {} {verb}{by}{examples}", a.count())) }
    }

    fn differ(&mut self, path: &[u8], how: impl Display) -> Result<()> {
        self.context.record_difference();
        let print = || writeln!(self.out, "{}: {how}", style(escaped(path)).bold()).and_then(|()| self.out.flush());
        Ok(self.context.progress.suspend(print)?)
    }
}

fn in_each(a: impl Display, b: impl Display) -> String {
    format!("{} in A, {} in B", style(a).red(), style(b).green())
}
