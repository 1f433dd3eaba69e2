//! The demo's rules, as pure functions that know nothing of the framework.
//!
//! Each `parse` takes what a person typed, and gives the parsed value or a [`Reason`].

pub mod address;
pub mod day;
pub mod dob;
pub mod dollars;
pub mod name;
pub mod phone;

pub use address::Address;
pub use dob::Dob;
pub use dollars::Dollars;
pub use name::Name;
pub use phone::Phone;

/// Those that need nothing but the text are also `FromStr`.
macro_rules! from_str {
    ($($module:ident::$parsed:ident),*) => {$(
        impl std::str::FromStr for $parsed {
            type Err = Reason;

            fn from_str(text: &str) -> Result<Self, Reason> {
                $module::parse(text)
            }
        }
    )*};
}

from_str!(address::Address, dollars::Dollars, name::Name, phone::Phone);

/// Why a text was refused, worded so that it can be shown to the customer as it is.
pub type Reason = String;

/// Whether `word` is in a list of words set apart by white space.
fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// A word in lower case, with nothing but its letters and digits.
fn bare(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
