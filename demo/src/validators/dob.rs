//! An adult's date of birth.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Reason, is_in};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dob {
    pub year: i16,
    pub month: i8,
    pub day: i8,
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// Words that may stand around a date without changing it.
const FILLER: &str = "st nd rd th of the on in i was born my birthday date birth dob is it its s 年 月 日 \
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun";
pub const UNREADABLE: &str = "Please give the day, month and year of your birth, such as 12 April 1990.";

pub fn parse(text: &str, today: Date) -> Result<Dob, Reason> {
    let (year, month, day) = read(&text.nfkc().collect::<String>().to_lowercase())?;
    let born = (|| Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok())();
    let born = born.ok_or("That date does not exist in the calendar. Please check the day and month.")?;
    let before_birthday = (today.month(), today.day()) < (born.month(), born.day());
    match today.year() - born.year() - i16::from(before_birthday) {
        ..0 => Err("That date is in the future. Please give your date of birth.".into()),
        0..18 => Err("You must be at least 18 years old.".into()),
        18..=120 => Ok(Dob { year: born.year(), month: born.month(), day: born.day() }),
        _ => Err("That would make you over 120 years old. Please check the year.".into()),
    }
}

/// The year, month and day that a text names.
fn read(text: &str) -> Result<(u32, u32, u32), &'static str> {
    let (mut numbers, mut months) = (Vec::new(), Vec::new());
    let characters: Vec<char> = text.chars().collect();
    for run in characters.chunk_by(|a, b| (a.is_numeric(), a.is_alphabetic()) == (b.is_numeric(), b.is_alphabetic())) {
        let word = String::from_iter(run);
        if run[0].is_numeric() {
            numbers.push((word.parse::<u32>().map_err(|_| UNREADABLE)?, run.len()));
        } else if run[0].is_alphabetic() && !is_in(FILLER, &word) {
            let month = (1..).zip(MONTHS).find(|(_, month)| word.len() >= 3 && month.starts_with(&word));
            months.push(month.ok_or(UNREADABLE)?.0);
        }
    }
    match (&months[..], &numbers[..]) {
        (&[month], &[(day, ..=2), (year, 4)] | &[(year, 4), (day, ..=2)]) => Ok((year, month, day)),
        ([], &[(year, 4), (month, ..=2), (day, ..=2)]) => Ok((year, month, day)),
        ([], &[(digits @ 19_000_000..21_000_000, 8)]) if digits / 100 % 100 <= 12 => {
            Ok((digits / 10_000, digits / 100 % 100, digits % 100))
        }
        ([], &[(one, ..=2), (other, ..=2), (year, 4)]) => match (one, other) {
            (1..=12, 1..=12) if one != other => {
                Err("The day and month could be swapped. Please give the date again with the month's name.")
            }
            (13.., _) => Ok((year, other, one)),
            _ => Ok((year, one, other)),
        },
        ([_], [(_, ..=2), (_, ..=2)]) | ([], [(_, ..=2), (_, ..=2), (_, ..=2)]) => {
            Err("Please give the date again with all four digits of the year.")
        }
        _ => Err(UNREADABLE),
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::{Date, date};
    use proptest::prelude::*;

    use super::{Dob, parse};

    const TODAY: Date = date(2026, 1, 15);

    #[test]
    fn dates_are_read_as_people_type_them() {
        for (typed, (year, month, day)) in [
            ("1990-04-12", (1990, 4, 12)),
            ("25/03/1998", (1998, 3, 25)),
            ("03/25/1998", (1998, 3, 25)),
            (" 5 / 5 / 1990 ", (1990, 5, 5)),
            ("July 4th 1927", (1927, 7, 4)),
            ("I was born on the 1st of SEPT., 1980.", (1980, 9, 1)),
            ("12apr1990", (1990, 4, 12)),
            ("19900412", (1990, 4, 12)),
            ("１９９０年４月１２日", (1990, 4, 12)),
            ("29.02.2000", (2000, 2, 29)),
            ("2008-01-15", (2008, 1, 15)),
            ("1905-01-16", (1905, 1, 16)),
        ] {
            assert_eq!(parse(typed, TODAY), Ok(Dob { year, month, day }), "{typed}");
        }
    }

    #[test]
    fn each_refusal_has_its_reason() {
        for (reason, texts) in [
            ("does not exist", &["30 February 1990", "1900-02-29", "13/13/1990", "0/5/1990", "1990-25-03"][..]),
            ("future", &["2026-01-16", "1 May 9999"]),
            ("18", &["2008-01-16", "2026-01-15"]),
            ("120", &["1905-01-15", "0001-01-01"]),
            ("month's name", &["04/12/1990", "1.2.1990"]),
            ("four digits", &["25/03/98", "July 4 27"]),
            ("day, month and year", &["", "1990", "May 1990", "not 5 May 1990", "99999999999/1/1", "20011990"]),
        ] {
            for typed in texts {
                assert!(parse(typed, TODAY).is_err_and(|actual| actual.contains(reason)), "{typed}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_date_is_never_misread(days in 0..30_000, format in prop::sample::select(&["%F", "%-d/%-m/%Y", "%m-%d-%Y", "%B %-d, %Y"][..])) {
            let born = date(1920, 1, 1) + jiff::Span::new().days(days);
            match parse(&born.strftime(format).to_string(), TODAY) {
                Ok(dob) => prop_assert_eq!(date(dob.year, dob.month, dob.day), born),
                Err(reason) => prop_assert!(reason.contains("swapped") && born.day() <= 12),
            }
        }
    }
}
