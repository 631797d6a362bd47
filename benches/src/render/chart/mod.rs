//! The report's charts.

mod axis;
mod heat;
mod lines;
mod rows;
mod sizes;

pub(super) use bench_kit::chart::Chart;
use bench_kit::chart::{MARGIN, Point, TOP, WIDTH};

pub(super) use self::heat::heat_maps;
pub(super) use self::lines::{rate_by_fill, speed_by_length};
pub(super) use self::rows::{searches, summary};
pub(super) use self::sizes::bits_by_rate;
