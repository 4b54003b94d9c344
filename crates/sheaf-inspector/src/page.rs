//! The page's files, embedded in the program.

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files! {
    "index.html" "style.css" "icon.svg" "actions.js" "api.js" "canvas.js" "details.js" "dom.js"
    "fields.js" "main.js" "memory.js" "palette.js" "picker.js" "plot.js" "state.js" "timings.js"
    "toolbar.js" "traffic.js" "tree.js"
};

/// The media type and the text of the file with this name.
pub(crate) fn file(name: &str) -> Option<(&'static str, &'static str)> {
    let name = if name.is_empty() { "index.html" } else { name };
    let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}
