//! Finds card numbers, and other numbers, however their digits are grouped.

use std::ops::{Range, RangeInclusive};

/// The lengths of card numbers, the most common first.
const LENGTHS: [usize; 7] = [16, 15, 14, 13, 19, 18, 17];
/// The zeros of the scripts in which people type numbers: ASCII, Arabic, Persian, Devanagari, Bengali, Thai, full width.
const ZEROS: [char; 7] = ['0', '٠', '۰', '०', '০', '๐', '０'];

pub(super) fn digit(c: char) -> Option<u32> {
    ZEROS.iter().find_map(|zero| u32::from(c).checked_sub(u32::from(*zero)).filter(|value| *value < 10))
}

/// Digits with nothing between them.
struct Group {
    bytes: Range<usize>,
    digits: Vec<u32>,
}

fn groups(text: &str) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for (at, c, digit) in text.char_indices().filter_map(|(at, c)| Some((at, c, digit(c)?))) {
        match groups.last_mut().filter(|last| last.bytes.end == at) {
            Some(last) => {
                last.bytes.end += c.len_utf8();
                last.digits.push(digit);
            }
            None => groups.push(Group { bytes: at..at + c.len_utf8(), digits: vec![digit] }),
        }
    }
    groups
}

/// Whether two groups can be parts of one number.
fn are_joined(text: &str, one: &Group, other: &Group) -> bool {
    let gap = &text[one.bytes.end..other.bytes.start];
    gap.trim().chars().count() <= 3 && !gap.contains(char::is_alphanumeric)
}

fn span(groups: &[Group]) -> Range<usize> {
    groups[0].bytes.start..groups[groups.len() - 1].bytes.end
}

/// Each number of `count` digits. Where groups together are too long for one, each may be one by itself.
pub(super) fn numbers(text: &str, count: &RangeInclusive<usize>) -> Vec<Range<usize>> {
    let fits = |groups: &&[Group]| count.contains(&groups.iter().map(|group| group.digits.len()).sum());
    let groups = groups(text);
    let runs = groups.chunk_by(|one, other| are_joined(text, one, other));
    runs.flat_map(|run| run.chunks(if fits(&run) { run.len() } else { 1 })).filter(fits).map(span).collect()
}

/// A date or a security code often stands right beside a card number, so the likeliest readings are taken first.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (groups, mut found) = (groups(text), Vec::new());
    for run in groups.chunk_by(|one, other| are_joined(text, one, other)) {
        let is_phone = |before: &str| before.strip_suffix('+').is_some_and(|it| !it.ends_with(char::is_alphanumeric));
        let starts = (0..run.len()).filter(|&first| !is_phone(&text[..run[first].bytes.start]));
        let windows = starts.flat_map(|first| (first + 1..=run.len().min(first + 19)).map(move |end| first..end));
        let mut readings = Vec::from_iter(windows.filter_map(|window| Some((doubt(&run[window.clone()])?, window))));
        readings.sort_by_key(|(doubt, _)| *doubt);
        let mut taken = vec![false; run.len()];
        for (_, window) in readings {
            if !taken[window.clone()].contains(&true) {
                taken[window.clone()].fill(true);
                found.push(span(&run[window]));
            }
        }
    }
    found
}

/// How unlikely it is that just these groups are a card number, unless it is out of the question.
fn doubt(groups: &[Group]) -> Option<(bool, bool, usize)> {
    let sizes = Vec::from_iter(groups.iter().map(|group| group.digits.len()));
    let count = Some(sizes.iter().sum::<usize>()).filter(|count| (13..=23).contains(count))?;
    let digits = Vec::from_iter(groups.iter().flat_map(|group| group.digits.iter().copied()));
    let rarity = LENGTHS.iter().position(|length| *length == count);
    // As a card prints it, but for one digit too few or too many.
    let is_printed = matches!(sizes[..], [15..=17] | [4, 6, 4 | 5] | [3..=5, 3..=5, 3..=5, 3..=5] | [4, 4, 4, 4, 3]);
    let is_valid = rarity.is_some() && passes_luhn(&digits);
    let is_mistyped = is_printed && (15..=17).contains(&count);
    let is_run_on =
        [15, 16].iter().any(|&end| end < count && (2..=6).contains(&digits[0]) && passes_luhn(&digits[..end]));
    (is_mistyped || is_valid || is_run_on).then_some((!is_printed, !is_valid, rarity.unwrap_or(LENGTHS.len())))
}

fn passes_luhn(digits: &[u32]) -> bool {
    let doubled = digits.iter().rev().enumerate().map(|(place, digit)| digit << (place % 2));
    doubled.map(|value| value / 10 + value % 10).sum::<u32>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    fn cards(text: &str) -> Vec<&str> {
        super::find(text).into_iter().map(|bytes| &text[bytes]).collect()
    }

    #[test]
    fn a_card_number_is_found_however_it_is_typed() {
        for number in [
            "4242424242424242",
            "4242 4242 4242 4242",
            "4242 - 4242 - 4242 - 4242",
            "4242.4242\u{a0}4242\r\n4242",
            "42 42 42 42 42 42 42 42",
            "3782 822463 10005",
            "3056 930902 5904",
            "6205500000000000004",
            "6205 5000 0000 0000 004",
            "4111    1111    1111    1111",
            "4111111111111111123",
            "4111-1111-1111-11111228",
            "４２４２４２４２４２４２４２４２",
            "4242 4242 4242 4243",
            "4242 4242 424 4242",
        ] {
            assert_eq!(cards(&format!("card:{number}, thanks")), [number]);
        }
        assert_eq!(cards("visa+4111111111111111"), ["4111111111111111"]);
        assert_eq!(cards("for 4 4242 4242 4242 4242 12/27 123"), ["4242 4242 4242 4242"]);
    }

    #[test]
    fn other_numbers_are_left_alone() {
        for text in ["555 010 0199", "+4915123456789012", "2026-01-15 at 19:30", "97301-1234", "12345678901234567890"] {
            assert_eq!(cards(text), [""; 0]);
        }
    }

    #[test]
    fn a_pin_is_found_whole_or_beside_another() {
        let pins = |text: &'static str| Vec::from_iter(super::numbers(text, &(4..=4)).into_iter().map(|at| &text[at]));
        assert_eq!((pins("it is 1 2 3 4."), pins("1234, 5678 or 12345")), (vec!["1 2 3 4"], vec!["1234", "5678"]));
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn no_sixteen_digits_as_a_card_prints_them_get_through(
            number in "[0-9]{16}|([0-9]{4}[ -]){3}[0-9]{4}",
            after in "( [0-9]{2}/[0-9]{2})?( cvc [0-9]{3})?",
        ) {
            let text = format!("it is {number}{after}");
            prop_assert_eq!(cards(&text), [&number]);
        }
    }
}
