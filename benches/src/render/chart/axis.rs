//! From values to pixels.

use super::Chart;

/// The pixels of an axis's lowest and highest value.
pub(super) type Span = (f64, f64);

pub(super) struct Axis {
    /// The first and the last are the ends of the axis.
    ticks: Vec<f64>,
    scale: fn(f64) -> f64,
    span: Span,
}

impl Axis {
    /// From zero to a round number that is at least `max`.
    pub(super) fn linear(max: f64, span: Span) -> Self {
        const MOST_STEPS: f64 = 6.0;
        let power = 10f64.powf((max / MOST_STEPS).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|digit| digit * power);
        let step = steps.into_iter().find(|step| max / step <= MOST_STEPS);
        let step = step.unwrap_or(10.0 * power);
        let ticks = (0..=(max / step).ceil() as u32).map(|i| f64::from(i) * step);
        Self::with_ticks(ticks.collect(), span)
    }

    pub(super) fn with_ticks(ticks: Vec<f64>, span: Span) -> Self {
        Self {
            ticks,
            scale: |value| value,
            span,
        }
    }

    /// Whole powers of `base` around the positive ones among `values`.
    pub(super) fn logarithmic(base: f64, values: impl Iterator<Item = f64>, span: Span) -> Self {
        // The slack keeps an exact power from rounding to the next one.
        const SLACK: f64 = 1e-9;
        let powers: Vec<_> = values
            .filter(|&value| value > 0.0)
            .map(|value| value.log(base))
            .collect();
        let end = |pick: fn(f64, f64) -> f64| powers.iter().copied().reduce(pick).unwrap_or(0.0);
        let high = (end(f64::max) - SLACK).ceil() as i32;
        let low = ((end(f64::min) + SLACK).floor() as i32).min(high - 1);
        Self {
            ticks: (low..=high).map(|power| base.powi(power)).collect(),
            scale: f64::ln,
            span,
        }
    }

    pub(super) fn covers(&self, value: f64) -> bool {
        value >= self.ticks[0]
    }

    /// A value beyond either end is drawn at that end.
    pub(super) fn pixel(&self, value: f64) -> f64 {
        let [low, high, value] =
            [self.ticks[0], self.ticks[self.ticks.len() - 1], value].map(self.scale);
        let fraction = ((value - low) / (high - low)).clamp(0.0, 1.0);
        self.span.0 + fraction * (self.span.1 - self.span.0)
    }

    /// Draws it as the horizontal axis of a plot that reaches from `bottom` to `top`.
    pub(super) fn draw_across(
        &self,
        chart: &mut Chart,
        (bottom, top): Span,
        label: impl Fn(f64) -> String,
    ) {
        for &tick in &self.ticks {
            let x = self.pixel(tick);
            chart.line((x, top), (x, bottom), "grid");
            chart.text((x, bottom + 13.0), &label(tick), "note middle");
        }
    }

    /// Draws it as the vertical axis of a plot that reaches from `left` to `right`.
    pub(super) fn draw_up(
        &self,
        chart: &mut Chart,
        (left, right): Span,
        label: impl Fn(f64) -> String,
    ) {
        for &tick in &self.ticks {
            let y = self.pixel(tick);
            chart.line((left, y), (right, y), "grid");
            chart.text((left - 8.0, y), &label(tick), "note end");
        }
    }
}

/// A tick's number, without the noise of binary fractions.
pub(super) fn number(tick: f64) -> String {
    (tick as f32).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_end_on_round_numbers() {
        assert_eq!(
            Axis::linear(17.0, (0.0, 1.0)).ticks,
            [0.0, 5.0, 10.0, 15.0, 20.0]
        );
        let axis = Axis::logarithmic(10.0, [0.0, 3.0, 1000.0].into_iter(), (0.0, 300.0));
        assert_eq!(axis.ticks, [1.0, 10.0, 100.0, 1000.0]);
        assert_eq!(
            [0.0, 10.0].map(|value| axis.pixel(value).round()),
            [0.0, 100.0]
        );
    }
}
