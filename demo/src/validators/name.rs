//! A person's name, kept in their own spelling.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::char::is_combining_mark;

use super::{Reason, bare, is_in};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Name {
    /// The given name.
    pub first: String,
    pub middle: Option<String>,
    /// The family name, with its particles.
    pub last: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suffix: Option<String>,
}

const MOST_CHARACTERS: usize = 200;
const MOST_WORDS: usize = 10;

const TITLES: &str = "mr mrs ms mx miss dr prof professor doctor rev sir dame sgt capt lt col maj officer pastor rabbi";
const SUFFIXES: &str = "jr sr ii iii iv phd md esq dds cpa rn mba dvm jd msc bsc 2nd 3rd 4th";
const PARTICLES: &str = "af al av bin bint da das de degli dei del della den der des di do dos du el ibn la las le los \
    saint st ten ter van vander vom von zu zur";
/// These join two family names, as in Ortega y Gasset.
const JOINERS: &str = "y e i";
const PLACEHOLDERS: &str = "johndoe janedoe johnqpublic janeqpublic joebloggs richardroe janeroe maxmustermann \
    firstlast firstmiddlelast foobar loremipsum mickeymouse donaldduck";
const PLACEHOLDER_WORDS: &str = "test testing firstname lastname surname asdf qwerty xxx anonymous unknown placeholder";
/// One of these is enough to show that a text is a sentence.
const NEVER_NAMES: &str = "about agent am and are because called cannot cant could does doesnt dont hello help here how im \
    idk its ive know later maybe myself name names need never nevermind nobody none nope not nothing okay please pls \
    prefer really should skip sorry speak sure talk tell thank thanks thx that thats there they this want what whats when where which \
    why with wont would yeah yes your youre";
/// Any of these may be part of a name (Dan Rather, My Tran), but a text of nothing else is none.
const EVERYDAY_WORDS: &str = "a afternoon again ahead all ask at away back be bye call can come comment cool day do \
    evening fine for forget get go good got great have he hey hi hold i id idea ill in is it just leave let lets me \
    mind moment morning my next nice night no now of off oh ok on one over problem rather right say second see so sounds \
    start stop sure the thing to too up very wait way we well who you";

pub fn parse(text: &str) -> Result<Name, Reason> {
    let not_a_name = || "That does not look like a name. Please give just your first and last name.".into();
    let text = text.trim_matches(|c: char| c.is_whitespace() || "!\"“”,".contains(c));
    if text.chars().count() > MOST_CHARACTERS {
        return Err(not_a_name());
    }
    let mut groups: Vec<Vec<&str>> = text.split(',').map(words).collect();
    let suffix = take_suffix(&mut groups);
    let fits = |c: char| c.is_alphabetic() || is_combining_mark(c) || "-‐'’‘.·\u{200c}\u{200d}".contains(c);
    if !groups.iter().flatten().flat_map(|word| word.chars()).all(fits) {
        return Err(not_a_name());
    }
    let keys: Vec<String> = groups.iter().flatten().map(|word| bare(word)).collect();
    let opens_sentence =
        keys.len() > 1 && ["i", "id", "hi", "hey", "ok"].contains(&keys[0].as_str()) && !text.starts_with("I.");
    let sentence =
        keys.iter().any(|key| is_in(NEVER_NAMES, key)) || keys.windows(2).any(|pair| is_phrase(&pair[0], &pair[1]));
    if opens_sentence || sentence || keys.len() > MOST_WORDS || keys.iter().all(|key| is_in(EVERYDAY_WORDS, key)) {
        return Err(not_a_name());
    }

    let (given, family) = match &groups[..] {
        [all] => split(without_titles(all)),
        // In "Right, Ada Lovelace" the comma does not set a family name apart.
        [family, given] if given.len() < 2 || !is_in(EVERYDAY_WORDS, &bare(&family.concat())) => {
            (without_titles(given), &family[..])
        }
        _ => return Err(not_a_name()),
    };
    let ([first, middle @ ..], [.., last]) = (given, family) else {
        return Err("Please give both your first and last name, with a space between them.".into());
    };
    if is_initial(last) {
        return Err("Please give your last name in full.".into());
    }
    if is_in(PLACEHOLDERS, &bare(&[given, family].concat().concat()))
        || keys.iter().any(|key| is_in(PLACEHOLDER_WORDS, key))
    {
        return Err("That looks like a placeholder. Please give your real name.".into());
    }
    let middle = (!middle.is_empty()).then(|| middle.join(" "));
    // A full stop after the last word ends the sentence.
    Ok(Name { first: (*first).into(), middle, last: family.join(" ").trim_end_matches('.').into(), suffix })
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c.is_whitespace() || c == '・').filter(|word| word.contains(char::is_alphanumeric)).collect()
}

