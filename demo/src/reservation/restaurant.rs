//! Made-up data, in place of a booking system.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jiff::civil::{Date, Weekday};

pub struct Restaurant;

impl Restaurant {
    pub fn is_closed(day: Date) -> bool {
        day.weekday() == Weekday::Monday
    }

    /// Saturdays are full, Thursdays nearly, and the only table for more than six is free early.
    pub async fn free_times(&self, day: Date, guests: u8) -> Vec<String> {
        let times: &[&str] = match (day.weekday(), guests) {
            (Weekday::Saturday, _) => &[],
            (_, 7..) => &["18:00"],
            (Weekday::Thursday, _) => &["18:00", "21:00"],
            _ => &["18:00", "19:30", "21:00"],
        };
        times.iter().map(|time| (*time).into()).collect()
    }

    /// Gives the booking's code, which is the same for the same key.
    pub async fn book(&self, key: &str) -> String {
        format!("T-{:04}", BuildHasherDefault::<DefaultHasher>::new().hash_one(key) % 10_000)
    }

    pub async fn about(&self) -> &'static str {
        "Open from 18:00 to 23:00, except on Mondays. There is free parking behind the house."
    }
}
