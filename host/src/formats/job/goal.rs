//! `[space]`, `[design]`, `[target]`, `[limits]` and `[plan]`: what to plan for.

use super::{Entry, Section};
use crate::Result;
use crate::process::goal::{Design, Fit, Limits, LowFidelity, Measure, PartTarget, Resolution, Space, TrackTarget};
use crate::process::{Setup, Track};

const MOST_RUNS: u64 = 5_000;

fn speed(entry: &Entry) -> Result<f64> {
    entry.positive().and(entry.within(0.0..=1e5))
}

pub(super) fn space(root: &Section) -> Result<Option<Space>> {
    let section = root.table("space", &["power_w", "speed_mm_s"])?;
    if !section.is_present() {
        return Ok(None);
    }
    let entry = section.need("power_w")?;
    let power = entry.range(|end| end.within(0.0..=1e6))?;
    if power[0] == power[1] {
        return Err(entry.error("leaves nothing to choose: its ends are equal"));
    }
    Ok(Some(Space { power, speed: section.optional("speed_mm_s", |entry| entry.range(speed))? }))
}

pub(super) fn design(root: &Section) -> Result<Design> {
    let section =
        root.table("design", &["low_fidelity_runs", "high_fidelity_runs", "optimisation_runs", "low_fidelity", "fit"])?;
    let runs = |key, least| section.optional(key, |entry| Ok(entry.whole(least..=MOST_RUNS)? as usize));
    let fits = [("default", Fit::Default), ("maximum-likelihood", Fit::MaximumLikelihood)];
    let cheap = [("block", LowFidelity::Block), ("half-space", LowFidelity::HalfSpace)];
    Ok(Design {
        low_fidelity: section.optional("low_fidelity", |entry| entry.choice(&cheap))?.unwrap_or_default(),
        low_fidelity_runs: runs("low_fidelity_runs", 0)?,
        high_fidelity_runs: runs("high_fidelity_runs", 2)?,
        optimisation_runs: runs("optimisation_runs", 0)?,
        fit: section.optional("fit", |entry| entry.choice(&fits))?.unwrap_or_default(),
    })
}

pub(super) fn track_target(root: &Section, track: &Track) -> Result<Option<TrackTarget>> {
    let section = root.table("target", &["depth_mm", "tolerance_mm", "settle_s", "speed_mm_s"])?;
    if !section.is_present() {
        return Ok(None);
    }
    Ok(Some(TrackTarget {
        depth: section.need("depth_mm")?.positive()?,
        tolerance: section.need("tolerance_mm")?.positive()?,
        settle: section.optional("settle_s", Entry::positive)?.unwrap_or(track.times[0]),
        speed: section.optional("speed_mm_s", speed)?,
    }))
}

pub(super) fn part_target(root: &Section, setup: &Setup) -> Result<Option<PartTarget>> {
    const KEYS: [&str; 7] = [
        "fusion_depth_mm",
        "pool_width_mm",
        "tolerance_mm",
        "settle_mm",
        "max_boost",
        "max_interlayer_temperature_k",
        "columnar",
    ];
    let section = root.table("target", &KEYS)?;
    if !section.is_present() {
        return Ok(None);
    }
    let (measure, size) = section.one_of(&KEYS[..2])?;
    let columnar = section.optional("columnar", Entry::flag)?.unwrap_or(false);
    if columnar && setup.material.columnar.is_none() {
        return Err(section.need("columnar")?.error("needs columnar_exponent and columnar_limit in [material]"));
    }
    Ok(Some(PartTarget {
        measure: [Measure::FusionDepth, Measure::PoolWidth][measure],
        size: size.positive()?,
        tolerance: section.need("tolerance_mm")?.positive()?,
        settle: section.need("settle_mm")?.not_negative()?,
        max_boost: section.optional("max_boost", |entry| entry.within(1.0..=100.0))?.unwrap_or(1.5),
        max_interlayer_temperature: section.optional("max_interlayer_temperature_k", Entry::positive)?,
        columnar,
    }))
}

pub(super) fn limits(root: &Section, space: Option<&Space>) -> Result<Limits> {
    let section =
        root.table("limits", &["slew_w_s", "latency_s", "power_step_w", "shortest_block_mm", "max_dwell_s"])?;
    let or_zero = |key| section.optional(key, Entry::not_negative).map(Option::unwrap_or_default);
    let power_step = section.optional("power_step_w", Entry::not_negative)?.filter(|step| *step > 0.0);
    if let (Some(step), Some(Space { power: [least, most], .. })) = (power_step, space)
        && (most / step + 1e-9).floor() < (least / step - 1e-9).ceil().max(1.0)
    {
        return Err(section.need("power_step_w")?.error(format!("has no multiple from {least} to {most} W")));
    }
    Ok(Limits {
        slew: section.optional("slew_w_s", Entry::positive)?,
        latency: or_zero("latency_s")?,
        power_step,
        shortest_block: or_zero("shortest_block_mm")?,
        max_dwell: or_zero("max_dwell_s")?,
    })
}

pub(super) fn resolution(root: &Section) -> Result<Resolution> {
    let choices = [("segment", Resolution::Segment), ("track", Resolution::Track), ("layer", Resolution::Layer)];
    let chosen = root.table("plan", &["resolution"])?.optional("resolution", |entry| entry.choice(&choices))?;
    Ok(chosen.unwrap_or_default())
}
