use proptest::prelude::*;

use super::{Address, parse};

fn parts(address: Address) -> String {
    [address.street, address.city, address.state, address.zip].join("|")
}

#[test]
fn addresses_are_read_as_people_type_them() {
    for (typed, expected) in [
        ("123 K St. Portland, OR 97006", "123 K St.|Portland|OR|97006"),
        ("  123  k st   portland or 97006. ", "123 k st|portland|OR|97006"),
        ("1 Elm St,Boston,Massachusetts,02134", "1 Elm St|Boston|MA|02134"),
        ("1 Elm St\nSalem, OR 97301-1234\nUSA", "1 Elm St|Salem|OR|97301-1234"),
        ("1 Elm St, Salem, OR 97301 1234", "1 Elm St|Salem|OR|97301-1234"),
        ("1 Elm St, Apt 4B, Salem, OR 97301", "1 Elm St, Apt 4B|Salem|OR|97301"),
        ("1 Elm St, Apt 4B Salem OR 97301", "1 Elm St, Apt 4B|Salem|OR|97301"),
        ("1 Elm St Unit C Tinytown OR 97301", "1 Elm St Unit C|Tinytown|OR|97301"),
        ("1 Elm St #4 Tinytown OR 97301", "1 Elm St #4|Tinytown|OR|97301"),
        ("Apt 4, 1 Elm St, Salem, OR 97301", "Apt 4, 1 Elm St|Salem|OR|97301"),
        ("1, Elm St, Salem, OR 97301", "1, Elm St|Salem|OR|97301"),
        ("P.O. Box 12 Tinytown OR 97301", "P.O. Box 12|Tinytown|OR|97301"),
        ("12 Oak Ln, Boston, Mass. zip 02134", "12 Oak Ln|Boston|MA|02134"),
        ("12 Oak Ln, Charleston, W. Va. 25301", "12 Oak Ln|Charleston|WV|25301"),
        ("RR 2 Box 15, Ames, IA 50010", "RR 2 Box 15|Ames|IA|50010"),
        ("PSC 802 Box 74, APO, AE 09499", "PSC 802 Box 74|APO|AE|09499"),
        ("1600 Pennsylvania Ave NW Washington D.C. 20500", "1600 Pennsylvania Ave NW|Washington|DC|20500"),
        ("350 5th Ave New York New York 10118", "350 5th Ave|New York|NY|10118"),
        ("9 Oak St Charleston West Virginia 25301", "9 Oak St|Charleston|WV|25301"),
        ("9 Oak St St Louis MO 63101", "9 Oak St|St Louis|MO|63101"),
        ("9 Oak St North Little Rock AR 72114", "9 Oak St|North Little Rock|AR|72114"),
        ("9 Oak St North Fargo ND 58102", "9 Oak St North|Fargo|ND|58102"),
        ("9 Oak St Federal Way WA 98003", "9 Oak St|Federal Way|WA|98003"),
        ("N64W23760 Main St, Sussex, WI 53089", "N64W23760 Main St|Sussex|WI|53089"),
        ("12 Calle Sol, Mayagüez, Puerto Rico 00680", "12 Calle Sol|Mayagüez|PR|00680"),
    ] {
        assert_eq!(parse(typed).map(parts).as_deref(), Ok(expected), "{typed}");
    }
}

#[test]
fn a_refusal_says_what_is_wrong() {
    for (typed, reason) in [
        ("123 K St.", "missing the city and the state and the ZIP code."),
        ("12 Oak Ct", "missing the city and the state and the ZIP code."),
        ("Portland, OR 97210", "missing the street with its number."),
        ("Elm St, Salem, OR 97301", "missing the street with its number."),
        ("5th Avenue, New York, NY 10118", "missing the street with its number."),
        ("PO Box, Salem, OR 97301", "missing the street with its number."),
        ("12 Salem OR 97301", "missing the street with its number."),
        ("1 Elm St, OR 97301", "missing the city."),
        ("1 Elm St, Apt B, OR 97301", "missing the city."),
        ("1 Elm St, Rear, OR 97301", "missing the city."),
        ("1 Elm St, B, OR 97301", "missing the city."),
        ("1 Elm St, Salem OR, OR 97301", "not clear"),
        ("1 Elm St, Salem 97301", "missing the state."),
        ("1 Elm St, Port Washington 11050", "missing the state."),
        ("1 Elm St, Salem, OR", "missing the ZIP code."),
        ("1 Elm St, Salem, OR 9730", "five digits"),
        ("1 Elm St, Salem, ZZ 97301", "unknown state"),
        ("1 Elm St, Salem, Narnia 97301", "unknown state"),
        ("1 Elm St North Tinytown OR 97301", "not clear"),
        ("1 Elm St Old Salem OR 97301", "not clear"),
        ("1 Elm St North, OR 97301", "not clear"),
        ("1 Elm St, Salem, Marion County, OR 97301", "not clear"),
        ("<b>1</b> Elm St, Salem, OR 97301", "not look like an address"),
    ] {
        assert!(parse(typed).is_err_and(|actual| actual.contains(reason)), "{typed}: {:?}", parse(typed));
    }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn street_and_city_are_the_start_of_what_was_typed(
        words in prop::collection::vec(prop::sample::select(&["1", "Elm", "St", "Apt", "#", "B", ",", "Box", "North", "Salem", "é"][..]), 0..8)
    ) {
        let typed = words.join(" ");
        if let Ok(address) = parse(&format!("{typed} OR 97301")) {
            prop_assert_eq!(super::bare(&(address.street + &address.city)), super::bare(&typed));
        }
    }
}

/// Each line of the file is `{"text": ..., "expect": address or null}`.
#[test]
#[ignore = "needs a file of labelled addresses in STAYGO_ADDRESSES"]
fn labelled_addresses() {
    #[derive(serde::Deserialize)]
    struct Row {
        text: String,
        expect: Option<Address>,
    }
    let file = std::fs::read_to_string(std::env::var("STAYGO_ADDRESSES").unwrap()).unwrap();
    let rows: Vec<Row> = file.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let as_labelled: fn(&str) -> String = str::to_owned;
    let careless: fn(&str) -> String = |text| text.replace(',', "").to_lowercase();
    for (how, retype, least) in [("as labelled", as_labelled, 0.99), ("lower case, no commas", careless, 0.97)] {
        let mut exact = 0;
        for Row { text, expect } in &rows {
            match (parse(&retype(text)), expect.clone()) {
                (Ok(address), expected) => {
                    assert_eq!(Some(retype(&parts(address))), expected.map(|it| retype(&parts(it))), "{how}: {text}");
                    exact += 1;
                }
                (Err(reason), Some(_)) => println!("{how}: refused {text}: {reason}"),
                (Err(_), None) => {}
            }
        }
        let complete = rows.iter().filter(|row| row.expect.is_some()).count();
        println!("{how}: {exact} of {complete} exact, all {} incomplete ones refused", rows.len() - complete);
        assert!(exact as f64 >= least * complete as f64);
    }
}
