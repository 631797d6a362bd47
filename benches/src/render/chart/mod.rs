//! SVG charts. Their colours are in one style sheet, which follows the reader's light or dark theme.

mod axis;
mod heat;
mod lines;
mod rows;
mod sizes;

use svg::node::element::{Circle, Line, Polyline, Rectangle, Style, Text, Title};
use svg::{Document, Node};

pub(super) use self::heat::heat_maps;
pub(super) use self::lines::{rate_by_fill, speed_by_length};
pub(super) use self::rows::{searches, summary};
pub(super) use self::sizes::bits_by_rate;

const WIDTH: f64 = 860.0;
const MARGIN: f64 = 20.0;
/// Where the title and subtitle end.
const TOP: f64 = 76.0;

type Point = (f64, f64);

/// Marks take their look from `class`, a list of the style sheet's classes.
pub(super) struct Chart {
    title: String,
    document: Document,
}

impl Chart {
    fn new(title: &str, subtitle: &str, height: f64) -> Self {
        let document = Document::new()
            .set("viewBox", (0.0, 0.0, WIDTH, height))
            .set("width", WIDTH)
            .set("height", height)
            .set("role", "img")
            .add(Title::new(title))
            .add(Style::new(include_str!("style.css")));
        let title = title.to_owned();
        let mut chart = Self {
            title: title.clone(),
            document,
        };
        chart.rectangle((0.0, 0.0), (WIDTH, height), "paper");
        chart.text((MARGIN, 26.0), &title, "title");
        chart.text((MARGIN, 49.0), subtitle, "note");
        chart
    }

    pub(super) fn title(&self) -> &str {
        &self.title
    }

    pub(super) fn finish(self) -> String {
        self.document.to_string()
    }

    fn add(&mut self, mut mark: impl Node, class: &str, lengths: &[(&str, f64)]) {
        for &(name, length) in lengths {
            mark.assign(name, snap(length));
        }
        mark.assign("class", class);
        self.document.append(mark);
    }

    /// Centred on `y`.
    fn text(&mut self, (x, y): Point, text: &str, class: &str) {
        if !text.is_empty() {
            self.add(Text::new(text), class, &[("x", x), ("y", y + 4.5)]);
        }
    }

    fn rectangle(&mut self, (x, y): Point, (width, height): Point, class: &str) {
        let lengths = [("x", x), ("y", y), ("width", width), ("height", height)];
        self.add(Rectangle::new(), class, &lengths);
    }

    fn circle(&mut self, (x, y): Point, radius: f64, class: &str) {
        self.add(Circle::new(), class, &[("cx", x), ("cy", y), ("r", radius)]);
    }

    fn line(&mut self, (x1, y1): Point, (x2, y2): Point, class: &str) {
        self.add(
            Line::new(),
            class,
            &[("x1", x1), ("y1", y1), ("x2", x2), ("y2", y2)],
        );
    }

    fn curve(&mut self, points: impl Iterator<Item = Point>, class: &str) {
        let points: Vec<_> = points.flat_map(|(x, y)| [snap(x), snap(y)]).collect();
        self.add(Polyline::new().set("points", points), class, &[]);
    }
}

/// A tenth of a pixel is fine enough, and keeps the files small.
fn snap(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}
