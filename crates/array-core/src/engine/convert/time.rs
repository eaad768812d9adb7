//! Dates and durations in another unit.

use super::Mode;
use crate::model::element::time::{NOT_A_TIME, narrowed, widened};
use crate::model::{ByteOrder, DType, Kind, Result, TimeBase, TimeUnit, bail, calendar, ensure, error};

#[derive(Debug)]
pub(crate) struct Rescaling {
    /// The old and the new one, as in `units`.
    orders: [ByteOrder; 2],
    units: [TimeUnit; 2],
    /// Present if the ticks are first turned into days by the calendar.
    months_in_tick: Option<i128>,
    factor: i128,
    divisor: i128,
    may_round: bool,
}

/// Months have no fixed length in seconds.
#[derive(Clone, Copy)]
enum Length {
    Months(i128),
    Attoseconds(i128),
}

const DAY: i128 = 86_400 * 10i128.pow(18);

impl Rescaling {
    /// What two types of number need if either is a date or a duration. `None` if the ticks stay the same.
    pub(crate) fn between(from: &DType, to: &DType, mode: Mode) -> Result<Option<Self>> {
        let is_time = |dtype: &DType| matches!(dtype.kind(), Kind::DateTime(..) | Kind::TimeDelta(..));
        let (ints, units) = match (from.kind(), to.kind()) {
            (Kind::DateTime(source, old), Kind::DateTime(target, new))
            | (Kind::TimeDelta(source, old), Kind::TimeDelta(target, new)) => ([*source, *target], [*old, *new]),
            _ if is_time(from) && is_time(to) => bail!(TypeMismatch, "cannot convert {from} to {to}"),
            _ => {
                // A stored number may count seconds, or anything else, so it matches no time in the program.
                let guesses_unit = match mode {
                    Mode::Lossless | Mode::CheckedRead => is_time(to),
                    Mode::Checked => is_time(from),
                    Mode::Cast => false,
                };
                ensure!(
                    !guesses_unit,
                    TypeMismatch,
                    "cannot convert {from} to {to}, since a number has no unit of time"
                );
                return Ok(None);
            }
        };
        if units[0] == units[1] {
            return Ok(None);
        }
        ensure!(ints.iter().all(|int| int.fills(8)), TypeMismatch, "cannot convert {from} to {to}");
        let is_date = matches!(from.kind(), Kind::DateTime(..));
        let (months_in_tick, old, new) = match units.map(length) {
            [Some(Length::Attoseconds(old)), Some(Length::Attoseconds(new))]
            | [Some(Length::Months(old)), Some(Length::Months(new))] => (None, old, new),
            [Some(Length::Months(months)), Some(Length::Attoseconds(new))] if is_date => (Some(months), DAY, new),
            _ => bail!(TypeMismatch, "cannot convert {from} to {to}"),
        };
        let common = greatest_common_divisor(old, new);
        ensure!(
            new == common || mode != Mode::Lossless,
            TypeMismatch,
            "converting {from} to {to} could change values; `cast()` allows that, and `checked()` fails only if one does"
        );
        Ok(Some(Self {
            orders: ints.map(|int| int.order()),
            units,
            months_in_tick,
            factor: old / common,
            divisor: new / common,
            may_round: mode == Mode::Cast,
        }))
    }

    /// A cast rounds down, as in NumPy. A value outside the new unit's range is always an error.
    pub(super) fn convert(&self, source: &[u8], target: &mut [u8]) -> Result<()> {
        let converted = self.count(source, narrowed)?.unwrap_or(NOT_A_TIME);
        target.copy_from_slice(&in_order(converted, self.orders[1]).to_ne_bytes());
        Ok(())
    }

    /// The count in the new unit as `hold` takes it, or `None` for NaT.
    pub(crate) fn count<T>(&self, source: &[u8], hold: impl Fn(i128) -> Option<T>) -> Result<Option<T>> {
        let Some(ticks) = widened(in_order(bytemuck::pod_read_unaligned(source), self.orders[0])) else {
            return Ok(None);
        };
        let [old, new] = self.units;
        let refused = || error!(TypeMismatch, "a time of {ticks} [{old}] cannot be counted in [{new}]");
        self.rescale(ticks).and_then(hold).ok_or_else(refused).map(Some)
    }

    fn rescale(&self, ticks: i128) -> Option<i128> {
        let ticks = self.months_in_tick.map_or(ticks, |months| calendar::first_day_of(ticks * months));
        let product = ticks.checked_mul(self.factor)?;
        let quotient = if self.divisor == 1 { product } else { product.div_euclid(self.divisor) };
        (self.may_round || quotient * self.divisor == product).then_some(quotient)
    }
}

fn in_order(ticks: i64, order: ByteOrder) -> i64 {
    if order == ByteOrder::NATIVE { ticks } else { ticks.swap_bytes() }
}

fn length(unit: TimeUnit) -> Option<Length> {
    let count = Some(i128::from(unit.multiplier())).filter(|&count| count > 0)?;
    Some(match unit.base() {
        TimeBase::Years => Length::Months(12 * count),
        TimeBase::Months => Length::Months(count),
        base => Length::Attoseconds(count * base.attoseconds()?),
    })
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
