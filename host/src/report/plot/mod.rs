//! Charts as standalone SVG: lines, points, bands, filled contours and coloured paths.
//!
//! Values are drawn as given, so convert them to the units of the axes' labels first. A point that
//! is not finite is left out, and breaks its line.
//!
//! ```
//! use meltmap::report::plot::{Chart, Colours, Grid};
//!
//! let grid = Grid::sample([300.0, 1300.0], [0.1, 1.5], 41, |power, speed| power / (900.0 + 200.0 * speed));
//! let svg = Chart::new("Depth", "Power (W)", "Speed (mm/s)")
//!     .colours(Colours::values("Depth (mm)", grid.range()))
//!     .map(grid.clone())
//!     .contour("1 mm", grid, 1.0)
//!     .points("Runs", [[500.0, 0.4], [900.0, 1.2]])
//!     .svg();
//! assert!(svg.starts_with("<svg") && svg.contains("Power (W)"));
//! ```

mod axis;
mod colours;
mod grid;
mod layout;
mod mark;
mod pen;

use axis::Axis;
pub use colours::Colours;
pub use grid::Grid;
use mark::Mark;

/// One pair of axes and what is drawn on them, in order. Series of one name share a colour and an
/// entry in the legend; one with an empty name is grey and has none.
#[derive(Clone, Debug)]
pub struct Chart {
    title: String,
    axes: [Axis; 2],
    wide: bool,
    to_scale: bool,
    colours: Option<Colours>,
    series: Vec<Series>,
    /// Each frame's caption.
    frames: Vec<String>,
    shown: usize,
    /// The frame that new series join.
    open: Option<usize>,
}

#[derive(Clone, Debug)]
struct Series {
    name: String,
    frame: Option<usize>,
    mark: Mark,
}

impl Chart {
    /// An empty chart. Put each axis's unit in its label.
    pub fn new(title: impl Into<String>, x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            axes: [Axis::new(x_label.into()), Axis::new(y_label.into())],
            wide: false,
            to_scale: false,
            colours: None,
            series: Vec::new(),
            frames: Vec::new(),
            shown: 0,
            open: None,
        }
    }

    /// Fixes the horizontal range, which otherwise fits what is drawn.
    #[must_use]
    pub fn x_range(mut self, range: [f64; 2]) -> Self {
        self.axes[0].fixed = Some(range);
        self
    }

    /// Fixes the vertical range.
    #[must_use]
    pub fn y_range(mut self, range: [f64; 2]) -> Self {
        self.axes[1].fixed = Some(range);
        self
    }

    /// Makes the horizontal axis logarithmic.
    #[must_use]
    pub fn log_x(mut self) -> Self {
        self.axes[0].logarithmic = true;
        self
    }

    /// Makes the vertical axis logarithmic.
    #[must_use]
    pub fn log_y(mut self) -> Self {
        self.axes[1].logarithmic = true;
        self
    }

    /// Keeps the ticks of the horizontal axis (0) or the vertical one (1) to whole numbers.
    #[must_use]
    pub fn counting(mut self, axis: usize) -> Self {
        self.axes[axis].whole = true;
        self
    }

    /// Doubles the width.
    #[must_use]
    pub fn wide(self) -> Self {
        Self { wide: true, ..self }
    }

    /// Gives both axes one scale, as in a drawing.
    #[must_use]
    pub fn to_scale(self) -> Self {
        Self { to_scale: true, ..self }
    }

    /// Sets the colour bar of [`Chart::map`] and [`Chart::trace`]. Without it, one is fitted to their values.
    #[must_use]
    pub fn colours(self, colours: Colours) -> Self {
        Self { colours: Some(colours), ..self }
    }

    /// A line through `[x, y]` points.
    #[must_use]
    pub fn line(self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.add(name, Mark::Line { points: points.into_iter().collect(), dashed: false })
    }

    /// A dashed line.
    #[must_use]
    pub fn dashed(self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.add(name, Mark::Line { points: points.into_iter().collect(), dashed: true })
    }

    /// A dot at each point.
    #[must_use]
    pub fn points(self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.add(name, Mark::Points { points: points.into_iter().collect(), small: false })
    }

    /// A small pale dot at each point.
    #[must_use]
    pub fn small_points(self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.add(name, Mark::Points { points: points.into_iter().collect(), small: true })
    }

    /// An upright error bar for each `[x, low, high]`.
    #[must_use]
    pub fn intervals(self, name: &str, bars: impl IntoIterator<Item = [f64; 3]>) -> Self {
        let ends = bars.into_iter().flat_map(|[x, low, high]| [[x, low], [x, high], [f64::NAN; 2]]);
        self.add(name, Mark::Hairlines(ends.collect()))
    }

    /// A shaded band through `[x, low, high]`.
    #[must_use]
    pub fn band(self, name: &str, edges: impl IntoIterator<Item = [f64; 3]>) -> Self {
        let (low, high): (Vec<_>, Vec<_>) = edges.into_iter().map(|[x, low, high]| ([x, low], [x, high])).unzip();
        self.add(name, Mark::Area(low.into_iter().chain(high.into_iter().rev()).collect()))
    }

    /// Filled, labelled contours at the steps of the colour bar.
    #[must_use]
    pub fn map(self, grid: Grid) -> Self {
        self.add("", Mark::Map(grid))
    }

    /// The line on which `grid` equals `level`.
    #[must_use]
    pub fn contour(self, name: &str, grid: Grid, level: f64) -> Self {
        self.add(name, Mark::Contour(grid, level))
    }

    /// Shades where `level` lies between the two grids.
    #[must_use]
    pub fn contour_band(self, name: &str, [low, high]: [Grid; 2], level: f64) -> Self {
        self.add(name, Mark::Between([low, high], level))
    }

    /// A thick path through `[x, y, value]`, coloured by value, and grey where that is NaN.
    #[must_use]
    pub fn trace(self, points: impl IntoIterator<Item = [f64; 3]>, thickness: f64) -> Self {
        self.add("", Mark::Trace { points: points.into_iter().collect(), thickness })
    }

    /// Adds what `draw` draws as one position of a slider. One frame is visible: the last that is `shown`.
    pub(super) fn frame(mut self, caption: &str, shown: bool, draw: impl FnOnce(Self) -> Self) -> Self {
        self.open = Some(self.frames.len());
        self.shown = if shown { self.frames.len() } else { self.shown };
        self.frames.push(caption.into());
        Self { open: None, ..draw(self) }
    }

    /// The chart as an SVG file, which can also stand within a page.
    pub fn svg(&self) -> String {
        layout::render(self)
    }

    pub(super) fn is_wide(&self) -> bool {
        self.wide
    }

    fn add(mut self, name: &str, mark: Mark) -> Self {
        self.series.push(Series { name: name.into(), frame: self.open, mark });
        self
    }
}

/// The least and the greatest of the finite values. Without any, the first is above the second.
pub fn span(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], value| [least.min(value), most.max(value)])
}
