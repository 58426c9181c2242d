//! A machine profile: how one machine's G-code switches, powers and pauses the laser.

use super::pattern::Pattern;
use super::token::{self, Token};
use crate::Result;
use crate::formats::job::{Document, Entry, Section};
use crate::formats::program::dynamics::Dynamics;
use crate::formats::program::text::{Line, lines};

const KEYS: [&str; 23] = [
    "beam_on",
    "beam_on_scaled",
    "beam_off",
    "beam_on_is_optional",
    "power",
    "power_on_move",
    "power_on_move_needs",
    "power_change",
    "power_waits_for_beam_on",
    "power_decimals",
    "greatest_power",
    "watts_per_unit",
    "waits_for_move",
    "rapids_fire",
    "dwell",
    "shared_axes",
    "exponents",
    "ignore",
    "rapid_speed_mm_s",
    "acceleration_mm_s2",
    "junction_deviation_mm",
    "extension",
    "relies_on",
];
const MOST_PATTERNS: usize = 200;

/// A machine profile. Each field is the key of the same name.
#[derive(Clone, Debug, PartialEq)]
pub struct Dialect {
    pub beam_on: Vec<Pattern>,
    pub beam_on_scaled: Vec<Pattern>,
    pub beam_off: Vec<Pattern>,
    pub beam_on_is_optional: bool,
    pub power: Vec<Pattern>,
    pub power_on_move: bool,
    pub power_on_move_needs: Vec<Pattern>,
    pub power_change: String,
    pub power_waits_for_beam_on: bool,
    pub power_decimals: Option<usize>,
    pub greatest_power: Option<f64>,
    pub watts_per_unit: Option<f64>,
    pub waits_for_move: Vec<Pattern>,
    pub rapids_fire: bool,
    /// The letters that give a dwell's length, each with its units in a second.
    pub dwell: Vec<(u8, f64)>,
    pub shared_axes: Vec<u8>,
    pub exponents: bool,
    pub ignore: Vec<Pattern>,
    pub dynamics: Dynamics,
    pub extension: String,
    pub relies_on: Vec<String>,
}

impl Dialect {
    /// Checks a profile. `preset` gives the profile that its key `like` names.
    pub fn new(document: &Document, preset: impl Fn(&Entry) -> Result<Document>) -> Result<Self> {
        let own = document.root().only(&[&KEYS[..], &["like"]].concat())?;
        let base = own.optional("like", preset)?;
        let base = base.as_ref().map(Document::root);
        let get = |key| own.get(key).or_else(|| base.as_ref()?.get(key));
        let flag = |key, default| get(key).map_or(Ok(default), |entry| entry.flag());
        let positive = |key| get(key).map(|entry| entry.positive()).transpose();
        let commands = |key| several(get(key), |entry| pattern(entry, 0));
        let both = |key| [base.as_ref().and_then(|base: &Section| base.get(key)), own.get(key)];

        let power = several(Some(get("power").map_or_else(|| own.need("power"), Ok)?), |entry| pattern(entry, 1))?;
        let written = power.first().ok_or_else(|| own.error("`power` needs a command, such as \"S{}\""))?;
        let power_change = match get("power_change") {
            Some(entry) if entry.text()?.matches("{}").count() != 1 => return Err(entry.error("must hold {} once")),
            Some(entry) => entry.text()?.trim().to_owned(),
            None => written.text.trim_end_matches(['*', ' ']).to_owned(),
        };
        let dialect = Self {
            beam_on: commands("beam_on")?,
            beam_on_scaled: commands("beam_on_scaled")?,
            beam_off: commands("beam_off")?,
            beam_on_is_optional: flag("beam_on_is_optional", false)?,
            power_on_move: flag("power_on_move", false)?,
            power_on_move_needs: commands("power_on_move_needs")?,
            power_waits_for_beam_on: flag("power_waits_for_beam_on", false)?,
            power_decimals: get("power_decimals")
                .map(|entry| entry.whole(0..=6))
                .transpose()?
                .map(|places| places as usize),
            greatest_power: positive("greatest_power")?,
            watts_per_unit: positive("watts_per_unit")?,
            waits_for_move: commands("waits_for_move")?,
            rapids_fire: flag("rapids_fire", true)?,
            dwell: get("dwell").map_or(Ok(Vec::new()), |entry| dwell(&entry))?,
            shared_axes: get("shared_axes").map_or(Ok(b"EUVW".to_vec()), |entry| several(Some(entry), axis))?,
            exponents: flag("exponents", false)?,
            ignore: both("ignore")
                .into_iter()
                .map(|entry| several(entry, |entry| pattern(entry, 0)))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            dynamics: Dynamics {
                rapid_speed: positive("rapid_speed_mm_s")?,
                acceleration: positive("acceleration_mm_s2")?,
                junction_deviation: get("junction_deviation_mm").map_or(Ok(1e-5), |entry| entry.not_negative())?,
            },
            extension: get("extension").map_or(Ok("nc"), |entry| extension(&entry))?.to_owned(),
            relies_on: several(get("relies_on"), |entry| entry.text().map(str::to_owned))?,
            power,
            power_change,
        };
        if dialect.switches().next().is_some() == dialect.beam_off.is_empty() {
            return Err(own.error("give both beam_on and beam_off, or neither if power alone switches the beam"));
        }
        if dialect.power_on_move && dialect.power[0].lone_letter().is_none() {
            return Err(own.error("power_on_move needs the first `power` to be one word, such as \"S{}\""));
        }
        Ok(dialect)
    }

