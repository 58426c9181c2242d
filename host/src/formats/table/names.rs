//! Names of columns and keys: their spelling, and the unit at their end.

#[derive(Clone, Copy, Debug, PartialEq)]
enum Quantity {
    Length,
    Time,
    Speed,
    Acceleration,
    Power,
    Slew,
    Temperature,
    Density,
    SpecificEnergy,
    SpecificHeat,
    MassFlow,
    Area,
}

/// A unit is `size / per` of the SI one. Both are whole, so that round figures convert exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Unit {
    quantity: Quantity,
    size: f64,
    per: f64,
    /// Added before scaling.
    offset: f64,
}

fn unit(suffix: &str) -> Option<Unit> {
    use Quantity::*;
    let (quantity, size, per) = match suffix {
        "m" => (Length, 1.0, 1.0),
        "cm" => (Length, 1.0, 1e2),
        "mm" => (Length, 1.0, 1e3),
        "um" | "micron" | "microns" => (Length, 1.0, 1e6),
        "in" | "inch" => (Length, 254.0, 1e4),
        "mm2" => (Area, 1.0, 1e6),
        "um2" => (Area, 1.0, 1e12),
        "s" | "sec" => (Time, 1.0, 1.0),
        "ms" => (Time, 1.0, 1e3),
        "us" => (Time, 1.0, 1e6),
        "min" => (Time, 60.0, 1.0),
        "m_s" => (Speed, 1.0, 1.0),
        "cm_s" => (Speed, 1.0, 1e2),
        "mm_s" | "mm_sec" => (Speed, 1.0, 1e3),
        "um_s" => (Speed, 1.0, 1e6),
        "in_s" => (Speed, 254.0, 1e4),
        "m_min" => (Speed, 1.0, 60.0),
        "cm_min" => (Speed, 1.0, 6e3),
        "mm_min" => (Speed, 1.0, 6e4),
        "in_min" | "ipm" => (Speed, 254.0, 6e5),
        "m_s2" => (Acceleration, 1.0, 1.0),
        "mm_s2" => (Acceleration, 1.0, 1e3),
        "in_s2" => (Acceleration, 254.0, 1e4),
        "w" | "watt" | "watts" => (Power, 1.0, 1.0),
        "kw" => (Power, 1e3, 1.0),
        "w_s" => (Slew, 1.0, 1.0),
        "kw_s" | "w_ms" => (Slew, 1e3, 1.0),
        "k" => (Temperature, 1.0, 1.0),
        "c" | "degc" | "deg_c" => return Some(Unit { quantity: Temperature, size: 1.0, per: 1.0, offset: 273.15 }),
        "f" | "degf" | "deg_f" => return Some(Unit { quantity: Temperature, size: 5.0, per: 9.0, offset: 459.67 }),
        "kg_m3" => (Density, 1.0, 1.0),
        "g_cm3" => (Density, 1e3, 1.0),
        "j_kg" => (SpecificEnergy, 1.0, 1.0),
        "kj_kg" | "j_g" => (SpecificEnergy, 1e3, 1.0),
        "j_kgk" | "j_kg_k" => (SpecificHeat, 1.0, 1.0),
        "kj_kgk" | "kj_kg_k" | "j_gk" | "j_g_k" => (SpecificHeat, 1e3, 1.0),
        "g_s" => (MassFlow, 1.0, 1e3),
        "g_min" => (MassFlow, 1.0, 6e4),
        _ => return None,
    };
    Some(Unit { quantity, size, per, offset: 0.0 })
}

/// The stem of a plain name, and the longest unit that ends it.
fn split(name: &str) -> Option<(&str, Unit)> {
    name.match_indices('_').find_map(|(at, _)| Some((&name[..at], unit(&name[at + 1..])?)))
}

/// A change of unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion(Option<[Unit; 2]>);

impl Conversion {
    /// Changes nothing.
    pub const NONE: Self = Self(None);

    /// From the unit that ends `name` to SI. A name with no unit that we convert is taken as SI.
    pub fn to_si(name: &str) -> Self {
        Self(split(name).map(|(_, unit)| [unit, Unit { size: 1.0, per: 1.0, offset: 0.0, ..unit }]))
    }

