//! The report page.

#[cfg(unix)]
mod browser;
mod page;
mod samples;
