//! A whole number of US dollars.

use super::Reason;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dollars(u32);

impl From<Dollars> for u32 {
    fn from(dollars: Dollars) -> Self {
        dollars.0
    }
}

pub fn parse(text: &str) -> Result<Dollars, Reason> {
    let text = text.to_lowercase();
    let number = text.trim().trim_end_matches('.').trim_start_matches('$').trim_end_matches("dollars").trim();
    let (number, unit) = number.strip_suffix('k').map_or((number, 1), |thousands| (thousands.trim(), 1000));
    let number = number.strip_suffix(".00").unwrap_or(number);
    // "1,5" is no number of thousands, and could be one and a half.
    let is_grouped = number.split(',').skip(1).all(|group| group.len() == 3);
    let dollars =
        number.replace(',', "").parse::<u32>().ok().filter(|_| is_grouped).and_then(|it| it.checked_mul(unit));
    dollars.map(Dollars).ok_or_else(|| "Please give whole dollars in digits, such as 25,000.".into())
}

#[test]
fn amounts_are_read_as_people_type_them() {
    for typed in ["25000", " $25,000.00 ", "25K", "25,000 dollars."] {
        assert_eq!(parse(typed), Ok(Dollars(25_000)), "{typed}");
    }
    for typed in ["", "lots", "-5", "1,5", "25.000", "2.5k", "99999999999", "5000000k"] {
        assert!(parse(typed).is_err(), "{typed}");
    }
}
