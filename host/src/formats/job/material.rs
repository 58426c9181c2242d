//! `[material]`: a built-in alloy, the user's own, or one changed by the other.

use super::{Entry, Section};
use crate::Result;
use crate::formats::table::names::{self, quoted};
use crate::formats::table::{self, Column};
use crate::process::{Columnar, LatentHeat, Material, Property, alloys};

const KEYS: [&str; 10] = [
    "name",
    "liquidus_k",
    "solidus_k",
    "latent_heat_j_kg",
    "liquid_conductivity_factor",
    "conductivity_w_mk",
    "density_kg_m3",
    "specific_heat_j_kgk",
    "columnar_exponent",
    "columnar_limit",
];

/// Each property's key, and a range that holds every metal but not a slip of a thousand.
const PROPERTIES: [(&str, f64, f64); 3] =
    [("conductivity_w_mk", 0.05, 5e3), ("density_kg_m3", 100.0, 1e5), ("specific_heat_j_kgk", 10.0, 1e5)];
const MOST_ROWS: usize = 10_000;

/// Reads the `[material]` table under `root`.
pub fn material(root: &Section) -> Result<Material> {
    let section = root.table("material", &KEYS)?;
    let name = section.optional("name", Entry::text)?;
    let base = name.and_then(alloys::named);
    let missing = |key: &str| {
        let built_in = alloys::NAMES.join(", ");
        let (Some(entry), Some(name)) = (section.get("name"), name) else {
            return section.error(format!("[material] needs `{key}`, or a `name` among {built_in}"));
        };
        let hint = names::nearest(name, alloys::NAMES)
            .map_or(format!("those are {built_in}"), |near| format!("did you mean {near}"));
        entry.error(format!("{} is not a built-in alloy ({hint}), so [material] needs `{key}`", quoted(name)))
    };

    let liquidus = section.optional("liquidus_k", |entry| entry.within(200.0..=1e4))?;
    let liquidus = liquidus.or(base.as_ref().map(|base| base.liquidus)).ok_or_else(|| missing("liquidus_k"))?;
    let mut published_constants = base.as_ref().map_or([None; 3], |base| base.published_constants);
    let mut property_at = |index: usize| {
        let (key, least, most) = PROPERTIES[index];
        if let Some(entry) = section.get(key) {
            published_constants[index] = None;
            return property(&entry, key, least, most);
        }
        let base = base.as_ref().ok_or_else(|| missing(key))?;
        Ok([&base.conductivity, &base.density, &base.specific_heat][index].clone())
    };
    Ok(Material {
        name: base.as_ref().map_or(name.unwrap_or("unnamed alloy"), |base| &base.name).to_owned(),
        liquidus,
        conductivity: property_at(0)?,
        density: property_at(1)?,
        specific_heat: property_at(2)?,
        latent_heat: latent_heat(&section, base.as_ref().and_then(|base| base.latent_heat), liquidus)?,
        liquid_conductivity_factor: section
            .optional("liquid_conductivity_factor", |entry| entry.within(0.1..=100.0))?
            .unwrap_or(1.0),
        published_constants,
        columnar: columnar(&section, base.as_ref().and_then(|base| base.columnar))?,
    })
}

/// A number, `[[kelvin, value], ...]`, or the path of a table.
fn property(entry: &Entry, key: &str, least: f64, most: f64) -> Result<Property> {
    let rows: Vec<[f64; 2]> = if let Ok(path) = entry.path() {
        if entry.text()?.trim().parse::<f64>().is_ok() {
            return Err(entry.error("is a number in quotes; remove them"));
        }
        let table = table::read(&path, &["temperature_k", key].map(Column::required), MOST_ROWS)?;
        if let Some(row) = table.rows.iter().position(|row| !(least..=most).contains(&row[1])) {
            return Err(table.error(row, format!("{key} must be from {least} to {most}")));
        }
        if let Some(row) = table.rows.windows(2).position(|pair| pair[1][0] <= pair[0][0]) {
            return Err(table.error(row + 1, "temperatures must rise from row to row"));
        }
        table.rows.iter().map(|row| [row[0], row[1]]).collect()
    } else if entry.is_list() {
        entry.list(|row| {
            let [kelvin, value] = row.array(|cell| Ok(*cell))?;
            Ok([kelvin.in_unit_of("temperature_k").positive()?, value.within(least..=most)?])
        })?
    } else {
        return Property::constant(entry.within(least..=most)?);
    };
    if rows.len() > MOST_ROWS {
        return Err(entry.error(format!("has more than the limit of {MOST_ROWS} rows")));
    }
    Property::table(rows).map_err(|error| entry.error(format!("is not a valid table: {error}")))
}

fn latent_heat(section: &Section, base: Option<LatentHeat>, liquidus: f64) -> Result<Option<LatentHeat>> {
    let solidus = section.optional("solidus_k", Entry::positive)?;
    let given = section.optional("latent_heat_j_kg", |entry| entry.within(0.0..=2e7))?;
    let per_mass = match given.or(base.map(|base| base.per_mass)) {
        Some(per_mass) => per_mass,
        None if solidus.is_some() => {
            return Err(section.need("solidus_k")?.error("does nothing without latent_heat_j_kg"));
        }
        None => 0.0,
    };
    match solidus.or(base.map(|base| base.solidus).filter(|_| per_mass > 0.0)) {
        Some(solidus) if solidus >= liquidus => {
            let entry = section.need("solidus_k").or_else(|_| section.need("liquidus_k"))?;
            Err(entry.error(format!("leaves the solidus ({solidus} K) no lower than the liquidus ({liquidus} K)")))
        }
        _ if per_mass == 0.0 => Ok(None),
        Some(solidus) => Ok(Some(LatentHeat { solidus, per_mass })),
        None => Err(section.need("latent_heat_j_kg")?.error("needs solidus_k beside it")),
    }
}

fn columnar(section: &Section, base: Option<Columnar>) -> Result<Option<Columnar>> {
    let exponent = section.optional("columnar_exponent", |entry| entry.within(0.5..=10.0))?;
    let limit = section.optional("columnar_limit", |entry| entry.within(1.0..=1e100))?;
    match (exponent, limit, base) {
        (None, None, base) => Ok(base),
        (Some(exponent), Some(limit), _) | (None, Some(limit), Some(Columnar { exponent, .. })) => {
            Ok(Some(Columnar { exponent, limit }))
        }
        // The limit's unit depends on the exponent, so a built-in limit cannot serve another.
        (Some(_), None, _) => Err(section.need("columnar_exponent")?.error("needs columnar_limit beside it")),
        (None, Some(_), None) => Err(section.need("columnar_limit")?.error("needs columnar_exponent beside it")),
    }
}
