//! The range of values that a plot spans, and round numbers to label it with.

/// A labelled position on an axis.
pub struct Tick {
    /// How far it lies from the left or top end, from 0 to 1.
    pub fraction: f64,
    pub label: String,
}

pub struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    /// From `least` to `greatest` unless an end is given, and never empty.
    pub fn new(min: Option<f64>, max: Option<f64>, least: f64, greatest: f64) -> Self {
        let low = min.unwrap_or(least);
        let high = max.unwrap_or(greatest);
        let margin = |value: f64| if value == 0.0 { 1.0 } else { value.abs() / 10.0 };
        let below = |value| f64::MIN.max(value - margin(value));
        let above = |value| f64::MAX.min(value + margin(value));
        match (min, max) {
            _ if low < high => Self { low, high },
            (Some(_), _) => Self { low, high: above(low) },
            (_, Some(_)) => Self { low: below(high), high },
            _ => Self { low: below(low), high: above(high) },
        }
    }

    /// Where `value` lies, from 0 to 1. The halves keep the widest range finite.
    pub fn fraction(&self, value: f64) -> f64 {
        ((value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0)).clamp(0.0, 1.0)
    }

    /// Round values within the scale, for an axis with the high end at its top.
    pub fn ticks(&self, most: u32) -> Vec<Tick> {
        let step = round_step((self.high - self.low).min(f64::MAX), most);
        let first = (self.low / step).ceil();
        // Adding zero turns a negative zero into the plain one.
        let values = (0..=most).map(|tick| (first + f64::from(tick)) * step + 0.0);
        let inside = values.filter(|value| *value <= self.high + step * 1e-9);
        inside.map(|value| Tick { fraction: 1.0 - self.fraction(value), label: self.label(value, step) }).collect()
    }

    /// Both ends, with three digits of their distance.
    pub fn ends(&self) -> [String; 2] {
        [self.low, self.high].map(|value| self.label(value, self.high / 100.0 - self.low / 100.0))
    }

    fn label(&self, value: f64, step: f64) -> String {
        let magnitude = self.low.abs().max(self.high.abs());
        let digits_from = |place: f64| (place.log10().floor() - step.log10().floor()).clamp(0.0, 16.0) as usize;
        match value {
            _ if (1e-3..1e6).contains(&magnitude) => format!("{value:.*}", digits_from(1.0)),
            0.0 => "0".into(),
            _ => format!("{value:.*e}", digits_from(value.abs())),
        }
    }
}

/// The least of 1, 2 or 5 times a power of ten that covers `span` in `most` steps.
pub fn round_step(span: f64, most: u32) -> f64 {
    let least = span / f64::from(most.max(1));
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|step| *step >= least).unwrap_or(10.0 * power)
}
