//! A material's law in the solver's variables.
//!
//! With the Kirchhoff potential `u = ∫k dT` and the enthalpy `H = ∫ρc dT`, both from the initial
//! temperature, conduction is `∂H/∂t = ∇²u`: all that is nonlinear lies in `u(H)`.

use fearless_simd::{f32x8, prelude::*};

use crate::process::Material;

/// The largest relative error of the piecewise-linear forms that the vector loops use.
const FIT_TOLERANCE: f64 = 0.003;
/// Table rows from the initial temperature to the liquidus.
const ROWS_TO_LIQUIDUS: usize = 256;

/// Temperature, potential and enthalpy as functions of one another.
#[derive(Clone, Debug)]
pub struct Law {
    /// Rows of temperature (K), potential (W/m) and sensible enthalpy (J/m³), continued linearly.
    table: Vec<[f64; 3]>,
    /// The potential from the sensible enthalpy.
    pub potential: Ramps,
    /// The temperature from the potential, for surface losses.
    pub temperature: Ramps,
    pub melting: Option<Melting>,
    /// The potential at the liquidus, W/m.
    pub liquidus: f64,
    /// The largest `du/dH`, m²/s.
    pub top_diffusivity: f64,
    /// `u/H` at the liquidus, m²/s.
    pub mean_diffusivity: f64,
    /// `u/ΔT` at the liquidus, W/(m K).
    pub mean_conductivity: f64,
}

/// Latent heat, in J/m³ throughout.
#[derive(Clone, Copy, Debug)]
pub struct Melting {
    pub latent: f32,
    /// The total enthalpy when half has melted.
    pub middle: f32,
    /// The sensible enthalpy from the solidus to the liquidus.
    pub range: f32,
}

impl Law {
    /// For a part that starts at `initial` kelvin, below the solidus, and never falls below `coldest`.
    pub fn new(material: &Material, initial: f64, coldest: f64) -> Self {
        let (table, liquidus_row) = tabulate(material, initial, coldest);
        let [_, liquidus, liquidus_enthalpy] = table[liquidus_row];
        let start = liquidus_row - ROWS_TO_LIQUIDUS;
        let curve = |x: usize, y: usize| -> Vec<[f64; 2]> { table.iter().map(|row| [row[x], row[y]]).collect() };
        let potential = Ramps::fit(&curve(2, 1), start, liquidus);
        let melting = material.latent_heat.map(|heat| {
            let latent = heat.per_mass * material.density.at((heat.solidus + material.liquidus) / 2.0);
            let solidus_enthalpy = look_up(&table, 0, 2, heat.solidus);
            Melting {
                latent: latent as f32,
                middle: ((solidus_enthalpy + liquidus_enthalpy + latent) / 2.0) as f32,
                range: (liquidus_enthalpy - solidus_enthalpy) as f32,
            }
        });
        Self {
            top_diffusivity: potential.steepest(),
            mean_diffusivity: liquidus / liquidus_enthalpy,
            mean_conductivity: liquidus / (material.liquidus - initial),
            temperature: Ramps::fit(&curve(1, 0), start, material.liquidus),
            potential,
            melting,
            liquidus,
            table,
        }
    }

    /// K.
    pub fn temperature_at(&self, potential: f64) -> f64 {
        look_up(&self.table, 1, 0, potential)
    }

    /// The sensible enthalpy, J/m³.
    pub fn enthalpy_at(&self, kelvin: f64) -> f64 {
        look_up(&self.table, 0, 2, kelvin)
    }

    /// Of the solid, just under the liquidus, W/(m K).
    pub fn liquidus_conductivity(&self) -> f64 {
        let drop = 1e-3 * self.liquidus;
        drop / (self.temperature_at(self.liquidus) - self.temperature_at(self.liquidus - drop))
    }
}

/// Integrates the properties, and says which row is the liquidus.
fn tabulate(material: &Material, initial: f64, coldest: f64) -> (Vec<[f64; 3]>, usize) {
    let step = (material.liquidus - initial) / ROWS_TO_LIQUIDUS as f64;
    let tables = [&material.conductivity, &material.density, &material.specific_heat];
    let hottest = tables.iter().flat_map(|table| table.rows()).map(|row| row[0]).fold(material.liquidus, f64::max);
    // Rows spread out where a narrow span from the initial temperature to the liquidus would need too many.
    let rows_over = |span: f64| {
        let count = (span / step).ceil().clamp(1.0, 4096.0);
        (0..=count as usize + 1).map(move |row| row as f64 * step.max(span / count))
    };
    let mut temperatures: Vec<f64> = rows_over(initial - coldest).map(|below| initial - below).collect();
    temperatures.reverse();
    let start = temperatures.len() - 1;
    temperatures.extend((1..ROWS_TO_LIQUIDUS).map(|row| initial + row as f64 * step));
    temperatures.extend(rows_over(hottest - material.liquidus).map(|above| material.liquidus + above));

    let mut table = vec![[temperatures[0], 0.0, 0.0]];
    for pair in temperatures.windows(2) {
        let (low, high) = (pair[0], pair[1]);
        let factor = if low >= material.liquidus { material.liquid_conductivity_factor } else { 1.0 };
        let [conductivity, density, specific_heat] = tables.map(|table| table.mean(low, high));
        let [_, potential, enthalpy] = table[table.len() - 1];
        table.push([
            high,
            potential + factor * conductivity * (high - low),
            enthalpy + density * specific_heat * (high - low),
        ]);
    }
    let [_, potential, enthalpy] = table[start];
    for row in &mut table {
        *row = [row[0], row[1] - potential, row[2] - enthalpy];
    }
    (table, start + ROWS_TO_LIQUIDUS)
}

