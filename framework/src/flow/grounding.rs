//! Finds a model's quotation in what the customer typed.
//!
//! Both are folded to bare letters and digits, so case, accents, spacing and punctuation do not count. A match must
//! begin and end with whole words. What is returned is cut from the customer's text, never from the model's.

use std::cell::OnceCell;
use std::ops::Range;

use unicode_normalization::char::decompose_compatible;
use unicode_segmentation::UnicodeSegmentation;

/// How many equally long matches in one message are compared for their spelling, which keeps the cost linear.
const RIVALS: usize = 16;

/// A full stop after one of these belongs to the word, and not to the sentence.
const ABBREVIATIONS: [&str; 16] =
    ["apt", "ave", "blvd", "co", "corp", "ct", "dr", "hwy", "inc", "jr", "ln", "ltd", "pl", "rd", "sr", "st"];

const SIGNS: [char; 4] = ['-', '+', '−', '–'];
/// These may stand between a number and its sign.
const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₪'];
/// The spaces that set thousands apart. A plain space parts two numbers.
const GROUPING: [&str; 3] = ["\u{a0}", "\u{2009}", "\u{202f}"];

/// The customer's messages, oldest first. Each is folded when it is first needed.
pub(super) struct Typed<'a>(Vec<(&'a str, OnceCell<Folded<'a>>)>);

impl<'a> Typed<'a> {
    pub fn new(messages: &[&'a str]) -> Self {
        Self(messages.iter().map(|message| (*message, OnceCell::new())).collect())
    }

    /// The customer's own spelling of `quote`: at most one unbroken span from each message, in the order typed.
    pub fn find(&self, quote: &str) -> Option<String> {
        let latest_first = || self.0.iter().rev().map(|(text, folded)| folded.get_or_init(|| Folded::new(text)));
        let quote = Folded::new(quote);
        let mut wanted = quote.words.len();
        // One message that holds it all beats a patchwork.
        if let Some((whole, _)) =
            latest_first().filter_map(|it| it.longest_tail(&quote, wanted)).find(|(_, left)| *left == 0)
        {
            return Some(whole.into());
        }
        let mut spans = Vec::new();
        for message in latest_first() {
            if let Some((span, left)) = message.longest_tail(&quote, wanted) {
                spans.insert(0, span);
                wanted = left;
            }
        }
        (wanted == 0 && !spans.is_empty()).then(|| spans.join(" "))
    }
}

struct Folded<'a> {
    text: &'a str,
    /// Each word's bytes in `text`.
    words: Vec<Range<usize>>,
    letters: Vec<char>,
    /// Where each word begins in `letters`, and then where the last one ends.
    starts: Vec<usize>,
}

impl<'a> Folded<'a> {
    fn new(text: &'a str) -> Self {
        let (mut words, mut letters, mut starts) = (split(text), Vec::with_capacity(text.len()), vec![0]);
        words.retain(|word| {
            let before = letters.len();
            fold(&text[word.clone()], &mut letters);
            starts.extend((letters.len() > before).then_some(letters.len()));
            letters.len() > before
        });
        Self { text, words, letters, starts }
    }

    /// Looks for the longest tail of the quote's first `wanted` words. Gives its spelling here, and how
    /// many of the quote's words are left before it.
    fn longest_tail(&self, quote: &Folded, wanted: usize) -> Option<(&'a str, usize)> {
        let end = quote.starts[wanted];
        // No more of the quote than this message could hold, which keeps the total cost linear.
        let pattern = &quote.letters[end.saturating_sub(self.letters.len())..end];
        let shared = shared_tails(pattern, &self.letters);
        let found = self.starts.iter().enumerate().filter_map(|(last, &stop)| {
            let first = self.starts.partition_point(|&start| start < stop - shared[stop]);
            // The shared letters may begin inside a word of the quote, as those of "in Salem" do in "Main Salem".
            (first..last).take(RIVALS).find_map(|first| {
                Some((first..last, quote.starts.binary_search(&(end - (stop - self.starts[first]))).ok()?))
            })
        });
        let left = found.clone().map(|(_, left)| left).min()?;
        let rivals = found.rev().filter(|(_, other)| *other == left).take(RIVALS);
        // In "José, not Jose" both match, and the quote shows which is meant.
        let meant = &quote.text[quote.words[left].start..quote.words[wanted - 1].end];
        let (words, _) = rivals.min_by_key(|(words, _)| {
            let typed = &self.text[self.words[words.start].start..self.words[words.end - 1].end];
            (typed != meant, typed.to_lowercase() != meant.to_lowercase())
        })?;
        Some((self.spell(words, quote, left..wanted), left))
    }

