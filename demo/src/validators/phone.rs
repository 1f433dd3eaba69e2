//! A phone number, as its digits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Reason;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Phone(String);

pub fn parse(text: &str) -> Result<Phone, Reason> {
    let number: String = text.chars().filter(|c| !c.is_whitespace() && !"-.()/".contains(*c)).collect();
    let digits = number.strip_prefix('+').unwrap_or(&number);
    let is_number = (7..=15).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    if is_number { Ok(Phone(number)) } else { Err("A phone number has 7 to 15 digits.".into()) }
}

#[test]
fn only_the_digits_and_a_leading_plus_are_kept() {
    assert_eq!(parse("+1 (555) 010-0199"), Ok(Phone("+15550100199".into())));
    assert!(["555", "call me", "555+0100199", "1234567890123456"].iter().all(|typed| parse(typed).is_err()));
}
