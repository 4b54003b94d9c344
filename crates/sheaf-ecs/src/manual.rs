//! Compiles the code in the README and the manual as doctests.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {
        $(#[doc = include_str!(concat!("../../../", $path))] mod $name {})*
    };
}

pages! {
    readme "README.md"
    data "docs/data.md"
}