    /// The converted value.
    pub fn apply(&self, value: f64) -> f64 {
        let Some([from, to]) = self.0 else { return value };
        let (up, down) = (from.size * to.per, from.per * to.size);
        let value = value + from.offset;
        (if up >= down { value * (up / down) } else { value / (down / up) }) - to.offset
    }
}

/// A name in lower case, with `_` between its words: `Speed (mm/s)` is `speed_mm_s`.
pub fn plain(name: &str) -> String {
    let lower = name.to_lowercase().replace(['µ', 'μ'], "u").replace('σ', "sigma").replace('²', "2").replace('³', "3");
    // A byte that was not UTF-8 stays in its word: it may have been the µ of µm.
    let words = lower.split(|letter: char| !(letter.is_alphanumeric() || letter == '\u{fffd}') || letter == 'º');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// If `written` is another spelling of `wanted`, or the same quantity in another unit, how its
/// values become those of `wanted`.
pub fn matches(written: &str, wanted: &str) -> Option<Conversion> {
    let (written, wanted) = (plain(written), plain(wanted));
    if written == wanted {
        return Some(Conversion::NONE);
    }
    let ((written_stem, from), (stem, to)) = (split(&written)?, split(&wanted)?);
    (written_stem == stem && from.quantity == to.quantity).then_some(Conversion((from != to).then_some([from, to])))
}

/// Whether `written` is a unit alone, such as `[mm/s]`.
pub(super) fn is_unit(written: &str) -> bool {
    unit(&plain(written)).is_some()
}

/// `name` with the unit written under it. Nothing, if it ends in another.
pub(super) fn with_unit(name: &str, under: &str) -> Option<String> {
    let own = plain(name);
    if !is_unit(under) || own.ends_with(&format!("_{}", plain(under))) {
        return Some(name.into());
    }
    split(&own).is_none().then(|| format!("{name} {under}"))
}

/// Whether `written` is the quantity `wanted` with no unit, or with one that is garbled.
pub fn lacks_unit(written: &str, wanted: &str) -> bool {
    let (written, wanted) = (plain(written), plain(wanted));
    let rest = split(&wanted).and_then(|(stem, _)| written.strip_prefix(stem));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("_\u{fffd}"))
}

/// The one of `known` that `written` is most likely a slip for.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = plain(&written.chars().take(100).collect::<String>());
    let stem = |name: &str| split(name).map_or(name, |(stem, _)| stem).to_owned();
    let likeness = |name: &str| {
        let name = plain(name);
        let of_stems = strsim::normalized_damerau_levenshtein(&stem(&written), &stem(&name));
        strsim::normalized_damerau_levenshtein(&written, &name).max(0.95 * of_stems)
    };
    let scored = known.into_iter().map(|name| (likeness(name), name));
    scored.filter(|(score, _)| *score > 0.55).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// The start of a user's text, safe to show on a terminal, in backticks.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String =
        text.chars().take(LONGEST).map(|letter| if letter.is_control() { '?' } else { letter }).collect();
    format!("`{shown}{}`", if text.chars().nth(LONGEST).is_some() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_by_suffix() {
        for (written, value, wanted, expected) in [
            ("Speed (mm/min)", 480.0, "speed_mm_s", 8.0),
            ("speed_m_s", 0.8, "speed_mm_s", 800.0),
            ("D4σ [µm]", 390.0, "d4sigma_mm", 0.39),
            ("power_kW", 1.3, "power_w", 1300.0),
            ("Temperature (°C)", 25.0, "temperature_k", 298.15),
            ("temperature_f", 212.0, "temperature_c", 100.0),
            ("width_in", 0.5, "width_mm", 12.7),
        ] {
            let converted = matches(written, wanted).unwrap().apply(value);
            assert!((converted - expected).abs() < 1e-13 * expected, "{written}: {converted}");
        }
    }

    #[test]
    fn never_guesses_a_unit() {
        for written in ["depth", "depth_s", "depth_\u{fffd}m", "depth_mm_sd", "depth_min"] {
            assert_eq!(matches(written, "depth_mm"), None, "{written}");
        }
    }

    #[test]
    fn suggests_only_near_names() {
        let known = ["sigma_mm", "absorptivity", "penetration_mm"];
        assert_eq!(nearest("absorbtivity", known), Some("absorptivity"));
        assert_eq!(nearest("sigma", known), Some("sigma_mm"));
        assert_eq!(nearest("colour", known), None);
    }
}
