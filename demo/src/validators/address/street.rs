//! Where the street ends and the city begins. When that is in doubt the customer is asked, for a guess would be stored.

use super::{Word, places};
use crate::validators::{Reason, is_in};

/// These nearly always end a street's name.
const TYPES: &str = "street st avenue ave av road rd boulevard blvd drive dr lane ln court ct place pl way terrace \
    ter circle cir parkway pkwy highway hwy turnpike tpke expressway expy freeway fwy broadway";
/// These may end a street's name or begin a city's.
const EITHER: &str = "north south east west n s e w northeast northwest southeast southwest alley bypass business \
    center commons connector cove crossing ext extension front green hill loop lower mall market park path pike plaza \
    point rear ridge row run spur square sq trail upper view walk of the basement bsmt frnt lbby lowr ofc ph side uppr upstairs downstairs back";
const QUADRANTS: &str = "ne nw se sw";
const UNITS: &str =
    "apt apartment unit suite ste floor fl flr building bldg room rm lot space spc trailer trlr dept pmb";
const BOXES: &str = "pobox postofficebox pob box rr ruralroute hc psc cmr unit";

pub(super) fn is_type(word: &Word) -> bool {
    is_in(TYPES, &word.key)
}

pub(super) fn is_unit(word: &Word) -> bool {
    word.text.starts_with('#') || is_in(UNITS, &word.key)
}

/// Whether a word could belong to the street, though it comes after the street's type.
pub(super) fn is_street_word(word: &Word) -> bool {
    word.key.chars().count() == 1 || is_type(word) || is_in(EITHER, &word.key) || is_never_city(word)
}

fn is_never_city(word: &Word) -> bool {
    word.has_digit() || is_unit(word) || is_in(QUADRANTS, &word.key)
}

/// Whether the words are a number and a street's name, or a box and its number.
pub(super) fn is_complete(words: &[Word]) -> bool {
    let before_number: String =
        words.iter().take_while(|word| !word.has_digit()).map(|word| word.key.as_str()).collect();
    let has_number = words.iter().any(Word::has_digit);
    if before_number == "generaldelivery"
        || (has_number
            && is_in(BOXES, &before_number)
            && words.iter().any(|word| word.key.contains("box") || word.key == "pob"))
    {
        return true;
    }
    match words {
        [unit, rest @ ..] if is_unit(unit) => {
            rest.iter().position(|word| word.after_comma).is_some_and(|at| is_complete(&rest[at..]))
        }
        [number, rest @ ..] => {
            let is_ordinal = ["st", "nd", "rd", "th"].iter().any(|ending| number.key.ends_with(ending));
            let mut name = rest.iter().take_while(|word| !is_unit(word) || word.key == "fl");
            (number.has_digit() || number.key == "one")
                && !is_ordinal
                && name.any(|word| word.key.contains(char::is_alphabetic))
        }
        [] => false,
    }
}

/// How many of the words are the street. The rest are the city.
pub(super) fn end(words: &[Word], zip: Option<&str>) -> Result<usize, Reason> {
    let known = zip.and_then(|zip| places::city_at_end(words, zip)).map(|length| words.len() - length);
    let comma = words.iter().rposition(|word| word.after_comma).unwrap_or(0);
    let could_be_city = |at: usize| !words[at..].iter().any(is_never_city);
    let found = match known {
        _ if words.last().is_none_or(|last| known.is_none() && (is_type(last) || is_never_city(last))) => {
            Some(words.len())
        }
        Some(at) if at == comma => Some(at),
        // "12 Oak St, Rear" has no city, and "Austin TX, TX" has its state twice.
        None if comma > 0 && words.len() == comma + 1 && is_street_word(&words[comma]) => Some(words.len()),
        None if zip.is_some() && words.len() > comma + 1 && places::is_state_code(&words[words.len() - 1]) => None,
        // One word before the comma is only the house number.
        _ if could_be_city(comma) && (comma != 1 || !words[0].has_digit()) => Some(comma),
        Some(at) if at > comma => (!has_stray_words(&words[..at])).then_some(at),
        _ => after_type(words).filter(|&at| at > comma && could_be_city(at)),
    };
    let found = found.filter(|&at| !is_complete(&words[..at]) || !has_stray_part(&words[..at]));
    found
        .ok_or_else(|| "It is not clear which part is the city. Please write: street, city, state and ZIP code.".into())
}

/// Whether unknown words follow the street's type. They may be the start of a longer name for the city.
fn has_stray_words(street: &[Word]) -> bool {
    let after = street.iter().rposition(is_type).filter(|&at| at > 1).map_or(&[][..], |at| &street[at + 1..]);
    !after.is_empty() && !after.iter().any(is_street_word)
}

/// Whether a later part between commas is no unit. It may be the real city, followed by its county.
fn has_stray_part(street: &[Word]) -> bool {
    street.chunk_by(|_, next| !next.after_comma).skip(1).any(|part| !part.iter().any(is_street_word))
}

/// With no comma and no known city: the place after "Main St", "Main St NW Apt 4" or "Box 12", if no word is in doubt.
fn after_type(words: &[Word]) -> Option<usize> {
    let ends_name = |(at, word): (usize, &Word)| {
        word.key.ends_with("box") || (at > 0 && word.key == "broadway") || (at > 1 && is_type(word))
    };
    let mut at = words.iter().enumerate().position(ends_name)? + 1;
    while let Some(word) = words.get(at).filter(|word| is_never_city(word)) {
        let names_unit =
            is_unit(word) && words.get(at + 1).is_some_and(|next| next.key.len() == 1) && !word.has_digit();
        at += if names_unit { 2 } else { 1 };
    }
    let city = &words[at..];
    let in_doubt = city.first().is_some_and(is_street_word)
        || city.iter().any(is_type)
        || (is_unit(&words[at - 1]) && !words[at - 1].has_digit());
    (!in_doubt).then_some(at)
}
