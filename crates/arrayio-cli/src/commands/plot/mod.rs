//! `arrayio plot`: a line for one axis, a heat map for two.

mod bins;
mod compass;
mod coordinates;
mod figure;
mod picture;
mod scale;
mod terminal;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use embedded_graphics::prelude::Size;

use self::bins::Bins;
use self::coordinates::Coordinates;
use self::figure::Figure;
use self::scale::Scale;
use crate::context::Context;
use crate::escape::{escaped, tuple};
use crate::failure::WrongCall;
use crate::input::{Decoding, Reach};
use crate::numbers::require_numbers;
use crate::output::{Output, Replacing};
use crate::part::View;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio plot run.h5 'field[0]'                    a heat map in the terminal
  arrayio plot run.h5 'field[:, 10, 20]'            a line
  arrayio plot field.npy -o field.png --min 0 --max 1")]
pub struct Plot {
    /// An .npy, .npz or HDF5 file
    file: OsString,
    /// The array, sliced so that one or two axes are longer than 1 [default: the file's only array]
    #[arg(value_name = "PATH[SLICE]")]
    path: Option<OsString>,
    /// Write a PNG picture instead of drawing in the terminal
    #[arg(short, long, value_name = "PICTURE.png")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
    /// The value at the low end of the scale [default: the least that is drawn]
    #[arg(long, value_name = "X", allow_negative_numbers = true, value_parser = finite)]
    min: Option<f64>,
    /// The value at the high end of the scale [default: the greatest that is drawn]
    #[arg(long, value_name = "X", allow_negative_numbers = true, value_parser = finite)]
    max: Option<f64>,
    #[command(flatten)]
    decoding: Decoding,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or("expected a finite number")
}

impl Plot {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let output = self.check()?;
        let input = context.open(&self.file)?.decoded(self.decoding, Reach::Numbers)?;
        let (node, view) = input.find_array(self.path.as_deref())?;
        require_numbers(view.dtype())?;
        let (down, across) = axes(&view)?;
        let is_rising = down.map_or(Ok(false), |down| compass::runs_north(&view, down))?;
        let room = if self.output.is_some() { picture::ROOM } else { terminal::room(down.is_some()) };
        let size = down.map_or(room, |down| map_size(view.shape()[across], view.shape()[down], room));
        context.note_caveats(&view);
        context.progress.start(&node.path, view.bytes())?;
        let bins = Bins::gather(&view, down, across, size, &context.progress)?;
        let Some((least, greatest)) = bins.extremes(down.is_some()) else { bail!("there is no finite value to plot") };
        let scale = Scale::new(self.min, self.max, least, greatest);
        let name = escaped(self.path.as_ref().map_or(input.name.as_bytes(), |path| path.as_encoded_bytes()));
        let coordinates = Coordinates::of(&view)?;
        let caption = coordinates.caption(down, is_rising, across);
        let title = format!("{name}  {} {}{caption}", tuple(view.shape()), view.dtype());
        let figure = Figure { title, view: &view, coordinates, down, is_rising, across, size, bins, scale };
        match &output {
            Some(output) => picture::save(&figure, output),
            None => Ok(context.progress.suspend(|| terminal::draw(&figure, out).and_then(|()| out.flush()))?),
        }
    }

    /// Returns the picture's file, if one is wanted.
    fn check(&self) -> Result<Option<Output>> {
        ensure!(
            self.min.zip(self.max).is_none_or(|(min, max)| min < max),
            WrongCall("--min must be below --max".into())
        );
        let Some(path) = &self.output else { return Ok(None) };
        let is_png = path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("png"));
        ensure!(is_png, WrongCall(format!("{}: the picture's name must end in .png", path.display())));
        self.replacing.output_beside(path, std::slice::from_ref(&self.file)).map(Some)
    }
}

/// The axis that runs down the plot, if it is a heat map, and the one that runs across.
fn axes(view: &View) -> Result<(Option<usize>, usize)> {
    let shape = view.shape();
    let long: Vec<_> = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect();
    match long[..] {
        _ if view.count() < 2 => bail!("a plot takes at least two values, and shape {} has fewer", tuple(shape)),
        [across] => Ok((None, across)),
        [first, second] if compass::is_sideways(view, first, second)? => Ok((Some(second), first)),
        [down, across] => Ok((Some(down), across)),
        _ => bail!(
            "shape {} has more than two axes; take a slice, as in [{}:, :]",
            tuple(shape),
            "0, ".repeat(shape.len() - 2)
        ),
    }
}

/// The largest size within `room` at which a heat map's cells are square, unless that leaves only a strip.
fn map_size(columns: u64, rows: u64, Size { width, height }: Size) -> Size {
    let zoom = (f64::from(width) / columns as f64).min(f64::from(height) / rows as f64);
    let zoom = if zoom > 1.0 { zoom.floor() } else { zoom };
    let fit = |cells: f64, room: u32| {
        let least = f64::from(room / 3);
        let stretched = if cells < least { (least / cells).ceil() * cells } else { least };
        (cells * zoom).round().max(stretched) as u32
    };
    Size::new(fit(columns as f64, width), fit(rows as f64, height))
}