    /// Whether any line of `program` has one of `commands`.
    pub fn is_used<'a>(&self, program: &[u8], commands: impl Iterator<Item = &'a Pattern>) -> bool {
        let (commands, mut tokens): (Vec<_>, _) = (commands.collect(), Vec::new());
        lines(program, 1).any(|Line { content, .. }| {
            self.split(content, &mut tokens).is_ok() && commands.iter().any(|command| command.occurs(content, &tokens))
        })
    }

    /// Whether `command` acts only when the next move starts.
    pub fn waits(&self, command: &Pattern) -> bool {
        self.waits_for_move.iter().any(|waiting| command.includes(waiting))
    }

    /// Splits a line. What follows an ignored command with `*`, such as the text of a message, makes no tokens.
    pub fn split(&self, line: &[u8], tokens: &mut Vec<Token>) -> Result<Option<&Pattern>> {
        let outcome = token::split(line, self.exponents, tokens);
        let laser = || self.power.iter().chain(&self.beam_on).chain(&self.beam_on_scaled).chain(&self.beam_off);
        let found = self.ignore.iter().filter(|pattern| pattern.takes_rest);
        let found = found.filter_map(|pattern| Some((pattern.start(line, tokens)?, pattern)));
        match found.min_by_key(|&(start, _)| start) {
            Some((start, pattern)) if !laser().any(|command| command.includes(pattern)) => {
                tokens.truncate(start);
                Ok(Some(pattern))
            }
            _ => outcome.map(|()| None),
        }
    }

    /// The commands that switch the beam on, each with whether power then follows speed.
    pub fn switches(&self) -> impl Iterator<Item = (&Pattern, bool)> {
        self.beam_on.iter().map(|on| (on, false)).chain(self.beam_on_scaled.iter().map(|on| (on, true)))
    }
}

/// One value, a list of them, or none.
fn several<'a, T>(entry: Option<Entry<'a>>, read: impl Fn(&Entry<'a>) -> Result<T>) -> Result<Vec<T>> {
    let Some(entry) = entry else { return Ok(Vec::new()) };
    let items = if entry.is_list() { entry.list(read)? } else { vec![read(&entry)?] };
    if items.len() > MOST_PATTERNS {
        Err(entry.error(format!("has more than the limit of {MOST_PATTERNS} items")))
    } else {
        Ok(items)
    }
}

fn pattern(entry: &Entry, captures: usize) -> Result<Pattern> {
    let example = ["must be G-code such as \"M3\"", "must be G-code with {} for the number, such as \"S{}\""][captures];
    Pattern::new(entry.text()?, captures).ok_or_else(|| entry.error(example))
}

fn dwell(entry: &Entry) -> Result<Vec<(u8, f64)>> {
    const LETTERS: [&str; 5] = ["P", "S", "X", "U", "F"];
    let table = entry.table()?.only(&LETTERS)?;
    let unit = |letter: &'static str| {
        Some(table.get(letter)?.choice(&[("s", 1.0), ("ms", 1e3)]).map(|unit| (letter.as_bytes()[0], unit)))
    };
    LETTERS.into_iter().filter_map(unit).collect()
}

fn axis(entry: &Entry) -> Result<u8> {
    match entry.text()?.to_ascii_uppercase().as_bytes() {
        [letter] if b"ABCEUVW".contains(letter) => Ok(*letter),
        _ => Err(entry.error("must list letters among A, B, C, E, U, V and W")),
    }
}

fn extension<'a>(entry: &Entry<'a>) -> Result<&'a str> {
    let text = entry.text()?.trim_start_matches('.');
    let plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if plain { Ok(text) } else { Err(entry.error("must be letters and digits, such as \"nc\"")) }
}
