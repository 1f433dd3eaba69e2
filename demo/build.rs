//! Writes the table of each ZIP code's cities.
//!
//! The `zipcodes` crate unpacks its whole database when first used. Doing that here keeps the cost out of the binary.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    // One string for each first three digits, with a line for each city: the last two digits, then the name.
    let mut areas = vec![String::new(); 1000];
    for zip in zipcodes::database() {
        let (area, rest) = zip.zip_code.split_at(3);
        let cities = [&zip.city].into_iter().chain(&zip.acceptable_cities);
        areas[area.parse::<usize>()?].extend(cities.map(|city| format!("{rest}{city}\n")));
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("cities.rs"), format!("{areas:?}"))?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
