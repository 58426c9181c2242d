//! Jobs, tables and machine programs: reading them, and writing programs back.

#[cfg(unix)]
mod commands;
mod damage;
mod dialects;
mod generator;
mod jobs;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod linuxcnc;
mod manual;
mod properties;
mod reading;
mod rewriting;
