//! Jobs, tables and machine programs: reading them, and writing programs back.

mod damage;
mod dialects;
mod generator;
mod jobs;
mod limits;
mod linuxcnc;
mod manual;
mod properties;
mod reading;
mod rewriting;
