//! A day to come, in English or Spanish.

use jiff::ToSpan;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Reason, bare, is_in};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Day(#[schemars(with = "String")] pub Date);

const WEEKDAYS: [&str; 7] = [
    "monday lunes",
    "tuesday martes",
    "wednesday miércoles miercoles",
    "thursday jueves",
    "friday viernes",
    "saturday sábado sabado",
    "sunday domingo",
];

/// A weekday is the next one after today. "Next Friday" is refused, since people mean two different days by it.
pub fn parse(text: &str, today: Date) -> Result<Day, Reason> {
    let words: Vec<String> = text.split_whitespace().map(bare).filter(|word| !is_in("on this el este", word)).collect();
    let days_ahead = |word: &str| match word {
        "today" | "tonight" | "hoy" => Some(0),
        "tomorrow" | "mañana" => Some(1),
        _ => (0..)
            .zip(WEEKDAYS)
            .find(|(_, names)| is_in(names, word))
            .map(|(weekday, _): (i8, _)| (weekday - today.weekday().to_monday_zero_offset() - 1).rem_euclid(7) + 1),
    };
    let named = if let [word] = &words[..] { days_ahead(word) } else { None };
    match named.map_or_else(|| text.trim().parse(), |days| today.checked_add(i64::from(days).days())) {
        Ok(day) if day < today => Err("That day has passed.".into()),
        Ok(day) => Ok(Day(day)),
        Err(_) => Err("Please name a weekday, or give the date as YYYY-MM-DD.".into()),
    }
}

#[test]
fn days_are_counted_from_today() {
    let thursday = jiff::civil::date(2026, 1, 15);
    for (typed, day) in [
        ("tonight", 15),
        ("Mañana", 16),
        ("on Friday!", 16),
        ("el miércoles", 21),
        ("thursday", 22),
        ("2026-01-30", 30),
    ] {
        assert_eq!(parse(typed, thursday), Ok(Day(jiff::civil::date(2026, 1, day))), "{typed}");
    }
    for typed in ["2026-01-14", "next Friday", "not Friday", "soon", ""] {
        assert!(parse(typed, thursday).is_err(), "{typed}");
    }
}