    /// The text of `words`, with the punctuation at its edges that the quote has there too.
    fn spell(&self, words: Range<usize>, quote: &Folded, quoted: Range<usize>) -> &'a str {
        let last = self.words[words.end - 1].clone();
        let (start, mut end) = (self.words[words.start].start, last.end);
        let before = same_length(self.gap(words.start).chars().rev(), quote.gap(quoted.start).chars().rev());
        end += same_length(self.gap(words.end).chars(), quote.gap(quoted.end).chars());
        let abbreviated = ABBREVIATIONS.iter().any(|short| short.eq_ignore_ascii_case(&self.text[last.clone()]));
        if abbreviated && end == last.end && self.text[end..].starts_with('.') {
            end += 1;
        }
        self.text[start - before..end].trim()
    }

    /// The text between word `index` and the one before it.
    fn gap(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.words[previous].end);
        &self.text[start..self.words.get(index).map_or(self.text.len(), |word| word.start)]
    }
}

/// The bytes for which two texts agree, up to the first space.
fn same_length(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b && !a.is_whitespace()).map(|(a, _)| a.len_utf8()).sum()
}

/// Unicode's words, except that a number with its sign and separators is one.
fn split(text: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for (start, word) in text.unicode_word_indices() {
        let end = start + word.len();
        let previous = words.last().map_or(0, |previous| previous.end);
        let gap = &text[previous..start];
        let is_group = || GROUPING.contains(&gap) && word.chars().take_while(|c| c.is_numeric()).count() == 3;
        match words.last_mut() {
            _ if !word.starts_with(char::is_numeric) => words.push(start..end),
            Some(last)
                if text[..previous].ends_with(char::is_numeric)
                    && (["-", "/", ":", "–"].contains(&gap) || is_group()) =>
            {
                last.end = end;
            }
            last => {
                let unsigned = gap.strip_suffix('.').unwrap_or(gap);
                let unsigned = unsigned.trim_end_matches(CURRENCIES).strip_suffix(SIGNS).unwrap_or(unsigned);
                // What touches the word before is a hyphen or a full stop, not a sign.
                let signed = (last.is_none() || !unsigned.is_empty()) && !unsigned.ends_with('.');
                words.push(if signed { previous + unsigned.len() } else { start }..end);
            }
        }
    }
    words
}

/// Appends a word's letters and digits. A number keeps its sign and separators, and is set apart so that `1 23`
/// is not `123`.
fn fold(word: &str, letters: &mut Vec<char>) {
    let mut in_number = false;
    for (at, c) in word.char_indices() {
        let before_digit = || word[at..].chars().take(4).any(char::is_numeric);
        let numeric = c.is_numeric() || ((in_number || at == 0) && !c.is_alphabetic() && before_digit());
        if numeric && !in_number {
            letters.push('#');
        }
        in_number = numeric;
        decompose_compatible(c, |part| match part {
            '−' | '–' => letters.push('-'),
            ' ' if numeric => letters.push('#'),
            _ if CURRENCIES.contains(&part) || (!numeric && !part.is_alphanumeric()) => {}
            'ø' | 'Ø' => letters.push('O'),
            'ł' | 'Ł' => letters.push('L'),
            'đ' | 'Đ' => letters.push('D'),
            _ => letters.extend(part.to_uppercase()),
        });
    }
}

/// For each `end` up to the length of `text`: how long a tail `text[..end]` shares with `pattern`.
/// This is the Z algorithm, run backwards.
fn shared_tails(pattern: &[char], text: &[char]) -> Vec<usize> {
    let joined: Vec<char> = pattern.iter().rev().chain(&['\0']).chain(text.iter().rev()).copied().collect();
    let (mut lengths, mut known) = (vec![0; joined.len() + 1], 0..0);
    for at in 1..joined.len() {
        let mut length = if at < known.end { lengths[at - known.start].min(known.end - at) } else { 0 };
        while joined.get(at + length) == Some(&joined[length]) {
            length += 1;
        }
        lengths[at] = length;
        if at + length > known.end {
            known = at..at + length;
        }
    }
    lengths[pattern.len() + 1..].iter().rev().copied().collect()
}

#[cfg(test)]
#[path = "grounding_tests.rs"]
mod tests;