fn is_phrase(one: &str, next: &str) -> bool {
    next == "is" || matches!((one, next), ("call", "me") | ("good", "morning" | "afternoon" | "evening"))
}

/// One letter of an alphabet. One Chinese character is a whole name.
fn is_initial(word: &str) -> bool {
    matches!(bare(word).chars().collect::<Vec<_>>()[..], [letter] if letter.is_lowercase() && letter != 'o')
}

fn without_titles<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    &words[words.iter().take_while(|word| is_in(TITLES, &bare(word))).count()..]
}

/// Takes "Jr." and the like off the end, with or without a comma before it.
fn take_suffix(groups: &mut Vec<Vec<&str>>) -> Option<String> {
    let mut suffixes = Vec::new();
    while let Some(group) = groups.last_mut() {
        match group.pop_if(|word| is_in(SUFFIXES, &bare(word)) && *word != "Ii") {
            Some(suffix) => suffixes.insert(0, suffix),
            None if group.is_empty() => _ = groups.pop(),
            None => break,
        }
    }
    (!suffixes.is_empty()).then(|| suffixes.join(" "))
}

/// Parts the given names from the family name.
fn split<'a, 'b>(words: &'a [&'b str]) -> (&'a [&'b str], &'a [&'b str]) {
    let is_han_or_hangul = |c: char| matches!(c, '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}');
    match words {
        // Written in these scripts, the family name comes first.
        [family, given @ ..] if family.starts_with(is_han_or_hangul) => (given, &words[..1]),
        [] | [_] => (words, &[]),
        _ => {
            let starts_family = |at: &usize| {
                let joined = *at + 2 < words.len() && is_in(JOINERS, words[*at + 1]);
                joined || is_in(PARTICLES, &bare(words[*at]))
            };
            words.split_at((1..words.len() - 1).find(starts_family).unwrap_or(words.len() - 1))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn names_are_split_and_keep_their_spelling() {
        for (typed, expected) in [
            ("Ada Lovelace", "Ada||Lovelace|"),
            ("  ada   LOVELACE. ", "ada||LOVELACE|"),
            ("Augusta Ada King Lovelace", "Augusta|Ada King|Lovelace|"),
            ("Lovelace, Ada King", "Ada|King|Lovelace|"),
            ("Dr. Martin Luther King, Jr.", "Martin|Luther|King|Jr."),
            ("henry ford II", "henry||ford|II"),
            ("Sarah Connor, RN", "Sarah||Connor|RN"),
            ("Capt. Tom Hill 3rd", "Tom||Hill|3rd"),
            ("Naoki Ii", "Naoki||Ii|"),
            ("Ludwig van Beethoven", "Ludwig||van Beethoven|"),
            ("Maria Elena de la Cruz", "Maria|Elena|de la Cruz|"),
            ("José Ortega y Gasset", "José||Ortega y Gasset|"),
            ("Van Morrison", "Van||Morrison|"),
            ("José O'Neil-García", "José||O'Neil-García|"),
            ("J. R. R. Tolkien", "J.|R. R.|Tolkien|"),
            ("Dan Rather", "Dan||Rather|"),
            ("My Tran", "My||Tran|"),
            ("Will Good", "Will||Good|"),
            ("John Smith", "John||Smith|"),
            ("Анна Каренина", "Анна||Каренина|"),
            ("محمد علي", "محمد||علي|"),
            ("अमिताभ बच्चन", "अमिताभ||बच्चन|"),
            ("山田 太郎", "太郎||山田|"),
            ("李 明", "明||李|"),
            ("ジョン・スミス", "ジョン||スミス|"),
        ] {
            let name = parse(typed).unwrap_or_else(|reason| panic!("{typed}: {reason}"));
            let parts = [name.first, name.middle.unwrap_or_default(), name.last, name.suffix.unwrap_or_default()];
            assert_eq!(parts.join("|"), expected);
        }
    }

    #[test]
    fn what_is_no_full_name_is_refused_with_its_reason() {
        for (reason, texts) in [
            ("both your first and last name", &["Cher", "Mr. Smith", "Smith Jr.", "李明"][..]),
            (
                "not look like a name",
                &["Sure, Tom Hill", "Right, Tom Hill", "Ok Tom Hill", "Tom Hill here", "start over"],
            ),
            ("last name in full", &["Ada L."]),
            ("placeholder", &["John Doe", "jane  DOE", "Doe, John", "Test User", "First Last"]),
            (
                "not look like a name",
                &["Hi there", "I'd rather not say", "my name is Ada Lovelace", "I'm Ada Lovelace"],
            ),
            (
                "not look like a name",
                &["no way", "Good morning", "Call me Ada", "Why?", "R2 D2", "a@b.com x", "", "- -"],
            ),
        ] {
            for typed in texts {
                assert!(parse(typed).is_err_and(|actual| actual.contains(reason)), "{typed}: {:?}", parse(typed));
            }
        }
    }
}
