//! Each misuse of the derive is refused with its remedy.

#[track_caller]
fn refused(source: &str, remedy: &str) {
    let error = super::expand(&syn::parse_str(source).unwrap()).unwrap_err().to_string();
    assert!(error.contains("\nhelp: ") && error.contains(remedy), "{error}");
}

#[test]
fn unsupported_types_are_refused() {
    refused("union U { a: u8 }", "use an enum");
    refused("struct S<'a>(&'a str);", "own the data");
}

#[test]
fn unknown_and_misplaced_options_are_refused() {
    refused("struct S { #[data(skipp)] a: u8 }", "a field takes `alias`, `default`, `range`");
    refused("#[data(skip)] struct S;", "put it on a field");
    refused("enum E { #[data(version = 2)] A }", "put it on a type");
}

#[test]
fn malformed_options_show_their_usage() {
    refused("#[data(version = 0)] struct S;", "#[data(version = 2)]");
    refused("#[data(name = Beacon)] struct S;", "#[data(name = \"Beacon\")]");
    refused("struct S(#[data(skip = true)] u8);", "#[data(skip)]");
    refused("struct S(#[data(range = 5)] u8);", "#[data(range = 0.0..=1.0)]");
    refused("struct S(#[data(range = 0..5)] u8);", "write `..=`");
    refused("struct S(#[data(range = 1..=-1)] i8);", "lower end first");
}

#[test]
fn contradictions_are_refused() {
    refused("struct S(#[data(skip, skip)] u8);", "given twice");
    refused("struct S(#[data(skip)] #[data(range = 0..=1)] u8);", "no effect");
    refused("struct S(#[data(no_shared_writes)] u8);", "without `serde`");
    refused("#[data(migrate = f)] struct S;", "add `version = 2`");
    refused("struct S { #[data(alias = \"b\")] a: u8, b: u8 }", "`b` is in use");
    refused("enum E { #[data(alias = \"B\")] A, B }", "`B` is in use");
    refused("#[data(name = \"A\")] #[component(name = \"B\")] struct S;", "one name");
}
