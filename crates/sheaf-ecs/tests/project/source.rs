//! Reading the library's source as tokens, in which comments, doc links and strings say nothing.

use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// One file of the library.
pub struct SourceFile {
    /// Its path inside `src/`, as in `world/mod.rs`.
    pub name: String,
    pub text: String,
}

/// A path that a file mentions, as the names that lead to it from the crate's root.
#[derive(Debug)]
pub struct Mention {
    pub path: Vec<String>,
    /// The path that the same item has from then on, if the mention is an import.
    pub alias: Vec<String>,
}

/// Every file of the library, by name.
pub fn library() -> Vec<SourceFile> {
    let mut files = Vec::new();
    collect(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut files);
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files
}

fn collect(folder: &Path, prefix: &str, files: &mut Vec<SourceFile>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            collect(&entry.path(), &format!("{name}/"), files);
        } else if name.ends_with(".rs") {
            files.push(SourceFile { name, text: fs::read_to_string(entry.path()).unwrap() });
        }
    }
}

impl SourceFile {
    fn tokens(&self) -> TokenStream {
        self.text.parse().unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }

    pub fn has_keyword(&self, keyword: &str) -> bool {
        contains(self.tokens(), keyword)
    }

    /// Every path that starts at `crate`, `sheaf_ecs`, `super` or `self`, or follows `use`. A group
    /// in braces gives one for each of its members.
    pub fn mentions(&self) -> Vec<Mention> {
        let module = self.name.trim_end_matches(".rs").split('/');
        let module = module.filter(|name| !["mod", "lib"].contains(name)).map(str::to_owned);
        let mut found = Vec::new();
        find_mentions(self.tokens(), &Vec::from_iter(module), &mut found);
        found
    }
}

fn contains(tokens: TokenStream, keyword: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => contains(group.stream(), keyword),
        other => is(&other, keyword),
    })
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

/// What follows `::`, if the tokens start with that.
fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [first, second, rest @ ..] if is(first, ":") && is(second, ":") => Some(rest),
        _ => None,
    }
}

fn find_mentions(tokens: TokenStream, module: &[String], found: &mut Vec<Mention>) {
    let tokens = Vec::from_iter(tokens);
    let mut rest = &tokens[..];
    while let [first, later @ ..] = rest {
        let starts_path = ["crate", "sheaf_ecs", "super", "self"].iter().any(|it| is(first, it));
        rest = match rest {
            [_, TokenTree::Ident(name), TokenTree::Group(body), later @ ..] if is(first, "mod") => {
                find_mentions(body.stream(), &[module, &[name.to_string()]].concat(), found);
                later
            }
            [TokenTree::Group(group), ..] => {
                find_mentions(group.stream(), module, found);
                later
            }
            _ if is(first, "use") => read_path(later, module.to_vec(), module, found),
            _ if starts_path && after_colons(later).is_some() => {
                read_path(rest, module.to_vec(), module, found)
            }
            _ => later,
        };
    }
}

/// Reads what continues `path`, and returns the tokens that follow it.
fn read_path<'t>(
    tokens: &'t [TokenTree],
    mut path: Vec<String>,
    module: &[String],
    found: &mut Vec<Mention>,
) -> &'t [TokenTree] {
    let mut rest = after_colons(tokens).unwrap_or(tokens);
    while let [segment, later @ ..] = rest {
        match segment {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                let members = Vec::from_iter(group.stream());
                for member in members.split(|it| is(it, ",")).filter(|it| !it.is_empty()) {
                    read_path(member, path.clone(), module, found);
                }
                return later;
            }
            _ if is(segment, "crate") || is(segment, "sheaf_ecs") => path.clear(),
            _ if is(segment, "super") => _ = path.pop(),
            _ if is(segment, "self") => {}
            TokenTree::Ident(name) => path.push(name.to_string()),
            _ if is(segment, "*") => path.push("*".to_owned()),
            // The `<` of generic arguments, whose paths are read on their own.
            _ => break,
        }
        rest = later;
        let Some(next) = after_colons(rest) else { break };
        rest = next;
    }
    let name = match rest {
        [keyword, name, ..] if is(keyword, "as") => Some(name.to_string()),
        _ => path.last().cloned(),
    };
    found.push(Mention { path, alias: module.iter().cloned().chain(name).collect() });
    rest
}
