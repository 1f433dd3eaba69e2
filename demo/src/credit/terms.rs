//! The values that the gates check, with their own rules and ranges.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use staygo::{Checked, Rule};

/// The start-up context.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Referral {
    /// Percentage points off the rate.
    #[serde(default)]
    #[schemars(range(min = 0, max = 2))]
    pub discount: f64,
}

impl Checked for Referral {}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Application {
    pub income: u32,
    #[schemars(range(min = 500, max = 500_000))]
    pub amount: u32,
}

impl Checked for Application {
    fn rules() -> Vec<Rule<Self>> {
        vec![Rule::new("We lend only in hundreds of dollars.", |it: &Self| it.amount.is_multiple_of(100))]
    }
}

/// The chance that the loan is not repaid.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct RiskScore(#[schemars(range(min = 0, max = 1))] pub f64);

impl Checked for RiskScore {}
