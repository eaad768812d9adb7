//! What a plot shows, whether it is drawn in characters or in pixels.

use embedded_graphics::prelude::{Point, Size};
use embedded_graphics::primitives::Line;

use super::bins::Bins;
use super::coordinates::Coordinates;
use super::scale::{self, Scale, Tick};
use crate::part::View;

pub struct Figure<'a> {
    pub title: String,
    pub view: &'a View,
    pub coordinates: Coordinates,
    /// The axis of the view that runs down a heat map; a line has none.
    pub down: Option<usize>,
    /// Whether that axis runs up instead, so that north is at the top.
    pub is_rising: bool,
    pub across: usize,
    /// The width and height of the area within the axes, in points.
    pub size: Size,
    pub bins: Bins,
    pub scale: Scale,
}

impl Figure<'_> {
    /// Evenly spaced positions on an axis of the view.
    pub fn ticks(&self, axis: usize, most: u32) -> Vec<Tick> {
        let extent = self.view.shape()[axis];
        let step = scale::round_step((extent - 1) as f64, most).max(1.0) as u64;
        // A heat map's cells have a width; a line's points do not.
        let fraction =
            |at: f64| if self.down.is_some() { (at + 0.5) / extent as f64 } else { at / (extent - 1) as f64 };
        let is_reversed = self.is_rising && self.down == Some(axis);
        let fraction = |at| if is_reversed { 1.0 - fraction(at) } else { fraction(at) };
        let positions = (0..extent.div_ceil(step)).map(|tick| tick * step);
        let label = |at| self.coordinates.label(axis, self.view.position(axis, at));
        positions.map(|at| Tick { fraction: fraction(at as f64), label: label(at) }).collect()
    }

    /// The pieces of a line, between points that count from the top left. NaNs leave gaps.
    pub fn segments(&self) -> Vec<Line> {
        let Size { width, height } = self.size;
        let mut segments = Vec::new();
        let mut previous = None;
        for (column, bin) in self.bins.row(0).iter().enumerate() {
            let x = (column as f64 / (self.bins.columns - 1) as f64 * f64::from(width - 1)).round() as i32;
            let point =
                |value| Point::new(x, ((1.0 - self.scale.fraction(value)) * f64::from(height - 1)).round() as i32);
            let mean = bin.mean().map(point);
            if let Some(mean) = mean {
                segments.extend([Line::new(point(bin.min), point(bin.max)), Line::new(previous.unwrap_or(mean), mean)]);
            }
            previous = mean;
        }
        segments
    }

    /// Where on the scale the heat map is at one point.
    pub fn level(&self, x: u32, y: u32) -> Option<f64> {
        let Size { width, height } = self.size;
        let y = if self.is_rising { height - 1 - y } else { y };
        let row = self.bins.row(y as usize * self.bins.rows / height as usize);
        row[x as usize * self.bins.columns / width as usize].mean().map(|mean| self.scale.fraction(mean))
    }
}
