//! `--sel DIMENSION=..`: positions, or values of the dimension's coordinate. As in NCO, a decimal point marks a value.

use anyhow::{Context, Result, anyhow, bail, ensure};
use arrayio::netcdf::{CoordinateValue, Variable};
use arrayio::{DType, DynArray, ReadArray, Selection, Selector, Slice};

use super::syntax::{items, selector};

#[derive(Clone)]
pub enum Cut {
    Positions(Selector),
    /// The position that is nearest to each value.
    Nearest(Vec<CoordinateValue>),
    Range {
        from: Option<CoordinateValue>,
        to: Option<CoordinateValue>,
        step: usize,
    },
}

/// Returns the dimension's name, and what is taken along it.
pub fn parse_cut(text: &str) -> Result<(String, Cut)> {
    let (name, cut) = text.rsplit_once('=').context("expected DIMENSION=SLICE, as in time=0:4 or lat=10.0:30.0")?;
    let cut = cut.trim();
    let list = cut.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let parts = list.map_or_else(|| split_at_colons(cut), |list| items(list).map(String::from).collect());
    if !parts.iter().any(|part| is_date(part) || (part.parse::<f64>().is_ok() && part.parse::<i128>().is_err())) {
        return Ok((name.into(), Cut::Positions(selector(cut)?)));
    }
    let end = |text: &str| (!text.is_empty()).then(|| value(text)).transpose();
    let cut = match &parts[..] {
        _ if list.is_some() || parts.len() == 1 => {
            Cut::Nearest(parts.iter().map(|part| value(part)).collect::<Result<_>>()?)
        }
        [from, to] => Cut::Range { from: end(from)?, to: end(to)?, step: 1 },
        [from, to, step] => {
            let step = step.parse().ok().filter(|&step| step > 0).context("a step is a number of positions, from 1")?;
            Cut::Range { from: end(from)?, to: end(to)?, step }
        }
        _ => bail!("{cut:?} has too many colons"),
    };
    Ok((name.into(), cut))
}

impl Cut {
    /// Fails for positions that take nothing of a coordinate, which were most likely meant as its values.
    pub fn check_is_no_value(&self, coordinate: &Variable) -> Result<()> {
        let Self::Positions(positions) = self else { return Ok(()) };
        let length = coordinate.shape()[0];
        let all = DynArray::from_bytes([length, 0], DType::of::<u8>(), Vec::new())?;
        let takes_any = Slice::new(all, Selection::from_iter([positions.clone()]))
            .is_ok_and(|taken| !taken.shape()[..taken.shape().len() - 1].contains(&0));
        // This makes a template without records.
        let is_empty_on_purpose = [selector("0:0")?, selector(":0")?].contains(positions);
        let name = coordinate.name();
        ensure!(
            takes_any || is_empty_on_purpose || length == 0,
            "that is empty or outside the {length} positions of {name}; its values need a decimal point, or a date as in 2024-01-05"
        );
        Ok(())
    }

    /// The positions that it takes of a coordinate.
    pub fn positions_in(&self, coordinate: &Variable) -> Result<Selector> {
        let (positions, step) = match self {
            Self::Positions(positions) => return Ok(positions.clone()),
            Self::Nearest(values) => {
                let nearest = values.iter().map(|value| coordinate.nearest_position(value.clone()));
                (nearest.collect::<arrayio::Result<_>>()?, 1)
            }
            Self::Range { from, to, step } => (coordinate.positions_between(from.clone(), to.clone())?, *step),
        };
        // A range is read faster than a list.
        Ok(match (positions.first(), positions.last()) {
            (Some(&first), Some(&last)) if positions.iter().copied().eq(first..=last) => {
                Selector::from(first..last + 1).step_by(step)
            }
            _ => Selector::from(Vec::from_iter(positions.into_iter().step_by(step))),
        })
    }
}

fn value(text: &str) -> Result<CoordinateValue> {
    if is_date(text) {
        return Ok(text.into());
    }
    text.parse::<f64>().map(Into::into).map_err(|_| anyhow!("{text:?} is neither a number nor a date"))
}

/// Whether the text starts with a year and a dash. `30-06`, as in `12:30-06:00`, is minutes and a time zone.
fn is_date(text: &str) -> bool {
    let Some((year, rest)) = text.strip_prefix('-').unwrap_or(text).split_once('-') else { return false };
    !year.is_empty() && year.bytes().all(|byte| byte.is_ascii_digit()) && (year.len() > 2 || rest.contains('-'))
}

/// Splits at the colons that are not within a time of day.
fn split_at_colons(text: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for piece in text.split(':').map(str::trim) {
        // At the end of a range, `T06:00:2` has a step, since its seconds would have two digits.
        let is_step = piece.len() == 1 && matches!(&parts[..], [_, to] if ends_with_two_digits(to));
        match parts.last_mut() {
            Some(last) if !piece.is_empty() && !is_date(piece) && !is_step && awaits_colon(last) => {
                *last += &format!(":{piece}");
            }
            _ => parts.push(piece.into()),
        }
    }
    parts
}

fn ends_with_two_digits(text: &str) -> bool {
    text.bytes().rev().take_while(u8::is_ascii_digit).count() == 2
}

/// Whether the text is a date whose time of day or zone can go on.
fn awaits_colon(text: &str) -> bool {
    let Some((_, time)) = text.split_once(['T', 't', ' ']) else { return false };
    match time.split_once(['+', '-']) {
        _ if !is_date(text) => false,
        Some((_, zone)) => !zone.contains(':'),
        None => time.matches(':').count() < 2 && !time.ends_with(['Z', 'z']),
    }
}
