//! Serde's complaints, in words for someone who knows no Rust.

const PLAINER: [(&str, &str); 24] = [
    (
        "Failed to deserialize the JSON body into the target type: ",
        "",
    ),
    ("Failed to deserialize query string: ", ""),
    ("Failed to deserialize form body: ", ""),
    ("invalid type: ", "found "),
    ("invalid value: ", "found "),
    ("found floating point ", "found "),
    ("found integer ", "found "),
    ("found string ", "found the text "),
    ("found sequence", "found a list"),
    ("found map", "found a table"),
    ("unknown variant ", "found "),
    (
        "expected a nonzero u16",
        "expected a whole number from 1 to 65535",
    ),
    (
        "expected a nonzero u32",
        "expected a whole number from 1 to 4294967295",
    ),
    ("expected u8", "expected a whole number from 0 to 255"),
    ("expected u16", "expected a whole number from 0 to 65535"),
    (
        "expected u32",
        "expected a whole number, not negative and not in the billions",
    ),
    ("expected u64", "expected a whole number, 0 or more"),
    ("expected usize", "expected a whole number, 0 or more"),
    ("expected i64", "expected a whole number"),
    ("expected f64", "expected a number"),
    ("expected a boolean", "expected true or false"),
    ("expected a string", "expected text"),
    ("expected a sequence", "expected a list"),
    ("expected a map", "expected a table"),
];

pub fn plain_complaint(complaint: &str) -> String {
    let mut plain = super::replaced(complaint.to_owned(), &PLAINER);
    if let Some(name) = missing_field(&plain) {
        plain = plain.replace(
            &format!("missing field `{name}`"),
            &format!("`{name}` is required"),
        );
    }
    match plain.split_once("expected struct ") {
        Some((before, _)) => format!("{before}expected a table of named values"),
        None => plain,
    }
}

/// The field's name, if the complaint is that one is missing.
pub fn missing_field(complaint: &str) -> Option<&str> {
    Some(
        complaint
            .split_once("missing field `")?
            .1
            .split_once('`')?
            .0,
    )
}
