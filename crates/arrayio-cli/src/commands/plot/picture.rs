//! A figure as a PNG file.

use std::convert::Infallible;

use anyhow::Result;
use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_9X15;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Line, PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Alignment, Baseline, Text, TextStyleBuilder};

use super::figure::Figure;
use super::scale::Tick;
use crate::output::Output;

/// The most pixels within the axes.
pub const ROOM: Size = Size::new(900, 600);

const INK: Rgb888 = Rgb888::new(40, 40, 40);
const LINE: Rgb888 = Rgb888::new(31, 100, 180);
const GRID: Rgb888 = Rgb888::new(228, 228, 228);
const MARGIN: i32 = 44;
const TICK_LENGTH: i32 = 5;
const LEGEND_WIDTH: u32 = 20;

pub fn save(figure: &Figure<'_>, output: &Output) -> Result<()> {
    let canvas = draw(figure);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, canvas.size.width, canvas.size.height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(canvas.pixels.as_flattened())?;
    writer.finish()?;
    output.write(|out| Ok(out.write_all(&file)?))
}

fn draw(figure: &Figure<'_>) -> Canvas {
    let Size { width, height } = figure.size;
    let values = figure.scale.ticks(height / 50);
    let left = figure.down.map_or_else(|| figure.scale.ticks(height / 50), |down| figure.ticks(down, height / 50));
    let bottom = figure.ticks(figure.across, width / (widest(&figure.ticks(figure.across, 10)) + 40));

    let area = Rectangle::new(Point::new(widest(&left) as i32 + MARGIN / 2, MARGIN), Size::new(width, height));
    let legend = Rectangle::new(area.top_left + Size::new(width + LEGEND_WIDTH, 0), Size::new(LEGEND_WIDTH, height));
    let beside = if figure.down.is_some() { 2 * LEGEND_WIDTH + widest(&values) } else { widest(&bottom) / 2 };
    let extent = Size::new((width + beside).max(text_width(&figure.title)), height);
    let mut canvas = Canvas::new(extent + Size::new((area.top_left.x + MARGIN / 2) as u32, 2 * MARGIN as u32));

    canvas.write(&figure.title, area.top_left - Point::new(0, MARGIN / 2), Alignment::Left);
    if figure.down.is_some() {
        canvas.paint(area, |x, y| figure.level(x, y));
        canvas.paint(legend, |_, y| Some(1.0 - f64::from(y) / f64::from(height - 1)));
        canvas.label_side(legend, &values, Alignment::Left);
    } else {
        for Tick { fraction, .. } in &left {
            canvas.stroke(
                Line::with_delta(area.top_left + along(*fraction, area.size.y_axis()), along(1.0, area.size.x_axis())),
                GRID,
                1,
            );
        }
        for segment in figure.segments() {
            canvas.stroke(segment.translate(area.top_left), LINE, 2);
        }
    }
    canvas.label_side(area, &left, Alignment::Right);
    canvas.label_bottom(area, &bottom);
    canvas
}

fn text_width(text: &str) -> u32 {
    text.chars().count().min(200) as u32 * FONT_9X15.character_size.width
}

fn widest(ticks: &[Tick]) -> u32 {
    ticks.iter().map(|tick| text_width(&tick.label)).max().unwrap_or(0)
}

/// The way from the first pixel of a side to the one at `fraction` of it.
fn along(fraction: f64, side: Size) -> Point {
    let scaled = |length: u32| (fraction * f64::from(length.saturating_sub(1))).round() as i32;
    Point::new(scaled(side.width), scaled(side.height))
}

struct Canvas {
    size: Size,
    pixels: Vec<[u8; 3]>,
}

impl Canvas {
    fn new(size: Size) -> Self {
        Self { size, pixels: vec![[255; 3]; (size.width * size.height) as usize] }
    }

    /// Colours each pixel of `area` by its level. One without stays white.
    fn paint(&mut self, area: Rectangle, level: impl Fn(u32, u32) -> Option<f64>) {
        let Ok(()) = self.draw_iter(area.points().filter_map(|point| {
            let within = point - area.top_left;
            let colour = colorous::VIRIDIS.eval_continuous(level(within.x as u32, within.y as u32)?);
            Some(Pixel(point, Rgb888::new(colour.r, colour.g, colour.b)))
        }));
    }

    fn stroke(&mut self, line: Line, colour: Rgb888, width: u32) {
        let Ok(()) = line.into_styled(PrimitiveStyle::with_stroke(colour, width)).draw(self);
    }

    fn write(&mut self, text: &str, at: Point, alignment: Alignment) {
        let placing = TextStyleBuilder::new().alignment(alignment).baseline(Baseline::Middle).build();
        let Ok(_) = Text::with_text_style(text, at, MonoTextStyle::new(&FONT_9X15, INK), placing).draw(self);
    }

    /// Frames `area`, with labels on its left if they are aligned to the right, and the other way round.
    fn label_side(&mut self, area: Rectangle, ticks: &[Tick], alignment: Alignment) {
        let Ok(()) = area.offset(1).into_styled(PrimitiveStyle::with_stroke(INK, 1)).draw(self);
        let (edge, outward) =
            if alignment == Alignment::Right { (-1, -TICK_LENGTH) } else { (area.size.width as i32, TICK_LENGTH) };
        for Tick { fraction, label } in ticks {
            let start = area.top_left + Point::new(edge, 0) + along(*fraction, area.size.y_axis());
            self.stroke(Line::with_delta(start, Point::new(outward, 0)), INK, 1);
            self.write(label, start + Point::new(2 * outward, 0), alignment);
        }
    }

    fn label_bottom(&mut self, area: Rectangle, ticks: &[Tick]) {
        for Tick { fraction, label } in ticks {
            let start = area.top_left + area.size.y_axis() + along(*fraction, area.size.x_axis());
            self.stroke(Line::with_delta(start, Point::new(0, TICK_LENGTH)), INK, 1);
            self.write(label, start + Point::new(0, 3 * TICK_LENGTH), Alignment::Center);
        }
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(at, colour) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.pixels[at.y as usize * self.size.width as usize + at.x as usize] =
                [colour.r(), colour.g(), colour.b()];
        }
        Ok(())
    }
}
