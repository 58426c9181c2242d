//! `schedule.csv`.
