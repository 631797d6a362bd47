//! The page that every SVG chart is drawn on. Colours are in one style sheet, which follows the
//! reader's light or dark theme. `plotters` cannot do that, since it writes each colour into its mark.

use svg::node::element::{Circle, Line, Polyline, Rectangle, Style, Text, Title};
use svg::{Document, Node};

/// The width of every chart, in pixels.
pub const WIDTH: f64 = 860.0;
/// The left edge of the title.
pub const MARGIN: f64 = 20.0;
/// Where the title and subtitle end.
pub const TOP: f64 = 76.0;

/// Pixels across, and pixels down.
pub type Point = (f64, f64);

/// Marks take their look from `class`, a list of the style sheet's classes.
pub struct Chart {
    title: String,
    document: Document,
}

impl Chart {
    /// A chart with nothing on it but its titles.
    pub fn new(title: &str, subtitle: &str, height: f64) -> Self {
        let document = Document::new()
            .set("viewBox", (0.0, 0.0, WIDTH, height))
            .set("width", WIDTH)
            .set("height", height)
            .set("role", "img")
            .add(Title::new(title))
            .add(Style::new(include_str!("chart.css")));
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

    /// The title, as plain text.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The text of the SVG file.
    pub fn finish(self) -> String {
        self.document.to_string()
    }

    /// Adds any SVG element, with these numbers as attributes.
    pub fn add(&mut self, mut mark: impl Node, class: &str, lengths: &[(&str, f64)]) {
        for &(name, length) in lengths {
            mark.assign(name, snap(length));
        }
        mark.assign("class", class);
        self.document.append(mark);
    }

    /// Adds text that is centred on `y`.
    pub fn text(&mut self, (x, y): Point, text: &str, class: &str) {
        if !text.is_empty() {
            self.add(Text::new(text), class, &[("x", x), ("y", y + 4.5)]);
        }
    }

    /// Adds a rectangle, given its top left corner and its size.
    pub fn rectangle(&mut self, (x, y): Point, (width, height): Point, class: &str) {
        let lengths = [("x", x), ("y", y), ("width", width), ("height", height)];
        self.add(Rectangle::new(), class, &lengths);
    }

    /// Adds a circle.
    pub fn circle(&mut self, (x, y): Point, radius: f64, class: &str) {
        self.add(Circle::new(), class, &[("cx", x), ("cy", y), ("r", radius)]);
    }

    /// Adds a straight line.
    pub fn line(&mut self, (x1, y1): Point, (x2, y2): Point, class: &str) {
        self.add(
            Line::new(),
            class,
            &[("x1", x1), ("y1", y1), ("x2", x2), ("y2", y2)],
        );
    }

    /// Adds a line through `points`.
    pub fn curve(&mut self, points: impl Iterator<Item = Point>, class: &str) {
        let points: Vec<_> = points.flat_map(|(x, y)| [snap(x), snap(y)]).collect();
        self.add(Polyline::new().set("points", points), class, &[]);
    }
}

/// A tenth of a pixel is fine enough, and keeps the files small.
fn snap(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}
