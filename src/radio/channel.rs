//! Propagation, and the thresholds that turn received power into sensing and decoding.

use std::f64::consts::PI;

use crate::units::{Dbm, Decibels, Hertz, Metres};

const LIGHT_SPEED: f64 = 299_792_458.0;

crate::choice! {
    pub(crate) enum Propagation {
        /// Friis: power falls with the square of the distance.
        FreeSpace = "free-space",
        /// Free space up to the crossover distance, the fourth power beyond.
        TwoRay = "two-ray",
    }
}

/// Received over transmitted power, as a function of distance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PathLoss {
    /// The gain at 1 m of the square law and of the fourth-power law. The weaker result applies.
    square: f64,
    fourth: f64,
}

impl PathLoss {
    pub fn new(propagation: Propagation, frequency: Hertz, antenna_height: Metres) -> PathLoss {
        let friis = LIGHT_SPEED / frequency.0 / (4.0 * PI);
        let heights = antenna_height.0 * antenna_height.0;
        let fourth = if propagation == Propagation::TwoRay { heights * heights } else { f64::INFINITY };
        PathLoss { square: friis * friis, fourth }
    }

    /// Never above 1, so two nodes at one point get a finite power.
    #[inline]
    pub fn gain(&self, distance_squared: f64) -> f64 {
        let least = |a: f64, b: f64| if a < b { a } else { b };
        let inverse = 1.0 / distance_squared;
        least(least(self.square, self.fourth * inverse) * inverse, 1.0)
    }

    pub fn distance(&self, gain: f64) -> Metres {
        Metres((self.square / gain).sqrt().min((self.fourth / gain).sqrt().sqrt()))
    }
}

/// Power in fixed point, so that adding and removing signals is exact in any order.
pub(crate) type Level = i64;

/// The level of the weakest signal that is delivered.
const CUTOFF_LEVEL: f64 = 4096.0;
/// 90 dB above the cut-off. The sum over the greatest number of nodes still fits.
const STRONGEST: f64 = (1u64 << 42) as f64;

/// The distances at which a lone signal falls to each threshold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranges {
    pub decode: Metres,
    pub sense: Metres,
    pub cutoff: Metres,
}

#[derive(Clone, Debug)]
pub(crate) struct Channel {
    pub ranges: Ranges,
    pub decode: Level,
    pub sense: Level,
    loss: PathLoss,
    /// The level at a gain of 1.
    scale: f64,
    noise: f64,
    capture_ratio: f64,
}

impl Channel {
    /// `radiated` includes both antennas' gains.
    pub fn new(loss: PathLoss, ranges: Ranges, radiated: Dbm, noise: Dbm, capture: Decibels) -> Channel {
        let scale = CUTOFF_LEVEL / loss.gain(ranges.cutoff.0 * ranges.cutoff.0);
        let noise = scale * noise.milliwatts() / radiated.milliwatts();
        let mut channel = Channel { ranges, decode: 0, sense: 0, loss, scale, noise, capture_ratio: capture.ratio() };
        // By the same arithmetic as any signal, so that a node at exactly the range is in range.
        channel.decode = channel.level(ranges.decode.0 * ranges.decode.0);
        channel.sense = channel.level(ranges.sense.0 * ranges.sense.0);
        channel
    }

    #[inline]
    pub fn level(&self, distance_squared: f64) -> Level {
        let level = self.scale * self.loss.gain(distance_squared);
        (if level < STRONGEST { level } else { STRONGEST }) as Level
    }

    /// Whether `signal` exceeds noise and the rest of `total` by the capture threshold.
    #[inline]
    pub fn stands_out(&self, signal: Level, total: Level) -> bool {
        signal as f64 >= self.capture_ratio * (self.noise + (total - signal) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wavelan_thresholds_give_250_and_550_metres() {
        let loss = PathLoss::new(Propagation::TwoRay, Hertz(914e6), Metres(1.5));
        assert!((loss.distance(3.652e-10 / 0.2818).0 - 250.0).abs() < 0.1);
        assert!((loss.distance(1.559e-11 / 0.2818).0 - 550.0).abs() < 0.1);
    }

    #[test]
    fn two_ray_is_free_space_below_the_crossover() {
        let [free, two_ray] = [Propagation::FreeSpace, Propagation::TwoRay]
            .map(|propagation| PathLoss::new(propagation, Hertz(914e6), Metres(1.5)));
        assert_eq!(two_ray.gain(86.0 * 86.0), free.gain(86.0 * 86.0));
        assert!(two_ray.gain(87.0 * 87.0) < free.gain(87.0 * 87.0));
        assert_eq!((free.gain(0.0), two_ray.gain(0.0)), (1.0, 1.0));
    }
}
