use proptest::prelude::*;

fn find(quote: &str, messages: &[&str]) -> Option<String> {
    super::Typed::new(messages).find(quote)
}

#[test]
fn the_customers_own_spelling_is_handed_over() {
    for (quote, typed, expected) in [
        ("John Smith", &["my name is john smith."][..], "john smith"),
        ("jose oneil garcia", &["José O’Neil-García"], "José O’Neil-García"),
        ("Jose\u{301}", &["I am José"], "José"),
        ("Soren Strasse", &["Søren Straße"], "Søren Straße"),
        ("12 elm st", &["I live at 12 Elm St."], "12 Elm St."),
        ("PO Box 7", &["P. O.  Box 7!"], "P. O.  Box 7"),
        ("123 K St, Portland OR 97006", &["123 K St. Portland, OR 97006"], "123 K St. Portland, OR 97006"),
        ("12 Elm St, Salem, OR 97301", &["12 Elm St", "why?", "Salem OR 97301"], "12 Elm St Salem OR 97301"),
        ("(555) 123-4567", &["call (555) 123-4567."], "(555) 123-4567"),
        ("ada@example.com", &["It is Ada@Example.com."], "Ada@Example.com"),
        ("-5", &["it is -5 outside"], "-5"),
        ("5", &["well...5"], "5"),
        ("-50", &["it shows -$50"], "-$50"),
        ("50", &["it costs $50"], "50"),
        ("1 500", &["1\u{a0}500 euros"], "1\u{a0}500"),
        ("12 N Main Salem", &["12 N Main", "in Salem"], "12 N Main Salem"),
        ("ΟΔΥΣΣΕΥΣ", &["Οδυσσεύς"], "Οδυσσεύς"),
        ("山田 太郎", &["私は山田 太郎です"], "山田 太郎"),
        ("1990", &["１９９０"], "１９９０"),
        ("Ada Lovelace", &["ada LOVELACE", "Lovelace"], "ada LOVELACE"),
        ("ada", &["ADA", "Ada"], "Ada"),
        ("José García", &["It is José García, not Jose Garcia"], "José García"),
        ("ada lovelace", &["Ada Lovelace, ada.lovelace@example.com"], "Ada Lovelace"),
    ] {
        assert_eq!(find(quote, typed).as_deref(), Some(expected), "{quote:?} in {typed:?}");
    }
}

#[test]
fn what_was_invented_or_altered_is_not_found() {
    for (quote, typed) in [
        ("123 Main St, Anytown, USA", &["Why do you need that?"][..]),
        ("John Doe", &["I'd rather not say"]),
        ("José Oñiel Garcia", &["José O'Neil-García"]),
        ("Ann", &["Joanna"]),
        ("Ada Lovelace", &["Ada King Lovelace"]),
        ("Ada Lovelace", &["Lovelace", "Ada"]),
        ("John", &["Jo", "hn"]),
        ("5", &["it is -5 outside"]),
        ("-5", &["5"]),
        ("$50", &["it shows -$50"]),
        ("5", &["it is –5 outside"]),
        ("500", &["1\u{a0}500 euros"]),
        ("500", &["1\u{202f}500 euros"]),
        ("5", &[".5"]),
        ("15", &["1.5"]),
        ("500", &["1,500"]),
        ("123", &["1 23"]),
        ("1990", &["5/5/1990"]),
        ("1990-05-05", &["5/5/1990"]),
        ("", &["anything"]),
        ("?!", &["?!"]),
        ("Ada", &[]),
    ] {
        assert_eq!(find(quote, typed), None, "{quote:?} in {typed:?}");
    }
}

/// Whether `found` is whole-word spans of `messages`, at most one from each and in order. Tries every way.
fn is_made_of_spans(found: &[&str], messages: &[Vec<&str>]) -> bool {
    let Some((message, later)) = messages.split_first() else { return found.is_empty() };
    (0..=found.len()).any(|taken| {
        let typed = taken == 0 || message.windows(taken).any(|span| span == &found[..taken]);
        typed && is_made_of_spans(&found[taken..], later)
    })
}

fn words(size: std::ops::Range<usize>) -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(prop::sample::select(&["a", "ab", "B", "é", "Ünï", "5", "-5", "5.5", "Жук"][..]), size)
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn every_accepted_value_is_made_of_typed_spans(quote in words(1..4), typed in prop::collection::vec(words(0..8), 1..4)) {
        let messages: Vec<String> = typed.iter().map(|words| words.join(" ")).collect();
        let messages: Vec<&str> = messages.iter().map(String::as_str).collect();
        if let Some(found) = find(&quote.join(" ").to_uppercase(), &messages) {
            prop_assert!(is_made_of_spans(&found.split(' ').collect::<Vec<_>>(), &typed), "{found:?}");
        }
    }

    #[test]
    fn a_typed_span_is_always_found(before in words(0..4), span in words(1..5), after in words(0..4)) {
        let message = [before, span.clone(), after].concat().join(" ");
        prop_assert!(find(&span.join(" ").to_uppercase(), &["hello", &message, "thanks"]).is_some());
    }

    #[test]
    fn spans_of_two_messages_are_always_found(one in words(1..4), before in words(0..3), other in words(1..4)) {
        let (quote, later) = ([&one[..], &other].concat().join(" "), [before, other].concat().join(" "));
        prop_assert!(find(&quote, &[&one.join(" "), &later]).is_some());
    }

    #[test]
    fn any_text_quotes_itself_or_has_no_words(text in "\\PC{0,30}") {
        match find(&text, &[&text]) {
            Some(found) => prop_assert!(text.contains(&found)),
            None => prop_assert!(!text.contains(|c: char| c.is_ascii_alphanumeric())),
        }
    }
}