fn look_up(table: &[[f64; 3]], from: usize, to: usize, value: f64) -> f64 {
    let above = table.partition_point(|row| row[from] < value).clamp(1, table.len() - 1);
    let (low, high) = (table[above - 1], table[above]);
    low[to] + (high[to] - low[to]) * (value - low[from]) / (high[from] - low[from])
}

/// A piecewise-linear function as `slope x + Σ gain max(x, knee) + offset`, which needs no gather.
#[derive(Clone, Debug)]
pub struct Ramps {
    slope: f32,
    /// `[knee, gain]`.
    knees: Vec<[f32; 2]>,
    /// Added first and taken off with the offset, so that vanishing tails become 0 and not subnormal.
    bias: f32,
    offset: f32,
}

impl Ramps {
    /// Few chords of a rising curve, exact at row `anchor`. Errors are judged against the value, or a
    /// fifth of `scale` if that is more.
    fn fit(curve: &[[f64; 2]], anchor: usize, scale: f64) -> Self {
        let slope = |from: usize, to: usize| (curve[to][1] - curve[from][1]) / (curve[to][0] - curve[from][0]);
        let fits = |from: usize, to: usize, chord: f64| {
            curve[from..=to].iter().all(|[x, y]| {
                (curve[from][1] + chord * (x - curve[from][0]) - y).abs() <= FIT_TOLERANCE * y.abs().max(scale / 5.0)
            })
        };
        let last = curve.len() - 1;
        let final_slope = slope(last - 1, last);
        let (mut from, mut slopes) = (0, Vec::new());
        while !fits(from, last, final_slope) {
            let limit = if from < anchor && anchor > 2 { anchor } else { last };
            let to = (from + 2..=limit).take_while(|&to| fits(from, to, slope(from, to))).last().unwrap_or(from + 1);
            slopes.push([curve[from][0], slope(from, to)]);
            from = to;
        }
        slopes.push([curve[from][0], final_slope]);

        let knees: Vec<_> =
            slopes.windows(2).map(|pair| [pair[1][0] as f32, (pair[1][1] - pair[0][1]) as f32]).collect();
        let [x, y] = curve[anchor];
        let sum: f64 = knees.iter().map(|&[knee, gain]| f64::from(gain) * x.max(knee.into())).sum();
        Self {
            slope: slopes[0][1] as f32,
            knees,
            bias: scale as f32,
            offset: (y - slopes[0][1] * x - sum - scale) as f32,
        }
    }

    fn steepest(&self) -> f64 {
        let slopes = self.knees.iter().scan(self.slope, |slope, [_, gain]| {
            *slope += gain;
            Some(*slope)
        });
        slopes.fold(self.slope, f32::max).into()
    }

    /// The argument at which the function has `value`.
    pub fn invert(&self, value: f32) -> f32 {
        let mut slope = self.slope;
        let mut at_zero = self.bias + self.offset + self.knees.iter().map(|[knee, gain]| knee * gain).sum::<f32>();
        for &[knee, gain] in &self.knees {
            if value <= at_zero + slope * knee {
                break;
            }
            (slope, at_zero) = (slope + gain, at_zero - gain * knee);
        }
        (value - at_zero) / slope
    }

    /// Several rows at once, to share the loads of the coefficients.
    #[inline(always)]
    pub fn at<S: Simd, const N: usize>(&self, simd: S, rows: [f32x8<S>; N]) -> [f32x8<S>; N] {
        let mut values = rows;
        for value in &mut values {
            *value = value.mul_add(self.slope, self.bias);
        }
        for &[knee, gain] in &self.knees {
            let (knee, gain) = (f32x8::splat(simd, knee), f32x8::splat(simd, gain));
            for (value, row) in values.iter_mut().zip(rows) {
                *value = row.max(knee).mul_add(gain, *value);
            }
        }
        for value in &mut values {
            *value += self.offset;
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::process::alloys;

    #[test]
    fn ramps_follow_the_table_and_invert() {
        let material = Material { liquid_conductivity_factor: 3.0, ..alloys::cmsx4() };
        let law = Law::new(&material, 800.0, 298.15);
        assert!((law.temperature_at(law.liquidus) - 1660.0).abs() < 1e-9);
        assert!((law.liquidus / (860.0 * material.conductivity.mean(800.0, 1660.0)) - 1.0).abs() < 1e-12);
        for &[_, potential, enthalpy] in &law.table {
            let fitted =
                dispatch!(Level::new(), simd => law.potential.at(simd, [f32x8::splat(simd, enthalpy as f32)])[0][0]);
            let allowed = 1.01 * FIT_TOLERANCE * potential.abs().max(law.liquidus / 5.0);
            assert!((f64::from(fitted) - potential).abs() <= allowed, "{fitted} for {potential}");
            assert!((f64::from(law.potential.invert(fitted)) - enthalpy).abs() < 1e5);
        }
    }
}
