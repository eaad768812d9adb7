//! A figure in characters: half blocks for a heat map, Braille dots for a line.

use std::io::{self, Write};

use console::{Style, Term, style};
use embedded_graphics::prelude::{PointsIter, Size};

use super::figure::Figure;
use super::scale::Tick;

/// What stands for the levels from low to high on a terminal without colour.
const SHADES: [char; 9] = ['.', ':', '-', '=', '+', '*', '#', '%', '@'];
const LABEL_COLUMNS: u32 = 14;
const LEGEND_COLUMNS: u32 = 27;
/// The bit of each dot of a Braille character, by row and column.
const DOTS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

/// The points that the terminal has room for.
pub fn room(is_map: bool) -> Size {
    let (rows, columns) = Term::stdout().size();
    let columns = u32::from(columns).max(30) - LABEL_COLUMNS;
    let rows = u32::from(rows).max(12) - 6;
    if is_map { Size::new(columns, 2 * rows) } else { Size::new(2 * columns, 4 * rows.min(20)) }
}

pub fn draw(figure: &Figure<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (rows, columns, ticks) = match figure.down {
        Some(down) => (map_rows(figure), figure.size.width, figure.ticks(down, figure.size.height / 5)),
        None => (line_rows(figure), figure.size.width / 2, figure.scale.ticks(figure.size.height / 10)),
    };
    let margin = ticks.iter().map(|tick| tick.label.len()).max().unwrap_or(0);
    writeln!(out, "{}", style(&figure.title).bold())?;
    for (number, row) in rows.iter().enumerate() {
        match ticks.iter().find(|tick| cell_at(tick.fraction, rows.len()) == number) {
            Some(Tick { label, .. }) => writeln!(out, "{label:>margin$} ┤{row}")?,
            None => writeln!(out, "{:margin$} │{row}", "")?,
        }
    }
    let (axis, labels) = bottom_axis(figure, columns as usize);
    writeln!(out, "{:margin$} └{axis}\n{:margin$}  {labels}", "", "")?;
    if figure.down.is_some() {
        let levels = (0..LEGEND_COLUMNS).map(|at| Some((f64::from(at) + 0.5) / f64::from(LEGEND_COLUMNS)));
        let [low, high] = figure.scale.ends();
        writeln!(out, "{:margin$}  {low} {} {high}", "", levels.map(|level| cell(level, level)).collect::<String>())?;
    }
    Ok(())
}

fn cell_at(fraction: f64, cells: usize) -> usize {
    ((fraction * cells as f64) as usize).min(cells - 1)
}

fn bottom_axis(figure: &Figure<'_>, columns: usize) -> (String, String) {
    let mut axis = vec!['─'; columns];
    let mut labels = String::new();
    for Tick { fraction, label } in figure.ticks(figure.across, columns as u32 / 8) {
        let column = cell_at(fraction, columns);
        let start = column.saturating_sub(label.len() / 2);
        if labels.is_empty() || start > labels.len() {
            axis[column] = '┬';
            labels = format!("{labels:start$}{label}");
        }
    }
    (axis.into_iter().collect(), labels)
}

fn map_rows(figure: &Figure<'_>) -> Vec<String> {
    let Size { width, height } = figure.size;
    let level = |x, y| if y < height { figure.level(x, y) } else { None };
    (0..height).step_by(2).map(|y| (0..width).map(|x| cell(level(x, y), level(x, y + 1))).collect()).collect()
}

/// One character for two points above each other. A point without a value stays blank.
fn cell(upper: Option<f64>, lower: Option<f64>) -> String {
    let colour = |level| colorous::VIRIDIS.eval_continuous(level).as_tuple();
    let ink = |(red, green, blue)| Style::new().true_color(red, green, blue);
    match (upper, lower) {
        (None, None) => " ".into(),
        (Some(level), other) | (other @ None, Some(level)) if !console::colors_enabled() => {
            SHADES[cell_at(level.midpoint(other.unwrap_or(level)), SHADES.len())].into()
        }
        (Some(upper), Some(lower)) => {
            let (red, green, blue) = colour(lower);
            ink(colour(upper)).on_true_color(red, green, blue).apply_to('▀').to_string()
        }
        (Some(upper), None) => ink(colour(upper)).apply_to('▀').to_string(),
        (None, Some(lower)) => ink(colour(lower)).apply_to('▄').to_string(),
    }
}

fn line_rows(figure: &Figure<'_>) -> Vec<String> {
    let mut cells = vec![vec![0; figure.size.width as usize / 2]; figure.size.height as usize / 4];
    for point in figure.segments().iter().flat_map(PointsIter::points) {
        let x = point.x as usize;
        let y = point.y as usize;
        cells[y / 4][x / 2] |= DOTS[y % 4][x % 2];
    }
    let braille = |&dots: &u8| if dots == 0 { ' ' } else { char::from_u32(0x2800 + u32::from(dots)).unwrap_or(' ') };
    cells.iter().map(|row| style(row.iter().map(braille).collect::<String>().trim_end()).cyan().to_string()).collect()
}
