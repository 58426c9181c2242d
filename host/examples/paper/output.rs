//! Where the studies' tables and plots go.

use std::path::PathBuf;

use meltmap::Result;
use meltmap::formats::files;
use meltmap::formats::table::Writer;
use meltmap::report::plot::Chart;

pub struct Output(PathBuf);

impl Output {
    pub fn new(folder: PathBuf) -> Result<Self> {
        files::create_folder(&folder).map(|()| Self(folder))
    }

    /// Writes `name.csv`. The columns are separated by commas.
    pub fn table<const N: usize>(&self, name: &str, columns: &str, rows: &[[f64; N]]) -> Result<()> {
        let path = self.0.join(format!("{name}.csv"));
        let mut writer = Writer::new(Vec::new(), &path, columns.split(','));
        rows.iter().try_for_each(|row| writer.row(row))?;
        println!("{}", path.display());
        files::write(&path, writer.finish()?)
    }

    /// Writes `name.svg`.
    pub fn plot(&self, name: &str, chart: &Chart) -> Result<()> {
        files::write(&self.0.join(format!("{name}.svg")), chart.svg())
    }
}
