//! A US postal address. It is read from the end: the ZIP code, the state, and then the city and street.

mod places;
mod street;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Reason, bare};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Address {
    /// As typed, with any apartment or suite.
    pub street: String,
    pub city: String,
    /// The two-letter code.
    pub state: String,
    /// Five digits, or ZIP+4 with its hyphen.
    pub zip: String,
}

const MOST_CHARACTERS: usize = 200;
const COUNTRY: [&str; 4] = ["united states of america", "united states", "usa", "us"];

struct Word<'a> {
    text: &'a str,
    /// The text in lower case, without punctuation.
    key: String,
    /// Whether a comma or a line break comes before it.
    after_comma: bool,
}

impl Word<'_> {
    fn has_digit(&self) -> bool {
        self.key.contains(|c: char| c.is_ascii_digit())
    }
}

pub fn parse(text: &str) -> Result<Address, Reason> {
    let fits = |c: char| c.is_alphanumeric() || c.is_whitespace() || !c.is_ascii() || ".,;#'-/&()!".contains(c);
    if text.chars().count() > MOST_CHARACTERS || !text.chars().all(fits) {
        return Err("That does not look like an address. Please give the street, city, state and ZIP code.".into());
    }
    let mut words = split(text);
    let country = COUNTRY.iter().find_map(|name| ends_with(&words, name));
    words.truncate(words.len() - country.unwrap_or(0));
    let zip = take_zip(&mut words)?;
    words.truncate(words.len() - ends_with(&words, "zip code").or(ends_with(&words, "zip")).unwrap_or(0));
    let state = take_state(&mut words, zip.as_deref())?;
    let (street, city) = words.split_at(street::end(&words, zip.as_deref())?);

    let has_street = street::is_complete(street);
    let parts = [
        ("street with its number", has_street),
        ("city", !city.is_empty()),
        ("state", state.is_some()),
        ("ZIP code", zip.is_some()),
    ];
    let missing: Vec<&str> = parts.into_iter().filter(|(_, found)| !found).map(|(part, _)| part).collect();
    match (state, zip, &missing[..]) {
        (Some(state), Some(zip), []) => {
            let city = join(city).trim_end_matches('.').into();
            Ok(Address { street: join(street), city, state: state.into(), zip })
        }
        _ => Err(format!(
            "The address is missing the {}. Please give it in full, as in: 12 Elm St, Salem, OR 97301.",
            missing.join(" and the ")
        )),
    }
}

fn split(text: &str) -> Vec<Word<'_>> {
    let words = text.split([',', ';', '\n']).flat_map(|part| {
        let words =
            part.split_whitespace().filter(|word| word.contains(|c: char| c.is_alphanumeric() || "#&".contains(c)));
        words.enumerate().map(|(index, text)| Word { text, key: bare(text), after_comma: index == 0 })
    });
    words.collect()
}

fn join(words: &[Word]) -> String {
    let separator = |(index, word): (usize, &Word)| {
        if index == 0 {
            ""
        } else if word.after_comma {
            ", "
        } else {
            " "
        }
    };
    words.iter().enumerate().flat_map(|(index, word)| [separator((index, word)), word.text]).collect()
}

/// How many of the last words spell `name`, which is in lower case. "N. Y." spells "ny".
fn ends_with(words: &[Word], name: &str) -> Option<usize> {
    let mut wanted = name;
    for (count, word) in (1..).zip(words.iter().rev()) {
        wanted = wanted.strip_suffix(&word.key)?.trim_end();
        match wanted {
            "" => return Some(count),
            _ if word.after_comma => return None,
            _ => {}
        }
    }
    None
}

fn take_zip(words: &mut Vec<Word>) -> Result<Option<String>, Reason> {
    let is_number = |word: &Word| word.has_digit() && word.key.bytes().all(|byte| byte.is_ascii_digit());
    let digits = match &mut words[..] {
        [_, .., five, four] if is_number(five) && is_number(four) && (five.key.len(), four.key.len()) == (5, 4) => {
            words.drain(words.len() - 2..).map(|word| word.key).collect()
        }
        [_, .., last] if is_number(last) && matches!(last.key.len(), 5 | 9) => {
            words.pop().map(|word| word.key).unwrap_or_default()
        }
        [before @ .., last] if last.has_digit() && places::state_at_end(before).is_some() => {
            return Err("A ZIP code has five digits, or five and four. Please give the address again.".into());
        }
        _ => return Ok(None),
    };
    Ok(Some(if digits.len() == 9 { format!("{}-{}", &digits[..5], &digits[5..]) } else { digits }))
}

fn take_state(words: &mut Vec<Word>, zip: Option<&str>) -> Result<Option<&'static str>, Reason> {
    let city = zip.and_then(|zip| places::city_at_end(words, zip)).unwrap_or(0);
    match (places::state_at_end(words), &words[..]) {
        // In "Port Washington 11050" and "12 Oak Ct", what looks like a state is none.
        (Some((_, length)), _) if city > length || (zip.is_none() && street::is_type(&words[words.len() - 1])) => {
            Ok(None)
        }
        (Some((code, length)), _) => {
            words.truncate(words.len() - length);
            Ok(Some(code))
        }
        (None, [.., before, last])
            if city == 0 && !before.has_digit() && !last.has_digit() && !street::is_street_word(last) =>
        {
            let parts = words.iter().filter(|word| word.after_comma).count();
            if last.key.len() == 2 || (parts > 2 && !street::is_unit(before)) {
                return Err("That is an unknown state. Please give a US state's name or two-letter code.".into());
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}
